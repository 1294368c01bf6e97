//! Badges and levels: `[badges]` and `[levels]`.

use std::collections::BTreeSet;

use jiff::civil::Date;
use upthread_domain::{
    board::{BoardId, MemberKind},
    calendar::Schedule,
};
use upthread_formula::advice;
use xxhash_rust::xxh3::xxh3_64;

use super::Board;
use crate::{
    document::{Field, each, optional},
    error::Fault,
    layout::check_name,
};

/// A user's level is stored and announced as a badge of this name.
pub const LEVEL: &str = "level";

const MAX_BADGES: usize = 64;
const MAX_LEVELS: usize = 100;
/// One page of a list holds them.
const MAX_TOP: u32 = 100;
const MAX_TITLE_CHARACTERS: usize = 64;
const MAX_DESCRIPTION_CHARACTERS: usize = 500;

#[derive(Debug, Default)]
pub struct Badges {
    /// In the order written.
    pub all: Vec<Badge>,
    /// In the order of their points.
    pub levels: Vec<Level>,
    /// Changes when the same scores may give other places.
    pub place_version: i64,
}

#[derive(Debug)]
pub struct Badge {
    pub name: String,
    pub title: String,
    pub description: String,
    pub goal: Goal,
}

#[derive(Debug)]
pub enum Goal {
    Points(f64),
    Count { action: String, count: u32 },
    Place(Place),
}

#[derive(Debug)]
pub struct Place {
    pub board: BoardId,
    pub top: u32,
    /// The first period is the one that has this day.
    pub since: Option<Date>,
}

#[derive(Debug)]
pub struct Level {
    pub title: String,
    pub points: f64,
}

impl Badges {
    pub(super) fn parse(
        badges: Vec<Field<'_>>,
        levels: Vec<Field<'_>>,
        boards: &Result<Vec<Board>, Fault>,
        rules: &[&str],
    ) -> Result<Self, Fault> {
        for (fields, most, what) in
            [(&badges, MAX_BADGES, "badges"), (&levels, MAX_LEVELS, "levels")]
        {
            if let Some(extra) = fields.get(most) {
                extra.report(
                    extra.refuse(format!("there are more than {most} {what}; remove some")),
                );
            }
        }
        let all = each(badges, |table| Badge::parse(table, boards, rules));
        let levels = parse_levels(levels)?;
        Ok(Self { all: all?, levels, place_version: 0 })
    }

    pub fn named(&self, name: &str) -> Option<&Badge> {
        self.all.iter().find(|badge| badge.name == name)
    }

    /// The badges for a place, by name.
    pub fn places(&self) -> impl Iterator<Item = (&str, &Place)> {
        self.all.iter().filter_map(|badge| match &badge.goal {
            Goal::Place(place) => Some((badge.name.as_str(), place)),
            Goal::Points(_) | Goal::Count { .. } => None,
        })
    }

    /// Counts from 1, and is 0 below the first level.
    pub fn level_at(&self, points: f64) -> u32 {
        self.levels.partition_point(|level| level.points <= points) as u32
    }

    pub fn level(&self, number: u32) -> Option<&Level> {
        self.levels.get(number.checked_sub(1)? as usize)
    }

    /// A hash of what totals, counts and levels ask for. It is 0 if there are none.
    pub(super) fn threshold_version(&self) -> u64 {
        let badges = self.all.iter().filter_map(|Badge { name, goal, .. }| match goal {
            Goal::Points(points) => Some(format!("{name} {points}")),
            Goal::Count { action, count } => Some(format!("{name} {count} {action}")),
            Goal::Place(_) => None,
        });
        hash(badges.chain(self.levels.iter().map(|level| format!("{LEVEL} {}", level.points))))
    }

    pub(super) fn set_place_version(&mut self, hidden: &BTreeSet<(MemberKind, String)>) {
        let places = self.places().map(|(name, Place { board, top, since })| {
            format!("{name} {board} {top} {}", since.unwrap_or(Date::MIN))
        });
        let hidden = hidden.iter().filter(|(of, _)| *of == MemberKind::Users);
        self.place_version = hash(places.chain(hidden.map(|(_, id)| id.clone()))).cast_signed();
    }
}

