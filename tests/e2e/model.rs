//! What a topic should show, worked out the slow and obvious way from its events in time order.

use std::collections::{BTreeMap, BTreeSet};

use upthread_proto::v1::{self, Status, event::Kind, user_event::Standing};

/// Reads every factor that the model knows, with weights that floats hold exactly.
pub const FORMULA: &str = "likes - 2 * dislikes - reports + 0.5 * replies + 0.25 * thread_replies \
                           + signal.s * topic.weight - is_placeholder + author.karma \
                           + 0.125 * (length + impressions) - 3 * is_duplicate";

#[derive(Clone, Default)]
struct Comment {
    /// With its time.
    post: Option<(i64, v1::CommentEvent)>,
    /// When it first had each text.
    written: BTreeMap<String, i64>,
    edited: Option<i64>,
    status: Option<Status>,
    pinned_at: Option<i64>,
    votes: BTreeMap<String, i32>,
    tally: (u32, u32),
    reporters: BTreeSet<String>,
    signal: f64,
    impressions: u32,
    is_purged: bool,
}

#[derive(Clone, Default)]
pub struct Model {
    standings: BTreeMap<String, Standing>,
    karma: BTreeMap<String, f64>,
    blocks: BTreeSet<(String, String)>,
    /// Empty for what everyone sees.
    viewer: String,
    comments: BTreeMap<String, Comment>,
    weight: f64,
}

impl Model {
    /// No two events may share a time.
    pub fn of(events: &[v1::Event]) -> Self {
        let by_time: BTreeMap<_, _> =
            events.iter().map(|event| (event.time.unwrap().seconds, event)).collect();
        let mut model = Self::default();
        for (time, event) in by_time {
            model.apply(time, event.kind.clone().unwrap());
        }
        for parent in
            model.comments.keys().map(|id| model.parent(id).to_owned()).collect::<Vec<_>>()
        {
            model.comment(&parent);
        }
        model.comments.remove("");
        model
    }

    fn comment(&mut self, id: &str) -> &mut Comment {
        self.comments.entry(id.into()).or_default()
    }

    fn apply(&mut self, time: i64, kind: Kind) {
        match kind {
            Kind::Comment(post) => {
                let comment = self.comment(&post.comment_id);
                let had_text = comment.written.keys().any(|text| !text.is_empty());
                comment.written.entry(post.text.clone()).or_insert(time);
                let (_, known) = comment.post.get_or_insert((time, post.clone()));
                let is_new = std::mem::replace(&mut known.text, post.text.clone()) != post.text;
                if is_new && had_text {
                    comment.edited = Some(time);
                }
                if is_new && post.pending && comment.status != Some(Status::Deleted) {
                    comment.status = Some(Status::Pending);
                }
            }
            Kind::Vote(vote) => {
                _ = self.comment(&vote.comment_id).votes.insert(vote.user_id, vote.value)
            }
            Kind::Tally(tally) => {
                self.comment(&tally.comment_id).tally = (tally.likes, tally.dislikes)
            }
            Kind::Status(event) => self.comment(&event.comment_id).status = Some(event.status()),
            Kind::Pin(pin) => self.comment(&pin.comment_id).pinned_at = pin.pinned.then_some(time),
            Kind::Report(report) => {
                let reporters = &mut self.comment(&report.comment_id).reporters;
                match (report.withdrawn, &*report.user_id) {
                    (true, "") => reporters.clear(),
                    (true, user) => _ = reporters.remove(user),
                    (false, user) => _ = reporters.insert(user.into()),
                }
            }
            Kind::Signals(event) => self.comment(&event.comment_id).signal = event.values["s"],
            Kind::Topic(topic) => self.weight = topic.signals["weight"],
            Kind::User(user) => {
                self.karma
                    .extend(user.signals.get("karma").map(|karma| (user.user_id.clone(), *karma)));
                if user.standing() != Standing::Unspecified
                    && self.standing(&user.user_id) != Standing::Erased
                {
                    self.standings.insert(user.user_id.clone(), user.standing());
                }
            }
            Kind::Relation(block) if block.ended => {
                _ = self.blocks.remove(&(block.user_id, block.other_id))
            }
            Kind::Relation(block) => _ = self.blocks.insert((block.user_id, block.other_id)),
            Kind::Purge(purge) => self.comment(purge.comment_id()).is_purged = true,
            Kind::View(_) | Kind::Award(_) | Kind::History(_) | Kind::Badge(_) => {}
            Kind::Exposure(seen) => {
                seen.comment_ids.iter().for_each(|id| self.comment(id).impressions += 1)
            }
        }
    }

    fn parent(&self, id: &str) -> &str {
        self.comments[id].post.as_ref().map_or("", |(_, post)| &post.parent_id)
    }

    fn children<'a>(&'a self, parent: &'a str) -> impl Iterator<Item = &'a str> {
        self.comments.keys().map(String::as_str).filter(move |id| self.parent(id) == parent)
    }

    pub fn comment_ids(&self) -> Vec<String> {
        self.comments.keys().cloned().collect()
    }

    pub fn seen_by(&self, viewer: &str) -> Self {
        Self { viewer: viewer.into(), ..self.clone() }
    }

    fn standing(&self, user: &str) -> Standing {
        self.standings.get(user).copied().unwrap_or(Standing::Active)
    }

    /// The author and status of a comment that has been posted, and is neither purged nor erased.
    fn state(&self, id: &str) -> Option<(&str, Status)> {
        let Comment { post, status, .. } = self.comments.get(id).filter(|one| !one.is_purged)?;
        let (_, post) =
            post.as_ref().filter(|(_, post)| self.standing(&post.author_id) != Standing::Erased)?;
        Some((
            &post.author_id,
            status.unwrap_or(if post.pending { Status::Pending } else { Status::Visible }),
        ))
    }

