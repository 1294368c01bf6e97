use std::time::{Duration, Instant};

use tokio::runtime::Handle;

const WINDOW: Duration = Duration::from_millis(100);

/// Of the time of all the runtime's threads. Past it, requests begin to wait for each other.
const BUSY_SHARE: f64 = 0.4;

/// Whether the process has been busy lately.
pub(super) struct Load {
    measured: Instant,
    worked: Duration,
    is_high: bool,
}

impl Load {
    pub fn new() -> Self {
        Self { measured: Instant::now(), worked: worked(), is_high: false }
    }

    pub fn is_high(&mut self) -> bool {
        let span = self.measured.elapsed();
        if span >= WINDOW {
            let (before, now) = (self.worked, Self::new());
            let share = now.worked.saturating_sub(before).div_duration_f64(span);
            *self = Self { is_high: share > BUSY_SHARE, ..now };
        }
        self.is_high
    }
}

/// How long the average thread has been busy since the process started.
fn worked() -> Duration {
    let metrics = Handle::current().metrics();
    let threads = 0..metrics.num_workers();
    threads.clone().map(|thread| metrics.worker_total_busy_duration(thread)).sum::<Duration>()
        / threads.len() as u32
}
