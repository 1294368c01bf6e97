//! Loads data as a site would, through `Publish`.

use std::sync::Arc;

use anyhow::Result;
use upthread_proto::v1::Event;

use crate::{
    api::Api,
    corpus::{Corpus, followed_by, reader_id},
    drive::{Run, Until, saturate},
    events,
    topic::Topic,
};

/// For calls that carry many events.
pub const BATCHES_IN_FLIGHT: usize = 4;
const COMMENTS_A_CALL: usize = 2000;
const READERS_A_CALL: usize = 20;
const LIKES_A_READER: usize = 3;

/// Publishes the events that `batch` returns for each call's number.
pub async fn publish(
    api: &Api,
    in_flight: usize,
    until: Until,
    batch: impl Fn(usize) -> Vec<Event> + Send + Sync + 'static,
) -> Result<Run> {
    let api = api.clone();
    saturate(in_flight, until, move |caller, number| {
        let (api, events) = (api.lane(caller), batch(number));
        async move { api.publish(events).await }
    })
    .await
}

/// Returns how many were loaded a second.
pub async fn comments(api: &Api, corpus: Arc<Corpus>) -> Result<f64> {
    let count = corpus.comments;
    in_batches(api, count, COMMENTS_A_CALL, move |number| {
        let (topic, index) = corpus.locate(number);
        events::posting(topic, index)
    })
    .await
}

/// Returns how many readers were loaded a second.
pub async fn follows(api: &Api, readers: usize) -> Result<f64> {
    in_batches(api, readers, READERS_A_CALL, |reader| {
        followed_by(reader).into_iter().map(move |author| events::follow(reader, author))
    })
    .await
}

/// Each reader likes a few comments of the topic.
pub async fn own_likes(api: &Api, topic: Arc<Topic>, readers: usize) -> Result<()> {
    let likes = move |reader| {
        let index = |nth| (reader + nth * topic.size / LIKES_A_READER) % topic.size;
        let like = |nth| events::like_by(reader_id(reader), &topic, index(nth));
        Vec::from_iter((0..LIKES_A_READER).map(like)).into_iter()
    };
    in_batches(api, readers, COMMENTS_A_CALL / LIKES_A_READER, likes).await.map(drop)
}

pub async fn in_batches<E: Iterator<Item = Event>>(
    api: &Api,
    items: usize,
    a_call: usize,
    events: impl Fn(usize) -> E + Send + Sync + 'static,
) -> Result<f64> {
    let batch = move |call: usize| {
        (call * a_call..items.min((call + 1) * a_call)).flat_map(&events).collect()
    };
    let run = publish(api, BATCHES_IN_FLIGHT, Until::Calls(items.div_ceil(a_call)), batch).await?;
    Ok(items as f64 / run.seconds)
}
