//! Says where a comment stands by walking the reader's own pages until it comes up.

use std::{sync::Arc, time::Duration};

use tonic::Status;
use upthread_api::{Error, Result};
use upthread_domain::CommentId;
use upthread_proto::v1;
use upthread_scoring::{Batch, Candidate, Decay, ScoredComment};

use super::{
    assign::assign,
    filter::filter,
    focus::lineage,
    present::topic_status,
    select::{rerank_input, select},
};
use crate::{
    cache::{Head, TopicLists},
    request::{DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE},
    token::Walk,
    viewer::Viewer,
};

/// `rerank` sees each page afresh, so the order depends a little on the size of the pages. They
/// have the default size as far as anyone reads, and then the largest.
const READ_IN_DEFAULT_PAGES: usize = 1000;

/// No reader gets further, and a call must not cost more with each comment in the list.
const FURTHEST_WALKED: usize = 10_000;

pub(crate) async fn explain(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    id: &CommentId,
    strategy: Option<&str>,
) -> Result<v1::ExplainCommentResponse, Status> {
    let topic = &lists.snapshot.topic;
    let strategy = assign(&lists.revision.policy, topic, viewer, strategy, None)?.strategy;
    let topic_status = topic_status(topic);
    if !viewer.may_read(topic) {
        let strategy = strategy.name.to_string();
        return Ok(v1::ExplainCommentResponse { strategy, topic_status, ..Default::default() });
    }
    let lineage = lineage(lists, viewer, id).await?;
    let unknown = || {
        Status::not_found(format!("topic {:?} has no comment {:?}", topic.id.as_str(), id.as_str()))
    };
    let comment = lineage.first().filter(|row| row.exists()).ok_or_else(unknown)?;
    let parent = match comment.parent {
        Some(_) if strategy.flat => lineage.last().map(|root| &root.id),
        ref parent => parent.as_ref(),
    };
    let head = lists.head(parent, strategy.flat, &strategy).await?;
    let scorer = viewer.scorer(&head);
    let scored = head.score(&scorer, vec![comment.clone()]).await?.pop().ok_or_else(unknown)?;
    lists.note_model_lacking(scored.lacks_model && !viewer.private.is_own(id));

    let (mut offline_rank, mut final_rank, mut pool) = (0, 0, Vec::new());
    if head.list.holds(comment) {
        let entry = &scored.score.entry;
        let place = viewer.overlay(&head).await?.place_of(entry, head.place_of(entry).await?);
        if let Some(found) = find(lists, viewer, &head, &scored, place).await? {
            (offline_rank, (final_rank, pool)) = (place + 1, found);
        }
    }
    let position = pool.iter().position(|one| one.scored.comment.id == *id);
    let input = rerank_input(lists, viewer, &head, &pool);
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
        pinned: comment.pinned_at().is_some() && !viewer.blocks(scored.score.entry.author),
        degraded: lists.degraded(),
        topic_status,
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

/// Its rank, and the candidates that it was ranked among.
async fn find(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    scored: &Arc<ScoredComment>,
    place: u32,
) -> Result<Option<(usize, Vec<Candidate>)>> {
    let is_it = |one: &Candidate| one.scored.comment.id == scored.comment.id;
    let Some(alone) = filter(lists, viewer, head, scored, place).await? else {
        return Ok(None);
    };
    let (mut walk, mut above) = (Walk::default(), 0);
    while above < FURTHEST_WALKED {
        let size = if above < READ_IN_DEFAULT_PAGES { DEFAULT_PAGE_SIZE } else { MAX_PAGE_SIZE };
        let selection = select(lists, viewer, head, &mut walk, None, size).await?;
        if let Some(at) = selection.page.iter().position(is_it) {
            let pool = selection.own.gathered.pool;
            // A pin is not reranked, but its factors are still worth showing.
            let among = if pool.iter().any(is_it) { pool } else { vec![alone] };
            return Ok(Some((above + at + 1, among)));
        }
        if !selection.advance(&mut walk, size) {
            return Ok(None);
        }
        above += size;
    }
    Ok(Some((above.max(place as usize) + 1, vec![alone])))
}
