//! First pages, encoded, for the readers who have nothing of their own in the topic.
//!
//! Most topics are read far more often than they change, so a page is kept for as long as its
//! topic's version stays the same. A small part of the memory that their heads would take then
//! holds the first pages of a whole site.

use std::{sync::Arc, time::Duration};

use prost::{Message, bytes::Bytes};
use tonic::Status;
use upthread_domain::Version;
use upthread_policy::Strategy;
use upthread_proto::v1;

use crate::{
    recent::{Recent, Weigh},
    view::Moment,
    visit::{HeadKey, Visit},
};

const BUDGET_BYTES: u64 = 40 << 20;

/// Well within an index's idle life, so that a list that is being read keeps its index.
const LIFE: Duration = Duration::from_secs(5 * 60);

/// All that decides a first page, apart from the state of its topic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PageKey {
    pub head: HeadKey,
    pub chosen: bool,
    pub page_size: usize,
    pub reply_preview: usize,
    pub reply_strategy: Option<String>,
    pub include_text: bool,
}

struct FirstPage {
    encoded: Bytes,
    degraded: Vec<String>,
    /// Of the oldest view that went into it.
    made_from: Moment,
    /// The topic's version and the indexes' epoch, if it holds for as long as they do.
    lasts: Option<(Version, u64)>,
}

pub(crate) struct FirstPages(Recent<PageKey, FirstPage>);

impl FirstPages {
    pub fn new() -> Self {
        Self(Recent::new("first_pages", BUDGET_BYTES))
    }

    /// The page and its `degraded`. `strategies` are those of the list and of its replies.
    pub async fn get<F: Future<Output = Result<v1::ListCommentsResponse, Status>>>(
        &self,
        visit: &Visit<'_>,
        key: &PageKey,
        strategies: [&Arc<Strategy>; 2],
        make: impl FnOnce() -> F,
    ) -> Result<(Bytes, Vec<String>), Status> {
        let state = visit.rerank.indexer.epoch().map(|epoch| (visit.view.topic.version, epoch));
        let will_do = |page: &FirstPage| {
            (state.is_some() && page.lasts == state && page.made_from.read_at.elapsed() < LIFE)
                || visit.recency.accepts(page.made_from)
        };
        let load = || async {
            let page = make().await?;
            let is_settled = page.degraded.is_empty()
                && page.strategy_version == strategies[0].version
                && strategies.iter().all(|strategy| strategy.is_steady);
            let made_from = visit.oldest_source();
            let lasts = state.filter(|(version, _)| is_settled && made_from.version >= *version);
            Ok(FirstPage {
                encoded: page.encode_to_vec().into(),
                degraded: page.degraded,
                made_from,
                lasts,
            })
        };
        self.0
            .get(key, will_do, load)
            .await
            .map(|page| (page.encoded.clone(), page.degraded.clone()))
    }
}

impl Weigh for FirstPage {
    fn bytes(&self) -> usize {
        self.encoded.len() + 700
    }
}
