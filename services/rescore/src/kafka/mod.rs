//! Reads events from Kafka, a batch at a time. A batch's offsets are released for commit only once
//! each of its messages is in SQL or in the dead-letter topic.

mod backoff;
mod calls;
mod client_log;
mod config;
mod consumer;
mod dead_letters;
mod decode;
mod lag;
mod write;

use std::time::Duration;

use backoff::retry;
pub use config::{Config, ConfigError};
use consumer::BatchConsumer;
use dead_letters::DeadLetters;
pub use decode::Format;
use rdkafka::message::OwnedMessage;
use tokio::{task::block_in_place, time::sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::Rescore;

/// For the batch under way at a stop. One that is given up is delivered again.
const FINISHING_TIME: Duration = Duration::from_secs(3);

/// The pause after an error that the client can't recover from.
const REOPENING_WAIT: Duration = Duration::from_secs(5);

/// Joins the consumer group, without waiting for a broker, and reads until `stop` is cancelled.
pub fn start(
    config: Config,
    rescore: Rescore,
    tasks: &TaskTracker,
    stop: &CancellationToken,
) -> Result<(), ConfigError> {
    config.check()?;
    let (dead_letters, consumer) = (DeadLetters::open(&config)?, BatchConsumer::open(&config)?);
    tracing::info!(topic = config.topic, group = config.group, "reading events from Kafka");
    tasks.spawn(stop.clone().run_until_cancelled_owned(dead_letters.watch_brokers()));
    let producers = rescore.producers.clone();
    let reader = Reader { config, rescore, dead_letters, stop: stop.clone() };
    tasks.spawn(producers.track_future(reader.run(consumer)));
    Ok(())
}

struct Reader {
    config: Config,
    rescore: Rescore,
    dead_letters: DeadLetters,
    stop: CancellationToken,
}

impl Reader {
    async fn run(self, mut consumer: BatchConsumer) {
        loop {
            self.read(&consumer).await;
            consumer.close().await;
            let reopen = async {
                sleep(REOPENING_WAIT).await;
                retry("opening the consumer", || async { BatchConsumer::open(&self.config) }).await
            };
            let Some(reopened) = self.stop.run_until_cancelled(reopen).await else { return };
            consumer = reopened;
        }
    }

    /// Ends at a stop or a fatal error. It never goes past a batch that is not settled.
    async fn read(&self, consumer: &BatchConsumer) {
        while let Some(Some(batch)) = self.stop.run_until_cancelled(consumer.next_batch()).await {
            let out_of_time = async {
                self.stop.cancelled().await;
                sleep(FINISHING_TIME).await;
            };
            tokio::select! {
                biased;
                never = lag::report(&batch) => match never {},
                () = self.settle(&batch) => consumer.mark_done(&batch),
                () = out_of_time => return,
            }
        }
    }

    async fn settle(&self, batch: &[OwnedMessage]) {
        if batch.is_empty() {
            return;
        }
        let (calls, mut rejected) = block_in_place(|| calls::prepare(batch, self.config.format));
        for call in calls {
            let events = call.events.len();
            let rejections = write::settle(&self.rescore, call.events).await;
            count("accepted", events - rejections.len());
            rejected.extend(rejections);
        }
        rejected.sort_by_key(|(place, _)| *place);
        let letters = rejected.iter().map(|(place, why)| (&batch[*place], why)).collect();
        self.dead_letters.deliver(letters).await;
        count("dead_letter", rejected.len());
    }
}

fn count(outcome: &'static str, messages: usize) {
    metrics::counter!("upthread_kafka_messages_total", "outcome" => outcome)
        .increment(messages as u64);
}
