//! Boards through outages, and times when nobody keeps them.

use upthread_boards::Partitions;

use super::*;

on_both!(
    boards_that_are_turned_on_count_all_that_came_before,
    a_backlog_changes_nothing_about_what_a_close_lets_in,
    boards_that_had_adopted_a_lost_revision_go_on,
    an_erased_view_is_taken_back_once_however_often_it_is_imported,
);

async fn boards_that_are_turned_on_count_all_that_came_before(site: Site) {
    let boards = format!(
        "{PLAIN}[rules.like_received]\npoints = 1\n[boards.hot]\nof = 'topics'\nscore = 'views + 10 * comments'"
    );
    site.set_boards(&boards).await;
    site.publish([win("ann", "", 5.0), post("gone").by("cy"), like("gone", "ann")]).await;
    site.server.shows("all", &[("ann", 5.0), ("cy", 1.0)]).await;

    site.set_boards("").await;
    site.publish(
        [post("c").by("bo"), delete("gone"), view("", "", 9.0), win("ann", "2", 5.0)]
            .into_iter()
            .chain((0..1500).map(|n| like("c", &format!("u{n}")))),
    )
    .await;
    assert!(site.board_store().await.inbox(Partitions::ALL, 10).await.unwrap().is_empty());
    assert_eq!(site.server.entries(list("all")).await.unwrap_err().code(), tonic::Code::NotFound);
    site.set_boards(&boards).await;
    site.server.shows("all", &[("bo", 1500.0), ("ann", 10.0)]).await;
    site.server.shows("hot", &[(TOPIC, 11.0)]).await;

    site.set_boards("").await;
    site.publish([standing("ann", Standing::Banned), delete("")]).await;
    site.set_boards(&boards).await;
    site.server.shows("all", &[("bo", 1500.0)]).await;
    site.server.shows("hot", NOBODY).await;
}

/// A worker may adopt one after a promotion, before its process has noticed the loss.
async fn boards_that_had_adopted_a_lost_revision_go_on(mut site: Site) {
    site.set_boards(PLAIN).await;
    site.publish([win("ann", "", 5.0)]).await;
    site.server.shows("all", &[("ann", 5.0)]).await;

    site.server.kill().await;
    site.sql("UPDATE board_state SET revision = 9").await;
    site.restart().await;
    site.publish([win("bo", "", 7.0)]).await;
    site.server.shows("all", &[("bo", 7.0), ("ann", 5.0)]).await;
}

async fn a_backlog_changes_nothing_about_what_a_close_lets_in(mut site: Site) {
    let boards = format!(
        "{PLAIN}[rules.comment_received]\npoints = 1\n[boards.daily]\nof = 'users'\nperiod = 'day'\n"
    );
    let noon = time("2026-03-03T12:00Z");
    site.set_boards(&boards).await;
    let events = [post("c").by("ann"), reply("r", "c").by("bo"), win("cy", "", 2.0)];
    site.publish(events.map(|event| event.at(noon))).await;
    site.server.shows("daily/2026-03-03", &[("cy", 2.0), ("ann", 1.0)]).await;
    site.set_boards(&format!("{boards}close_after = '1h'")).await;
    site.settle_scans().await;

    site.server.kill().await;
    site.server = site.process("rescore").await;
    site.publish([delete("c")]).await;
    site.sql(&format!("UPDATE change_log SET logged_at = {}", (noon + 1) * 1_000_000_000)).await;
    site.publish([win("late", "", 9.0).at(noon)]).await;
    let worker = site.process("boards").await;
    worker.shows("all", &[("late", 9.0), ("cy", 2.0)]).await;
    worker.shows("daily/2026-03-03", &[("cy", 2.0)]).await;
}

async fn an_erased_view_is_taken_back_once_however_often_it_is_imported(mut site: Site) {
    site.set_boards("boards.hot = { of = 'topics', score = 'views' }").await;
    site.publish(["ann", "bo", "cy"].map(|user| view(user, "", 9.0))).await;
    site.server.shows("hot", &[(TOPIC, 3.0)]).await;
    site.server.kill().await;
    site.server = site.process("rescore,admin").await;
    site.publish([standing("ann", Standing::Erased)]).await;
    let waiting = "SELECT event_id FROM views WHERE erased = 1";
    eventually("the erasure", async || site.sql(waiting).await.len() == 1).await;
    let file = site.path("site.jsonl");
    std::fs::write(&file, site.export(&[]).await).unwrap();

    site.restart().await;
    site.server.shows("hot", &[(TOPIC, 2.0)]).await;
    assert!(site.run(&["import", file.to_str().unwrap()]).await.succeeded);
    site.settle_scans().await;
    assert_eq!(site.server.board("hot").await, [(TOPIC.into(), 2.0)]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_list_that_was_read_is_still_served_while_the_database_is_down() {
    let site = Site::start(SetUp::Production).await;
    site.set_boards(PLAIN).await;
    site.publish([win("ann", "", 5.0)]).await;
    site.server.shows("all", &[("ann", 5.0)]).await;
    let postgres = &site.stores.as_ref().unwrap().to_postgres;
    postgres.cut();
    eventually("a degraded list", async || {
        site.server.entries(list("all")).await.unwrap().degraded == ["store"]
    })
    .await;
    assert_eq!(site.server.board("all").await, [("ann".into(), 5.0)]);
    assert_eq!(
        site.server.entries(list("all//unread")).await.unwrap_err().code(),
        tonic::Code::Unavailable
    );
    postgres.mend();
    eventually("a whole list", async || {
        site.server.entries(list("all")).await.unwrap().degraded.is_empty()
    })
    .await;
}
