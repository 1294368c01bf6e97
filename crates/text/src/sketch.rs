//! A sample of a text's shingles, from which its likeness to another text can be told.
//!
//! A shingle is a few letters in a row. Two texts are as alike as the share of their shingles that
//! the other has too, which is Dice's coefficient. The sample is the shingles with the least hashes
//! (a bottom-k sketch), so it is the whole set for a short text.

use std::{array, borrow::Cow, cmp::Ordering};

use icu_properties::props::Script;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    characters::{is_han, is_kana, script},
    count_words, normalise,
    words::tokens,
};

const SAMPLE: usize = 96;

/// In letters of an alphabet. That is about a word, as two Chinese characters are.
const SHINGLE: usize = 5;

/// People write shorter texts alike by chance.
const FEWEST_WORDS: usize = 4;

/// Texts with a Jaccard index of J share a band with the chance 1 - (1 - J²)⁶. That is 93% at a
/// similarity of 0.75, and 99.9% at 0.9.
const BANDS: usize = 6;

/// Unrelated texts differ in 32 bits of a signature on average, and those with a similarity of
/// 0.8 in 11.
const MOST_DIFFERENT_BITS: u32 = 17;

/// Ascending hashes. Empty if the text has too few words to compare.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sketch(Vec<u32>);

/// A key that texts are likely to share if they are alike, and seldom share otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Band(pub i32);

/// One bit from each of 64 MinHashes: small enough to keep for each edit. An empty sketch's is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signature(pub u64);

impl Signature {
    pub const NONE: Self = Self(0);

    /// Whether the two texts share about two thirds of their shingles, or more.
    pub fn resembles(self, other: Self) -> bool {
        self != Self::NONE
            && other != Self::NONE
            && (self.0 ^ other.0).count_ones() <= MOST_DIFFERENT_BITS
    }
}

impl Sketch {
    /// `normalised` is what [`normalise`] makes of `text`.
    pub fn of(text: &str, normalised: &str) -> Self {
        let own = own_words(text, normalised);
        let mut sketch = Self::default();
        if count_words(&own) < FEWEST_WORDS {
            return sketch;
        }
        let letters: String = tokens(&own).collect();
        let (mut start, mut width) = (0, 0);
        let mut leaving = letters.chars().peekable();
        for (at, letter) in letters.char_indices() {
            width += width_of(letter);
            while let Some(first) = leaving.next_if(|first| width - width_of(*first) >= SHINGLE) {
                (start, width) = (start + first.len_utf8(), width - width_of(first));
            }
            if width >= SHINGLE {
                sketch.offer(xxh3_64(&letters.as_bytes()[start..at + letter.len_utf8()]) as u32);
            }
        }
        sketch
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// From 0 to 1. It is exact unless a text has more shingles than the sample holds.
    pub fn similarity(&self, other: &Self) -> f64 {
        // Past the end of a full sample, nothing is known of its text.
        let known = |sketch: &Self| sketch.0.get(SAMPLE - 1).copied().unwrap_or(u32::MAX);
        let limit = known(self).min(known(other));
        let [ours, theirs] =
            [self, other].map(|Self(all)| &all[..all.partition_point(|hash| *hash <= limit)]);
        let (mut left, mut right, mut shared) = (0, 0, 0);
        while let Some((our, their)) = ours.get(left).zip(theirs.get(right)) {
            match our.cmp(their) {
                Ordering::Less => left += 1,
                Ordering::Greater => right += 1,
                Ordering::Equal => (left, right, shared) = (left + 1, right + 1, shared + 1),
            }
        }
        2.0 * shared as f64 / (ours.len() + theirs.len()).max(1) as f64
    }

    /// Ascending and distinct. An empty sketch has none.
    pub fn bands(&self) -> Vec<Band> {
        if self.is_empty() {
            return Vec::new();
        }
        let least: [_; 2 * BANDS] = self.min_hashes();
        let band = |[first, second]: &[u64; 2]| Band(mix(first ^ second.rotate_left(32)) as i32);
        let mut bands: Vec<_> = least.as_chunks().0.iter().map(band).collect();
        bands.sort_unstable();
        bands.dedup();
        bands
    }

    pub fn signature(&self) -> Signature {
        if self.is_empty() {
            return Signature::NONE;
        }
        let least: [_; 64] = self.min_hashes();
        Signature(least.iter().fold(0, |bits, hash| (bits << 1) | (hash & 1)).max(1))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|hash| hash.to_le_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut sketch = Self::default();
        bytes.as_chunks().0.iter().for_each(|hash| sketch.offer(u32::from_le_bytes(*hash)));
        sketch
    }

    fn offer(&mut self, hash: u32) {
        if let Err(place @ ..SAMPLE) = self.0.binary_search(&hash) {
            self.0.truncate(SAMPLE - 1);
            self.0.insert(place, hash);
        }
    }

    /// The least of the sample under each of some hash functions.
    fn min_hashes<const N: usize>(&self) -> [u64; N] {
        array::from_fn(|function| {
            let hashes =
                self.0.iter().map(|hash| mix(((function as u64) << 32) | u64::from(*hash)));
            hashes.min().unwrap_or_default()
        })
    }
}

/// A reply that quotes a comment with `>` is no copy of it, unless it adds nothing.
fn own_words<'a>(text: &str, normalised: &'a str) -> Cow<'a, str> {
    let is_quote =
        |line: &&str| [">", "&gt;"].iter().any(|mark| line.trim_start().starts_with(mark));
    if !text.lines().any(|line| is_quote(&line)) {
        return normalised.into();
    }
    let own =
        normalise(&text.lines().filter(|line| !is_quote(line)).collect::<Vec<_>>().join("\n"));
    if count_words(&own) > 0 { own.into() } else { normalised.into() }
}

/// About how many letters of an alphabet say as much.
fn width_of(letter: char) -> usize {
    match letter {
        _ if letter.is_ascii() => 1,
        _ if is_han(letter) => 3,
        _ if is_kana(letter) || script(letter) == Script::Hangul => 2,
        _ => 1,
    }
}

/// The last step of SplitMix64.
fn mix(number: u64) -> u64 {
    let number = (number ^ (number >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ (number >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ (number >> 31)
}
