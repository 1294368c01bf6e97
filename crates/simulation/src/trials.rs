use crate::{Damage, Trial};

/// One strategy's trials, for each seed in turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Trials(pub Vec<Trial>);

impl Trials {
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|trial| trial.share)
    }

    pub fn mean(&self) -> f64 {
        self.shares().sum::<f64>() / self.0.len().max(1) as f64
    }

    /// The sample standard deviation; 0 for a single seed.
    pub fn deviation(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.shares().map(|share| (share - mean).powi(2)).sum();
        (squares / (self.0.len().max(2) - 1) as f64).sqrt()
    }

    pub fn lowest(&self) -> f64 {
        self.shares().reduce(f64::min).unwrap_or(0.0)
    }

    pub fn highest(&self) -> f64 {
        self.shares().reduce(f64::max).unwrap_or(0.0)
    }

    /// The worst of each kind, under any seed. `None` with no attack.
    pub fn worst_damage(&self) -> Option<Damage> {
        self.0.iter().filter_map(|trial| trial.damage).reduce(|a, b| Damage {
            victim_place: a.victim_place.max(b.victim_place),
            junk_place: a.junk_place.min(b.junk_place),
        })
    }
}
