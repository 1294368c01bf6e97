//! One list in memory, by place and by member.

use std::ops::Range;

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;
use upthread_boards::Total;
use upthread_domain::{SortKey, Time};

/// An estimate, with the slack of half-full nodes and tables.
const MEMBER_BYTES: usize = 200;

/// The order of the fields is the tie rule. Short texts are kept in place, so that a page far down
/// a long list is one run of memory and not forty misses of the processor's cache.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RankedMember {
    pub key: SortKey,
    pub at: Time,
    pub id: CompactString,
    pub title: CompactString,
    pub score_bits: u64,
    /// When they stop being a newcomer.
    pub until: Time,
}

impl RankedMember {
    pub fn total(&self) -> Total {
        Total { score: f64::from_bits(self.score_bits), at: self.at }
    }

    fn bytes(&self) -> usize {
        let apart = |text: &CompactString| if text.is_heap_allocated() { text.len() } else { 0 };
        MEMBER_BYTES + 2 * apart(&self.id) + apart(&self.title)
    }
}

pub(crate) struct Ranked {
    order: indexset::BTreeSet<RankedMember>,
    members: HashMap<CompactString, (SortKey, Time)>,
    /// No member's `until` is earlier.
    next_expiry: Time,
    pub bytes: usize,
}

impl Ranked {
    pub fn new() -> Self {
        // Nodes are allocated whole, and most lists are short.
        Self {
            order: indexset::BTreeSet::with_maximum_node_size(256),
            members: HashMap::default(),
            next_expiry: Time::END,
            bytes: 0,
        }
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub fn put(&mut self, member: RankedMember) {
        self.remove(&member.id);
        self.bytes += member.bytes();
        self.next_expiry = self.next_expiry.min(member.until);
        self.members.insert(member.id.clone(), (member.key, member.at));
        self.order.insert(member);
    }

    pub fn remove(&mut self, id: &str) {
        if let Some(place) = self.place_of(id) {
            self.bytes -= self.order.pop_index(place).bytes();
            self.members.remove(id);
        }
    }

    pub fn expire(&mut self, now: Time) {
        if self.next_expiry <= now {
            let expired = self.order.iter().filter(|member| member.until <= now);
            let expired = Vec::from_iter(expired.map(|member| member.id.clone()));
            expired.iter().for_each(|id| self.remove(id));
            self.next_expiry =
                self.order.iter().map(|member| member.until).min().unwrap_or(Time::END);
        }
    }

    /// A member's place in the list, counted from 0.
    pub fn place_of(&self, id: &str) -> Option<usize> {
        self.members.get(id).map(|&(key, at)| self.members_before(key, at, id.into()))
    }

    /// The place that follows where a member stood, whether or not they still do.
    pub fn place_after(&self, key: SortKey, at: Time, id: &str) -> usize {
        // No id holds NUL, so no other id sorts between this one and the member's.
        self.members_before(key, at, format_compact!("{id}\0"))
    }

    pub fn members_at(&self, places: Range<usize>) -> impl Iterator<Item = &RankedMember> {
        places.map_while(|place| self.order.get_index(place))
    }

    fn members_before(&self, key: SortKey, at: Time, id: CompactString) -> usize {
        let (title, until) = (CompactString::default(), Time(i64::MIN));
        self.order.rank(&RankedMember { key, at, id, title, score_bits: 0, until })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn places_and_rows_agree_with_a_plain_sort() {
        let (mut random, mut ranked, mut scores) =
            (fastrand::Rng::with_seed(3), Ranked::new(), BTreeMap::new());
        let key = |score: u32| SortKey::new(score.into(), Time(0), None);
        // It fills, and then empties, so that nodes are both split and dropped.
        for step in 0..40_000 {
            let (id, score) = (format!("u{}", random.u32(..1500)), random.u32(..300));
            if step < 20_000 && random.u32(..4) > 0 {
                ranked.put(RankedMember {
                    key: key(score),
                    at: Time(0),
                    id: id.as_str().into(),
                    title: "A".into(),
                    score_bits: 1,
                    until: Time::END,
                });
                scores.insert(id, score);
            } else {
                ranked.remove(&id);
                scores.remove(&id);
            }
            if step % 500 == 499 {
                let mut sorted =
                    Vec::from_iter(scores.iter().map(|(id, score)| (key(*score), id.as_str())));
                sorted.sort();
                assert!(
                    ranked
                        .members_at(0..usize::MAX)
                        .map(|member| (member.key, member.id.as_str()))
                        .eq(sorted.iter().copied())
                );
                for (place, (key, id)) in sorted.into_iter().enumerate() {
                    assert_eq!(
                        (ranked.place_of(id), ranked.place_after(key, Time(0), id)),
                        (Some(place), place + 1)
                    );
                }
            }
        }
        assert_eq!((ranked.size(), ranked.bytes), (0, 0));
    }
}
