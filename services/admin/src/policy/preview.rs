//! What unsaved edits would do to a real topic.

use std::{collections::HashMap, sync::Arc};

use tonic::Status;
use upthread_api::{Error, invalid, paging};
use upthread_db::now;
use upthread_domain::{Member, Ordinal, Topic, TopicId, UserId};
use upthread_policy::{Policy, Strategy};
use upthread_proto::v1;
use upthread_scoring::Batch;

use crate::{Admin, excerpt, turn};

const EXCERPT_CHARACTERS: usize = 500;

/// Each comment's rank, from 1.
type Ranks = HashMap<Ordinal, i32>;

impl Admin {
    pub(super) async fn preview(
        &self,
        request: v1::PreviewStrategyRequest,
        edited: Policy,
    ) -> Result<v1::PreviewStrategyResponse, Status> {
        let topic = TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?;
        let size = paging::page_size(request.page_size, 20, 200)?;
        let topic = Arc::new(self.store.topic(&topic).await.map_err(Error::from)?);
        let strategy = match request.strategy.as_str() {
            "" => edited.default_for(&topic.channel.value),
            name => edited.named(name).map_err(Status::invalid_argument)?,
        };
        let in_force = &self.policy.current().policy;
        let baseline = match request.baseline.as_str() {
            "" => in_force
                .strategy(&strategy.name)
                .unwrap_or(in_force.default_for(&topic.channel.value)),
            name => in_force.named(name).map_err(Status::invalid_argument)?,
        };

        let _turn = turn(&self.scans).await?;
        let now = now();
        let after = self.indexer.preview(&topic, strategy, now).await?;
        let before = self.indexer.preview(&topic, baseline, now).await?;
        let ranks = [&after, &before]
            .map(|order| Ranks::from_iter(order.iter().map(|member| member.ordinal).zip(1..)));
        let shifts = ranks[0]
            .iter()
            .filter_map(|(ordinal, rank)| Some(rank.abs_diff(*ranks[1].get(ordinal)?)));
        let (moved, places) = shifts
            .filter(|shift| *shift > 0)
            .fold((0, 0.0), |(n, sum), shift| (n + 1, sum + f64::from(shift)));
        let leaves = |member: &&Member| {
            ranks[0].get(&member.ordinal).is_some_and(|rank| *rank as usize > size)
        };

        Ok(v1::PreviewStrategyResponse {
            faults: Vec::new(),
            entries: self
                .entries(&topic, strategy, after.iter().take(size).collect(), &ranks)
                .await?,
            dropped: self
                .entries(
                    &topic,
                    strategy,
                    before.iter().take(size).filter(leaves).collect(),
                    &ranks,
                )
                .await?,
            baseline: baseline.name.to_string(),
            total_size: after.len() as i32,
            moved,
            mean_shift: places / f64::from(moved.max(1)),
        })
    }

    async fn entries(
        &self,
        topic: &Arc<Topic>,
        strategy: &Strategy,
        members: Vec<&Member>,
        [after, before]: &[Ranks; 2],
    ) -> Result<Vec<v1::PreviewEntry>, Error> {
        let (store, now) = (&self.store, now());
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
            let rank = |ranks: &Ranks| ranks.get(&comment.ordinal).copied().unwrap_or_default();
            let text = texts.get(&comment.id).filter(|_| comment.is_visible());
            entries.push(v1::PreviewEntry {
                comment_id: comment.id.to_string(),
                author_id: comment.shown_author().map(UserId::to_string).unwrap_or_default(),
                text: text.map(|text| excerpt(text, EXCERPT_CHARACTERS)).unwrap_or_default(),
                likes: comment.votes.likes(),
                dislikes: comment.votes.dislikes(),
                score: candidate.score.shown(strategy, now),
                rank: rank(after),
                baseline_rank: rank(before),
                pinned: comment.pinned_at().is_some(),
                placeholder: comment.is_placeholder(),
            });
        }
        entries.sort_by_key(|entry| entry.rank);
        Ok(entries)
    }
}
