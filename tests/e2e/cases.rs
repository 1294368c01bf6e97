//! Published values, and faults that other comment systems shipped.

use crate::harness::*;

on_both!(
    built_in_strategies_give_the_published_values,
    a_comment_dated_ahead_gets_no_head_start,
    under_decay_the_newer_of_two_imported_comments_leads_at_once,
    ancient_comments_keep_their_order_under_any_decay,
    reads_alone_bring_an_ageing_order_up_to_date,
    a_chain_of_a_thousand_replies_is_served,
    a_placeholder_lasts_as_long_as_a_reply_does,
    repeated_deletions_count_once,
    one_user_counts_once_however_often_they_vote,
    a_pin_leads_every_strategy_once_and_then_goes_back,
    a_post_a_like_and_a_deletion_end_alike_in_every_order,
    one_like_shows_without_fresh_or_further_writes,
    an_edit_never_undoes_a_deletion,
    awkward_ids_work_everywhere_and_never_collide,
);

const YEAR: i64 = 365 * 24 * HOUR;

async fn built_in_strategies_give_the_published_values(site: Site) {
    let cases = [
        ("wilson", (1, 0), 0.3784475, 1e-7),
        ("wilson", (20, 0), 0.9241130, 1e-7),
        ("wilson", (200, 100), 0.6309630, 1e-7),
        ("wilson", (0, 5), 0.0, 1e-12),
        ("controversial", (10, 5), 3.87, 0.01),
        ("controversial", (20, 50), 5.47, 0.01),
        ("controversial", (1100, 500), 28.60, 0.01),
        ("controversial", (100, 100), 200.0, 1e-9),
        ("controversial", (20, 0), 0.0, 1e-12),
        ("gravity", (12, 2), 0.348220, 1e-3),
    ];
    for (number, (strategy, (likes, dislikes), score, tolerance)) in cases.into_iter().enumerate() {
        let topic_id = number.to_string();
        site.publish(
            [post("c").at(now() - 3 * HOUR), tally("c", likes, dislikes)]
                .map(|e| e.in_topic(&topic_id)),
        )
        .await;
        let served = site.page(Request { topic_id, ..request(strategy) }).await.comments[0].score;
        assert!(
            (served - score).abs() < tolerance,
            "{strategy} of {likes}, {dislikes} is {served}"
        );
    }
}

async fn a_comment_dated_ahead_gets_no_head_start(site: Site) {
    site.publish([post("hours").at(now() + 3 * HOUR), post("minutes").at(now() + 200)]).await;
    site.publish([post("honest")]).await;
    site.publish(["hours", "minutes", "honest"].map(|id| like(id, "u"))).await;
    for strategy in ["newest", "hot", "gravity"] {
        let page = site.page(request(strategy)).await;
        assert_eq!(ids(&page.comments), ["honest", "minutes", "hours"], "{strategy}");
        assert!(
            page.comments.iter().all(|comment| comment.score.is_finite() && comment.score > 0.0)
        );
    }
}

async fn under_decay_the_newer_of_two_imported_comments_leads_at_once(site: Site) {
    site.publish([
        post("old").at(now() - 2 * YEAR),
        post("new").at(now() - HOUR),
        tally("old", 9, 0),
        tally("new", 9, 0),
    ])
    .await;
    for strategy in ["hot", "gravity"] {
        assert_eq!(site.order(strategy).await, ["new", "old"]);
    }
}

async fn ancient_comments_keep_their_order_under_any_decay(site: Site) {
    site.edit("strategies/brief.toml", "score = 'likes'\nhalf_life = '1m'").await;
    let then = now() - 10 * YEAR;
    site.publish([post("a").at(then), post("b").at(then), tally("a", 1, 0), tally("b", 100, 0)])
        .await;
    for strategy in ["hot", "gravity", "brief"] {
        assert_eq!(site.order(strategy).await, ["b", "a"]);
    }
}

async fn reads_alone_bring_an_ageing_order_up_to_date(site: Site) {
    site.edit(
        "strategies/fleeting.toml",
        "score = 'likes * (age_hours * 3600 < 3)'\nrefresh = '1s'",
    )
    .await;
    site.publish([post("old").at(now() - HOUR), post("new"), like("new", "u")]).await;
    assert_eq!(site.order("fleeting").await, ["new", "old"]);
    eventually("the newer comment falls", async || site.order("fleeting").await == ["old", "new"])
        .await;
}

async fn a_chain_of_a_thousand_replies_is_served(site: Site) {
    site.publish((1..=1000).rev().map(|n| reply(&n.to_string(), &(n - 1).to_string()))).await;
    site.publish([post("0")]).await;
    let top = site.page(request("")).await.comments;
    assert_eq!((ids(&top), top[0].reply_count, top[0].thread_reply_count), (vec!["0"], 1, 1000));
    assert_eq!(ids(&site.replies("999").await), ["1000"]);

    site.publish((0..1000).map(|n| delete(&n.to_string()))).await;
    assert!(site.replies("500").await[0].placeholder);
    site.publish([delete("1000")]).await;
    assert!(site.order("top").await.is_empty());
}

