//! Keeps the reply tree's counts and placeholders right as comments appear, vanish and move.
//!
//! Threads are a union-find: when a late parent joins two, the smaller takes the other's label.
//! So a chain costs the same whether it arrives from the top or from the bottom.

use super::draft::{Draft, Step, Stop, ThreadInHand};
use crate::{Comment, CommentId, Thread, event::Rejection};

/// How many ancestors are loaded one at a time, before the whole thread is.
const SHORT_CLIMB: usize = 3;

impl Draft<'_, '_> {
    /// Changes a comment, and then every count that depends on whether it is visible.
    pub fn revise<T>(&mut self, id: &CommentId, change: impl FnOnce(&mut Comment) -> T) -> Step<T> {
        let comment = self.comment(id)?;
        let (was_visible, was_listed) = (comment.is_visible(), comment.is_listed());
        let result = change(comment);
        let shown = i32::from(comment.is_visible()) - i32::from(was_visible);
        let listed = i32::from(comment.is_listed()) - i32::from(was_listed);
        if shown == 0 {
            return Ok(result);
        }
        let (parent, thread) = (comment.parent.clone(), comment.thread);
        shift(&mut self.topic.comment_count, shown);
        if let Some(parent) = &parent {
            shift(&mut self.comment(parent)?.replies, shown);
            shift(&mut self.root(thread)?.thread_replies, shown);
        }
        self.resize_list(parent, listed)?;
        self.touch_conversation(id).map(|()| result)
    }

    /// Who replied and when are factors of a reply's parent and root, even where the counts cancel out.
    pub fn touch_conversation(&mut self, id: &CommentId) -> Step {
        let reply = self.comment(id)?;
        let Some(parent) = reply.parent.clone().filter(|_| reply.posted.has_happened()) else {
            return Ok(());
        };
        let thread = reply.thread;
        let root = self.root(thread)?.id.clone();
        self.touch(&parent).and(self.touch(&root))
    }

    /// Moves a comment, with all its descendants, under another or to the top level.
    pub fn reparent(&mut self, id: &CommentId, parent: Option<&CommentId>) -> Step {
        let comment = self.comment(id)?;
        if comment.parent.as_ref() == parent {
            return Ok(());
        }
        let (thread, old_parent) = (comment.thread, comment.parent.clone());
        if let Some(old_parent) = old_parent {
            let subtree = self.subtree(id, thread)?;
            refuse_cycle(parent.is_some_and(|parent| subtree.contains(parent)))?;
            self.split(id, &old_parent, &subtree)?;
        } else if let Some(parent) = parent {
            refuse_cycle(self.comment(parent)?.thread == thread)?;
        }
        parent.map_or(Ok(()), |parent| self.join(id, parent))
    }

    /// A parent that has not been posted dates from its earliest reply.
    pub fn date_parent_of(&mut self, id: &CommentId) -> Step {
        let reply = self.comment(id)?;
        let (Some(parent), created) = (reply.parent.clone(), reply.created) else { return Ok(()) };
        let parent = self.comment(&parent)?;
        if !parent.posted.has_happened() {
            parent.created = parent.created.or_earlier(created);
        }
        Ok(())
    }

    /// For a parent that lost a reply, or whose reply has a new date. It takes all its replies to
    /// tell the earliest, so that is done once, when the fold ends.
    pub fn date_again(&mut self, id: &CommentId) -> Step {
        let parent = self.comment(id)?;
        if !parent.posted.has_happened() {
            let thread = parent.thread;
            self.load_thread(thread)?;
            self.misdated.insert(id.clone());
        }
        Ok(())
    }

