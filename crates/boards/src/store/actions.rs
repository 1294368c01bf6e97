use std::ops::Range;

use upthread_db::{Cell, Result, Row, Statement, Value, delete, upsert};
use upthread_domain::{CommentId, Time, TopicId, UserId, board::Origin};

use super::Work;
use crate::{Action, ActionKey, BoardStore, Eligibility, Provenance, Review};

pub(super) const KEY: &str = "topic_id, comment_id, action, user_id, source";
const WORKED_OUT: &str = "at, actor, receiver, channel, footing, actor_worth, receiver_worth, basis, \
    sighted_at, device, network, shared_device, network_burst, parent_id, actor_banned, target_banned, \
    duplicate, posted";
const REVIEW: &str = "appealed, appellant, appeal, appealed_against, decision, was_held, reason, \
    decided_at, reviewer, decision_request";
pub(super) const NAMED: &str = "topic_id = column1 AND comment_id = column2 AND action = column3 AND user_id = column4 AND source = column5";
const SIDES: [&str; 2] = ["actor", "receiver"];

/// One user, and the times of one week.
type UserWeek<'a> = (&'a UserId, Range<Time>);

impl BoardStore {
    /// Loads the actions with these keys, in no order. Unknown keys are left out.
    pub async fn actions(&self, keys: &[&ActionKey]) -> Result<Vec<Action>> {
        let sql = self.database.lookup(&columns(), "deeds", NAMED);
        self.database.select(Statement::batch(sql, keys.iter().map(|one| key(one))), read).await
    }

