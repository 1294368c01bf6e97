//! Posts, edits, and what an author's standing does to them.

use super::draft::{Draft, Step};
use crate::{
    Comment, CommentId, Edit, EventTime, Fact, Reading, Standing, Status, StoredFeatures, Text,
    TextHash, Time, event::Post,
};

impl<'e> Draft<'_, 'e> {
    /// The earliest comment event gives all but the text. The latest gives the text.
    ///
    /// An erased user's post still takes its place in the tree, empty, so that replies to it hang
    /// where they would have if it had come before the erasure.
    pub fn post(&mut self, post: &'e Post, standing: Standing, time: EventTime) -> Step<bool> {
        let id = &post.comment;
        // Asked for before either can stop the event, so that one round loads both.
        let parent = post.parent.as_ref().map_or(Ok(()), |parent| self.comment(parent).map(drop));
        let comment = self.comment(id)?;
        parent?;
        // A text that an older version measured must not pass for an edit when it is sent again.
        let (stored, sent) = (comment.text.value, post.reading.measured);
        if stored.hash == sent.hash && stored != sent {
            self.reread(id, &post.reading)?;
        }
        let comment = self.comment(id)?;
        let (posted, previous) = (comment.posted, present_text(comment));

        let is_earlier = time.stated().is_some_and(|at| at < posted);
        let is_tied = time.stated() == Some(posted);
        let times_compare = time.stated().is_some() && !comment.posted_on_receipt;
        let brings_author = comment.author.is_none() && post.author.is_some();
        let is_import = post.backfill && (comment.imported || !posted.has_happened());
        if is_import && posted.has_happened() {
            self.correct(post, standing, time)?;
        } else if !posted.has_happened()
            || (is_earlier && times_compare)
            || (post.backfill && (is_earlier || is_tied))
        {
            self.place(post, standing, time)?;
            self.comment(id)?.imported = is_import;
        } else if is_earlier || is_tied || (brings_author && !times_compare) {
            self.complete(post, standing, time)?;
            self.comment(id)?.imported = false;
        }
        if standing == Standing::Erased || self.comment(id)?.standing == Standing::Erased {
            return Ok(false);
        }
        if post.backfill && post.text.is_empty() {
            return Ok(true);
        }

        // An export that dates a live comment too late must not pass for an edit of it.
        let is_earliest =
            is_import || (post.backfill && time.stated().is_none_or(|at| at > posted));
        let time = if is_earliest { time.backfilled() } else { time };
        let took_effect = self.revise(id, |comment| set_text(comment, post, previous, time))?;
        if took_effect && previous.is_none_or(|previous| previous.hash != sent.hash) {
            self.comment(id)?.features = StoredFeatures(post.reading.features.clone());
            self.texts.insert(id.clone(), &post.text);
            self.sketches.insert(id.clone(), &post.reading.sketch);
        }
        Ok(took_effect)
    }

    /// The reading is passed over if the text was edited or erased since.
    pub fn reread(&mut self, id: &CommentId, reading: &'e Reading) -> Step {
        self.touch(id)?;
        let (comment, new) = (self.comment(id)?, reading.measured);
        if new.hash == comment.text.value.hash && new.hash != TextHash::default() {
            comment.edits.remeasure(comment.text.value, new);
            comment.text.value = new;
            comment.features.reread(&reading.features);
            self.sketches.insert(id.clone(), &reading.sketch);
        }
        Ok(())
    }

    /// Applies the earliest comment event so far.
    fn place(&mut self, post: &Post, standing: Standing, time: EventTime) -> Step {
        let id = &post.comment;
        // An export may lack columns, and an edit may carry only its text. Neither wipes anything out.
        let is_whole = post.author.is_some() && !post.backfill;
        if post.parent.is_some() || is_whole {
            self.reparent(id, post.parent.as_ref())?;
        }
        if post.author.is_some() {
            self.set_author(post, standing)?;
        }
        self.revise(id, |comment| {
            // A placeholder's date was only its earliest reply's.
            let known = Some(comment.created).filter(|_| comment.posted.has_happened());
            comment.created = known.unwrap_or_default().or_earlier(time.capped());
            (comment.posted, comment.posted_on_receipt) = (time.at(), time.stated().is_none());
            comment.held = post.pending || (comment.held && !is_whole);
        })?;
        self.date_parent_of(id)
    }

    /// Replaces what an earlier import said with all that this one says.
    fn correct(&mut self, post: &Post, standing: Standing, time: EventTime) -> Step {
        let id = &post.comment;
        if post.parent.is_some() || post.top_level {
            self.reparent(id, post.parent.as_ref())?;
        }
        if post.author.is_some() || post.guest {
            self.set_author(post, standing)?;
        }
        self.revise(id, |comment| comment.held |= post.pending)?;
        let comment = self.comment(id)?;
        let Some(at) = time.stated().filter(|at| *at != comment.posted) else {
            return self.date_parent_of(id);
        };
        (comment.posted, comment.posted_on_receipt, comment.created) = (at, false, time.capped());
        comment.parent.clone().map_or(Ok(()), |parent| self.date_again(&parent))
    }

    /// Where the times can't tell which of two events is the edit, the second only adds what the first lacked.
    fn complete(&mut self, post: &Post, standing: Standing, time: EventTime) -> Step {
        let id = &post.comment;
        let Comment { author, parent, created, .. } = self.comment(id)?;
        let (lacks_author, earliest) = (author.is_none(), time.capped().min(*created));
        if parent.is_none() && (lacks_author || *author == post.author) {
            self.reparent(id, post.parent.as_ref())?;
        }
        self.comment(id)?.created = earliest;
        self.date_parent_of(id)?;
        if lacks_author && post.author.is_some() {
            self.set_author(post, standing)?;
        }
        Ok(())
    }

    fn set_author(&mut self, post: &Post, standing: Standing) -> Step {
        let id = &post.comment;
        let old = std::mem::replace(&mut self.comment(id)?.author, post.author.clone());
        if old != post.author {
            self.mark_own_vote(id)?;
            self.touch_conversation(id)?;
        }
        self.set_standing(id, standing)
    }

    /// Erasure is final, and leaves nothing that was derived from the text either.
    pub fn set_standing(&mut self, id: &CommentId, standing: Standing) -> Step {
        if standing != Standing::Erased && self.comment(id)?.standing != Standing::Erased {
            return self.revise(id, |comment| comment.standing = standing);
        }
        self.texts.insert(id.clone(), "");
        self.revise(id, Comment::empty)
    }
}

