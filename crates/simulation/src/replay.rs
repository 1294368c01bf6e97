//! Runs an experiment again and again, on readers drawn from those of a played topic. A real site
//! has topics of every age at once, so they are drawn from all of its life.

use rand::{RngExt, SeedableRng};
use upthread_domain::experiment::metric::{CREDITS, LIKES};
use upthread_experiment::{Totals, Verdict};

use crate::{Method, Outcome, world::Random};

const RUNS_PER_TOPIC: u64 = 20;
const READERS_PER_LOOK: u32 = 20;
const MOST_READERS: u32 = 500_000;

/// One run of an experiment, as its report would count it.
pub struct Replay {
    method: Method,
    pub totals: Totals,
}

impl Replay {
    pub fn new(method: Method) -> Self {
        Self { method, totals: Totals::new(2, []) }
    }

    pub fn add(&mut self, Outcome { arm, likes }: Outcome) {
        match self.method {
            Method::Split => self.totals.add(arm, [(LIKES, f64::from(likes[0] + likes[1]))]),
            Method::Interleaving => {
                self.totals.add(arm, CREDITS.into_iter().zip(likes.map(f64::from)))
            }
        }
    }

    pub fn winner(&self) -> Option<usize> {
        let verdict = match self.method {
            Method::Split => self.totals.verdict(LIKES, &[0.5, 0.5]),
            Method::Interleaving => self.totals.interleaved_verdict(),
        };
        if let Verdict::Winner(side) = verdict { Some(side) } else { None }
    }
}

/// How many readers each run took to name a winner.
#[derive(Debug, Default)]
pub struct Needed {
    /// `u32::MAX` for a run that named none.
    readers: Vec<u32>,
    /// By side.
    pub wins: [u32; 2],
}

impl Needed {
    pub(crate) fn add_topic(&mut self, method: Method, outcomes: &[Outcome]) {
        // Each arm is drawn from equally often, or the topic's own luck would look like a broken split.
        let arms = [0, 1].map(|arm| {
            Vec::from_iter(
                outcomes.iter().filter(|one| method == Method::Interleaving || one.arm == arm),
            )
        });
        for _ in 0..RUNS_PER_TOPIC {
            let (mut replay, mut random) =
                (Replay::new(method), Random::seed_from_u64(self.readers.len() as u64));
            let decided = (1..=MOST_READERS).find(|readers| {
                let arm = &arms[random.random_range(0..2)];
                if let Some(outcome) = arm.get(random.random_range(0..arm.len().max(1))) {
                    replay.add(**outcome);
                }
                readers % READERS_PER_LOOK == 0 && replay.winner().is_some()
            });
            self.readers.push(decided.unwrap_or(u32::MAX));
            replay.winner().into_iter().for_each(|side| self.wins[side] += 1);
        }
        self.readers.sort_unstable();
    }

    pub fn runs(&self) -> usize {
        self.readers.len()
    }

    /// Enough for this share of the runs. `None` if too few ever named a winner.
    pub fn readers_for(&self, share: f64) -> Option<u32> {
        let run = (share * self.runs() as f64).ceil() as usize;
        self.readers.get(run.saturating_sub(1)).copied().filter(|readers| *readers != u32::MAX)
    }
}
