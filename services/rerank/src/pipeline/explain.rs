//! Says where a comment stands by walking the reader's own pages until it comes up.

use std::time::Duration;

use tonic::Status;
use upthread_api::{Error, Result};
use upthread_domain::CommentId;
use upthread_proto::v1::{self, explain_comment_response::Block};
use upthread_scoring::{Batch, Candidate, Decay};

use super::{
    assign::assign,
    filter::filter,
    interleave::interleave,
    present::topic_status,
    select::{rerank_input, select},
};
use crate::{
    cache::{Head, TopicLists},
    request::MAX_PAGE_SIZE,
    token::Walk,
    viewer::Viewer,
};

/// `rerank` and interleaving see each page afresh, so the order depends on the size of the pages.
/// They have the reader's size as far as anyone reads, and then the largest.
const READ_IN_OWN_PAGES: usize = 1000;

/// No reader gets further, and a call must not cost more with each comment in the list.
const FURTHEST_WALKED: usize = 10_000;

pub(crate) async fn explain(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    id: &CommentId,
    strategy: Option<&str>,
    page_size: usize,
) -> Result<v1::ExplainCommentResponse, Status> {
    let topic = &lists.snapshot.topic;
    let policy = &lists.revision.policy;
    let choice = assign(policy, topic, viewer, strategy, None)?;
    let strategy = &choice.strategy;
    let topic_status = topic_status(topic);
    if !viewer.may_read(topic) {
        let strategy = strategy.name.to_string();
        return Ok(v1::ExplainCommentResponse { strategy, topic_status, ..Default::default() });
    }
    let store = &lists.caches.deps.store;
    let comment = store.comment(&topic.id, id).await.map_err(Error::from)?;
    let comment = comment.map(|row| viewer.private.adapt(row));
    let unknown = || {
        Status::not_found(format!("topic {:?} has no comment {:?}", topic.id.as_str(), id.as_str()))
    };
    let comment = comment.as_ref().filter(|row| row.exists()).ok_or_else(unknown)?;
    let parent = match &comment.parent {
        Some(_) if strategy.flat => {
            store.ancestor_under(&topic.id, comment, None).await.map_err(Error::from)?
        }
        parent => parent.clone(),
    };
    let parent = parent.as_ref();
    let own = lists.head(parent, strategy.flat, strategy).await?;
    let rival = match choice.rival(policy, parent) {
        Some(rival) => Some(lists.head(None, strategy.flat, rival).await?),
        None => None,
    };
    let scorer = viewer.scorer(&own);
    let mut scored = own.score(&scorer, vec![comment.clone()]).await?.pop().ok_or_else(unknown)?;

    let is_blocked = viewer.blocks(scored.score.entry.author);
    let is_in_list = own.list.holds(comment);
    let is_listed = is_in_list && filter(lists, viewer, &own, &scored, 0).await?.is_some();
    let block = match (is_blocked, is_in_list && !is_listed) {
        (true, _) => Block::Author,
        (false, true) => Block::Replies,
        (false, false) => Block::Unspecified,
    };
    let found = if is_listed {
        find(lists, viewer, &own, rival.as_deref(), id, page_size).await?
    } else {
        None
    };

    // A comment stands where it does because of the strategy that picked it.
    let (head, other) = match (&found, &rival) {
        (Some(Found { by_rival: true, .. }), Some(rival)) => {
            scored =
                rival.score(&scorer, vec![comment.clone()]).await?.pop().ok_or_else(unknown)?;
            (rival, Some(&own))
        }
        _ => (&own, rival.as_ref()),
    };
    lists.note_model_lacking(scored.lacks_model && !viewer.private.is_own(id));

    let (mut offline_rank, mut final_rank, mut pool) = (0, 0, Vec::new());
    if let Some(found) = found {
        let entry = &scored.score.entry;
        let place = viewer.overlay(head).await?.place_of(entry, head.place_of(entry).await?);
        let above = found.above.unwrap_or(FURTHEST_WALKED.max(place as usize));
        (offline_rank, final_rank, pool) = (place + 1, above + 1, found.pool);
        // A pin is not reranked, but its factors are still worth showing.
        if !pool.iter().any(|one| one.scored.comment.id == *id) {
            pool = vec![Candidate::new(scored.clone(), place, is_blocked)];
        }
    }
    let position = pool.iter().position(|one| one.scored.comment.id == *id);
    let input = rerank_input(lists, viewer, head, &pool);
    let batch = Batch {
        topic: head.snapshot.topic.clone(),
        comments: vec![comment.clone()],
        as_of: head.as_of,
    };
    let explanation = scorer
        .explain(batch, &head.strategy, position.map(|at| (&input, at)))
        .await
        .map_err(Error::from)?;
    Ok(v1::ExplainCommentResponse {
        strategy: head.strategy.name.to_string(),
        score: scored.score.shown(&head.strategy, lists.now),
        decay: scored.score.decay(&head.strategy, lists.now).map(show_decay),
        factors: explanation.factors,
        terms: explanation.terms,
        offline_rank: offline_rank as i32,
        final_rank: final_rank as i32,
        rerank_score: explanation.rerank,
        pinned: comment.pinned_at().is_some() && !is_blocked,
        degraded: lists.degraded(),
        topic_status,
        interleaved_with: other.map(|other| other.strategy.name.to_string()).unwrap_or_default(),
        block: block.into(),
        non_finite: !scored.score.is_finite(),
    })
}

fn show_decay(decay: Decay) -> v1::Decay {
    let hours = |duration: Duration| duration.as_secs_f64() / 3600.0;
    v1::Decay {
        undecayed_score: decay.undecayed,
        multiplier: decay.multiplier(),
        age_hours: hours(decay.age),
        half_life_hours: hours(decay.half_life),
    }
}

#[derive(Default)]
struct Found {
    /// How many the reader meets before it. `None` if it lies beyond the furthest that is walked.
    above: Option<usize>,
    by_rival: bool,
    /// The candidates that it was ranked among.
    pool: Vec<Candidate>,
}

async fn find(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    rival: Option<&Head>,
    id: &CommentId,
    page_size: usize,
) -> Result<Option<Found>> {
    let (mut walk, mut above) = (Walk::default(), 0);
    while above < FURTHEST_WALKED {
        let size = if above < READ_IN_OWN_PAGES { page_size } else { MAX_PAGE_SIZE };
        let selection = match rival {
            None => select(lists, viewer, head, &mut walk, None, size).await?,
            Some(rival) => interleave(lists, viewer, [head, rival], &mut walk, None, size).await?,
        };
        if let Some(at) = selection.page.iter().position(|one| one.scored.comment.id == *id) {
            let picker = selection.rival.filter(|(_, sides)| sides.get(at) == Some(&Some(1)));
            let by_rival = picker.is_some();
            let pool = picker.map_or(selection.own, |(proposal, _)| proposal).gathered.pool;
            return Ok(Some(Found { above: Some(above + at), by_rival, pool }));
        }
        if !selection.advance(&mut walk, size) {
            return Ok(None);
        }
        above += size;
    }
    Ok(Some(Found::default()))
}
