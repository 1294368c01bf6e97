//! Follows the quotes ahead of csv, for the two cases that it would misread in silence: a space
//! between a separator and an opening quote, and a stray quote that swallows the next rows.

use std::io::{self, Read};

#[derive(Clone, Copy)]
enum Place {
    CellStart,
    Unquoted,
    Quoted { spans_lines: bool },
    AfterQuote { spans_lines: bool },
    Stray,
}

pub(super) struct Quoting<R> {
    text: R,
    separator: u8,
    /// The file puts a space after each separator, which is dropped.
    spaced: bool,
    place: Place,
    last: u8,
}

impl<R> Quoting<R> {
    pub fn new(text: R, separator: u8, spaced: bool) -> Self {
        Self { text, separator, spaced, place: Place::CellStart, last: b'\n' }
    }

    /// Whether to keep the byte.
    fn follow(&mut self, byte: u8) -> bool {
        use Place::*;
        let after_separator = std::mem::replace(&mut self.last, byte) == self.separator;
        self.place = match (self.place, byte) {
            (Stray, _) => Stray,
            (CellStart, b' ') if self.spaced && after_separator => return false,
            (CellStart, b'"') => Quoted { spans_lines: false },
            (Quoted { spans_lines }, b'"') => AfterQuote { spans_lines },
            (Quoted { spans_lines }, _) => Quoted { spans_lines: spans_lines || byte == b'\n' },
            (AfterQuote { spans_lines }, b'"') => Quoted { spans_lines },
            _ if byte == self.separator || byte == b'\n' => CellStart,
            (AfterQuote { spans_lines: true }, _) => Stray,
            _ => Unquoted,
        };
        !matches!(self.place, Stray)
    }
}

impl<R: Read> Read for Quoting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !matches!(self.place, Place::Stray) {
            let (count, mut kept) = (self.text.read(buffer)?, 0);
            for at in 0..count {
                buffer[kept] = buffer[at];
                kept += usize::from(self.follow(buffer[at]));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
        Err(io::Error::other(
            "a quote opens in this row and runs into a later one; write a quote inside quotes twice",
        ))
    }
}
