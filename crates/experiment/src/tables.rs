//! How an export goes through the experiments' tables.

use upthread_db::table::{Path, Table, Type::*};

/// A phase that began while the export ran is not in it, and its id would go to another.
const IN_A_KNOWN_PHASE: &str =
    "WHERE column1 IN (SELECT phase_id FROM phases) ON CONFLICT DO NOTHING";

/// The rows in which a column names the user, or a visitor that nobody else has been.
macro_rules! of_reader {
    ($column:literal, $order:literal) => {
        Path::new(
            concat!(
                $column,
                " IN (SELECT CAST($1 AS TEXT) UNION SELECT own.visitor FROM sign_ins AS own
                   WHERE own.user_id = $1 AND own.visitor <> '' AND (SELECT 1 FROM sign_ins AS other
                     WHERE other.visitor = own.visitor AND other.user_id <> $1 LIMIT 1) IS NULL)"
            ),
            $order,
        )
    };
}

/// They come in one piece, with the policy.
pub const PHASES: Table = Table {
    of_site: Path::all("phase_id"),
    rows_per_page: u32::MAX,
    ..Table::new(
        "phases",
        &[
            ("phase_id", Integer),
            ("experiment", Text),
            ("number", Integer),
            ("started_at", Time),
            ("ended_at", Time),
            ("design", Name),
            ("first_revision", Integer),
            ("last_revision", Integer),
            ("recipes", Name),
            ("shared_edits", Name),
        ],
    )
};

pub const ENROLMENTS: Table = Table {
    of_site: Path::all("phase_id, user_id"),
    of_user: of_reader!("user_id", "user_id, at, phase_id"),
    on_import: IN_A_KNOWN_PHASE,
    ..Table::new(
        "enrolments",
        &[("phase_id", Integer), ("user_id", User), ("arm", Integer), ("at", Time)],
    )
};

pub const PICKS: Table = Table {
    of_site: Path::all("user_id, phase_id, topic_id, comment_id"),
    of_topic: Path::of_topic("user_id, phase_id, comment_id"),
    of_user: of_reader!("user_id", "user_id, phase_id, topic_id, comment_id"),
    on_import: IN_A_KNOWN_PHASE,
    ..Table::new(
        "picks",
        &[
            ("phase_id", Integer),
            ("user_id", User),
            ("topic_id", Topic),
            ("comment_id", Name),
            ("side", Integer),
            ("at", Time),
            ("received_at", Time),
        ],
    )
};

pub const PAST_DWELL: Table = Table {
    of_site: Path::all("user_id, phase_id, day"),
    of_user: of_reader!("user_id", "user_id, phase_id, day"),
    on_import: IN_A_KNOWN_PHASE,
    ..Table::new(
        "past_dwell",
        &[
            ("phase_id", Integer),
            ("user_id", User),
            ("day", Integer),
            ("at", Time),
            ("dwell_millis", Integer),
        ],
    )
};

pub const SIGN_INS: Table = Table {
    of_site: Path::all("user_id, at"),
    of_user: Path::of_user("at"),
    ..Table::new("sign_ins", &[("user_id", User), ("at", Time), ("visitor", User)])
};

pub const GUEST_VIEWS: Table = Table {
    of_site: Path::all("visitor, at, event_id"),
    of_user: of_reader!("visitor", "visitor, at, event_id"),
    ..Table::new(
        "guest_views",
        &[
            ("visitor", User),
            ("at", Time),
            ("event_id", EventId),
            ("dwell_millis", Integer),
            ("received_at", Time),
        ],
    )
};

pub const GUEST_COMMENTS: Table = Table {
    of_site: Path::all("topic_id, comment_id"),
    of_topic: Path::of_topic("comment_id"),
    of_user: of_reader!("visitor", "topic_id, comment_id"),
    ..Table::new(
        "guest_comments",
        &[("topic_id", Topic), ("comment_id", Name), ("visitor", User), ("at", Time)],
    )
};
