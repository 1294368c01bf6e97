//! Labelled texts, from the same kinds of table as comments.

use upthread_proto::v1::{Event, Status, event::Kind};

use crate::comment::Exported;

/// A row of a table that is read with [`crate::Options::examples`].
#[derive(Debug, Default, PartialEq)]
pub struct Example {
    pub text: String,
    pub removed: bool,
}

impl Example {
    /// Every reader gives its rows as events, so an example travels as a comment and its status.
    pub(crate) fn events(self) -> Vec<Event> {
        let status = self.removed.then_some(Status::Deleted);
        Exported { text: self.text, status, ..Default::default() }.events()
    }

    pub fn from_row(events: Vec<Event>) -> Self {
        let mut example = Self::default();
        for kind in events.into_iter().filter_map(|event| event.kind) {
            match kind {
                Kind::Comment(post) => example.text = post.text,
                Kind::Status(event) => example.removed = event.status() == Status::Deleted,
                _ => {}
            }
        }
        example
    }
}