    /// Hangs a top-level comment under a comment of another thread.
    fn join(&mut self, id: &CommentId, parent: &CommentId) -> Step {
        let host = self.comment(parent)?.thread;
        let comment = self.comment(id)?;
        let (guest, size) = (comment.thread, comment.descendants + 1);
        let visible = comment.thread_replies + u32::from(comment.is_visible());

        let root = self.root(host)?;
        let root_id = root.id.clone();
        let (from, to) = if size <= root.descendants + 1 { (guest, host) } else { (host, guest) };
        let members = self.whole_thread(from)?;
        self.relabel(&members, to, &root_id)?;
        self.threads.remove(&from);

        let root = self.comment(&root_id)?;
        root.descendants += size;
        root.thread_replies += visible;
        let comment = self.comment(id)?;
        (comment.descendants, comment.thread_replies) = (0, 0);
        self.change_list(id, Some(parent.clone()))
    }

    /// Makes a reply the top-level comment of a thread of its own.
    fn split(&mut self, id: &CommentId, parent: &CommentId, subtree: &[CommentId]) -> Step {
        let (old, new) = (self.comment(id)?.thread, self.new_thread());
        let mut visible = 0;
        for member in subtree {
            visible += u32::from(self.comment(member)?.is_visible());
            self.threads.entry(old).or_default().members.remove(member);
        }
        self.relabel(subtree, new, id)?;

        let size = subtree.len() as u32;
        let root = self.root(old)?;
        root.descendants = root.descendants.saturating_sub(size);
        root.thread_replies = root.thread_replies.saturating_sub(visible);
        let comment = self.comment(id)?;
        comment.descendants = size - 1;
        comment.thread_replies = visible - u32::from(comment.is_visible());
        self.change_list(id, None)?;
        self.date_again(parent)
    }

    fn relabel(&mut self, members: &[CommentId], thread: Thread, root: &CommentId) -> Step {
        for member in members {
            self.comment(member)?.thread = thread;
        }
        let in_hand: &mut ThreadInHand = self.threads.entry(thread).or_default();
        in_hand.members.extend(members.iter().cloned());
        in_hand.root = Some(root.clone());
        Ok(())
    }

    fn change_list(&mut self, id: &CommentId, parent: Option<CommentId>) -> Step {
        let comment = self.comment(id)?;
        let (visible, listed) = (i32::from(comment.is_visible()), i32::from(comment.is_listed()));
        let old_parent = std::mem::replace(&mut comment.parent, parent.clone());
        self.note_move(id, old_parent.as_ref(), parent.as_ref());
        for (list, sign) in [(old_parent, -1), (parent, 1)] {
            if let Some(parent) = &list {
                shift(&mut self.comment(parent)?.replies, sign * visible);
            }
            self.resize_list(list, sign * listed)?;
        }
        Ok(())
    }

    /// A list gained or lost an entry. That may bring up or take away a placeholder for its
    /// parent, and so on upwards.
    fn resize_list(&mut self, mut list: Option<CommentId>, change: i32) -> Step {
        let mut climbed = 0;
        while let Some(id) = list {
            let parent = self.comment(&id)?;
            let was_listed = parent.is_listed();
            shift(&mut parent.listed_replies, change);
            if parent.is_listed() == was_listed {
                return Ok(());
            }
            let thread = parent.thread;
            list = parent.parent.clone();
            climbed += 1;
            if climbed >= SHORT_CLIMB && list.as_ref().is_some_and(|next| !self.holds(next)) {
                self.load_thread(thread)?;
            }
        }
        shift(&mut self.topic.listed, change);
        Ok(())
    }

    /// The comment, and then all its descendants.
    fn subtree(&mut self, id: &CommentId, thread: Thread) -> Step<Vec<CommentId>> {
        self.load_thread(thread)?;
        let (mut subtree, mut next) = (vec![id.clone()], 0);
        while let Some(member) = subtree.get(next) {
            subtree.extend(self.replies_to(member));
            next += 1;
        }
        Ok(subtree)
    }
}

fn shift(count: &mut u32, change: i32) {
    *count = count.saturating_add_signed(change);
}

fn refuse_cycle(closes_cycle: bool) -> Step {
    if closes_cycle {
        let cause = "names a reply to this comment, which would close a cycle";
        return Err(Stop::Rejected(Rejection::new("comment.parent_id", cause)));
    }
    Ok(())
}