    /// What a user did or received, in order of time and then of key, starting after `after`.
    pub async fn actions_of(
        &self,
        (user, times): UserWeek<'_>,
        after: Option<&Action>,
        limit: u32,
    ) -> Result<Vec<Action>> {
        let (columns, order) = (columns(), format!("ORDER BY at, {KEY} LIMIT $9"));
        let side = |side| {
            format!(
            "SELECT * FROM (SELECT {columns} FROM deeds WHERE {side} <> '' AND {side} = $7 AND at >= $6 AND at < $8
               AND (at, {KEY}) > ($6, $1, $2, $3, $4, $5) {order}) AS {side}s"
        )
        };
        let (mut values, from) = place(after.map(|last| (last.at, &last.key)), times.start);
        values.extend([from, user.value(), times.end.value(), limit.value()]);
        let sql = format!("{} {order}", SIDES.map(side).join(" UNION ALL "));
        self.database.select(Statement::new(sql, values), read).await
    }

    /// Loads the actions of many users' weeks at once. A week gives `None` if its user did or
    /// received more than `most`.
    pub async fn few_actions_of(
        &self,
        weeks: &[UserWeek<'_>],
        most: u32,
    ) -> Result<Vec<Option<Vec<Action>>>> {
        let within =
            |side| format!("{side} <> '' AND {side} = column2 AND at >= column3 AND at < column4");
        let rows = |found: &[Option<Vec<Action>>]| {
            let wanted = (0..).zip(weeks).zip(found).filter(|(_, found)| found.is_some());
            wanted
                .map(|((at, (user, times)), _)| {
                    vec![Value::Int(at), user.value(), times.start.value(), times.end.value()]
                })
                .collect::<Vec<_>>()
        };
        let mut found = vec![Some(Vec::new()); weeks.len()];
        let has_many = SIDES.map(|side| more_than(most, "deeds", &within(side))).join(" OR ");
        let sql = format!("SELECT column1 FROM {{batch}} WHERE {has_many}");
        let many = Statement::batch(sql, rows(&found));
        for at in self.database.select(many, |row| row.int()).await? {
            found[at as usize] = None;
        }
        for side in SIDES {
            let sql =
                self.database.lookup(&format!("column1, {}", columns()), "deeds", &within(side));
            let read = |row: &mut Row<'_>| Ok((row.int()?, read(row)?));
            let statement = Statement::batch(sql, rows(&found));
            for (at, action) in self.database.select(statement, read).await? {
                found[at as usize].get_or_insert_default().push(action);
            }
        }
        for actions in found.iter_mut().flatten() {
            actions.sort_by(|a, b| (a.at, &a.key).cmp(&(b.at, &b.key)));
        }
        Ok(found)
    }

    /// For each user's week and another user: the likes given to them and those received from them,
    /// each counted no further than `most`.
    pub async fn likes_between(
        &self,
        pairs: &[(UserWeek<'_>, &UserId)],
        most: u32,
    ) -> Result<Vec<[u32; 2]>> {
        let count = |actor, receiver, ban| {
            format!(
                "(SELECT count(*) FROM (SELECT 1 FROM deeds WHERE action = 'like' AND footing = 1 AND actor = {actor}
                   AND receiver = {receiver} AND at >= column4 AND at < column5 AND {ban} = 0 LIMIT {most}) AS likes)"
            )
        };
        let given = count("column2", "column3", "target_banned");
        let received = count("column3", "column2", "actor_banned");
        let sql = format!("SELECT column1, {given}, {received} FROM {{batch}}");
        let rows = (0..).zip(pairs).map(|(at, ((user, times), other))| {
            vec![
                Value::Int(at),
                user.value(),
                other.value(),
                times.start.value(),
                times.end.value(),
            ]
        });
        let read = |row: &mut Row<'_>| Ok((row.int()?, [row.get()?, row.get()?]));
        let mut counts = self.database.select(Statement::batch(sql, rows), read).await?;
        counts.sort_unstable();
        Ok(counts.into_iter().map(|(_, likes)| likes).collect())
    }

    /// Which of these comments have a like or a reply, even one that was undone.
    pub async fn liked_or_answered(
        &self,
        comments: &[(&TopicId, &CommentId)],
    ) -> Result<Vec<(TopicId, CommentId)>> {
        let any = |condition| more_than(0, "deeds", &format!("topic_id = column1 AND {condition}"));
        let sql = format!(
            "SELECT column1, column2 FROM {{batch}} WHERE {} OR {}",
            any("comment_id = column2 AND action = 'like'"),
            any("parent_id <> '' AND parent_id = column2")
        );
        let rows = comments.iter().map(|(topic, comment)| vec![topic.value(), comment.value()]);
        self.database.select(Statement::batch(sql, rows), |row| Ok((row.get()?, row.get()?))).await
    }

    /// For each topic, factor and range of time: the number of actions that count. For an award it
    /// is the number of users who have one.
    pub async fn count_actions(
        &self,
        wanted: &[(&TopicId, &str, Range<Time>)],
    ) -> Result<Vec<u64>> {
        let counted = "FROM deeds WHERE factor <> '' AND topic_id = column2 AND factor = column3 AND at >= column4 AND at < column5";
        let sql = format!(
            "SELECT column1, CASE WHEN column3 LIKE 'action.%' THEN (SELECT count(DISTINCT actor) {counted})
               ELSE (SELECT count(*) {counted}) END FROM {{batch}}"
        );
        let rows = (0..).zip(wanted).map(|(at, (topic, factor, times))| {
            let (start, end) = (times.start.value(), times.end.value());
            vec![Value::Int(at), topic.value(), (*factor).into(), start, end]
        });
        let read = |row: &mut Row<'_>| Ok((row.int()?, row.get()?));
        let mut counts = self.database.select(Statement::batch(sql, rows), read).await?;
        counts.sort_unstable();
        Ok(counts.into_iter().map(|(_, count)| count).collect())
    }

    /// The first view, like, comment or award of each topic that has had any.
    pub async fn first_signs(&self, topics: &[&TopicId]) -> Result<Vec<(TopicId, Time)>> {
        let never = Time::END.0;
        let sql = format!(
            "SELECT column1, coalesce((SELECT min(at) FROM deeds WHERE factor <> '' AND topic_id = column1), {never}),
               coalesce((SELECT min(first_at) FROM activity WHERE topic_id = column1 AND unit = 'all'), {never}) FROM {{batch}}"
        );
        let rows = topics.iter().map(|topic| vec![topic.value()]);
        let signs = self.database.select(Statement::batch(sql, rows), |row| {
            Ok((row.get()?, row.get::<Time>()?.min(row.get()?)))
        });
        Ok(signs.await?.into_iter().filter(|(_, first)| *first != Time::END).collect())
    }
}

