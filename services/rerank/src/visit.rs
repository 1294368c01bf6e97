//! One reader's request. It goes through these steps, each in a file of its name:
//! assign → gather → filter → select (by the `rerank` formula) → attach replies → present.

use std::{sync::Arc, time::SystemTime};

use parking_lot::Mutex;
use tonic::Status;
use tracing::{Instrument, debug_span};
use upthread_domain::{CommentId, Time, TopicId, UserId};
use upthread_policy::{Revision, Strategy};
use upthread_proto::{Page, serving::Serving, v1};
use upthread_scoring::Result;
use upthread_store::Presence;

use crate::{
    Rerank,
    assign::{Choice, assign, named},
    attach::Replies,
    first_pages::PageKey,
    head::Head,
    interleave::Credits,
    present,
    query::Query,
    readers::Viewer,
    token::Walk,
    view::{Moment, Recency, View},
};

pub(crate) struct Visit<'a> {
    pub rerank: &'a Rerank,
    /// One policy from start to end.
    pub revision: Arc<Revision>,
    pub view: Arc<View>,
    pub viewer: Viewer,
    pub now: Time,
    pub recency: Recency,
    sources: Mutex<Sources>,
}

/// What the answer has been made from so far.
#[derive(Clone, Copy)]
struct Sources {
    oldest: Moment,
    lacks_index: bool,
    lacks_model: bool,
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
        let viewer = async {
            if recency.lacks_store() {
                return Ok(rerank.readers.remembered(viewer).await);
            }
            rerank.readers.viewer(viewer, topic).await
        };
        let (view, viewer) = tokio::try_join!(rerank.views.get(topic, recency), viewer)?;
        Ok(Self {
            rerank,
            revision: rerank.indexer.policy.current(),
            sources: Mutex::new(Sources {
                oldest: view.moment(),
                lacks_index: false,
                lacks_model: false,
            }),
            view,
            viewer,
            now: SystemTime::now().into(),
            recency,
        })
    }

    pub async fn page(&self, query: &Query) -> Result<Page, Status> {
        let (policy, assigning) = (&self.revision.policy, debug_span!("assign"));
        let Choice { strategy, assignment, chosen } = assign(
            policy,
            &self.view.topic,
            self.viewer.id.as_ref(),
            query.strategy.as_deref(),
            query.walk.as_ref(),
        )?;
        let reply_strategy =
            query.reply_strategy.as_deref().map_or(Ok(&strategy), |name| named(policy, name))?;
        let strategies = [&strategy, reply_strategy];
        // Replies are too few to a list to tell strategies apart.
        let rival = assignment.as_ref().filter(|_| query.parent.is_none());
        let rival = rival.and_then(|assignment| policy.strategy(assignment.rival.as_deref()?));
        drop(assigning);

        let mut serving = Serving { strategy: strategy.name.clone(), ..Serving::default() };
        let is_plain =
            !query.fresh && rival.is_none() && query.walk.is_none() && query.focus.is_none();
        let (mut page, mut shared_lacks) = (Page::default(), Vec::new());
        if is_plain && self.viewer.presence == Presence::default() && self.view.topic.version > 0 {
            let key = PageKey {
                head: self.head_key(query.parent.as_ref(), false, &strategy),
                chosen,
                page_size: query.page_size,
                reply_preview: query.reply_preview,
                reply_strategy: query.reply_strategy.clone(),
                include_text: query.include_text,
            };
            let make = || async { Ok(self.list(query, strategies, None, chosen).await?.0) };
            (page.shared, shared_lacks) =
                self.rerank.first_pages.get(self, &key, strategies, make).await?;
        } else {
            (page.own, [serving.control_picks, serving.challenger_picks]) =
                Box::pin(self.list(query, strategies, rival, chosen)).await?;
        }

        if let Some(assignment) = &assignment {
            serving.experiment.clone_from(&assignment.experiment);
            serving.interleaved = assignment.rival.is_some();
            (serving.arm, serving.revision) = (assignment.arm as u32, self.revision.number);
        }
        page.own.serving_id = serving.id();
        page.own.assignment = assignment.map(present::assignment);
        let store = self.recency.lacks_store().then(|| "store".to_owned());
        page.own.degraded.extend(store);
        for part in page.own.degraded.iter().chain(&shared_lacks) {
            metrics::counter!("upthread_degraded_answers_total", "part" => part.clone())
                .increment(1);
        }
        Ok(page)
    }

    async fn list(
        &self,
        query: &Query,
        [strategy, reply_strategy]: [&Arc<Strategy>; 2],
        rival: Option<&Arc<Strategy>>,
        chosen: bool,
    ) -> Result<(v1::ListCommentsResponse, Credits), Status> {
        let flat = query.walk.as_ref().map_or(strategy.flat, |walk| walk.flat);
        let head = self.head(query.parent.as_ref(), flat, strategy).await?;

        let mut walk = Walk { chosen, flat, ..query.walk.clone().unwrap_or_default() };
        walk.needs_fresh |= self.viewer.presence.has_private;
        walk.turn_to(&head.strategy, head.view.topic.version);
        let mut path = Vec::new();
        if let Some(focus) = &query.focus {
            path = Box::pin(self.path_to(&head, focus)).await?;
        }
        let (first, size) = (path.first().cloned(), query.page_size);
        let (selection, credits) = match rival {
            None => (self.select(&head, &mut walk, first, size).await?, Credits::default()),
            Some(rival) => {
                Box::pin(async {
                    let rival = self.head(None, flat, rival).await?;
                    self.interleave([&head, &rival], &mut walk, first, size).await
                })
                .await?
            }
        };

        let replies = Replies {
            strategy: reply_strategy,
            chosen: chosen || query.reply_strategy.is_some(),
            flat,
            preview: query.reply_preview,
        };
        let entries = self
            .attach(&head, selection.page, &path, &replies)
            .instrument(debug_span!("attach"))
            .await?;
        let page = v1::ListCommentsResponse {
            comments: self
                .present(entries, query.include_text)
                .instrument(debug_span!("present"))
                .await?,
            next_page_token: if selection.is_last {
                String::new()
            } else {
                walk.into_token(&head.list)
            },
            total_size: head.size as i32,
            strategy: head.strategy.name.clone(),
            strategy_version: head.strategy.version.clone(),
            degraded: self.degraded(),
            ..Default::default()
        };
        Ok((page, credits))
    }

    pub async fn head(
        &self,
        parent: Option<&CommentId>,
        flat: bool,
        strategy: &Arc<Strategy>,
    ) -> Result<Arc<Head>> {
        let (Rerank { indexer, views, heads, .. }, topic) = (self.rerank, &self.view.topic.id);
        if self.view.topic.version == 0 {
            return Box::pin(Head::load(indexer, &self.view, None, false, strategy))
                .await
                .map(Arc::new);
        }
        let key = self.head_key(parent, flat, strategy);
        // From the newest view there is, so that the head will do for the callers waiting behind.
        let load = || async {
            let view = views.get(topic, self.recency).await?;
            Head::load(indexer, &view, parent, flat, strategy)
                .instrument(debug_span!("load_head"))
                .await
        };
        let head = heads.get(&key, |head| self.recency.accepts(head.view.moment()), load).await?;
        let mut sources = self.sources.lock();
        sources.oldest = sources.oldest.min(head.view.moment());
        sources.lacks_index |= head.lacks_index;
        Ok(head)
    }

    fn head_key(&self, parent: Option<&CommentId>, flat: bool, strategy: &Strategy) -> HeadKey {
        let (topic, flat) = (self.view.topic.id.clone(), flat && parent.is_some());
        (topic, parent.cloned(), flat, strategy.name.clone(), self.revision.number)
    }

    pub fn oldest_source(&self) -> Moment {
        self.sources.lock().oldest
    }

    pub fn note_index_lacking(&self, lacking: bool) {
        self.sources.lock().lacks_index |= lacking;
    }

    pub fn note_model_lacking(&self, lacking: bool) {
        if lacking {
            self.sources.lock().lacks_model = true;
        }
    }

    pub fn degraded(&self) -> Vec<String> {
        let Sources { lacks_index, lacks_model, .. } = *self.sources.lock();
        let lacking = [("index", lacks_index), ("model", lacks_model)]
            .into_iter()
            .filter(|(_, lacks)| *lacks);
        lacking.map(|(name, _)| name.to_owned()).collect()
    }
}
