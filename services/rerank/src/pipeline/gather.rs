//! Gathers a page's candidates: the best of the comments that the walk has not seen.
//!
//! Scores move between pages, so no position in the list can be trusted. What makes a walk exact
//! is the set of ordinals already served, and a last sweep in ordinal order.

use std::{cmp::Reverse, sync::Arc};

use foldhash::{HashMap, HashSet};
use upthread_api::Result;
use upthread_domain::{CommentId, Entry, Ordinal, RelationKind};
use upthread_scoring::{Candidate, HEAD_SIZE, ScoredComment};

use super::filter::filter;
use crate::{
    cache::{Head, TopicLists},
    token::{Cursor, Walk},
    viewer::{Overlay, Viewer},
};

/// `rerank` sees all that is unseen in the head, and at least this many while the list lasts.
const FEWEST_RERANKED: usize = 100;

/// From anywhere in the list: so many of the reader's own, their contacts' and their followees'.
const SOCIAL_CANDIDATES: usize = 5;

/// Unseen comments move up past the cursor when others above it are deleted or sink.
const LOOK_BACK: u32 = 50;
const LONGEST_READ: u32 = 10_000;

/// A reader who has blocked so many may have blocked a flooder. The rest of their page is then found
/// through the index in the process, which knows the authors without their rows.
const FLOOD: usize = 100;

#[derive(Default)]
pub(super) struct Gathered {
    /// The latest pin first.
    pub pins: Vec<Candidate>,
    /// In their offline order.
    pub pool: Vec<Candidate>,
    /// Those that appeared after the walk began, in their offline order. They follow the pool.
    pub late: Vec<Candidate>,
    /// Those that slipped past the cursor, in ordinal order.
    pub swept: Vec<Candidate>,
    /// Where those of the pool that came from beyond the head were found, in order.
    pub scanned: Vec<(Ordinal, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Pins,
    Pool,
    Scan,
    Sweep,
}

/// A comment and its place, before its row is loaded.
type Lead = (Ordinal, CommentId, u32);

struct Gatherer<'a> {
    lists: &'a TopicLists<'a>,
    viewer: &'a Viewer,
    head: &'a Head,
    walk: &'a Walk,
    cursor: Cursor,
    met: HashSet<Ordinal>,
    /// The whole head has been met, without listing its comments in `met`.
    met_whole_head: bool,
    /// How many of the comments met are not listed for this reader.
    blocked: usize,
    found: Gathered,
}

/// Finds at least `needed`, unless the list has no more.
pub(super) async fn gather(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    walk: &Walk,
    cursor: Cursor,
    needed: usize,
) -> Result<Gathered> {
    let mut gatherer = Gatherer {
        lists,
        viewer,
        head,
        walk,
        cursor,
        met: HashSet::default(),
        met_whole_head: false,
        blocked: 0,
        found: Gathered::default(),
    };
    let is_reranked = head.strategy.rerank.is_some();

    for scored in &head.pinned {
        gatherer.meet(scored, 0, Group::Pins).await?;
    }
    if head.has_more_pins {
        Box::pin(gatherer.earlier_pins(needed)).await?;
    }
    if is_reranked && viewer.sees_the_public_list() {
        gatherer.take_whole_head();
    } else {
        for (place, scored) in (0..).zip(&head.best) {
            if is_reranked || gatherer.found.pool.len() < needed {
                gatherer.meet(scored, place, Group::Pool).await?;
            }
        }
    }
    let in_order = gatherer.found.pool.len();
    // If the pool is full before the list ends: the worst entry that is a candidate by its score.
    let mut reach = None;
    if !head.is_whole_list() {
        let wanted = if is_reranked { needed.max(FEWEST_RERANKED) } else { needed };
        if gatherer.found.pool.len() < wanted {
            Box::pin(gatherer.beyond_the_head(needed, wanted)).await?;
        }
        let pool = &gatherer.found.pool;
        if !viewer.private.is_empty() && pool.len() >= wanted {
            reach = pool.iter().map(|one| &one.scored.score.entry).max().cloned();
        }
        if is_reranked && !lists.recency.lacks_store() {
            gatherer.add_social().await?;
        }
        // Finding their places would take an index in the process, so they count as the last.
        for untried in &head.untried {
            gatherer.meet(untried, head.size - 1, Group::Pool).await?;
        }
    }
    if !viewer.private.is_empty() {
        Box::pin(async { gatherer.add_private(viewer.overlay(head).await?, reach).await }).await?;
    }

    let mut found = gatherer.found;
    found.pins.sort_by_key(|pin| (Reverse(pin.scored.comment.pin.at), pin.scored.comment.member()));
    // The head is in order, and what came later is nearly always below it.
    let by_entry = |a: &Candidate, b: &Candidate| a.scored.score.entry.cmp(&b.scored.score.entry);
    let (from_head, later) = found.pool.split_at(in_order);
    let best_later = later.iter().min_by(|a, b| by_entry(a, b));
    let settled = best_later
        .map_or(in_order, |best| from_head.partition_point(|one| by_entry(one, best).is_lt()));
    found.pool[settled..].sort_by(by_entry);
    found.late.sort_by(by_entry);
    Ok(found)
}