/// SQL for "more than `count` rows match", which stops reading as soon as that is known.
pub(super) fn more_than(count: u32, table: &str, condition: &str) -> String {
    format!("(SELECT 1 FROM {table} WHERE {condition} LIMIT 1 OFFSET {count}) IS NOT NULL")
}

/// The SQL values of the key and the time after which a page starts.
pub(super) fn place(after: Option<(Time, &ActionKey)>, start: Time) -> (Vec<Value<'_>>, Value<'_>) {
    match after {
        Some((at, last)) => (key(last), at.0.into()),
        None => ([""; 5].map(Value::from).into(), start.0.into()),
    }
}

pub(super) fn statements(work: &Work) -> [Statement<'_>; 2] {
    let rows = work.actions.iter().map(|(action, held)| row(action, *held));
    [
        Statement::batch(delete("deeds", KEY), work.dropped.iter().map(key)),
        Statement::batch(upsert("deeds", KEY, &saved()), rows),
    ]
}

pub(super) fn saved() -> String {
    format!("{WORKED_OUT}, held, factor")
}

pub(super) fn row(action: &Action, held: bool) -> Vec<Value<'_>> {
    let Provenance { at: sighted, origin } = &action.provenance;
    let counts = action.eligibility != Eligibility::Undone && !action.actor_banned;
    let factor = action.key.factor().filter(|_| counts).unwrap_or_default();
    let mut values = key(&action.key);
    values.extend([
        action.at.value(),
        action.actor.value(),
        action.receiver.value(),
        action.channel.value(),
        action.eligibility.value(),
        action.worth[0].value(),
        action.worth[1].value(),
        action.basis.value(),
        sighted.value(),
        origin.device.value(),
        origin.network.value(),
        action.shared_device.value(),
        action.network_burst.value(),
        action.parent.value(),
        action.actor_banned.value(),
        action.target_banned.value(),
        action.duplicate.value(),
        action.posted.value(),
        Value::Int(held.into()),
        Value::Text(factor.into()),
    ]);
    values
}

pub(super) fn key(key: &ActionKey) -> Vec<Value<'_>> {
    let ActionKey { topic, comment, kind, user, source } = key;
    vec![topic.value(), comment.value(), kind.value(), user.value(), source.as_str().into()]
}

pub(super) fn columns() -> String {
    format!("{KEY}, {WORKED_OUT}, {REVIEW}")
}

pub(super) fn read(row: &mut Row<'_>) -> Result<Action> {
    Ok(Action {
        key: ActionKey {
            topic: row.get()?,
            comment: row.get()?,
            kind: row.get()?,
            user: row.get()?,
            source: row.get()?,
        },
        at: row.get()?,
        actor: row.get()?,
        receiver: row.get()?,
        channel: row.get()?,
        eligibility: row.get()?,
        worth: [row.get()?, row.get()?],
        basis: row.get()?,
        provenance: Provenance {
            at: row.get()?,
            origin: Origin { device: row.get()?, network: row.get()? },
        },
        shared_device: row.get()?,
        network_burst: row.get()?,
        parent: row.get()?,
        actor_banned: row.get()?,
        target_banned: row.get()?,
        duplicate: row.get()?,
        posted: row.get()?,
        review: Review {
            appealed: row.get()?,
            appellant: row.get()?,
            appeal: row.get()?,
            appealed_against: row.get()?,
            decision: row.get()?,
            was_held: row.get()?,
            reason: row.get()?,
            decided: row.get()?,
            reviewer: row.get()?,
            request: row.get()?,
        },
    })
}
