//! Turns facts back into the events that would set them.

mod comment;
mod topic;
mod user;

use std::collections::BTreeMap;

use upthread_api::show;
use upthread_domain::{
    Ballot, CommentId, Fact, FactKey, Signals, Standing, Tally, Time, TopicId, UserId,
};
use upthread_proto::v1::{self, Event, event::Kind};

use crate::facts::Facts;

/// The limit of one event.
const SIGNALS_PER_EVENT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// The one fact, as a site would have sent it.
    Fact,
    /// Every fact of the topic's, comment's or user's row, with how it was counted.
    Row,
}

/// Empty if the fact was never set, or is gone with a purged topic or an erased user.
pub(crate) fn of(facts: &Facts, key: &FactKey, detail: Detail) -> Vec<Event> {
    let mut events = match key {
        FactKey::Topic(id) | FactKey::Purge(id, None) if facts.is_purged(id) => vec![purge(None)],
        _ if key.topic().is_some_and(|id| facts.is_purged(id)) => Vec::new(),
        FactKey::User(id) | FactKey::Standing(id) => {
            facts.users.get(id).map(|one| user::described(one, key, detail)).unwrap_or_default()
        }
        _ if key.users().any(|user| facts.standing(Some(user)) == Standing::Erased) => Vec::new(),
        FactKey::Vote(topic, comment, user) => {
            let ballot = facts.ballots.get(&(topic.clone(), comment.clone(), user.clone()));
            Vec::from_iter(ballot.map(|ballot| vote(comment, user, ballot, detail)))
        }
        FactKey::Report(topic, comment, user) => {
            let report = facts.reports.get(&((topic.clone(), comment.clone()), user.clone()));
            Vec::from_iter(report.map(|report| {
                let (comment_id, user_id) = (comment.to_string(), user.to_string());
                let kind = v1::ReportEvent { comment_id, user_id, withdrawn: !report.stands.value };
                let how = v1::Restored { suspect: report.suspect, ..Default::default() };
                restored(event(report.stands.at, Kind::Report(kind)), how, detail)
            }))
        }
        FactKey::Relation(..) => Vec::from_iter(user::relation(facts, key)),
        // No site sends these. The feed announces them itself.
        FactKey::Badge(..) => Vec::new(),
        FactKey::Award(..) => user::award(facts, key).unwrap_or_default(),
        _ => match key.comment() {
            Some((topic, id)) => comment::events(facts, key, topic, id, detail),
            None => topic::events(facts, key, detail),
        }
        .unwrap_or_default(),
    };
    let topic_id = key.topic().map_or("", TopicId::as_str);
    events.iter_mut().for_each(|event| event.topic_id = topic_id.to_owned());
    events
}

pub(crate) fn event(at: Time, kind: Kind) -> Event {
    Event { time: show::time(at), kind: Some(kind), ..Event::default() }
}

fn restored(event: Event, how: v1::Restored, detail: Detail) -> Event {
    Event { restored: (detail == Detail::Row).then_some(how), ..event }
}

fn vote(comment: &Option<CommentId>, user: &UserId, ballot: &Ballot, detail: Detail) -> Event {
    let Ballot { vote: Fact { value, at }, first_liked, class, .. } = *ballot;
    let (comment_id, user_id) = (CommentId::or_empty(comment).into(), user.to_string());
    let kind = Kind::Vote(v1::VoteEvent { comment_id, user_id, value: value as i32 });
    let how = v1::Restored {
        vote_class: class as i32,
        first_like_time: show::time(first_liked).filter(|_| first_liked != at),
        ..Default::default()
    };
    restored(event(at, kind), how, detail)
}

fn purge(comment: Option<&CommentId>) -> Event {
    let comment_id = comment.map(CommentId::to_string);
    event(Time::NEVER, Kind::Purge(v1::PurgeEvent { comment_id }))
}

fn tally(comment_id: String, tally: Fact<Tally>) -> Option<Event> {
    let Tally { likes, dislikes } = tally.value;
    let kind = v1::TallyEvent { comment_id, likes, dislikes, ..Default::default() };
    tally.at.has_happened().then(|| event(tally.at, Kind::Tally(kind)))
}

/// Each name is a fact with a time of its own. Those of one time share events.
fn signals(signals: &Signals, kind: impl Fn(BTreeMap<String, f64>) -> Kind) -> Vec<Event> {
    let mut by_time = BTreeMap::<_, Vec<_>>::new();
    for (name, fact) in &signals.0 {
        by_time.entry(fact.at).or_default().push((name.clone(), fact.value));
    }
    let parts =
        by_time.iter().flat_map(|(at, all)| all.chunks(SIGNALS_PER_EVENT).map(|one| (*at, one)));
    parts.map(|(at, values)| event(at, kind(values.iter().cloned().collect()))).collect()
}

/// One event for each time at which some fields of a description were set.
struct Description<T>(BTreeMap<Time, T>);

impl<T: Default> Description<T> {
    /// The earliest such event gives a topic's publication, and a user's sign-up.
    fn since(first: Time) -> Self {
        Self(first.has_happened().then(|| (first, T::default())).into_iter().collect())
    }

    fn set(&mut self, at: Time, set: impl FnOnce(&mut T)) {
        if at.has_happened() {
            set(self.0.entry(at).or_default());
        }
    }

    fn events(self, kind: impl Fn(T) -> Kind) -> Vec<Event> {
        self.0.into_iter().map(|(at, fields)| event(at, kind(fields))).collect()
    }
}
