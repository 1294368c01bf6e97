use std::{collections::BTreeSet, time::Duration};

use jiff::ToSpan;
use upthread_domain::{
    Time,
    board::{ActionKind, BoardId, MemberKind},
    calendar::{Calendar, Period, Schedule, Unit},
};
use upthread_formula::{Factor, Formula, advice};

use super::formula;
use crate::{
    document::{Field, each, optional},
    error::Fault,
    layout::check_name,
};

/// What a hot list's `score` and `only_if` may read.
pub const TOPIC_FACTORS: &[Factor] = &[
    Factor::new("views", "Page views: one per session, and one per user in 12 hours"),
    Factor::new("visitors", "Unique visitors"),
    Factor::new("dwell_seconds", "The mean length of a visit"),
    Factor::new("likes", "Likes of the topic itself"),
    Factor::new("dislikes", "Dislikes of the topic itself"),
    Factor::new("comments", "Comments on it"),
    Factor::new("topic.", "Your own number for the topic. 0 if never sent"),
    Factor::new("action.", "Awards of that action, such as action.collect"),
];

const MAX_WINDOW_HOURS: u64 = 31 * 24;

#[derive(Debug)]
pub struct Board {
    pub name: BoardId,
    pub description: String,
    pub schedule: Schedule,
    pub half_life: Option<Duration>,
    pub close_after: Option<Duration>,
    pub ranks: Ranks,
    /// Changes when the same stored scores may give other lists.
    pub listing_version: u64,
}

#[derive(Debug)]
pub enum Ranks {
    Topics { score: Formula, only_if: Option<Formula> },
    Users { newcomer_for: Option<Duration>, actions: Option<BTreeSet<ActionKind>> },
}

