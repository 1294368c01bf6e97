//! A text as the model sees it. Runs of characters need no dictionary, and no spaces between words.
//!
//! Saved models depend on all of this, so a change needs a new format in `model.rs`.

use std::iter;

pub(crate) const BUCKET_BITS: u32 = 17;
pub(crate) const BUCKETS: usize = 1 << BUCKET_BITS;
const LONGEST_NGRAM: usize = 4;
const READ_CHARACTERS: usize = 2000;

/// These two buckets hold no n-grams.
const BIAS: usize = 0;
const LENGTH: usize = 1;

/// The part of a text that is read.
pub(crate) fn clip(text: &str) -> &str {
    text.char_indices().nth(READ_CHARACTERS).map_or(text, |(end, _)| &text[..end])
}

/// Each bucket that the text has, once, with its value.
pub(crate) fn features(text: &str) -> Vec<(usize, f32)> {
    let space = iter::once(' ');
    let characters: Vec<_> = space.clone().chain(clip(text).chars()).chain(space).collect();
    let mut features = Vec::with_capacity(LONGEST_NGRAM * characters.len());
    let mut seen = [0_u64; BUCKETS / 64];
    for start in 0..characters.len() {
        let mut hash = 0;
        for character in characters[start..].iter().take(LONGEST_NGRAM) {
            hash = extend(hash, *character);
            let bucket = ((hash >> (64 - BUCKET_BITS)) as usize).max(LENGTH + 1);
            let (word, bit) = (&mut seen[bucket / 64], 1 << (bucket % 64));
            if *word & bit == 0 {
                *word |= bit;
                features.push((bucket, 1.0));
            }
        }
    }
    // The n-grams make a vector of length 1, so that a long text has no more say than a short one.
    let unit = (features.len() as f32).sqrt().recip();
    features.iter_mut().for_each(|(_, value)| *value = unit);
    features.extend([(BIAS, 1.0), (LENGTH, (characters.len() as f32 / 50.0).ln() / 2.0)]);
    features
}

/// An n-gram's hash, from that of the n-gram without its last character.
fn extend(hash: u64, character: char) -> u64 {
    let mixed = (hash ^ (u64::from(character) + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ (mixed >> 32)).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}
