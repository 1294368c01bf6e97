//! Health, the metrics and readiness tell the same truth.

use upthread_db::Statement;

use super::*;

async fn health(server: &Process) -> v1::GetHealthResponse {
    server.admin().get_health(v1::GetHealthRequest {}).await.unwrap().into_inner()
}

/// The setting reaches only new connections, so the others are ended.
async fn set_read_only(site: &Site, value: &str) {
    let mut connection = site.stores.as_ref().unwrap().connect().await;
    let name: String = sqlx::query_scalar("SELECT current_database()::text")
        .fetch_one(&mut connection)
        .await
        .unwrap();
    for sql in [
        "SET default_transaction_read_only = off".into(),
        format!("ALTER DATABASE {name} SET default_transaction_read_only = {value}"),
        format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}' AND pid <> pg_backend_pid()"
        ),
    ] {
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_read_only_database_shows_though_nobody_writes() {
    let site = Site::start(SetUp::Production).await;
    let (writer, admin) = (site.process("rescore").await, site.process("admin").await);
    let signs = async || {
        let (health, metric) =
            (health(&admin).await, admin.metric("upthread_store_refusing_writes"));
        let is_told = health.store_up && health.write_fault.contains("read-only");
        (is_told, metric.await, readiness(&writer).await)
    };
    set_read_only(&site, "on").await;
    eventually("every sign", async || signs().await == (true, 1.0, 503)).await;
    assert_eq!(readiness(&admin).await, 200, "or nobody could open Health");
    assert_eq!(health(&admin).await.missing_roles, [""; 0]);

    set_read_only(&site, "off").await;
    eventually("no sign", async || signs().await == (false, 0.0, 200)).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_write_that_sqlite_refuses_is_a_fault_and_a_bad_value_is_not() {
    let site = Site::start(SetUp::Embedded).await;
    let grow = "INSERT INTO settings (name, value) VALUES ('filler', hex(zeroblob(1000000)))";
    for (statements, fault) in [
        (["PRAGMA max_page_count = 1", grow], Some("database or disk is full")),
        (["PRAGMA query_only = on", grow], Some("attempt to write a readonly database")),
        (["SELECT 1", "DELETE FROM lost"], Some("no such table: lost")),
        (["SELECT 1", "INSERT INTO settings SELECT * FROM settings"], None),
    ] {
        let database = site.database().await;
        let statements = statements.map(|sql| Statement::new(sql, [])).into();
        database.writer().await.unwrap().execute_all(statements).await.unwrap_err();
        assert_eq!(database.write_fault().as_deref(), fault);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_role_that_no_process_runs_is_named_and_so_is_another_processs_fault() {
    let mut site = Site::start(SetUp::Embedded).await;
    site.server.kill().await;
    site.server = site.process("admin,rerank,rescore").await;
    let lacks = async |roles: &[&str]| {
        eventually(&format!("{roles:?} are missing"), async || {
            let health = health(&site.server).await;
            health.processes > 0 && health.missing_roles == roles
        })
        .await;
        assert_eq!(site.server.metric("upthread_role_missing").await, roles.len() as f64);
    };
    lacks(&["resort", "boards"]).await;
    let mut other = site.process("resort,boards").await;
    lacks(&[]).await;

    other.kill().await;
    site.sql("UPDATE processes SET write_fault = 'Full', index_up = 0 WHERE roles LIKE 'resort%'")
        .await;
    let told = health(&site.server).await;
    assert_eq!((&*told.write_fault, told.index_up), ("Full", false));
    // Spares the test the wait for its heartbeat to lapse.
    site.sql("UPDATE processes SET alive_until = 0 WHERE roles LIKE 'resort%'").await;
    lacks(&["resort", "boards"]).await;
}
