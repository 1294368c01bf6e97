use crate::{Comment, CommentId, Thread, TopicId};

/// What gets ranked: a topic's top level, or the replies to one comment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct List {
    pub topic: TopicId,
    pub parent: Option<CommentId>,
    /// The parent's thread, if the list holds all its descendants and not just its direct replies.
    pub flat: Option<Thread>,
}

impl List {
    pub fn top_level(topic: TopicId) -> Self {
        Self { topic, parent: None, flat: None }
    }

    /// Only a top-level comment's replies can be flat.
    pub fn under(topic: TopicId, parent: &Comment, flat: bool) -> Self {
        let flat = (flat && parent.parent.is_none()).then_some(parent.thread);
        Self { topic, parent: Some(parent.id.clone()), flat }
    }

    /// How many entries it holds, by its parent's counts.
    pub fn size_under(&self, parent: &Comment) -> u32 {
        if self.flat.is_some() { parent.thread_replies } else { parent.listed_replies }
    }

    /// Whether the comment is in this list whenever it is listed at all.
    pub fn is_home_of(&self, comment: &Comment) -> bool {
        match self.flat {
            Some(thread) => comment.thread == thread && comment.parent.is_some(),
            None => comment.parent == self.parent,
        }
    }

    /// A flat list has no placeholders, since no reply needs one to be reached.
    pub fn holds(&self, comment: &Comment) -> bool {
        self.is_home_of(comment)
            && if self.flat.is_some() { comment.is_visible() } else { comment.is_listed() }
    }
}
