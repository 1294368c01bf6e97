//! Hot lists and leaderboards: `boards.toml`.

mod badges;
mod board;
mod fair_play;
mod rule;
mod version;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use jiff::{fmt::temporal::DateTimeParser, tz::TimeZone};
use upthread_domain::{
    UserId,
    board::{ActionKind, MemberKind},
    calendar::Calendar,
};
use upthread_formula::{Factor, Formula, Terms};

use crate::{
    Sources,
    document::{Field, each, optional},
    error::Fault,
    scope::Scope,
};

pub use badges::{Badge, Badges, Goal, LEVEL, Level, Place};
pub use board::{Board, Ranks, TOPIC_FACTORS};
pub use fair_play::{FairPlay, Ring};
pub use rule::{COMMENT_FACTORS, Rule};
pub use version::Versions;

const MAX_BOARDS: usize = 64;

#[derive(Debug)]
pub struct Boards {
    pub calendar: Calendar,
    pub time_zone: String,
    hidden: BTreeSet<(MemberKind, String)>,
    pub visits: Visits,
    /// In the order written.
    pub all: Vec<Board>,
    pub rules: BTreeMap<ActionKind, Rule>,
    pub fair_play: FairPlay,
    pub badges: Badges,
    /// By login, in lower case.
    pub github_users: BTreeMap<String, UserId>,
    pub sources: Arc<Sources>,
    pub versions: Versions,
}

#[derive(Clone, Copy, Debug)]
pub struct Visits {
    pub min_visit: Duration,
    pub min_dwell: Duration,
    pub max_dwell: Duration,
    /// The share of the page that makes a visit a read, however short it was.
    pub min_scroll: f64,
}

impl Boards {
    pub(crate) fn parse(file: Field<'_>, scope: &Scope<'_>) -> Result<Self, Fault> {
        let [
            time_zone,
            hidden,
            hidden_users,
            hidden_topics,
            min_visit,
            min_dwell,
            max_dwell,
            min_scroll,
            boards,
            rules,
            seasons,
            fair_play,
            github,
            badges,
            levels,
        ] = file.fields([
            "time_zone",
            "hidden",
            "hidden_users",
            "hidden_topics",
            "min_visit",
            "min_dwell",
            "max_dwell",
            "min_scroll",
            "boards",
            "rules",
            "seasons",
            "fair_play",
            "github",
            "badges",
            "levels",
        ])?;
        let seconds = |field: Option<Field<'_>>, default| {
            optional(field, |field| field.delay()).unwrap_or(Duration::from_secs(default))
        };
        let visits = Visits {
            min_visit: seconds(min_visit, 5),
            min_dwell: seconds(min_dwell, 15),
            max_dwell: seconds(max_dwell, 300),
            min_scroll: optional(min_scroll, |field| field.share()).unwrap_or(0.6),
        };
        let zone = optional(time_zone, |field| Ok((field.text()?, parse_time_zone(field)?)));
        let (time_zone, zone) = zone.unwrap_or(("UTC", TimeZone::UTC));
        let fair_play = optional(fair_play, |table| FairPlay::parse(table, scope));
        let github_users = optional(github, parse_github);
        let mut ids = BTreeSet::new();
        for (of, list) in [
            (MemberKind::Users, hidden),
            (MemberKind::Topics, hidden),
            (MemberKind::Users, hidden_users),
            (MemberKind::Topics, hidden_topics),
        ] {
            ids.extend(texts(list).into_iter().map(|id| (of, id)));
        }

        let (rules, boards) = (entries(rules), entries(boards));
        let actions: BTreeSet<_> = rules.iter().map(|rule| ActionKind::from(rule.key)).collect();
        let actions: Vec<_> = actions.iter().map(ActionKind::as_str).collect();
        let rules = each(rules, |rule| Ok((ActionKind::from(rule.key), Rule::parse(rule, scope)?)));
        let seasons = board::parse_seasons(entries(seasons));
        if let Some(extra) = boards.get(MAX_BOARDS) {
            let message = format!("there are more than {MAX_BOARDS} boards; remove some");
            file.report(extra.refuse(message));
        }
        let all = each(boards, |board| Board::parse(board, &seasons, &actions));
        let mut badges = Badges::parse(entries(badges), entries(levels), &all, &actions)?;
        badges.set_place_version(&ids);

        let mut parsed = Self {
            calendar: Calendar(zone),
            time_zone: time_zone.to_owned(),
            hidden: ids,
            visits,
            all: all?,
            badges,
            fair_play: fair_play.unwrap_or_default(),
            github_users: github_users.unwrap_or_default(),
            rules: rules?.into_iter().collect(),
            sources: scope.sources.clone(),
            versions: Versions::default(),
        };
        parsed.versions = Versions::of(&parsed);
        for at in 0..parsed.all.len() {
            parsed.all[at].listing_version = version::listing(&parsed, &parsed.all[at]);
        }
        Ok(parsed)
    }

    pub fn hides(&self, of: MemberKind, member: &str) -> bool {
        !self.hidden.is_empty() && self.hidden.contains(&(of, member.to_owned()))
    }

    pub fn named(&self, name: &str) -> Option<&Board> {
        self.all.iter().find(|board| *board.name == *name)
    }

    /// The formulas that may read a comment.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.rules.values().map(|rule| &rule.points).chain(&self.fair_play.quality)
    }
}

fn entries(table: Option<Field<'_>>) -> Vec<Field<'_>> {
    optional(table, |table| table.entries()).unwrap_or_default()
}

fn texts(list: Option<Field<'_>>) -> BTreeSet<String> {
    optional(list, |list| list.texts()).into_iter().flatten().map(String::from).collect()
}

/// A formula that may read only these factors.
fn formula(
    field: Field<'_>,
    vocabulary: &[Factor],
    check: impl Fn(&str) -> Result<(), String>,
) -> Result<Formula, Fault> {
    Formula::checked(&field.formula()?, &Terms::default(), vocabulary, &|name, _| check(name))
        .map_err(|error| field.refuse_formula(&error, &[]))
}

fn parse_time_zone(field: Field<'_>) -> Result<TimeZone, Fault> {
    let name = field.filled()?;

    DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        field.expected(r#"a name such as "Asia/Shanghai", or an offset such as "+03:00""#)
    })
}

fn parse_github(table: Field<'_>) -> Result<BTreeMap<String, UserId>, Fault> {
    let [users] = table.fields(["users"])?;
    let user = |login: Field<'_>| {
        let id = UserId::new(login.text()?)
            .map_err(|cause| login.refuse(format!("the user's id {cause}")))?;
        Ok((login.key.to_lowercase(), id))
    };
    Ok(each(entries(users), user)?.into_iter().collect())
}
