use std::{
    convert::Infallible,
    time::{Duration, SystemTime},
};

use rdkafka::message::OwnedMessage;
use tokio::time::sleep;

use super::decode::timestamp;

const INTERVAL: Duration = Duration::from_secs(1);

/// Keeps the gauge at the age of the batch's oldest message, so that it climbs during a stall.
pub(super) async fn report(batch: &[OwnedMessage]) -> Infallible {
    let oldest = batch.iter().filter_map(timestamp).min();
    loop {
        let age = oldest.and_then(|time| SystemTime::now().duration_since(time).ok());
        metrics::gauge!("upthread_kafka_lag_seconds").set(age.unwrap_or_default());
        sleep(INTERVAL).await;
    }
}
