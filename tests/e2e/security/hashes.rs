//! What a dump of the database shows of devices, networks and readers.

use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt, time::Duration};

use sqlx::{AssertSqlSafe, Connection, Decode, Postgres, Sqlite, SqliteConnection, Type};
use xxhash_rust::xxh3::xxh3_64;

use crate::harness::*;

on_both!(
    devices_and_networks_are_stored_as_keyed_hashes,
    a_secret_is_added_later_and_then_needed,
    nothing_stored_shows_what_an_erased_user_read,
);

const SECRET: &str = "--hash-secret=s3cret-0123456789";

impl Site {
    /// What a query of one column gives.
    pub async fn stored_column<T>(&self, sql: &str) -> Vec<T>
    where
        T: for<'r> Decode<'r, Sqlite> + for<'r> Decode<'r, Postgres>,
        T: Type<Sqlite> + Type<Postgres> + Send + Unpin,
    {
        let sql = AssertSqlSafe(sql.to_owned());
        if let Some(stores) = &self.stores {
            return sqlx::query_scalar(sql).fetch_all(&mut stores.connect().await).await.unwrap();
        }
        let url = format!("sqlite://{}", self.path("data/upthread.db").display());
        let mut database = SqliteConnection::connect(&url).await.unwrap();
        sqlx::query_scalar(sql).fetch_all(&mut database).await.unwrap()
    }

    pub async fn stored_origins(&self) -> BTreeSet<i64> {
        let sql = "SELECT device FROM deeds UNION SELECT network FROM deeds
            UNION SELECT device FROM device_users UNION SELECT network FROM views";
        self.stored_column(sql).await.into_iter().filter(|hash| *hash != 0).collect()
    }

    /// Asserts that the topic's sketches don't give these readers away by their plain hashes, and
    /// returns how many are HyperLogLogs.
    pub async fn assert_sketches_hide(&self, topic: &str, readers: &[String]) -> usize {
        let sql = format!("SELECT sketch FROM activity WHERE topic_id = '{topic}'");
        let sketches = self.stored_column::<Vec<u8>>(&sql).await;
        assert!(!sketches.is_empty());
        let hashes = || readers.iter().map(|reader| xxh3_64(reader.as_bytes()));
        let (large, small): (Vec<_>, Vec<_>) =
            sketches.iter().partition(|one| one.len() == 1 << 16);
        for sketch in small {
            assert!(hashes().all(|hash| !sketch.as_chunks().0.contains(&hash.to_le_bytes())));
        }
        // By chance, about one register in sixty is set.
        for sketch in &large {
            let set = hashes().filter(|hash| sketch[*hash as u16 as usize] > 0).count();
            assert!(set < readers.len() / 4, "{set} of {} registers", readers.len());
        }
        large.len()
    }
}

async fn refusal(site: &Site, flags: &[&str]) -> String {
    let store = match &site.stores {
        Some(stores) => format!("--database-url={}", stores.database_url()),
        None => format!("--data={}", site.path("data").display()),
    };
    let arguments = [&["serve", "--listen=127.0.0.1:0", &store], flags].concat();
    let printed =
        tokio::time::timeout(Duration::from_secs(30), upthread(&arguments)).await.unwrap();
    assert!(!printed.succeeded && !printed.stderr.contains("s3cret"), "{}", printed.stderr);
    printed.stderr
}

async fn act_from_phone(site: &Site, user: &str) {
    site.publish([post(user).by(user).via("phone", ""), view(user, "", 9.0).via("", "192.0.2.7")])
        .await;
    let sql = format!("SELECT device FROM device_users WHERE user_id = '{user}'");
    eventually("the device", async || !site.stored_column::<i64>(&sql).await.is_empty()).await;
}

async fn devices_and_networks_are_stored_as_keyed_hashes(site: Site) {
    let other = Site::start(SetUp::Embedded).await;
    act_from_phone(&site, "ann").await;
    act_from_phone(&other, "ann").await;
    let (ours, theirs) = (site.stored_origins().await, other.stored_origins().await);
    assert_eq!((ours.len(), ours.intersection(&theirs).count()), (2, 0));
}