async fn a_placeholder_lasts_as_long_as_a_reply_does(site: Site) {
    let root = post("a").by("ann").saying("secret");
    site.publish([
        root,
        reply("b", "a"),
        reply("c", "b").saying("hello"),
        like("a", "u"),
        pin("a", true),
    ])
    .await;
    site.publish([delete("a"), delete("b")]).await;

    let a = &site.replies("").await[0];
    assert_eq!(
        (a.placeholder, a.pinned, a.likes, &*a.author_id, &*a.text),
        (true, false, 1, "", "")
    );
    let b = &site.replies("a").await[0];
    assert_eq!((b.placeholder, &*b.parent_author_id), (true, ""));
    assert_eq!(site.replies("b").await[0].text, "hello");

    site.publish([delete("c")]).await;
    assert_eq!((site.replies("").await, site.replies("a").await), (vec![], vec![]));
}

async fn repeated_deletions_count_once(site: Site) {
    site.publish([post("a"), reply("1", "a"), reply("2", "a"), reply("3", "a")]).await;
    for _ in 0..2 {
        site.publish([delete("1"), delete("2")]).await;
        assert_eq!(site.page(request("")).await.comments[0].reply_count, 1);
    }
    let request =
        v1::BatchGetTopicsRequest { topic_ids: ["nothing", TOPIC].map(String::from).into() };
    let topics = site.server.rerank().batch_get_topics(request).await.unwrap().into_inner().topics;
    let counts: Vec<_> =
        topics.iter().map(|topic| (&*topic.topic_id, topic.comment_count)).collect();
    assert_eq!(counts, [("nothing", 0), (TOPIC, 2)]);
}

async fn one_user_counts_once_however_often_they_vote(site: Site) {
    site.publish([post("a")]).await;
    for value in [1, 0] {
        for _ in 0..10 {
            site.publish([vote("a", "u", value)]).await;
        }
        assert_eq!(site.page(request("")).await.comments[0].likes, value as u32);
    }
}

async fn a_pin_leads_every_strategy_once_and_then_goes_back(site: Site) {
    site.publish(thread(250, |n| n)).await;
    for strategy in site.policy_status().await.strategies.keys() {
        let before = site.order(strategy).await;
        let (worst, rest) = before.split_last().unwrap();
        site.publish([pin(worst, true)]).await;
        assert_eq!(site.order(strategy).await.split_first(), Some((worst, rest)), "{strategy}");
        site.publish([pin(worst, false)]).await;
        assert_eq!(site.order(strategy).await, before, "{strategy}");
    }
}

async fn a_post_a_like_and_a_deletion_end_alike_in_every_order(site: Site) {
    let events = [post("a").at(10), like("a", "u").at(20), delete("a").at(30)];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let topic_id = format!("{order:?}");
        for place in order {
            site.publish([events[place].clone().in_topic(&topic_id)]).await;
        }
        let list = Request { topic_id: topic_id.clone(), ..request("top") };
        assert_eq!(site.walk(list.clone()).await, []);
        site.publish([status("a", v1::Status::Visible).at(40).in_topic(&topic_id)]).await;
        assert_eq!(site.walk(list).await[0].likes, 1);
    }
}

async fn one_like_shows_without_fresh_or_further_writes(site: Site) {
    site.publish([post("a"), post("b")]).await;
    assert_eq!(site.order("top").await, ["a", "b"]);
    site.publish([like("b", "u")]).await;
    // The promise is about this very second, so there is no condition to wait for.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(
        ids(&site.page(Request { fresh: false, ..request("top") }).await.comments),
        ["b", "a"]
    );
}

async fn an_edit_never_undoes_a_deletion(site: Site) {
    site.publish([post("a").saying("first"), post("b").saying("first"), delete("a")]).await;
    assert_eq!(site.replies("").await[0].text, "first");
    site.publish([post("a").saying("second"), post("b").saying("second")]).await;
    let listed = site.replies("").await;
    assert_eq!((ids(&listed), &*listed[0].text), (vec!["b"], "second"));
}

async fn awkward_ids_work_everywhere_and_never_collide(site: Site) {
    let awkward =
        ["}x", "{}", "a:b", "a", "007", "7", "%", "%7D", "}", "评论", "a|b", " ", "'\"\\\n"];
    for (extra, topic) in (0..).zip(awkward) {
        let comment = |(likes, id): (u32, &str)| {
            [
                post(id).by(id),
                reply(&format!("{id}:r"), id),
                like(id, topic),
                tally(id, likes + extra, 0),
            ]
        };
        site.publish((0..).zip(awkward).flat_map(comment).map(|event| event.in_topic(topic))).await;
    }
    for (extra, topic) in (0..).zip(awkward) {
        let list = Request {
            topic_id: topic.into(),
            viewer_id: topic.into(),
            page_size: 5,
            ..request("top")
        };
        let mut comments = site.walk(list.clone()).await;
        comments.reverse();
        assert_eq!((ids(&comments), comments[0].likes), (awkward.to_vec(), 1 + extra));
        assert_eq!(
            ids(&site.walk(Request { parent_id: topic.into(), ..list }).await),
            [format!("{topic}:r")]
        );
    }
    site.verify().await;
}
