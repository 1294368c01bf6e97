//! Posts, edits, and what an author's standing does to them.

use super::draft::{Draft, Step};
use crate::{CommentId, Readings, Standing, Time, event::Post};

impl<'e> Draft<'_, 'e> {
    /// The earliest comment event gives all but the text. The latest gives the text.
    ///
    /// An erased user's post still takes its place in the tree, empty, so that replies to it hang
    /// where they would have if it had come before the erasure.
    pub fn post(&mut self, post: &'e Post, standing: Standing, at: Time) -> Step {
        let id = &post.comment;
        // Asked for before either can stop the event, so that one round loads both.
        let parent = post.parent.as_ref().map_or(Ok(()), |parent| self.comment(parent).map(drop));
        let posted = self.comment(id)?.posted;
        parent?;

        if posted.or_earlier(at) == at {
            if post.parent.is_some() || !post.backfill {
                self.reparent(id, post.parent.as_ref())?;
            }
            if post.author.is_some() || !post.backfill {
                self.comment(id)?.author.clone_from(&post.author);
                self.set_standing(id, standing)?;
            }
            let received = at.min(post.received);
            self.revise(id, |comment| {
                // A placeholder's date was only its earliest reply's.
                let known = posted.has_happened();
                comment.created = if known { comment.created.min(received) } else { received };
                (comment.posted, comment.held) = (at, post.pending);
            })?;
            self.date_parent_of(id)?;
        }
        if standing == Standing::Erased || (post.backfill && post.text.is_empty()) {
            return Ok(());
        }

        let is_undated = post.backfill && at == post.received;
        let comment = self.comment(id)?;
        if comment.standing != Standing::Erased
            && let Some(old) =
                comment.text.set(post.measured, if is_undated { Time(0) } else { at })
            && old != post.measured
        {
            comment.readings = Readings(post.readings.clone());
            self.texts.insert(id.clone(), &post.text);
        }
        Ok(())
    }

    /// Erasure is final, and leaves nothing that was derived from the text either.
    pub fn set_standing(&mut self, id: &CommentId, standing: Standing) -> Step {
        if standing != Standing::Erased && self.comment(id)?.standing != Standing::Erased {
            return self.revise(id, |comment| comment.standing = standing);
        }
        self.texts.insert(id.clone(), "");
        self.revise(id, |comment| {
            (comment.author, comment.text, comment.readings) = Default::default();
            comment.standing = Standing::Erased;
        })
    }
}
