//! The fold's working copy of a topic. Asking it for a row that was not loaded notes the lack.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, hash_map::Entry},
    hash::Hash,
};

use roaring::RoaringBitmap;

use super::{Changes, Loaded, ReportKey, VoteKey, Wants};
use crate::{
    Ballot, Comment, CommentId, LiveLikes, Ordinal, Report, Sketch, Standings, TextFingerprint,
    TextHash, Thread, Time, Topic, UserId, Voters,
    event::Rejection,
    similarity::{Similarity, SketchChange},
};

/// Why an event was not applied.
pub(super) enum Stop {
    Lacking,
    Rejected(Rejection),
}

impl From<Rejection> for Stop {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

pub(super) type Step<T = ()> = Result<T, Stop>;

pub(super) struct Draft<'l, 'e> {
    pub loaded: &'l Loaded,
    pub standings: &'l Standings,
    pub voters: &'l Voters,
    pub live_likes: Vec<LiveLikes>,
    seen: HashMap<UserId, RoaringBitmap>,
    wants: Wants,
    pub fingerprints: BTreeSet<TextFingerprint>,
    pub topic: Topic,
    pub texts: HashMap<CommentId, &'e str>,
    pub sketches: HashMap<CommentId, &'e Sketch>,
    pub threads: HashMap<Thread, ThreadInHand>,
    /// Parents that are not posted, and may no longer have the date of their earliest reply.
    pub misdated: HashSet<CommentId>,
    comments: HashMap<CommentId, Comment>,
    /// `comments` by their parents. Few folds need it, so it is built on first use.
    replies: Option<HashMap<CommentId, HashSet<CommentId>>>,
    votes: HashMap<VoteKey, Ballot>,
    reports: HashMap<CommentId, BTreeMap<UserId, Report>>,
}

/// The comments of a thread that the draft has loaded or created.
#[derive(Default)]
pub(super) struct ThreadInHand {
    pub root: Option<CommentId>,
    pub members: HashSet<CommentId>,
}

impl<'l, 'e> Draft<'l, 'e> {
    pub fn new(loaded: &'l Loaded, standings: &'l Standings, voters: &'l Voters) -> Self {
        let mut threads = HashMap::<_, ThreadInHand>::new();
        for comment in loaded.comments.values() {
            let thread = threads.entry(comment.thread).or_default();
            thread.members.insert(comment.id.clone());
            if comment.parent.is_none() {
                thread.root = Some(comment.id.clone());
            }
        }
        let mut reports = HashMap::<_, BTreeMap<_, _>>::new();
        for ((comment, user), report) in &loaded.reports {
            reports.entry(comment.clone()).or_default().insert(user.clone(), *report);
        }
        Self {
            loaded,
            standings,
            voters,
            live_likes: Vec::new(),
            seen: loaded.seen.clone(),
            wants: Wants::default(),
            fingerprints: BTreeSet::new(),
            topic: loaded.topic.clone(),
            texts: HashMap::new(),
            sketches: HashMap::new(),
            threads,
            misdated: HashSet::new(),
            comments: loaded.comments.clone(),
            replies: None,
            votes: loaded.votes.clone(),
            reports,
        }
    }

    pub fn comment(&mut self, id: &CommentId) -> Step<&mut Comment> {
        match self.comments.entry(id.clone()) {
            Entry::Occupied(held) => Ok(held.into_mut()),
            Entry::Vacant(vacant) => {
                require(id, &self.loaded.sought.comments, &mut self.wants.comments)?;
                let comment = Comment::unknown(id.clone(), take_ordinal(&mut self.topic));
                let alone = ThreadInHand { root: Some(id.clone()), members: [id.clone()].into() };
                self.threads.insert(comment.thread, alone);
                Ok(vacant.insert(comment))
            }
        }
    }

    /// Has the comment saved and scored again, even if its row ends up the same.
    pub fn touch(&mut self, id: &CommentId) -> Step {
        self.comment(id)?.version = self.loaded.next_version;
        Ok(())
    }

    pub fn holds(&self, id: &CommentId) -> bool {
        self.comments.contains_key(id)
    }

    pub fn root(&mut self, thread: Thread) -> Step<&mut Comment> {
        let Some(root) = self.threads.get(&thread).and_then(|thread| thread.root.clone()) else {
            self.wants.roots.insert(thread);
            return Err(Stop::Lacking);
        };
        self.comment(&root)
    }

