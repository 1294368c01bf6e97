//! A distributed database of a test's own, on the Citus cluster that `UPTHREAD_TEST_CITUS_URL` names.

use std::{env, thread};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::Mutex;
use upthread_db::PostgresSettings;

/// Dropped with the test, since each database has a background worker on each node.
pub struct Citus {
    pub name: String,
    /// Each node's host and port, the coordinator first.
    pub nodes: Vec<(String, i32)>,
}

impl Citus {
    /// The coordinator's, without a database.
    pub fn server() -> String {
        env::var("UPTHREAD_TEST_CITUS_URL").expect("UPTHREAD_TEST_CITUS_URL")
    }

    pub async fn distributed(name: &str) -> Self {
        let citus = Self::with_workers(name, usize::MAX).await;
        let url = format!("{}/{name}", Self::server());
        PostgresSettings::new(&url).migrate(true).await.unwrap();
        citus
    }

    /// An empty database on every node that the database `postgres` knows. It uses only so many.
    pub async fn with_workers(name: &str, workers: usize) -> Self {
        let mut admin =
            PgConnection::connect(&(Self::server() + "/postgres?sslmode=disable")).await.unwrap();
        let nodes = sqlx::query_as("SELECT nodename, nodeport FROM pg_dist_node ORDER BY groupid");
        let citus = Self { name: name.into(), nodes: nodes.fetch_all(&mut admin).await.unwrap() };
        citus.on_each_node("postgres", &format!("DROP DATABASE IF EXISTS {name} (FORCE)")).await;
        citus.on_each_node("postgres", &format!("CREATE DATABASE {name}")).await;
        citus.on_each_node(name, "CREATE EXTENSION citus").await;
        // Adding a node rewrites the role, which all databases share.
        static TURN: Mutex<()> = Mutex::const_new(());
        let _turn = TURN.lock().await;
        for (place, (host, port)) in citus.nodes.iter().enumerate().filter(|(at, _)| *at <= workers)
        {
            let add = if place == 0 { "citus_set_coordinator_host" } else { "citus_add_node" };
            execute(&citus.nodes[0], name, &format!("SELECT {add}('{host}', {port})")).await;
        }
        citus
    }

    pub async fn connect((host, port): &(String, i32), database: &str) -> PgConnection {
        let server = Self::server();
        let (login, _) = server.rsplit_once('@').expect("a URL with a user");
        // The certificate that Citus makes for itself is too old a kind for sqlx.
        let url = format!("{login}@{host}:{port}/{database}?sslmode=disable");
        PgConnection::connect(&url).await.unwrap()
    }

    pub async fn on_each_node(&self, database: &str, sql: &str) {
        for node in &self.nodes {
            execute(node, database, sql).await;
        }
    }
}

impl Drop for Citus {
    fn drop(&mut self) {
        let sql = format!("DROP DATABASE {} (FORCE)", self.name);
        let runtime =
            || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        thread::scope(|scope| {
            _ = scope.spawn(|| runtime().block_on(self.on_each_node("postgres", &sql))).join();
        });
    }
}

async fn execute(node: &(String, i32), database: &str, sql: &str) {
    let mut connection = Citus::connect(node, database).await;
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
}
