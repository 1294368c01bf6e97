//! Counts distinct visitors: exactly while they are few, and then by HyperLogLog.

use std::collections::BTreeSet;

use jiff::ToSpan;
use simple_hll::HyperLogLog;
use upthread_domain::{
    board::PeriodLabel,
    calendar::{Period, Unit},
};

use crate::REGISTER_BITS;

/// A standard error of 0.41%. The usual 14 would be more than 1% out one time in five.
const PRECISION: usize = REGISTER_BITS as usize;
pub(crate) const REGISTERS: usize = 1 << PRECISION;
const HIGHEST_RANK: u8 = 65 - PRECISION as u8;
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
    pub fn many() -> Self {
        Self::Many(HyperLogLog::new())
    }

    /// Reads a list of hashes, which in the large form follows the registers.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Self {
        let listed = bytes.split_off(if bytes.len() < REGISTERS { 0 } else { REGISTERS });
        let mut visitors = Self::default();
        if !bytes.is_empty() {
            // A damaged register would make counting panic.
            bytes.iter_mut().for_each(|rank| *rank = HIGHEST_RANK.min(*rank));
            visitors = Self::Many(HyperLogLog::with_registers(bytes));
        }
        Self::listed(&listed).for_each(|hash| visitors.add(hash));
        visitors
    }

    /// Decodes the exact form, which is a list of hashes.
    pub fn listed(bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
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
                    let few = std::mem::replace(self, Self::many());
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

    /// Removes the visitors in `left`, unless they are also in `rest`. `rest` must hold every
    /// remaining visitor who shares a register with one in `left`.
    pub fn remove(&mut self, left: &BTreeSet<u64>, rest: &Self) {
        if let Self::Few(hashes) = self {
            return hashes.retain(|hash| !left.contains(hash) || rest.may_contain(*hash));
        }
        let (mut registers, floors) = (self.registers(), rest.registers());
        for (at, rank) in left.iter().copied().map(place) {
            if registers[at] == rank {
                registers[at] = rank.min(floors[at]);
            }
        }
        *self = Self::from_bytes(registers);
    }

    pub fn may_contain(&self, hash: u64) -> bool {
        let (at, rank) = place(hash);
        match self {
            Self::Few(hashes) => hashes.contains(&hash),
            Self::Many(sketch) => sketch.get_registers()[at] >= rank,
        }
    }

    pub fn registers(&self) -> Vec<u8> {
        let Self::Few(hashes) = self else { return self.to_bytes() };
        let mut many = Self::many();
        hashes.iter().for_each(|hash| many.add(*hash));
        many.to_bytes()
    }
}

/// The register that a hash falls in, and the rank that it gives that register.
fn place(hash: u64) -> (usize, u8) {
    (hash as usize % REGISTERS, HIGHEST_RANK.min((hash >> PRECISION).trailing_zeros() as u8 + 1))
}

/// The first label and the last of the shorter periods whose sketches merge into this one's.
pub(crate) fn labels_within(period: &Period, unit: Unit) -> (PeriodLabel, PeriodLabel) {
    if *period == Period::all() {
        return ("".into(), "~".into());
    }
    (unit.at(period.start).label, unit.at(period.end.saturating_sub(1.second())).label)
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
    fn removing_gives_what_never_counting_them_would() {
        for (stay, all) in [(5, 20), (5, 30_000), (100_000, 130_000)] {
            let left = (stay..all).map(|n| xxhash_rust::xxh3::xxh3_64(format!("u{n}").as_bytes()));
            let mut visitors = of(0..all);
            visitors.remove(&left.collect(), &of(0..stay));
            assert!(visitors.registers() == of(0..stay).registers(), "{stay} of {all}");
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
