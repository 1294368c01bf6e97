//! The text that PostgreSQL's `COPY` and the `mysql` client write: no quotes, and `\n` for a line break.

use std::io::BufRead;

use crate::{
    input::Input,
    sink::{Halt, Sink},
    table::{Value, grid::Grid},
};

/// What follows the backslash, and what the two stand for. Any other character stands for itself.
const ESCAPES: [(char, char); 8] = [
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('b', '\u{8}'),
    ('f', '\u{c}'),
    ('v', '\u{b}'),
    ('0', '\0'),
    ('Z', '\u{1a}'),
];

/// The character that a database means by a backslash and this one, if any writes such a pair.
pub(super) fn unescape(letter: char) -> Option<char> {
    let known = ESCAPES.iter().find(|(known, _)| *known == letter).map(|(_, meant)| *meant);
    known.or((letter == '\\').then_some(letter))
}

pub(super) fn read(
    input: &mut Input,
    sink: &mut Sink<'_>,
    delimiter: u8,
    grid: &mut Grid<'_>,
) -> Result<(), Halt> {
    let mut text = String::new();
    loop {
        let line = input.line.get();
        text.clear();
        // MySQL's `INTO OUTFILE` puts a backslash before a real line break.
        while input.read_line(&mut text).map_err(|error| sink.stop(line, error))? > 0
            && text.bytes().rev().skip(1).take_while(|byte| *byte == b'\\').count() % 2 == 1
        {
        }
        if text.is_empty() {
            return Ok(());
        }
        grid.read(sink, line, &split(text.strip_suffix('\n').unwrap_or(&text), delimiter.into()))?;
    }
}

fn split(row: &str, delimiter: char) -> Vec<Value<'static>> {
    let (mut cells, mut cell, mut rest) = (Vec::new(), String::new(), row.chars().peekable());
    while let Some(character) = rest.next() {
        if character == delimiter {
            cells.push(Value::Text(std::mem::take(&mut cell).into()));
        } else if character != '\\' {
            cell.push(character);
        } else {
            match rest.next() {
                // Null.
                Some('N')
                    if cell.is_empty() && rest.peek().is_none_or(|next| *next == delimiter) => {}
                Some(letter) => cell.push(unescape(letter).unwrap_or(letter)),
                None => cell.push(character),
            }
        }
    }
    cells.push(Value::Text(cell.into()));
    cells
}
