//! Picks a page: the best of the comments that the walk has not seen.
//!
//! Scores move between pages, so no position in the list can be trusted. What makes a walk exact
//! is the set of ordinals already served, and a last sweep in ordinal order.

use std::{collections::HashMap, sync::Arc};

use upthread_domain::{CommentId, Ordinal};
use upthread_scoring::{Indexer, Result};

use crate::{
    head::{Candidate, HEAD_SIZE, Head},
    token::{Cursor, Walk},
};

/// Unseen comments move up past the cursor when others above it are deleted or sink.
const LOOK_BACK: u32 = 50;
const LONGEST_READ: u32 = 10_000;

pub(crate) struct Selection {
    pub page: Vec<Arc<Candidate>>,
    pub is_last: bool,
    pub degraded: bool,
}

/// Moves the walk on past the page.
pub(crate) async fn select(
    indexer: &Indexer,
    head: &Head,
    walk: &mut Walk,
    size: usize,
) -> Result<Selection> {
    // One more than the page, to learn whether there is another.
    let mut picker = Picker {
        indexer,
        head,
        walk,
        wanted: size + 1,
        picks: Vec::new(),
        degraded: head.degraded,
    };
    picker.fill().await?;

    let Picker { mut picks, degraded, .. } = picker;
    let is_last = picks.len() <= size;
    for (extra, _) in picks.drain(size.min(picks.len())..) {
        walk.seen.remove(extra.comment.ordinal);
    }
    walk.cursor = picks.iter().rev().find_map(|(_, cursor)| *cursor).unwrap_or(walk.cursor);
    Ok(Selection {
        page: picks.into_iter().map(|(candidate, _)| candidate).collect(),
        is_last,
        degraded,
    })
}

struct Picker<'a> {
    indexer: &'a Indexer,
    head: &'a Head,
    walk: &'a mut Walk,
    wanted: usize,
    /// Each with where the walk goes on from, if it is the last to be served.
    picks: Vec<(Arc<Candidate>, Option<Cursor>)>,
    degraded: bool,
}

/// A comment that may be picked, before its row is loaded.
type Lead = (Ordinal, CommentId, Option<Cursor>);

impl Picker<'_> {
    async fn fill(&mut self) -> Result<()> {
        let head = self.head;
        for candidate in &head.pinned {
            self.pick(candidate, None);
        }
        self.follow(head.more_pins.iter().map(|(ordinal, id)| (*ordinal, id.clone(), None)))
            .await?;
        for candidate in &head.best {
            self.pick(candidate, None);
        }
        if head.is_whole_list() {
            return Ok(());
        }
        match self.walk.cursor {
            Cursor::Place(place) => {
                self.scan(place.saturating_sub(LOOK_BACK).max(HEAD_SIZE)).await?;
                self.sweep(0).await
            }
            Cursor::Sweep(ordinal) => self.sweep(ordinal).await,
        }
    }

    /// Goes down the index, in longer steps while it finds only what has been seen.
    async fn scan(&mut self, mut from: u32) -> Result<()> {
        let Head { list, strategy, view, size, .. } = self.head;
        let mut count = 2 * LOOK_BACK + self.wanted as u32;
        while self.room() > 0 {
            let to = from.saturating_add(count);
            let ranking = self.indexer.read(list, strategy, &view.topic, *size, from..to).await?;
            self.degraded |= ranking.degraded;
            let placed = (from..to).zip(ranking.members);
            self.follow(placed.map(|(at, m)| (m.ordinal, m.id, Some(Cursor::Place(at + 1)))))
                .await?;
            if to >= ranking.size {
                break;
            }
            (from, count) = (to, (2 * count).min(LONGEST_READ));
        }
        Ok(())
    }

    async fn sweep(&mut self, mut from: Ordinal) -> Result<()> {
        let mut count = 2 * self.wanted as u32;
        while self.room() > 0 {
            let listed = self.indexer.store.listed_ids(&self.head.list, from, count).await?;
            let next = listed.get(count as usize - 1).map(|(ordinal, _)| ordinal.saturating_add(1));
            self.follow(listed.into_iter().map(|(at, id)| (at, id, Some(Cursor::Sweep(at)))))
                .await?;
            let Some(next) = next else { break };
            (from, count) = (next, (4 * count).min(LONGEST_READ));
        }
        Ok(())
    }

    /// Picks from the leads in their order, loading only as many rows as there is room for.
    async fn follow(&mut self, mut leads: impl Iterator<Item = Lead>) -> Result<()> {
        loop {
            let unseen = leads.by_ref().filter(|(ordinal, ..)| !self.walk.seen.contains(*ordinal));
            let unseen: Vec<_> = unseen.take(self.room()).collect();
            if unseen.is_empty() {
                return Ok(());
            }
            let cursors: HashMap<_, _> =
                unseen.iter().map(|(at, _, cursor)| (*at, *cursor)).collect();
            let ids = unseen.into_iter().map(|(_, id, _)| id).collect();
            for candidate in self.head.load(&self.indexer.store, ids).await? {
                self.pick(&candidate, cursors.get(&candidate.comment.ordinal).copied().flatten());
            }
        }
    }

    fn pick(&mut self, candidate: &Arc<Candidate>, cursor: Option<Cursor>) {
        if self.room() > 0 && self.walk.seen.insert(candidate.comment.ordinal) {
            self.picks.push((candidate.clone(), cursor));
        }
    }

    fn room(&self) -> usize {
        self.wanted - self.picks.len()
    }
}
