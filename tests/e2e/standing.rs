//! Pending comments, bans and erasure. `histories` covers how they combine with blocks and the tree.

use crate::harness::*;

on_both!(
    a_pending_reply_is_reachable_for_its_author_alone,
    a_comment_that_is_approved_between_pages_is_not_skipped,
    a_banned_user_sees_no_sign_of_the_ban,
    erasure_leaves_no_trace_and_is_final,
    a_ban_takes_back_reports_and_stops_exposures,
    an_erased_user_is_not_the_author_of_their_topics,
    votes_that_race_with_a_ban_do_not_count,
);

async fn tree(site: &Site, viewer: &str) -> Vec<v1::RankedComment> {
    let mut page = site.walk(Request { reply_preview: 5, ..request_for(viewer, "oldest") }).await;
    page.iter_mut()
        .flat_map(|entry| &mut entry.replies)
        .for_each(|reply| reply.replies_page_token.clear());
    page
}

async fn a_pending_reply_is_reachable_for_its_author_alone(site: Site) {
    site.publish([
        post("gone"),
        delete("gone"),
        reply("mine", "gone").by("ann").saying("Hello").pending(),
    ])
    .await;
    assert_eq!(tree(&site, "bo").await, []);
    let [parent] = &tree(&site, "ann").await[..] else { panic!() };
    let mine = &parent.replies[0];
    assert_eq!(
        (parent.placeholder, parent.reply_count, mine.pending, &*mine.text),
        (true, 1, true, "Hello")
    );

    site.publish([status("mine", v1::Status::Visible)]).await;
    assert_eq!(tree(&site, "ann").await, tree(&site, "bo").await);
}

async fn a_comment_that_is_approved_between_pages_is_not_skipped(site: Site) {
    site.publish([post("a"), post("b"), post("mine").by("ann").pending()]).await;
    let first = Request { page_size: 1, fresh: false, ..request_for("ann", "oldest") };
    let page_token = site.page(first.clone()).await.next_page_token;
    site.publish([status("mine", v1::Status::Visible)]).await;
    assert_eq!(ids(&site.walk(Request { page_token, ..first }).await), ["b", "mine"]);
}

async fn a_banned_user_sees_no_sign_of_the_ban(site: Site) {
    site.publish([
        post("a").by("ann").saying("Mine"),
        post("b").by("bo"),
        reply("r", "b").by("ann"),
        reply("s", "a").by("bo"),
        like("b", "ann"),
    ])
    .await;
    let before = tree(&site, "ann").await;
    site.publish([standing("ann", Standing::Banned)]).await;
    eventually("the ban", async || tree(&site, "bo").await[1].likes == 0).await;
    let others = tree(&site, "bo").await;
    assert_eq!((others[0].placeholder, &*others[0].text, others[1].reply_count), (true, "", 0));
    assert_eq!(tree(&site, "ann").await, before);

    site.publish([post("later").by("ann"), like("s", "ann")]).await;
    assert_eq!(tree(&site, "bo").await, others);
    assert_eq!(tree(&site, "ann").await.len(), 3);
    site.publish([standing("ann", Standing::Active)]).await;
    eventually("the pardon", async || tree(&site, "bo").await[0].replies[0].likes == 1).await;
    assert_eq!(site.order("oldest").await, ["a", "b", "later"]);
    site.verify().await;
}

async fn erasure_leaves_no_trace_and_is_final(site: Site) {
    const TRACES: [&str; 4] = ["Ann Example", "first draft", "second draft", "secret-friend"];
    site.set_score("s", "likes - 10 * reports").await;
    site.publish([
        user("ann", |user| user.name = Some(TRACES[0].into())),
        post("a").by("ann").saying(TRACES[1]),
        reply("r", "a").by("bo").saying("kept"),
        post("b").by("bo"),
        like("b", "ann"),
        report("b", "ann", false),
        tie("ann", Tie::Follow, TRACES[3]),
    ])
    .await;
    site.publish([post("a").by("ann").saying(TRACES[2])]).await;
    site.comes_to(request_for("ann", "s"), &[("a", 0.0), ("b", -9.0)]).await;
    let before = site.stored().await;
    assert!([0, 2, 3].iter().all(|trace| before.contains(TRACES[*trace])));

    site.publish([standing("ann", Standing::Erased).at(1)]).await;
    site.publish([
        user("ann", |user| (user.name, user.standing) = (Some(TRACES[0].into()), 1)),
        post("late").by("ann").saying(TRACES[1]),
        like("a", "ann"),
        tie("ann", Tie::Follow, TRACES[3]),
    ])
    .await;
    eventually("no trace", async || {
        let after = site.stored().await;
        after.contains("kept") && !TRACES.iter().any(|trace| after.contains(trace))
    })
    .await;
    site.publish([post("a").saying(TRACES[2]), status("a", v1::Status::Visible)]).await;
    site.comes_to(request_for("ann", "s"), &[("a", 0.0), ("b", 0.0)]).await;
    assert!(tree(&site, "ann").await[0].placeholder && !site.stored().await.contains(TRACES[2]));
    site.verify().await;
}

async fn votes_that_race_with_a_ban_do_not_count(site: Site) {
    let other = site.process("rescore").await;
    site.publish(thread(300, |_| 0)).await;
    for user in ["u1", "u2", "u3", "u4", "u5"] {
        let (mut rescore, events) =
            (other.rescore(), (0..300).map(|n| like(&format!("c{n}"), user)).collect());
        let ban = async {
            tokio::time::sleep(std::time::Duration::from_millis(fastrand::u64(..15))).await;
            site.publish([standing(user, Standing::Banned)]).await;
        };
        tokio::join!(rescore.publish(v1::PublishRequest { events }), ban).0.unwrap();
    }
    eventually("no like counts", async || {
        site.walk(request("top")).await.iter().all(|entry| entry.likes == 0)
    })
    .await;
}

async fn a_ban_takes_back_reports_and_stops_exposures(site: Site) {
    site.set_score("s", "10 * reports + impressions").await;
    site.publish([post("a"), report("a", "ann", false), report("a", "bo", false)]).await;
    site.publish([standing("ann", Standing::Banned), standing("cy", Standing::Banned)]).await;
    let page = site.page(request("s")).await;
    site.publish([report("a", "cy", false), seen("cy", &page), seen("bo", &page)]).await;
    site.comes_to(request("s"), &[("a", 11.0)]).await;
    site.comes_to(request_for("cy", "s"), &[("a", 21.0)]).await;

    site.publish([report("a", "", true), report("a", "ann", false)]).await;
    site.comes_to(request("s"), &[("a", 1.0)]).await;
    site.publish([standing("ann", Standing::Active), standing("cy", Standing::Active)]).await;
    site.comes_to(request("s"), &[("a", 11.0)]).await;
}

async fn an_erased_user_is_not_the_author_of_their_topics(site: Site) {
    let describe = |id| {
        let (author_id, title) = (Some("ann".into()), Some("My diary".into()));
        let topic = v1::TopicEvent { author_id, title, ..Default::default() };
        event(v1::event::Kind::Topic(topic)).in_topic(id)
    };
    site.publish([describe("early")]).await;
    site.publish([standing("ann", Standing::Erased), describe("late")]).await;
    let named = "SELECT topic_id FROM topics WHERE author_id <> ''";
    eventually("no author", async || site.sql(named).await.is_empty()).await;
    eventually("no title", async || !site.stored().await.contains("My diary")).await;
}
