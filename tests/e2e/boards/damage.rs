//! Bad rows and wrong clocks hold up nothing else.

use upthread_boards::{Change, Partitions};

use super::*;

on_both!(
    queued_rows_that_cannot_be_read_are_set_aside_and_done_once_mended,
    a_damaged_deed_week_or_topic_holds_up_only_its_own_work,
    work_and_a_lease_from_a_clock_that_was_ahead_do_not_wait,
    a_damaged_entry_of_the_log_is_made_up_for,
    signals_leave_no_notes_and_a_ban_goes_first,
);

const HOT: &str = "[boards.hot]\nof = 'topics'\nscore = 'views + 10 * comments'\n";

async fn has_failing(site: &Site, count: u32) {
    let store = site.board_store().await;
    eventually(&format!("{count} failing"), async || {
        let backlog = store.board_backlog().await.unwrap();
        (backlog.failing, backlog.size) == (count, 0)
    })
    .await;
}

async fn queued_rows_that_cannot_be_read_are_set_aside_and_done_once_mended(site: Site) {
    site.set_boards(&format!("{PLAIN}{HOT}")).await;
    let at = now() * 1_000_000_000;
    for sql in [
        format!(
            r#"INSERT INTO board_inbox (received_at, feed_id, size, notes) VALUES ({at}, 1, -5, 'junk'),
               ({at}, 2, 3, '[{{"User":"a"}},{{"Unknown":1}},{{"User":"b"}}]')"#
        ),
        r#"INSERT INTO chores (chore_id, kind, chore, place, due_at) VALUES (1, 4, 'junk', '[0,[]]', 1),
           (2, 1, '{"Scan":{"Of":"u"}}', 'junk', 1), (3, 3, '{"Week":["u","junk"]}', '[0,[]]', 1),
           (4, 1, '{"Week":["u","2026-W10"]}', '[0,[]]', 1)"#
            .into(),
        format!(
            "INSERT INTO views (received_at, event_id, topic_id, user_id, session, at, dwell_millis)
             VALUES ({at}, 'bad', 't', '', '', {at}, -1)"
        ),
    ] {
        site.sql(&sql).await;
    }
    site.publish([win("ann", "", 5.0), view("", "", 9.0)]).await;
    site.server.shows("all", &[("ann", 5.0)]).await;
    site.server.shows("hot", &[(TOPIC, 1.0)]).await;
    has_failing(&site, 7).await;
    assert_eq!(site.sql("SELECT notes FROM board_inbox").await.len(), 2);
    assert_eq!(site.sql("SELECT notes FROM board_inbox WHERE notes LIKE '%User%'").await, [""; 0]);

    for sql in [
        "UPDATE views SET dwell_millis = 9000 WHERE event_id = 'bad'",
        "UPDATE board_inbox SET notes = '[]'",
        "UPDATE chores SET place = '[0,[]]' WHERE chore_id = 2",
        "DELETE FROM chores WHERE chore_id IN (1, 3, 4)",
    ] {
        site.sql(sql).await;
    }
    site.server.shows("hot", &[(TOPIC, 2.0)]).await;
    has_failing(&site, 0).await;
}

async fn a_damaged_deed_week_or_topic_holds_up_only_its_own_work(site: Site) {
    site.set_boards(&format!("{PLAIN}{HOT}")).await;
    let wins = [("deed", 1.0), ("week", 2.0), ("ann", 3.0)];
    site.publish(wins.map(|(user, points)| win(user, "", points))).await;
    site.publish([post("a").in_topic("bad"), post("a"), post("b")]).await;
    site.settle().await;
    let totals = site.sql("SELECT totals FROM weeks WHERE user_id = 'week'").await;
    site.sql("UPDATE deeds SET footing = 99 WHERE actor = 'deed'").await;
    site.sql("UPDATE weeks SET totals = 'junk' WHERE user_id = 'week'").await;
    site.sql("UPDATE topics SET signals = 'junk' WHERE topic_id = 'bad'").await;

    // The rescan meets all three.
    site.set_boards(
        &format!("{PLAIN}{HOT}")
            .replace("signal.points", "10 * signal.points")
            .replace("10 * comments", "comments"),
    )
    .await;
    site.server.shows("all", &[("ann", 30.0), ("week", 2.0), ("deed", 1.0)]).await;
    site.server.shows("hot", &[("bad", 10.0), (TOPIC, 2.0)]).await;
    assert!(site.board_store().await.board_backlog().await.unwrap().failing >= 3);

    site.sql("UPDATE deeds SET footing = 1 WHERE actor = 'deed'").await;
    site.sql(&format!("UPDATE weeks SET totals = '{}' WHERE user_id = 'week'", totals[0])).await;
    site.sql("UPDATE topics SET signals = '' WHERE topic_id = 'bad'").await;
    site.server.shows("all", &[("ann", 30.0), ("week", 20.0), ("deed", 10.0)]).await;
    site.server.shows("hot", &[(TOPIC, 2.0), ("bad", 1.0)]).await;
    has_failing(&site, 0).await;
}