    /// Makes sure that every comment of the thread is in hand.
    pub fn load_thread(&mut self, thread: Thread) -> Step {
        let size = self.root(thread)?.descendants as usize + 1;
        if self.threads.entry(thread).or_default().members.len() < size {
            require(&thread, &self.loaded.sought.threads, &mut self.wants.threads)?;
        }
        Ok(())
    }

    /// Every comment of the thread, its root included.
    pub fn whole_thread(&mut self, thread: Thread) -> Step<Vec<CommentId>> {
        self.load_thread(thread)?;
        Ok(self.threads.entry(thread).or_default().members.iter().cloned().collect())
    }

    /// The direct replies that are in hand.
    pub fn replies_to(&mut self, id: &CommentId) -> Vec<CommentId> {
        let replies = self.replies.get_or_insert_with(|| {
            let mut replies = HashMap::<_, HashSet<_>>::new();
            for comment in self.comments.values() {
                if let Some(parent) = &comment.parent {
                    replies.entry(parent.clone()).or_default().insert(comment.id.clone());
                }
            }
            replies
        });
        replies.get(id).into_iter().flatten().cloned().collect()
    }

    pub fn note_move(&mut self, id: &CommentId, from: Option<&CommentId>, to: Option<&CommentId>) {
        let Some(replies) = &mut self.replies else { return };
        if let Some(siblings) = from.and_then(|parent| replies.get_mut(parent)) {
            siblings.remove(id);
        }
        if let Some(parent) = to {
            replies.entry(parent.clone()).or_default().insert(id.clone());
        }
    }

    fn date_placeholders(&mut self) {
        for id in std::mem::take(&mut self.misdated) {
            let replies = self.replies_to(&id);
            let earliest =
                replies.iter().filter_map(|id| Some(self.comments.get(id)?.created)).min();
            if let Some(parent) = self.comments.get_mut(&id).filter(|c| !c.posted.has_happened()) {
                parent.created = earliest.unwrap_or(Time::NEVER);
            }
        }
    }

    /// Labels come from the same sequence as ordinals, so that neither is ever used twice.
    pub fn new_thread(&mut self) -> Thread {
        take_ordinal(&mut self.topic).0
    }

    pub fn vote(&mut self, key: VoteKey) -> Step<&mut Ballot> {
        require(&key, &self.loaded.sought.votes, &mut self.wants.votes)?;
        Ok(self.votes.entry(key).or_default())
    }

    pub fn report(&mut self, key: ReportKey) -> Step<&mut Report> {
        require(&key, &self.loaded.sought.reports, &mut self.wants.reports)?;
        Ok(self.reports.entry(key.0).or_default().entry(key.1).or_default())
    }

    pub fn all_reports(&mut self, id: &CommentId) -> Step<impl Iterator<Item = &mut Report>> {
        require(id, &self.loaded.sought.all_reports, &mut self.wants.all_reports)?;
        Ok(self.reports.entry(id.clone()).or_default().values_mut())
    }

    pub fn seen(&mut self, reader: &UserId) -> Step<&mut RoaringBitmap> {
        require(reader, &self.loaded.sought.seen, &mut self.wants.seen)?;
        Ok(self.seen.entry(reader.clone()).or_default())
    }

    /// What differs from the loaded rows, stamped with the topic's next version.
    pub fn finish(mut self) -> Result<Option<Changes<'e>>, Box<Wants>> {
        self.date_placeholders();
        let Self {
            loaded,
            wants,
            mut topic,
            mut texts,
            sketches,
            mut fingerprints,
            comments,
            votes,
            reports,
            seen,
            live_likes,
            ..
        } = self;
        if wants.len() > 0 {
            return Err(Box::new(wants));
        }
        let reports = reports.into_iter().flat_map(|(comment, by_user)| {
            by_user.into_iter().map(move |(user, report)| ((comment.clone(), user), report))
        });
        let reports = changed(reports, &loaded.reports, Some(&Report::default()));
        let votes = changed(votes, &loaded.votes, Some(&Ballot::default()));
        let seen = changed(seen, &loaded.seen, Some(&RoaringBitmap::new()));
        let mut comments = changed(comments, &loaded.comments, None);
        comments.iter_mut().for_each(|(_, comment)| topic.attention.imported.recount(comment));
        if topic == loaded.topic && comments.len() + votes.len() + reports.len() + seen.len() == 0 {
            return Ok(None);
        }

