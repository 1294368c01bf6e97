//! How an export goes through spends and badges. Accounts' sums follow from the spends.

use upthread_db::table::{Path, Table, Type::*};

/// Whether a tip is void is left out: it follows from its giver's standing where it is imported.
pub const SPENDS: Table = Table {
    of_site: Path::all("user_id, request_id"),
    of_user: Path::of_user("request_id"),
    rows_per_page: 200,
    ..Table::new(
        "spends",
        &[
            ("user_id", User),
            ("request_id", Name),
            ("at", Time),
            ("serial", Integer),
            ("millionths", Integer),
            ("reason", Text),
            ("recipient", User),
            ("refunded_at", Time),
            ("refund_reason", Text),
            ("orphaned", Integer),
        ],
    )
};

/// For a user's own export: the tips that they got, without who gave them or what they wrote.
pub const TIPS_RECEIVED: Table = Table {
    sql_name: "spends",
    of_user: Path::new("recipient <> '' AND recipient = $1 AND void = 0", "at, serial"),
    ..Table::new(
        "tips_received",
        &[
            ("recipient", User),
            ("at", Time),
            ("serial", Integer),
            ("millionths", Integer),
            ("refunded_at", Time),
        ],
    )
};

pub const BADGES: Table = Table {
    of_site: Path::all("user_id, badge, period"),
    of_user: Path::of_user("badge, period"),
    // The imported events may have earned it again already, at the time of the import.
    on_import: "WHERE true ON CONFLICT (user_id, badge, period) DO UPDATE SET earned_at = excluded.earned_at
        WHERE excluded.earned_at < badges.earned_at",
    ..Table::new(
        "badges",
        &[("user_id", User), ("badge", Name), ("period", Name), ("rank", Integer), ("earned_at", Time), ("changed_at", Time)],
    )
};

/// Each is compared with its list again once it is imported.
pub const BADGE_PERIODS: Table = Table {
    of_site: Path::all("badge, period"),
    on_import: "WHERE true ON CONFLICT (badge, period) DO UPDATE SET first_at = -1, due_at = 0, soonest_at = 0, claim = 0",
    ..Table::new("badge_periods", &[("badge", Name), ("period", Name), ("ended_at", Time)])
};
