//! Copies bad messages to the dead-letter topic, with headers that say why.

use std::time::Duration;

use futures_util::future::join_all;
use rdkafka::{
    Message,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    message::{Header, OwnedMessage},
    producer::{FutureProducer, FutureRecord, Producer},
};
use tokio::{sync::Mutex, task::spawn_blocking, time::sleep};
use upthread_domain::event::Rejection;

use super::{Config, ConfigError, backoff::retry, client_log::ClientLog};

/// A cause may quote the message.
const MAX_CAUSE_CHARS: usize = 1000;

const PROBE_INTERVAL: Duration = Duration::from_secs(2);

type Letter<'a> = (&'a OwnedMessage, &'a Rejection);

pub(super) struct DeadLetters {
    producer: FutureProducer<ClientLog>,
    topic: String,
}

impl DeadLetters {
    pub fn open(config: &Config) -> Result<Self, ConfigError> {
        let producer = config.client(&[
            ("acks", "all"),
            ("message.timeout.ms", "30000"),
            // What the consumer can receive must fit, and it may have come compressed.
            ("message.max.bytes", "101000000"),
            ("compression.codec", "lz4"),
        ])?;
        Ok(Self { producer, topic: config.dead_letter_topic.clone() })
    }

    /// Returns once the brokers have acknowledged every one.
    pub async fn deliver(&self, letters: Vec<Letter<'_>>) {
        // Each attempt sends only those that have failed so far.
        let waiting = Mutex::new(letters);
        let attempt = || async {
            let mut waiting = waiting.lock().await;
            let sends: Vec<_> = waiting.iter().map(|letter| self.send(*letter, true)).collect();
            let (results, mut failure) = (join_all(sends).await, None);
            for (letter, result) in std::mem::take(&mut *waiting).into_iter().zip(results) {
                let result = match result {
                    Err(error) if is_final(&error) => self.send_alone(letter).await,
                    other => other,
                };
                if let Err(error) = result {
                    failure.get_or_insert(format!(
                        "{} to {}: {error}",
                        origin(letter.0),
                        self.topic
                    ));
                    waiting.push(letter);
                }
            }
            failure.map_or(Ok(()), Err)
        };
        retry("sending dead letters", attempt).await;
    }

    /// Keeps a gauge of whether any broker answers. The consumer can't tell that from an idle topic.
    pub fn watch_brokers(&self) -> impl Future<Output = ()> + use<> {
        let (producer, topic) = (self.producer.clone(), self.topic.clone());
        async move {
            loop {
                let (producer, topic) = (producer.clone(), topic.clone());
                let ask = move || producer.client().fetch_metadata(Some(&topic), PROBE_INTERVAL);
                let is_up = spawn_blocking(move || ask().is_ok()).await.unwrap_or(false);
                metrics::gauge!("upthread_kafka_up").set(u8::from(is_up));
                sleep(PROBE_INTERVAL).await;
            }
        }
    }

    /// A broker refuses a whole batch for one message, so this one may not be at fault.
    async fn send_alone(&self, letter: Letter<'_>) -> KafkaResult<()> {
        match self.send(letter, true).await {
            Err(error) if is_final(&error) => {
                tracing::warn!(%error, origin = origin(letter.0), "Kafka: a dead letter goes without its message");
                self.send(letter, false).await
            }
            other => other,
        }
    }

    async fn send(&self, (message, rejection): Letter<'_>, is_whole: bool) -> KafkaResult<()> {
        let (Rejection { field, cause }, origin) = (rejection, origin(message));
        let added = [
            ("upthread-cause", &format!("{field} {cause:.MAX_CAUSE_CHARS$}")),
            ("upthread-field", &field.to_string()),
            ("upthread-origin", &origin),
        ];
        let copied = Some(message).filter(|_| is_whole);
        let mut headers = copied.and_then(Message::headers).cloned().unwrap_or_default();
        for (key, value) in added {
            headers = headers.insert(Header { key, value: Some(value) });
        }
        let record = FutureRecord {
            topic: &self.topic,
            partition: None,
            // A compacted topic refuses a message with no key, and drops one with no value.
            key: copied.map_or(Some(origin.as_bytes()), Message::key),
            payload: copied.map_or(Some(&[][..]), Message::payload),
            timestamp: copied.and_then(|one| one.timestamp().to_millis()).filter(|at| *at > 0),
            headers: Some(headers),
        };
        self.producer.send(record, Duration::ZERO).await.map(drop).map_err(|(error, _)| error)
    }
}

/// Whether the message itself is refused, so that to send it again is no use.
fn is_final(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::*;
    matches!(
        error.rdkafka_error_code(),
        Some(
            MessageSizeTooLarge
                | MessageBatchTooLarge
                | InvalidMessageSize
                | InvalidMessage
                | InvalidRecord
                | InvalidTimestamp
                | PolicyViolation
        )
    )
}

fn origin(message: &OwnedMessage) -> String {
    format!("{}:{}:{}", message.topic(), message.partition(), message.offset())
}
