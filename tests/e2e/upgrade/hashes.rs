//! The plain hashes of version 0.1.0 are replaced, once.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use xxhash_rust::xxh3::xxh3_64;

use super::*;

on_both_fixtures!(no_plain_hash_is_left, views_of_users_banned_before_are_taken_back);

async fn no_plain_hash_is_left(site: Site) {
    let (stored, store) = (site.stored_origins().await, site.database().await);
    for origin in ["family", "office", "198.51.100.0", "192.0.2.0"] {
        let plain = xxh3_64(origin.as_bytes()).cast_signed();
        assert!(
            !stored.contains(&plain) && stored.contains(&store.hash_key().hash(plain)),
            "{origin}"
        );
    }
    assert_eq!(site.stored_column::<i64>("SELECT device FROM plain_device_users").await, [0; 0]);

    let readers: Vec<_> = (0..1030).map(|n| format!("u{n}")).collect();
    assert!(site.assert_sketches_hide("viral", &readers).await > 0);
    site.assert_sketches_hide("aside", &["erased".into(), "guest".into()]).await;
    let keys = site.stored_column::<i64>("SELECT visitor FROM visitor_keys").await;
    let has_key = |user: &str| keys.contains(&xxh3_64(user.as_bytes()).cast_signed());
    assert_eq!((has_key("guest"), has_key("erased"), keys.contains(&0)), (true, false, false));
}

async fn views_of_users_banned_before_are_taken_back(site: Site) {
    // The erased user's view was deleted before the upgrade, so it stays in the totals.
    let comes_to = async |expected: f64| {
        for board in ["views", "visitors"] {
            eventually(board, async || score(&site, board, "aside").await == expected).await;
        }
    };
    comes_to(2.0).await;
    site.publish([standing("banned", Standing::Active)]).await;
    comes_to(3.0).await;
}

async fn score(site: &Site, board: &str, topic: &str) -> f64 {
    let request = json!({"board": board, "aroundId": topic, "pageSize": 1});
    call(site, "BoardService/ListEntries", &request).await["entries"][0]["score"].as_f64().unwrap()
}

/// Kills a server as it begins its second stage. False if it had none left to begin.
async fn crash_while_rehashing(store: &str) -> bool {
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_upthread"));
    command.args(["serve", "--listen=127.0.0.1:0", "--roles=rerank", store]).env_clear();
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut stages = 0;
    while stages < 2 {
        tokio::select! {
            Ok(Some(line)) = log.next_line() => stages += usize::from(line.contains("replacing plain")),
            line = printed.next_line() => { assert!(line.unwrap().is_some(), "it failed to start"); break }
        }
    }
    child.kill().await.unwrap();
    stages == 2
}

async fn crashes_and_rivals_hash_nothing_twice(set_up: SetUp) {
    let (folder, stores) = copied(set_up).await;
    let store = match &stores {
        Some(stores) => format!("--database-url={}", stores.database_url()),
        None => format!("--data={}", folder.path().join("data").display()),
    };
    let mut rounds = 0;
    while tokio::join!(crash_while_rehashing(&store), crash_while_rehashing(&store))
        != (false, false)
    {
        rounds += 1;
    }
    assert!(rounds > 0);
    let site = Site::open(folder, stores).await;
    finish_queued_work(&site).await;
    old_devices_networks_and_visitors_are_recognised(site).await;
}

/// Its sketches are then all that is known of the visitors.
async fn an_estimate_whose_views_have_expired_is_kept(set_up: SetUp) {
    let (folder, stores) = copied(set_up).await;
    let expire = "DELETE FROM views WHERE topic_id = 'viral'";
    match &stores {
        Some(stores) => stores.execute(expire).await,
        None => {
            let file = SqliteConnectOptions::new().filename(folder.path().join("data/upthread.db"));
            let mut database = SqliteConnection::connect_with(&file).await.unwrap();
            sqlx::raw_sql(expire).execute(&mut database).await.unwrap();
            database.close().await.unwrap();
        }
    }
    let site = Site::open(folder, stores).await;
    finish_queued_work(&site).await;
    let readers: Vec<_> = (0..1030).map(|n| format!("u{n}")).collect();
    assert!(site.assert_sketches_hide("viral", &readers).await > 0);
    let before = score(&site, "visitors", "viral").await;
    site.publish((0..100).map(|n| view(&format!("new{n}"), "", 9.0).in_topic("viral"))).await;
    eventually("a hundred more", async || {
        (score(&site, "visitors", "viral").await - before - 100.0).abs() <= 20.0
    })
    .await;
}

macro_rules! on_both_set_ups {
    ($($test:ident),+) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn embedded() {
                super::$test(super::SetUp::Embedded).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL and Redis; use tests/run"]
            async fn production() {
                super::$test(super::SetUp::Production).await;
            }
        }
    )+};
}

on_both_set_ups!(
    crashes_and_rivals_hash_nothing_twice,
    an_estimate_whose_views_have_expired_is_kept
);
