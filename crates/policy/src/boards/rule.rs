use upthread_domain::board::ActionKind;
use upthread_formula::{Factor, Formula};

use super::formula;
use crate::{
    document::{Field, optional},
    error::Fault,
    scope::Scope,
};

const SIGNAL: Factor =
    Factor::new("signal.", "Your own number for the comment or award. 0 if never sent");

/// What a rule's `points` and fair play's `quality` may read of a comment.
pub const COMMENT_FACTORS: &[Factor] = &[
    Factor::new("length", "Characters in the text"),
    Factor::new("links", "Links in the text"),
    Factor::new("is_duplicate", "1 if an earlier comment has the same text"),
    Factor::new("words.", "The summed weight of its phrases from words/NAME.txt"),
    SIGNAL,
];

/// The points for one action.
#[derive(Debug)]
pub struct Rule {
    pub points: Formula,
    /// For each user: hourly, daily and weekly. Infinite where there is none.
    pub caps: [f64; 3],
}

impl Rule {
    pub(super) fn parse(table: Field<'_>, scope: &Scope<'_>) -> Result<Self, Fault> {
        let factors = match ActionKind::from(table.key) {
            ActionKind::Topic => &[][..],
            kind if ActionKind::BUILT_IN.contains(&kind) => COMMENT_FACTORS,
            _ => ActionKind::award(table.key).map(|_| &[SIGNAL][..]).map_err(|cause| {
                table.refuse(format!(
                    "a rule's name {cause}; the built-in actions are {}",
                    ActionKind::BUILT_IN.each_ref().map(ActionKind::as_str).join(", ")
                ))
            })?,
        };
        let [points, hourly, daily, weekly] =
            table.fields(["points", "hourly_cap", "daily_cap", "weekly_cap"])?;
        let cap = |field: Option<Field<'_>>| {
            optional(field, |field| field.amount()).unwrap_or(f64::INFINITY)
        };
        let caps = [hourly, daily, weekly].map(cap);
        let points = points.ok_or_else(|| table.lacks("points", r#""2""#))?;
        Ok(Self { points: formula(points, factors, |name| scope.check(name))?, caps })
    }
}
