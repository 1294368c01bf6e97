//! Counts distinct visitors: exactly while they are few, and then by HyperLogLog.

use std::collections::BTreeSet;

use simple_hll::HyperLogLog;

/// A standard error of 0.41%. The usual 14 would be more than 1% out one time in five.
const PRECISION: usize = 16;
const REGISTERS: usize = 1 << PRECISION;
const MOST_EXACT: usize = 1024;

pub(crate) enum Visitors {
    Few(BTreeSet<u64>),
    Many(HyperLogLog<PRECISION>),
}

impl Default for Visitors {
    fn default() -> Self {
        Self::Few(BTreeSet::new())
    }
}

impl Visitors {
    /// The two forms are told apart by their lengths.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        match bytes.len() {
            REGISTERS => Self::Many(HyperLogLog::with_registers(bytes)),
            _ => Self::Few(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Few(hashes) => hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect(),
            Self::Many(sketch) => sketch.get_registers().to_vec(),
        }
    }

    pub fn add(&mut self, hash: u64) {
        match self {
            Self::Many(sketch) => sketch.add_hash(hash),
            Self::Few(hashes) => {
                hashes.insert(hash);
                if hashes.len() > MOST_EXACT {
                    let few = std::mem::replace(self, Self::Many(HyperLogLog::new()));
                    self.merge(few);
                }
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Few(hashes)) => hashes.into_iter().for_each(|hash| self.add(hash)),
            (Self::Many(sketch), Self::Many(other)) => sketch.merge(&other),
            (Self::Few(_), many) => {
                let few = std::mem::replace(self, many);
                self.merge(few);
            }
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Few(hashes) => hashes.len() as u64,
            Self::Many(sketch) => sketch.count() as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn of(visitors: Range<u64>) -> Visitors {
        let mut all = Visitors::default();
        visitors.for_each(|n| all.add(xxhash_rust::xxh3::xxh3_64(format!("u{n}").as_bytes())));
        Visitors::from_bytes(all.to_bytes())
    }

    #[test]
    fn a_few_are_exact_and_many_are_within_one_percent() {
        assert_eq!([0, 1, 1024].map(|count| of(0..count).count()), [0, 1, 1024]);
        for count in [1025, 5000, 30_000, 170_000, 1_000_000] {
            let estimate = of(0..count).count();
            assert!(estimate.abs_diff(count) * 100 <= count, "{estimate} for {count}");
        }
    }

    #[test]
    fn merging_gives_what_counting_together_would() {
        for (first, second) in [
            (0..10, 5..20),
            (0..900, 500..1400),
            (0..10, 5..9000),
            (5..9000, 0..10),
            (0..9000, 4000..12_000),
        ] {
            let (mut merged, whole) = (of(first.clone()), of(0..first.end.max(second.end)));
            merged.merge(of(second));
            assert_eq!(merged.to_bytes(), whole.to_bytes());
        }
    }
}
