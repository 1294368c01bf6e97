//! What an action's partition tells its users' partitions. Unlike other queued work, postings must
//! be applied once each, and in the order in which they were sent.

use serde::{Deserialize, Serialize};
use upthread_domain::{
    Time, UserId,
    board::{ActionKind, Channel},
};
use upthread_policy::boards::Boards;

use super::{Like, Line};
use crate::{Action, Side};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Posting {
    pub user: UserId,
    /// The action's time.
    pub at: Time,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    #[serde(rename = "Add")]
    Add(Share),
    #[serde(rename = "Remove")]
    Remove(Share),
    /// The week has to be worked out again from its actions.
    #[serde(rename = "Redo")]
    Redo,
    /// The user is erased, so whatever earlier postings have left of them must go.
    #[serde(rename = "Erase")]
    Erase,
}

/// What an action is to one of its users' weeks.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Share {
    /// The rule, and the points before rings and caps. `None` if the user has no line for it.
    pub line: Option<(ActionKind, f64)>,
    pub channel: Channel,
    pub actor_banned: bool,
    pub like: Option<Like>,
}

impl Share {
    /// `None` if it is nothing to them.
    fn of(action: &Action, side: Side, boards: &Boards) -> Option<Self> {
        let line = Line::under_rules(action, side, boards);
        let line = line.map(|line| (line.rule.clone(), line.points));
        let like = boards.fair_play.ring.and_then(|_| Like::of(action, side, &boards.fair_play));
        let (channel, actor_banned) = (action.channel.clone(), action.actor_banned);
        (line.is_some() || like.is_some()).then_some(Self { line, channel, actor_banned, like })
    }
}

impl Posting {
    /// The postings for an action that was `old` and is `new`.
    pub(crate) fn between(
        old: Option<&Action>,
        new: Option<&Action>,
        boards: &Boards,
    ) -> Vec<Self> {
        let shares = |action: Option<&Action>| {
            let sides = action.into_iter().flat_map(|one| one.users().map(move |user| (one, user)));
            Vec::from_iter(sides.map(|(action, user)| {
                (user.clone(), action.at, Share::of(action, action.side_of(user), boards))
            }))
        };
        let (old, new, mut postings) = (shares(old), shares(new), Vec::new());
        for (user, at, share) in old.iter().filter(|one| !new.contains(one)).cloned() {
            // A week that is being worked out can't tell that a row has left it.
            let stays = new.iter().any(|one| (&one.0, one.1) == (&user, at));
            let effect =
                share.map(|share| if stays { Effect::Remove(share) } else { Effect::Redo });
            postings.extend(effect.map(|effect| Self { user, at, effect }));
        }
        for (user, at, share) in new.into_iter().filter(|one| !old.contains(one)) {
            postings.extend(share.map(|share| Self { user, at, effect: Effect::Add(share) }));
        }
        postings
    }

    /// Has the weeks of the action's users worked out again.
    pub(crate) fn redo(action: &Action) -> impl Iterator<Item = Self> {
        action.users().map(|user| Self { user: user.clone(), at: action.at, effect: Effect::Redo })
    }

    pub(crate) fn erase(user: UserId) -> Self {
        Self { user, at: Time(0), effect: Effect::Erase }
    }
}
