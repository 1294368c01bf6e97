//! The columns of known comment systems. None reads an email address, an IP address or a token.

use upthread_proto::v1::Status;

use super::Field::{self, *};

#[derive(Debug, PartialEq)]
pub struct Preset {
    pub(crate) name: &'static str,
    /// Where the rows are, if the export wraps them.
    pub(super) rows: &'static str,
    /// Of a field's columns, the first that is not empty counts. A status flag's all count.
    pub(super) columns: &'static [(Field, &'static [&'static str])],
    /// Beyond the ids. Without its status column, a file's spam would become visible.
    pub(super) required: &'static [Field],
    /// A column that tells comments from other rows, and its values for comments.
    pub(super) kinds: Option<(&'static str, &'static [&'static str])>,
    /// A column that must be the same in all rows.
    pub(super) site: &'static str,
    /// Its likes are likes less dislikes.
    pub(super) has_scores: bool,
    /// Authors that many people share, beyond the usual ones.
    pub(super) guests: &'static [&'static str],
    pub(super) statuses: &'static [(&'static str, Status)],
    /// What the system puts in place of a deleted text.
    pub(super) deleted_text: Option<&'static str>,
    /// Sets of columns that suggest it. They only let an error name the right `--format`.
    pub(super) signs: &'static [&'static [&'static str]],
}

/// Those that `--format` names.
pub(crate) const TABLES: [&Preset; 8] =
    [&WORDPRESS, &WALINE, &TWIKOO, &ARTALK, &REMARK42, &COMMENTO, &YOUTUBE, &YT_DLP];

pub(super) const NONE: Preset = Preset {
    name: "",
    rows: "",
    columns: &[],
    required: &[],
    kinds: None,
    site: "",
    has_scores: false,
    guests: &[],
    statuses: &[],
    deleted_text: None,
    signs: &[],
};

/// The `wp_comments` table, and a comment in WXR.
pub(crate) const WORDPRESS: Preset = Preset {
    name: "wordpress",
    columns: &[
        (TopicId, &["comment_post_ID", "post.post_id", "post.link"]),
        (CommentId, &["comment_ID"]),
        (ParentId, &["comment_parent"]),
        (AuthorId, &["user_id", "comment_user_id"]),
        (Text, &["comment_content"]),
        (Time, &["comment_date_gmt", "comment_date"]),
        (Approved, &["comment_approved"]),
    ],
    required: &[Approved],
    // The table also holds pingbacks, and the private notes of editors and shops.
    kinds: Some(("comment_type", &["", "comment", "review"])),
    signs: &[&["comment_post_ID"]],
    ..NONE
};

/// `account` is the `author.username` of someone who is not anonymous.
pub(crate) const DISQUS: Preset = Preset {
    name: "disqus",
    columns: &[
        (TopicId, &["thread.link", "thread.id", "thread.dsq:id"]),
        (CommentId, &["dsq:id", "id"]),
        (ParentId, &["parent.dsq:id", "parent"]),
        (AuthorId, &["account"]),
        (Text, &["message"]),
        (Time, &["createdAt"]),
        (Deleted, &["isDeleted", "isSpam", "thread.isDeleted"]),
        (Approved, &["isApproved"]),
    ],
    ..NONE
};

const WALINE: Preset = Preset {
    name: "waline",
    rows: "data.Comment",
    columns: &[
        (TopicId, &["url"]),
        (CommentId, &["objectId", "id", "_id"]),
        (ParentId, &["pid", "rid"]),
        (AuthorId, &["user_id"]),
        (Text, &["comment"]),
        // LeanCloud wraps its dates.
        (Time, &["insertedAt.iso", "insertedAt", "createdAt"]),
        (Likes, &["like"]),
        (Field::Status, &["status"]),
        (Pinned, &["sticky"]),
    ],
    required: &[Field::Status],
    signs: &[&["data.Comment"], &["insertedAt", "url"]],
    ..NONE
};

/// It has no accounts. Its `uid` is a browser's access token, and for the owner opens the admin panel.
const TWIKOO: Preset = Preset {
    name: "twikoo",
    columns: &[
        (TopicId, &["url"]),
        (CommentId, &["_id", "id"]),
        (ParentId, &["pid", "rid"]),
        (Text, &["comment"]),
        (Time, &["created"]),
        (Likes, &["ups", "like"]),
        (Dislikes, &["downs"]),
        // Twikoo shows such a comment to its author, as under review.
        (Pending, &["isSpam"]),
        (Pinned, &["top"]),
    ],
    required: &[Text],
    signs: &[&["mailMd5", "comment"]],
    ..NONE
};

/// It knows an author only by name and email address.
const ARTALK: Preset = Preset {
    name: "artalk",
    columns: &[
        (TopicId, &["page_key"]),
        (CommentId, &["id"]),
        (ParentId, &["rid"]),
        (Text, &["content"]),
        (Time, &["created_at"]),
        (Likes, &["vote_up"]),
        (Dislikes, &["vote_down"]),
        (Pending, &["is_pending"]),
        (Deleted, &["deleted_at"]),
        (Pinned, &["is_pinned"]),
    ],
    required: &[Pending],
    site: "site_name",
    signs: &[&["page_key", "rid"]],
    ..NONE
};

const REMARK42: Preset = Preset {
    name: "remark42",
    columns: &[
        (TopicId, &["locator.url"]),
        (CommentId, &["id"]),
        (ParentId, &["pid"]),
        (AuthorId, &["user.id"]),
        (Text, &["orig", "text"]),
        (Time, &["time"]),
        (Likes, &["score"]),
        (Deleted, &["delete"]),
        (Pinned, &["pin"]),
    ],
    // A backup's first line describes the site, and alone has a version.
    kinds: Some(("version", &[""])),
    site: "locator.site",
    has_scores: true,
    guests: &["deleted"],
    signs: &[&["locator.url"], &["version", "users", "posts"]],
    ..NONE
};

const COMMENTO: Preset = Preset {
    name: "commento",
    rows: "comments",
    columns: &[
        (TopicId, &["url", "path"]),
        (CommentId, &["commentHex"]),
        (ParentId, &["parentHex"]),
        (AuthorId, &["commenterHex"]),
        (Text, &["markdown"]),
        (Time, &["creationDate"]),
        (Likes, &["score"]),
        (Field::Status, &["state"]),
        (Deleted, &["deleted"]),
    ],
    required: &[Field::Status],
    site: "domain",
    has_scores: true,
    statuses: &[("flagged", Status::Pending)],
    // Its export says `"deleted": false` even of these.
    deleted_text: Some("[deleted]"),
    signs: &[&["commentHex"], &["comments", "commenters"]],
    ..NONE
};

/// Answers of `commentThreads.list`, whose items hold comments, and of `comments.list`.
const YOUTUBE: Preset = Preset {
    name: "youtube",
    rows: "items",
    columns: &[
        (TopicId, &["snippet.videoId"]),
        (CommentId, &["snippet.topLevelComment.id", "id"]),
        (ParentId, &["snippet.parentId"]),
        (
            AuthorId,
            &[
                "snippet.topLevelComment.snippet.authorChannelId.value",
                "snippet.authorChannelId.value",
            ],
        ),
        (
            Text,
            &[
                "snippet.topLevelComment.snippet.textOriginal",
                "snippet.topLevelComment.snippet.textDisplay",
                "snippet.textOriginal",
                "snippet.textDisplay",
            ],
        ),
        (Time, &["snippet.topLevelComment.snippet.publishedAt", "snippet.publishedAt"]),
        (Likes, &["snippet.topLevelComment.snippet.likeCount", "snippet.likeCount"]),
        (
            Field::Status,
            &["snippet.topLevelComment.snippet.moderationStatus", "snippet.moderationStatus"],
        ),
        (Replies, &["replies.comments"]),
    ],
    required: &[Text],
    statuses: &[("heldForReview", Status::Pending), ("likelySpam", Status::Pending)],
    signs: &[&["etag", "items"], &["etag", "snippet"]],
    ..NONE
};

const YT_DLP: Preset = Preset {
    name: "yt-dlp",
    rows: "comments",
    columns: &[
        (TopicId, &["../id"]),
        (CommentId, &["id"]),
        (ParentId, &["parent"]),
        (AuthorId, &["author_id"]),
        (Text, &["text"]),
        (Time, &["timestamp"]),
        (Likes, &["like_count"]),
        (Dislikes, &["dislike_count"]),
        (Pinned, &["is_pinned"]),
    ],
    required: &[Text],
    signs: &[&["id", "comments", "like_count"], &["id", "parent", "like_count"]],
    ..NONE
};
