//! Reads files again while the server runs.

use std::time::Duration;

use anyhow::Result;
use tokio::{task::spawn_blocking, time::sleep};

const POLL: Duration = Duration::from_millis(500);

/// Calls `reload` for ever, and logs each new reason why the last `what` stays in force.
pub async fn follow(what: &str, reload: impl Fn() -> Result<()> + Clone + Send + 'static) {
    let mut refusal = String::new();
    loop {
        sleep(POLL).await;
        match spawn_blocking(reload.clone()).await.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(()) => refusal.clear(),
            Err(error) => {
                if std::mem::replace(&mut refusal, format!("{error:#}")) != refusal {
                    tracing::error!("keeping the last {what}: {refusal}");
                }
            }
        }
    }
}
