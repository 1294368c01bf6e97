//! Saves users and their relations, and finds all that one user has left behind.

use std::collections::{BTreeSet, HashMap, HashSet};

use upthread_db::{Cell, Result, Row, Statement, Value, delete, upsert};
use upthread_domain::{
    CommentId, Fact, Ordinal, Relation, Standing, Standings, Time, TopicId, User, UserId,
    fold::UserChanges,
};

use crate::{Store, Transaction, record::users, write::read_fact};

const BY_ID: &str = "user_id = column1";
const RELATION_KEY: &str = "user_id, tie, other_id";

impl Transaction {
    /// Waits until no other transaction holds any of the users, creating those who are new.
    pub async fn lock_users(&mut self, ids: &BTreeSet<&UserId>) -> Result<HashMap<UserId, User>> {
        let keys = || ids.iter().map(|id| vec![id.value()]);
        self.connection.execute(Statement::batch(users::lock(), keys())).await?;
        let sql = self.store.database.lookup(&users::columns(), "users", BY_ID);
        let users = self.connection.all(Statement::batch(sql, keys()), users::read).await?;
        Ok(users.into_iter().map(|user| (user.id.clone(), user)).collect())
    }

    /// Takes no lock. A change that races with this is made good by its job.
    pub async fn standings(&mut self, ids: &BTreeSet<&UserId>) -> Result<Standings> {
        let users = self.look_up_users(ids).await?.map(|(id, standing, _)| (id, standing));
        let sanctioned = users.filter(|(_, standing)| *standing != Standing::Active);
        Ok(Standings(sanctioned.map(|(id, standing)| (id.clone(), standing)).collect()))
    }

    /// Leaves out users whom no event has described.
    pub async fn sign_ups(&mut self, ids: &BTreeSet<&UserId>) -> Result<HashMap<UserId, Time>> {
        let known = self.look_up_users(ids).await?.filter(|(.., joined)| joined.has_happened());
        Ok(known.map(|(id, _, joined)| (id.clone(), joined)).collect())
    }

    async fn look_up_users<'a>(
        &'a mut self,
        ids: &'a BTreeSet<&UserId>,
    ) -> Result<impl Iterator<Item = (&'a UserId, Standing, Time)>> {
        let new = Vec::from_iter(ids.iter().filter(|id| !self.users.contains_key(**id)));
        let sql = self.store.database.lookup("user_id, standing, joined_at", "users", BY_ID);
        let statement = Statement::batch(sql, new.iter().map(|id| vec![id.value()]));
        let read = |row: &mut Row<'_>| Ok((row.get()?, (row.get()?, row.get()?)));
        let found = self.connection.all(statement, read).await?;
        let unknown = new.into_iter().map(|id| (UserId::clone(id), Default::default()));
        self.users.extend(unknown.chain(found));
        let known = ids.iter().filter_map(|id| self.users.get_key_value(*id));
        Ok(known.map(|(id, (standing, joined))| (id, *standing, *joined)))
    }

    /// Leaves out keys that have no row.
    pub async fn relations(
        &mut self,
        keys: &BTreeSet<Relation>,
    ) -> Result<HashMap<Relation, Fact<bool>>> {
        let found = self.connection.all(relation_lookup(&self.store, keys.iter()), read_relation);
        Ok(found.await?.into_iter().collect())
    }

    pub async fn save_users(&mut self, changes: &UserChanges) -> Result<()> {
        self.users.clear();
        let rows: Vec<_> = changes.users.iter().map(users::row).collect();
        self.connection.execute(Statement::batch(users::upsert(), rows)).await?;

        let changed = HashSet::<_>::from_iter(&changes.standing_changed);
        let (mut lifted, mut imposed) = (Vec::new(), Vec::new());
        for User { id, standing, .. } in
            changes.users.iter().filter(|one| changed.contains(&one.id))
        {
            match standing.value {
                Standing::Active => lifted.push(vec![id.value()]),
                _ => imposed.push(vec![id.value(), standing.value.value()]),
            }
        }
        let sanctions = vec![
            Statement::batch(delete("sanctions", "user_id"), lifted),
            Statement::batch(upsert("sanctions", "user_id", "standing"), imposed),
        ];
        self.connection.execute_all(sanctions).await?;
        let rows = changes.relations.iter().map(|(relation, fact)| {
            key(relation).into_iter().chain([fact.value.value(), fact.at.value()]).collect()
        });
        let statement = Statement::batch(upsert("relations", RELATION_KEY, "value, at"), rows);
        self.connection.execute(statement).await.map(drop)
    }
}

