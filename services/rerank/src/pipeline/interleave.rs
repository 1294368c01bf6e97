//! Drafts one page from two strategies. They share the walk's set of what has been served, and each
//! keeps its own cursor, so a walk is as exact as under either alone.

use upthread_api::Result;
use upthread_experiment::{Pick, team_draft};
use upthread_scoring::Candidate;

use super::select::{Selection, ordinal, propose};
use crate::{
    cache::{Head, TopicLists},
    token::Walk,
    viewer::Viewer,
};

/// Picks a page from two strategies, as `select` does from one.
pub(super) async fn interleave(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    [own, rival]: [&Head; 2],
    walk: &mut Walk,
    first: Option<Candidate>,
    size: usize,
) -> Result<Selection> {
    walk.face(&rival.strategy, rival.snapshot.topic.version);
    let mut page = Vec::from_iter(first.filter(|first| walk.seen.insert(ordinal(first).0)));
    let proposals = [
        propose(lists, viewer, own, walk, walk.cursor, size).await?,
        propose(lists, viewer, rival, walk, walk.rival_cursor, size).await?,
    ];
    let orders = proposals.each_ref().map(|proposal| proposal.order().collect::<Vec<_>>());
    let ordinals =
        orders.each_ref().map(|order| order.iter().map(|one| ordinal(one)).collect::<Vec<_>>());

    // A reader who reloads, or signs in, gets the same page.
    let seed = format!("{}\0{}\0{}", viewer.bucket_id(), own.list.topic, walk.seen.len());
    let mut sides = vec![None; page.len()];
    for Pick { side, position, credited } in
        team_draft([&ordinals[0], &ordinals[1]], size - page.len(), seed.as_bytes())
    {
        page.push(orders[side][position].clone());
        sides.push(credited.then_some(side));
    }
    let [own, rival] = proposals;
    Ok(Selection { page, own, rival: Some((rival, sides)) })
}
