//! How an export goes through the audit log.

use upthread_db::table::{Path, Table, Type::*};

pub const DECISIONS: Table = Table {
    of_site: Path::all("at, decision_id"),
    of_topic: Path::of_topic("comment_id, at, decision_id"),
    of_user: Path::of_user("at, decision_id"),
    ..Table::new(
        "decisions",
        &[
            ("decision_id", EventId),
            ("at", Time),
            ("key_name", Text),
            ("action", Name),
            ("topic_id", Topic),
            ("comment_id", Name),
            ("user_id", User),
            ("reason", Text),
        ],
    )
};
