//! Where every format reports its rows.

use std::{fmt::Display, ops::ControlFlow, path::Path, sync::Arc};

use prost::Message;
use upthread_proto::v1::{Event, event::Kind};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    DateOrder, ImportError, Item, Options, Origin, census::Census, input::RowBytes, source::Source,
    table::Survey,
};

/// The server would reject it anyway, and a huge one would take its whole batch with it.
const MAX_EVENT_BYTES: usize = 1 << 20;

/// What is wrong with a row.
#[derive(Debug, PartialEq)]
pub(crate) enum Problem {
    Skip(String),
    /// The import stops: the user must set a flag, or later rows would fail the same way.
    Stop(String),
    /// A date needs the file's order of day and month. `fits` is the only one possible, if only one is.
    DateOrder {
        fits: Option<DateOrder>,
    },
}

impl Problem {
    /// Puts the column and its value at the start of the message.
    pub fn of(self, column: &str, value: &str) -> Self {
        let sentence = |rest| format!("{column} `{value:.60}` {rest}");
        match self {
            Self::Skip(rest) => Self::Skip(sentence(rest)),
            Self::Stop(rest) => Self::Stop(sentence(rest)),
            Self::DateOrder { .. } => self,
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

impl Halt {
    pub fn at(origin: Origin, cause: impl Display) -> Self {
        Self::Failed(ImportError::new(origin, cause))
    }
}

impl From<ImportError> for Halt {
    fn from(error: ImportError) -> Self {
        Self::Failed(error)
    }
}

pub(crate) enum Pass<'a> {
    /// The first pass, which gives out nothing.
    Check(&'a mut Census),
    Give(&'a mut dyn FnMut(Item) -> ControlFlow<()>),
}

pub(crate) struct Sink<'a> {
    pub path: Arc<Path>,
    pub options: &'a Options,
    pub survey: Survey,
    pub row_bytes: RowBytes,
    /// A running hash of this file's events that had neither an id nor a time.
    undated: Xxh3,
    pass: Pass<'a>,
}

impl<'a> Sink<'a> {
    pub fn new(source: &Source, options: &'a Options, pass: Pass<'a>) -> Self {
        let (path, row_bytes) = (source.name.clone(), RowBytes::default());
        Self { path, options, survey: Survey::default(), row_bytes, undated: Xxh3::new(), pass }
    }

    pub fn is_checking(&self) -> bool {
        matches!(self.pass, Pass::Check(_))
    }

    /// Tells the census that the rows which follow are a table's.
    pub fn count_table(&mut self, has_preset: bool) {
        if let Pass::Check(census) = &mut self.pass {
            census.has_plain_table |= !has_preset;
        }
    }

    /// A row with no events is passed over.
    pub fn row(&mut self, line: u64, events: Result<Vec<Event>, Problem>) -> Result<(), Halt> {
        self.row_bytes.reset();
        let origin = Origin { path: self.path.clone(), line };
        match events {
            Ok(events) if events.is_empty() => Ok(()),
            Ok(events) if events.iter().any(|event| event.encoded_len() > MAX_EVENT_BYTES) => {
                let reason = "it has over 1 MiB; the limit for a text is 256 KiB".into();
                self.give(Item::Skipped { origin, reason })
            }
            Ok(events) if self.options.topic.is_some() && events.iter().any(purges_its_topic) => {
                Err(self
                    .stop(line, "this purges a whole topic, which --topic would turn on another"))
            }
            Ok(mut events) => {
                events.iter_mut().for_each(|event| self.complete(event));
                self.give(Item::Row { origin, events })
            }
            Err(Problem::Skip(reason)) => self.give(Item::Skipped { origin, reason }),
            Err(Problem::Stop(cause)) => Err(self.stop(line, cause)),
            Err(Problem::DateOrder { .. }) => {
                Err(self.stop(line, format!("a date {}", DateOrder::ADVICE)))
            }
        }
    }

    pub fn note(&mut self, note: impl Display) -> Result<(), Halt> {
        self.give(Item::Note(format!("{}: {note}", self.path.display())))
    }

    pub fn stop(&self, line: u64, cause: impl Display) -> Halt {
        Halt::at(Origin { path: self.path.clone(), line }, cause)
    }

    fn complete(&mut self, event: &mut Event) {
        if let Some(topic) = &self.options.topic {
            event.topic_id.clone_from(topic);
        }
        // It will be dated on receipt, so only an id can keep a second import from changing things.
        let is_backfill =
            event.backfill || matches!(&event.kind, Some(Kind::Comment(post)) if post.backfill);
        if event.id.is_empty() && event.time.is_none() && !is_backfill {
            self.undated.update(&event.encode_length_delimited_to_vec());
            event.id = format!("import-{:032x}", self.undated.digest128());
        }
    }

    pub fn give(&mut self, item: Item) -> Result<(), Halt> {
        match (&mut self.pass, item) {
            (Pass::Give(take), item) => return take(item).continue_value().ok_or(Halt::Cancelled),
            (Pass::Check(census), Item::Row { origin, events }) => census.add(origin, &events),
            (Pass::Check(_), _) => {}
        }
        Ok(())
    }
}

fn purges_its_topic(event: &Event) -> bool {
    matches!(&event.kind, Some(Kind::Purge(purge)) if purge.comment_id.is_none())
}
