use std::{fmt::Display, time::Duration};

use tokio::time::sleep;

const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Waits twice as long after each failure, up to a limit.
pub(super) struct Backoff(Duration);

impl Backoff {
    pub fn new() -> Self {
        Self(FIRST_WAIT)
    }

    pub async fn wait(&mut self, doing: &str, error: String) {
        tracing::warn!(%error, wait = ?self.0, "Kafka: {doing} failed, and will be tried again");
        sleep(self.0).await;
        self.0 = (self.0 * 2).min(LONGEST_WAIT);
    }
}

/// Never gives up, since moving on would lose events.
pub(super) async fn retry<T, E: Display, F: Future<Output = Result<T, E>>>(
    doing: &str,
    mut attempt: impl FnMut() -> F,
) -> T {
    let mut backoff = Backoff::new();
    loop {
        let error = match attempt().await {
            Ok(value) => return value,
            Err(error) => error.to_string(),
        };
        backoff.wait(doing, error).await;
    }
}
