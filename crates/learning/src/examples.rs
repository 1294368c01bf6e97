//! Labelled texts, gathered in bounded memory.
//!
//! They are kept by the hash of their text. That counts copies once, shuffles them, and leaves a fair
//! sample when the highest hashes are dropped. It also makes the order of arrival irrelevant.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::features::clip;

/// Each label has its own, so that the many kept comments never crowd out the few removed ones.
const BYTES_PER_LABEL: usize = 128 << 20;

/// What a text costs beside its own bytes, in the map and the allocator.
const OVERHEAD_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Removed,
    Kept,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub removed: u64,
    pub kept: u64,
}

impl FromIterator<Label> for Counts {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Self {
        let mut counts = Self::default();
        labels.into_iter().for_each(|label| counts.add(label));
        counts
    }
}

impl Counts {
    fn add(&mut self, label: Label) {
        match label {
            Label::Removed => self.removed += 1,
            Label::Kept => self.kept += 1,
        }
    }
}

pub struct Examples {
    removed: Sample,
    kept: Sample,
    added: Counts,
}

#[derive(Clone, Copy)]
pub(crate) struct Example<'a> {
    pub hash: u64,
    pub text: &'a str,
    pub label: Label,
    pub copies: u32,
    /// How many different texts it stands for. More than 1 if its label's were sampled.
    pub stands_for: f32,
}

impl Default for Examples {
    fn default() -> Self {
        Self::within(BYTES_PER_LABEL)
    }
}

impl Examples {
    /// Keeps this many bytes of each label's texts, and an even sample if there are more.
    pub fn within(bytes: usize) -> Self {
        Self { removed: Sample::new(bytes), kept: Sample::new(bytes), added: Counts::default() }
    }

    /// A blank text teaches nothing, and is passed over.
    pub fn add(&mut self, text: &str, label: Label) {
        if text.trim().is_empty() {
            return;
        }
        self.added.add(label);
        match label {
            Label::Removed => self.removed.add(clip(text)),
            Label::Kept => self.kept.add(clip(text)),
        }
    }

    /// All that were added, copies included.
    pub fn added(&self) -> Counts {
        self.added
    }

    /// The different texts that are in memory, in an order as good as random.
    pub(crate) fn shuffled(&self) -> Vec<Example<'_>> {
        let all = self.removed.examples(Label::Removed).chain(self.kept.examples(Label::Kept));
        let mut all: Vec<_> = all.collect();
        // Sampling has thinned out the high hashes of one label, so their high bits tell the label.
        all.sort_unstable_by_key(|one| (one.hash.rotate_left(32), one.label == Label::Kept));
        all
    }
}

/// The texts with the lowest hashes that fit, each with its number of copies.
struct Sample {
    texts: BTreeMap<u64, (Box<str>, u32)>,
    bytes: usize,
    budget: usize,
    /// The lowest hash that has been dropped.
    limit: u64,
}

impl Sample {
    fn new(budget: usize) -> Self {
        Self { texts: BTreeMap::new(), bytes: 0, budget, limit: u64::MAX }
    }

    fn add(&mut self, text: &str) {
        let hash = xxh3_64(text.as_bytes());
        if hash >= self.limit {
            return;
        }
        let (_, copies) = self.texts.entry(hash).or_insert_with(|| {
            self.bytes += text.len() + OVERHEAD_BYTES;
            (text.into(), 0)
        });
        *copies = copies.saturating_add(1);
        while self.bytes > self.budget
            && let Some((hash, (text, _))) = self.texts.pop_last()
        {
            self.bytes -= text.len() + OVERHEAD_BYTES;
            self.limit = hash;
        }
    }

    fn examples(&self, label: Label) -> impl Iterator<Item = Example<'_>> {
        let stands_for = u64::MAX as f32 / self.limit as f32;
        self.texts.iter().map(move |(&hash, (text, copies))| Example {
            hash,
            text,
            label,
            copies: *copies,
            stands_for,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gather(numbers: impl Iterator<Item = u32>) -> Examples {
        let mut examples = Examples::within(100_000);
        for number in numbers {
            let label = if number % 100 == 0 { Label::Removed } else { Label::Kept };
            examples.add(&format!("comment {number}"), label);
        }
        examples
    }

    #[test]
    fn past_the_budget_a_fair_sample_stays_with_every_rare_example() {
        let examples = gather(0..50_000);
        assert_eq!(examples.added(), Counts { removed: 500, kept: 49_500 });
        let sample = examples.shuffled();
        let counts: Counts = sample.iter().map(|one| one.label).collect();
        assert!(counts.removed == 500 && counts.kept < 100_000 / 64, "{counts:?}");
        let estimate: f32 = sample.iter().map(|one| one.stands_for).sum();
        assert!((45_000.0..55_000.0).contains(&estimate), "{estimate}");

        let first_half: Counts = sample[..sample.len() / 2].iter().map(|one| one.label).collect();
        assert!((200..300).contains(&first_half.removed), "{first_half:?}");
    }

    #[test]
    fn the_order_of_arrival_changes_nothing() {
        let hashes = |examples: Examples| -> Vec<_> {
            examples.shuffled().iter().map(|one| one.hash).collect()
        };
        assert_eq!(hashes(gather(0..5000)), hashes(gather((0..5000).rev())));
    }
}
