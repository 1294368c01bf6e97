//! The rescore role: takes events in, and rescores the comments that they touch.

mod counts;
mod ingest;
mod jobs;
#[cfg(feature = "kafka")]
pub mod kafka;
mod moderation;
mod receipt;
mod retention;
mod transaction;
mod validate;

use std::{collections::BTreeMap, sync::Arc, time::SystemTime};

use counts::Merger;
use ingest::Ingest;
use jobs::Jobs;
use prost::Message;
use receipt::Receipts;
pub use retention::Retention;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid};
use upthread_boards::{BoardStore, github::Delivery};
use upthread_domain::{
    Comment, CommentId, TopicId,
    event::{Kind, Outcome, Rejection},
};
use upthread_experiment::ExperimentStore;
use upthread_indexer::Indexer;
use upthread_jobs::Queue;
use upthread_moderation::Moderation;
use upthread_policy::LivePolicy;
use upthread_proto::{
    MAX_PUBLISH_EVENTS, Publication, served::rescore_service_server::RescoreService, v1,
};
use upthread_scoring::{Batch, Scorer};
use upthread_store::Store;

/// The limit for all the exposures of one call.
const MAX_EXPOSED_COMMENTS: usize = 250_000;

/// Texts are normalised and weighed as they come in, which for more would keep other tasks waiting.
const VALIDATED_IN_PLACE_BYTES: usize = 16 << 10;

/// What the role works with. Cheap to clone.
#[derive(Clone)]
pub struct Dependencies {
    pub store: Store,
    pub queue: Queue,
    pub boards: BoardStore,
    pub experiments: ExperimentStore,
    pub policy: LivePolicy,
    pub scorer: Scorer,
    pub indexer: Indexer,
}

impl Dependencies {
    fn moderation(&self) -> Moderation {
        Moderation::new(self.store.clone(), self.policy.clone())
    }
}

/// What came of one call's events.
struct Accepted {
    /// Each rejected event, with its index in the call.
    rejected: Vec<(i32, Rejection)>,
    superseded: i32,
}

#[derive(Clone)]
pub struct Rescore {
    deps: Dependencies,
    ingest: Ingest,
    receipts: Arc<Receipts>,
    /// The tasks that may still write after a stop.
    producers: TaskTracker,
}

impl Rescore {
    /// Once `stop` is cancelled, the tasks finish the events that they have accepted, and end.
    pub fn start(
        deps: Dependencies,
        retention: Retention,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let (producers, stop_writers) = (TaskTracker::new(), CancellationToken::new());
        let ingest = Ingest::start(&deps, retention.event_ids, tasks, &stop_writers);
        let merger = Merger { deps: deps.clone(), follow_up: ingest.follow_up.clone() };
        tasks.spawn(stop.clone().run_until_cancelled_owned(merger.clone().run()));
        Jobs { deps: deps.clone(), ingest: ingest.clone(), merger }.start(&producers, stop);
        tasks.spawn(
            stop.clone().run_until_cancelled_owned(retention.run(deps.clone(), ingest.clone())),
        );
        let rescore = Self { deps, ingest, receipts: Arc::default(), producers };
        tasks.spawn(rescore.stop_in_order(stop.clone(), stop_writers));
        rescore
    }

    /// Jobs and Kafka finish through the writers, so those must outlast them.
    fn stop_in_order(
        &self,
        stop: CancellationToken,
        stop_writers: CancellationToken,
    ) -> impl Future<Output = ()> + use<> {
        let producers = self.producers.clone();
        async move {
            stop.cancelled().await;
            producers.close();
            producers.wait().await;
            stop_writers.cancel();
        }
    }

