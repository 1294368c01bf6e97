//! A ban ends a user's influence on boards, and does not show in their own ledger.

use super::*;

on_both!(
    a_ban_takes_back_awards_likes_comments_and_topics_until_it_is_lifted,
    a_banned_users_ledger_reads_as_it_would_without_the_ban,
    a_banned_account_holds_nobody_for_a_device_or_a_burst,
);

async fn a_ban_takes_back_awards_likes_comments_and_topics_until_it_is_lifted(mut site: Site) {
    let board = |period| {
        format!(
            "[boards.{period}]\nof = 'topics'\nperiod = '{period}'\nscore = 'action.collect + 10 * likes + 100 * comments'\n"
        )
    };
    site.set_boards(&(board("all") + &board("day"))).await;
    let acts = |user: &str| {
        let topic = [topic_author(user), like("", "fan")].map(|event| event.in_topic(user));
        let acts = [award(user, "collect", |_| ()), like("", user), post(user).by(user)];
        Vec::from_iter(topic.into_iter().chain(acts).map(|event| event.at(60)))
    };
    let shows = async |site: &Site, expected: &[(&str, f64)]| {
        site.server.shows("all", expected).await;
        site.server.shows("day/1970-01-01", expected).await;
    };
    let everyone = |to| ["early", "late"].map(|user| standing(user, to));

    site.publish([standing("early", Standing::Banned), award("fan", "collect", |_| ()).at(60)])
        .await;
    site.publish([acts("early"), acts("late")].concat()).await;
    shows(&site, &[(TOPIC, 112.0), ("late", 10.0)]).await;
    site.publish(everyone(Standing::Banned)).await;
    shows(&site, &[(TOPIC, 1.0)]).await;
    site.publish(everyone(Standing::Active)).await;
    shows(&site, &[(TOPIC, 223.0), ("early", 10.0), ("late", 10.0)]).await;

    // A ban that boards were never told of is found by a rescan, such as an upgrade asks for.
    site.set_boards("").await;
    site.publish(everyone(Standing::Banned)).await;
    site.set_boards(&(board("all") + &board("day"))).await;
    shows(&site, &[(TOPIC, 1.0)]).await;
    site.restart().await;
    shows(&site, &[(TOPIC, 1.0)]).await;
}

async fn a_banned_users_ledger_reads_as_it_would_without_the_ban(site: Site) {
    site.set_boards(&format!(
        "{PLAIN}[rules]\ncomment.points = 'length'\ncomment_received.points = 1\nlike.points = 1\nlike_received.points = 2\n[fair_play]\nquality = '!is_duplicate'"
    ))
    .await;
    let events = [
        post("b").by("bo").saying("Hello"),
        post("a").by("ann").saying("Mine"),
        post("copy").by("ann").saying("Hello"),
        like("a", "bo"),
        reply("to-ann", "a").by("bo").saying("Hi"),
        like("b", "ann"),
        reply("to-bo", "b").by("ann").saying("Hey"),
    ];
    site.publish((1..).zip(events).map(|(at, event)| event.at(at))).await;
    site.server.shows("all", &[("ann", 11.0), ("bo", 11.0)]).await;
    let before = site.ledger("ann").await;

    site.publish([standing("ann", Standing::Banned)]).await;
    site.server.shows("all", &[("bo", 7.0)]).await;
    site.settle().await;
    assert_eq!(site.ledger("ann").await, before);
    assert_eq!(site.lines("bo").await, ["comment 5", "like 0 Undone", "comment 2"]);
    assert!(site.ledger("bo").await.iter().all(|line| line.other_id.is_empty()));

    // It goes on following what they do, and what becomes of the comments that they did it to.
    site.publish([post("new").by("ann").saying("Banned").at(9), delete("b")]).await;
    let mut lines =
        vec!["comment 4", "comment 0 LowQuality", "like_received 2", "comment_received 1"];
    lines.extend(["like 0 Undone", "comment 3", "comment 6"]);
    site.reads("ann", &lines).await;
    site.server.shows("all", &[("bo", 2.0)]).await;
    site.publish([standing("ann", Standing::Active), status("b", v1::Status::Visible)]).await;
    site.server.shows("all", &[("ann", 17.0), ("bo", 11.0)]).await;
}

async fn a_banned_account_holds_nobody_for_a_device_or_a_burst(site: Site) {
    site.set_boards(&format!(
        "{PLAIN}[fair_play]\naccounts_per_device = 1\nnetwork_actions_per_minute = 1"
    ))
    .await;
    site.publish([
        win("ann", "", 2.0).via("phone", "").at(1),
        win("bo", "", 1.0).via("", "wifi").at(2),
        win("puppet", "", 9.0).via("phone", "wifi").at(3),
    ])
    .await;
    let held = ["win 0 SharedDevice NetworkBurst"];
    site.reads("puppet", &held).await;
    site.server.shows("all", NOBODY).await;

    site.publish([standing("puppet", Standing::Banned)]).await;
    site.server.shows("all", &[("ann", 2.0), ("bo", 1.0)]).await;
    assert_eq!(site.lines("puppet").await, held);
    let reviews = site.board_admin().list_reviews(v1::ListReviewsRequest::default()).await.unwrap();
    assert_eq!(reviews.into_inner().actions, []);
    site.publish([standing("puppet", Standing::Active)]).await;
    site.server.shows("all", NOBODY).await;
}
