//! When a comment or topic that began as pending was first visible. It fades from then.

use std::time::Duration;

use crate::{EventTime, Fact, Status, Time};

/// A site may hold something with a status event of its own, sent just after it.
const HELD_FROM_THE_START: Duration = Duration::from_secs(60);

/// The times of the earliest status events of two kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Approval {
    pub first_held: Time,
    pub first_approved: Time,
}

impl Approval {
    /// What one status event alone leaves.
    pub fn after(status: Fact<Option<Status>>) -> Self {
        let mut approval = Self::default();
        approval.note(status.value, status.at);
        approval
    }

    /// Applies a status event to `fact`, as [`Fact::set`] does, and notes its time.
    pub(crate) fn set(
        &mut self,
        fact: &mut Fact<Option<Status>>,
        status: Status,
        time: EventTime,
    ) -> bool {
        // A row of stored format 1 has a status, and none of these times.
        self.note(fact.value, fact.at);
        self.note(Some(status), time.capped());
        match status {
            Status::Visible => fact.set(Some(status), time),
            Status::Pending | Status::Deleted => fact.insist(Some(status), time),
        }
    }

    pub(crate) fn first_visible(self, created: Time, posted_as_pending: bool) -> Time {
        let was_held =
            self.first_held.has_happened() && self.first_held <= created + HELD_FROM_THE_START;
        if posted_as_pending || was_held { created.max(self.first_approved) } else { created }
    }

    fn note(&mut self, status: Option<Status>, at: Time) {
        match status {
            Some(Status::Pending) => self.first_held = self.first_held.or_earlier(at),
            Some(Status::Visible) => self.first_approved = self.first_approved.or_earlier(at),
            Some(Status::Deleted) | None => {}
        }
    }
}
