//! PostgreSQL's plans for the queue tables. A queue is often analysed while it is empty, and must
//! be just as quick once it has filled.

use std::time::Duration;

use upthread_boards::{BoardStore, BoardTaskKind, Partitions, Work};
use upthread_db::{Connection, Statement, now};
use upthread_jobs::{Lane, Queue};

use super::*;

/// Each queue table, with some of its columns and their values for the number `n`.
const QUEUES: [(&str, &str, &str); 5] = [
    (
        "chores",
        "chore_id, kind, chore, place, due_at",
        r#"n, 2, '{"Crowd":{"Device":1}}', '[0,[]]', n"#,
    ),
    ("board_inbox", "received_at, feed_id, size, notes", "n, n, 1, '[]'"),
    (
        "views",
        "received_at, event_id, topic_id, user_id, session, at, dwell_millis",
        "n, n, 't', '', '', n, 0",
    ),
    ("change_log", "position, logged_at, entry_id, size, facts", "0, n, n, 1, '[]'"),
    ("jobs", "lane, task, job, available_at", "1, 'resort t' || n, 1, n"),
];

/// Takes from each queue, as a worker does.
async fn work(store: &BoardStore) {
    let (all, mut state) = (Partitions::ALL, store.board_state().await.unwrap());
    let tasks = store.tasks(all, BoardTaskKind::OriginGroup, 100).await.unwrap();
    let work = Work {
        done: tasks.iter().map(|due| due.id).collect(),
        received: store.inbox(all, 100).await.unwrap(),
        counted: store.uncounted_views(all, 100).await.unwrap(),
        ..Work::default()
    };
    assert_eq!([work.done.len(), work.received.len(), work.counted.len()], [100; 3]);
    let version = state.next_version(all, now());
    assert!(store.commit_boards(&mut state, (all, version), now(), &work).await.unwrap());
    store.facts.read_log(None, 100).await.unwrap();
    store.has_board_work().await.unwrap();
    let jobs = Queue::new(store.database().clone());
    jobs.claim(Lane::Resort, Duration::from_secs(1)).await.unwrap().unwrap();
}

/// Each statement that the connection has prepared, with its plan.
async fn plans(connection: &mut Connection) -> Vec<(String, Vec<String>)> {
    let sql = "SELECT name, statement, CAST(cardinality(parameter_types) AS BIGINT) FROM pg_prepared_statements
        WHERE statement NOT LIKE 'EXPLAIN%'";
    let prepared = connection
        .all(Statement::new(sql, []), |row| Ok((row.get::<String>()?, row.get()?, row.int()?)));
    let mut plans = Vec::new();
    for (name, statement, count) in prepared.await.unwrap() {
        let values = if count > 0 {
            format!("({})", vec!["NULL"; count as usize].join(", "))
        } else {
            String::new()
        };
        let explain = Statement::new(format!("EXPLAIN (COSTS OFF) EXECUTE {name}{values}"), []);
        plans.push((statement, connection.all(explain, |row| row.get()).await.unwrap()));
    }
    plans
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn queues_are_read_through_their_indexes_however_they_were_analysed() {
    for analysed in ["when new", "when emptied", "when full"] {
        let mut site = Site::start(SetUp::Production).await;
        site.server.kill().await;
        for (table, columns, values) in QUEUES {
            let fill = format!(
                "INSERT INTO {table} ({columns}) SELECT {values} FROM generate_series(1, 8000) AS n"
            );
            let (empty, analyse) = (format!("DELETE FROM {table}"), format!("ANALYZE {table}"));
            site.sql(&format!("ALTER TABLE {table} SET (autovacuum_enabled = off)")).await;
            let steps = match analysed {
                "when new" => vec![&empty, &analyse, &fill],
                "when emptied" => vec![&empty, &fill, &empty, &analyse, &fill],
                _ => vec![&empty, &fill, &analyse],
            };
            for step in steps {
                site.sql(step).await;
            }
        }
        let store = site.board_store().await;
        work(&store).await;

        let (mut connections, mut checked) = (Vec::new(), Vec::new());
        for _ in 0..16 {
            let mut connection = store.database().reader().await.unwrap();
            for (statement, plan) in plans(&mut connection).await {
                let text = plan.join("\n");
                for (table, ..) in
                    QUEUES.iter().filter(|(table, ..)| text.contains(&format!(" on {table}")))
                {
                    let is_batch =
                        statement.contains("unnest(") && !statement.starts_with("INSERT");
                    let probes = plan
                        .iter()
                        .any(|line| line.contains("Index Cond") && line.contains("batch.column"));
                    let is_quick = !text.contains(&format!("Seq Scan on {table}"))
                        && (!is_batch || (probes && !text.contains("Join Filter")));
                    assert!(is_quick, "analysed {analysed}:\n{statement}\n{text}");
                    checked.extend(is_batch.then_some(*table));
                }
            }
            connections.push(connection);
        }
        assert!(QUEUES[..4].iter().all(|(table, ..)| checked.contains(table)), "{checked:?}");
    }
}
