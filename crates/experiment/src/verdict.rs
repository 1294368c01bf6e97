//! When a report may name a winner.

use crate::{ALPHA, Estimate, Totals};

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

impl Totals {
    pub fn verdict(&self, metric: &str, weights: &[f64]) -> Verdict {
        if self.sample_ratio_p(weights) < BROKEN_SPLIT_P {
            return Verdict::BrokenSplit;
        }
        let has_share = |arm: &usize| weights.get(*arm).is_some_and(|weight| *weight > 0.0);
        let challengers: Vec<_> = (1..self.readers.len()).filter(has_share).collect();
        if challengers.is_empty() || !has_share(&0) {
            return Verdict::Undecided;
        }
        if challengers.iter().chain([&0]).any(|arm| self.readers[*arm] < FEWEST_READERS) {
            return Verdict::TooFewReaders { needed: FEWEST_READERS };
        }

        // Each challenger is one more chance of a false winner.
        let (control, alpha) = (self.sample(metric, 0), ALPHA / challengers.len() as f64);
        // The lift's interval alone is too narrow for an arm that is unlucky early on.
        let intervals = |arm: usize| {
            let arm = self.sample(metric, arm);
            let both =
                Estimate::difference(control, arm).into_iter().chain(Estimate::lift(control, arm));
            both.map(|estimate| estimate.any_time(alpha))
        };
        let better = challengers.iter().copied().filter(|arm| intervals(*arm).all(|i| i.low > 0.0));
        let mean = |arm: &usize| self.sample(metric, *arm).mean();
        match better.max_by(|a, b| mean(a).total_cmp(&mean(b))) {
            Some(best) => Verdict::Winner(best),
            None if challengers.iter().all(|arm| intervals(*arm).all(|i| i.high < 0.0)) => {
                Verdict::Winner(0)
            }
            None => Verdict::Undecided,
        }
    }

    pub fn interleaved_verdict(&self) -> Verdict {
        match self.preference().interval {
            _ if self.readers.iter().sum::<u32>() < FEWEST_READERS => {
                Verdict::TooFewReaders { needed: FEWEST_READERS }
            }
            interval if interval.low > 0.5 => Verdict::Winner(1),
            interval if interval.high < 0.5 => Verdict::Winner(0),
            _ => Verdict::Undecided,
        }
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
