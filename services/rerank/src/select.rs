//! Has the candidates scored for the reader, picks a page, and moves the walk on past it.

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
        // One more than the page, to learn whether there is another.
        let Gathered { pins, pool, swept, scanned } =
            self.gather(head, walk, size + 1).instrument(debug_span!("gather")).await?;
        let (round, span) =
            (self.round(head, &pool), debug_span!("select", candidates = pool.len()));
        let reranked = head.indexer.scorer.rerank(&round, size + 1).instrument(span).await;
        self.note_model_lacking(reranked.lacks_model);

        let ranked = reranked.order.iter().filter_map(|position| pool.get(*position));
        let mut all = first.iter().chain(&pins).chain(ranked).chain(&swept);
        let page: Vec<_> = all.by_ref().take(size).cloned().collect();
        let is_last = all.next().is_none();

        walk.seen.extend(page.iter().map(ordinal));
        if let Some(last) = swept.iter().map(ordinal).rfind(|swept| walk.seen.contains(*swept)) {
            walk.cursor = Cursor::Sweep(last);
        } else if let Some(&(_, end)) = scanned.last() {
            let waiting = scanned.iter().find(|(ordinal, _)| !walk.seen.contains(*ordinal));
            let place = waiting.map_or(end + 1, |(_, place)| *place);
            walk.cursor = Cursor::Place(place.max(end.saturating_sub(LONGEST_LAG)));
        }
        Ok(Selection { page, is_last, pool })
    }

    pub fn round<'a>(&'a self, head: &'a Head, contenders: &'a [Contender]) -> Round<'a> {
        Round { strategy: &head.strategy, reader: self.viewer.reader(), contenders, now: self.now }
    }
}

fn ordinal(contender: &Contender) -> Ordinal {
    contender.candidate.comment.ordinal
}
