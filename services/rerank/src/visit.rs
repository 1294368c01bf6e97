//! One reader's request. It goes through these steps, each in a file of its name:
//! assign → gather → filter → select (by the `rerank` formula) → attach replies → present.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};

use tonic::Status;
use upthread_domain::{CommentId, Time, TopicId, UserId};
use upthread_policy::{Revision, Strategy};
use upthread_proto::{serving::Serving, v1};
use upthread_scoring::Result;

use crate::{
    Rerank,
    assign::{assign, named},
    attach::Replies,
    head::Head,
    present,
    query::Query,
    readers::Viewer,
    token::Walk,
    view::{Recency, View},
};

pub(crate) struct Visit<'a> {
    pub rerank: &'a Rerank,
    /// One policy from start to end.
    pub revision: Arc<Revision>,
    pub view: Arc<View>,
    pub viewer: Viewer,
    pub now: Time,
    recency: Recency,
    lacks_index: AtomicBool,
    lacks_model: AtomicBool,
}

/// The parent, whether its replies are flat, the strategy's name and the policy's revision.
pub(crate) type HeadKey = (TopicId, Option<CommentId>, bool, String, u32);

impl<'a> Visit<'a> {
    pub async fn begin(
        rerank: &'a Rerank,
        topic: &TopicId,
        viewer: Option<&UserId>,
        recency: Recency,
    ) -> Result<Self> {
        let (view, viewer) = tokio::try_join!(
            rerank.views.get(topic, recency),
            rerank.readers.viewer(viewer, topic)
        )?;
        Ok(Self {
            rerank,
            revision: rerank.indexer.policy.current(),
            view,
            viewer,
            now: SystemTime::now().into(),
            recency,
            lacks_index: AtomicBool::new(false),
            lacks_model: AtomicBool::new(false),
        })
    }

    pub async fn page(&self, query: Query) -> Result<v1::ListCommentsResponse, Status> {
        let policy = &self.revision.policy;
        let choice = assign(
            policy,
            &self.view.topic,
            self.viewer.id.as_ref(),
            query.strategy.as_deref(),
            query.walk.as_ref(),
        )?;
        let reply_strategy =
            query.reply_strategy.as_deref().map(|name| named(policy, name)).transpose()?;
        let flat = query.walk.as_ref().map_or(choice.strategy.flat, |walk| walk.flat);
        let head = self.head(query.parent.as_ref(), flat, &choice.strategy).await?;

        let mut walk = Walk { chosen: choice.chosen, flat, ..query.walk.unwrap_or_default() };
        walk.turn_to(&head.strategy, head.view.topic.version);
        let mut path = Vec::new();
        if let Some(focus) = &query.focus {
            path = Box::pin(self.path_to(&head, focus)).await?;
        }
        let selection =
            self.select(&head, &mut walk, path.first().cloned(), query.page_size).await?;

        let replies = Replies {
            strategy: reply_strategy.unwrap_or(&choice.strategy),
            chosen: choice.chosen || reply_strategy.is_some(),
            flat,
            preview: query.reply_preview,
        };
        let entries = self.attach(&head, selection.page, &path, &replies).await?;
        let (experiment, arm) = choice
            .assignment
            .as_ref()
            .map(|a| (a.experiment.clone(), a.arm as u32))
            .unwrap_or_default();
        Ok(v1::ListCommentsResponse {
            comments: self.present(entries, query.include_text).await?,
            next_page_token: if selection.is_last {
                String::new()
            } else {
                walk.into_token(&head.list)
            },
            total_size: head.size as i32,
            strategy: head.strategy.name.clone(),
            strategy_version: head.strategy.version.clone(),
            assignment: choice.assignment.map(present::assignment),
            degraded: self.degraded(),
            serving_id: Serving { strategy: head.strategy.name.clone(), experiment, arm }.id(),
        })
    }

    pub async fn head(
        &self,
        parent: Option<&CommentId>,
        flat: bool,
        strategy: &Arc<Strategy>,
    ) -> Result<Arc<Head>> {
        let (Rerank { indexer, views, heads, .. }, topic) = (self.rerank, &self.view.topic.id);
        let key = (
            topic.clone(),
            parent.cloned(),
            flat && parent.is_some(),
            strategy.name.clone(),
            self.revision.number,
        );
        // From the newest view there is, so that the head will do for the callers waiting behind.
        let load = async {
            Head::load(indexer, &*views.get(topic, self.recency).await?, parent, flat, strategy)
                .await
        };
        let head = heads.get(&key, |head| self.recency.accepts(&head.view), load).await?;
        self.note_index_lacking(head.lacks_index);
        Ok(head)
    }

    pub fn note_index_lacking(&self, lacking: bool) {
        self.lacks_index.fetch_or(lacking, Ordering::Relaxed);
    }

    pub fn note_model_lacking(&self, lacking: bool) {
        self.lacks_model.fetch_or(lacking, Ordering::Relaxed);
    }

    pub fn degraded(&self) -> Vec<String> {
        let parts = [("index", &self.lacks_index), ("model", &self.lacks_model)];
        let lacking = parts.into_iter().filter(|(_, lacks)| lacks.load(Ordering::Relaxed));
        lacking.map(|(name, _)| name.to_owned()).collect()
    }
}