        topic.version = loaded.next_version;
        if !topic.scores_like(&loaded.topic) {
            topic.factors_version = topic.version;
        }
        if topic.released() != loaded.topic.released()
            || topic.attention.imported.typical() != loaded.topic.attention.imported.typical()
        {
            topic.reshaped_version = topic.version;
        }
        let mut comments: Vec<_> = comments.into_iter().map(|(_, comment)| comment).collect();
        let (mut new_texts, mut new_sketches) = (Vec::new(), Vec::new());
        let (mut recounted, mut moved) = (HashSet::new(), Vec::new());
        for comment in &mut comments {
            if comment.posted.has_happened() {
                comment.decision.by.resolve(comment.author.as_ref());
            }
            let old = loaded.comments.get(&comment.id);
            recounted.extend(old.filter(|old| is_recount(old, comment)).map(|old| old.ordinal));
            moved.extend(old.filter(|old| has_moved(old, comment)).map(Comment::member));
            comment.version = topic.version;
            if old.map_or(TextHash::default(), |old| old.text.value.hash) != comment.text.value.hash
            {
                new_texts.extend(texts.remove_entry(&comment.id));
            }
            if let Some(change) = sketch_change(old, comment, sketches.get(&comment.id).copied()) {
                comment.similarity = Similarity::NONE;
                new_sketches.push(change);
            }
            let occurrence = |comment: &Comment| Some((comment.fingerprint()?, comment.written()));
            let (before, after) = (old.and_then(occurrence), occurrence(comment));
            if before != after {
                comment.duplicate = false;
                fingerprints
                    .extend(before.into_iter().chain(after).map(|(fingerprint, _)| fingerprint));
            }
        }
        Ok(Some(Changes {
            since: loaded.topic.version,
            is_hidden_or_restored: topic.is_visible() != loaded.topic.is_visible(),
            topic,
            comments,
            recounted,
            moved,
            texts: new_texts,
            sketches: new_sketches,
            votes,
            reports,
            seen,
            live_likes,
            fingerprints,
        }))
    }
}

/// `sketch` is that of the last text that took effect, if one did.
fn sketch_change(
    old: Option<&Comment>,
    new: &Comment,
    sketch: Option<&Sketch>,
) -> Option<SketchChange> {
    let has_text = |comment: &Comment| comment.text.value.hash != TextHash::default();
    let (had_text, compared_from) = (old.is_some_and(has_text), new.compared_from());
    let sketch = if has_text(new) { sketch.cloned() } else { had_text.then(Sketch::default) };
    let is_moved = had_text && old.map_or(Time::NEVER, Comment::compared_from) != compared_from;
    (sketch.is_some() || is_moved).then(|| SketchChange {
        comment: new.id.clone(),
        had_text,
        sketch,
        compared_from,
    })
}

/// A comment with no creation time has never been in an index, so it has nowhere to move from.
fn has_moved(old: &Comment, new: &Comment) -> bool {
    old.created.has_happened()
        && (old.created, &old.parent, old.thread) != (new.created, &new.parent, new.thread)
}

/// A comment that was touched has a new version, and so is none.
fn is_recount(old: &Comment, new: &Comment) -> bool {
    let Comment { votes, classes, expected_likes, imported_log, impressions, .. } = *new;
    *new == Comment { votes, classes, expected_likes, imported_log, impressions, ..old.clone() }
}

fn take_ordinal(topic: &mut Topic) -> Ordinal {
    let ordinal = topic.next_ordinal;
    topic.next_ordinal = ordinal.next();
    ordinal
}

fn require<K: Ord + Clone>(key: &K, sought: &BTreeSet<K>, wants: &mut BTreeSet<K>) -> Step {
    if sought.contains(key) {
        return Ok(());
    }
    wants.insert(key.clone());
    Err(Stop::Lacking)
}

/// In key order, which is the order that a table takes them fastest. `absent` is the same as no row.
pub(super) fn changed<K: Hash + Ord, V: PartialEq>(
    rows: impl IntoIterator<Item = (K, V)>,
    before: &HashMap<K, V>,
    absent: Option<&V>,
) -> Vec<(K, V)> {
    let mut rows: Vec<_> =
        rows.into_iter().filter(|(k, v)| before.get(k).or(absent) != Some(v)).collect();
    rows.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    rows
}
