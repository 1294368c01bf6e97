//! Boards through crashes, outages, and times when nobody keeps them.

use upthread_boards::BoardTaskKind;

use super::*;

on_both!(
    boards_that_are_turned_on_count_all_that_came_before,
    kills_in_the_middle_of_the_work_change_no_total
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
    assert!(site.board_store().await.board_feed(10).await.unwrap().is_empty());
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

async fn kills_in_the_middle_of_the_work_change_no_total(mut site: Site) {
    site.set_boards(&format!("{PLAIN}[boards.hot]\nof = 'topics'\nscore = 'views'")).await;
    let (mut other, store) = (site.process("boards").await, site.board_store().await);
    // Rounds after the fourth only repeat awards, until some kill has cut the work short.
    let (mut round, mut was_cut_short) = (0, false);
    while round < 4 || !was_cut_short {
        assert!(round < 30, "no kill came in the middle of the work");
        let (batch, views) = if round < 4 { (round, 900) } else { (0, 0) };
        let awards = (0..900)
            .map(|n| win(&format!("u{}", n % 3), &format!("{batch} {n}"), f64::from(1 + n % 3)));
        site.publish(awards.chain((0..views).map(|_| view("", "", 9.0)))).await;
        eventually("the work begins", async || store.board_feed(1).await.unwrap().is_empty()).await;
        tokio::time::sleep(std::time::Duration::from_millis(50 * batch)).await;
        // Either may hold the lease.
        tokio::join!(site.server.kill(), other.kill());
        was_cut_short |= !store.tasks(BoardTaskKind::Week, 1).await.unwrap().is_empty();
        site.restart().await;
        (other, round) = (site.process("boards").await, round + 1);
    }
    site.lose_indexes().await;
    site.settle().await;
    for server in [&site.server, &other] {
        server.shows("all", &[("u2", 3600.0), ("u1", 2400.0), ("u0", 1200.0)]).await;
        server.shows("hot", &[(TOPIC, 3600.0)]).await;
    }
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
