//! One board's list in memory, by place and by member.

use std::{collections::BTreeSet, time::Instant};

use foldhash::HashMap;
use upthread_domain::{SortKey, Time};

use crate::board::{Entry, Member, Page, Stamp, Start, Status};

// Estimates, with the slack of half-full nodes and tables.
const EMPTY_BYTES: usize = 16 << 10;
const ENTRY_BYTES: usize = 260;

/// The order of the parts is the tie rule.
type Place = (SortKey, Time, Box<str>);

pub(super) struct Board {
    pub stamp: Stamp,
    pub alive_until: Instant,
    pub bytes: usize,
    order: indexset::BTreeSet<Place>,
    entries: HashMap<Box<str>, Entry>,
    expiries: BTreeSet<(Time, Box<str>)>,
}

impl Board {
    pub fn new(stamp: Stamp, alive_until: Instant) -> Self {
        // Nodes are allocated whole, and most lists are short.
        let order = indexset::BTreeSet::with_maximum_node_size(256);
        let (entries, expiries) = Default::default();
        Self { stamp, alive_until, bytes: EMPTY_BYTES, order, entries, expiries }
    }

    pub fn status(&self) -> Status {
        let next_expiry = self.expiries.first().map_or(Time::END, |(until, _)| *until);
        Status { stamp: self.stamp, size: self.entries.len() as u32, next_expiry }
    }

    pub fn put(&mut self, entry: Entry) {
        let id = Box::<str>::from(entry.member.id.as_str());
        self.remove(&id);
        self.bytes += bytes(&entry.member);
        self.expiries.extend((entry.until != Time::END).then(|| (entry.until, id.clone())));
        self.order.insert(place(&entry));
        self.entries.insert(id, entry);
    }

    pub fn remove(&mut self, id: &str) {
        let Some((id, entry)) = self.entries.remove_entry(id) else { return };
        self.bytes -= bytes(&entry.member);
        self.order.remove(&place(&entry));
        self.expiries.remove(&(entry.until, id));
    }

    pub fn expire(&mut self, as_of: Time) {
        while let Some((_, id)) = self.expiries.first().filter(|(until, _)| *until <= as_of) {
            self.remove(&id.clone());
        }
    }

    pub fn page(&self, start: Start<'_>, count: usize) -> Page {
        let size = self.entries.len();
        let first = match start {
            Start::Top => 0,
            // No id holds NUL, so no other id sorts between this one and the member's.
            Start::After(key, at, id) => self.order.rank(&(key, at, format!("{id}\0").into())),
            Start::Around(id) => match self.entries.get(id) {
                Some(entry) => {
                    let place = self.order.rank(&place(entry));
                    place.saturating_sub(count / 2).min(size.saturating_sub(count))
                }
                None => size,
            },
        };
        let places = (first..).take(count).map_while(|place| self.order.get_index(place));
        let members = places.filter_map(|(.., id)| Some(self.entries.get(id)?.member.clone()));
        Page { size: size as u32, first: first as u32, members: members.collect() }
    }
}

fn place(entry: &Entry) -> Place {
    (entry.key, entry.member.at, entry.member.id.as_str().into())
}

fn bytes(member: &Member) -> usize {
    ENTRY_BYTES + 3 * member.id.len() + member.title.len()
}
