//! First pages, encoded, for the readers who have nothing of their own in the topic.
//!
//! Most topics are read far more often than they change, so a page is kept for as long as its
//! topic's version stays the same. A small part of the memory that their heads would take then
//! holds the first pages of a whole site.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use prost::{Message, bytes::Bytes};
use tonic::Status;
use upthread_proto::v1;

use super::{
    head::HeadKey,
    lists::{ListState, TopicLists},
    recent::{Recent, Weigh},
    topics::Moment,
};
use crate::request::PageOptions;

const BUDGET_BYTES: usize = 40 << 20;

/// All that decides a first page, apart from the state of its topic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PageKey {
    pub head: HeadKey,
    /// The request named the strategy.
    pub chosen: bool,
    pub options: PageOptions,
}

/// A function pointer can capture nothing, and neither argument holds a reader. So nothing
/// personal can get into a shared page.
type Build = for<'a> fn(
    &'a TopicLists<'a>,
    &'a PageKey,
) -> BoxFuture<'a, Result<v1::ListCommentsResponse, Status>>;

pub(crate) struct FirstPage {
    pub encoded: Bytes,
    pub degraded: Vec<String>,
    /// The oldest state of the topic that went into it.
    pub made_from: Moment,
    lasts: Option<ListState>,
}

pub(crate) struct FirstPages {
    pub cache: Recent<PageKey, FirstPage>,
    build: Build,
}

impl FirstPages {
    pub fn new(build: Build) -> Self {
        Self { cache: Recent::new("first_pages", BUDGET_BYTES), build }
    }

    pub async fn get(
        &self,
        lists: &TopicLists<'_>,
        key: &PageKey,
    ) -> Result<Arc<FirstPage>, Status> {
        let state = lists.state();
        let will_do = |page: &FirstPage| {
            lists.still_holds(page.lasts, page.made_from) || lists.recency.accepts(page.made_from)
        };
        let load = || async {
            let page = (self.build)(lists, key).await?;
            let strategy = |name: &str| lists.revision.policy.strategy(name);
            let is_steady = |name: &str| strategy(name).is_some_and(|one| one.is_steady);
            let is_settled = page.degraded.is_empty()
                && strategy(&key.head.strategy)
                    .is_some_and(|s| s.version == &*page.strategy_version)
                && is_steady(&key.head.strategy)
                && key.options.reply_strategy.as_deref().is_none_or(is_steady);
            let made_from = lists.oldest();
            Ok(FirstPage {
                encoded: page.encode_to_vec().into(),
                degraded: page.degraded,
                made_from,
                lasts: state.filter(|(version, _)| is_settled && made_from.version >= *version),
            })
        };
        self.cache.get(key, lists.recency.wanted, will_do, load).await
    }
}

impl Weigh for FirstPage {
    fn bytes(&self) -> usize {
        self.encoded.len() + 700
    }
}
