//! Removes the marks of Markdown's emphasis, strike-through and code spans.
//!
//! It is stricter than Markdown, which would put part of `2*3*4` in italics.

use std::ops::Range;

use crate::characters::is_in_word;

const MARKS: [char; 4] = ['*', '_', '~', '`'];
const LONGEST_RUN: usize = 3;

/// Some of one mark in a row, which may open or close a span.
#[derive(Clone)]
struct Run {
    bytes: Range<usize>,
    before: char,
    after: char,
    /// Which space-separated piece of the text it is in.
    piece: usize,
}

impl Run {
    fn is_inside_word(&self) -> bool {
        is_in_word(self.before, true) && is_in_word(self.after, true)
    }

    fn is_closed_by(&self, closer: &Self, mark: char) -> bool {
        let inside = [self, closer].map(Self::is_inside_word);
        let touches_digit = |run: &Self| run.before.is_numeric() || run.after.is_numeric();
        match mark {
            _ if closer.before == ' ' => false,
            // snake_case, and the underscores of [原神_哇].
            '_' => !self.before.is_alphanumeric() && !closer.after.is_alphanumeric(),
            // A lone tilde ends a cheerful sentence, or means "about".
            '~' if self.bytes.len() != 2 => false,
            _ if inside == [false; 2] => true,
            // Not `f**k this s**t`, `2**3**4` or `a*b*c`.
            _ => {
                self.piece == closer.piece
                    && !(touches_digit(self) || touches_digit(closer))
                    && (self.bytes.len() > 1 || inside != [true; 2])
            }
        }
    }
}

/// Takes a text whose only white space is the space.
pub(crate) fn strip(text: String) -> String {
    let mut open: [[Option<Run>; LONGEST_RUN]; MARKS.len()] = Default::default();
    let (mut is_paired, mut before, mut piece) = (Vec::new(), ' ', 0);
    let mut characters = text.char_indices().peekable();
    while let Some((start, character)) = characters.next() {
        piece += usize::from(character == ' ');
        if let Some(kind) = MARKS.iter().position(|mark| *mark == character) {
            let mut bytes = start..start + 1;
            while characters.next_if(|(_, next)| *next == character).is_some() {
                bytes.end += 1;
            }
            let after = characters.peek().map_or(' ', |(_, next)| *next);
            let run = Run { bytes, before, after, piece };
            if let Some(slot) = open[kind].get_mut(run.bytes.len() - 1) {
                if let Some(opener) = slot.take_if(|opener| opener.is_closed_by(&run, character)) {
                    is_paired.resize(text.len(), false);
                    is_paired[opener.bytes].fill(true);
                    is_paired[run.bytes].fill(true);
                } else if after != ' ' && !(character == '_' && before.is_alphanumeric()) {
                    *slot = Some(run);
                }
            }
        }
        before = character;
    }
    if is_paired.is_empty() {
        return text;
    }
    text.char_indices().filter(|(at, _)| !is_paired[*at]).map(|(_, character)| character).collect()
}