async fn work_and_a_lease_from_a_clock_that_was_ahead_do_not_wait(mut site: Site) {
    site.set_boards(PLAIN).await;
    site.publish([win("ann", "", 2.0).at(1), win("bo", "", 1.0).at(1)]).await;
    site.settle().await;
    site.server.kill().await;

    let ahead = |seconds| (now() + seconds) * 1_000_000_000 + 1;
    site.sql("DELETE FROM entries").await;
    site.sql(&format!("INSERT INTO board_workers VALUES (1, {})", ahead(HOUR))).await;
    site.sql(&format!(
        r#"INSERT INTO chores (chore_id, kind, chore, place, due_at, failures, retry_at) VALUES
           (1, 3, '{{"Week":["ann","1970-W01"]}}', '[0,[]]', {0}, 1, {0}),
           (2, 3, '{{"Week":["bo","1970-W01"]}}', '[0,[]]', {1}, 0, 0)"#,
        ahead(HOUR),
        ahead(120)
    ))
    .await;
    site.process("boards").await.shows("all", &[("ann", 2.0), ("bo", 1.0)]).await;
}

async fn signals_leave_no_notes_and_a_ban_goes_first(mut site: Site) {
    site.set_boards(PLAIN).await;
    let karma = |value| (0..100).map(move |n| user_signal(&format!("u{n}"), "karma", value));
    site.publish(karma(1.0)).await;
    site.settle().await;
    site.server.kill().await;
    site.server = site.process("rescore").await;

    let store = site.board_store().await;
    site.publish(karma(2.0)).await;
    assert!(store.inbox(Partitions::ALL, 1).await.unwrap().is_empty());
    site.publish([user("u1", |user| user.name = Some("New".into()))]).await;
    site.publish([standing("u1", Standing::Banned)]).await;
    let first = store.inbox(Partitions::ALL, 1).await.unwrap();
    assert!(matches!(first[0].changes[..], [Change::Standing(_)]));
}

async fn a_damaged_entry_of_the_log_is_made_up_for(mut site: Site) {
    site.set_boards(PLAIN).await;
    site.settle_scans().await;
    site.server.kill().await;
    site.server = site.process("rescore").await;
    site.publish([win("ann", "", 2.0)]).await;
    site.sql("UPDATE change_log SET facts = 'junk'").await;
    site.publish([win("bo", "", 1.0)]).await;
    site.process("boards").await.shows("all", &[("ann", 2.0), ("bo", 1.0)]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn work_that_the_database_refuses_for_now_is_not_set_aside() {
    let site = Site::start(SetUp::Production).await;
    site.set_boards(&format!("{PLAIN}{HOT}")).await;
    site.settle_scans().await;
    site.sql("ALTER TABLE weeks RENAME TO away").await;
    site.publish([win("ann", "", 5.0), view("", "", 9.0)]).await;
    site.server.shows("hot", &[(TOPIC, 1.0)]).await;
    eventually("some tries", async || site.server.log().matches("does not exist").count() > 2)
        .await;
    let backlog = site.board_store().await.board_backlog().await.unwrap();
    assert!(backlog.failing == 0 && backlog.size > 0);
    site.sql("ALTER TABLE away RENAME TO weeks").await;
    site.server.shows("all", &[("ann", 5.0)]).await;
}
