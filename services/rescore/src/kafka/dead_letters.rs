//! Copies bad messages to the dead-letter topic, with headers that say why.

use std::time::Duration;

use futures_util::future::join_all;
use rdkafka::{
    Message,
    error::KafkaResult,
    message::{Header, OwnedMessage},
    producer::{FutureProducer, FutureRecord},
};
use tokio::sync::Mutex;
use upthread_domain::event::Rejection;

use super::{Config, ConfigError, backoff::retry, client_log::ClientLog};

/// A cause may quote the message.
const MAX_CAUSE_CHARS: usize = 1000;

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
            let sends: Vec<_> = waiting.iter().map(|letter| self.send(*letter)).collect();
            let (mut results, mut failure) = (join_all(sends).await.into_iter(), None);
            waiting.retain(|(message, _)| {
                let Some(Err(error)) = results.next() else { return false };
                failure.get_or_insert_with(|| {
                    format!("{} to {}: {error}", origin(message), self.topic)
                });
                true
            });
            failure.map_or(Ok(()), Err)
        };
        retry("sending dead letters", attempt).await;
    }

    async fn send(&self, (message, rejection): Letter<'_>) -> KafkaResult<()> {
        let Rejection { field, cause } = rejection;
        let added = [
            ("upthread-cause", format!("{field} {cause:.MAX_CAUSE_CHARS$}")),
            ("upthread-field", field.to_string()),
            ("upthread-origin", origin(message)),
        ];
        let mut headers = message.headers().cloned().unwrap_or_default();
        for (key, value) in &added {
            headers = headers.insert(Header { key, value: Some(value) });
        }
        let record = FutureRecord {
            topic: &self.topic,
            partition: None,
            key: message.key(),
            payload: message.payload(),
            timestamp: message.timestamp().to_millis().filter(|millis| *millis > 0),
            headers: Some(headers),
        };
        self.producer.send(record, Duration::ZERO).await.map(drop).map_err(|(error, _)| error)
    }
}

fn origin(message: &OwnedMessage) -> String {
    format!("{}:{}:{}", message.topic(), message.partition(), message.offset())
}
