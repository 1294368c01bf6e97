//! What a user has earned in all, whatever boards there are.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Earnings {
    /// After caps, and with adjustments.
    pub points: f64,
    /// By rule, how many of their lines earn something before caps.
    pub counts: BTreeMap<String, u64>,
}

impl Earnings {
    /// Counts one of their weeks as `new` instead of as `old`.
    pub(crate) fn replace(&mut self, old: &Self, new: &Self) {
        self.points = crate::Total::round(self.points - old.points + new.points);
        for (rule, count) in &new.counts {
            *self.counts.entry(rule.clone()).or_default() += count;
        }
        self.counts.retain(|rule, count| {
            *count = count.saturating_sub(old.counts.get(rule).copied().unwrap_or(0));
            *count > 0
        });
    }
}
