//! Hot lists and leaderboards: `boards.toml`.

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

use crate::{Sources, document::Field, error::Fault, scope::Scope};

pub use board::{Board, Ranks, TOPIC_FACTORS};
pub use fair_play::{FairPlay, Ring};
pub use rule::{COMMENT_FACTORS, Rule};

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
    /// By login, in lower case.
    pub github_users: BTreeMap<String, UserId>,
    pub sources: Arc<Sources>,
    /// Changes when stored scores may need to be recomputed.
    pub scoring_version: i64,
    /// Changes when the same stored scores may give other lists.
    pub listing_version: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Visits {
    pub min_visit: Duration,
    pub min_dwell: Duration,
    pub max_dwell: Duration,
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
            boards,
            rules,
            seasons,
            fair_play,
            github,
        ] = file.fields([
            "time_zone",
            "hidden",
            "hidden_users",
            "hidden_topics",
            "min_visit",
            "min_dwell",
            "max_dwell",
            "boards",
            "rules",
            "seasons",
            "fair_play",
            "github",
        ])?;
        let seconds = |field: Option<Field<'_>>, default| {
            field.map_or(Ok(Duration::from_secs(default)), |field| field.delay())
        };
        let rules = entries(rules)?
            .into_iter()
            .map(|rule| Ok((ActionKind::from(rule.key), Rule::parse(rule, scope)?)));
        let rules = rules.collect::<Result<BTreeMap<_, _>, Fault>>()?;
        let (seasons, boards) = (board::parse_seasons(&entries(seasons)?)?, entries(boards)?);
        if let Some(extra) = boards.get(MAX_BOARDS) {
            return Err(
                extra.refuse(format!("there are more than {MAX_BOARDS} boards; remove some"))
            );
        }
        let actions: Vec<_> = rules.keys().map(ActionKind::as_str).collect();

        let mut ids = BTreeSet::new();
        for (of, list) in [
            (MemberKind::Users, hidden),
            (MemberKind::Topics, hidden),
            (MemberKind::Users, hidden_users),
            (MemberKind::Topics, hidden_topics),
        ] {
            ids.extend(texts(list)?.into_iter().map(|id| (of, id)));
        }

        let mut parsed = Self {
            calendar: Calendar(time_zone.map_or(Ok(TimeZone::UTC), parse_time_zone)?),
            time_zone: time_zone.map_or(Ok("UTC"), |field| field.text())?.to_owned(),
            hidden: ids,
            visits: Visits {
                min_visit: seconds(min_visit, 5)?,
                min_dwell: seconds(min_dwell, 15)?,
                max_dwell: seconds(max_dwell, 300)?,
            },
            all: boards
                .into_iter()
                .map(|board| Board::parse(board, &seasons, &actions))
                .collect::<Result<_, _>>()?,
            fair_play: fair_play
                .map_or(Ok(FairPlay::default()), |table| FairPlay::parse(table, scope))?,
            github_users: github.map_or(Ok(BTreeMap::new()), parse_github)?,
            rules,
            sources: scope.sources.clone(),
            scoring_version: 0,
            listing_version: 0,
        };
        parsed.scoring_version = version::scoring(&parsed);
        parsed.listing_version = version::listing(&parsed);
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

fn entries(table: Option<Field<'_>>) -> Result<Vec<Field<'_>>, Fault> {
    table.map_or(Ok(Vec::new()), |table| table.entries())
}

fn texts(list: Option<Field<'_>>) -> Result<BTreeSet<String>, Fault> {
    Ok(list.map_or(Ok(Vec::new()), |list| list.texts())?.into_iter().map(String::from).collect())
}

/// A formula that may read only these factors.
fn formula(
    field: Field<'_>,
    vocabulary: &[Factor],
    check: impl Fn(&str) -> Result<(), String>,
) -> Result<Formula, Fault> {
    Formula::checked(&field.formula()?, &Terms::default(), vocabulary, &|name, _| check(name))
        .map_err(|error| field.refuse_formula(error))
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
    entries(users)?.into_iter().map(user).collect()
}
