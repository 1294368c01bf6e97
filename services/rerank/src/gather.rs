//! Gathers a page's candidates: the best of the comments that the walk has not seen.
//!
//! Scores move between pages, so no position in the list can be trusted. What makes a walk exact
//! is the set of ordinals already served, and a last sweep in ordinal order.

use std::{cmp::Reverse, sync::Arc};

use foldhash::{HashMap, HashSet};
use roaring::RoaringBitmap;
use upthread_domain::{CommentId, Ordinal, Tie};
use upthread_scoring::{Candidate, Contender, HEAD_SIZE, Result};

use crate::{head::Head, token::Cursor, visit::Visit};

/// `rerank` sees all that is unseen in the head, and at least this many while the list lasts.
const FEWEST_RERANKED: usize = 100;

/// From anywhere in the list: so many of the reader's own, their contacts' and their followees'.
const FAR_CANDIDATES: usize = 5;

/// Unseen comments move up past the cursor when others above it are deleted or sink.
const LOOK_BACK: u32 = 50;
const LONGEST_READ: u32 = 10_000;

#[derive(Default)]
pub(crate) struct Gathered {
    /// In their order.
    pub pins: Vec<Contender>,
    /// In their offline order.
    pub pool: Vec<Contender>,
    /// Those that slipped past the cursor, in ordinal order.
    pub swept: Vec<Contender>,
    /// Where those of the pool that came from beyond the head were found, in order.
    pub scanned: Vec<(Ordinal, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Heap {
    Pins,
    Pool,
    Scan,
    Sweep,
}

/// A comment and its place, before its row is loaded.
type Lead = (Ordinal, CommentId, u32);

struct Gatherer<'a> {
    visit: &'a Visit<'a>,
    head: &'a Head,
    seen: &'a RoaringBitmap,
    cursor: Cursor,
    met: HashSet<Ordinal>,
    /// Those of the head are then not listed in `met`.
    met_whole_head: bool,
    /// How many of those are not listed for this reader.
    blocked: usize,
    found: Gathered,
}

impl Visit<'_> {
    /// Finds at least `needed`, unless the list has no more.
    pub async fn gather(
        &self,
        head: &Head,
        seen: &RoaringBitmap,
        cursor: Cursor,
        needed: usize,
    ) -> Result<Gathered> {
        let mut gatherer = Gatherer {
            visit: self,
            head,
            seen,
            cursor,
            met: HashSet::default(),
            met_whole_head: false,
            blocked: 0,
            found: Gathered::default(),
        };
        let is_reranked = head.strategy.rerank.is_some();

        for candidate in &head.pinned {
            gatherer.meet(candidate, 0, Heap::Pins).await?;
        }
        if is_reranked && head.more_pins.is_empty() && self.viewer.sees_the_public_list() {
            gatherer.take_whole_head();
        } else {
            for (place, candidate) in (0..).zip(&head.best) {
                if is_reranked || gatherer.found.pool.len() < needed {
                    gatherer.meet(candidate, place, Heap::Pool).await?;
                }
            }
        }
        let in_order = gatherer.found.pool.len();
        if !head.is_whole_list() {
            let wanted = if is_reranked { needed.max(FEWEST_RERANKED) } else { needed };
            if gatherer.found.pool.len() < wanted || !head.more_pins.is_empty() {
                Box::pin(gatherer.beyond_the_head(needed, wanted)).await?;
            }
            if is_reranked && !self.recency.lacks_store() {
                gatherer.add_acquaintances().await?;
            }
        }
        let private = self.viewer.private.entries_of(&head.list);
        if !private.is_empty() {
            Box::pin(async { gatherer.add_private(head.score(private).await?).await }).await?;
        }

        let mut found = gatherer.found;
        found.pins.sort_by_key(|pin| {
            (Reverse(pin.candidate.comment.pin.at), pin.candidate.comment.member())
        });
        // The head is in order, and what came later is nearly always below it.
        let by_entry =
            |a: &Contender, b: &Contender| a.candidate.score.entry.cmp(&b.candidate.score.entry);
        let (from_head, later) = found.pool.split_at(in_order);
        let best_later = later.iter().min_by(|a, b| by_entry(a, b));
        let settled = best_later
            .map_or(in_order, |best| from_head.partition_point(|one| by_entry(one, best).is_lt()));
        found.pool[settled..].sort_by(by_entry);
        Ok(found)
    }
}

