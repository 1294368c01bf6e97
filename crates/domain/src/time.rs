use std::{
    ops::{Add, Sub},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// Nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// The time of what has not happened. Every event is later.
    pub const NEVER: Self = Self(-1);

    /// Later than every event.
    pub const END: Self = Self(i64::MAX);

    /// `None` before 1970. Times past the year 2262 are all the same.
    pub fn from_unix(seconds: i64, nanos: i32) -> Option<Self> {
        let time = seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(nanos.into());
        (time >= 0).then_some(Self(time))
    }

    pub fn to_unix(self) -> (i64, i32) {
        (self.0.div_euclid(NANOS_PER_SECOND), self.0.rem_euclid(NANOS_PER_SECOND) as i32)
    }

    pub fn unix_seconds(self) -> f64 {
        let (seconds, nanos) = self.to_unix();
        seconds as f64 + f64::from(nanos) / 1e9
    }

    pub fn has_happened(self) -> bool {
        self != Self::NEVER
    }

    /// The earlier of the two, where `self` may not have happened yet.
    pub fn or_earlier(self, other: Self) -> Self {
        if self.has_happened() { self.min(other) } else { other }
    }
}

impl Default for Time {
    fn default() -> Self {
        Self::NEVER
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(0) + time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(nanos(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    /// Never before 1970.
    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(nanos(duration)).max(0))
    }
}

/// How long after the other; never negative.
impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

fn nanos(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}
