//! Comments with their counts as a flat table, since SQL can't see inside their rows.

use tonic::Status;
use upthread_api::{Error, paging, show};
use upthread_domain::{self as domain, CommentId, FactKey, Standing, UserId};
use upthread_proto::v1;
use upthread_store::tables::COMMENTS;

use crate::{
    Exporter,
    facts::Facts,
    pages::scope,
    sections::{self, damaged},
};

impl Exporter {
    pub async fn list_comment_rows(
        &self,
        request: v1::ListCommentRowsRequest,
    ) -> Result<v1::ListCommentRowsResponse, Status> {
        let (scope, list) = scope("comment rows", &request.topic_id, &request.user_id)?;
        let after: Vec<_> = paging::last_in(&request.page_token, &list)?.unwrap_or_default();
        if after.is_empty() {
            self.await_counts().await?;
        }
        let page = self.page(&COMMENTS, &scope, &after).await?;
        let keys: Result<Vec<_>, _> = page.rows.iter().map(|row| sections::comment(row)).collect();
        let keys = keys.map_err(damaged(&COMMENTS)).map_err(Error::from)?;
        let facts = Facts::load(&self.store, &keys).await.map_err(Error::from)?;
        let next = page.next(facts.count).map(|after| paging::token(&list, after));
        Ok(v1::ListCommentRowsResponse {
            rows: keys[..facts.count].iter().filter_map(|key| row(&facts, key)).collect(),
            next_page_token: next.unwrap_or_default(),
        })
    }
}

/// `None` for one that was never posted, or that a purge or an erasure has emptied.
fn row(facts: &Facts, key: &FactKey) -> Option<v1::CommentRow> {
    let (topic, id) = key.comment().filter(|(topic, _)| !facts.is_purged(topic))?;
    let (comment, text) = facts.comment(topic, id).filter(|(one, _)| !facts.is_emptied(one))?;
    Some(v1::CommentRow {
        status: comment.moderation()? as i32,
        topic_status: facts.topics.get(topic)?.status.value.unwrap_or(domain::Status::Visible)
            as i32,
        topic_id: topic.to_string(),
        comment_id: id.to_string(),
        parent_id: CommentId::or_empty(&comment.parent).into(),
        author_id: UserId::or_empty(&comment.author).into(),
        create_time: show::time(comment.created),
        edit_time: show::time(comment.edited_at()),
        author_banned: facts.standing(comment.author.as_ref()) == Standing::Banned,
        pinned: comment.pin.value,
        likes: comment.votes.likes(),
        dislikes: comment.votes.dislikes(),
        replies: comment.replies,
        reports: comment.reports,
        impressions: comment.impressions,
        text: text.into(),
    })
}
