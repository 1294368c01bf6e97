//! PgBouncer in transaction mode.

use futures_util::future::join_all;
use sqlx::{ConnectOptions, Connection, Executor, Row, postgres::PgConnectOptions};

use crate::harness::{
    own_stores::{Pooler, database_flag},
    *,
};

const LEFT_BEHIND: &str = "BEGIN; SELECT
    (SELECT count(*) FROM pg_prepared_statements)
    + (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> ALL
        ('{DateStyle,TimeZone,client_encoding,application_name,standard_conforming_strings}'))
    + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_site_runs_through_a_pooler_and_leaves_nothing_in_its_sessions() {
    let stores = Stores::create().await;
    let pooler = Pooler::before(stores.postgres_address()).await;
    stores.to_postgres.lead_to(&pooler.address);
    let (database, small) = (database_flag(&stores), "--database-connections=4");
    let flags = ["serve", &database, small];
    let mut others = join_all([Process::start(&flags), Process::start(&flags)]).await;
    let mut site = Site::on(Some(stores)).await;

    site.publish((0..20).map(|n| post(&format!("c{n}")).by(&format!("author {n}")))).await;
    let likes = (0..60).map(|n| others[n % 2].publish([like("c7", &format!("reader {n}"))]));
    join_all(likes).await;
    site.publish([standing("reader 0", Standing::Banned)]).await;
    eventually("the ban reaches the like", async || {
        let page = site.page(request_for("reader 1", "top")).await;
        (&*page.comments[0].comment_id, page.comments[0].likes) == ("c7", 59)
    })
    .await;
    site.counts_are_merged().await;
    eventually("the boards catch up", async || site.server.queue("boards").await.queued == 0).await;
    site.verify().await;
    for server in others.iter_mut().chain([&mut site.server]) {
        assert!(server.terminate().await);
        assert!(!server.log().contains("ERROR"), "{}", server.log());
    }

    // Each open transaction holds another of the pooler's sessions, until all have been seen.
    let url = database.trim_start_matches("--database-url=");
    let (options, mut held) = (url.parse::<PgConnectOptions>().unwrap(), Vec::new());
    for _ in 0..20 {
        let mut client = options.clone().extra_float_digits(None).connect().await.unwrap();
        let row = client.fetch_all(sqlx::raw_sql(LEFT_BEHIND)).await.unwrap().remove(0);
        assert_eq!(row.get::<i64, _>(0), 0);
        held.push(client);
    }
    join_all(held.into_iter().map(Connection::close)).await;
}
