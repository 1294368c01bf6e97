//! Removes a comment's text and author, or a whole topic, for good.

use super::draft::{Draft, Step};
use crate::{CommentId, EventTime, Fact, Standing, Status, Time, Topic, VoteClass};

impl Draft<'_, '_> {
    /// It is left as an erased user's comment is: empty, and in its place in the tree.
    pub fn purge_comment(&mut self, id: &CommentId, if_deleted_by: Option<Time>) -> Step<bool> {
        let comment = self.comment(id)?;
        if !is_due(comment.deleted_at(), if_deleted_by) {
            return Ok(false);
        }
        // A vote that is marked as the author's own would give them away.
        let own_vote = comment.author.clone().map_or(Ok(()), |author| {
            self.revise_ballot(&Some(id.clone()), &author, |ballot| {
                ballot.class = VoteClass::Imported
            })
        });
        self.set_standing(id, Standing::Erased).and(own_vote).map(|()| true)
    }

    /// This empties the topic's own row and hides it. A job deletes the other rows.
    pub fn purge_topic(&mut self, if_deleted_by: Option<Time>, time: EventTime) -> bool {
        let Topic { id, version, next_ordinal, status, .. } = &self.topic;
        let deleted_at = (status.value == Some(Status::Deleted)).then_some(status.at);
        if !is_due(deleted_at, if_deleted_by) {
            return false;
        }
        self.topic = Topic {
            version: *version,
            reshaped_version: self.loaded.next_version,
            next_ordinal: *next_ordinal,
            status: Fact { value: Some(Status::Deleted), at: time.capped() },
            is_purged: true,
            ..Topic::unknown(id.clone())
        };
        self.live_likes.clear();
        true
    }
}

fn is_due(deleted_at: Option<Time>, if_deleted_by: Option<Time>) -> bool {
    if_deleted_by.is_none_or(|limit| deleted_at.is_some_and(|at| at <= limit))
}