async fn a_secret_is_added_later_and_then_needed(mut site: Site) {
    act_from_phone(&site, "ann").await;
    let before = site.stored_origins().await;
    assert_eq!(site.server.log().contains("without --hash-secret"), site.stores.is_some());

    site.server = site.process_with(&[SECRET]).await;
    act_from_phone(&site, "bo").await;
    assert_eq!(site.stored_origins().await, before);
    assert!(!site.server.log().contains("secret") && !site.server.log().contains("s3cret"));

    assert!(refusal(&site, &[]).await.contains("needs its --hash-secret"));
    assert!(refusal(&site, &["--hash-secret=s3cret"]).await.contains("16 characters"));
    let wrong = "--hash-secret=s3cret-9876543210";
    assert!(refusal(&site, &[wrong]).await.contains("--hash-secret is not the one"));

    // A reset that is left on does nothing once the secret fits.
    for user in ["cy", "di"] {
        site.server = site.process_with(&[wrong, "--reset-hash-key"]).await;
        act_from_phone(&site, user).await;
        assert_eq!(site.stored_origins().await.len(), 4);
    }
    assert!(refusal(&site, &[SECRET]).await.contains("--reset-hash-key"));
}

#[tokio::test]
async fn a_copy_of_the_embedded_database_knows_its_devices_only_with_the_secret() {
    let mut site = Site::start(SetUp::Embedded).await;
    act_from_phone(&site, "ann").await;
    let file = site.path("data/hash-secret");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    fs::remove_file(&file).unwrap();
    site.restart().await;
    act_from_phone(&site, "bo").await;
    assert_eq!(site.stored_origins().await.len(), 4);
    assert!(site.server.log().contains("made a new hash key"));

    let secret = fs::read_to_string(&file).unwrap();
    fs::remove_file(&file).unwrap();
    site.server = site.process_with(&[format!("--hash-secret={secret}")]).await;
    act_from_phone(&site, "cy").await;
    assert_eq!((site.stored_origins().await.len(), file.exists()), (4, false));
    assert!(refusal(&site, &[]).await.contains("needs its --hash-secret"));
}

async fn nothing_stored_shows_what_an_erased_user_read(site: Site) {
    let count = async |rows: &str| {
        site.stored_column::<i64>(&format!("SELECT count(*) FROM {rows}")).await[0]
    };
    let all_counted = async || count("views WHERE counted = 0 OR recheck_at > 0").await == 0;
    let readers: Vec<_> = (0..1100).map(|n| format!("u{n}")).collect();
    site.publish(readers.iter().map(|reader| view(reader, "", 9.0).in_topic("busy"))).await;
    site.publish(["a", "b"].map(|topic| view("u0", "", 9.0).in_topic(topic))).await;
    eventually("the views", all_counted).await;
    assert_eq!(
        site.experiment_store().await.purge_old_views(Duration::ZERO, 5000).await.unwrap(),
        1102
    );
    site.publish([view("u0", "their-session", 9.0).in_topic("recent").via("", "192.0.2.7")]).await;
    eventually("the last view", all_counted).await;

    let erased = &readers[..100];
    site.publish(erased.iter().map(|user| standing(user, Standing::Erased))).await;
    eventually("their keys are gone", async || count("visitor_keys").await == 1000).await;
    eventually("their last view is gone", async || count("views WHERE topic_id <> '' OR at > 0 OR visitor <> 0 OR user_id <> '' OR network <> 0 OR length(session) > 0").await == 0).await;
    assert_eq!(count("activity WHERE topic_id = 'recent'").await, 0);
    assert!(site.assert_sketches_hide("busy", erased).await > 0);
    site.assert_sketches_hide("a", erased).await;
    // Nor do their hashes tie two topics to one reader.
    let sql = "SELECT sketch FROM activity WHERE unit = 'all' AND topic_id IN ('a', 'b')";
    let sketches = site.stored_column::<Vec<u8>>(sql).await;
    assert_ne!(sketches[0], sketches[1]);
}
