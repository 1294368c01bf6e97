//! Has the candidates scored for the reader, and picks a page.

use roaring::RoaringBitmap;
use tracing::{Instrument, debug_span};
use upthread_api::Result;
use upthread_domain::Ordinal;
use upthread_experiment::pick_mark;
use upthread_scoring::{Candidate, RerankInput};

use super::gather::{Gathered, gather};
use crate::{
    cache::{Head, TopicLists},
    token::{Cursor, Walk},
    viewer::Viewer,
};

/// A comment that `rerank` keeps passing over holds the cursor back, and makes each page read more
/// of the index. Past this many places it is left to the sweep.
const LONGEST_LAG: u32 = 2000;

/// The comments that are credited to each side of an interleaved page, as `Serving` has them.
pub(super) struct Credits {
    pub marks: [Vec<u32>; 2],
    pub ordinals: Vec<u32>,
}

pub(super) struct Selection {
    pub page: Vec<Candidate>,
    pub own: Proposal,
    /// With interleaving: the other strategy's proposal, and the side that each entry is credited to.
    pub rival: Option<(Proposal, Vec<Option<usize>>)>,
}

impl Selection {
    /// Moves the walk past the first `served` entries, and says whether the list has more.
    pub fn advance(&self, walk: &mut Walk, served: usize) -> bool {
        walk.seen.extend(self.page.iter().take(served).map(|one| ordinal(one).0));
        let own = self.own.advance(&mut walk.cursor, &walk.seen);
        let rival = self.rival.as_ref();
        rival.is_some_and(|(rival, _)| rival.advance(&mut walk.rival_cursor, &walk.seen)) || own
    }

    pub fn credits(&self, served: usize) -> Credits {
        let sides = self.rival.as_ref().map_or(&[][..], |(_, sides)| sides);
        let picks = |side: usize| {
            let served = self.page.iter().zip(sides).take(served);
            served.filter(move |(_, by)| **by == Some(side)).map(|(one, _)| one)
        };
        let mark = |one: &Candidate| pick_mark(one.scored.comment.id.as_str());
        Credits {
            marks: [0, 1].map(|side| picks(side).map(mark).collect()),
            ordinals: picks(0).chain(picks(1)).map(|one| ordinal(one).0).collect(),
        }
    }
}

/// What one strategy would serve next.
pub(super) struct Proposal {
    pub gathered: Gathered,
    /// Positions in the pool, best first.
    reranked: Vec<usize>,
}

impl Proposal {
    pub fn order(&self) -> impl Iterator<Item = &Candidate> {
        let Gathered { pins, pool, late, swept, .. } = &self.gathered;
        pins.iter()
            .chain(self.reranked.iter().filter_map(|position| pool.get(*position)))
            .chain(late)
            .chain(swept)
    }

    /// Moves the cursor past all that is now `seen`, and past nothing that is not. Says whether any
    /// of the proposal is left.
    fn advance(&self, cursor: &mut Cursor, seen: &RoaringBitmap) -> bool {
        let Gathered { pins, late, swept, scanned, .. } = &self.gathered;
        let served = self.order().take_while(|one| seen.contains(ordinal(one).0)).count();
        let last_swept = served.checked_sub(pins.len() + self.reranked.len() + late.len() + 1);
        if let Some(last) = last_swept.and_then(|at| swept.get(at)) {
            *cursor = Cursor::Sweep(ordinal(last));
        } else if let Some(&(_, end)) = scanned.last() {
            let waiting = scanned.iter().find(|(ordinal, _)| !seen.contains(ordinal.0));
            let place = waiting.map_or(end + 1, |(_, place)| *place);
            *cursor = Cursor::Place(place.max(end.saturating_sub(LONGEST_LAG)));
        }
        self.order().nth(served).is_some()
    }
}

/// `first` leads the page, even before the pins. It is marked as seen, so that it comes only once.
pub(super) async fn select(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    walk: &mut Walk,
    first: Option<Candidate>,
    size: usize,
) -> Result<Selection> {
    let first = first.filter(|first| walk.seen.insert(ordinal(first).0));
    let own = propose(lists, viewer, head, walk, walk.cursor, size).await?;
    let page = first.iter().chain(own.order()).take(size).cloned().collect();
    Ok(Selection { page, own, rival: None })
}

/// One more than the page, if there are that many, to learn whether there is another.
pub(super) async fn propose(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    walk: &Walk,
    cursor: Cursor,
    size: usize,
) -> Result<Proposal> {
    let gathered = gather(lists, viewer, head, walk, cursor, size + 1)
        .instrument(debug_span!("gather"))
        .await?;
    let input = rerank_input(lists, viewer, head, &gathered.pool);
    let span = debug_span!("select", candidates = gathered.pool.len());
    let reranked = head.deps.scorer.rerank(&input, size + 1).instrument(span).await?;
    lists.note_model_lacking(reranked.lacks_model);
    Ok(Proposal { gathered, reranked: reranked.order })
}

pub(super) fn rerank_input<'a>(
    lists: &TopicLists<'_>,
    viewer: &'a Viewer,
    head: &'a Head,
    candidates: &'a [Candidate],
) -> RerankInput<'a> {
    RerankInput { strategy: &head.strategy, reader: viewer.reader(), candidates, now: lists.now }
}

pub(super) fn ordinal(candidate: &Candidate) -> Ordinal {
    candidate.scored.comment.ordinal
}
