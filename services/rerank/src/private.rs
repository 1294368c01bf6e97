//! What a topic holds for one reader alone: their pending comments, or all theirs while they are
//! banned, and the placeholders that lead down to them.

use std::collections::BTreeSet;

use foldhash::HashMap;
use upthread_domain::{Comment, CommentId, List, Thread, TopicId, UserId};
use upthread_scoring::Result;
use upthread_store::Store;

/// They are loaded with each page, so only the latest are shown.
const MOST_COMMENTS: u32 = 1000;

#[derive(Default)]
pub(crate) struct Private {
    own: HashMap<CommentId, Comment>,
    /// Their ancestors that are listed for nobody else.
    bridges: HashMap<CommentId, Comment>,
    gains: HashMap<CommentId, Gain>,
    thread_replies: HashMap<Thread, u32>,
}

/// What a comment's direct replies gain.
#[derive(Clone, Copy, Default)]
struct Gain {
    own: u32,
    /// Own comments and bridges that the public list lacks.
    entries: u32,
}

impl Private {
    pub async fn load(store: &Store, user: &UserId, topic: &TopicId) -> Result<Self> {
        let own = store.private_comments(user, topic, MOST_COMMENTS).await?;
        let mut private = Self {
            own: own.into_iter().map(|row| (row.id.clone(), row)).collect(),
            ..Self::default()
        };

        let parents: BTreeSet<_> =
            private.own.values().filter_map(|row| row.parent.clone()).collect();
        for parent in store.comments(topic, &Vec::from_iter(parents)).await? {
            if parent.is_listed() || private.holds(&parent.id) {
                continue;
            }
            // An unlisted comment's ancestors are unlisted up to the first that is listed.
            for row in store.lineage(topic, &parent.id).await? {
                if !row.is_listed() && !private.own.contains_key(&row.id) {
                    private.bridges.insert(row.id.clone(), row);
                }
            }
        }

        for row in private.own.values().chain(private.bridges.values()) {
            let Some(parent) = &row.parent else { continue };
            let (gain, own) = (
                private.gains.entry(parent.clone()).or_default(),
                u32::from(private.own.contains_key(&row.id)),
            );
            gain.own += own;
            gain.entries += u32::from(!row.is_listed());
            *private.thread_replies.entry(row.thread).or_default() += own;
        }
        Ok(private)
    }

    /// Whether the reader's version of the comment stands in for the public one.
    pub fn holds(&self, id: &CommentId) -> bool {
        self.is_own(id) || self.bridges.contains_key(id)
    }

    pub fn is_own(&self, id: &CommentId) -> bool {
        self.own.contains_key(id)
    }

    pub fn is_pending(&self, id: &CommentId) -> bool {
        self.own.get(id).is_some_and(Comment::is_pending)
    }

    /// Whether one of its direct replies is, or leads to, a comment of the reader's.
    pub fn leads_on(&self, id: &CommentId) -> bool {
        self.gains.contains_key(id)
    }

    /// A row as the reader sees it.
    pub fn adapt(&self, row: Comment) -> Comment {
        if self.is_own(&row.id) {
            row.revealed()
        } else if self.bridges.contains_key(&row.id) {
            Comment { listed_replies: 1, ..row }
        } else {
            row
        }
    }

    pub fn entries_of(&self, list: &List) -> Vec<Comment> {
        let at_home =
            self.own.values().chain(self.bridges.values()).filter(|row| list.is_home_of(row));
        at_home.map(|row| self.adapt(row.clone())).filter(|row| list.holds(row)).collect()
    }

    /// Its direct replies and its thread's, for this reader.
    pub fn reply_counts(&self, comment: &Comment) -> (u32, u32) {
        let in_thread =
            self.thread_replies.get(&comment.thread).filter(|_| comment.parent.is_none());
        (comment.replies + self.gain(comment).own, comment.thread_replies + in_thread.unwrap_or(&0))
    }

    /// How many entries the list of its replies holds for this reader, blocks aside.
    pub fn size_under(&self, list: &List, parent: &Comment) -> u32 {
        match (list.flat, self.bridges.contains_key(&parent.id)) {
            (Some(_), _) => self.reply_counts(parent).1,
            (None, true) => self.gain(parent).entries,
            (None, false) => parent.listed_replies + self.gain(parent).entries,
        }
    }

    fn gain(&self, comment: &Comment) -> Gain {
        self.gains.get(&comment.id).copied().unwrap_or_default()
    }
}
