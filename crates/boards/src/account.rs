//! What users spend and are tipped, and how that adds up.

use std::fmt;

use upthread_domain::{EventId, Time, UserId};

use crate::Total;

/// Points in millionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(pub(crate) i64);

impl Amount {
    pub fn of(points: f64) -> Self {
        Self((points * 1e6).round() as i64)
    }

    pub fn points(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// Whether one spend may be of this size.
    pub fn is_spendable(self) -> bool {
        self.0 > 0 && self <= Self::of(Total::MOST)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.points().fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spend {
    pub user: UserId,
    pub request: EventId,
    pub at: Time,
    /// Random. It orders the spends of one time, so that a page token names no user.
    pub serial: i64,
    pub amount: Amount,
    pub reason: String,
    /// Set for a tip, until that user is erased.
    pub recipient: Option<UserId>,
    pub refunded: Time,
    pub refund_reason: String,
    /// A tip that gives nothing, because its giver is banned. It costs them all the same.
    pub is_void: bool,
    /// A tip whose recipient is erased. They may have passed it on, so it can't be refunded.
    pub is_orphaned: bool,
}

impl Spend {
    pub(crate) fn users(&self) -> impl Iterator<Item = &UserId> {
        [&self.user].into_iter().chain(&self.recipient)
    }

    /// What it adds to each user's sums.
    pub(crate) fn effects(&self) -> impl Iterator<Item = (&UserId, Sums)> {
        let cost = (&self.user, Sums { spent: self.amount, ..Sums::default() });
        let recipient = self.recipient.as_ref().filter(|_| !self.is_void);
        let gift = recipient.map(|user| (user, Sums { received: self.amount, ..Sums::default() }));
        [cost].into_iter().chain(gift).filter(|_| !self.refunded.has_happened())
    }
}

/// What one user has spent, and received in tips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sums {
    pub spent: Amount,
    pub received: Amount,
}

impl Sums {
    pub fn balance(self, earned: Amount) -> Amount {
        Amount(earned.0.saturating_add(self.received.0.saturating_sub(self.spent.0)))
    }

    /// `sign` is 1 or -1.
    pub(crate) fn add(&mut self, other: Self, sign: i64) {
        let add =
            |sum: Amount, more: Amount| Amount(sum.0.saturating_add(more.0.saturating_mul(sign)));
        *self = Self {
            spent: add(self.spent, other.spent),
            received: add(self.received, other.received),
        };
    }

    /// Whether a sum has stopped at the largest number, and so is no longer exact.
    pub(crate) fn is_full(self) -> bool {
        self.spent.max(self.received) == Amount(i64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_millionth_to_a_billion_points_can_be_spent() {
        for points in [0.0, -1.0, 4e-7, 1e9 + 0.001, 1e300, f64::INFINITY, f64::NAN] {
            assert!(!Amount::of(points).is_spendable(), "{points}");
        }
        assert!([1e-6, 0.1, 1e9].map(Amount::of).iter().all(|amount| amount.is_spendable()));
    }

    #[test]
    fn sums_are_exact_until_they_are_full() {
        let (mut sums, spent) =
            (Sums::default(), |points| Sums { spent: Amount::of(points), ..Sums::default() });
        (0..10).for_each(|_| sums.add(spent(0.1), 1));
        assert_eq!((sums.balance(Amount::of(1.0)), sums.is_full()), (Amount(0), false));
        (0..10_000).for_each(|_| sums.add(spent(1e9), 1));
        assert!(sums.is_full() && sums.balance(Amount::of(-1e300)) < Amount(0));
    }
}
