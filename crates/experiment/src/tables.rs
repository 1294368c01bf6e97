//! How an export goes through the experiments' tables.

use upthread_db::table::{Path, Table, Type::*};

/// A phase that began while the export ran is not in it, and its id would go to another.
const IN_A_KNOWN_PHASE: &str =
    "WHERE column1 IN (SELECT phase_id FROM phases) ON CONFLICT DO NOTHING";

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
        ],
    )
};

pub const ENROLMENTS: Table = Table {
    of_site: Path::all("phase_id, user_id"),
    of_user: Path::of_user("at, phase_id"),
    on_import: IN_A_KNOWN_PHASE,
    ..Table::new(
        "enrolments",
        &[("phase_id", Integer), ("user_id", User), ("arm", Integer), ("at", Time)],
    )
};

pub const PICKS: Table = Table {
    of_site: Path::all("user_id, phase_id, topic_id, comment_id"),
    of_topic: Path::of_topic("user_id, phase_id, comment_id"),
    of_user: Path::of_user("phase_id, topic_id, comment_id"),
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
    of_user: Path::of_user("phase_id, day"),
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
