//! Fits the weights by stochastic gradient descent with AdaGrad's steps.

use std::ops::RangeInclusive;

use crate::{
    Counts, Evaluation, Examples, Label, RemovalModel,
    examples::Example,
    features::{BUCKETS, features},
    model::sigmoid,
};

/// Of each label. With fewer, the held-out part is too small to say whether the model is any good.
const FEWEST_TEXTS: u64 = 50;

/// One text in this many is held out.
const HELD_OUT_EVERY: u64 = 5;

/// A few examples are gone through often, and many only twice.
const PASSES: RangeInclusive<usize> = 2..=10;
const STEPS_WANTED: usize = 200_000;

const LEARNING_RATE: f32 = 0.7;

/// What the sums of squared gradients start at. It keeps a rare n-gram's weight small.
const DAMPING: f32 = 0.03;

/// A rare label is weighted up to this share, or the model would learn that nothing is removed.
const LEAST_SHARE: f64 = 0.1;

#[derive(Debug, thiserror::Error)]
#[error(
    "too few examples: it takes {FEWEST_TEXTS} different texts of each kind, and there are {} \
     removed and {} kept",
    .0.removed,
    .0.kept
)]
pub struct TooFewExamples(pub Counts);

pub struct Learned {
    /// Trained on all the examples.
    pub model: RemovalModel,
    /// Of a model that was trained without the texts that it was tested on.
    pub evaluation: Evaluation,
}

/// The same examples always give the same model. `progress` is told the steps done, and their total.
pub fn learn(
    examples: &Examples,
    mut progress: impl FnMut(u64, u64),
) -> Result<Learned, TooFewExamples> {
    let all = examples.shuffled();
    let counts: Counts = all.iter().map(|one| one.label).collect();
    if counts.removed.min(counts.kept) < FEWEST_TEXTS {
        return Err(TooFewExamples(counts));
    }
    let (training, held_out) = split(&all);

    let passes = (STEPS_WANTED / all.len()).clamp(*PASSES.start(), *PASSES.end());
    let (mut done, total) = (0, (passes * (training.len() + all.len())) as u64);
    let mut step = || {
        done += 1;
        progress(done, total);
    };
    let trial = fit(&training, passes, &mut step);
    let result = |one: &&Example<'_>| (trial.risk(one.text), one.label, one.stands_for.into());
    Ok(Learned {
        evaluation: Evaluation::of(held_out.iter().map(result)),
        model: fit(&Vec::from_iter(&all), passes, &mut step),
    })
}

/// The part to train on, and the part to hold out. Each gets its share of both labels.
fn split<'a, 'e>(all: &'a [Example<'e>]) -> (Vec<&'a Example<'e>>, Vec<&'a Example<'e>>) {
    let mut seen = [0; 2];
    all.iter().partition(|one| {
        seen[one.label as usize] += 1;
        seen[one.label as usize] % HELD_OUT_EVERY != 0
    })
}

fn fit(examples: &[&Example<'_>], passes: usize, step: &mut impl FnMut()) -> RemovalModel {
    let label_weights = label_weights(examples);
    // Each bucket's weight, and the sum of its squared gradients.
    let mut buckets = vec![(0.0_f32, DAMPING); BUCKETS];
    for example in (0..passes).flat_map(|_| examples) {
        let features = features(example.text);
        let logit: f32 = features.iter().map(|(at, value)| buckets[*at].0 * value).sum();
        let error = sigmoid(logit.into()) - f64::from(example.label == Label::Removed);
        let error = (error * weight(example) * label_weights[example.label as usize]) as f32;
        for (at, value) in features {
            let ((weight, squares), gradient) = (&mut buckets[at], error * value);
            *squares += gradient * gradient;
            *weight -= LEARNING_RATE * gradient / squares.sqrt();
        }
        step();
    }
    let weights: Vec<_> = buckets.into_iter().map(|(weight, _)| weight).collect();
    RemovalModel::new(&weights, examples.iter().map(|one| one.label).collect())
}

/// Copies count, so that one removal of "thanks" is outweighed. A flood of them counts only so much.
fn weight(example: &Example<'_>) -> f64 {
    f64::from(example.copies).sqrt()
}

/// What each label's weights are multiplied by. They then average 1, and have the site's own shares.
fn label_weights(examples: &[&Example<'_>]) -> [f64; 2] {
    let (mut in_sample, mut on_site) = ([0.0; 2], [0.0; 2]);
    for one in examples {
        in_sample[one.label as usize] += weight(one);
        on_site[one.label as usize] += weight(one) * f64::from(one.stands_for);
    }
    [0, 1].map(|label| {
        let share = on_site[label] / (on_site[0] + on_site[1]);
        share.clamp(LEAST_SHARE, 1.0 - LEAST_SHARE) * examples.len() as f64 / in_sample[label]
    })
}
