//! What a topic holds for one reader alone: their pending comments, all their comments, votes and
//! reports while they are banned, and the placeholders that lead down to those comments.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use upthread_api::Result;
use upthread_domain::{
    Ballot, Comment, CommentId, List, Report, Standing, Thread, TopicId, UserId, Vote,
};
use upthread_store::Store;

/// Of comments, of votes and of reports. They are loaded with each page, so only the latest are applied.
const MOST_LOADED: u32 = 1000;

#[derive(Default)]
pub(crate) struct Private {
    /// The public rows of all the comments that differ for this reader.
    rows: HashMap<CommentId, Comment>,
    differences: HashMap<CommentId, Difference>,
}

/// How the reader's version of a comment differs from the public one.
#[derive(Clone, Copy, Default)]
struct Difference {
    /// The reader wrote it, and it is listed for them alone.
    own: bool,
    /// Their vote and report, which the public totals leave out.
    void_vote: Ballot,
    void_report: Report,
    /// Their private replies to it, and those in its thread if it is at the top level.
    replies: u32,
    thread_replies: u32,
    /// The entries that its list of replies has for them alone, placeholders included.
    listed_replies: u32,
}

impl Private {
    pub async fn load(store: &Store, user: &UserId, topic: &TopicId, banned: bool) -> Result<Self> {
        let mut private = Self::default();
        for row in store.private_comments(user, topic, MOST_LOADED).await? {
            private.difference(&row.id).own = true;
            private.rows.insert(row.id.clone(), row);
        }
        private.add_ancestors(store, topic).await?;
        if banned {
            for (id, vote) in store.void_votes(user, topic, MOST_LOADED).await? {
                private.difference(&id).void_vote = vote;
            }
            for (id, report) in store.void_reports(user, topic, MOST_LOADED).await? {
                private.difference(&id).void_report = report;
            }
        }
        let missing = private.differences.keys().filter(|id| !private.rows.contains_key(*id));
        let rows = store.comments(topic, &Vec::from_iter(missing.cloned())).await?;
        private.rows.extend(rows.into_iter().map(|row| (row.id.clone(), row)));
        Ok(private)
    }

    /// A public row as the reader sees it. Counts, scores, order and explanations all come from this.
    pub fn adapt(&self, mut row: Comment) -> Comment {
        let Some(difference) = self.differences.get(&row.id) else { return row };
        if difference.own && row.is_pending() {
            row = row.revealed();
        } else if difference.own {
            row.standing = Standing::Active;
        }
        let Difference { void_vote, void_report, .. } = *difference;
        row.recount_vote(void_vote, Ballot { void: false, ..void_vote });
        row.recount_report(void_report, Report { void: false, ..void_report });
        for (count, more) in [
            (&mut row.replies, difference.replies),
            (&mut row.thread_replies, difference.thread_replies),
            (&mut row.listed_replies, difference.listed_replies),
        ] {
            *count = count.saturating_add(more);
        }
        row
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether the reader's version of the comment stands in for the public one.
    pub fn holds(&self, id: &CommentId) -> bool {
        self.rows.contains_key(id)
    }

    pub fn is_own(&self, id: &CommentId) -> bool {
        self.differences.get(id).is_some_and(|difference| difference.own)
    }

    pub fn is_pending(&self, id: &CommentId) -> bool {
        self.is_own(id) && self.rows.get(id).is_some_and(Comment::is_pending)
    }

    /// Whether [`Self::adapt`] adds the reader's void vote to this comment.
    pub fn adds_vote(&self, id: &CommentId) -> bool {
        self.differences
            .get(id)
            .is_some_and(|difference| difference.void_vote.vote.value != Vote::None)
    }

    /// Whether one of its direct replies is, or leads to, a comment of the reader's.
    pub fn leads_on(&self, id: &CommentId) -> bool {
        self.differences.get(id).is_some_and(|one| one.replies > 0 || one.listed_replies > 0)
    }

    /// The reader's versions of the entries of a list.
    pub fn entries_of(&self, list: &List) -> Vec<Comment> {
        let at_home = self.rows.values().filter(|row| list.is_home_of(row));
        at_home.map(|row| self.adapt(row.clone())).filter(|row| list.holds(row)).collect()
    }

    /// The entries of the public list that those stand in for.
    pub fn replaced_in<'a>(&'a self, list: &'a List) -> impl Iterator<Item = &'a Comment> {
        self.rows.values().filter(|row| list.holds(row))
    }

    /// How many entries the public list has lost to the reader's ban.
    pub fn lost_to_ban(&self, list: &List) -> u32 {
        let mut lost = HashSet::default();
        let approved = self.rows.values().filter(|row| self.is_own(&row.id) && !row.is_pending());
        for mut row in approved {
            // In a tree, the placeholders that led only to it went with it.
            while !list.holds(row) && lost.insert(&row.id) && list.flat.is_none() {
                let parent = row.parent.as_ref().and_then(|id| self.rows.get(id));
                let Some(parent) = parent.filter(|parent| !parent.is_listed()) else { break };
                row = parent;
            }
        }
        lost.into_iter().flat_map(|id| self.rows.get(id)).filter(|row| list.is_home_of(row)).count()
            as u32
    }

    /// Given the reader's own comments, counts them in their parents and threads, and adds the
    /// placeholders that lead down to them.
    async fn add_ancestors(&mut self, store: &Store, topic: &TopicId) -> Result<()> {
        let (mut parents, mut threads) = (BTreeSet::new(), HashMap::<Thread, u32>::default());
        for row in self.rows.values() {
            let Some(parent) = &row.parent else { continue };
            self.differences.entry(parent.clone()).or_default().replies += 1;
            *threads.entry(row.thread).or_default() += 1;
            parents.insert(parent.clone());
        }
        let roots = store.thread_roots(topic, &Vec::from_iter(threads.keys().copied())).await?;
        for (thread, root) in roots {
            self.difference(&root).thread_replies = threads.get(&thread).copied().unwrap_or(0);
        }

        for parent in store.comments(topic, &Vec::from_iter(parents)).await? {
            if parent.is_listed() {
                self.rows.entry(parent.id.clone()).or_insert(parent);
            } else {
                self.add_unlisted(store, topic, parent.id).await?;
            }
        }
        let unlisted = self.rows.values().filter(|row| !row.is_listed());
        for parent in unlisted.filter_map(|row| row.parent.clone()) {
            self.differences.entry(parent).or_default().listed_replies += 1;
        }
        Ok(())
    }

    /// Adds an unlisted comment and its ancestors, up to the first that is listed or in hand.
    async fn add_unlisted(&mut self, store: &Store, topic: &TopicId, id: CommentId) -> Result<()> {
        let (mut next, mut limit) = (Some(id), 4);
        while let Some(id) = next.take().filter(|id| !self.holds(id)) {
            for row in store.lineage(topic, &id, limit).await? {
                if row.is_listed() || self.holds(&row.id) {
                    return Ok(());
                }
                next = row.parent.clone();
                self.rows.insert(row.id.clone(), row);
            }
            limit = limit.saturating_mul(4);
        }
        Ok(())
    }

    fn difference(&mut self, id: &CommentId) -> &mut Difference {
        self.differences.entry(id.clone()).or_default()
    }
}
