//! The share of readers that each experiment gets, once those before it have taken theirs.

use std::collections::{BTreeSet, HashMap};

use roaring::RoaringBitmap;

use crate::experiment::{BUCKETS, Experiment};

const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    /// Empty for every channel that the experiment's other entries don't name.
    pub channels: Vec<String>,
    /// Each arm's share of the readers who have an id.
    pub arms: Vec<f64>,
    /// The first few earlier experiments that take readers from it.
    pub behind: Vec<String>,
}

impl Reach {
    /// For each experiment, an entry for each set of channels on which it fares alike.
    pub(crate) fn of(experiments: &[Experiment]) -> Vec<Vec<Self>> {
        let buckets: Vec<_> = experiments.iter().map(Experiment::buckets).collect();
        let named: BTreeSet<_> =
            experiments.iter().flat_map(|one| one.channels.iter().flatten()).collect();
        let mut all = vec![Vec::<Self>::new(); experiments.len()];
        for channel in [None].into_iter().chain(named.into_iter().map(Some)) {
            // Comments and each hot list have readers of their own to share out.
            let mut by_board = HashMap::new();
            for ((experiment, arms), entries) in experiments.iter().zip(&buckets).zip(&mut all) {
                if !channel.map_or(experiment.channels.is_none(), |name| experiment.runs_on(name)) {
                    continue;
                }
                let taken = by_board.entry(experiment.board()).or_insert_with(|| Taken {
                    free: 1.0,
                    by_seed: HashMap::new(),
                    by: Vec::new(),
                });
                let (arms, behind) = taken.offer(experiment, arms);
                match entries.iter_mut().find(|one| one.arms == arms && one.behind == behind) {
                    Some(alike) if alike.channels.is_empty() => {}
                    Some(alike) => alike.channels.extend(channel.cloned()),
                    None => entries.push(Self {
                        channels: Vec::from_iter(channel.cloned()),
                        arms,
                        behind,
                    }),
                }
            }
        }
        all
    }
}

/// The readers of one channel whom experiments have enrolled so far. Those with one seed draw on
/// the same buckets, and those with different seeds are independent.
struct Taken<'a> {
    free: f64,
    by_seed: HashMap<&'a str, RoaringBitmap>,
    /// Each experiment that got any, and its buckets.
    by: Vec<(&'a Experiment, RoaringBitmap)>,
}

impl<'a> Taken<'a> {
    fn offer(
        &mut self,
        experiment: &'a Experiment,
        arms: &[RoaringBitmap],
    ) -> (Vec<f64>, Vec<String>) {
        let share = |buckets: u64| buckets as f64 / f64::from(BUCKETS);
        let wanted = arms.iter().fold(RoaringBitmap::new(), |all, arm| all | arm);
        let competes = |(other, theirs): &&(&Experiment, RoaringBitmap)| {
            !wanted.is_empty() && (other.seed != experiment.seed || !theirs.is_disjoint(&wanted))
        };
        let behind = self.by.iter().filter(competes).take(MOST_NAMED);
        let behind = behind.map(|(other, _)| other.key.clone()).collect();

        let taken = self.by_seed.entry(&experiment.seed).or_default();
        let left_by_others =
            if self.free > 0.0 { self.free / (1.0 - share(taken.len())) } else { 0.0 };
        let shares: Vec<_> =
            arms.iter().map(|arm| left_by_others * share(arm.difference_len(taken))).collect();
        *taken |= &wanted;
        self.free = left_by_others * (1.0 - share(taken.len()));
        if shares.iter().any(|share| *share > 0.0) {
            self.by.push((experiment, wanted));
        }
        (shares, behind)
    }
}
