//! The policy in force, which can be replaced while requests read it.

use std::collections::HashMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use upthread_domain::{RevisionId, Time};

use crate::{Policy, Strategy, sources::AUTHOR};

const EARLIER_VERSIONS: usize = 3;

/// Clones share one policy. Reading takes no lock.
#[derive(Clone, Debug)]
pub struct LivePolicy {
    revision: Arc<ArcSwap<Revision>>,
    signals_since: Arc<ArcSwap<HashMap<String, Time>>>,
}

impl LivePolicy {
    pub fn new(id: RevisionId, policy: Policy) -> Self {
        let first = Revision { id, policy, earlier: HashMap::new() };
        Self { revision: Arc::new(ArcSwap::from_pointee(first)), signals_since: Arc::default() }
    }

    /// A request holds on to this, so that it sees one policy from start to end.
    pub fn current(&self) -> Arc<Revision> {
        self.revision.load_full()
    }

    pub fn install(&self, id: RevisionId, policy: Policy) {
        self.revision.rcu(|current| current.followed_by(id, policy.clone()));
    }

    pub fn set_signals_since(&self, since: HashMap<String, Time>) {
        self.signals_since.store(Arc::new(since));
    }

    /// Since when changes have reached the indexes, for all the authors' signals that it scores by.
    pub fn signals_since(&self, strategy: &Strategy) -> Option<Time> {
        let since = self.signals_since.load();
        let factors = strategy.score.factors().iter();
        factors.filter_map(|factor| since.get(factor.strip_prefix(AUTHOR)?)).copied().max()
    }
}

/// An accepted policy. It remembers what its strategies were before, because a large topic is
/// served from an earlier version's index until the new one is built.
#[derive(Debug)]
pub struct Revision {
    pub id: RevisionId,
    pub policy: Policy,
    earlier: HashMap<String, Vec<Arc<Strategy>>>,
}

impl Revision {
    /// Up to three versions that this strategy had before in this process, newest first, and never
    /// the current one. Removing a strategy forgets them.
    pub fn earlier_versions(&self, name: &str) -> impl Iterator<Item = &Arc<Strategy>> + use<'_> {
        self.earlier.get(name).into_iter().flatten()
    }

    /// The strategy at that version, current or earlier.
    pub fn find(&self, name: &str, version: &str) -> Option<&Arc<Strategy>> {
        self.versions(name).find(|strategy| &*strategy.version == version)
    }

    fn versions(&self, name: &str) -> impl Iterator<Item = &Arc<Strategy>> + use<'_> {
        self.policy.strategy(name).into_iter().chain(self.earlier_versions(name))
    }

    fn followed_by(&self, id: RevisionId, policy: Policy) -> Self {
        let history = |new: &Arc<Strategy>| {
            let others = self.versions(&new.name).filter(|old| old.version != new.version);
            (new.name.to_string(), others.take(EARLIER_VERSIONS).cloned().collect())
        };
        let earlier = policy.strategies().map(history).collect();
        Self { id, policy, earlier }
    }
}