impl Badge {
    fn parse(
        table: Field<'_>,
        boards: &Result<Vec<Board>, Fault>,
        rules: &[&str],
    ) -> Result<Self, Fault> {
        _ = table.note(check_name("badge", table.key).map_err(|advice| table.refuse(advice)));
        if table.key == LEVEL {
            table.report(table.refuse(format!("`{LEVEL}` is the name of levels; choose another")));
        }
        let [title, description, points, action, count, board, top, since] = table.fields([
            "title",
            "description",
            "points",
            "action",
            "count",
            "board",
            "top",
            "since",
        ])?;
        let title = optional(title, |field| within(field, field.filled()?, MAX_TITLE_CHARACTERS));
        let description =
            optional(description, |field| within(field, field.text()?, MAX_DESCRIPTION_CHARACTERS));

        let goal = match (points, action.or(count), board.or(top).or(since)) {
            (Some(points), None, None) => Goal::Points(positive(points)?),
            (None, Some(_), None) => {
                let count = count.ok_or_else(|| table.lacks("count", "100"));
                let count = table.note(count.and_then(|field| field.count(1..=u32::MAX)));
                let field = action.ok_or_else(|| table.lacks("action", r#""like_received""#))?;
                match field.text()? {
                    name if rules.contains(&name) => Goal::Count { action: name.into(), count: count? },
                    name => return Err(field.refuse(advice::unknown("rule", name, rules))),
                }
            }
            (None, None, Some(_)) => {
                let top = optional(top, |field| field.count(1..=MAX_TOP)).unwrap_or(1);
                let since = optional(since, |field| field.date());
                let board = board.ok_or_else(|| table.lacks("board", r#""weekly""#))?;
                Goal::Place(Place { board: parse_board(board, boards)?, top, since })
            }
            _ => return Err(table.refuse("a badge is for one of: `points`, a `count` of an `action`, or the `top` of a `board`")),
        };
        let (name, description) = (table.key.to_owned(), description.unwrap_or_default());
        Ok(Self { title: title.unwrap_or_else(|| name.clone()), name, description, goal })
    }
}

fn parse_board(field: Field<'_>, boards: &Result<Vec<Board>, Fault>) -> Result<BoardId, Fault> {
    let (name, boards) = (field.text()?, boards.as_ref().map_err(Fault::clone)?);
    let Some(board) = boards.iter().find(|board| *board.name == *name) else {
        let known = Vec::from_iter(boards.iter().map(|board| &*board.name));
        return Err(field.refuse(advice::unknown("board", name, &known)));
    };
    match (board.of(), &board.schedule) {
        (MemberKind::Users, Schedule::Every(_) | Schedule::Seasons(_)) => Ok(board.name.clone()),
        _ => Err(field.expected("a board of users whose periods end, such as a weekly one")),
    }
}

fn parse_levels(fields: Vec<Field<'_>>) -> Result<Vec<Level>, Fault> {
    let mut below = 0.0;
    each(fields, |field| {
        if !(1..=MAX_TITLE_CHARACTERS).contains(&field.key.chars().count()) {
            let message = format!("a level's title has 1 to {MAX_TITLE_CHARACTERS} characters");
            return Err(field.refuse(message));
        }
        let points = positive(field)?;
        if points <= below {
            return Err(field.expected(format!("more than the level before it, which is {below}")));
        }
        below = points;
        Ok(Level { title: field.key.into(), points })
    })
}

/// Not 0, which everyone has, and so nobody comes to reach.
fn positive(field: Field<'_>) -> Result<f64, Fault> {
    let points = field.finite().ok().filter(|points| *points > 0.0);
    points.ok_or_else(|| field.expected("a number of points above 0, without quotes"))
}

fn within(field: Field<'_>, text: &str, most: usize) -> Result<String, Fault> {
    match text.chars().count() <= most {
        true => Ok(text.to_owned()),
        false => Err(field.expected(format!("no longer than {most} characters"))),
    }
}

/// The same in any order, and 0 for nothing.
fn hash(settings: impl Iterator<Item = String>) -> u64 {
    settings.map(|setting| xxh3_64(setting.as_bytes())).fold(0, u64::wrapping_add)
}
