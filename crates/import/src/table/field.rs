use unicode_normalization::UnicodeNormalization;

use crate::Options;

/// What a column can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    TopicId,
    CommentId,
    ParentId,
    AuthorId,
    Text,
    Time,
    Likes,
    Dislikes,
    Status,
    Pinned,
    Label,
}

impl Field {
    pub const ALL: [Self; 11] = {
        use Field::*;
        [TopicId, CommentId, ParentId, AuthorId, Text, Time, Likes, Dislikes, Status, Pinned, Label]
    };

    pub const OF_COMMENTS: [Self; 10] = {
        use Field::*;
        [TopicId, CommentId, ParentId, AuthorId, Text, Time, Likes, Dislikes, Status, Pinned]
    };

    pub fn list(fields: &[Self]) -> String {
        fields.iter().map(|field| field.name()).collect::<Vec<_>>().join(", ")
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::TopicId => "topic_id",
            Self::CommentId => "comment_id",
            Self::ParentId => "parent_id",
            Self::AuthorId => "author_id",
            Self::Text => "text",
            Self::Time => "time",
            Self::Likes => "likes",
            Self::Dislikes => "dislikes",
            Self::Status => "status",
            Self::Pinned => "pinned",
            Self::Label => "label",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| key(field.name()) == key(name))
    }

    /// The name of the column that it is read from.
    pub fn column(self, options: &Options) -> &str {
        let mapping = options.columns.iter().rfind(|mapping| mapping.field == self);
        mapping.map_or(self.name(), |mapping| &mapping.column)
    }

    /// The keys of the columns that it may be read from, the best first.
    pub fn keys(self, options: &Options) -> impl Iterator<Item = String> {
        let is_mapped = options.columns.iter().any(|mapping| mapping.field == self);
        let usual: &[&str] = match self {
            _ if is_mapped || !options.examples => &[],
            Self::Text => &["content", "comment_text", "comment", "body", "message"],
            Self::Label => &["class", "removed", "spam", "is_spam", "toxic"],
            _ => &[],
        };
        [self.column(options)].into_iter().chain(usual.iter().copied()).map(key)
    }

    pub fn missing(self, others: &[String], options: &Options) -> String {
        let (name, column) = (self.name(), self.column(options));
        let or_topic =
            if self == Self::TopicId { ", or give one topic with --topic ID" } else { "" };
        let among = if others.is_empty() {
            String::new()
        } else {
            format!(" among {:.500}", others.join(", "))
        };
        format!(
            "there is no column `{column}`{among}; name the right one with --map {name}=COLUMN{or_topic}"
        )
    }
}

/// Columns match whatever their case and spacing: `Comment ID` is `comment_id`.
pub(super) fn key(name: &str) -> String {
    name.nfkc()
        .filter(|c| !c.is_whitespace() && !"_-".contains(*c))
        .flat_map(char::to_lowercase)
        .collect()
}
