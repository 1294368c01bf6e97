//! Hashes of the settings that scores and lists depend on. The first is stored, so each setting is
//! written out by value, and no Rust name reaches it.

use std::{fmt::Display, time::Duration};

use upthread_domain::{board::ActionKind, calendar::Schedule};
use upthread_formula::Formula;
use xxhash_rust::xxh3::Xxh3;

use super::{Board, Boards, FairPlay, Ranks, Ring, Rule};

/// The version of the scoring rules. It is never 0, since a stored 0 asks for a rescan.
pub(super) fn scoring(boards: &Boards) -> i64 {
    let mut hash = Hash::of_boards(boards);
    let listing = |formula| boards.sources.listing(formula);
    hash.add(boards.rules.len());
    for (action, Rule { points, caps }) in &boards.rules {
        hash.add(action.as_str()).add(listing(points)).all(caps);
    }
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
    hash.all(quality.as_ref().map(listing)).all(excluded_channels);
    hash.all(ring.map(|Ring { likes, accounts, share, keeps }| {
        format!("{likes} {accounts} {share} {keeps}")
    }));
    hash.all(accounts_per_device).all(network_actions_per_minute).all(abnormal_daily_points);
    hash.all(allowed_users).all(allowed_devices).all(allowed_networks);
    hash.0.digest().max(1).cast_signed()
}

pub(super) fn listing(boards: &Boards) -> u64 {
    let hidden = boards.hidden.iter().map(|(of, id)| format!("{} {id}", *of as i64));
    Hash::of_boards(boards).all(hidden).0.digest()
}

struct Hash(Xxh3);

impl Hash {
    fn of_boards(boards: &Boards) -> Self {
        let (mut hash, nanos) = (Self(Xxh3::new()), |span: Duration| span.as_nanos());
        hash.add(&boards.time_zone).add(boards.all.len());
        for Board { name, description: _, schedule, half_life, close_after, ranks } in &boards.all {
            hash.add(name).all(half_life.map(nanos)).all(close_after.map(nanos));
            match schedule {
                Schedule::All => hash.add("all"),
                Schedule::Every(unit) => hash.add(unit.name()),
                Schedule::Window(length) => hash.add("window").add(nanos(*length)),
                Schedule::Seasons(seasons) => hash.add("season").all(
                    seasons.iter().map(|one| format!("{} {} {}", one.label, one.start, one.end)),
                ),
            };
            match ranks {
                Ranks::Topics { score, only_if } => hash
                    .add("topics")
                    .add(score.listing())
                    .all(only_if.iter().map(Formula::listing)),
                Ranks::Users { newcomer_for, actions } => hash
                    .add("users")
                    .all(newcomer_for.map(nanos))
                    .all(actions.iter().flatten().map(ActionKind::as_str)),
            };
        }
        hash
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
