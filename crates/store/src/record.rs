//! Which column holds which field. Each table is listed once, for both loading and saving.

use upthread_domain::{Comment, Topic, TopicId, User};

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
    standing: standing,
    held: held,
    created_at: created,
    text_hash: text.value.hash,
    wording: text.value.wording,
    length: text.value.length,
    links: text.value.links,
    text_at: text.at,
    readings: readings,
    duplicate: duplicate,
    status: status.value,
    status_at: status.at,
    pin: pin.value,
    pin_at: pin.at,
    voted_likes: votes.held.likes,
    voted_dislikes: votes.held.dislikes,
    tally_likes: votes.tally.value.likes,
    tally_dislikes: votes.tally.value.dislikes,
    tally_at: votes.tally.at,
    impressions: impressions,
    reports: reports,
    dismissed_at: reports_dismissed,
    signals: signals,
    thread: thread,
    replies: replies,
    listed_replies: listed_replies,
    thread_replies: thread_replies,
    descendants: descendants,
});

record!(User {
    version: version,
    joined_at: joined,
    name: name.value,
    name_at: name.at,
    standing: standing.value,
    standing_at: standing.at,
    signals: signals,
});

/// A table whose key is the record's id.
macro_rules! table {
    ($table:ident, $key:literal, $type:ty) => {
        pub(crate) mod $table {
            use super::*;

            pub fn columns() -> String {
                format!("{}, {}", $key, <$type>::COLUMNS)
            }

            pub fn read(row: &mut Row<'_>) -> Result<$type> {
                let mut record = <$type>::unknown(row.get()?);
                record.fill(row).map(|()| record)
            }

            /// Creates the rows that are new. The others are locked even though they are passed over.
            pub fn lock() -> String {
                let (table, key) = (stringify!($table), $key);
                format!(
                    "INSERT INTO {table} ({key}) SELECT * FROM {{batch}} WHERE true
                     ON CONFLICT ({key}) DO UPDATE SET version = 0 WHERE false"
                )
            }

            pub fn upsert() -> String {
                super::upsert(stringify!($table), $key, <$type>::COLUMNS)
            }

            pub fn row(record: &$type) -> Vec<Value<'_>> {
                [record.id.value()].into_iter().chain(record.values()).collect()
            }
        }
    };
}

table!(topics, "topic_id", Topic);
table!(users, "user_id", User);

pub(crate) mod comments {
    use super::*;

    pub fn columns() -> String {
        format!("comment_id, {}", Comment::COLUMNS)
    }

    pub fn read(row: &mut Row<'_>) -> Result<Comment> {
        let mut comment = Comment::unknown(row.get()?, 0);
        comment.fill(row).map(|()| comment)
    }

    /// The last four columns are saved only so that SQL can index what the domain decides.
    pub fn upsert() -> String {
        let columns = format!("{}, listed, pinned, visible, private", Comment::COLUMNS);
        super::upsert("comments", "topic_id, comment_id", &columns)
    }

    pub fn row<'a>(topic: &'a TopicId, comment: &'a Comment) -> Vec<Value<'a>> {
        let key = [topic.value(), comment.id.value()];
        let derived = [
            comment.is_listed(),
            comment.pinned_at().is_some(),
            comment.is_visible(),
            comment.is_private(),
        ];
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

/// Deletes the rows whose keys are in a batch.
pub(crate) fn delete(table: &str, key: &str) -> String {
    format!("DELETE FROM {table} WHERE ({key}) IN (SELECT * FROM {{batch}})")
}
