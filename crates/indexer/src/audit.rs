//! Compares live indexes with a recompute from SQL, while writes go on.

use std::{collections::BTreeSet, slice, sync::Arc};

use upthread_api::Result;
use upthread_domain::{Comment, CommentId, Entry, TopicId};
use upthread_index::{IndexKey, Stamp};
use upthread_jobs::Task;
use upthread_policy::Strategy;
use upthread_scoring::reads_authors;

use crate::{Indexer, LARGE_LIST, catch_up::is_obsolete};

/// How often an index is compared before it is reported as skipped.
const ATTEMPTS: usize = 5;

const COMMENTS_PER_READ: usize = 1000;

#[derive(Default)]
pub struct Audit {
    pub checked: u32,
    /// Each index that differs, and how.
    pub differences: Vec<(IndexKey, String)>,
    /// Each index that could not be compared, and why.
    pub skipped: Vec<(IndexKey, &'static str)>,
    /// Comments of the checked indexes that are left out, because their author's job is unfinished.
    pub comments_awaiting_jobs: u32,
    /// Indexes of formulas that are no longer in force, which are never served again.
    pub retired: u32,
    /// Empty once every topic has been visited.
    pub cursor: String,
}

enum Verdict {
    Equal {
        awaiting_jobs: usize,
    },
    Differs(String),
    /// Every comment that it lists has an author whose job is unfinished.
    AwaitsJobs,
    /// Another build took its place while it was being read.
    Replaced,
    /// It is gone, or can't catch up, so its next reader would rebuild it.
    NeedsBuild,
}

impl Indexer {
    /// Checks some topics' indexes, going on from the cursor of the last audit.
    pub async fn audit(&self, cursor: &str, repair: bool) -> Result<Audit> {
        let (topics, cursor) = self.indexes.topics(cursor).await?;
        let mut audit = Audit { cursor, ..Audit::default() };
        for (key, _) in self.indexes.live(&topics).await? {
            self.audit_index(key, repair, &mut audit).await?;
        }
        Ok(audit)
    }

    async fn audit_index(&self, key: IndexKey, repair: bool, audit: &mut Audit) -> Result<()> {
        let revision = self.policy.current();
        let Some(strategy) = revision.find(&key.strategy, &key.strategy_version) else {
            audit.retired += 1;
            return Ok(());
        };
        let current = revision.policy.strategy(&key.strategy);
        let is_current = current.is_some_and(|current| current.version == strategy.version);
        for _ in 0..ATTEMPTS {
            match self.compare(&key, strategy).await? {
                Verdict::Equal { awaiting_jobs } => {
                    audit.checked += 1;
                    audit.comments_awaiting_jobs += awaiting_jobs as u32;
                }
                Verdict::Differs(detail) => {
                    if repair {
                        self.build(&key.list, slice::from_ref(strategy)).await?;
                    }
                    audit.checked += 1;
                    audit.differences.push((key, detail));
                }
                Verdict::AwaitsJobs => {
                    audit.skipped.push((key, "all its comments wait for their authors' jobs"));
                }
                Verdict::Replaced => continue,
                Verdict::NeedsBuild if is_current => {
                    let large = self.store.topic(&key.list.topic).await?.comment_count > LARGE_LIST;
                    self.shared_build(&key.list, strategy, large)?.await?;
                    continue;
                }
                // Nobody rebuilds the index of an earlier version.
                Verdict::NeedsBuild => audit.retired += 1,
            }
            return Ok(());
        }
        audit.skipped.push((key, "it was replaced or outdated each time that it was compared"));
        Ok(())
    }

    async fn compare(&self, key: &IndexKey, strategy: &Arc<Strategy>) -> Result<Verdict> {
        let (list, id) = (&key.list, &key.list.topic);
        let Some(stamp) = self.stamp(key).await? else { return Ok(Verdict::NeedsBuild) };
        let held = self.indexes.entries(key).await?;
        if self.stamp(key).await?.is_none_or(|now| now.build != stamp.build) {
            return Ok(Verdict::Replaced);
        }
        let topic = Arc::new(self.store.topic(id).await?);
        // A restore or a promotion has left it behind, and no reader would be served from it.
        if stamp.version > topic.version || self.may_have_missed_signals(stamp, strategy) {
            self.indexes.discard(key, stamp.build).await?;
            return Ok(Verdict::NeedsBuild);
        }

        let comparable = |entry| Entry { author: None, has_replies: false, ..entry };
        let held: BTreeSet<_> = held.into_iter().map(comparable).collect();
        let mut expected = BTreeSet::new();
        let mut parts = self.rank(list, slice::from_ref(strategy), &topic, stamp.as_of);
        while let Some(part) = parts.next().await? {
            expected.extend(part.into_iter().flatten().map(comparable));
        }
        let mut wrong: BTreeSet<_> =
            held.symmetric_difference(&expected).map(|entry| entry.member.id.clone()).collect();
        if wrong.is_empty() {
            return Ok(Verdict::Equal { awaiting_jobs: 0 });
        }

        let awaiting_jobs = if reads_authors(&strategy.score) {
            self.remove_awaiting_jobs(id, &mut wrong).await?
        } else {
            0
        };
        // Read last, so that it covers every write and job that ended during the features above.
        let now = self.store.topic(id).await?;
        let changed = self.store.changed(id, stamp.version..now.version, usize::MAX).await?;
        let Some(changed) = changed.filter(|_| !is_obsolete(stamp, strategy, &now)) else {
            return Ok(Verdict::NeedsBuild);
        };
        for comment in &changed.ids {
            wrong.remove(comment);
        }
        Ok(match wrong.first() {
            Some(first) => Verdict::Differs(format!(
                "missing, extra or misscored comments: {}, such as {:?}",
                wrong.len(),
                first.as_str()
            )),
            None if awaiting_jobs >= expected.len().max(held.len()) => Verdict::AwaitsJobs,
            None => Verdict::Equal { awaiting_jobs },
        })
    }

    /// An author's new signals reach the indexes through a job. Removes the comments whose author
    /// has one waiting or running, and says how many they were.
    async fn remove_awaiting_jobs(
        &self,
        topic: &TopicId,
        ids: &mut BTreeSet<CommentId>,
    ) -> Result<usize> {
        let jobs = |comment: &Comment| {
            let author = comment.author.clone().into_iter();
            author.flat_map(|author| [Task::Author(author.clone()), Task::Standing(author)])
        };
        let all = Vec::from_iter(ids.iter().cloned());
        for part in all.chunks(COMMENTS_PER_READ) {
            let comments = self.store.comments(topic, part).await?;
            let tasks = comments.iter().flat_map(jobs).collect();
            let unfinished = self.queue.unfinished(&tasks).await?;
            for comment in &comments {
                if jobs(comment).any(|task| unfinished.contains(&task)) {
                    ids.remove(&comment.id);
                }
            }
        }
        Ok(all.len() - ids.len())
    }

    async fn stamp(&self, key: &IndexKey) -> Result<Option<Stamp>> {
        let live = self.indexes.live(slice::from_ref(&key.list.topic)).await?;
        Ok(live.into_iter().find(|(other, _)| other == key).map(|(_, stamp)| stamp))
    }
}
