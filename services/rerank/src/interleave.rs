//! Drafts one page from two strategies. They share the walk's set of what has been served, and each
//! keeps its own cursor, so a walk is as exact as under either alone.

use upthread_domain::UserId;
use upthread_experiment::{Pick, pick_mark, team_draft};
use upthread_scoring::{Contender, Result};

use crate::{
    head::Head,
    select::{Selection, ordinal},
    token::Walk,
    visit::Visit,
};

/// The marks of the comments that are credited to each side.
pub(crate) type Credits = [Vec<u32>; 2];

impl Visit<'_> {
    /// As [`Self::select`] does for one strategy.
    pub async fn interleave(
        &self,
        [own, rival]: [&Head; 2],
        walk: &mut Walk,
        first: Option<Contender>,
        size: usize,
    ) -> Result<(Selection, Credits)> {
        walk.face(&rival.strategy, rival.view.topic.version);
        let mut page = Vec::from_iter(first.filter(|first| walk.seen.insert(ordinal(first))));
        let proposals = [
            self.propose(own, &walk.seen, walk.cursor, size).await?,
            self.propose(rival, &walk.seen, walk.rival_cursor, size).await?,
        ];
        let orders = proposals.each_ref().map(|proposal| proposal.order().collect::<Vec<_>>());
        let ordinals =
            orders.each_ref().map(|order| order.iter().map(|one| ordinal(one)).collect::<Vec<_>>());

        // A reader who reloads gets the same page.
        let seed = format!(
            "{}\0{}\0{}",
            UserId::or_empty(&self.viewer.id),
            own.list.topic,
            walk.seen.len()
        );
        let mut credits = Credits::default();
        for Pick { side, position, credited } in
            team_draft([&ordinals[0], &ordinals[1]], size - page.len(), seed.as_bytes())
        {
            let picked = orders[side][position];
            credits[side].extend(credited.then(|| pick_mark(picked.candidate.comment.id.as_str())));
            walk.seen.insert(ordinal(picked));
            page.push(picked.clone());
        }
        proposals[0].advance(&mut walk.cursor, &walk.seen);
        proposals[1].advance(&mut walk.rival_cursor, &walk.seen);
        let is_last = ordinals.iter().flatten().all(|ordinal| walk.seen.contains(*ordinal));
        Ok((Selection { page, is_last, pool: Vec::new() }, credits))
    }
}
