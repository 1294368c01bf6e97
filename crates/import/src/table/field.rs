use unicode_normalization::UnicodeNormalization;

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
    Deleted,
    Pending,
    Approved,
    Pinned,
    Replies,
    Label,
}

impl Field {
    pub const OF_COMMENTS: [Self; 14] = {
        use Field::*;
        [
            TopicId, CommentId, ParentId, AuthorId, Text, Time, Likes, Dislikes, Status, Deleted,
            Pending, Approved, Pinned, Replies,
        ]
    };

    pub const OF_EXAMPLES: [Self; 2] = [Self::Text, Self::Label];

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
            Self::Deleted => "deleted",
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Pinned => "pinned",
            Self::Replies => "replies",
            Self::Label => "label",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut all = Self::OF_COMMENTS.into_iter().chain(Self::OF_EXAMPLES);
        all.find(|field| key(field.name()) == key(name))
    }

    /// These give a status as a flag. Each may have several columns, and all of them count.
    pub fn is_status_flag(self) -> bool {
        matches!(self, Self::Deleted | Self::Pending | Self::Approved)
    }
}

/// Columns match whatever their case and spacing: `Comment ID` is `comment_id`.
pub(crate) fn key(name: &str) -> String {
    let counts = |c: &char| !c.is_whitespace() && !"_-".contains(*c);
    if name.is_ascii() {
        return name.chars().filter(counts).map(|c| c.to_ascii_lowercase()).collect();
    }
    name.nfkc().filter(counts).flat_map(char::to_lowercase).collect()
}
