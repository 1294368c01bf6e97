use std::{fmt::Display, time::Duration};

use backon::{ExponentialBuilder, Retryable};

/// Jitter lengthens a wait by up to as much again, so the longest is five seconds.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_millis(2500))
    .with_jitter()
    .without_max_times();

/// Never gives up, since moving on would lose events.
pub(super) async fn retry<T, E: Display, F: Future<Output = Result<T, E>>>(
    doing: &str,
    mut attempt: impl FnMut() -> F,
) -> T {
    let warn = |error: &E, wait: Duration| {
        tracing::warn!(%error, ?wait, "Kafka: {doing} failed, and will be tried again");
    };
    loop {
        if let Ok(value) = (&mut attempt).retry(BACKOFF).notify(warn).await {
            return value;
        }
    }
}
