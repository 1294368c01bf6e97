//! Where every format reports its rows.

use std::{cell::Cell, fmt::Display, ops::ControlFlow, path::Path, rc::Rc, sync::Arc};

use prost::Message;
use upthread_proto::v1::{Event, event::Kind};
use xxhash_rust::xxh3::Xxh3;

use crate::{ImportError, Item, Options, Origin, input::Input};

/// The server would reject it anyway, and a huge one would take its whole batch with it.
const MAX_EVENT_BYTES: usize = 1 << 20;

/// What is wrong with a row.
#[derive(Debug, PartialEq)]
pub(crate) enum Problem {
    Skip(String),
    /// The import stops: the user must set a flag, or later rows would fail the same way.
    Stop(String),
}

impl Problem {
    /// Puts the column and its value at the start of the message.
    pub fn of(self, column: &str, value: &str) -> Self {
        let sentence = |rest| format!("{column} `{value:.60}` {rest}");
        match self {
            Self::Skip(rest) => Self::Skip(sentence(rest)),
            Self::Stop(rest) => Self::Stop(sentence(rest)),
        }
    }
}

impl<T: Into<String>> From<T> for Problem {
    fn from(reason: T) -> Self {
        Self::Skip(reason.into())
    }
}

pub(crate) enum Halt {
    Cancelled,
    Failed(ImportError),
}

pub(crate) struct Sink<'a> {
    pub path: Arc<Path>,
    pub options: &'a Options,
    row_bytes: Rc<Cell<usize>>,
    /// A running hash of this file's events that had neither an id nor a time.
    undated: Xxh3,
    take: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
}

impl<'a> Sink<'a> {
    pub fn new(
        path: &Path,
        options: &'a Options,
        input: &Input,
        take: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
    ) -> Self {
        let row_bytes = input.row_bytes.clone();
        Self { path: path.into(), options, row_bytes, undated: Xxh3::new(), take }
    }

    /// A row with no events is passed over.
    pub fn row(&mut self, line: u64, events: Result<Vec<Event>, Problem>) -> Result<(), Halt> {
        self.row_bytes.set(0);
        let origin = Origin { path: self.path.clone(), line };
        match events {
            Ok(events) if events.is_empty() => Ok(()),
            Ok(events) if events.iter().any(|event| event.encoded_len() > MAX_EVENT_BYTES) => {
                let reason = "it has over 1 MiB; the limit for a text is 256 KiB".into();
                self.give(Item::Skipped { origin, reason })
            }
            Ok(mut events) => {
                events.iter_mut().for_each(|event| self.complete(event));
                self.give(Item::Row { origin, events })
            }
            Err(Problem::Skip(reason)) => self.give(Item::Skipped { origin, reason }),
            Err(Problem::Stop(cause)) => Err(self.stop(line, cause)),
        }
    }

    pub fn note(&mut self, note: impl Display) -> Result<(), Halt> {
        self.give(Item::Note(format!("{}: {note}", self.path.display())))
    }

    pub fn stop(&self, line: u64, cause: impl Display) -> Halt {
        Halt::Failed(ImportError::new(Origin { path: self.path.clone(), line }, cause))
    }

    fn complete(&mut self, event: &mut Event) {
        if let Some(topic) = &self.options.topic {
            event.topic_id.clone_from(topic);
        }
        // It will be dated on receipt, so only an id can keep a second import from changing things.
        let is_backfill = matches!(&event.kind, Some(Kind::Comment(post)) if post.backfill);
        if event.id.is_empty() && event.time.is_none() && !is_backfill {
            self.undated.update(&event.encode_length_delimited_to_vec());
            event.id = format!("import-{:032x}", self.undated.digest128());
        }
    }

    fn give(&mut self, item: Item) -> Result<(), Halt> {
        (self.take)(item).continue_value().ok_or(Halt::Cancelled)
    }
}
