//! Word lists and `removal_risk`. A comment is weighed when it is posted, and the weights are kept
//! in its row. Only after a list or the model changes does its text have to be read again, and that
//! result is kept in the process.

use std::{collections::HashMap, num::NonZeroUsize};

use lru::LruCache;
use parking_lot::Mutex;
use upthread_domain::{Comment, TextHash, normalise};
use upthread_policy::REMOVAL_RISK;

use super::{Definition, Fetch, Supply};
use crate::Result;

/// About 20 MB.
const REMEMBERED: NonZeroUsize = NonZeroUsize::MIN.saturating_add(250_000);

/// Texts may be long, so only this many are in memory at once.
const TEXTS_PER_READ: usize = 256;

pub(super) const FACTORS: &[Definition] = &[
    Definition::new(
        "words.",
        "The summed weight of its phrases from words/NAME.txt",
        Supply::Fetched(|fetch| Box::pin(weights(fetch, "words."))),
    ),
    Definition::new(
        REMOVAL_RISK,
        "From 0 to 1: how like the removed comments it is. 0 until `upthread learn` trains it",
        Supply::Fetched(|fetch| Box::pin(weights(fetch, REMOVAL_RISK))),
    ),
];

/// Weights by text and version of the list or model.
pub(crate) struct Weighed(Mutex<LruCache<(TextHash, u64), f64>>);

impl Default for Weighed {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(REMEMBERED)))
    }
}

async fn weights(fetch: Fetch<'_>, family: &str) -> Result<Vec<Vec<f64>>> {
    let Fetch { scorer, sources, batch, members } = &fetch;
    let known = |comment: &Comment, version| match (comment.shown_text().hash, version) {
        (TextHash(0), _) | (_, None) => Some(0.0),
        (hash, Some(version)) => (comment.features.of(version).map(|feature| feature.value))
            .or_else(|| scorer.weighed.0.lock().get(&(hash, version)).copied()),
    };
    let factors: Vec<_> = members.iter().map(|member| [family, member].concat()).collect();
    let versions: Vec<_> =
        factors.iter().map(|factor| Some(sources.weigher(factor)?.version())).collect();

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
        for (row, weights) in weigh(&fetch, factors.clone(), part).await? {
            columns.iter_mut().zip(weights).for_each(|(column, weight)| column[row] = weight);
        }
    }
    Ok(columns)
}

/// For each row, its weight for each factor.
async fn weigh(
    fetch: &Fetch<'_>,
    factors: Vec<String>,
    rows: &[(usize, &Comment)],
) -> Result<Vec<(usize, Vec<f64>)>> {
    let rows: HashMap<_, _> =
        rows.iter().map(|(row, comment)| (comment.id.clone(), *row)).collect();
    let ids: Vec<_> = rows.keys().cloned().collect();
    let texts = fetch.scorer.store.texts(&fetch.batch.topic.id, &ids).await?;
    metrics::counter!("upthread_texts_reweighed_total").increment(texts.len() as u64);

    let (sources, weighed) = (fetch.sources.clone(), fetch.scorer.weighed.clone());
    let work = tokio::task::spawn_blocking(move || {
        let weights = |text: &str| {
            let (hash, text) = (TextHash::of(text), normalise(text));
            let weighers = factors.iter().filter_map(|factor| sources.weigher(factor));
            let weights = weighers.map(|weigher| {
                let weight = weigher.weigh(&text);
                weighed.0.lock().put((hash, weigher.version()), weight);
                weight
            });
            weights.collect()
        };
        texts.iter().filter_map(|(id, text)| Some((*rows.get(id)?, weights(text)))).collect()
    });
    Ok(work.await?)
}
