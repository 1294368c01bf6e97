//! What only a whole file can tell. The first pass finds it, and the second reads by it.

use crate::DateOrder;

#[derive(Default)]
pub(crate) struct Survey {
    /// Each field's name, with a column that it is read from.
    pub columns: Vec<(&'static str, String)>,
    /// Some likes are negative, so the column holds likes less dislikes.
    pub has_scores: bool,
    /// A top-level row has the id 0 and an empty parent, so a parent of 0 means that row.
    pub zero_is_a_comment: bool,
    pub root_is_top_level: bool,
    pub date_order: Option<DateOrder>,
    /// The first date that fits only day first, only month first, and both.
    pub dates: [Option<(u64, String)>; 3],
}

impl Survey {
    /// `fits` is the only order in which the date exists, if there is only one.
    pub(super) fn add_date(
        &mut self,
        line: u64,
        fits: Option<DateOrder>,
        column: &str,
        text: &str,
    ) {
        let place = match fits {
            Some(DateOrder::DayFirst) => 0,
            Some(DateOrder::MonthFirst) => 1,
            None => 2,
        };
        self.dates[place].get_or_insert_with(|| (line, format!("{column} `{text:.60}`")));
    }

    /// Takes the one order that fits every date of the file, and returns a note of it.
    pub(super) fn settle_dates(&mut self) -> Result<Option<String>, (u64, String)> {
        let (order, first, (line, date)) = match &self.dates {
            [None, None, None] => return Ok(None),
            [Some(date), None, _] => (DateOrder::DayFirst, "day", date),
            [None, Some(date), _] => (DateOrder::MonthFirst, "month", date),
            [None, None, Some((line, date))] => {
                return Err((*line, format!("{date} {}", DateOrder::ADVICE)));
            }
            [Some((line, date)), Some((other_line, other)), _] => {
                let cause = format!(
                    "{date} has the day first, but {other} in line {other_line} has the month first; mend the file, or add --date-order to skip the rows of the other kind"
                );
                return Err((*line, cause));
            }
        };
        self.date_order = Some(order);
        Ok(Some(format!("dates are read with the {first} first, as {date} in line {line} must be")))
    }
}
