//! The transaction that events are folded in.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    time::Duration,
};

use upthread_db::{Cell, Connection, DbError, Result, Row, Statement, Value, delete, now, upsert};
use upthread_domain::{
    Ballot, EventId, Fact, Report, Standing, Time, TopicId, UserId,
    fold::{Loaded, Wants},
};

use crate::{
    Store,
    attention::{BY_READER, read_seen},
    read::{BY_COMMENT, BY_TOPIC},
    record::{comments, topics},
};

pub(crate) const BY_USER: &str =
    "topic_id = column1 AND comment_id = column2 AND user_id = column3";
/// When a vote was first a like, which a row of stored format 1 has only in `at`.
pub const FIRST_LIKED: &str =
    "CASE WHEN first_liked_at < 0 AND value = 1 THEN votes.at ELSE first_liked_at END";
const BY_THREAD: &str = "topic_id = column1 AND thread = column2 AND threaded = 1";

/// Rolls back if dropped. To be free of deadlocks, take these once each and in this order: counts, topics,
/// event ids, users, enrolments, picks, visitors' rows, origins, fingerprints, jobs.
pub struct Transaction {
    pub(crate) store: Store,
    pub(crate) connection: Connection,
    /// The standing and sign-up time of each user who has been looked up. Several steps ask for them.
    pub(crate) users: HashMap<UserId, (Standing, Time)>,
}

impl Store {
    pub async fn begin(&self) -> Result<Transaction> {
        let connection = self.database.transaction().await?;
        Ok(Transaction { store: self.clone(), connection, users: HashMap::new() })
    }

    /// Deletes up to `limit` event ids whose time is up, and says how many.
    pub async fn purge_old_event_ids(&self, limit: u32) -> Result<usize> {
        let now = now();
        let statement = Statement::new(
            "DELETE FROM event_ids WHERE expires_at <= $1 AND event_id IN
               (SELECT event_id FROM event_ids WHERE expires_at <= $1 LIMIT $2)
             RETURNING seen_at",
            [now.value(), limit.value()],
        );
        Ok(self.database.writer().await?.all(statement, |_| Ok(())).await?.len())
    }
}

