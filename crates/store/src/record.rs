//! Which column holds which field. Each table is listed once, for both loading and saving.

use upthread_domain::{Comment, Topic, TopicId};

use crate::{
    Result,
    cell::Cell,
    database::{Row, Value},
};

/// The columns of a record, after its key.
trait Record {
    const COLUMNS: &str;
    fn values(&self) -> Vec<Value<'_>>;
    fn fill(&mut self, row: &mut Row<'_>) -> Result<()>;
}

macro_rules! record {
    ($type:ty { $($column:ident: $($field:ident).+,)* }) => {
        impl Record for $type {
            const COLUMNS: &str = stringify!($($column),*);

            fn values(&self) -> Vec<Value<'_>> {
                vec![$(self.$($field).+.value()),*]
            }

            fn fill(&mut self, row: &mut Row<'_>) -> Result<()> {
                $(self.$($field).+ = row.get()?;)*
                Ok(())
            }
        }
    };
}

record!(Topic {
    version: version,
    reshaped_version: reshaped_version,
    factors_version: factors_version,
    next_ordinal: next_ordinal,
    comment_count: comment_count,
    listed: listed,
    published_at: published,
    author_id: author.value,
    author_at: author.at,
    title: title.value,
    title_at: title.at,
    channel: channel.value,
    channel_at: channel.at,
    status: status.value,
    status_at: status.at,
    voted_likes: votes.held.likes,
    voted_dislikes: votes.held.dislikes,
    tally_likes: votes.tally.value.likes,
    tally_dislikes: votes.tally.value.dislikes,
    tally_at: votes.tally.at,
    signals: signals,
});

record!(Comment {
    ordinal: ordinal,
    version: version,
    posted_at: posted,
    parent_id: parent,
    author_id: author,
    held: held,
    created_at: created,
    text_hash: text.value,
    text_at: text.at,
    status: status.value,
    status_at: status.at,
    pin: pin.value,
    pin_at: pin.at,
    voted_likes: votes.held.likes,
    voted_dislikes: votes.held.dislikes,
    tally_likes: votes.tally.value.likes,
    tally_dislikes: votes.tally.value.dislikes,
    tally_at: votes.tally.at,
    reports: reports,
    dismissed_at: reports_dismissed,
    signals: signals,
    thread: thread,
    replies: replies,
    listed_replies: listed_replies,
    thread_replies: thread_replies,
    descendants: descendants,
});

pub(crate) mod topics {
    use super::*;

    pub fn columns() -> String {
        format!("topic_id, {}", Topic::COLUMNS)
    }

    pub fn read(row: &mut Row<'_>) -> Result<Topic> {
        let mut topic = Topic::unknown(row.get()?);
        topic.fill(row).map(|()| topic)
    }

    pub fn upsert() -> String {
        super::upsert("topics", "topic_id", Topic::COLUMNS)
    }

    pub fn row(topic: &Topic) -> Vec<Value<'_>> {
        [topic.id.value()].into_iter().chain(topic.values()).collect()
    }
}

pub(crate) mod comments {
    use super::*;

    pub fn columns() -> String {
        format!("comment_id, {}", Comment::COLUMNS)
    }

    pub fn read(row: &mut Row<'_>) -> Result<Comment> {
        let mut comment = Comment::unknown(row.get()?, 0);
        comment.fill(row).map(|()| comment)
    }

    /// `listed` and `pinned` are saved only so that SQL can index what the domain decides.
    pub fn upsert() -> String {
        let columns = format!("{}, listed, pinned", Comment::COLUMNS);
        super::upsert("comments", "topic_id, comment_id", &columns)
    }

    pub fn row<'a>(topic: &'a TopicId, comment: &'a Comment) -> Vec<Value<'a>> {
        let key = [topic.value(), comment.id.value()];
        let derived = [comment.is_listed(), comment.pinned_at().is_some()];
        let derived = derived.map(|flag| Value::Int(flag.into()));
        key.into_iter().chain(comment.values()).chain(derived).collect()
    }
}

/// Saves a batch whose rows hold the key and then the other columns.
pub(crate) fn upsert(table: &str, key: &str, columns: &str) -> String {
    let updates = columns.split(',').map(str::trim).map(|name| format!("{name} = excluded.{name}"));
    let updates = updates.collect::<Vec<_>>().join(", ");
    // Without a WHERE, SQLite would take ON for the start of a join's condition.
    format!(
        "INSERT INTO {table} ({key}, {columns}) SELECT * FROM {{batch}} WHERE true
         ON CONFLICT ({key}) DO UPDATE SET {updates}"
    )
}
