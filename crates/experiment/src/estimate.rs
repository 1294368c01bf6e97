//! Differences between two arms' means, and their intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// How often a 95% interval may miss.
pub const ALPHA: f64 = 0.05;

/// The number of readers at which an interval that allows peeking is tightest.
const TUNED_FOR: f64 = 5000.0;

/// One metric over one arm's readers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub sum: f64,
    pub squares: f64,
    pub readers: f64,
}

impl Sample {
    pub fn mean(self) -> f64 {
        self.sum / self.readers.max(1.0)
    }

    fn variance_of_mean(self) -> f64 {
        (self.squares - self.sum * self.mean()).max(0.0) / (self.readers - 1.0) / self.readers
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub(crate) error: f64,
    pub(crate) freedom: f64,
    pub(crate) readers: f64,
}

impl Estimate {
    /// By Welch's test. `None` while an arm has fewer than two readers.
    pub fn difference(control: Sample, arm: Sample) -> Option<Self> {
        let (a, b) = (control.variance_of_mean(), arm.variance_of_mean());
        (control.readers.min(arm.readers) >= 2.0).then(|| Self {
            value: arm.mean() - control.mean(),
            error: (a + b).sqrt(),
            freedom: (a + b).powi(2)
                / (a * a / (control.readers - 1.0) + b * b / (arm.readers - 1.0)),
            readers: control.readers + arm.readers,
        })
    }

    /// The difference as a share of the control's mean, by the delta method.
    pub fn lift(control: Sample, arm: Sample) -> Option<Self> {
        let base = control.mean();
        let difference = Self::difference(control, arm).filter(|_| base > 0.0)?;
        let variance =
            arm.variance_of_mean() + control.variance_of_mean() * (arm.mean() / base).powi(2);
        Some(Self { value: difference.value / base, error: variance.sqrt() / base, ..difference })
    }

    /// Valid only for one look, at a time chosen beforehand.
    pub fn single_look(self, alpha: f64) -> Interval {
        // There are no degrees of freedom when neither arm varies, and then no error either.
        let t = StudentsT::new(0.0, 1.0, self.freedom);
        self.within(t.map_or(0.0, |t| t.inverse_cdf(1.0 - alpha / 2.0)))
    }

    /// Valid however often it is looked at: Waudby-Smith and others' asymptotic confidence sequence.
    pub fn any_time(self, alpha: f64) -> Interval {
        let log = -2.0 * alpha.ln();
        let information = self.readers * (log + log.ln_1p()) / TUNED_FOR;
        let growth = information + 1.0;
        self.within((2.0 * growth * (growth.sqrt() / alpha).ln() / information).sqrt())
    }

    fn within(self, errors: f64) -> Interval {
        Interval { low: self.value - errors * self.error, high: self.value + errors * self.error }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTROL: Sample = Sample { sum: 1396.87, squares: 52377.9767, readers: 3407.0 };
    const ARM: Sample = Sample { sum: 2422.7, squares: 134698.29, readers: 3461.0 };

    fn rounded(estimate: Estimate, interval: Interval) -> String {
        format!("{:.5} {:.5} {:.5}", estimate.value, interval.low, interval.high)
    }

    #[test]
    fn welchs_test_gives_growthbooks_answers() {
        let (difference, lift) =
            (Estimate::difference(CONTROL, ARM).unwrap(), Estimate::lift(CONTROL, ARM).unwrap());
        assert_eq!(rounded(difference, difference.single_look(ALPHA)), "0.29000 0.04538 0.53462");
        assert_eq!(rounded(lift, lift.single_look(ALPHA)), "0.70732 -0.03526 1.44989");
    }

    #[test]
    fn the_interval_that_allows_peeking_has_the_published_width() {
        let lift = Estimate::lift(CONTROL, ARM).unwrap();
        let (n, rho2) = (6868.0_f64, (-2.0 * ALPHA.ln() + (1.0 - 2.0 * ALPHA.ln()).ln()) / 5000.0);
        let root = (2.0 * (n * rho2 + 1.0) * ((n * rho2 + 1.0).sqrt() / ALPHA).ln()
            / (n * n * rho2))
            .sqrt();
        assert!(
            (lift.any_time(ALPHA).high - lift.value - lift.error * n.sqrt() * root).abs() < 1e-12
        );
    }

    #[test]
    fn too_little_data_gives_no_estimate_and_never_nan() {
        let same = |value: f64, readers| Sample {
            sum: value * readers,
            squares: value * value * readers,
            readers,
        };
        assert!(Estimate::difference(same(1.0, 1.0), ARM).is_none());
        assert!(Estimate::lift(same(0.0, 50.0), ARM).is_none());
        let flat = Estimate::lift(same(1.0, 50.0), same(2.0, 50.0)).unwrap();
        assert_eq!(flat.single_look(ALPHA), Interval { low: 1.0, high: 1.0 });
    }
}
