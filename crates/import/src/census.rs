//! What the first pass learns from the ids of all the tables together.

use std::collections::{HashMap, HashSet};

use upthread_proto::v1::{Event, event::Kind};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{ImportError, Options, Origin, cell};

/// Later rows are not counted, so that memory stays under about 100 MB.
const MAX_ROWS: usize = 3_000_000;
const MAX_AWAITED: usize = 100_000;

/// The usual parent of a top-level comment, but also a possible id.
pub(crate) const ROOT: &str = "root";

#[derive(Default)]
pub(crate) struct Census {
    /// A hash of each row's topic and id.
    ids: HashSet<u64>,
    /// The parents that rows have named, and that no row has been so far.
    awaited: HashMap<u64, Awaited>,
    top_level: u64,
    has_root: bool,
    repeats: u64,
    first_repeat: Option<(Origin, String)>,
    /// Whether any table had no preset. A preset knows what its parents mean.
    pub has_plain_table: bool,
}

struct Awaited {
    /// `None` if it is the id of the rows' own topic.
    id: Option<String>,
    replies: u64,
    first: Origin,
}

pub(crate) struct Verdict {
    pub root_is_top_level: bool,
    pub notes: Vec<String>,
}

impl Census {
    pub fn add(&mut self, origin: Origin, events: &[Event]) {
        let Some(Event { topic_id, kind: Some(kind), .. }) = events.last() else { return };
        let (id, parent) = match kind {
            Kind::Comment(post) => (&post.comment_id, Some(&post.parent_id)),
            Kind::Tally(tally) => (&tally.comment_id, None),
            Kind::Status(status) => (&status.comment_id, None),
            Kind::Pin(pin) => (&pin.comment_id, None),
            _ => return,
        };
        let hash = |id: &str| xxh3_64_with_seed(id.as_bytes(), xxh3_64(topic_id.as_bytes()));
        self.has_root |= cell::is_word(id, ROOT);
        self.awaited.remove(&hash(id));
        if id.is_empty() || self.ids.len() >= MAX_ROWS {
            return;
        }
        if !self.ids.insert(hash(id)) {
            self.repeats += 1;
            self.first_repeat.get_or_insert_with(|| (origin.clone(), format!("{id:.60}")));
        }
        match parent {
            Some(parent) if parent.is_empty() => self.top_level += 1,
            Some(parent) if !self.ids.contains(&hash(parent)) => {
                if let Some(awaited) = self.awaited.get_mut(&hash(parent)) {
                    awaited.replies += 1;
                } else if self.awaited.len() < MAX_AWAITED {
                    let id = (parent != topic_id).then(|| format!("{parent:.256}"));
                    self.awaited.insert(hash(parent), Awaited { id, replies: 1, first: origin });
                }
            }
            _ => {}
        }
    }

    /// Stops if one missing parent stands where the top level should be.
    pub fn verdict(mut self, options: &Options) -> Result<Verdict, ImportError> {
        let root_is_top_level = !self.has_root && !options.missing_parents;
        let mut missing = HashMap::<Option<String>, (u64, Origin)>::new();
        for Awaited { id, replies, first } in self.awaited.into_values() {
            if root_is_top_level && id.as_deref().is_some_and(|id| cell::is_word(id, ROOT)) {
                self.top_level += replies;
                continue;
            }
            let (count, earliest) = missing.entry(id).or_insert((0, first.clone()));
            *count += replies;
            if first.line < earliest.line {
                *earliest = first;
            }
        }

        let mut notes = Vec::new();
        let orphans: u64 = missing.values().map(|(count, _)| count).sum();
        let commonest = missing.iter().max_by_key(|(id, (count, _))| (*count, *id));
        if let Some((id, (count, origin))) = commonest {
            let (parent, flag) = match id {
                Some(id) => (format!("`{id}`"), id.as_str()),
                None => ("their topic's id".to_owned(), "topic_id"),
            };
            let is_top_level = *count > 1 && 2 * count > orphans && *count > 9 * self.top_level;
            if is_top_level && self.has_plain_table && !options.missing_parents {
                let cause = format!(
                    "{count} rows name {parent} as their parent, but no row has that id; if it means the top level, add --top-level={flag}, and if it is a comment, add --missing-parents"
                );
                return Err(ImportError::new(origin, cause));
            }
            notes.push(format!(
                "replies whose parent is not in these files: {orphans}, such as to {parent} at {origin}; they hang under a placeholder unless the server has the parent"
            ));
        }
        notes.extend(self.first_repeat.map(|(origin, id)| {
            let count = self.repeats;
            format!(
                "rows with a repeated id: {count}, such as `{id}` at {origin}; each replaces the earlier row"
            )
        }));
        Ok(Verdict { root_is_top_level, notes })
    }
}