/// The text that stands, as an entry for the comment's edits. `None` until it is posted.
fn present_text(comment: &Comment) -> Option<Edit> {
    let Comment { text, posted, held, .. } = comment;
    posted.has_happened().then_some(Edit {
        at: text.at.max(Time(0)),
        written: text.at.max(Time(0)),
        hash: text.value.hash,
        fingerprint: text.value.fingerprint,
        signature: text.value.signature,
        pending: *held && text.at == *posted,
    })
}

/// Returns false if the text lost to a later one.
fn set_text(comment: &mut Comment, post: &Post, previous: Option<Edit>, time: EventTime) -> bool {
    let measured @ Text { hash, fingerprint, signature, .. } = post.reading.measured;
    let Some(previous) = previous else { return comment.text.set(measured, time) };
    let is_same = hash == previous.hash;
    let is_redelivery = match time.stated() {
        None => is_same,
        Some(at) if is_same && at == previous.at => true,
        // A corrected export keeps its times, and may bring back an earlier text.
        Some(at) if at == previous.at && post.backfill => false,
        Some(at) => comment.edits.contains(at, hash),
    };
    if is_redelivery {
        return is_same;
    }

    let took_effect = comment.text.set(measured, time);
    if comment.edits.0.is_empty() {
        comment.edits.0.push(previous);
    }
    let at = time.stated().unwrap_or(comment.text.at);
    let written = if at == previous.at && !post.backfill { at.max(time.received()) } else { at };
    let edit = Edit { at, written, hash, fingerprint, signature, pending: post.pending };
    comment.edits.add(edit, comment.text.at);

    // Only the site's own times can say whether an approval that came first is of this text.
    let is_in_doubt = |Fact { value: status, at: decided }| {
        let times_tell = !comment.status_on_receipt
            && decided <= time.received()
            && time.stated().is_some_and(|_| written != decided);
        status == Some(Status::Visible) && !times_tell
    };
    if post.pending && took_effect && !is_same {
        for fact in [&mut comment.status, &mut comment.before_deletion] {
            if is_in_doubt(*fact) {
                fact.insist(Some(Status::Pending), EventTime::new(None, fact.at));
            }
        }
    }
    took_effect
}
