//! The member of the consumer group: hands out batches, and commits those that are done.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
    time::Duration,
};

use futures_util::FutureExt;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{Consumer, StreamConsumer},
    error::{KafkaError, KafkaResult},
    message::{Headers, OwnedMessage},
};
use tokio::{sync::oneshot, time::timeout};
use upthread_proto::MAX_PUBLISH_EVENTS;

use super::{
    Config, ConfigError,
    client_log::{ClientLog, is_lost_connection},
};

/// A batch ends with the message that takes it past this.
const BATCH_BYTES: usize = 4 << 20;

/// About what a header takes in memory beyond its name and value.
const HEADER_BYTES: usize = 64;

const IDLE_AFTER: Duration = Duration::from_secs(1);
const CLOSING_TIME: Duration = Duration::from_secs(5);

pub(super) struct BatchConsumer {
    consumer: StreamConsumer<ClientLog>,
    topic: String,
}

impl BatchConsumer {
    pub fn open(config: &Config) -> Result<Self, ConfigError> {
        let consumer: StreamConsumer<ClientLog> = config.client(&[
            ("group.id", &config.group),
            // The client commits only what `mark_done` has stored: on this timer, before it gives
            // up a partition, and when it closes.
            ("enable.auto.offset.store", "false"),
            ("enable.auto.commit", "true"),
            ("auto.commit.interval.ms", "1000"),
            ("auto.offset.reset", "earliest"),
            ("queued.max.messages.kbytes", "16384"),
            // The default of a second would leave the writers idle once that queue has filled.
            ("fetch.queue.backoff.ms", "20"),
        ])?;
        consumer
            .subscribe(&[&config.topic])
            .map_err(|error| ConfigError::Client(error.to_string()))?;
        Ok(Self { consumer, topic: config.topic.clone() })
    }

    /// The messages that have arrived, which is none if the topic is idle. `None` after a fatal
    /// error. It waits only for the first, so cancelling it drops no message.
    pub async fn next_batch(&self) -> Option<Vec<OwnedMessage>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        let mut next = timeout(IDLE_AFTER, self.consumer.recv()).await.ok();
        while let Some(received) = next {
            match received {
                Ok(message) => {
                    bytes += size(&message);
                    batch.push(message.detach());
                }
                Err(error @ KafkaError::MessageConsumptionFatal(_)) => {
                    tracing::error!(%error, "Kafka: the consumer failed, and will be replaced");
                    return None;
                }
                Err(error) if is_lost_connection(&error) => break,
                Err(error) => {
                    tracing::warn!(%error, topic = self.topic, "Kafka: reading failed");
                    break;
                }
            }
            let has_room = batch.len() < MAX_PUBLISH_EVENTS && bytes < BATCH_BYTES;
            next = has_room.then(|| self.consumer.recv().now_or_never()).flatten();
        }
        Some(batch)
    }

    /// Lets the batch's offsets be committed. That is refused for a partition that has moved, whose
    /// new owner reads the messages again.
    pub fn mark_done(&self, batch: &[OwnedMessage]) {
        if !batch.is_empty()
            && let Err(error) = self.store_offsets(batch)
        {
            tracing::info!(%error, "Kafka: a finished batch will be delivered again");
        }
    }

    fn store_offsets(&self, batch: &[OwnedMessage]) -> KafkaResult<()> {
        let mut last = BTreeMap::new();
        last.extend(batch.iter().map(|message| (message.partition(), message.offset())));
        let mut offsets = TopicPartitionList::new();
        for (partition, offset) in last {
            offsets.add_partition_offset(&self.topic, partition, Offset::Offset(offset + 1))?;
        }
        self.consumer.store_offsets(&offsets)
    }

    /// Commits, and leaves the group.
    pub async fn close(self) {
        let (closed, wait) = oneshot::channel();
        // This blocks for long if no broker answers, and the runtime would wait at exit for one of
        // its own threads.
        let closing = thread::Builder::new().spawn(move || {
            drop(self);
            _ = closed.send(());
        });
        if closing.is_ok() && timeout(CLOSING_TIME, wait).await.is_err() {
            tracing::warn!("Kafka: no broker answered; the last messages may be delivered again");
        }
    }
}

fn size(message: &impl Message) -> usize {
    let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    let headers = || {
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        headers.map(|header| HEADER_BYTES + header.key.len() + length(header.value)).sum()
    };
    // rdkafka panics at a header name that is not UTF-8. Such a message only ends its batch.
    let headers = catch_unwind(AssertUnwindSafe(headers)).unwrap_or(BATCH_BYTES);
    length(message.key()) + length(message.payload()) + headers
}
