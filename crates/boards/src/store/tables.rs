//! How an export goes through the boards' tables.

use upthread_db::table::{Path, Table, Type::*};

use super::{actions::KEY, activity, views};

pub const VISITOR_KEYS: Table = Table {
    of_site: Path::all("visitor"),
    ..Table::new("visitor_keys", &[("visitor", Integer), ("secret", Bytes)])
};

pub const ACTIVITY: Table = Table {
    of_site: Path::all(activity::KEY),
    of_topic: Path::of_topic("unit, period"),
    rows_per_page: 200,
    // The new id may have had a few views already. Adding to them would count twice on a repeat.
    on_move: Some(
        "WHERE true ON CONFLICT (topic_id, unit, period) DO UPDATE SET views = excluded.views,
         visitors = excluded.visitors, dwell_millis = excluded.dwell_millis, dwells = excluded.dwells,
         first_at = excluded.first_at, sketch = excluded.sketch, recent = excluded.recent
         WHERE excluded.views > activity.views",
    ),
    ..Table::new(
        "activity",
        &[
            ("topic_id", Topic),
            ("unit", Name),
            ("period", Name),
            ("views", Integer),
            ("visitors", Integer),
            ("dwell_millis", Integer),
            ("dwells", Integer),
            ("first_at", Time),
            ("sketch", Bytes),
            ("recent", Bytes),
        ],
    )
};

pub const VIEWS: Table = Table {
    of_site: Path::all(views::VIEW_KEY),
    of_topic: Path::of_topic(views::VIEW_KEY),
    of_user: Path::of_user("at, received_at, event_id"),
    ..Table::new(
        "views",
        &[
            ("received_at", Time),
            ("event_id", EventId),
            ("topic_id", Topic),
            ("user_id", User),
            ("session", Text),
            ("at", Time),
            ("dwell_millis", Integer),
            ("scroll_permille", Integer),
            ("network", Origin),
            ("counted", Integer),
            ("status", Integer),
            ("local_hour", Name),
            ("visitor", Integer),
            ("added_dwell", Integer),
            ("recheck_at", Integer),
            ("erased", Integer),
            ("failures", Integer),
            ("retry_at", Integer),
        ],
    )
};

/// The entries of one kind of member.
macro_rules! entries {
    ($name:literal, $member:ident, $kind:literal, $scope:ident) => {
        Table {
            sql_name: "entries",
            of_site: Path::new(
                concat!("kind + 0 = ", $kind),
                "member, kind, period, board, channel",
            ),
            $scope: Path::new(concat!("member = $1 AND kind = ", $kind), "period, board, channel"),
            ..Table::new(
                $name,
                &[
                    ("member", $member),
                    ("kind", Integer),
                    ("period", Name),
                    ("board", Name),
                    ("channel", Text),
                    ("ranked", Integer),
                    ("score", Float),
                    ("at", Time),
                ],
            )
        }
    };
}

pub const TOPIC_ENTRIES: Table = entries!("topic_entries", Topic, 1, of_topic);
pub const USER_ENTRIES: Table = entries!("user_entries", User, 2, of_user);

pub const WEEKS: Table = Table {
    of_site: Path::all("user_id, week"),
    of_user: Path::of_user("week"),
    ..Table::new(
        "weeks",
        &[
            ("user_id", User),
            ("week", Name),
            ("first_at", Time),
            ("abnormal_days", Integer),
            ("totals", Name),
        ],
    )
};

pub const ACTIONS: Table = Table {
    sql_name: "deeds",
    of_site: Path::all(KEY),
    of_topic: Path::of_topic("comment_id, action, user_id, source"),
    of_user: Path::new(
        "actor <> '' AND actor = $1",
        "at, topic_id, comment_id, action, user_id, source",
    ),
    // An appeal by whoever received the action is theirs, and so is the answer to it.
    masks: &[
        ("appellant", "CASE WHEN appellant = actor THEN appellant ELSE '' END"),
        ("appeal", "CASE WHEN appellant = actor THEN appeal ELSE '' END"),
        ("reason", "CASE WHEN appellant IN ('', actor) THEN reason ELSE '' END"),
    ],
    // The worker may have made the row from the imported events, which lack what is set here. It
    // works the rest out again.
    on_import:
        "WHERE true ON CONFLICT (topic_id, comment_id, action, user_id, source) DO UPDATE SET
        at = excluded.at, sighted_at = excluded.sighted_at, device = excluded.device,
        network = excluded.network, shared_device = excluded.shared_device,
        network_burst = excluded.network_burst, duplicate = excluded.duplicate,
        appealed = excluded.appealed, appellant = excluded.appellant, appeal = excluded.appeal,
        decision = excluded.decision, was_held = excluded.was_held, reason = excluded.reason,
        appealed_against = excluded.appealed_against, decided_at = excluded.decided_at,
        reviewer = excluded.reviewer, decision_request = excluded.decision_request
        WHERE deeds.device = 0 AND deeds.network = 0 AND deeds.appealed = 0 AND deeds.decision = 0",
    ..Table::new(
        "actions",
        &[
            ("topic_id", Topic),
            ("comment_id", Name),
            ("action", Name),
            ("user_id", User),
            ("source", Name),
            ("at", Time),
            ("actor", User),
            ("receiver", User),
            ("parent_id", Name),
            ("channel", Text),
            ("footing", Integer),
            ("actor_worth", Float),
            ("receiver_worth", Float),
            ("basis", Integer),
            ("sighted_at", Time),
            ("device", Origin),
            ("network", Origin),
            ("shared_device", Integer),
            ("network_burst", Integer),
            ("actor_banned", Integer),
            ("target_banned", Integer),
            ("duplicate", Integer),
            ("held", Integer),
            ("factor", Name),
            ("appealed", Integer),
            ("appellant", User),
            ("appeal", Text),
            ("decision", Integer),
            ("was_held", Integer),
            ("reason", Text),
            ("appealed_against", Integer),
            ("decided_at", Time),
            ("reviewer", Text),
            ("decision_request", Integer),
        ],
    )
};

/// For a user's own export: the likes and replies that they got, without who gave them or from where.
pub const RECEIVED: Table = Table {
    sql_name: "(SELECT topic_id, comment_id, action, at, receiver, receiver_worth, user_id, source,
                  CASE WHEN appellant = receiver THEN appeal ELSE '' END AS appeal, decision,
                  CASE WHEN appellant = receiver THEN reason ELSE '' END AS reason
                FROM deeds) AS received",
    of_user: Path::new(
        "receiver <> '' AND receiver = $1",
        "at, topic_id, comment_id, action, user_id, source",
    ),
    ..Table::new(
        "received",
        &[
            ("topic_id", Topic),
            ("comment_id", Name),
            ("action", Name),
            ("user_id", Private),
            ("source", Name),
            ("at", Time),
            ("receiver", User),
            ("receiver_worth", Float),
            ("appeal", Text),
            ("decision", Integer),
            ("reason", Text),
        ],
    )
};

pub const DEVICES: Table = Table {
    sql_name: "device_users",
    of_site: Path::all("device, user_id"),
    of_user: Path::of_user("device"),
    ..Table::new("devices", &[("device", Origin), ("user_id", User)])
};

pub const AUDIT: Table = Table {
    of_site: Path::all("at, audit_id"),
    of_user: Path::of_user("at, audit_id"),
    ..Table::new(
        "audit",
        &[
            ("at", Time),
            ("audit_id", Integer),
            ("author", Text),
            ("change", Text),
            ("reason", Text),
            ("user_id", User),
        ],
    )
};