    /// Returns the action that was awarded, if the delivery earns one.
    pub async fn github(
        &self,
        secret: &str,
        delivery: Delivery<'_>,
    ) -> Result<Option<&'static str>, Status> {
        let boards = self.deps.policy.current().policy.boards().cloned();
        let Some((action, event)) = delivery.award(secret, boards.as_deref())? else {
            return Ok(None);
        };
        match self.accept(vec![event], 0).await?.rejected.pop() {
            Some((_, Rejection { field, cause })) => {
                Err(Status::invalid_argument(format!("{field} {cause}")))
            }
            None => Ok(Some(action)),
        }
    }

    /// Validates and writes one call's events, and returns once the valid ones are on disk.
    async fn accept(&self, sent: Vec<v1::Event>, bytes: usize) -> Result<Accepted, Error> {
        let count = sent.len();
        let room = self.ingest.reserve(count, sent.iter().map(id_and_signal_count).sum(), bytes)?;
        let (mut events, mut indexes, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
        let received = sent.into_iter().zip(self.receipts.issue(count, SystemTime::now().into()));
        let revision = self.deps.policy.current();
        let validate = || {
            for (index, (event, received)) in (0..).zip(received) {
                // A follower may pass on all of another server's feed. Each works its own badges out.
                if matches!(event.kind, Some(v1::event::Kind::Badge(_))) {
                    continue;
                }
                match validate::event(event, received, &revision.policy) {
                    Ok(mut event) => {
                        event.origin = self.deps.store.database().hash_key().origin(event.origin);
                        events.push(event);
                        indexes.push(index);
                    }
                    Err(rejection) => rejected.push((index, rejection)),
                }
            }
        };
        if bytes > VALIDATED_IN_PLACE_BYTES {
            tokio::task::block_in_place(validate)
        } else {
            validate()
        }

        let mut superseded = 0;
        for (index, outcome) in indexes.into_iter().zip(self.ingest.write(events, room).await?) {
            match outcome {
                Outcome::Applied | Outcome::Repeated => {}
                Outcome::Superseded => superseded += 1,
                Outcome::Rejected(rejection) => rejected.push((index, rejection)),
            }
        }
        rejected.sort_by_key(|(index, _)| *index);
        for (outcome, count) in [("accepted", count - rejected.len()), ("rejected", rejected.len())]
        {
            metrics::counter!("upthread_events_total", "outcome" => outcome)
                .increment(count as u64);
        }
        Ok(Accepted { rejected, superseded })
    }

    /// `None` if there is no such comment.
    async fn rescore(
        &self,
        topic: TopicId,
        id: CommentId,
    ) -> Result<Option<BTreeMap<String, f64>>, Error> {
        let Dependencies { store, policy, scorer, .. } = &self.deps;
        if !store.comment(&topic, &id).await?.as_ref().is_some_and(Comment::exists) {
            return Ok(None);
        }
        // It goes through a write, like anything else that may change an index.
        self.ingest.apply([(topic.clone(), Kind::Rescore { comment: id.clone() })]).await?;

        let comments = store.comments(&topic, &[id]).await?;
        let (topic, now) = (Arc::new(store.topic(&topic).await?), SystemTime::now().into());
        let mut scores = BTreeMap::new();
        for strategy in policy.current().policy.strategies() {
            let batch = Batch { topic: topic.clone(), comments: comments.clone(), as_of: now };
            for scored in scorer.score(batch, strategy).await? {
                scores.insert(strategy.name.to_string(), scored.score.shown(strategy, now));
            }
        }
        Ok(Some(scores))
    }
}

#[tonic::async_trait]
impl RescoreService for Rescore {
    async fn publish(
        &self,
        request: Request<Publication>,
    ) -> Result<Response<v1::PublishResponse>, Status> {
        let bytes = request.get_ref().encoded_len();
        let request = v1::PublishRequest {
            events: request.into_inner().into_events().map_err(invalid("events"))?,
        };
        let count = request.events.len();
        check_counts(&request.events)?;

        let Accepted { rejected, superseded } = self.accept(request.events, bytes).await?;
        let accepted = (count - rejected.len()) as i32;
        let rejections = rejected.into_iter().map(|(index, rejection)| v1::Rejection {
            index,
            message: format!("{} {}", rejection.field, rejection.cause),
            field: rejection.field.to_owned(),
        });
        Ok(Response::new(v1::PublishResponse {
            accepted,
            rejections: rejections.collect(),
            superseded,
        }))
    }

    async fn rescore_comment(
        &self,
        request: Request<v1::RescoreCommentRequest>,
    ) -> Result<Response<v1::RescoreCommentResponse>, Status> {
        let v1::RescoreCommentRequest { topic_id, comment_id } = request.into_inner();
        let topic = TopicId::new(&topic_id).map_err(invalid("topic_id"))?;
        let comment = CommentId::new(&comment_id).map_err(invalid("comment_id"))?;
        let scores = self.rescore(topic, comment).await?.ok_or_else(|| {
            Status::not_found(format!("topic {topic_id:?} has no comment {comment_id:?}"))
        })?;
        Ok(Response::new(v1::RescoreCommentResponse { scores }))
    }
}

fn check_counts(events: &[v1::Event]) -> Result<(), Status> {
    let cause = match (events.len(), events.iter().map(exposed_comments).sum::<usize>()) {
        (count, _) if count > MAX_PUBLISH_EVENTS => {
            format!("has {count}; the limit is {MAX_PUBLISH_EVENTS}")
        }
        (_, count) if count > MAX_EXPOSED_COMMENTS => {
            format!("has exposures of {count} comments; the limit is {MAX_EXPOSED_COMMENTS}")
        }
        _ => return Ok(()),
    };
    Err(invalid("events")(cause))
}

fn exposed_comments(event: &v1::Event) -> usize {
    match &event.kind {
        Some(v1::event::Kind::Exposure(exposure)) => exposure.comment_ids.len(),
        _ => 0,
    }
}

/// How many comment ids and signals the event lists.
fn id_and_signal_count(event: &v1::Event) -> usize {
    use v1::event::Kind;
    match &event.kind {
        Some(Kind::Signals(v1::SignalsEvent { values: signals, .. }))
        | Some(Kind::Topic(v1::TopicEvent { signals, .. }))
        | Some(Kind::User(v1::UserEvent { signals, .. }))
        | Some(Kind::Award(v1::AwardEvent { signals, .. })) => signals.len(),
        Some(Kind::Exposure(exposure)) => exposure.comment_ids.len(),
        Some(Kind::History(history)) => history.text.as_ref().map_or(0, |text| text.edits.len()),
        Some(
            Kind::Comment(_)
            | Kind::Vote(_)
            | Kind::Tally(_)
            | Kind::Status(_)
            | Kind::Pin(_)
            | Kind::Purge(_)
            | Kind::Report(_)
            | Kind::Relation(_)
            | Kind::View(_)
            | Kind::Badge(_),
        )
        | None => 0,
    }
}
