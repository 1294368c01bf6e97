//! Hashes of the settings that each part of the boards depends on, so that an edit has only that
//! part worked out again. They are stored, so each setting is written out by value.

use std::{fmt::Display, time::Duration};

use upthread_domain::{
    board::{ActionKind, MemberKind},
    calendar::Schedule,
};
use upthread_formula::Formula;
use xxhash_rust::xxh3::Xxh3;

use super::{Board, Boards, FairPlay, Ranks, Ring};

/// None of them is ever 0, which in the database asks for everything to be worked out again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Versions {
    /// What each action is worth, and whether it is held.
    pub actions: i64,
    /// The word lists that those rules read.
    pub words: i64,
    /// How a user's actions add up: caps, rings, leaderboards and badges.
    pub weeks: i64,
    /// The hot lists.
    pub topics: i64,
}

impl Versions {
    pub(super) fn of(boards: &Boards) -> Self {
        let [mut actions, mut words, mut weeks, mut topics] = [(); 4].map(|()| Hash(Xxh3::new()));
        let FairPlay {
            quality,
            excluded_channels,
            ring,
            accounts_per_device,
            network_actions_per_minute,
            // This limit applies only to later views, so stored scores don't depend on it.
            network_views_per_minute: _,
            abnormal_daily_points,
            allowed_users,
            allowed_devices,
            allowed_networks,
        } = &boards.fair_play;
        actions.add(&boards.time_zone).add(boards.rules.len());
        weeks.add(&boards.time_zone).add(boards.badges.threshold_version());
        for (action, rule) in &boards.rules {
            actions.add(action.as_str()).add(rule.points.listing());
            weeks.add(action.as_str()).all(rule.caps);
        }
        actions.all(quality.as_ref().map(Formula::listing)).all(excluded_channels);
        actions.add(ring.is_some()).all(accounts_per_device).all(network_actions_per_minute);
        actions.all(allowed_users).all(allowed_devices).all(allowed_networks);
        words.all(boards.formulas().map(|formula| boards.sources.listing(formula)));
        weeks.all(abnormal_daily_points).all(ring.map(|Ring { likes, accounts, share, keeps }| {
            format!("{likes} {accounts} {share} {keeps}")
        }));

        // The order in which boards are written changes no score.
        let mut all = Vec::from_iter(&boards.all);
        all.sort_by_key(|board| &board.name);
        for board in all {
            let hash = match &board.ranks {
                Ranks::Topics { score, only_if } => {
                    topics.add(score.listing()).all(only_if.iter().map(Formula::listing))
                }
                Ranks::Users { actions, newcomer_for: _ } => weeks
                    .all(board.half_life.map(nanos))
                    .all(actions.iter().flatten().map(ActionKind::as_str)),
            };
            hash.add(&board.name).all(board.close_after.map(nanos)).schedule(&board.schedule);
        }
        let [actions, words, weeks, topics] =
            [actions, words, weeks, topics].map(|hash| hash.0.digest().max(1).cast_signed());
        Self { actions, words, weeks, topics }
    }
}

/// Changes when a board's stored scores may give other lists.
pub(super) fn listing(boards: &Boards, board: &Board) -> u64 {
    let hidden = boards.hidden.iter().filter(|(of, _)| *of == board.of()).map(|(_, id)| id);
    let mut hash = Hash(Xxh3::new());
    hash.add(board.of() == MemberKind::Users).all(hidden).all(board.half_life.map(nanos));
    if let Ranks::Users { newcomer_for: Some(span), .. } = board.ranks {
        hash.add(nanos(span)).add(&boards.time_zone).schedule(&board.schedule);
    }
    hash.0.digest()
}

fn nanos(span: Duration) -> u128 {
    span.as_nanos()
}

struct Hash(Xxh3);

impl Hash {
    fn schedule(&mut self, schedule: &Schedule) -> &mut Self {
        match schedule {
            Schedule::All => self.add("all"),
            Schedule::Every(unit) => self.add(unit.name()),
            Schedule::Window(length) => self.add("window").add(nanos(*length)),
            Schedule::Seasons(seasons) => self
                .add("season")
                .all(seasons.iter().map(|one| format!("{} {} {}", one.label, one.start, one.end))),
        }
    }

    /// A value may hold any separator, so each follows its length.
    fn add(&mut self, value: impl Display) -> &mut Self {
        let text = value.to_string();
        self.0.update(format!("{}:{text}", text.len()).as_bytes());
        self
    }

    fn all(&mut self, values: impl IntoIterator<Item = impl Display>) -> &mut Self {
        values.into_iter().for_each(|value| _ = self.add(value));
        self.0.update(b";");
        self
    }
}
