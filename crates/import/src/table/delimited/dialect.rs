//! Whether a file that is read as CSV might be a database's text output, in which quotes are plain
//! text and backslashes are not. If its cells leave that open, the user has to say.

use super::{Header, backslash};
use crate::{
    Escapes,
    table::{Field, Value, grid::Grid},
};

#[derive(Default)]
pub(super) struct Evidence {
    delimiter: char,
    /// The first line with something like `\n`, and the first with a cell in quotes.
    escape: Option<u64>,
    quoted: Option<u64>,
    has_null_mark: bool,
    /// A backslash that a database would have doubled.
    has_bare_backslash: bool,
    /// A quote that a CSV writer would have doubled.
    has_bare_quote: bool,
    /// Quotes that only a CSV writer makes.
    is_csv: bool,
    /// Excel quotes a comma, whatever the delimiter.
    quotes_commas: bool,
    quoted_texts: u64,
    has_unquoted_text: bool,
}

impl Evidence {
    pub fn new(header: &Header) -> Self {
        Self { delimiter: header.delimiter.into(), is_csv: header.has_quotes, ..Self::default() }
    }

    /// With commas or semicolons, quotes are taken to be CSV's.
    pub fn may_be_unquoted(&self) -> bool {
        !matches!(self.delimiter, ',' | ';')
    }

    /// `text` is the row as it stands in the file. Fails if it could as well be several rows.
    pub fn add(
        &mut self,
        line: u64,
        text: &str,
        row: &[Value<'_>],
        quoted: &[bool],
        grid: &Grid<'_>,
    ) -> Result<(), String> {
        let columns = &grid.table.columns;
        let is_row = |line: &str| line.split(self.delimiter).count() == columns.names.len();
        let lines = text.lines().count();
        if self.may_be_unquoted() && lines > 1 && row.len() > 1 && text.lines().all(is_row) {
            return Err(format!(
                "this may be one row with a quoted cell, or {lines} rows; if it is one, add --escapes quotes, and if not, {}",
                Escapes::ADVICE
            ));
        }
        let fits = grid.check_width(row).is_ok();
        for (place, (value, &is_quoted)) in row.iter().zip(quoted).enumerate() {
            let (cell, is_read) = (value.raw(), columns.is_read(place) || !fits);
            if is_quoted {
                self.is_csv |=
                    fits && (cell.is_empty() || cell.contains(['"', '\n', self.delimiter]));
                self.quotes_commas |= cell.contains([',', ';']);
                self.quoted = self.quoted.or(is_read.then_some(line));
            } else {
                self.has_bare_quote |= cell.contains('"');
            }
            if columns.of(Field::Text).any(|text| text == place) && !cell.is_empty() {
                self.quoted_texts += u64::from(is_quoted);
                self.has_unquoted_text |= !is_quoted;
            }
            self.add_backslashes(cell, is_read.then_some(line));
        }
        Ok(())
    }

    fn add_backslashes(&mut self, cell: &str, line_if_read: Option<u64>) {
        if cell == "\\N" {
            self.has_null_mark = true;
            return;
        }
        let mut rest = cell.chars();
        while rest.any(|character| character == '\\') {
            match rest.next().map(backslash::unescape) {
                Some(Some(_)) => self.escape = self.escape.or(line_if_read),
                Some(None) => self.has_bare_backslash = true,
                // It may have escaped the delimiter.
                None => {}
            }
        }
    }

    /// A line that the two readings differ on, and what to do, unless the file rules one out.
    pub fn doubt(self) -> Option<(u64, String)> {
        let quotes_all = self.quoted_texts > 1 && !self.has_unquoted_text;
        if (self.is_csv || quotes_all) && !self.has_bare_quote {
            return None;
        }
        let may_escape = !self.has_bare_backslash && (self.may_be_unquoted() || self.has_null_mark);
        let escape = self.escape.filter(|_| may_escape).map(|line| {
            let cause = "a backslash here may start an escape, such as \\n for a line break; for the output of psql or mysql add --escapes backslash, and otherwise --escapes quotes";
            (line, cause.to_owned())
        });
        let may_be_text = self.may_be_unquoted()
            && (self.has_bare_quote || self.has_null_mark || !self.quotes_commas);
        let quoted = self.quoted.filter(|_| may_be_text).map(|line| {
            let advice = Escapes::ADVICE;
            (line, format!("the quotes around a cell here may be part of its text; to drop them add --escapes quotes, and to keep them {advice}"))
        });
        escape.or(quoted)
    }
}
