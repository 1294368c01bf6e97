use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::SystemTime,
};

use upthread_domain::Time;

/// A microsecond, which a formula's `created` can still tell apart.
const STEP_NANOS: i64 = 1000;

/// Gives each event a time of receipt that is later than the last one's, so that events with no
/// time of their own keep the order they were sent in, even if the clock steps back.
#[derive(Default)]
pub(crate) struct Receipts {
    next: AtomicI64,
}

impl Receipts {
    pub fn issue(&self, count: usize) -> impl Iterator<Item = Time> + use<> {
        let (now, count) = (Time::from(SystemTime::now()).0, count as i64);
        self.next.fetch_max(now, Ordering::Relaxed);
        let first = self.next.fetch_add(count * STEP_NANOS, Ordering::Relaxed);
        (0..count).map(move |place| Time(first + place * STEP_NANOS))
    }
}
