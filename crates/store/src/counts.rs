//! The queue of counts. It is kept by topic, so the longer it waits, the more each write takes in.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use upthread_db::{Cell, Result, Row, Statement, Value, insert, json, now, take};
use upthread_domain::{Count, PARTS_PER_LIKE, Time, TopicId};

use crate::{Store, Transaction};

pub(crate) const KEY: &str = "topic_id, received_at, entry_id";

/// A longer row would be compressed, and stored apart from its table.
const COUNTS_PER_ROW: usize = 20;

const ROWS_PER_READ: u32 = 1000;

/// One row of the queue.
pub struct QueuedCounts {
    pub topic: TopicId,
    pub received: Time,
    id: i64,
    pub counts: Vec<Count>,
}

/// The queue's next rows, by topic and then in the order of their arrival.
pub struct CountsPage {
    pub rows: Vec<QueuedCounts>,
    /// They are all of one topic, which has more.
    pub is_partial: bool,
}

pub struct CountsBacklog {
    /// Counted only up to 10,000 rows.
    pub rows: u32,
    pub lag: Duration,
}

impl QueuedCounts {
    fn key(&self) -> Vec<Value<'_>> {
        vec![self.topic.value(), self.received.value(), self.id.into()]
    }
}

impl Transaction {
    pub async fn queue_counts(&mut self, all: &BTreeMap<&TopicId, Vec<Count>>) -> Result<()> {
        let (now, id) = (now(), fastrand::i64(..));
        let rows = all.iter().flat_map(|(topic, counts)| {
            counts.chunks(COUNTS_PER_ROW).zip(now.0..).map(move |(counts, at)| {
                vec![topic.value(), at.into(), id.into(), size(counts).into(), json(&counts)]
            })
        });
        let statement = Statement::batch(insert("counts", KEY, "size, counts"), rows);
        self.connection.execute(statement).await.map(drop)
    }

    /// Deletes the rows. False if another transaction has taken any, and then this one must not commit.
    pub async fn take_counts(&mut self, rows: &[QueuedCounts]) -> Result<bool> {
        let statement = Statement::batch(take("counts", KEY), rows.iter().map(QueuedCounts::key));
        Ok(self.connection.all(statement, |_| Ok(())).await?.len() == rows.len())
    }
}

impl Store {
    /// The rows of up to `topics` topics after the one given, whose sizes add up to about `room`.
    pub async fn queued_counts(
        &self,
        after: &Option<TopicId>,
        topics: usize,
        room: usize,
    ) -> Result<CountsPage> {
        let sql =
            format!("SELECT {KEY}, size FROM counts WHERE topic_id > $1 ORDER BY {KEY} LIMIT $2");
        let statement = Statement::new(sql, [after.value(), (ROWS_PER_READ + 1).value()]);
        let sized = self.database.select(statement, |row| Ok((read_key(row)?, row.int()?))).await?;

        let (mut rows, mut topics, mut room) = (Vec::<QueuedCounts>::new(), topics, room as i64);
        let mut is_partial = false;
        for (row, size) in sized {
            let is_same_topic = rows.last().is_some_and(|last| last.topic == row.topic);
            if room <= 0 || rows.len() == ROWS_PER_READ as usize || (!is_same_topic && topics == 0)
            {
                is_partial = rows.first().is_some_and(|first| first.topic == row.topic);
                // A topic that did not fit starts the next page.
                rows.retain(|kept| is_partial || kept.topic != row.topic);
                break;
            }
            (topics, room) = (topics - usize::from(!is_same_topic), room - size);
            rows.push(row);
        }

        let named = "topic_id = column1 AND received_at = column2 AND entry_id = column3";
        let sql = self.database.lookup(&format!("{KEY}, counts"), "counts", named);
        let statement = Statement::batch(sql, rows.iter().map(QueuedCounts::key));
        let read = |row: &mut Row<'_>| {
            let key = read_key(row)?;
            // It would otherwise hold up its topic for ever.
            let counts = row.json().inspect_err(
                |error| tracing::error!(%error, topic = %key.topic, "dropping damaged counts"),
            );
            Ok(QueuedCounts { counts: counts.unwrap_or_default(), ..key })
        };
        let mut rows = self.database.select(statement, read).await?;
        rows.sort_by(|a, b| (&a.topic, a.received).cmp(&(&b.topic, b.received)));
        Ok(CountsPage { rows, is_partial })
    }

    /// Whether any that came by this time are still to be merged.
    pub async fn has_counts_from(&self, time: Time) -> Result<bool> {
        let sql = "SELECT 1 FROM counts WHERE topic_id > '' AND received_at <= $1 LIMIT 1";
        let found = self.database.select(Statement::new(sql, [time.value()]), |_| Ok(()));
        Ok(!found.await?.is_empty())
    }

    pub async fn counts_backlog(&self) -> Result<CountsBacklog> {
        let sql = "SELECT count(*), coalesce(min(received_at), $1)
            FROM (SELECT received_at FROM counts WHERE topic_id > '' ORDER BY topic_id LIMIT 10000) AS part";
        let now = now();
        let read = |row: &mut Row<'_>| {
            Ok(CountsBacklog { rows: row.get()?, lag: now - row.get::<Time>()? })
        };
        self.database.reader().await?.one(Statement::new(sql, [now.value()]), read).await
    }
}

fn read_key(row: &mut Row<'_>) -> Result<QueuedCounts> {
    Ok(QueuedCounts { topic: row.get()?, received: row.get()?, id: row.int()?, counts: Vec::new() })
}

/// About how many rows the counts may load and change. Likes of one comment change the same ones.
fn size(counts: &[Count]) -> i64 {
    let mut liked = HashSet::new();
    let sizes = counts.iter().map(|count| match count {
        Count::Exposure(_, comments) => 1 + comments.len(),
        Count::Likes(live, _) if liked.insert(&live.comment) => PARTS_PER_LIKE as usize,
        Count::Likes(..) => 1,
    });
    sizes.sum::<usize>() as i64
}
