//! A table with a header, as in CSV or a workbook.

use super::{Schema, Table, Value};
use crate::sink::{Halt, Problem, Sink};

/// How far down the header may be, under titles and notes.
pub(super) const HEADER_LINES: usize = 50;

/// How well a line would serve as the header: by its known names or, failing any, by the first line's width.
pub(super) fn merit(names: &[String], is_first: bool, schema: &Schema<'_>) -> (usize, usize) {
    let known = names.iter().filter(|name| schema.knows(name)).count();
    (known, if known > 0 || is_first { names.len() } else { 0 })
}

pub(super) struct Grid<'a> {
    pub table: Table<'a>,
    width: usize,
}

impl<'a> Grid<'a> {
    pub fn new(
        names: &[String],
        line: u64,
        sink: &mut Sink<'_>,
        schema: Schema<'a>,
    ) -> Result<Self, Halt> {
        sink.count_table(schema.has_preset());
        let mut table = Table { is_sparse: false, ..Table::sparse(schema) };
        table
            .name_columns(names, &mut sink.survey)
            .or_else(|problem| sink.row(line, Err(problem)))?;
        let mut fields = table.schema.required(false);
        fields.extend(table.schema.mapped().map(|(field, _)| field));
        match table.columns.lack(fields, &table.schema) {
            Some(cause) => Err(sink.stop(line, cause)),
            None => Ok(Self { width: table.columns.width(), table }),
        }
    }

    pub fn read(&mut self, sink: &mut Sink<'_>, line: u64, row: &[Value<'_>]) -> Result<(), Halt> {
        let cells = || row.iter().map(|value| value.raw().trim());
        // Concatenated files repeat their header, which is not a row.
        let is_header = cells().eq(self.table.columns.names.iter().map(|name| name.trim()));
        let events = match is_header || cells().all(str::is_empty) {
            true => Ok(Vec::new()),
            false => self
                .check_width(row)
                .and_then(|()| self.table.read(line, row, None, &mut sink.survey).1),
        };
        sink.row(line, events)
    }

    pub fn check_width(&self, row: &[Value<'_>]) -> Result<(), Problem> {
        let (count, wanted) = (row.len(), self.width);
        if count < wanted {
            return Err(format!("the row has only {count} of the header's {wanted} cells").into());
        }
        if row.iter().skip(self.table.columns.names.len()).any(|cell| !cell.raw().trim().is_empty())
        {
            let advice = "put a cell that holds the separator in quotes";
            return Err(
                format!("the row has {count} cells, and the header {wanted}; {advice}").into()
            );
        }
        Ok(())
    }
}
