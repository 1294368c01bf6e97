use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use upthread_domain::Time;

/// A microsecond, which a formula's `created` can still tell apart.
const STEP_NANOS: i64 = 1000;

/// No burst takes receipts this far ahead of the clock, so the clock must have stepped back.
const MAX_LEAD_NANOS: i64 = 1_000_000_000;

/// Gives each event a time of receipt that is later than the last one's, so that comments with no
/// time of their own are dated in the order they were sent.
#[derive(Default)]
pub(crate) struct Receipts {
    next: AtomicI64,
}

impl Receipts {
    pub fn issue(&self, count: usize, Time(now): Time) -> impl Iterator<Item = Time> + use<> {
        let start = |next| if (now..now + MAX_LEAD_NANOS).contains(&next) { next } else { now };
        let length = count as i64 * STEP_NANOS;
        let (Ok(last) | Err(last)) =
            self.next.fetch_update(Relaxed, Relaxed, |next| Some(start(next) + length));
        let first = start(last);
        (first..first + length).step_by(STEP_NANOS as usize).map(Time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receipts_rise_within_a_moment_and_follow_a_clock_that_steps_back() {
        let (receipts, hour_ahead) = (Receipts::default(), 3600 * MAX_LEAD_NANOS);
        let issue = |count, now| Vec::from_iter(receipts.issue(count, Time(now)).map(|at| at.0));
        assert_eq!([issue(2, 5), issue(1, 5)].concat(), [5, 1005, 2005]);
        assert_eq!(issue(1, hour_ahead), [hour_ahead]);
        assert_eq!(issue(1, 9000), [9000]);
    }
}
