//! A topic's rows in memory, changed by the fold that the service uses.

use std::{collections::HashMap, sync::Arc};

use upthread_domain::{
    Comment, CommentId, EventTime, Ordinal, Standings, Time, Topic, TopicId, UserId, Voters,
    event::Kind,
    fold::{Loaded, fold},
};

use crate::{Result, world::START};

/// It keeps no ballots, and no record of who saw what, since each user acts only once.
pub(crate) struct Tables {
    pub topic: Arc<Topic>,
    /// By ordinal.
    pub rows: Vec<Comment>,
    ordinals: HashMap<CommentId, usize>,
}

/// What some events did.
#[derive(Default)]
pub(crate) struct Applied {
    pub changed: Vec<usize>,
    /// Every score may have changed.
    pub is_reshaped: bool,
    pub live_likes: u32,
}

impl Tables {
    pub fn new() -> Result<Self> {
        let topic = Topic { published: START, ..Topic::unknown(TopicId::new("simulated")?) };
        Ok(Self { topic: Arc::new(topic), rows: Vec::new(), ordinals: HashMap::new() })
    }

    /// Adds a visible top-level comment of an ordinary length, by an author of its own.
    pub fn post(&mut self, at: Time) -> Result<()> {
        let ordinal = self.rows.len();
        let id = CommentId::new(&format!("c{ordinal}"))?;
        self.ordinals.insert(id.clone(), ordinal);
        let mut row = Comment::unknown(id, Ordinal(ordinal as u32));
        (row.posted, row.created) = (at, at);
        row.author = Some(UserId::new(&format!("u{ordinal}"))?);
        row.text.value.words = 20;
        self.rows.push(row);
        Ok(())
    }

    pub fn apply(&mut self, events: &[Kind], voters: &Voters, now: Time) -> Applied {
        let events: Vec<_> = events.iter().map(|kind| (EventTime::new(None, now), kind)).collect();
        let mut loaded = Loaded::new(Topic::clone(&self.topic), now);
        let changes = loop {
            match fold(&loaded, &Standings::default(), voters, &events) {
                Ok(folded) => break folded.changes,
                Err(wants) => {
                    let rows = wants.comments.iter().map(|id| &self.rows[self.ordinals[id]]);
                    loaded.comments.extend(rows.map(|row| (row.id.clone(), row.clone())));
                    loaded.sought.extend(*wants);
                }
            }
        };
        let Some(changes) = changes else { return Applied::default() };
        let applied = Applied {
            changed: changes.comments.iter().map(|row| row.ordinal.0 as usize).collect(),
            is_reshaped: changes.topic.reshaped_version != self.topic.reshaped_version,
            live_likes: changes.live_likes.iter().map(|live| live.likes).sum(),
        };
        self.topic = Arc::new(changes.topic);
        for (ordinal, row) in applied.changed.iter().zip(changes.comments) {
            self.rows[*ordinal] = row;
        }
        applied
    }
}
