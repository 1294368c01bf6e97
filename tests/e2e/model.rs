//! What a topic should show, worked out the slow and obvious way from its events in time order.

use std::collections::{BTreeMap, BTreeSet};

use upthread_proto::v1::{self, Status, event::Kind};

/// Reads every factor that the model knows, with weights that floats hold exactly.
pub const FORMULA: &str = "likes - 2 * dislikes - reports + 0.5 * replies + 0.25 * thread_replies \
                           + signal.s * topic.weight - is_placeholder";

#[derive(Default)]
struct Comment {
    /// With its time.
    post: Option<(i64, v1::CommentEvent)>,
    status: Option<Status>,
    pinned_at: Option<i64>,
    votes: BTreeMap<String, i32>,
    tally: (u32, u32),
    reporters: BTreeSet<String>,
    signal: f64,
}

#[derive(Default)]
pub struct Model {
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
                self.comment(&post.comment_id).post.get_or_insert((time, post.clone())).1.text =
                    post.text.clone();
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
        }
    }

    fn parent(&self, id: &str) -> &str {
        self.comments[id].post.as_ref().map_or("", |(_, post)| &post.parent_id)
    }

    fn children<'a>(&'a self, parent: &'a str) -> impl Iterator<Item = &'a str> {
        self.comments.keys().map(String::as_str).filter(move |id| self.parent(id) == parent)
    }

    fn is_visible(&self, id: &str) -> bool {
        let Comment { post, status, .. } = &self.comments[id];
        post.as_ref().is_some_and(|(_, post)| {
            status.map_or(!post.pending, |status| status == Status::Visible)
        })
    }

    pub fn visible_under(&self, id: &str) -> u32 {
        self.children(id)
            .map(|child| u32::from(self.is_visible(child)) + self.visible_under(child))
            .sum()
    }

    fn created(&self, id: &str) -> i64 {
        let posted = self.comments[id].post.as_ref().map(|(time, _)| *time);
        posted.or_else(|| self.children(id).map(|child| self.created(child)).min()).unwrap()
    }

    fn shown_post(&self, id: &str) -> v1::CommentEvent {
        let known = self.comments.get(id).filter(|_| self.is_visible(id));
        known.and_then(|comment| comment.post.clone()).unwrap_or_default().1
    }

    fn entry(&self, id: &str) -> v1::RankedComment {
        let (comment, parent, post) = (&self.comments[id], self.parent(id), self.shown_post(id));
        let votes = |value| comment.votes.values().filter(|vote| **vote == value).count() as u32;
        let mut entry = v1::RankedComment {
            comment_id: id.into(),
            parent_id: parent.into(),
            author_id: post.author_id,
            create_time: Some(prost_types::Timestamp { seconds: self.created(id), nanos: 0 }),
            text: post.text,
            likes: votes(1) + comment.tally.0,
            dislikes: votes(-1) + comment.tally.1,
            reply_count: self.children(id).filter(|child| self.is_visible(child)).count() as u32,
            score: 0.0,
            pinned: comment.pinned_at.is_some() && self.is_visible(id),
            placeholder: !self.is_visible(id),
            thread_reply_count: if parent.is_empty() { self.visible_under(id) } else { 0 },
            parent_author_id: self.shown_post(parent).author_id,
        };
        entry.score = f64::from(entry.likes)
            - 2.0 * f64::from(entry.dislikes)
            - comment.reporters.len() as f64
            + 0.5 * f64::from(entry.reply_count)
            + 0.25 * f64::from(entry.thread_reply_count)
            + comment.signal * self.weight
            - f64::from(entry.placeholder);
        entry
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
