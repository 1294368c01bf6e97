//! Columns for a terminal or a spreadsheet.

use std::{
    borrow::Cow,
    io::{Write, stdout},
};

use anyhow::Result;
use console::{Alignment, Term, measure_text_width, pad_str, truncate_str};

/// `sides` has an `l` or an `r` for each column but the last, which gets as much room as is left.
pub fn print<const N: usize>(rows: &[[String; N]], sides: &str) -> Result<()> {
    let screen: usize = Term::stdout().size_checked().map_or(110, |(_, columns)| columns.into());
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let mut out = stdout().lock();
    for (text, cells) in rows.iter().filter_map(|row| row.split_last()) {
        let mut line = String::new();
        for ((cell, width), side) in cells.iter().zip(widths).zip(sides.chars()) {
            line += &pad_str(
                cell,
                width,
                if side == 'l' { Alignment::Left } else { Alignment::Right },
                None,
            );
            line += "  ";
        }
        let room = screen.saturating_sub(measure_text_width(&line)).max(20);
        line += &truncate_str(text, room, "…");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

pub fn score(score: f64) -> String {
    format!("{score:.*}", if score.abs() < 1000.0 { 4 } else { 0 })
}

/// In UTC, to the second.
pub fn time(time: Option<prost_types::Timestamp>) -> String {
    let time = time.and_then(|time| jiff::Timestamp::from_second(time.seconds).ok());
    time.map(|time| time.to_string()).unwrap_or_default()
}

/// An apostrophe stops a spreadsheet from running text as a formula. Text that starts with one gets
/// another, so that a warehouse can undo it.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_live = text.starts_with(['\t', '\r', '\n', '\''])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_live { format!("'{text}").into() } else { text.into() }
}