impl Transaction {
    /// For the features that keep tables of their own, to write in the same transaction.
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }

    /// Waits until no other transaction holds any of the topics, creating those that are new.
    pub async fn lock_topics(
        &mut self,
        ids: &BTreeSet<&TopicId>,
    ) -> Result<BTreeMap<TopicId, Loaded>> {
        let keys = || ids.iter().map(|id| vec![id.value()]);
        self.connection.execute(Statement::batch(topics::lock(), keys())).await?;
        let sql = self.store.database.lookup(&topics::columns(), "topics", BY_TOPIC);
        let topics = self.connection.all(Statement::batch(sql, keys()), topics::read).await?;
        Ok(topics.into_iter().map(|topic| (topic.id.clone(), Loaded::new(topic, now()))).collect())
    }

    /// Remembers the ids for a time, and returns those that were not remembered already.
    pub async fn claim_event_ids(
        &mut self,
        ids: &BTreeSet<&EventId>,
        memory: Duration,
    ) -> Result<HashSet<EventId>> {
        let seen = now();
        let expires = seen + memory;
        let statement = Statement::batch(
            upsert("event_ids", "event_id", "seen_at, expires_at")
                + " WHERE event_ids.expires_at <= excluded.seen_at RETURNING event_id",
            ids.iter().map(|id| vec![id.value(), seen.value(), expires.value()]),
        );
        Ok(self.connection.all(statement, |row| row.get()).await?.into_iter().collect())
    }

    /// Takes back claims, so that a rejected event can be corrected and sent under the same id.
    pub async fn release_event_ids(&mut self, ids: &[&EventId]) -> Result<()> {
        let sql = delete("event_ids", "event_id");
        let keys: Vec<_> = ids.iter().map(|id| vec![id.value()]).collect();
        self.connection.execute(Statement::batch(sql, keys)).await.map(drop)
    }

    /// Adds the wanted rows to their topics, with at most one query for each kind of want.
    pub async fn load(
        &mut self,
        wants: Vec<(TopicId, Wants)>,
        topics: &mut BTreeMap<TopicId, Loaded>,
    ) -> Result<()> {
        let roots = format!("{BY_THREAD} AND parent_id = ''");
        let comment_queries = [
            (BY_COMMENT, keys(&wants, |wants| &wants.comments, |id| vec![id.value()])),
            (&roots, keys(&wants, |wants| &wants.roots, |thread| vec![thread.value()])),
            (BY_THREAD, keys(&wants, |wants| &wants.threads, |thread| vec![thread.value()])),
        ];
        for (condition, keys) in comment_queries {
            let query = ("comments", comments::COLUMNS, condition);
            self.load_into(topics, query, keys, |loaded, row| {
                let comment = comments::read(row)?;
                loaded.comments.insert(comment.id.clone(), comment);
                Ok(())
            })
            .await?;
        }

        let votes = keys(&wants, |wants| &wants.votes, |key| vec![key.0.value(), key.1.value()]);
        let columns = format!("comment_id, user_id, {}", ballot_columns());
        let query = ("votes", &*columns, BY_USER);
        self.load_into(topics, query, votes, |loaded, row| {
            loaded.votes.insert((row.get()?, row.get()?), read_ballot(row)?);
            Ok(())
        })
        .await?;

        let report_queries = [
            (
                BY_USER,
                keys(&wants, |wants| &wants.reports, |key| vec![key.0.value(), key.1.value()]),
            ),
            (BY_COMMENT, keys(&wants, |wants| &wants.all_reports, |id| vec![id.value()])),
        ];
        for (condition, keys) in report_queries {
            let query = ("reports", "comment_id, user_id, value, at, void, suspect", condition);
            self.load_into(topics, query, keys, |loaded, row| {
                let key = (row.get()?, row.get()?);
                loaded.reports.insert(key, read_report(row)?);
                Ok(())
            })
            .await?;
        }

        let readers = keys(&wants, |wants| &wants.seen, |reader| vec![reader.value()]);
        let query = ("seen", "user_id, ordinals", BY_READER);
        self.load_into(topics, query, readers, |loaded, row| {
            loaded.seen.insert(row.get()?, read_seen(row)?);
            Ok(())
        })
        .await?;

        let mut progress = false;
        for (topic, wants) in wants {
            if let Some(loaded) = topics.get_mut(&topic) {
                progress |= loaded.sought.extend(wants);
            }
        }
        // The fold would ask for the same again, for ever.
        if progress { Ok(()) } else { Err(DbError::corrupt("a thread with no top-level comment")) }
    }

    /// Returns once the changes are on disk.
    pub async fn commit(self) -> Result<()> {
        self.connection.commit().await
    }

    async fn load_into(
        &mut self,
        topics: &mut BTreeMap<TopicId, Loaded>,
        (table, columns, condition): (&str, &str, &str),
        keys: Vec<Vec<Value<'_>>>,
        add: impl Fn(&mut Loaded, &mut Row<'_>) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        let sql = self.store.database.lookup(&format!("topic_id, {columns}"), table, condition);
        let add_to_its_topic = |row: &mut Row<'_>| {
            topics.get_mut(&row.get()?).map_or(Ok(()), |loaded| add(loaded, row))
        };
        self.connection.all(Statement::batch(sql, keys), add_to_its_topic).await.map(drop)
    }
}

/// One kind of want from every topic, as rows that start with the topic's id.
fn keys<'a, K: 'a>(
    wants: &'a [(TopicId, Wants)],
    kind: fn(&Wants) -> &BTreeSet<K>,
    values: fn(&K) -> Vec<Value<'_>>,
) -> Vec<Vec<Value<'a>>> {
    let keys = wants.iter().flat_map(|(topic, wants)| kind(wants).iter().map(move |k| (topic, k)));
    keys.map(|(topic, key)| [topic.value()].into_iter().chain(values(key)).collect()).collect()
}

pub(crate) fn read_fact<T: Cell>(row: &mut Row<'_>) -> Result<Fact<T>> {
    Ok(Fact { value: row.get()?, at: row.get()? })
}

pub(crate) fn ballot_columns() -> String {
    format!("value, at, {FIRST_LIKED}, void, class")
}

pub(crate) fn read_ballot(row: &mut Row<'_>) -> Result<Ballot> {
    Ok(Ballot {
        vote: read_fact(row)?,
        first_liked: row.get()?,
        void: row.get()?,
        class: row.get()?,
    })
}

pub(crate) fn read_report(row: &mut Row<'_>) -> Result<Report> {
    Ok(Report { stands: read_fact(row)?, void: row.get()?, suspect: row.get()? })
}
