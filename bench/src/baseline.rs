//! The same work in PostgreSQL alone, done as well as plain SQL can: prepared statements, one round
//! trip each, and rows that are stored by topic and carry no text.

use std::{fmt::Write, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use sqlx::{Connection, PgConnection};
use tokio::sync::{Mutex, MutexGuard};

use crate::{
    api::PAGE,
    corpus::Corpus,
    drive::{Until, milliseconds, saturate},
    events::unique_id,
    stores::execute,
    topic::{Comment, Topic, author_id, comment_id},
};

pub const CLIENTS: usize = 16;

const TABLES: &str = "
    DROP TABLE IF EXISTS comments, votes;
    CREATE TABLE comments (topic_id text, comment_id text, author_id text, created float8,
        likes int, dislikes int, score float8);
    CREATE TABLE votes (topic_id text, comment_id text, user_id text, value smallint,
        PRIMARY KEY (topic_id, comment_id, user_id));
    CREATE OR REPLACE FUNCTION best(likes float8, dislikes float8) RETURNS float8 IMMUTABLE
        RETURN (likes + 1) / (2 * (likes + dislikes) + 20) * (likes + 10) / (likes + 10 + dislikes)";

const INDEXES: &str = "
    ALTER TABLE comments ADD PRIMARY KEY (topic_id, comment_id);
    CREATE INDEX ON comments (topic_id, score DESC)";

pub const INDEXED_TOP: &str = "
    SELECT comment_id, author_id, created, likes, dislikes, score
    FROM comments WHERE topic_id = $1 ORDER BY score DESC LIMIT 20";

pub const DECAYED_TOP: &str = "
    SELECT comment_id, author_id, created, likes, dislikes,
        (1 + likes)::float8 * (1 + likes) / (1 + likes + dislikes)
            * power(0.5::float8, ((SELECT date_part('epoch', now())) - created) / 86400) AS hot
    FROM comments WHERE topic_id = $1 ORDER BY hot DESC LIMIT 20";

const LIKE: &str = "
    WITH vote AS (INSERT INTO votes VALUES ($1, $2, $3, 1) ON CONFLICT DO NOTHING RETURNING 1)
    UPDATE comments SET likes = likes + 1, score = best(likes + 1, dislikes)
    WHERE topic_id = $1 AND comment_id = $2 AND EXISTS (TABLE vote)";

const RESCORE: &str = "UPDATE comments SET score = best(likes, dislikes) * $2 WHERE topic_id = $1";

pub struct Baseline {
    url: String,
    clients: Arc<[Mutex<PgConnection>]>,
}

pub async fn load(url: &str, corpus: &Corpus) -> Result<()> {
    execute(url, TABLES).await?;
    let mut connection = PgConnection::connect(url).await?;
    let mut copy = connection.copy_in_raw("COPY comments FROM STDIN").await?;
    for topic in &corpus.topics {
        let mut rows = String::new();
        for index in 0..topic.size {
            let row = topic.comment(index);
            let (id, author, score) = (comment_id(index), author_id(row.author), best_score(&row));
            write!(rows, "{}\t{id}\t{author}\t{}\t", topic.id, row.created)?;
            writeln!(rows, "{}\t{}\t{score}", row.likes, row.dislikes)?;
        }
        copy.send(rows.into_bytes()).await?;
    }
    copy.finish().await?;
    execute(url, INDEXES).await
}

impl Baseline {
    pub async fn connect(url: String) -> Result<Self> {
        let mut clients = Vec::new();
        for _ in 0..CLIENTS {
            let mut client = PgConnection::connect(&url).await?;
            // With every core busy, compiling and parallel workers only add cost.
            let tune = "SET jit = off; SET max_parallel_workers_per_gather = 0";
            sqlx::raw_sql(tune).execute(&mut client).await?;
            clients.push(Mutex::new(client));
        }
        Ok(Self { url, clients: clients.into() })
    }

    /// The first that is free, since a backend that has just worked is the cheapest to use.
    pub async fn free_client(&self) -> MutexGuard<'_, PgConnection> {
        match self.clients.iter().find_map(|client| client.try_lock().ok()) {
            Some(client) => client,
            None => self.clients[fastrand::usize(..CLIENTS)].lock().await,
        }
    }

    /// Returns how many pages were read a second.
    pub async fn read(&self, sql: &'static str, topic: &Arc<Topic>, span: Duration) -> Result<f64> {
        let (clients, topic) = (self.clients.clone(), topic.clone());
        let run = saturate(CLIENTS, Until::Elapsed(span), move |caller, _| {
            let (clients, query) = (clients.clone(), sqlx::query(sql).bind(topic.id.clone()));
            async move {
                let rows = query.fetch_all(&mut *clients[caller].lock().await).await?;
                ensure!(rows.len() == PAGE, "PostgreSQL returned {} rows", rows.len());
                Ok(())
            }
        });
        Ok(run.await?.rate())
    }

    /// Likes a second, each in a transaction of its own. `pick` gives a topic id and a comment.
    pub async fn like(
        &self,
        span: Duration,
        pick: impl Fn() -> (String, usize) + Send + Sync + 'static,
    ) -> Result<f64> {
        let clients = self.clients.clone();
        let run = saturate(CLIENTS, Until::Elapsed(span), move |caller, _| {
            let (clients, (topic, index)) = (clients.clone(), pick());
            let query = sqlx::query(LIKE).bind(topic).bind(comment_id(index)).bind(unique_id());
            async move {
                let done = query.execute(&mut *clients[caller].lock().await).await?;
                ensure!(done.rows_affected() == 1, "PostgreSQL did not count a like");
                Ok(())
            }
        });
        let rate = run.await?.rate();
        self.tidy().await?;
        Ok(rate)
    }

    /// Rescores a whole topic, and returns how many milliseconds that took.
    pub async fn rescore(&self, topic: &Topic) -> Result<f64> {
        // The scores have to change, or PostgreSQL would leave the index alone.
        let query = sqlx::query(RESCORE).bind(&topic.id).bind(1.0 + fastrand::f64() / 1e3);
        let time = milliseconds(async {
            let done = query.execute(&mut *self.clients[0].lock().await).await?;
            ensure!(done.rows_affected() == topic.size as u64, "PostgreSQL missed some rows");
            Ok(())
        });
        let time = time.await?;
        self.tidy().await?;
        Ok(time)
    }

    /// Clears dead rows between measurements, so that they slow no later round.
    async fn tidy(&self) -> Result<()> {
        execute(&self.url, "VACUUM (INDEX_CLEANUP ON) comments").await
    }
}

/// The SQL function `best`: a plain score of votes, as a site would keep in a column.
fn best_score(comment: &Comment) -> f64 {
    let (likes, dislikes) = (f64::from(comment.likes), f64::from(comment.dislikes));
    (likes + 1.0) / (2.0 * (likes + dislikes) + 20.0) * (likes + 10.0) / (likes + 10.0 + dislikes)
}
