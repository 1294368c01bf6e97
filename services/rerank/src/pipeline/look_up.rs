//! Finds comments by id. They pass the same stages as a page's entries, so the same is hidden.

use foldhash::HashMap;
use tonic::Status;
use upthread_api::{Error, Result};
use upthread_domain::CommentId;
use upthread_proto::v1;
use upthread_scoring::Candidate;

use super::{
    assign::{Choice, assign},
    attach::{Replies, attach},
    filter::filter_alone,
    present::{present, topic_status},
};
use crate::{
    cache::{Head, TopicLists},
    request::LookUpRequest,
    viewer::Viewer,
};

pub(crate) async fn look_up(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    request: &LookUpRequest,
) -> Result<v1::GetCommentsResponse, Status> {
    let (policy, topic) = (&lists.revision.policy, &lists.snapshot.topic);
    let Choice { strategy, chosen, .. } =
        assign(policy, topic, viewer, request.strategy.as_deref(), None)?;
    let topic_status = topic_status(topic);
    if !viewer.may_read(topic) {
        return Ok(v1::GetCommentsResponse { topic_status, ..Default::default() });
    }

    let head = Head::unranked(&lists.caches.deps, &lists.snapshot, &strategy);
    let listed = listed(lists, viewer, &head, &request.comments).await?;
    let replies = Replies { strategy: &strategy, chosen, flat: strategy.flat, preview: 0 };
    let entries = attach(lists, viewer, &head, &listed, &[], &replies).await?;
    let comments = present(lists, viewer, entries, request.include_text).await?;
    let remaining = listed.iter().skip(comments.len());
    Ok(v1::GetCommentsResponse {
        remaining_comment_ids: remaining.map(|one| one.scored.comment.id.to_string()).collect(),
        comments,
        degraded: lists.degraded(),
        topic_status,
    })
}

/// Those of the comments that some list holds for this reader, in the order of their ids' first mention.
async fn listed(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    ids: &[CommentId],
) -> Result<Vec<Candidate>> {
    let rows = head.deps.store.comments(&head.list.topic, ids).await.map_err(Error::from)?;
    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
    let rows = ids.iter().filter_map(|id| rows.remove(id)).map(|row| viewer.private.adapt(row));
    let rows = rows.filter(|row| row.is_listed()).collect();

    let mut listed = Vec::new();
    for scored in head.score(&viewer.scorer(head), rows).await? {
        if let Some(found) = filter_alone(lists, viewer, head, &scored, head.strategy.flat).await? {
            lists.note_model_lacking(
                scored.lacks_model && !viewer.private.is_own(&scored.comment.id),
            );
            listed.push(found);
        }
    }
    Ok(listed)
}
