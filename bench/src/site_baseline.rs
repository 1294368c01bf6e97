//! A page view in PostgreSQL alone, done as well as plain SQL can: one prepared query for the page,
//! and one call of a function for all that follows. It keeps no event ids, and no row for a view.

use std::fmt::Write;

use anyhow::{Result, ensure};
use sqlx::{Connection, PgConnection, Row};

use crate::{
    api::PAGE,
    baseline::Baseline,
    corpus::Corpus,
    site::{READERS, Visit},
    stores::execute,
    topic::{author_id, comment_id},
};

/// The topic's row is updated first, so that visits take its comments' locks one at a time.
const TABLES: &str = r#"
    CREATE TABLE topics (topic_id text COLLATE "C" PRIMARY KEY, views bigint NOT NULL DEFAULT 0)
        WITH (fillfactor = 50);
    CREATE TABLE users (user_id text COLLATE "C" PRIMARY KEY, points bigint NOT NULL DEFAULT 0);
    CREATE TABLE comments (topic_id text COLLATE "C", comment_id text COLLATE "C",
        author_id text COLLATE "C", created float8, likes int, dislikes int, text text,
        impressions int NOT NULL DEFAULT 0, score float8, PRIMARY KEY (topic_id, comment_id));
    CREATE TABLE votes (user_id text COLLATE "C", topic_id text COLLATE "C",
        comment_id text COLLATE "C", value smallint, PRIMARY KEY (user_id, topic_id, comment_id));
    CREATE INDEX ON comments (topic_id, score DESC);
    CREATE INDEX ON users (points DESC);

    CREATE FUNCTION score(likes float8, impressions float8) RETURNS float8 IMMUTABLE
        RETURN (likes + 1) / (impressions + 20);

    CREATE FUNCTION visit(topic text, reader text, seen text[], liked text, posted text, body text)
    RETURNS void LANGUAGE plpgsql AS $$
    DECLARE
        author text;
    BEGIN
        UPDATE topics SET views = views + 1 WHERE topic_id = topic;
        UPDATE comments SET impressions = impressions + 1, score = score(likes, impressions + 1)
            WHERE topic_id = topic AND comment_id = ANY(seen);
        IF liked IS NOT NULL THEN
            INSERT INTO votes VALUES (reader, topic, liked, 1) ON CONFLICT DO NOTHING;
            IF FOUND THEN
                UPDATE comments SET likes = likes + 1, score = score(likes + 1, impressions)
                    WHERE topic_id = topic AND comment_id = liked RETURNING author_id INTO author;
            END IF;
        END IF;
        IF posted IS NOT NULL THEN
            INSERT INTO comments VALUES
                (topic, posted, reader, date_part('epoch', now()), 0, 0, body, 0, score(0, 0));
            PERFORM FROM users WHERE user_id IN (reader, author) ORDER BY user_id FOR UPDATE;
            UPDATE users SET points = points + 3 WHERE user_id = reader;
        END IF;
        IF author IS NOT NULL THEN
            UPDATE users SET points = points + 2 WHERE user_id = author;
        END IF;
    END $$"#;

const FIRST_PAGE: &str = "
    SELECT comment_id, author_id, created, likes, dislikes, score, text, value
    FROM (SELECT * FROM comments WHERE topic_id = $1 ORDER BY score DESC LIMIT 20) AS page
    LEFT JOIN (SELECT comment_id, value FROM votes WHERE user_id = $2 AND topic_id = $1) AS own
        USING (comment_id)
    ORDER BY score DESC";

pub async fn load(url: &str, corpus: &Corpus) -> Result<Baseline> {
    execute(url, TABLES).await?;
    let mut connection = PgConnection::connect(url).await?;
    let columns = "topic_id, comment_id, author_id, created, likes, dislikes, text, score";
    let mut copy = connection.copy_in_raw(&format!("COPY comments ({columns}) FROM STDIN")).await?;
    for topic in &corpus.topics {
        let mut rows = String::new();
        for index in 0..topic.size {
            let row = topic.comment(index);
            let (id, author, text) = (comment_id(index), author_id(row.author), topic.text(index));
            let score = f64::from(row.likes + 1) / 20.0;
            write!(rows, "{}\t{id}\t{author}\t{}\t", topic.id, row.created)?;
            writeln!(rows, "{}\t{}\t{text}\t{score}", row.likes, row.dislikes)?;
        }
        copy.send(rows.into_bytes()).await?;
    }
    copy.finish().await?;
    execute(url, "INSERT INTO topics SELECT DISTINCT topic_id FROM comments").await?;
    let readers = Vec::from_iter((0..READERS).map(author_id));
    let users = sqlx::query("INSERT INTO users SELECT unnest($1::text[])").bind(readers);
    users.execute(&mut connection).await?;
    Baseline::connect(url.to_owned()).await
}

pub async fn visit(baseline: &Baseline, Visit { topic, reader, liked, post }: Visit) -> Result<()> {
    let mut client = baseline.free_client().await;
    let page = sqlx::query(FIRST_PAGE).bind(&topic).bind(&reader).fetch_all(&mut *client).await?;
    ensure!(page.len() == PAGE, "PostgreSQL returned {} rows", page.len());
    let seen = page.iter().map(|row| row.try_get(0)).collect::<Result<Vec<&str>, _>>()?;
    let (liked, (posted, text)) = (liked.map(|place| seen[place]), post.unzip());
    let call = sqlx::query("SELECT visit($1, $2, $3, $4, $5, $6)").bind(&topic).bind(&reader);
    call.bind(seen).bind(liked).bind(posted).bind(text).execute(&mut *client).await?;
    Ok(())
}