impl Board {
    pub(super) fn parse(
        table: Field<'_>,
        seasons: &Result<Vec<Period>, Fault>,
        rules: &[&str],
    ) -> Result<Self, Fault> {
        _ = table.note(check_name("board", table.key).map_err(|advice| table.refuse(advice)));
        let [
            of,
            description,
            period,
            window,
            half_life,
            close_after,
            score,
            only_if,
            newcomer_days,
            actions,
        ] = table.fields([
            "of",
            "description",
            "period",
            "window",
            "half_life",
            "close_after",
            "score",
            "only_if",
            "newcomer_days",
            "actions",
        ])?;
        let schedule = table.note(match (period, window) {
            (Some(_), Some(window)) => {
                Err(window.refuse("a board has a `period` or a `window`; remove one"))
            }
            (Some(period), None) => parse_period(period, seasons),
            (None, Some(window)) => parse_window(window),
            (None, None) => Ok(Schedule::All),
        });
        let close_after = optional(close_after, |field| match schedule {
            Ok(Schedule::All | Schedule::Window(_)) => {
                Err(field.refuse("this board's period never ends; remove `close_after`"))
            }
            _ => field.delay(),
        });
        let description = optional(description, |field| field.text()).unwrap_or_default();
        let half_life = optional(half_life, |field| field.duration());

        let of = of.ok_or_else(|| table.lacks("of", r#""topics""#))?;
        let kind = of.choice(&[("topics", MemberKind::Topics), ("users", MemberKind::Users)])?;
        let strays = match kind {
            MemberKind::Topics => [newcomer_days, actions, None],
            MemberKind::Users => [score, only_if, window],
        };
        for stray in strays.into_iter().flatten() {
            let message = format!("a board of {} has no `{}`; remove it", of.text()?, stray.key);
            table.report(stray.refuse(message));
        }
        let ranks = match kind {
            MemberKind::Topics => {
                let compile = |field| formula(field, TOPIC_FACTORS, |_| Ok(()));
                let only_if = optional(only_if, compile);
                let score = compile(score.ok_or_else(|| table.lacks("score", r#""views""#))?)?;
                Ranks::Topics { score, only_if }
            }
            MemberKind::Users => {
                let days = optional(newcomer_days, |field| field.count(1..=36_500));
                Ranks::Users {
                    newcomer_for: days.map(|days| Duration::from_secs(86_400) * days),
                    actions: optional(actions, |list| parse_actions(list, rules)),
                }
            }
        };
        let (name, description) = (table.key.into(), description.to_owned());
        Ok(Self {
            name,
            description,
            schedule: schedule?,
            half_life,
            close_after,
            ranks,
            listing_version: 0,
        })
    }

    pub fn of(&self) -> MemberKind {
        if matches!(self.ranks, Ranks::Topics { .. }) {
            MemberKind::Topics
        } else {
            MemberKind::Users
        }
    }

    /// The factors that a hot list's formulas read. A leaderboard has none.
    pub fn topic_factors(&self) -> impl Iterator<Item = &str> {
        let formulas = match &self.ranks {
            Ranks::Topics { score, only_if } => [Some(score), only_if.as_ref()],
            Ranks::Users { .. } => [None, None],
        };
        formulas.into_iter().flatten().flat_map(Formula::factors).map(String::as_str)
    }

    /// Whether one of its periods closes after one of these times, and by the other.
    pub fn closes_between(&self, a: Time, b: Time, calendar: &Calendar) -> bool {
        let (Some(delay), from, to) = (self.close_after, a.min(b), a.max(b)) else { return false };
        let closes = |period: &Period| {
            !self.is_closed(period, calendar, from) && self.is_closed(period, calendar, to)
        };
        match &self.schedule {
            Schedule::Seasons(seasons) => seasons.iter().any(closes),
            other => closes(&other.current(calendar, from - delay)),
        }
    }

    pub fn is_closed(&self, period: &Period, calendar: &Calendar, now: Time) -> bool {
        self.close_after.is_some_and(|delay| now >= calendar.times(period).end + delay)
    }
}

pub(super) fn parse_seasons(tables: Vec<Field<'_>>) -> Result<Vec<Period>, Fault> {
    let season = |table: Field<'_>| {
        _ = table.note(check_name("season", table.key).map_err(|advice| table.refuse(advice)));
        let [from, to] = table.fields(["from", "to"])?;
        let from = from.ok_or_else(|| table.lacks("from", "2026-03-01"));
        let from = table.note(from.and_then(|field| field.date()));
        let to = to.ok_or_else(|| table.lacks("to", "2026-05-31"))?;
        let (last, from) = (to.date()?, from?);
        if last < from {
            return Err(to.expected("the last day, and so not before `from`"));
        }
        Ok(Period {
            label: table.key.into(),
            start: from.into(),
            end: last.saturating_add(1.day()).into(),
        })
    };
    let mut seasons = each(tables, season)?;
    seasons.sort_by_key(|season| season.start);
    Ok(seasons)
}

fn parse_period(field: Field<'_>, seasons: &Result<Vec<Period>, Fault>) -> Result<Schedule, Fault> {
    let names: Vec<_> = Unit::ALL
        .map(Unit::name)
        .into_iter()
        .chain(["all", "season"])
        .map(|name| (name, name))
        .collect();
    match field.choice(&names)? {
        "season" if seasons.as_ref().is_ok_and(Vec::is_empty) => Err(field.refuse("there is no season; under [seasons], add one such as `spring = { from = 2026-03-01, to = 2026-05-31 }`")),
        "season" => seasons.clone().map(Schedule::Seasons),
        name => Ok(Unit::ALL.into_iter().find(|unit| unit.name() == name).map_or(Schedule::All, Schedule::Every)),
    }
}

fn parse_window(field: Field<'_>) -> Result<Schedule, Fault> {
    let length = field.duration()?;
    if length.as_secs() % 3600 != 0 || length.as_secs() / 3600 > MAX_WINDOW_HOURS {
        return Err(field.expected(r#"whole hours, from "1h" to "31d""#));
    }
    Ok(Schedule::Window(length))
}

fn parse_actions(list: Field<'_>, rules: &[&str]) -> Result<BTreeSet<ActionKind>, Fault> {
    let action = |item: Field<'_>| match item.text()? {
        name if rules.contains(&name) => Ok(name.into()),
        name => Err(item.refuse(advice::unknown("rule", name, rules))),
    };
    let items = list.items()?;
    if items.is_empty() {
        return Err(list.refuse("`actions` is empty; remove it to count every rule"));
    }
    Ok(each(items, action)?.into_iter().collect())
}
