//! Boards through outages, and times when nobody keeps them.

use upthread_boards::Partitions;

use super::*;

on_both!(boards_that_are_turned_on_count_all_that_came_before);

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
