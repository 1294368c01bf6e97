//! Comments and users as a moderator is shown them.

use std::collections::{BTreeSet, HashMap};

use tokio::task::spawn_blocking;
use upthread_api::{Result, show};
use upthread_domain::{Comment, Standing, TopicId, User, UserId, normalise};
use upthread_policy::{REMOVAL_RISK, Weigher};
use upthread_proto::v1;
use upthread_store::CommentKey;

use crate::{Moderation, action, audit::Record, seen::Seen};

const START_CHARACTERS: usize = 5000;
const PARENT_CHARACTERS: usize = 300;
const COUNTED: u32 = 1000;

/// How much of each text to give. A hundred whole ones would not fit in an answer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length {
    Start,
    Whole,
}

/// All that is shown with some comments.
struct Context {
    /// The comments and their parents, with their texts.
    comments: HashMap<CommentKey, (Comment, String)>,
    users: HashMap<UserId, User>,
    /// Of the topics that are not purged.
    titles: HashMap<TopicId, String>,
    decisions: Vec<Record>,
}

impl Moderation {
    /// In the order of the keys. Leaves out those that are unknown, purged or by an erased user.
    pub(crate) async fn comments(
        &self,
        keys: Vec<CommentKey>,
        length: Length,
    ) -> Result<Vec<v1::FoundComment>> {
        let (context, revision) = (self.context(&keys).await?, self.policy.current());
        let described = spawn_blocking(move || {
            let model = revision.policy.sources().weigher(REMOVAL_RISK);
            keys.iter().filter_map(|key| context.describe(key, length, model)).collect()
        });
        Ok(described.await?)
    }

    async fn context(&self, keys: &[CommentKey]) -> Result<Context> {
        let store = &self.store;
        let wanted = keys.iter().map(|key| (key.clone(), true)).collect();
        let mut comments = store.comments_with_texts(&wanted).await?;
        let parents = comments.iter().filter_map(|((topic, _), (comment, _))| {
            Some(((topic.clone(), comment.parent.clone()?), true))
        });
        let parents = parents.collect();
        comments.extend(store.comments_with_texts(&parents).await?);

        let authors = comments.values().filter_map(|(comment, _)| comment.author.clone());
        let users = self.user_rows(authors.collect()).await?;
        let topics = BTreeSet::from_iter(keys.iter().map(|(topic, _)| topic.clone()));
        let mut topics = store.topics(&Vec::from_iter(topics)).await?;
        topics.retain(|topic| !topic.is_purged);
        let titles = topics.into_iter().map(|topic| (topic.id, topic.title.value)).collect();
        Ok(Context { comments, users, titles, decisions: self.latest_on_comments(keys).await? })
    }

    /// In the order of the ids.
    pub(crate) async fn users(&self, ids: Vec<UserId>) -> Result<Vec<v1::FoundUser>> {
        let rows = self.user_rows(ids.iter().cloned().collect()).await?;
        let activity = HashMap::<_, _>::from_iter(self.store.activity_of(&ids, COUNTED).await?);
        let decisions = self.latest_on_users(&ids).await?;
        let describe = |id: &UserId| {
            let (user, activity) = (rows.get(id)?, activity.get(id)?);
            let last = decisions.iter().find(|record| record.user.as_ref() == Some(id));
            Some(v1::FoundUser {
                user_id: id.to_string(),
                name: user.name.value.clone(),
                standing: user.standing.value as i32,
                comment_count: activity.comments,
                vote_count: activity.votes,
                report_count: activity.reports,
                state: Seen::of_user(user).to_string(),
                last_decision: last.map(Record::show),
            })
        };
        Ok(ids.iter().filter_map(describe).collect())
    }

    /// One for each id, whether or not an event has described them.
    async fn user_rows(&self, ids: BTreeSet<UserId>) -> Result<HashMap<UserId, User>> {
        let ids = Vec::from_iter(ids);
        let known = self.store.users(&ids).await?;
        let all = ids.into_iter().map(User::unknown).chain(known);
        Ok(all.map(|user| (user.id.clone(), user)).collect())
    }
}

impl Context {
    /// The author's own row says at once what a job has yet to copy to the comment's.
    fn shown(&self, key: &CommentKey) -> Option<(&Comment, &str, Option<&User>)> {
        let (comment, text) = self.comments.get(key)?;
        let author = comment.author.as_ref().and_then(|author| self.users.get(author));
        let is_erased = comment.standing == Standing::Erased
            || author.is_some_and(|author| author.standing.value == Standing::Erased);
        (comment.posted.has_happened() && !is_erased).then_some((comment, text, author))
    }

    fn describe(
        &self,
        key: &CommentKey,
        length: Length,
        model: Option<&dyn Weigher>,
    ) -> Option<v1::FoundComment> {
        let (comment, whole, author) = self.shown(key)?;
        let text = if length == Length::Whole { whole } else { start(whole, START_CHARACTERS) };
        let truncated = text.len() < whole.len();
        let actions = action::possible(comment);
        let last = self.decisions.iter().find(|record| record.comment.as_ref() == Some(key));
        let undo = last.and_then(|record| action::opposite(record.action));
        Some(v1::FoundComment {
            topic_id: key.0.to_string(),
            topic_title: self.titles.get(&key.0)?.clone(),
            comment_id: comment.id.to_string(),
            author_id: UserId::or_empty(&comment.author).into(),
            author_name: author.map(|author| author.name.value.clone()).unwrap_or_default(),
            author_standing: author.map(|author| author.standing.value).unwrap_or_default() as i32,
            create_time: show::time(comment.created),
            edit_time: show::time(comment.edited_at()),
            text: text.into(),
            truncated,
            status: status(comment),
            status_reason: comment.decision.reason.clone(),
            deleted_by_author: comment.is_withdrawn(),
            pinned: comment.pin.value,
            likes: comment.votes.likes(),
            dislikes: comment.votes.dislikes(),
            reports: comment.reports,
            parent: comment.parent.clone().map(|parent| self.parent(&(key.0.clone(), parent))),
            removal_risk: model.map(|model| risk(model, comment, whole)),
            state: Seen::of_comment(comment, !truncated).to_string(),
            author_state: author.map(|user| Seen::of_user(user).to_string()).unwrap_or_default(),
            last_decision: last.map(Record::show),
            undo: undo.filter(|undo| actions.contains(undo)).unwrap_or_default().into(),
            actions: actions.into_iter().map(Into::into).collect(),
        })
    }

    fn parent(&self, key: &CommentKey) -> v1::FoundParent {
        let known = self.shown(key).map(|(parent, text, _)| v1::FoundParent {
            author_id: UserId::or_empty(&parent.author).into(),
            text: start(text, PARENT_CHARACTERS).into(),
            status: status(parent),
            ..Default::default()
        });
        v1::FoundParent { comment_id: key.1.to_string(), ..known.unwrap_or_default() }
    }
}

/// The row has it, unless the model was trained after the comment was posted.
pub(crate) fn risk(model: &dyn Weigher, comment: &Comment, text: &str) -> f64 {
    let stored = comment.features.of(model.version());
    stored.map_or_else(|| model.weigh(&normalise(text)), |feature| feature.value)
}

fn status(comment: &Comment) -> i32 {
    comment.moderation().map_or(0, |status| status as i32)
}

fn start(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}
