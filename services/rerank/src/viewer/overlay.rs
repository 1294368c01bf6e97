//! Lays the reader's versions of comments over a public list.

use std::sync::Arc;

use upthread_api::Result;
use upthread_domain::Entry;
use upthread_scoring::{ScoredComment, Scorer};

use super::private::Private;
use crate::cache::Head;

pub(crate) struct Overlay {
    /// The reader's versions, best first.
    pub candidates: Vec<Arc<ScoredComment>>,
    /// The public entries that they stand in for, best first.
    replaced: Vec<Entry>,
}

impl Overlay {
    pub async fn new(head: &Head, private: &Private, scorer: &Scorer) -> Result<Self> {
        let mut candidates = head.score(scorer, private.entries_of(&head.list)).await?;
        candidates.sort_by(|a, b| a.score.entry.cmp(&b.score.entry));
        let replaced = private.replaced_in(&head.list).cloned().collect();
        let replaced = head.score(&head.deps.scorer, replaced).await?;
        let mut replaced: Vec<_> = replaced.iter().map(|one| one.score.entry.clone()).collect();
        replaced.sort();
        Ok(Self { candidates, replaced })
    }

    /// An entry's place in the reader's list, given its place in the public one.
    pub fn place_of(&self, entry: &Entry, public_place: u32) -> u32 {
        let added = self.candidates.partition_point(|one| one.score.entry < *entry);
        let removed = self.replaced.partition_point(|one| one < entry);
        public_place.saturating_add(added as u32).saturating_sub(removed as u32)
    }
}