    fn is_public(&self, id: &str) -> bool {
        self.state(id).is_some_and(|(by, status)| {
            status == Status::Visible && self.standing(by) == Standing::Active
        })
    }

    /// Blocks change neither counts nor scores.
    fn is_counted(&self, id: &str) -> bool {
        self.is_public(id)
            || self
                .state(id)
                .is_some_and(|(by, status)| by == self.viewer && status != Status::Deleted)
    }

    fn is_visible(&self, id: &str) -> bool {
        let blocks = |(by, _): (&str, _)| self.blocks.contains(&(self.viewer.clone(), by.into()));
        self.is_counted(id)
            && (self.standing(&self.viewer) == Standing::Erased
                || !self.state(id).is_some_and(blocks))
    }

    /// Direct replies, and descendants at any depth.
    fn count_under(&self, id: &str, counts: fn(&Self, &str) -> bool) -> (u32, u32) {
        let direct = self.children(id).filter(|child| counts(self, child)).count() as u32;
        (
            direct,
            direct + self.children(id).map(|child| self.count_under(child, counts).1).sum::<u32>(),
        )
    }

    pub fn visible_under(&self, id: &str) -> u32 {
        self.count_under(id, Self::is_visible).1
    }

    fn created(&self, id: &str) -> i64 {
        let posted = self.comments[id].post.as_ref().map(|(time, _)| *time);
        posted.or_else(|| self.children(id).map(|child| self.created(child)).min()).unwrap()
    }

    fn shown_post(&self, id: &str) -> v1::CommentEvent {
        let known = self.comments.get(id).filter(|_| self.is_visible(id));
        known.and_then(|comment| comment.post.clone()).unwrap_or_default().1
    }

    /// Whether the user's votes and reports count. A banned user's do only if they are `also`.
    fn is_heard(&self, user: &str, also: &str) -> bool {
        match self.standing(user) {
            Standing::Banned => user == also,
            standing => standing == Standing::Active,
        }
    }

    fn votes(&self, id: &str, value: i32, also: &str) -> u32 {
        let Comment { votes, tally, .. } = &self.comments[id];
        let cast = votes
            .iter()
            .filter(|(user, vote)| **vote == value && self.is_heard(user, also))
            .count() as u32;
        cast + if value == 1 { tally.0 } else { tally.1 }
    }

    fn score(&self, id: &str) -> f64 {
        let (comment, (replies, in_thread)) =
            (&self.comments[id], self.count_under(id, Self::is_counted));
        let post = |id: &str| &self.comments[id].post.as_ref().unwrap().1;
        let written = |id: &str| self.comments[id].written[&post(id).text];
        let is_copied = |other: &String| {
            self.is_public(other)
                && post(other).text == post(id).text
                && written(other) < written(id)
        };
        let of_post = if self.is_counted(id) {
            self.karma.get(&post(id).author_id).unwrap_or(&0.0) + 0.125 * post(id).text.len() as f64
                - 3.0 * f64::from(self.is_public(id) && self.comments.keys().any(is_copied))
        } else {
            -1.0
        };
        f64::from(if self.is_counted(id) { self.votes(id, 1, &self.viewer) } else { 0 })
            - 2.0 * f64::from(self.votes(id, -1, &self.viewer))
            - comment.reporters.iter().filter(|user| self.is_heard(user, &self.viewer)).count()
                as f64
            + 0.5 * f64::from(replies)
            + 0.25 * f64::from(if self.parent(id).is_empty() { in_thread } else { 0 })
            + 0.125 * f64::from(comment.impressions)
            + comment.signal * self.weight
            + of_post
    }

    fn entry(&self, id: &str) -> v1::RankedComment {
        let (comment, parent, post) = (&self.comments[id], self.parent(id), self.shown_post(id));
        let (reply_count, in_thread) = self.count_under(id, Self::is_counted);
        let own_vote = comment
            .votes
            .get(&self.viewer)
            .filter(|_| self.standing(&self.viewer) != Standing::Erased);
        v1::RankedComment {
            comment_id: id.into(),
            parent_id: parent.into(),
            author_id: post.author_id,
            create_time: Some(prost_types::Timestamp { seconds: self.created(id), nanos: 0 }),
            edit_time: (comment.edited.filter(|_| self.is_visible(id)))
                .map(|seconds| prost_types::Timestamp { seconds, nanos: 0 }),
            text: post.text,
            likes: self.votes(id, 1, &self.viewer),
            dislikes: self.votes(id, -1, &self.viewer),
            reply_count,
            score: self.score(id),
            pinned: comment.pinned_at.is_some() && self.is_visible(id),
            pending: self.state(id) == Some((&self.viewer, Status::Pending)),
            placeholder: !self.is_visible(id),
            thread_reply_count: if parent.is_empty() { in_thread } else { 0 },
            viewer_vote: own_vote.copied().unwrap_or(0),
            parent_author_id: self.shown_post(parent).author_id,
            ..Default::default()
        }
    }

    /// The list under [`FORMULA`].
    pub fn list(&self, parent: &str) -> Vec<v1::RankedComment> {
        let listed =
            self.children(parent).filter(|id| self.is_visible(id) || self.visible_under(id) > 0);
        let mut entries: Vec<_> = listed.map(|id| self.entry(id)).collect();
        let key = |entry: &v1::RankedComment| {
            let pin = self.comments[&entry.comment_id].pinned_at.filter(|_| entry.pinned);
            (
                -pin.unwrap_or(0),
                -entry.score,
                entry.create_time.unwrap().seconds,
                entry.comment_id.clone(),
            )
        };
        entries.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap());
        entries
    }
}
