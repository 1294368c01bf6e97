//! Whether the database answers, found out beside the calls so that none has to wait to learn it.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::{Database, DbError};

const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const PROBE_DEADLINE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Health {
    #[default]
    Up,
    /// A call is likely to fail, but would be the first to notice that it is back.
    Refusing,
    /// A call would only wait for its deadline.
    Hung,
}

impl Database {
    pub fn health(&self) -> Health {
        *self.health.borrow()
    }

    pub async fn watch_health(self) {
        loop {
            let (health, cause) = match timeout(PROBE_DEADLINE, self.probe()).await {
                Ok(Ok(())) => (Health::Up, None),
                Ok(Err(error)) => (Health::Refusing, Some(error)),
                Err(_) => (Health::Hung, Some(DbError::Timeout(PROBE_DEADLINE))),
            };
            if self.health.send_if_modified(|known| std::mem::replace(known, health) != health) {
                match cause {
                    None => tracing::info!("the {} is back", self.name),
                    Some(error) => tracing::error!(%error, "the {} is out of reach", self.name),
                }
            }
            sleep(PROBE_INTERVAL).await;
        }
    }

    /// Returns once the database is known to be out of reach.
    pub async fn outage(&self) {
        _ = self.health.subscribe().wait_for(|health| *health != Health::Up).await;
    }

    /// Gives up on the work as soon as the database is found to hang.
    pub async fn unless_hung<T, E: From<DbError>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let hang =
            async { _ = self.health.subscribe().wait_for(|health| *health == Health::Hung).await };
        tokio::select! {
            biased;
            () = hang => Err(DbError::Timeout(PROBE_DEADLINE).into()),
            result = work => result,
        }
    }
}
