//! Passes on what librdkafka reports. It reports a lost broker dozens of times a second.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use rdkafka::{
    ClientContext,
    client::DefaultClientContext,
    config::RDKafkaLogLevel,
    consumer::ConsumerContext,
    error::{KafkaError, RDKafkaErrorCode},
};

const QUIET_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct ClientLog {
    last_failure: Mutex<Option<Instant>>,
}

impl ClientContext for ClientLog {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        if facility == "FAIL" {
            let mut last = self.last_failure.lock().unwrap_or_else(PoisonError::into_inner);
            if last.is_some_and(|last| last.elapsed() < QUIET_TIME) {
                return;
            }
            *last = Some(Instant::now());
        }
        DefaultClientContext.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if !is_lost_connection(&error) {
            DefaultClientContext.error(error, reason);
        }
    }
}

impl ConsumerContext for ClientLog {}

/// Such an error only repeats a `FAIL` line.
pub(super) fn is_lost_connection(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, Resolve};
    matches!(error.rdkafka_error_code(), Some(AllBrokersDown | BrokerTransportFailure | Resolve))
}
