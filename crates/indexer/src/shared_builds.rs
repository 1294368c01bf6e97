//! Readers who need the same index share one build, which goes on if they give up.

use std::{collections::HashMap, sync::Arc};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use upthread_api::{Error, Result};
use upthread_domain::List;
use upthread_index::IndexKey;
use upthread_policy::Strategy;

use crate::{Indexer, key};

const MOST_WAITING: usize = 4096;

type Build = Shared<BoxFuture<'static, Result<()>>>;

pub(super) struct SharedBuilds {
    under_way: Mutex<HashMap<IndexKey, Build>>,
    /// Two lanes, so that small lists never queue behind large ones.
    small: Semaphore,
    large: Semaphore,
}

impl Default for SharedBuilds {
    fn default() -> Self {
        Self { under_way: Mutex::default(), small: Semaphore::new(6), large: Semaphore::new(2) }
    }
}

impl Indexer {
    pub(super) fn shared_build(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        large: bool,
    ) -> Result<Build> {
        let key = key(list, strategy);
        let mut under_way = self.builds.under_way.lock();
        if let Some(build) = under_way.get(&key) {
            return Ok(build.clone());
        }
        if under_way.len() >= MOST_WAITING {
            return Err(Error::Overloaded("index builds"));
        }

        let (indexer, list, strategy) = (self.clone(), list.clone(), strategy.clone());
        let work = tokio::spawn(async move {
            let lane = if large { &indexer.builds.large } else { &indexer.builds.small };
            let _turn = lane.acquire().await;
            indexer.build(&list, &[strategy]).await.map(drop)
        });
        let (builds, finished) = (self.builds.clone(), key.clone());
        let build = async move {
            let result = work.await;
            builds.under_way.lock().remove(&finished);
            result?
        };
        let build = build.boxed().shared();
        tokio::spawn(build.clone());
        under_way.insert(key, build.clone());
        Ok(build)
    }
}
