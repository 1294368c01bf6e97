//! The order of a list: the higher score, then the older comment, then the lesser id by bytes.

use std::{cmp::Ordering, time::Duration};

use crate::{CommentId, Ordinal, Time, UserKey};

/// What an index sorts by, ascending: the negated score, so that ties fall to [`Member`]'s order.
#[derive(Clone, Copy, Debug)]
pub struct SortKey(f64);

impl SortKey {
    /// A score that is not finite comes last.
    pub fn new(score: f64, fades_from: Time, half_life: Option<Duration>) -> Self {
        // Above -log2 of the smallest float, so that the sum below is positive.
        const OFFSET: f64 = 1100.0;

        Self::from_stored(match half_life {
            _ if !score.is_finite() => f64::INFINITY,
            // The logarithm of the decayed score, less a term that all comments share at any
            // moment. It never needs a refresh, and old comments don't all round to zero.
            Some(half_life) if score != 0.0 => {
                let doublings = fades_from.unix_seconds() / half_life.as_secs_f64();
                -score.signum() * (OFFSET + score.abs().log2() + doublings)
            }
            _ => -score,
        })
    }

    pub fn from_stored(key: f64) -> Self {
        // Adding zero turns -0 into 0, which it must tie with.
        Self(key + 0.0)
    }

    pub fn stored(self) -> f64 {
        self.0
    }
}

impl Ord for SortKey {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for SortKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SortKey {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for SortKey {}

/// A comment as an index knows it. The order of the fields is the tie rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Member {
    pub created: Time,
    pub id: CommentId,
    pub ordinal: Ordinal,
}

/// The least entry is listed first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub key: SortKey,
    pub member: Member,
    /// Only an index in the process keeps these two.
    pub author: Option<UserKey>,
    pub has_replies: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);

    fn key(score: f64, day: u32) -> SortKey {
        SortKey::new(score, Time(0) + DAY * day, Some(DAY))
    }

    #[test]
    fn decayed_keys_order_as_decayed_scores_do() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut comment = || (f64::from(random.i32(-50..50)), random.u32(20_000..20_020));
        for _ in 0..5000 {
            let (a, b) = (comment(), comment());
            let decayed = |(score, day): (f64, u32)| score * 0.5_f64.powi(20_020 - day as i32);
            if decayed(a) > decayed(b) {
                assert!(key(a.0, a.1) < key(b.0, b.1), "{a:?} should lead {b:?}");
            }
        }
    }

    #[test]
    fn the_smallest_scores_keep_their_sign_under_decay() {
        assert!(key(5e-324, 0) < key(0.0, 20_000));
        assert!(key(0.0, 20_000) < key(-5e-324, 0));
    }

    #[test]
    fn a_score_that_is_not_finite_comes_last() {
        for score in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            assert!(SortKey::new(f64::MIN, Time(0), None) < SortKey::new(score, Time(0), None));
        }
    }

    #[test]
    fn both_zeros_tie() {
        assert_eq!(SortKey::new(0.0, Time(0), None), SortKey::new(-0.0, Time(0), None));
    }
}