/// What a user leaves behind, apart from comments.
#[derive(Clone, Copy)]
pub enum Trace {
    Vote,
    Report,
    /// They are its author.
    Topic,
}

/// A comment or, with `None`, the topic itself.
pub type Target = (TopicId, Option<CommentId>);

impl Store {
    /// Leaves out keys that have no row. In no order.
    pub async fn users(&self, ids: &[UserId]) -> Result<Vec<User>> {
        let sql = self.database.lookup(&users::columns(), "users", BY_ID);
        self.database
            .select(Statement::batch(sql, ids.iter().map(|id| vec![id.value()])), users::read)
            .await
    }

    /// A user's comments in all topics, going on from the last of an earlier call.
    pub async fn authored(
        &self,
        user: &UserId,
        after: Option<&(TopicId, Ordinal, CommentId)>,
        limit: u32,
    ) -> Result<Vec<(TopicId, Ordinal, CommentId)>> {
        let (topic, ordinal) =
            after.map_or(("", Ordinal::FIRST), |(topic, at, _)| (topic.as_str(), *at));
        let statement = Statement::new(
            "SELECT topic_id, ordinal, comment_id FROM comments
             WHERE author_id <> '' AND author_id = $1 AND (topic_id, ordinal) > ($2, $3)
             ORDER BY topic_id, ordinal LIMIT $4",
            [user.value(), topic.into(), ordinal.value(), limit.value()],
        );
        self.database.select(statement, |row| Ok((row.get()?, row.get()?, row.get()?))).await
    }

    /// Where a user has left this kind of trace, going on from the last of an earlier call.
    pub async fn traces(
        &self,
        user: &UserId,
        trace: Trace,
        after: Option<&Target>,
        limit: u32,
    ) -> Result<Vec<Target>> {
        let table = match trace {
            Trace::Vote => "votes",
            Trace::Report => "reports",
            Trace::Topic => {
                "(SELECT author_id AS user_id, topic_id, CAST('' AS TEXT) AS comment_id
                  FROM topics WHERE author_id <> '') AS authored"
            }
        };
        let (topic, comment) =
            after.map_or(("", ""), |(topic, id)| (topic.as_str(), CommentId::or_empty(id)));
        let statement = Statement::new(
            format!(
                "SELECT topic_id, comment_id FROM {table}
                 WHERE user_id = $1 AND (topic_id, comment_id) > ($2, $3)
                 ORDER BY topic_id, comment_id LIMIT $4"
            ),
            [user.value(), topic.into(), comment.into(), limit.value()],
        );
        self.database.select(statement, |row| Ok((row.get()?, row.get()?))).await
    }

    /// Deletes an erased user's relations in both directions, awards, and what they saw from where.
    pub async fn purge_user(&self, user: &UserId) -> Result<()> {
        for (table, key, column) in [
            ("relations", RELATION_KEY, "user_id"),
            ("relations", RELATION_KEY, "other_id"),
            ("seen", "user_id, topic_id", "user_id"),
            ("origin_accounts", "origin, user_id", "user_id"),
            ("awards", "user_id, action, topic_id, source", "user_id"),
        ] {
            self.database.purge_rows(table, key, column, user.as_str()).await?;
        }
        Ok(())
    }
}

pub(crate) fn relation_lookup<'a>(
    store: &Store,
    keys: impl Iterator<Item = &'a Relation>,
) -> Statement<'a> {
    let named = "user_id = column1 AND tie = column2 AND other_id = column3";
    let sql = store.database.lookup(&format!("{RELATION_KEY}, value, at"), "relations", named);
    Statement::batch(sql, keys.map(key))
}

pub(crate) fn read_relation(row: &mut Row<'_>) -> Result<(Relation, Fact<bool>)> {
    Ok((Relation { user: row.get()?, kind: row.get()?, other: row.get()? }, read_fact(row)?))
}

fn key(relation: &Relation) -> Vec<Value<'_>> {
    vec![relation.user.value(), relation.kind.value(), relation.other.value()]
}
