//! Writes one call's events. It waits out an outage, and sets aside events that can never be written.

use prost::Message;
use upthread_api::Result;
use upthread_domain::event::Rejection;

use super::{backoff::retry, calls::Placed};
use crate::Rescore;

/// How often events that can't be divided further are tried before they are given up.
const LAST_TRIES: usize = 2;

/// Enough to single out several bad events. Without a limit, a topic of which nothing can be written
/// would cost some failed transactions for each of its events.
const SPLITS_WITHIN_TOPICS: usize = 100;

type Rejections = Vec<(usize, Rejection)>;

/// Returns those that are not in SQL, by place.
pub(super) async fn settle(rescore: &Rescore, mut events: Vec<Placed>) -> Rejections {
    if let Ok(rejections) = write(rescore, &events).await {
        return rejections;
    }
    // The sort is stable, so each topic's events keep their order.
    events.sort_by(|(_, a), (_, b)| a.topic_id.cmp(&b.topic_id));
    let (mut parts, mut rejected, mut splits) =
        (vec![&events[..]], Vec::new(), 0..SPLITS_WITHIN_TOPICS);
    while let Some(part) = parts.pop() {
        let mut outcome = write(rescore, part).await;
        if outcome.is_err() {
            let middle = || (part.len() > 1 && splits.next().is_some()).then_some(part.len() / 2);
            if let Some(at) = between_topics(part).or_else(middle) {
                parts.extend([&part[at..], &part[..at]]);
                continue;
            }
        }
        for _ in 0..LAST_TRIES {
            if outcome.is_err() {
                outcome = write(rescore, part).await;
            }
        }
        rejected.extend(outcome.unwrap_or_else(|error| {
            let why = Rejection::new("value", format!("could not be written: {error}"));
            part.iter().map(|(place, _)| (*place, why.clone())).collect()
        }));
    }
    rejected
}

/// Fails only for poison. A part of the events may be saved by then, and their ids make it count once.
async fn write(rescore: &Rescore, part: &[Placed]) -> Result<Rejections> {
    let bytes = part.iter().map(|(_, event)| event.encoded_len()).sum();
    let attempt = || async {
        match rescore.accept(part.iter().map(|(_, event)| event.clone()).collect(), bytes).await {
            Err(outage) if !outage.is_poison() => Err(outage),
            outcome => Ok(outcome),
        }
    };
    let rejections = retry("writing events", attempt).await?.rejected;
    Ok(rejections.into_iter().map(|(index, why)| (part[index as usize].0, why)).collect())
}

/// The change of topic that is nearest the middle.
fn between_topics(part: &[Placed]) -> Option<usize> {
    let changes = (1..part.len()).filter(|&at| part[at - 1].1.topic_id != part[at].1.topic_id);
    changes.min_by_key(|at| at.abs_diff(part.len() / 2))
}