impl Gatherer<'_> {
    /// What meeting each would come to, for a reader from whom nothing is hidden.
    fn take_whole_head(&mut self) {
        let is_first_page = self.walk.seen.is_empty() && self.met.is_empty();
        let new = (0..)
            .zip(&self.head.best)
            .filter(|(_, one)| is_first_page || self.is_new(one.comment.ordinal));
        let mut pool = Vec::with_capacity(self.head.best.len() + 4 * SOCIAL_CANDIDATES);
        pool.extend(new.map(|(place, one)| Candidate::new(one.clone(), place, false)));
        if self.walk.start.is_some() {
            let late: Vec<_> = pool.extract_if(.., |one| self.is_late(&one.scored)).collect();
            self.found.late.extend(late);
        }
        self.lists.note_model_lacking(self.head.lacks_model);
        (self.found.pool, self.met_whole_head) = (pool, true);
    }

    async fn beyond_the_head(&mut self, needed: usize, wanted: usize) -> Result<()> {
        match self.cursor {
            Cursor::Place(place) => {
                self.scan(place.saturating_sub(LOOK_BACK).max(HEAD_SIZE), wanted).await?;
                self.sweep(Ordinal::FIRST, needed).await
            }
            Cursor::Sweep(ordinal) => self.sweep(ordinal, needed).await,
        }
    }

    async fn earlier_pins(&mut self, needed: usize) -> Result<()> {
        let Head { deps, list, .. } = self.head;
        let (mut limit, mut has_more) = (HEAD_SIZE, true);
        while has_more && self.count(Group::Pins) < needed {
            limit = limit.saturating_mul(4);
            let pins = deps.store.pins(list, limit).await?;
            has_more = pins.len() == limit as usize;
            let leads = pins.into_iter().map(|(ordinal, id)| (ordinal, id, 0));
            self.follow(leads.collect(), Group::Pins, needed).await?;
        }
        Ok(())
    }

    /// Goes down the index, in longer steps while it finds only what has been seen.
    async fn scan(&mut self, mut from: u32, wanted: usize) -> Result<()> {
        let Head { deps, list, strategy, snapshot, size, .. } = self.head;
        let mut count = 2 * LOOK_BACK + wanted as u32;
        // New comments are left to the sweep, so that a flood of them is not loaded for each page.
        let first_new = self.walk.start.map_or(u32::MAX, |start| start.next_ordinal);
        while self.count(Group::Scan) < wanted {
            let (mut leads, next) = if self.blocked >= FLOOD {
                let (mut leads, mut next) = (Vec::new(), None);
                self.head.local().await?.walk(from, |place, entry| {
                    leads.extend(self.lead(entry, place).filter(|lead| lead.0.0 < first_new));
                    next = (leads.len() == count as usize).then_some(place + 1);
                    next.is_none()
                })?;
                (leads, next)
            } else {
                let to = from.saturating_add(count);
                let ranking =
                    deps.indexer.read(list, strategy, &snapshot.topic, *size, from..to).await?;
                self.lists.note_index_lacking(ranking.degraded);
                let leads = (from..to).zip(ranking.members).map(|(at, m)| (m.ordinal, m.id, at));
                (leads.collect(), (to < ranking.size).then_some(to))
            };
            leads.retain(|(ordinal, ..)| ordinal.0 < first_new);
            self.follow(leads, Group::Scan, wanted).await?;
            let Some(next) = next else { break };
            (from, count) = (next, (2 * count).min(LONGEST_READ));
        }
        Ok(())
    }

    async fn sweep(&mut self, mut from: Ordinal, needed: usize) -> Result<()> {
        let Head { deps, list, size, .. } = self.head;
        let mut count = 2 * needed as u32;
        while self.count(Group::Sweep) < needed {
            let leads = if self.blocked >= FLOOD {
                let mut leads = Vec::new();
                self.head.local().await?.walk(0, |_, entry| {
                    leads.extend(self.lead(entry, *size).filter(|lead| lead.0 >= from));
                    true
                })?;
                leads.sort_unstable();
                leads
            } else {
                let listed = deps.store.listed_ids(list, from, count).await?;
                listed.into_iter().map(|(ordinal, id)| (ordinal, id, *size)).collect()
            };
            let has_more = leads.len() >= count as usize;
            let next = leads.last().filter(|_| has_more).map(|(ordinal, ..)| ordinal.next());
            self.follow(leads, Group::Sweep, needed).await?;
            let Some(next) = next else { break };
            (from, count) = (next, (4 * count).min(LONGEST_READ));
        }
        Ok(())
    }

    /// `None` if it has been met, or is sure to be hidden by a block.
    fn lead(&self, Entry { member, author, has_replies, .. }: &Entry, place: u32) -> Option<Lead> {
        let is_hidden =
            self.viewer.blocks(*author) && (self.head.list.flat.is_some() || !has_replies);
        (!is_hidden && self.is_new(member.ordinal))
            .then(|| (member.ordinal, member.id.clone(), place))
    }

    async fn add_social(&mut self) -> Result<()> {
        let (reader, latest) = (self.viewer.reader(), self.viewer.presence.latest);
        let own = latest.and(reader.key);
        let circles = [
            own.as_slice(),
            reader.others(RelationKind::Contact),
            reader.others(RelationKind::Follow),
        ];
        if circles.iter().all(|authors| authors.is_empty()) {
            return Ok(());
        }
        let (local, seen) =
            (self.head.local().await?, |ordinal: Ordinal| self.walk.seen.contains(ordinal.0));
        // Someone who has just posted looks for that comment, however it scores.
        let mut social = Vec::from_iter(latest.and_then(|ordinal| local.placed(ordinal)));
        for authors in circles.into_iter().filter(|authors| !authors.is_empty()) {
            social.extend(local.best_by(authors, SOCIAL_CANDIDATES, seen));
        }
        social.retain(|placed| self.is_new(placed.member.ordinal));
        for (scored, place) in
            self.lists.caches.social.candidates(self.head, self.lists.revision.id, social).await?
        {
            self.meet(&scored, place, Group::Pool).await?;
        }
        Ok(())
    }

    /// Adds the reader's versions of comments, where they would be candidates if they were public.
    async fn add_private(&mut self, overlay: Overlay, reach: Option<Entry>) -> Result<()> {
        let (viewer, mut own) = (self.viewer, 0);
        for scored in &overlay.candidates {
            let (comment, entry) = (&scored.comment, &scored.score.entry);
            if self.walk.seen.contains(comment.ordinal.0) {
                continue;
            }
            let is_own = viewer.private.is_own(&comment.id);
            let is_pinned = comment.pinned_at().is_some() && !viewer.blocks(entry.author);
            own += usize::from(is_own);
            if is_pinned
                || reach.as_ref().is_none_or(|reach| entry < reach)
                || self.met.contains(&comment.ordinal)
                || (is_own && own <= SOCIAL_CANDIDATES)
                || viewer.presence.latest == Some(comment.ordinal)
                || viewer.private.is_pending(&comment.id)
            {
                // Models are not asked about private comments, and `degraded` must not betray that.
                self.lists.note_model_lacking(scored.lacks_model && !is_own);
                let place = self.head.place_of(entry).await?;
                self.add(scored, place, if is_pinned { Group::Pins } else { Group::Pool }).await?;
            }
        }
        for one in &mut self.found.pool {
            one.place = overlay.place_of(&one.scored.score.entry, one.place);
        }
        Ok(())
    }

    /// Meets the leads in their order, loading only as many rows as there is room for.
    async fn follow(&mut self, leads: Vec<Lead>, group: Group, wanted: usize) -> Result<()> {
        let mut leads = leads.into_iter();
        loop {
            // Many in a row may be blocked, so each read is as long as all that were.
            let room = wanted.saturating_sub(self.count(group));
            let room = if room > 0 { room.max(self.blocked) } else { 0 };
            let new = leads.by_ref().filter(|(ordinal, ..)| self.is_new(*ordinal)).take(room);
            let (ids, places): (Vec<_>, HashMap<_, _>) =
                new.map(|(ordinal, id, place)| (id, (ordinal, place))).unzip();
            if ids.is_empty() {
                return Ok(());
            }
            for scored in self.head.fetch(&ids).await? {
                let place = places.get(&scored.comment.ordinal).copied().unwrap_or(self.head.size);
                if self.count(group) < wanted {
                    self.meet(&scored, place, group).await?;
                }
            }
        }
    }

    async fn meet(&mut self, scored: &Arc<ScoredComment>, place: u32, group: Group) -> Result<()> {
        let (viewer, ordinal) = (self.viewer, scored.comment.ordinal);
        // A placeholder loses its pin, and so is met again in its place.
        let has_lost_pin = group == Group::Pins && viewer.blocks(scored.score.entry.author);
        if has_lost_pin
            || !self.is_new(ordinal)
            || !self.met.insert(ordinal)
            || viewer.private.holds(&scored.comment.id)
        {
            return Ok(());
        }
        self.lists.note_model_lacking(scored.lacks_model);
        self.add(scored, place, group).await
    }

    async fn add(&mut self, scored: &Arc<ScoredComment>, place: u32, group: Group) -> Result<()> {
        let (is_late, found) = (self.is_late(scored), &mut self.found);
        match (filter(self.lists, self.viewer, self.head, scored, place).await?, group) {
            (None, _) => self.blocked += 1,
            (Some(candidate), Group::Sweep) => found.swept.push(candidate),
            (Some(candidate), _) if is_late => found.late.push(candidate),
            (Some(candidate), Group::Pins) => found.pins.push(candidate),
            (Some(candidate), Group::Pool) => found.pool.push(candidate),
            (Some(candidate), Group::Scan) => {
                found.scanned.push((scored.comment.ordinal, place));
                found.pool.push(candidate);
            }
        }
        Ok(())
    }

    fn is_late(&self, scored: &ScoredComment) -> bool {
        self.walk.start.is_some_and(|start| start.precedes(&scored.comment))
    }

    /// Whether it has been neither served nor met.
    fn is_new(&self, ordinal: Ordinal) -> bool {
        let is_met = self.met.contains(&ordinal)
            || (self.met_whole_head && self.head.ordinals.contains(&ordinal));
        !is_met && !self.walk.seen.contains(ordinal.0)
    }

    /// How many would be served no later than the next to join the group.
    fn count(&self, group: Group) -> usize {
        let Gathered { pins, pool, late, swept, .. } = &self.found;
        match group {
            Group::Pins => pins.len(),
            Group::Pool | Group::Scan => pool.len(),
            Group::Sweep => pins.len() + pool.len() + late.len() + swept.len(),
        }
    }
}