impl Gatherer<'_> {
    /// What meeting each would come to, for a reader from whom nothing is hidden.
    fn take_whole_head(&mut self) {
        let is_first_page = self.seen.is_empty() && self.met.is_empty();
        let new = (0..)
            .zip(&self.head.best)
            .filter(|(_, one)| is_first_page || self.is_new(one.comment.ordinal));
        let mut pool = Vec::with_capacity(self.head.best.len() + 4 * FAR_CANDIDATES);
        pool.extend(new.map(|(place, one)| Contender::new(one.clone(), place, false)));
        self.visit.note_model_lacking(self.head.lacks_model);
        (self.found.pool, self.met_whole_head) = (pool, true);
    }

    async fn beyond_the_head(&mut self, needed: usize, wanted: usize) -> Result<()> {
        let pins = self.head.more_pins.iter().map(|(ordinal, id)| (*ordinal, id.clone(), 0));
        self.follow(pins.collect(), Heap::Pins, needed).await?;
        match self.cursor {
            Cursor::Place(place) => {
                self.scan(place.saturating_sub(LOOK_BACK).max(HEAD_SIZE), wanted).await?;
                self.sweep(0, needed).await
            }
            Cursor::Sweep(ordinal) => self.sweep(ordinal, needed).await,
        }
    }

    /// Goes down the index, in longer steps while it finds only what has been seen.
    async fn scan(&mut self, mut from: u32, wanted: usize) -> Result<()> {
        let Head { indexer, list, strategy, view, size, .. } = self.head;
        let mut count = 2 * LOOK_BACK + wanted as u32;
        while self.count(Heap::Scan) < wanted {
            let to = from.saturating_add(count);
            let ranking = indexer.read(list, strategy, &view.topic, *size, from..to).await?;
            self.visit.note_index_lacking(ranking.degraded);
            let leads = (from..to).zip(ranking.members).map(|(at, m)| (m.ordinal, m.id, at));
            self.follow(leads.collect(), Heap::Scan, wanted).await?;
            if to >= ranking.size {
                break;
            }
            (from, count) = (to, (2 * count).min(LONGEST_READ));
        }
        Ok(())
    }

    async fn sweep(&mut self, mut from: Ordinal, needed: usize) -> Result<()> {
        let Head { indexer, list, size, .. } = self.head;
        let mut count = 2 * needed as u32;
        while self.count(Heap::Sweep) < needed {
            let listed = indexer.store.listed_ids(list, from, count).await?;
            let next = listed.get(count as usize - 1).map(|(ordinal, _)| ordinal.saturating_add(1));
            let leads = listed.into_iter().map(|(ordinal, id)| (ordinal, id, *size));
            self.follow(leads.collect(), Heap::Sweep, needed).await?;
            let Some(next) = next else { break };
            (from, count) = (next, (4 * count).min(LONGEST_READ));
        }
        Ok(())
    }

    async fn add_acquaintances(&mut self) -> Result<()> {
        let (reader, latest) = (self.visit.viewer.reader(), self.visit.viewer.presence.latest);
        let own = latest.and(reader.key);
        let circles = [own.as_slice(), reader.others(Tie::Contact), reader.others(Tie::Follow)];
        if circles.iter().all(|authors| authors.is_empty()) {
            return Ok(());
        }
        let (local, seen) = (self.head.local().await?, |ordinal| self.seen.contains(ordinal));
        // Someone who has just posted looks for that comment, however it scores.
        let mut far = Vec::from_iter(latest.and_then(|ordinal| local.placed(ordinal)));
        for authors in circles.into_iter().filter(|authors| !authors.is_empty()) {
            far.extend(local.best_by(authors, FAR_CANDIDATES, seen));
        }
        far.retain(|placed| self.is_new(placed.member.ordinal));
        for (candidate, place) in
            self.visit.rerank.far.candidates(self.head, self.visit.revision.number, far).await?
        {
            self.meet(&candidate, place, Heap::Pool).await?;
        }
        Ok(())
    }

    async fn add_private(&mut self, candidates: Vec<Arc<Candidate>>) -> Result<()> {
        for candidate in
            candidates.into_iter().filter(|one| !self.seen.contains(one.comment.ordinal))
        {
            let place = self.head.place_of(&candidate.score.entry).await?;
            let is_pinned = candidate.comment.pinned_at().is_some();
            let heap = if is_pinned { &mut self.found.pins } else { &mut self.found.pool };
            heap.push(Contender::new(candidate, place, false));
        }
        Ok(())
    }

    /// Meets the leads in their order, loading only as many rows as there is room for.
    async fn follow(&mut self, leads: Vec<Lead>, heap: Heap, wanted: usize) -> Result<()> {
        let mut leads = leads.into_iter();
        loop {
            // Many in a row may be blocked, so each read is as long as all that were.
            let room = wanted.saturating_sub(self.count(heap));
            let room = if room > 0 { room.max(self.blocked) } else { 0 };
            let new = leads.by_ref().filter(|(ordinal, ..)| self.is_new(*ordinal)).take(room);
            let (ids, places): (Vec<_>, HashMap<_, _>) =
                new.map(|(ordinal, id, place)| (id, (ordinal, place))).unzip();
            if ids.is_empty() {
                return Ok(());
            }
            for candidate in self.head.fetch(&ids).await? {
                let place =
                    places.get(&candidate.comment.ordinal).copied().unwrap_or(self.head.size);
                if self.count(heap) < wanted {
                    self.meet(&candidate, place, heap).await?;
                }
            }
        }
    }

    async fn meet(&mut self, candidate: &Arc<Candidate>, place: u32, heap: Heap) -> Result<()> {
        let (viewer, ordinal) = (&self.visit.viewer, candidate.comment.ordinal);
        // A placeholder loses its pin, and so is met again in its place.
        let has_lost_pin = heap == Heap::Pins && viewer.blocks(candidate.score.entry.author);
        if has_lost_pin
            || !self.is_new(ordinal)
            || !self.met.insert(ordinal)
            || viewer.private.holds(&candidate.comment.id)
        {
            return Ok(());
        }
        self.visit.note_model_lacking(candidate.lacks_model);
        let found = &mut self.found;
        match (self.visit.filter(self.head, candidate, place).await?, heap) {
            (None, _) => self.blocked += 1,
            (Some(contender), Heap::Pins) => found.pins.push(contender),
            (Some(contender), Heap::Pool) => found.pool.push(contender),
            (Some(contender), Heap::Scan) => {
                found.scanned.push((ordinal, place));
                found.pool.push(contender);
            }
            (Some(contender), Heap::Sweep) => found.swept.push(contender),
        }
        Ok(())
    }

    fn is_new(&self, ordinal: Ordinal) -> bool {
        let is_met = self.met.contains(&ordinal)
            || (self.met_whole_head && self.head.ordinals.contains(&ordinal));
        !is_met && !self.seen.contains(ordinal)
    }

    /// How many would be served no later than the next to join the heap.
    fn count(&self, heap: Heap) -> usize {
        let Gathered { pins, pool, swept, .. } = &self.found;
        match heap {
            Heap::Pins => pins.len(),
            Heap::Pool | Heap::Scan => pool.len(),
            Heap::Sweep => pins.len() + pool.len() + swept.len(),
        }
    }
}
