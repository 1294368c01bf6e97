//! Has the candidates scored for the reader, picks a page, and moves the walk on past it.

use roaring::RoaringBitmap;
use tracing::{Instrument, debug_span};
use upthread_domain::Ordinal;
use upthread_scoring::{Contender, Result, Round};

use crate::{
    gather::Gathered,
    head::Head,
    token::{Cursor, Walk},
    visit::Visit,
};

/// A comment that `rerank` keeps passing over holds the cursor back, and makes each page read more
/// of the index. Past this many places it is left to the sweep.
const LONGEST_LAG: u32 = 2000;

pub(crate) struct Selection {
    pub page: Vec<Contender>,
    pub is_last: bool,
    /// What `rerank` chose from.
    pub pool: Vec<Contender>,
}

/// What one strategy would serve next.
pub(crate) struct Proposal {
    gathered: Gathered,
    /// Positions in the pool, best first.
    reranked: Vec<usize>,
}

impl Proposal {
    pub fn order(&self) -> impl Iterator<Item = &Contender> {
        let Gathered { pins, pool, swept, .. } = &self.gathered;
        pins.iter()
            .chain(self.reranked.iter().filter_map(|position| pool.get(*position)))
            .chain(swept)
    }

    /// Moves the cursor past all that is now `seen`, and past nothing that is not.
    pub fn advance(&self, cursor: &mut Cursor, seen: &RoaringBitmap) {
        let Gathered { pins, swept, scanned, .. } = &self.gathered;
        let served = self.order().take_while(|one| seen.contains(ordinal(one))).count();
        let last_swept = served.checked_sub(pins.len() + self.reranked.len() + 1);
        if let Some(last) = last_swept.and_then(|at| swept.get(at)) {
            *cursor = Cursor::Sweep(ordinal(last));
        } else if let Some(&(_, end)) = scanned.last() {
            let waiting = scanned.iter().find(|(ordinal, _)| !seen.contains(*ordinal));
            let place = waiting.map_or(end + 1, |(_, place)| *place);
            *cursor = Cursor::Place(place.max(end.saturating_sub(LONGEST_LAG)));
        }
    }
}

impl Visit<'_> {
    /// `first` leads the page, even before the pins.
    pub async fn select(
        &self,
        head: &Head,
        walk: &mut Walk,
        first: Option<Contender>,
        size: usize,
    ) -> Result<Selection> {
        let first = first.filter(|first| walk.seen.insert(ordinal(first)));
        let proposal = self.propose(head, &walk.seen, walk.cursor, size).await?;
        let page: Vec<_> = first.iter().chain(proposal.order()).take(size).cloned().collect();
        let is_last = first.iter().chain(proposal.order()).nth(size).is_none();
        walk.seen.extend(page.iter().map(ordinal));
        proposal.advance(&mut walk.cursor, &walk.seen);
        Ok(Selection { page, is_last, pool: proposal.gathered.pool })
    }

    /// One more than the page, if there are that many, to learn whether there is another.
    pub async fn propose(
        &self,
        head: &Head,
        seen: &RoaringBitmap,
        cursor: Cursor,
        size: usize,
    ) -> Result<Proposal> {
        let gathered =
            self.gather(head, seen, cursor, size + 1).instrument(debug_span!("gather")).await?;
        let (round, span) = (
            self.round(head, &gathered.pool),
            debug_span!("select", candidates = gathered.pool.len()),
        );
        let reranked = head.indexer.scorer.rerank(&round, size + 1).instrument(span).await;
        self.note_model_lacking(reranked.lacks_model);
        Ok(Proposal { gathered, reranked: reranked.order })
    }

    pub fn round<'a>(&'a self, head: &'a Head, contenders: &'a [Contender]) -> Round<'a> {
        Round { strategy: &head.strategy, reader: self.viewer.reader(), contenders, now: self.now }
    }
}

pub(crate) fn ordinal(contender: &Contender) -> Ordinal {
    contender.candidate.comment.ordinal
}
