//! One list in memory, by place and by author.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
    ops::Bound,
    time::Instant,
};

use foldhash::HashMap;
use upthread_domain::{Entry, Member, Ordinal, SortKey, UserKey, Version};

use crate::Stamp;

// Estimates, with the slack of half-full nodes and tables.
const EMPTY_BYTES: usize = 2048;
const ENTRY_BYTES: usize = 280;

/// Deep in a walk, a reader has seen most of what their friends wrote. It must not cost ever more.
const MOST_LOOKED_AT: usize = 1000;

#[derive(Debug, PartialEq)]
pub struct Placed {
    /// 0 is the best.
    pub place: u32,
    pub member: Member,
    /// The comment has not changed since this version of its topic.
    pub version: Version,
}

pub(super) struct Index {
    pub stamp: Stamp,
    pub last_read: Instant,
    pub order: indexset::BTreeSet<Entry>,
    pub bytes: usize,
    entries: HashMap<Ordinal, (Entry, Version)>,
    by_author: BTreeSet<(UserKey, SortKey, Ordinal)>,
    /// Each author's first in `by_author`, since a reader may ask after thousands.
    best: HashMap<UserKey, (SortKey, Ordinal)>,
}

impl Index {
    pub fn new(stamp: Stamp, mut entries: Vec<Entry>) -> Self {
        entries.sort();
        let by_author = entries.iter().filter_map(|e| Some((e.author?, e.key, e.member.ordinal)));
        let by_author: BTreeSet<_> = by_author.collect();
        let ids: usize = entries.iter().map(|entry| entry.member.id.as_str().len()).sum();
        let mut index = Self {
            stamp,
            last_read: Instant::now(),
            // Nodes are allocated whole, and most lists are short.
            order: indexset::BTreeSet::with_maximum_node_size(entries.len().clamp(32, 1024)),
            bytes: EMPTY_BYTES + ENTRY_BYTES * entries.len() + ids,
            entries: entries
                .iter()
                .map(|e| (e.member.ordinal, (e.clone(), stamp.version)))
                .collect(),
            // In reverse, so that each author's best comes last and stays.
            best: by_author.iter().rev().map(|&(author, key, at)| (author, (key, at))).collect(),
            by_author,
        };
        entries.into_iter().for_each(|entry| _ = index.order.insert(entry));
        index
    }

    pub fn put(&mut self, entry: Entry) {
        let (key, ordinal) = (entry.key, entry.member.ordinal);
        self.remove(ordinal);
        self.bytes += ENTRY_BYTES + entry.member.id.as_str().len();
        if let Some(author) = entry.author {
            self.by_author.insert((author, key, ordinal));
            let best = self.best.entry(author).or_insert((key, ordinal));
            *best = (key, ordinal).min(*best);
        }
        self.entries.insert(ordinal, (entry.clone(), self.stamp.version));
        self.order.insert(entry);
    }

    pub fn remove(&mut self, ordinal: Ordinal) {
        let Some((entry, _)) = self.entries.remove(&ordinal) else { return };
        self.order.remove(&entry);
        self.bytes -= ENTRY_BYTES + entry.member.id.as_str().len();
        let Some(author) = entry.author else { return };
        self.by_author.remove(&(author, entry.key, ordinal));
        if self.best.get(&author) == Some(&(entry.key, ordinal)) {
            match self.next_by(author, (entry.key, ordinal)) {
                Some(next) => self.best.insert(author, next),
                None => self.best.remove(&author),
            };
        }
    }

    pub fn best_by(
        &self,
        authors: &[UserKey],
        count: usize,
        seen: impl Fn(Ordinal) -> bool,
    ) -> Vec<Placed> {
        let bests = authors.iter().filter_map(|by| Some(Reverse((*self.best.get(by)?, *by))));
        let mut heap: BinaryHeap<_> = bests.collect();
        let mut found = Vec::new();
        for _ in 0..MOST_LOOKED_AT {
            let Some(Reverse((best, author))) = heap.pop().filter(|_| found.len() < count) else {
                break;
            };
            let is_new = !seen(best.1);
            found.extend(is_new.then(|| self.placed(best.1)).flatten());
            if !is_new || authors.len() == 1 {
                heap.extend(self.next_by(author, best).map(|next| Reverse((next, author))));
            }
        }
        found
    }

    pub fn placed(&self, ordinal: Ordinal) -> Option<Placed> {
        let (entry, version) = self.entries.get(&ordinal)?;
        let place = self.order.rank(entry) as u32;
        Some(Placed { place, member: entry.member.clone(), version: *version })
    }

    fn next_by(
        &self,
        author: UserKey,
        (key, ordinal): (SortKey, Ordinal),
    ) -> Option<(SortKey, Ordinal)> {
        let later = (Bound::Excluded((author, key, ordinal)), Bound::Unbounded);
        let &(by, key, ordinal) = self.by_author.range(later).next()?;
        (by == author).then_some((key, ordinal))
    }
}
