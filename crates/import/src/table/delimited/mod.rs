//! CSV and its kin, as spreadsheets and databases write them.

mod backslash;
mod dialect;
mod quoted;

use std::io::{BufRead, Read};

use csv::ReaderBuilder;

use super::{
    Schema,
    grid::{self, Grid, HEADER_LINES},
};
use crate::{
    Escapes,
    input::Input,
    sink::{Halt, Sink},
};

const DELIMITERS: [u8; 4] = *b",;\t|";

struct Header {
    line: u64,
    delimiter: u8,
    names: Vec<String>,
    has_quotes: bool,
}

pub(crate) fn read_delimited(
    input: &mut Input,
    sink: &mut Sink<'_>,
    schema: Schema<'_>,
) -> Result<(), Halt> {
    let header = find_header(input.start(), &schema).map_err(|cause| sink.stop(1, cause))?;
    let mut grid = Grid::new(&header.names, header.line, sink, schema)?;
    for line in 1..=header.line {
        input.skip_until(b'\n').map_err(|error| sink.stop(line, error))?;
    }
    match sink.options.escapes {
        Some(Escapes::Backslash) => backslash::read(input, sink, header.delimiter, &mut grid)?,
        _ => quoted::read(input, sink, &header, &mut grid)?,
    }
    grid.table.finish(sink)
}

fn find_header(start: &str, schema: &Schema<'_>) -> Result<Header, &'static str> {
    let named = schema.options.delimiter.map(|delimiter| vec![delimiter.0]);
    let delimiters = named.unwrap_or(DELIMITERS.into());
    let mut best: Option<((usize, usize), Header)> = None;
    for (line, text) in (1..).zip(start.lines().take(HEADER_LINES)) {
        for &delimiter in &delimiters {
            let Some(Ok(names)) = reader(delimiter, true, text.as_bytes()).into_records().next()
            else {
                continue;
            };
            let names: Vec<_> = names.iter().map(str::to_owned).collect();
            let merit = grid::merit(&names, line == 1, schema);
            if best.as_ref().is_none_or(|(best, _)| merit > *best) {
                let has_quotes = text.contains('"');
                best = Some((merit, Header { line, delimiter, names, has_quotes }));
            }
        }
    }
    match best {
        Some((_, header)) if header.names.iter().any(|name| name.contains('\0')) => {
            Err("this is not UTF-8 text; if it is UTF-16, add --encoding utf-16le")
        }
        Some((_, header)) => Ok(header),
        None => Err("there is no header in the first 50 lines"),
    }
}

fn reader<R: Read>(delimiter: u8, has_quoting: bool, text: R) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).quoting(has_quoting).has_headers(false).flexible(true);
    builder.from_reader(text)
}
