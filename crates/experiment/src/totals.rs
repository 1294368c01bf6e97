//! All that a report needs of any number of readers, in constant space.

use std::collections::BTreeMap;

use statrs::distribution::{ChiSquared, ContinuousCDF};
use upthread_domain::experiment::metric::BY_SIDE;

use crate::{ALPHA, Estimate, Interval, Sample};

/// A site names its own award actions, so there could be any number.
const MOST_METRICS: usize = 256;

#[derive(Clone, Debug)]
pub struct Totals {
    /// The number of readers in each arm.
    pub readers: Vec<u32>,
    /// By metric, and then by arm.
    samples: BTreeMap<String, Vec<Sample>>,
    /// With interleaving, for each metric of `BY_SIDE`: the readers who gave more to each side's picks.
    favouring: [[u32; 2]; BY_SIDE.len()],
}

#[derive(Clone, Copy, Debug)]
pub struct Preference {
    pub favouring: [u32; 2],
    /// The challenger's share of those readers.
    pub share: f64,
    pub interval: Interval,
}

impl Totals {
    pub fn new<'a>(arms: usize, metrics: impl IntoIterator<Item = &'a str>) -> Self {
        let empty = |name: &str| (name.to_owned(), vec![Sample::default(); arms]);
        let samples = metrics.into_iter().map(empty).collect();
        Self { readers: vec![0; arms], samples, favouring: Default::default() }
    }

    /// Counts one reader. An outcome that is left out is 0.
    pub fn add<'a>(&mut self, arm: usize, outcomes: impl IntoIterator<Item = (&'a str, f64)>) {
        let arms = self.readers.len();
        let Some(readers) = self.readers.get_mut(arm) else { return };
        *readers += 1;
        let mut credits = [[0.0; 2]; BY_SIDE.len()];
        for (metric, value) in outcomes {
            if !self.samples.contains_key(metric) && self.samples.len() < MOST_METRICS {
                self.samples.insert(metric.to_owned(), vec![Sample::default(); arms]);
            }
            if let Some(samples) = self.samples.get_mut(metric) {
                samples[arm].sum += value;
                samples[arm].squares += value * value;
            }
            for ((_, sides), credits) in BY_SIDE.iter().zip(&mut credits) {
                if let Some(side) = sides.iter().position(|name| *name == metric) {
                    credits[side] = value;
                }
            }
        }
        for ([control, challenger], favouring) in credits.into_iter().zip(&mut self.favouring) {
            if control != challenger {
                favouring[usize::from(challenger > control)] += 1;
            }
        }
    }

    pub fn metrics(&self) -> impl Iterator<Item = &str> {
        self.samples.keys().map(String::as_str)
    }

    pub fn sample(&self, metric: &str, arm: usize) -> Sample {
        let sums = self.samples.get(metric).and_then(|samples| samples.get(arm));
        let readers = self.readers.get(arm).copied().unwrap_or(0).into();
        Sample { readers, ..sums.copied().unwrap_or_default() }
    }

    /// How likely a split at least this uneven is, if readers are split by these weights.
    pub fn sample_ratio_p(&self, weights: &[f64]) -> f64 {
        let arms = self.readers.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
        let arms: Vec<_> = arms.map(|(readers, weight)| (f64::from(*readers), *weight)).collect();
        let per_weight =
            arms.iter().map(|arm| arm.0).sum::<f64>() / arms.iter().map(|arm| arm.1).sum::<f64>();
        let misfit = |&(readers, weight): &(f64, f64)| {
            (readers - weight * per_weight).powi(2) / (weight * per_weight)
        };
        match ChiSquared::new(arms.len() as f64 - 1.0) {
            Ok(distribution) if per_weight > 0.0 => distribution.sf(arms.iter().map(misfit).sum()),
            _ => 1.0,
        }
    }

    /// A sign test over readers, so that one who likes everything counts no more than any other.
    pub fn preference(&self, metric: &str) -> Preference {
        let found = BY_SIDE.iter().zip(self.favouring).find(|((name, _), _)| *name == metric);
        let favouring = found.map(|(_, favouring)| favouring).unwrap_or_default();
        let decided = f64::from(favouring[0]) + f64::from(favouring[1]);
        if decided == 0.0 {
            let interval = Interval { low: 0.0, high: 1.0 };
            return Preference { favouring, share: 0.5, interval };
        }
        let share = Estimate {
            value: f64::from(favouring[1]) / decided,
            // Its largest, which is also its value when there is no preference.
            error: 0.5 / decided.sqrt(),
            freedom: f64::INFINITY,
            readers: self.readers.iter().copied().map(f64::from).sum(),
        };
        let Interval { low, high } = share.any_time(ALPHA);
        let interval = Interval { low: low.max(0.0), high: high.min(1.0) };
        Preference { favouring, share: share.value, interval }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p(readers: &[u32], weights: &[f64]) -> f64 {
        Totals { readers: readers.to_vec(), ..Totals::new(readers.len(), []) }
            .sample_ratio_p(weights)
    }

    #[test]
    fn the_sample_ratio_check_gives_growthbooks_answers() {
        assert_eq!(format!("{:.9}", p(&[1000, 1200], &[0.5, 0.5])), "0.000020079");
        assert_eq!(format!("{:.9}", p(&[310, 98], &[0.75, 0.25])), "0.647434186");
    }

    #[test]
    fn no_readers_one_arm_or_an_arm_with_no_share_is_not_a_broken_split() {
        assert_eq!(
            [p(&[0, 0], &[0.5, 0.5]), p(&[70], &[1.0]), p(&[50, 0, 50], &[0.5, 0.0, 0.5])],
            [1.0; 3]
        );
    }
}
