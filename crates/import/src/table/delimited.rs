//! CSV and its kin, as spreadsheets and databases write them.

use std::io::{BufRead, Read};

use csv::{ReaderBuilder, StringRecord};

use super::{Columns, field::key, quoting::Quoting, required, unused_note};
use crate::{
    Options,
    input::Input,
    sink::{Halt, Problem, Sink},
};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// How far down the header may be, under titles and notes.
const HEADER_LINES: usize = 50;

/// Read after the file. An unclosed quote swallows it, which is the only sign that csv gives.
const END: &str = "\n\u{ffff}\n";

struct Header {
    lines_above: usize,
    separator: u8,
    names: StringRecord,
}

pub(crate) fn read_delimited(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    let options = sink.options;
    let header = find_header(input.start(), options).map_err(|cause| sink.stop(1, cause))?;
    let header_line = header.lines_above as u64 + 1;
    let mapped = options.columns.iter().map(|mapping| mapping.field);
    let columns = Columns::find(&header.names.iter().collect::<Vec<_>>(), options)
        .and_then(|columns| {
            columns.require(required(options).chain(mapped), options).map(|()| columns)
        })
        .map_err(|cause| sink.stop(header_line, cause))?;
    unused_note(&columns.unused).map_or(Ok(()), |note| sink.note(note))?;

    for line in 1..=header_line {
        input.skip_until(b'\n').map_err(|error| sink.stop(line, error))?;
    }
    let spaced =
        header.names.len() > 1 && header.names.iter().skip(1).all(|name| name.starts_with(' '));
    let text = Quoting::new(input.chain(END.as_bytes()), header.separator, spaced);

    let (mut rows, mut row) = (reader(header.separator, text), StringRecord::new());
    loop {
        let read_so_far = header_line + rows.position().line();
        if !rows.read_record(&mut row).map_err(|error| sink.stop(read_so_far, error))? {
            return Ok(());
        }
        let last_line = header_line + rows.position().line() - 1;
        let line = last_line.saturating_sub(row.as_slice().matches('\n').count() as u64);
        if row.as_slice().ends_with(END) {
            return Err(sink.stop(line + 1, "a quote opens in this row and is never closed"));
        }
        let cells: Vec<_> = row.iter().collect();
        let is_blank = cells.iter().all(|cell| cell.trim().is_empty()) || cells == [END.trim()];
        // Concatenated files repeat their header, which is not a row.
        if !is_blank && !cells.iter().map(|cell| cell.trim()).eq(header.names.iter().map(str::trim))
        {
            let checked = check_width(&cells, &header.names);
            sink.row(line, checked.and_then(|()| columns.events(&cells, options)))?;
        }
    }
}

/// The line and separator that yield the most known names. Failing any, the most names.
fn find_header(start: &str, options: &Options) -> Result<Header, &'static str> {
    let known: Vec<_> = options.fields().iter().flat_map(|field| field.keys(options)).collect();
    let mut best: Option<((usize, usize), Header)> = None;
    for (lines_above, line) in start.lines().take(HEADER_LINES).enumerate() {
        for separator in SEPARATORS {
            let Some(Ok(names)) = reader(separator, line.as_bytes()).into_records().next() else {
                continue;
            };
            let hits = names.iter().filter(|name| known.contains(&key(name))).count();
            let merit = (hits, if hits == 0 && lines_above > 0 { 0 } else { names.len() });
            if best.as_ref().is_none_or(|(best, _)| merit > *best) {
                best = Some((merit, Header { lines_above, separator, names }));
            }
        }
    }
    match best {
        Some((_, header)) if header.names.as_slice().contains('\0') => {
            Err("this is not UTF-8 text; if it is UTF-16, add --encoding utf-16le")
        }
        Some((_, header)) => Ok(header),
        None => Err("there is no header in the first 50 lines"),
    }
}

fn check_width(cells: &[&str], names: &StringRecord) -> Result<(), Problem> {
    let named = names.iter().collect::<Vec<_>>().iter().rposition(|name| !name.trim().is_empty());
    let (count, wanted) = (cells.len(), named.map_or(0, |last| last + 1));
    if count < wanted {
        return Err(format!("the row has only {count} of the header's {wanted} cells").into());
    }
    if cells.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
        let advice = "put a cell that holds the separator in quotes";
        return Err(format!("the row has {count} cells, and the header {wanted}; {advice}").into());
    }
    Ok(())
}

fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}
