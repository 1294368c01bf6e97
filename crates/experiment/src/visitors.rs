//! Ties what people do to the visitors that they were bucketed as.
//!
//! Votes, comments and awards are facts of users. So `sign_ins` records which visitor each user was
//! at which time, and a report credits each fact by its own time. A guest's views and comments have
//! no user, and are recorded under the visitor.

use std::collections::BTreeMap;

use upthread_db::{Cell, Connection, Result, Statement, Value, delete, insert, now};
use upthread_domain::{
    CommentId, Event, Time, TopicId, UserId,
    event::{About, Kind},
};

use crate::{Act, ExperimentStore, enrolments::keep_earliest};

pub(crate) const GUEST_COMMENT_KEY: &str = "topic_id, comment_id";
pub(crate) const GUEST_VIEW_KEY: &str = "visitor, at, event_id";

/// An act, and its visitor's pseudonym.
pub(crate) type Visit<'a> = (&'a Act<'a>, Option<UserId>);

/// SQL for the visitor that a user was at a time. It is empty if they were none.
pub(crate) fn visitor_at(user: &str, time: &str) -> String {
    format!(
        "coalesce((SELECT visitor FROM sign_ins WHERE sign_ins.user_id = {user} AND sign_ins.at <= {time}
                   ORDER BY sign_ins.at DESC LIMIT 1), '')"
    )
}

impl ExperimentStore {
    /// What is stored for the event's visitor, in the place of a user's id.
    pub(crate) fn pseudonym(&self, event: &Event) -> Option<UserId> {
        let id = event.visitor.as_ref()?.as_str().as_bytes();
        let hash = self.database.hash_key().number(&[b"experiment visitor", id]);
        UserId::new(&format!("visitor:{hash:016x}")).ok()
    }

    /// Keeps nothing of what happens after every experiment has ended.
    pub(crate) async fn note_visitors(
        &self,
        transaction: &mut Connection,
        visits: &[Visit<'_>],
    ) -> Result<()> {
        let mut last_end = Time::END;
        if visits.iter().any(|(_, visitor)| visitor.is_some()) {
            let sql = "SELECT coalesce(max(CASE ended_at WHEN -1 THEN $1 ELSE ended_at END), -1) FROM phases";
            let statement = Statement::new(sql, [Time::END.0.into()]);
            last_end = transaction.one(statement, |row| row.get()).await?;
        }
        let mut visits: Vec<_> = visits.iter().filter(|visit| time(visit) < last_end).collect();
        visits.sort_by_key(|visit| time(visit));
        let statements = vec![sign_ins(&visits), guest_comments(&visits), guest_views(&visits)];
        transaction.execute_all(statements).await
    }
}

/// No fact that the event sets is dated before this.
fn time((act, _): &Visit<'_>) -> Time {
    act.event.time.capped() - act.delay()
}

/// Reading adds a row only if it is as another visitor than before. Any other act always adds one,
/// so that no event which arrives later can change whom it is credited to.
fn sign_ins<'a>(visits: &[&'a Visit<'a>]) -> Statement<'a> {
    let mut rows = BTreeMap::<_, (&str, bool)>::new();
    for visit @ (act, visitor) in visits.iter().copied() {
        if let Some(user) = act.user {
            let row = rows.entry((user, time(visit))).or_default();
            *row = (row.0.max(UserId::or_empty(visitor)), row.1 || !act.is_reading());
        }
    }
    let mut last = None;
    let rows = rows.into_iter().filter_map(|((user, at), (visitor, is_needed))| {
        // The statement can't see its own rows, so those after a user's first are decided here.
        let before = last.replace((user, visitor)).filter(|(other, _)| *other == user);
        let is_needed = is_needed || before.is_some_and(|(_, before)| before != visitor);
        (is_needed || before.is_none())
            .then(|| vec![user.value(), at.0.into(), visitor.into(), Value::Int(is_needed.into())])
    });
    let sql = format!(
        "INSERT INTO sign_ins (user_id, at, visitor) SELECT column1, column2, column3 FROM {{batch}}
         WHERE column4 = 1 OR column3 <> {}
         ON CONFLICT (user_id, at) DO UPDATE SET visitor = excluded.visitor
         WHERE excluded.visitor > sign_ins.visitor",
        visitor_at("column1", "column2")
    );
    Statement::batch(sql, rows)
}

fn guest_comments<'a>(visits: &[&'a Visit<'a>]) -> Statement<'a> {
    let mut rows = BTreeMap::new();
    for visit @ (act, visitor) in visits.iter().copied() {
        if let (About::Topic(topic, Kind::Comment(post)), None) = (&act.event.about, act.user) {
            rows.entry((topic, &post.comment)).or_insert_with(|| {
                vec![topic.value(), post.comment.value(), visitor.value(), time(visit).0.into()]
            });
        }
    }
    let sql = keep_earliest("guest_comments", GUEST_COMMENT_KEY, "visitor, at");
    Statement::batch(sql, rows.into_values())
}

fn guest_views<'a>(visits: &[&'a Visit<'a>]) -> Statement<'a> {
    let received = now().0;
    let rows = visits.iter().copied().filter_map(|(act, visitor)| {
        let Event { id, time, about: About::View(view), .. } = act.event else { return None };
        let visitor = visitor.as_ref().filter(|_| view.user.is_none())?;
        let dwell = Value::Int(view.dwell.as_millis() as i64);
        Some(vec![visitor.value(), time.at().0.into(), id.value(), dwell, received.into()])
    });
    let sql = insert("guest_views", GUEST_VIEW_KEY, "dwell_millis, received_at");
    Statement::batch(sql + " WHERE true ON CONFLICT DO NOTHING", rows)
}

/// A purged comment has no author, so it has no visitor either.
pub async fn purge_guest_comments(
    transaction: &mut Connection,
    comments: &[(&TopicId, &CommentId)],
) -> Result<()> {
    let keys: Vec<_> = comments.iter().map(|(topic, id)| vec![topic.value(), id.value()]).collect();
    let statement = Statement::batch(delete("guest_comments", GUEST_COMMENT_KEY), keys);
    transaction.execute(statement).await.map(drop)
}
