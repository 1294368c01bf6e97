//! What an export holds, in the order in which it is written and must be imported.

use upthread_boards::{account_tables as accounts, tables as boards};
use upthread_db::{DbError, Result, Value, table::Table};
use upthread_domain::{CommentId, FactKey, IdError, RelationKind, TopicId, UserId};
use upthread_experiment::tables as experiments;
use upthread_moderation::tables as moderation;
use upthread_store::tables as store;

pub(crate) enum Content {
    /// Each row names a fact, which goes out as events.
    Facts(fn(&[Value<'_>]) -> Result<FactKey, IdError>),
    /// Each row says which comments a reader has seen.
    Seen,
    Rows(Taker),
}

/// Which databases import a table's rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Taker {
    Any,
    /// Any, and the boards are then worked out again.
    AnyBoards,
    /// Any, and each row is then counted in its users' accounts.
    AnyAccounts,
    /// The exporting one and its successor, since they have its experiments.
    SameExperiments,
    /// One that was empty when it took the export's policy.
    Successor,
    /// They are only for their user to read.
    None,
}

pub(crate) static SECTIONS: [(Table, Content); 32] = {
    use Content::*;
    use Taker::*;
    [
        // Users are first, so that nothing of a banned one is visible for a moment.
        (store::USERS, Facts(|row| Ok(FactKey::User(user(row, 0)?)))),
        (store::TOPICS, Facts(|row| Ok(FactKey::Topic(topic(row, 0)?)))),
        (store::COMMENTS, Facts(comment)),
        (store::VOTES, Facts(vote)),
        (store::REPORTS, Facts(report)),
        (store::SEEN, Seen),
        (store::RELATIONS, Facts(relation)),
        (store::AWARDS, Facts(award)),
        (boards::VISITOR_KEYS, Rows(Successor)),
        // Totals come before views, or one that is counted meanwhile would count twice.
        (boards::ACTIVITY, Rows(AnyBoards)),
        (boards::VIEWS, Rows(AnyBoards)),
        // Entries come before weeks, by which an outdated one is found.
        (boards::TOPIC_ENTRIES, Rows(AnyBoards)),
        (boards::USER_ENTRIES, Rows(AnyBoards)),
        (boards::WEEKS, Rows(AnyBoards)),
        (boards::DEVICES, Rows(AnyBoards)),
        // An action whose facts have not come would be dropped, with its review.
        (boards::ACTIONS, Rows(AnyBoards)),
        (boards::RECEIVED, Rows(None)),
        (accounts::SPENDS, Rows(AnyAccounts)),
        (accounts::TIPS_RECEIVED, Rows(None)),
        (accounts::BADGES, Rows(AnyBoards)),
        // Periods come after badges, so that an imported place is compared with its list.
        (accounts::BADGE_PERIODS, Rows(Any)),
        (boards::AUDIT, Rows(Any)),
        (moderation::DECISIONS, Rows(Any)),
        (experiments::SIGN_INS, Rows(SameExperiments)),
        (experiments::GUEST_COMMENTS, Rows(SameExperiments)),
        (experiments::GUEST_VIEWS, Rows(SameExperiments)),
        (experiments::ENROLMENTS, Rows(SameExperiments)),
        (experiments::PICKS, Rows(SameExperiments)),
        (experiments::PAST_DWELL, Rows(SameExperiments)),
        (store::RECENT_ORIGINS, Rows(None)),
        (store::EVENT_IDS, Rows(Successor)),
        (store::POLICY_REVISIONS, Rows(Successor)),
    ]
};

pub(crate) fn comment(row: &[Value<'_>]) -> Result<FactKey, IdError> {
    Ok(FactKey::Comment(topic(row, 0)?, CommentId::new(text(row, 1))?))
}

fn vote(row: &[Value<'_>]) -> Result<FactKey, IdError> {
    Ok(FactKey::Vote(topic(row, 0)?, CommentId::optional(text(row, 1))?, user(row, 2)?))
}

fn report(row: &[Value<'_>]) -> Result<FactKey, IdError> {
    Ok(FactKey::Report(topic(row, 0)?, CommentId::new(text(row, 1))?, user(row, 2)?))
}

fn relation(row: &[Value<'_>]) -> Result<FactKey, IdError> {
    let kind = RelationKind::from_number(number(row, 1)).ok_or(IdError::Empty)?;
    Ok(FactKey::Relation(user(row, 0)?, kind, user(row, 2)?))
}

fn award(row: &[Value<'_>]) -> Result<FactKey, IdError> {
    let topic = TopicId::optional(text(row, 2))?;
    Ok(FactKey::Award(user(row, 0)?, text(row, 1).into(), topic, text(row, 3).into()))
}

pub(crate) fn topic(row: &[Value<'_>], column: usize) -> Result<TopicId, IdError> {
    TopicId::new(text(row, column))
}

pub(crate) fn user(row: &[Value<'_>], column: usize) -> Result<UserId, IdError> {
    UserId::new(text(row, column))
}

pub(crate) fn text<'a>(row: &'a [Value<'_>], column: usize) -> &'a str {
    if let Some(Value::Text(text)) = row.get(column) { text } else { "" }
}

pub(crate) fn number(row: &[Value<'_>], column: usize) -> i64 {
    if let Some(Value::Int(number)) = row.get(column) { *number } else { 0 }
}

pub(crate) fn damaged(table: &Table) -> impl Fn(IdError) -> DbError {
    |error| DbError::corrupt(format!("a key in {} that {error}", table.name))
}
