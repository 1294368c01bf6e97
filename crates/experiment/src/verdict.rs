//! When an arm is clearly better or worse than the control. The verdict, the warnings and the
//! tables all follow from that one rule, so they can't disagree.

use upthread_domain::experiment::metric::{BY_SIDE, GUARDRAILS, LIKES};

use crate::{ALPHA, Estimate, Interval, Totals};

/// With fewer, the intervals' normal approximation can't be trusted on counts that are mostly 0.
const FEWEST_READERS: u32 = 100;

const BROKEN_SPLIT_P: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    TooFewReaders {
        needed: u32,
    },
    Undecided,
    /// An arm that beats the control, or the control if it beats all the others.
    Winner(usize),
    BrokenSplit,
}

/// A challenger against the control, on one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Unclear,
    Better,
    Worse,
}

impl Finding {
    fn new(metric: &str, interval: Interval, level: f64) -> Self {
        match (interval.low > level, interval.high < level, GUARDRAILS.contains(&metric)) {
            (true, _, false) | (_, true, true) => Self::Better,
            (true, _, true) | (_, true, false) => Self::Worse,
            (false, false, _) => Self::Unclear,
        }
    }
}

impl Totals {
    pub fn verdict(&self, metric: &str, weights: &[f64]) -> Verdict {
        let challengers = match self.challengers(weights) {
            Ok(challengers) => challengers,
            Err(verdict) => return verdict,
        };
        let is = |arm: usize, finding| {
            self.compare(metric, arm, weights).is_some_and(|(found, _)| found == finding)
        };
        let sign = if GUARDRAILS.contains(&metric) { -1.0 } else { 1.0 };
        let merit = |arm: &usize| sign * self.sample(metric, *arm).mean();
        let better = challengers.iter().copied().filter(|arm| is(*arm, Finding::Better));
        match better.max_by(|a, b| merit(a).total_cmp(&merit(b))) {
            Some(best) => Verdict::Winner(best),
            None if challengers.iter().all(|arm| is(*arm, Finding::Worse)) => Verdict::Winner(0),
            None => Verdict::Undecided,
        }
    }

    /// With the interval of the difference between the means. `None` if the arms can't be judged.
    pub(crate) fn compare(
        &self,
        metric: &str,
        arm: usize,
        weights: &[f64],
    ) -> Option<(Finding, Interval)> {
        let challengers = self.challengers(weights).ok().filter(|all| all.contains(&arm))?;
        // Each challenger is one more chance of a false winner.
        let alpha = ALPHA / challengers.len() as f64;
        let (control, arm) = (self.sample(metric, 0), self.sample(metric, arm));
        let mut interval = Estimate::difference(control, arm)?.any_time(alpha);
        // The lift's own interval is the wider for an arm that is ahead, and too narrow for one behind.
        if let Some(lift) = Estimate::lift(control, arm).map(|lift| lift.any_time(alpha)) {
            interval.low = interval.low.min(lift.low * control.mean());
            interval.high = interval.high.max(lift.high * control.mean());
        }
        Some((Finding::new(metric, interval, 0.0), interval))
    }

    /// The arms to compare with the control, or else why there are none.
    fn challengers(&self, weights: &[f64]) -> Result<Vec<usize>, Verdict> {
        if self.sample_ratio_p(weights) < BROKEN_SPLIT_P {
            return Err(Verdict::BrokenSplit);
        }
        let has_share = |arm: &usize| weights.get(*arm).is_some_and(|weight| *weight > 0.0);
        let challengers: Vec<_> = (1..self.readers.len()).filter(has_share).collect();
        if challengers.is_empty() || !has_share(&0) {
            return Err(Verdict::Undecided);
        }
        if challengers.iter().chain([&0]).any(|arm| self.readers[*arm] < FEWEST_READERS) {
            return Err(Verdict::TooFewReaders { needed: FEWEST_READERS });
        }
        Ok(challengers)
    }

    pub fn interleaved_verdict(&self) -> Verdict {
        match self.compare_sides(LIKES) {
            None => Verdict::TooFewReaders { needed: FEWEST_READERS },
            Some(Finding::Better) => Verdict::Winner(1),
            Some(Finding::Worse) => Verdict::Winner(0),
            Some(Finding::Unclear) => Verdict::Undecided,
        }
    }

    /// `None` with too few readers, or for a metric that belongs to neither side.
    pub(crate) fn compare_sides(&self, metric: &str) -> Option<Finding> {
        let can_judge = self.readers.iter().sum::<u32>() >= FEWEST_READERS
            && BY_SIDE.iter().any(|(name, _)| *name == metric);
        can_judge.then(|| Finding::new(metric, self.preference(metric).interval, 0.5))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each arm's readers, and how many in a hundred of them like one comment.
    fn verdict(arms: &[(u32, u32)]) -> Verdict {
        let mut totals = Totals::new(arms.len(), []);
        for (arm, &(readers, rate)) in arms.iter().enumerate() {
            (0..readers).for_each(|n| totals.add(arm, (n % 100 < rate).then_some(("likes", 1.0))));
        }
        totals.verdict("likes", &vec![1.0 / arms.len() as f64; arms.len()])
    }

    #[test]
    fn a_winner_needs_enough_readers_a_sound_split_and_a_clear_difference() {
        assert_eq!(verdict(&[(99, 10), (99, 90)]), Verdict::TooFewReaders { needed: 100 });
        assert_eq!(verdict(&[(1000, 10), (1200, 90)]), Verdict::BrokenSplit);
        assert_eq!(verdict(&[(1000, 30), (1000, 33)]), Verdict::Undecided);
        assert_eq!(verdict(&[(1000, 30), (1000, 45), (1000, 60)]), Verdict::Winner(2));
        assert_eq!(verdict(&[(1000, 0), (1000, 20)]), Verdict::Winner(1));
        assert_eq!(verdict(&[(1000, 30), (1000, 15)]), Verdict::Winner(0));
        assert_eq!(verdict(&[(1000, 30), (1000, 15), (1000, 30)]), Verdict::Undecided);
        assert_eq!(verdict(&[(1000, 30)]), Verdict::Undecided);
    }
}
