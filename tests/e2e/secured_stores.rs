//! TLS and passwords for both stores, and messages that never hold a password.

use std::time::Duration;

use crate::harness::{
    own_stores::{Authority, PASSWORD_IN_URL, PostgresServer, RedisCluster, RedisServer},
    *,
};

/// Part of every password here, right or wrong.
const SECRET: &str = "hunter";

fn database(postgres: &PostgresServer, password: &str, parameters: &str) -> String {
    let port = postgres.port;
    format!("--database-url=postgres://upthread:{password}@127.0.0.1:{port}/postgres?{parameters}")
}

fn trusting(authority: &Authority) -> String {
    format!("sslmode=verify-full&sslrootcert={}", authority.ca())
}

async fn is_refused(flags: &[&str], cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    let data = format!("--data={}", folder.path().display());
    let arguments = [&["serve", "--listen=127.0.0.1:0", &data], flags].concat();
    let printed = tokio::time::timeout(Duration::from_secs(30), upthread(&arguments)).await;
    let printed = printed.unwrap_or_else(|_| panic!("it started with {flags:?}"));
    let said = printed.stdout + &printed.stderr;
    assert!(!printed.succeeded && said.contains(cause), "{flags:?}: {said}");
    assert!(!said.contains(SECRET), "{said}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn postgres_and_redis_work_over_tls_with_passwords() {
    let authority = Authority::create();
    let postgres = PostgresServer::secured(&authority).await;
    let single = RedisServer::start(Some(&authority), "").await;
    let cluster = RedisCluster::start(Some(&authority)).await;
    let flags = [
        "serve".into(),
        database(&postgres, PASSWORD_IN_URL, &trusting(&authority)),
        format!("--redis-ca={}", authority.ca()),
    ];

    let mut site = Site::start(SetUp::Embedded).await;
    for (leader, redis) in
        [(0, &[format!("--redis-url={}", single.url)][..]), (1, &cluster.flags())]
    {
        site.server = Process::start(&[&flags, redis].concat()).await;
        site.publish(thread(3, |n| u32::from(n == leader))).await;
        let page = site.page(request("top")).await;
        assert_eq!((ids(&page.comments)[0], page.degraded.len()), (&*format!("c{leader}"), 0));
        site.verify().await;
    }
    assert!(!single.command::<Vec<String>>(&["KEYS", "*#live"]).await.is_empty());
    assert!(cluster.holder(TOPIC).await.is_some());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_wrong_password_or_ca_for_postgres_stops_the_start() {
    let (authority, stranger) = (Authority::create(), Authority::create());
    let postgres = PostgresServer::secured(&authority).await;
    for (password, parameters, cause) in [
        ("hunter3", &*trusting(&authority), "password authentication failed"),
        (PASSWORD_IN_URL, &trusting(&stranger), "invalid peer certificate"),
        (PASSWORD_IN_URL, "sslmode=verify-full", "invalid peer certificate"),
        (PASSWORD_IN_URL, "sslmode=disable", "no encryption"),
    ] {
        is_refused(&[&database(&postgres, password, parameters)], cause).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_wrong_password_or_ca_for_redis_stops_the_start() {
    let (authority, stranger) = (Authority::create(), Authority::create());
    let redis = RedisServer::start(Some(&authority), "").await;
    let url = |password| format!("--redis-url={}", redis.url.replace(PASSWORD_IN_URL, password));
    let [ca, other_ca] = [&authority, &stranger].map(|by| format!("--redis-ca={}", by.ca()));
    let no_ca = format!("--redis-ca={}", authority.path("server.key").display());

    for mode in [&[][..], &["--redis-cluster"]] {
        for (flags, cause) in [
            (&[&*url("hunter3"), &ca][..], "invalid username-password pair"),
            (&[&url(""), &ca], "Authentication required"),
            (&[&url(PASSWORD_IN_URL), &other_ca], "invalid peer certificate"),
            (&[&url(PASSWORD_IN_URL)], "invalid peer certificate"),
            (&[&url(PASSWORD_IN_URL), &no_ca], "not a PEM certificate"),
            (&[&url(PASSWORD_IN_URL).replace("rediss:", "redis:"), &ca], "rediss://"),
        ] {
            is_refused(&[flags, mode].concat(), cause).await;
        }
    }
}

#[tokio::test]
async fn a_malformed_url_is_not_quoted() {
    // Ours, in case a URL is taken after all.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    for (url, cause) in [
        (format!("u:hunter2@{host}/d"), "must start with"),
        (format!("postgres://u:hunter2@{host}x/d"), "expected"),
        (format!("postgres://{host}/hunter2@{host}/d"), "percent-encoded"),
        (format!("postgres://{host}?hunter2@{host}/d"), "percent-encoded"),
        (format!("postgres://{host}/d&password=hunter2"), "expected"),
        (format!("postgres://{host}/d?sslmode=hunter2"), "verify-full"),
        (format!("postgres://{host}/d?user=u;password=hunter2"), "expected"),
        (format!("postgres://{host}/d?pasword=hunter2"), "a parameter other than"),
    ] {
        is_refused(&[&format!("--database-url={url}")], cause).await;
    }
    for url in [
        format!(":hunter2@{host}"),
        format!("redis://:hunter/2@{host}"),
        format!("redis://{host}?protocol=hunter2"),
        format!("redis://:hunter2@{host},redis://:hunter2@{host}"),
    ] {
        is_refused(&[&format!("--redis-url={url}")], "expected redis://").await;
    }
    let seeds = format!("--redis-url=redis://:hunter2@{host},redis://:hunter3@{host}");
    is_refused(&[&seeds, "--redis-cluster"], "the same scheme, user and password").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn redis_is_used_again_after_it_has_refused_the_login_for_a_while() {
    let redis = RedisServer::start(None, "user app on >hunter2 ~upthread:* +@all").await;
    let mut site = Site::start(SetUp::Embedded).await;
    let url = format!("--redis-url=redis://app:hunter2@127.0.0.1:{}", redis.port);
    let data = format!("--data={}", site.path("other").display());
    site.server = Process::start(&["serve", &url, &data]).await;
    site.publish(thread(3, |n| n)).await;
    let is_degraded = async || !site.page(request("top")).await.degraded.is_empty();
    assert!(!is_degraded().await);

    redis.command::<()>(&["ACL", "SETUSER", "app", "off"]).await;
    redis.command::<()>(&["CLIENT", "KILL", "USER", "app"]).await;
    eventually("a login is refused", async || {
        is_degraded().await && !redis.command::<Vec<redis::Value>>(&["ACL", "LOG"]).await.is_empty()
    })
    .await;
    redis.command::<()>(&["ACL", "SETUSER", "app", "on"]).await;
    eventually("Redis is used again", async || !is_degraded().await).await;
}
