//! The facts in a topic's row.

use upthread_api::show;
use upthread_domain::{Approval, FactKey, Standing, Time, Topic, UserId};
use upthread_proto::v1::{self, Event, event::Kind};

use super::{Description, Detail, event, signals, tally};
use crate::facts::Facts;

pub(super) fn events(facts: &Facts, key: &FactKey, detail: Detail) -> Option<Vec<Event>> {
    let topic = facts.topics.get(key.topic()?)?;
    let described = || described(topic, facts.standing(topic.author.value.as_ref()));
    let tally = tally(String::new(), topic.votes.tally);
    Some(match key {
        _ if detail == Detail::Row => status(topic)
            .into_iter()
            .chain(described())
            .chain(tally)
            .chain(history(topic))
            .collect(),
        // Whoever applies these one at a time must not show a draft.
        FactKey::Topic(_) => status(topic).into_iter().chain(described()).collect(),
        FactKey::Status(..) => Vec::from_iter(status(topic)),
        FactKey::Tally(..) => Vec::from_iter(tally),
        _ => Vec::new(),
    })
}

fn described(topic: &Topic, author: Standing) -> Vec<Event> {
    let unless_erased =
        |text: &str| Some(if author == Standing::Erased { "" } else { text }.into());
    let mut all = Description::<v1::TopicEvent>::since(topic.published);
    all.set(topic.author.at, |one| {
        one.author_id = unless_erased(UserId::or_empty(&topic.author.value))
    });
    all.set(topic.title.at, |one| one.title = unless_erased(&topic.title.value));
    all.set(topic.channel.at, |one| one.channel = Some(topic.channel.value.to_string()));
    let with = |signals| Kind::Topic(v1::TopicEvent { signals, ..Default::default() });
    [all.events(Kind::Topic), signals(&topic.signals, with)].concat()
}

fn status(topic: &Topic) -> Option<Event> {
    let kind = v1::StatusEvent { status: topic.status.value? as i32, ..Default::default() };
    Some(event(topic.status.at, Kind::Status(kind)))
}

/// `None` if the other events say it all. It is dated as the status is, which it must not undo.
fn history(topic: &Topic) -> Option<Event> {
    let mut history = v1::HistoryEvent {
        exposures: topic.attention.exposures,
        exposed_likes: topic.attention.exposed_likes,
        established_votes: topic.electorate.established,
        newcomer_votes: topic.electorate.newcomers,
        ..Default::default()
    };
    if history == v1::HistoryEvent::default() && topic.approval == Approval::after(topic.status) {
        return None;
    }
    history.first_held_time = show::time(topic.approval.first_held);
    history.first_approved_time = show::time(topic.approval.first_approved);
    Some(event(topic.status.at.max(Time(0)), Kind::History(history)))
}
