//! The shares into which the boards' work is divided. A topic's actions, views and entries are in
//! its partition, and a user's weeks and entries in theirs. Only its holder writes them.

use xxhash_rust::xxh3::xxh3_64;

/// Stored rows name their partitions, so this can't change.
pub(crate) const COUNT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Partition(pub(crate) usize);

impl Partition {
    /// Has the work that is about no one topic or user.
    pub const FIRST: Self = Self(0);

    pub fn of(id: &str) -> Self {
        Self::of_hash(xxh3_64(id.as_bytes()).cast_signed())
    }

    pub fn of_hash(hash: i64) -> Self {
        Self(hash.rem_euclid(COUNT as i64) as usize)
    }
}

/// A set of partitions, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partitions(pub(crate) u32);

impl Partitions {
    pub const ALL: Self = Self((1 << COUNT) - 1);

    /// What the worker at `place` holds, if there are `workers`.
    pub fn share(place: usize, workers: usize) -> Self {
        Self((place..COUNT).step_by(workers.max(1)).map(|part| 1 << part).sum())
    }

    pub fn only(partition: Partition) -> Self {
        Self(1 << partition.0)
    }

    pub fn contains(self, partition: Partition) -> bool {
        self.0 & (1 << partition.0) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Partition> {
        (0..COUNT).map(Partition).filter(move |partition| self.contains(*partition))
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }
}

impl FromIterator<Partition> for Partitions {
    fn from_iter<T: IntoIterator<Item = Partition>>(partitions: T) -> Self {
        Self(partitions.into_iter().fold(0, |all, partition| all | 1 << partition.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_workers_hold_each_partition_once() {
        for workers in 1..40 {
            let shares = (0..workers).map(|place| Partitions::share(place, workers));
            let mut held = Vec::from_iter(shares.flat_map(Partitions::iter));
            held.sort();
            assert!(held.into_iter().eq(Partitions::ALL.iter()), "{workers}");
        }
    }
}
