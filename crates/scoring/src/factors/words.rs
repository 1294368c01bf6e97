//! A comment is weighed when it is posted, and the weights are kept in its row. Only after a list
//! is edited does its text have to be read again, and that result is kept in the process.

use std::{collections::HashMap, num::NonZeroUsize};

use lru::LruCache;
use parking_lot::Mutex;
use upthread_domain::{Comment, TextHash, normalise};

use super::{Definition, Fetch, Supply};
use crate::Result;

/// About 20 MB.
const REMEMBERED: NonZeroUsize = NonZeroUsize::MIN.saturating_add(250_000);

/// Texts may be long, so only this many are in memory at once.
const TEXTS_PER_READ: usize = 256;

pub(super) const FACTORS: &[Definition] = &[Definition::new(
    "words.",
    "The summed weight of its phrases from words/NAME.txt",
    Supply::Fetched(|fetch| Box::pin(weights(fetch))),
)];

/// Weights by text and version of the list.
pub(crate) struct Weighed(Mutex<LruCache<(TextHash, u64), f64>>);

impl Default for Weighed {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(REMEMBERED)))
    }
}

async fn weights(fetch: Fetch<'_>) -> Result<Vec<Vec<f64>>> {
    let Fetch { scorer, sources, batch, members } = &fetch;
    let known = |comment: &Comment, version| match comment.shown_text().hash {
        TextHash(0) => Some(0.0),
        hash => (comment.features.of(version).map(|feature| feature.value))
            .or_else(|| scorer.weighed.0.lock().get(&(hash, version)).copied()),
    };
    let versions: Vec<_> = members
        .iter()
        .map(|name| sources.words.get(*name).map_or(0, |list| list.version))
        .collect();

    let (mut columns, mut unknown) = (vec![Vec::new(); versions.len()], Vec::new());
    for (row, comment) in batch.comments.iter().enumerate() {
        for (column, version) in columns.iter_mut().zip(&versions) {
            column.push(known(comment, *version).unwrap_or_else(|| {
                unknown.push((row, comment));
                0.0
            }));
        }
    }
    unknown.dedup_by_key(|(row, _)| *row);
    for part in unknown.chunks(TEXTS_PER_READ) {
        for (row, weights) in weigh(&fetch, part).await? {
            columns.iter_mut().zip(weights).for_each(|(column, weight)| column[row] = weight);
        }
    }
    Ok(columns)
}

/// For each row, its weight by each list.
async fn weigh(fetch: &Fetch<'_>, rows: &[(usize, &Comment)]) -> Result<Vec<(usize, Vec<f64>)>> {
    let rows: HashMap<_, _> =
        rows.iter().map(|(row, comment)| (comment.id.clone(), *row)).collect();
    let ids: Vec<_> = rows.keys().cloned().collect();
    let texts = fetch.scorer.store.texts(&fetch.batch.topic.id, &ids).await?;
    metrics::counter!("upthread_texts_reweighed_total").increment(texts.len() as u64);

    let (sources, weighed) = (fetch.sources.clone(), fetch.scorer.weighed.clone());
    let names: Vec<_> = fetch.members.iter().map(|name| name.to_string()).collect();
    let work = tokio::task::spawn_blocking(move || {
        let weights = |text: &str| {
            let (hash, text) = (TextHash::of(text), normalise(text));
            let lists = names.iter().filter_map(|name| sources.words.get(name));
            let weights = lists.map(|list| {
                let weight = list.weigh(&text);
                weighed.0.lock().put((hash, list.version), weight);
                weight
            });
            weights.collect()
        };
        texts.iter().filter_map(|(id, text)| Some((*rows.get(id)?, weights(text)))).collect()
    });
    Ok(work.await?)
}
