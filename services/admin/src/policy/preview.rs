//! What unsaved edits would do to a real topic.

use std::{collections::HashMap, sync::Arc};

use tonic::Status;
use upthread_api::{Error, invalid, paging};
use upthread_db::now;
use upthread_domain::{Member, Topic, TopicId, UserId};
use upthread_policy::Policy;
use upthread_proto::v1;
use upthread_scoring::Batch;

use super::comparison::{Comparison, FIRST_PAGE, warnings};
use crate::{Admin, excerpt};

const EXCERPT_CHARACTERS: usize = 500;

impl Admin {
    pub(super) async fn preview(
        &self,
        request: v1::PreviewStrategyRequest,
        edited: Policy,
    ) -> Result<v1::PreviewStrategyResponse, Status> {
        let topic = TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?;
        let size = paging::page_size(request.page_size, FIRST_PAGE, 200)?;
        let topic = Arc::new(self.store.topic(&topic).await.map_err(Error::from)?);
        let orders = self.compare(&topic, &edited, &request.strategy, &request.baseline).await?;
        let (Comparison { after, before }, (moved, mean_shift)) = (&orders, orders.shift());
        let first_page = after.members.iter().take(size).collect();
        Ok(v1::PreviewStrategyResponse {
            faults: Vec::new(),
            entries: self.entries(&topic, first_page, &orders).await?,
            dropped: self.entries(&topic, orders.dropped(size), &orders).await?,
            baseline: before.strategy.name.to_string(),
            total_size: after.members.len() as i32,
            moved,
            mean_shift,
            warnings: warnings(&after.strategy, after.non_finite, "this topic"),
        })
    }

    async fn entries(
        &self,
        topic: &Arc<Topic>,
        members: Vec<&Member>,
        Comparison { after, before }: &Comparison,
    ) -> Result<Vec<v1::PreviewEntry>, Error> {
        let (store, strategy, now) = (&self.store, &after.strategy, now());
        let ids: Vec<_> = members.iter().map(|member| member.id.clone()).collect();
        let texts = HashMap::<_, _>::from_iter(store.texts(&topic.id, &ids).await?);
        let batch = Batch {
            topic: topic.clone(),
            comments: store.comments(&topic.id, &ids).await?,
            as_of: now,
        };
        let mut entries = Vec::new();
        for candidate in self.scorer.score(batch, strategy).await? {
            let comment = &candidate.comment;
            let text = texts.get(&comment.id).filter(|_| comment.is_visible());
            entries.push(v1::PreviewEntry {
                comment_id: comment.id.to_string(),
                author_id: comment.shown_author().map(UserId::to_string).unwrap_or_default(),
                text: text.map(|text| excerpt(text, EXCERPT_CHARACTERS)).unwrap_or_default(),
                likes: comment.votes.likes(),
                dislikes: comment.votes.dislikes(),
                score: candidate.score.shown(strategy, now),
                rank: after.rank(comment.ordinal).unwrap_or_default(),
                baseline_rank: before.rank(comment.ordinal).unwrap_or_default(),
                pinned: comment.pinned_at().is_some(),
                placeholder: comment.is_placeholder(),
                non_finite: !candidate.score.is_finite(),
            });
        }
        entries.sort_by_key(|entry| entry.rank);
        Ok(entries)
    }
}
