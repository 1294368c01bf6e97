//! How well a model tells removed texts from kept ones.

use serde::Serialize;

use crate::{Counts, Label};

const RISKS: [f64; 3] = [0.2, 0.5, 0.8];

/// A model below this would sink comments almost at random.
const LEAST_AUC: f64 = 0.65;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    pub held_out: Counts,
    /// How often a removed text has a higher risk than a kept one. Guessing gives 0.5.
    pub auc: f64,
    pub cutoffs: [Cutoff; RISKS.len()],
}

/// What would happen if every text of at least this risk were flagged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Cutoff {
    pub risk: f64,
    /// The share of the flagged that were removed. `None` if none are flagged.
    pub precision: Option<f64>,
    /// The share of the removed that are flagged.
    pub recall: f64,
}

impl Evaluation {
    /// Takes each text's risk and label, and how many texts it stands for. Both labels must occur.
    pub fn of(results: impl IntoIterator<Item = (f64, Label, f64)>) -> Self {
        let mut results: Vec<_> = results.into_iter().collect();
        results.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (removed, kept) = totals(&results);

        let (mut kept_below, mut pairs_in_order) = (0.0, 0.0);
        for tied in results.chunk_by(|a, b| a.0 == b.0) {
            let (removed_here, kept_here) = totals(tied);
            pairs_in_order += removed_here * (kept_below + kept_here / 2.0);
            kept_below += kept_here;
        }
        let cutoff = |risk| {
            let (right, wrong) = totals(&results[results.partition_point(|one| one.0 < risk)..]);
            let precision = (right + wrong > 0.0).then(|| right / (right + wrong));
            Cutoff { risk, precision, recall: right / removed }
        };
        Self {
            held_out: results.iter().map(|(_, label, _)| *label).collect(),
            auc: pairs_in_order / (removed * kept),
            cutoffs: RISKS.map(cutoff),
        }
    }

    pub fn is_useful(&self) -> bool {
        self.auc >= LEAST_AUC
    }
}

/// How many removed and kept texts these stand for.
fn totals(results: &[(f64, Label, f64)]) -> (f64, f64) {
    results.iter().fold((0.0, 0.0), |(removed, kept), (_, label, count)| match label {
        Label::Removed => (removed + count, kept),
        Label::Kept => (removed, kept + count),
    })
}

#[cfg(test)]
mod tests {
    use super::{Label::*, *};

    #[test]
    fn a_tie_counts_half_and_a_sampled_text_counts_for_many() {
        let Evaluation { held_out, auc, cutoffs } = Evaluation::of([
            (0.7, Removed, 1.0),
            (0.3, Removed, 1.0),
            (0.3, Kept, 2.0),
            (0.1, Kept, 2.0),
        ]);
        assert_eq!((held_out, auc), (Counts { removed: 2, kept: 2 }, 7.0 / 8.0));
        assert_eq!(
            cutoffs.map(|cutoff| (cutoff.precision, cutoff.recall)),
            [(Some(0.5), 1.0), (Some(1.0), 0.5), (None, 0.0)]
        );
    }
}
