//! Spares callers the wait for a model that keeps failing.

use std::time::{Duration, Instant};

const FAILURES_TO_OPEN: u32 = 3;
const REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Breaker {
    failures: u32,
    /// While the breaker is open: when the pause in calls began, and how long it lasts.
    rest: Option<(Instant, Duration)>,
}

impl Breaker {
    /// Whether a call that takes up to `deadline` may start.
    pub fn admit(&mut self, deadline: Duration) -> bool {
        match self.rest {
            None => true,
            Some((since, length)) if since.elapsed() < length => false,
            Some(_) => {
                // A timer and not a flag, because a trial call that is dropped never reports.
                self.rest = Some((Instant::now(), deadline.saturating_add(REST)));
                true
            }
        }
    }

    /// Records a success, and returns whether that closed the breaker.
    pub fn succeed(&mut self) -> bool {
        std::mem::take(self).rest.is_some()
    }

    /// Records a failure, and returns whether that opened the breaker.
    pub fn fail(&mut self) -> bool {
        self.failures = self.failures.saturating_add(1);
        self.failures >= FAILURES_TO_OPEN && self.rest.replace((Instant::now(), REST)).is_none()
    }
}
