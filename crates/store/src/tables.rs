//! How an export goes through the store's tables. Of those whose rows become events, it reads only keys.

use upthread_db::table::{Path, Table, Type::*};

pub const USERS: Table = Table {
    of_site: Path::all("user_id"),
    of_user: Path::of_user("user_id"),
    ..Table::new("users", &[("user_id", User)])
};

pub const TOPICS: Table = Table {
    of_site: Path::all("topic_id"),
    of_topic: Path::of_topic("topic_id"),
    of_user: Path::new("author_id <> '' AND author_id = $1", "topic_id"),
    ..Table::new("topics", &[("topic_id", Topic)])
};

/// In the order in which they came, which decides who gets a try.
pub const COMMENTS: Table = Table {
    of_site: Path::new("comment_id <> ''", "topic_id, ordinal"),
    of_topic: Path::new("comment_id <> '' AND topic_id = $1", "ordinal"),
    of_user: Path::new("author_id <> '' AND author_id = $1", "topic_id, ordinal"),
    ..Table::new("comments", &[("topic_id", Topic), ("comment_id", Name), ("ordinal", Integer)])
};

pub const VOTES: Table = Table {
    of_site: Path::new("topic_id <> ''", "topic_id, user_id, comment_id"),
    of_topic: Path::of_topic("user_id, comment_id"),
    of_user: Path::of_user("topic_id, comment_id"),
    ..Table::new("votes", &[("topic_id", Topic), ("comment_id", Name), ("user_id", User)])
};

pub const REPORTS: Table = Table {
    of_site: Path::all("topic_id, comment_id, user_id"),
    of_topic: Path::of_topic("comment_id, user_id"),
    of_user: Path::of_user("topic_id, comment_id"),
    ..Table::new("reports", VOTES.columns)
};

/// A user's own. Whom others follow or block is those others' business.
pub const RELATIONS: Table = Table {
    of_site: Path::all("user_id, tie, other_id"),
    of_user: Path::of_user("tie, other_id"),
    ..Table::new("relations", &[("user_id", User), ("tie", Integer), ("other_id", User)])
};

pub const AWARDS: Table = Table {
    of_site: Path::all("user_id, action, topic_id, source"),
    of_topic: Path::of_topic("user_id, action, source"),
    of_user: Path::of_user("action, topic_id, source"),
    ..Table::new(
        "awards",
        &[("user_id", User), ("action", Name), ("topic_id", Topic), ("source", Name)],
    )
};

pub const SEEN: Table = Table {
    of_site: Path::new("topic_id <> ''", "topic_id, user_id"),
    of_topic: Path::of_topic("user_id"),
    of_user: Path::of_user("topic_id"),
    rows_per_page: 200,
    ..Table::new(
        "seen",
        &[("topic_id", Topic), ("user_id", User), ("ordinals", Bytes), ("at", Time)],
    )
};

/// Another database has another hash key, so only a user's own export has a use for these.
pub const RECENT_ORIGINS: Table = Table {
    sql_name: "origin_accounts",
    of_user: Path::of_user("expires_at, origin"),
    ..Table::new("recent_origins", &[("user_id", User), ("origin", Origin), ("expires_at", Time)])
};

/// So that an event that is sent again after a move still counts once.
pub const EVENT_IDS: Table = Table {
    of_site: Path::all("event_id"),
    ..Table::new("event_ids", &[("event_id", EventId), ("seen_at", Time), ("expires_at", Time)])
};

/// Each is one line of a file and part of one call, so those past a few megabytes are left out.
pub const POLICY_REVISIONS: Table = Table {
    of_site: Path::new("octet_length(files) <= 3 * 1024 * 1024", "revision"),
    rows_per_page: 4,
    // Only as history: a later one would come into force.
    on_import: "WHERE column1 < (SELECT max(revision) FROM policy_revisions) ON CONFLICT DO NOTHING",
    ..Table::new(
        "policy_revisions",
        &[
            ("revision", Integer),
            ("files", Name),
            ("accepted_at", Time),
            ("author", Text),
            ("note", Text),
        ],
    )
};
