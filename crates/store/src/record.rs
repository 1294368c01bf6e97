//! Which column holds which field. Each table is listed once, for both loading and saving.

use upthread_db::{Cell, Result, Row, Value};
use upthread_domain::{Comment, Topic, User};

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
    first_held_at: approval.first_held,
    first_approved_at: approval.first_approved,
    purged: is_purged,
    voted_likes: votes.held.likes,
    voted_dislikes: votes.held.dislikes,
    tally_likes: votes.tally.value.likes,
    tally_dislikes: votes.tally.value.dislikes,
    tally_at: votes.tally.at,
    exposures: attention.exposures,
    exposed_likes: attention.exposed_likes,
    imported_comments: attention.imported.comments,
    imported_log_sum: attention.imported.log_sum,
    established_votes: electorate.established,
    newcomer_votes: electorate.newcomers,
    signals: signals,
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
                upthread_db::upsert(stringify!($table), $key, <$type>::COLUMNS)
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
    use crate::packed::{pack, unpack};

    pub const COLUMNS: &str = "comment_id, facts";

    pub fn read(row: &mut Row<'_>) -> Result<Comment> {
        unpack(row.get()?, row.bytes()?)
    }

    /// All but `facts` are saved only so that SQL can index what the domain decides.
    pub const SAVED: &str = "ordinal, thread, created_at, wording, worded_after, pinned_at, reports, \
                             pending, listed, visible, private, threaded, duplicate, untried, \
                             deleted_at, parent_id, author_id, facts";

    pub fn values<'a>(
        comment: &'a Comment,
        topic: &Topic,
    ) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let numbers = [
            comment.ordinal.0.into(),
            comment.thread.into(),
            comment.created.0,
            comment.fingerprint().unwrap_or_default().0,
            comment.written().0 - comment.created.0,
            comment.pinned_at().unwrap_or_default().0,
            if comment.is_moderated() { comment.reports.into() } else { 0 },
            (comment.is_moderated() && comment.is_pending()).into(),
            comment.is_listed().into(),
            comment.is_visible().into(),
            comment.is_private().into(),
            (comment.parent.is_some() || comment.descendants > 0).into(),
            comment.duplicate.into(),
            is_untried(comment, topic).into(),
            comment.deleted_at().unwrap_or_default().0,
        ];
        let rest =
            [comment.parent.value(), comment.author.value(), Value::Bytes(pack(comment).into())];
        numbers.map(Value::Int).into_iter().chain(rest)
    }

    /// The only columns that a change of its counts can reach, set from a batch that starts with the key.
    pub const RECOUNTED: &str = "untried = column3, facts = column4";

    pub fn recounted<'a>(comment: &'a Comment, topic: &'a Topic) -> Vec<Value<'a>> {
        let (untried, facts) = (is_untried(comment, topic), Value::Bytes(pack(comment).into()));
        vec![topic.id.value(), comment.id.value(), Value::Int(untried.into()), facts]
    }

    fn is_untried(comment: &Comment, topic: &Topic) -> bool {
        comment.is_untried(topic) && !comment.duplicate
    }
}
