//! Rows as the csv crate reads them. It never fails on a stray quote, so each row is compared with
//! the text that it came from.

use std::{
    borrow::Cow,
    io::{self, BufRead, Read},
};

use csv::StringRecord;

use super::{Header, dialect::Evidence, reader};
use crate::{
    Escapes,
    input::Input,
    sink::{Halt, Problem, Sink},
    table::{Value, grid::Grid},
};

/// Where a file has a space after each delimiter, csv would not see the quote that follows it. So
/// the space moves before the delimiter as this character, and moves back if that was inside a cell.
const SPACE: char = '\u{fffe}';

pub(super) fn read(
    input: &mut Input,
    sink: &mut Sink<'_>,
    header: &Header,
    grid: &mut Grid<'_>,
) -> Result<(), Halt> {
    let (escapes, delimiter) = (sink.options.escapes, char::from(header.delimiter));
    let has_quoting = escapes != Some(Escapes::None);
    let is_spaced =
        header.names.len() > 1 && header.names.iter().skip(1).all(|name| name.starts_with(' '));
    let swap = is_spaced.then(|| (format!("{delimiter} "), format!("{SPACE}{delimiter}")));
    let lines = Lines { input, swap: swap.clone(), text: String::new(), given: 0 };
    let (mut rows, mut record) =
        (reader(header.delimiter, has_quoting, lines), StringRecord::new());
    let mut evidence = (escapes.is_none() && sink.is_checking()).then(|| Evidence::new(header));
    let mut next_line = header.line + 1;
    loop {
        let start = rows.position().byte();
        if !rows.read_record(&mut record).map_err(|error| sink.stop(next_line, error))? {
            break;
        }
        let length = (rows.position().byte() - start) as usize;
        let taken = rows.get_mut().take_text(length);
        let text = taken.trim_start_matches('\n');
        let line = next_line + (taken.len() - text.len()) as u64;
        next_line = line + text.matches('\n').count() as u64;

        let row: Vec<_> = record.iter().map(|cell| Value::Text(unswap(cell, &swap))).collect();
        let quoted = if has_quoting { quoted_cells(text, &record) } else { Some(Vec::new()) };
        let Some(quoted) = quoted else {
            let cause = format!(
                "a quote opens in this row, and none closes its cell; write a quote inside quotes twice or, if quotes are plain text here, {}",
                Escapes::ADVICE
            );
            let is_doubt = evidence.as_ref().is_some_and(Evidence::may_be_unquoted);
            let problem =
                if is_doubt || next_line > line + 1 { Problem::Stop } else { Problem::Skip };
            sink.row(line, Err(problem(cause)))?;
            continue;
        };
        if let Some(evidence) = &mut evidence {
            evidence
                .add(line, text, &row, &quoted, grid)
                .map_err(|cause| sink.stop(line, cause))?;
        }
        grid.read(sink, line, &row)?;
    }
    let doubt = evidence.and_then(Evidence::doubt);
    doubt.map_or(Ok(()), |(line, cause)| Err(sink.stop(line, cause)))
}

fn unswap<'a>(cell: &'a str, swap: &Option<(String, String)>) -> Cow<'a, str> {
    match swap {
        Some((spaced, swapped)) => cell.trim_end_matches(SPACE).replace(swapped, spaced).into(),
        None => cell.into(),
    }
}

/// Whether each cell stood in quotes. `None` if writing the cells again would not give this text.
fn quoted_cells(mut text: &str, record: &StringRecord) -> Option<Vec<bool>> {
    let mut quoted = Vec::with_capacity(record.len());
    for cell in record {
        let is_quoted = text.starts_with('"');
        quoted.push(is_quoted);
        // csv keeps any spaces that follow the closing quote.
        let inside = [cell, cell.trim_end_matches(SPACE), cell.trim_end_matches([SPACE, ' '])];
        let rest = match is_quoted {
            true => inside.into_iter().find_map(|inside| {
                text.strip_prefix(&format!("\"{}\"", inside.replace('"', "\"\"")))?
                    .strip_prefix(&cell[inside.len()..])
            })?,
            false => text.strip_prefix(cell)?,
        };
        text = rest.get(1..).unwrap_or_default();
    }
    Some(quoted)
}

/// Gives csv a line at a time, and keeps the text until its row has been checked.
struct Lines<'i, 's> {
    input: &'i mut Input<'s>,
    swap: Option<(String, String)>,
    text: String,
    given: usize,
}

impl Lines<'_, '_> {
    fn take_text(&mut self, length: usize) -> String {
        let rest = self.text.split_off(self.text.floor_char_boundary(length));
        let taken = std::mem::replace(&mut self.text, rest);
        self.given = self.given.saturating_sub(taken.len());
        taken
    }
}

impl Read for Lines<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut line = String::new();
        if self.given == self.text.len() && self.input.read_line(&mut line)? > 0 {
            if let Some((spaced, swapped)) = &self.swap {
                line = line.replace(spaced, swapped);
            }
            self.text += line.strip_suffix('\n').unwrap_or(&line);
            self.text.push('\n');
        }
        let count = (&self.text.as_bytes()[self.given..]).read(buffer)?;
        self.given += count;
        Ok(count)
    }
}
