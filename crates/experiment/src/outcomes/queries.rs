//! Where each metric comes from.

use upthread_db::Database;
use upthread_domain::experiment::{
    Phase,
    metric::{BY_SIDE, COMMENTS, DISLIKES, DWELL, LIKES, REMOVED, REPORTS},
};
use upthread_store::FIRST_LIKED;

// The batch has a row for each reader and each user whose facts may be theirs.
const PAIR: &str = "column1";
const READER: &str = "column2";
const USER: &str = "column3";
const PHASE: &str = "column4";
const SINCE: &str = "column5";
const UNTIL: &str = "column6";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Whose {
    /// A user's rows. Each is credited to the visitor that they then were if that one was enrolled,
    /// and otherwise to the user.
    Users,
    /// Rows that name the reader.
    Readers,
}

/// What one row adds.
#[derive(Clone, Copy)]
pub(super) enum Amount {
    One,
    Dwell,
    Award,
    /// Only the comment's facts say whether its author deleted it.
    IfRemoved,
}

pub(super) struct MetricQuery {
    pub whose: Whose,
    pub amount: Amount,
    metric: String,
    tables: String,
    time: &'static str,
    condition: String,
}

impl MetricQuery {
    /// Gives the number of the batch's row, the time, the metric, and whatever `amount` needs.
    pub fn sql(&self, database: &Database) -> String {
        let Self { metric, tables, time, condition, .. } = self;
        let amount = match self.amount {
            Amount::One | Amount::Award => "",
            Amount::Dwell => ", dwell_millis",
            Amount::IfRemoved => ", comments.comment_id, facts",
        };
        let condition = format!("{condition} AND {time} >= {SINCE} AND {time} < {UNTIL}");
        database.lookup(
            &format!("{PAIR}, {time}, CAST({metric} AS TEXT){amount}"),
            tables,
            &condition,
        )
    }

    fn count(metric: &str, tables: &str, time: &'static str, condition: String) -> Self {
        let (metric, tables) = (format!("'{metric}'"), tables.to_owned());
        Self { whose: Whose::Users, amount: Amount::One, metric, tables, time, condition }
    }

    /// Keeps the facts that followed a side's pick of their comment, and names each for that side.
    fn by_side(self, [control, challenger]: [&str; 2]) -> Self {
        let Self { tables: table, time, condition, .. } = &self;
        Self {
            metric: format!("CASE side WHEN 0 THEN '{control}' ELSE '{challenger}' END"),
            tables: format!("picks CROSS JOIN {table}"),
            condition: format!(
                "{condition} AND picks.user_id = {READER} AND picks.phase_id = {PHASE}
                 AND {table}.topic_id = picks.topic_id AND {table}.comment_id = picks.comment_id
                 AND side IN (0, 1) AND {time} >= picks.at"
            ),
            ..self
        }
    }
}

pub(super) fn metric_queries(phase: &Phase) -> Vec<MetricQuery> {
    let cast = |metric, table: &str, time, value: i32| {
        let condition = format!("{table}.user_id = {USER} AND value = {value} AND void = 0");
        MetricQuery::count(metric, table, time, condition)
    };
    // In the order of `BY_SIDE`.
    let of_comments = [
        cast(LIKES, "votes", FIRST_LIKED, 1),
        cast(DISLIKES, "votes", "votes.at", -1),
        cast(REPORTS, "reports", "reports.at", 1),
    ];
    // The sum keeps the planner from walking all deleted comments.
    let mut queries = Vec::from(comments(REMOVED, "deleted_at + 0 >= 0", Amount::IfRemoved));
    if phase.design.interleaved {
        let sided = of_comments.into_iter().zip(BY_SIDE);
        queries.extend(sided.map(|(query, (_, sides))| query.by_side(sides)));
        return queries;
    }

    let dwell = |whose, table, time, condition| MetricQuery {
        whose,
        amount: Amount::Dwell,
        ..MetricQuery::count(DWELL, table, time, condition)
    };
    let awards = format!("awards.user_id = {USER} AND revoked = 0");
    let past = format!("user_id = {READER} AND phase_id = {PHASE}");
    queries.extend(of_comments);
    queries.extend(comments(COMMENTS, "visible = 1", Amount::One));
    queries.extend([
        dwell(Whose::Users, "views", "views.at", format!("user_id <> '' AND user_id = {USER}")),
        dwell(Whose::Readers, "guest_views", "at", format!("visitor = {READER}")),
        dwell(Whose::Readers, "past_dwell", "at", past),
        MetricQuery {
            metric: "action".into(),
            amount: Amount::Award,
            ..MetricQuery::count("", "awards", "earned_at", awards)
        },
    ]);
    queries
}

/// The reader's comments that meet a condition: those with an author, and those as a guest.
fn comments(metric: &str, condition: &str, amount: Amount) -> [MetricQuery; 2] {
    let authored = format!("author_id <> '' AND author_id = {USER} AND {condition}");
    // An edit names no author either, but is later than its comment.
    let as_guest = format!(
        "visitor = {READER} AND comments.topic_id = guest_comments.topic_id
         AND comments.comment_id = guest_comments.comment_id
         AND author_id = '' AND created_at >= guest_comments.at AND {condition}"
    );
    [
        (Whose::Users, "comments", authored),
        (Whose::Readers, "guest_comments CROSS JOIN comments", as_guest),
    ]
    .map(|(whose, tables, condition)| MetricQuery {
        whose,
        amount,
        ..MetricQuery::count(metric, tables, "created_at", condition)
    })
}
