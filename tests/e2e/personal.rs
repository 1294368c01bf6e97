//! The `rerank` formula, and what else differs from one reader to the next.

use tonic::Code;

use crate::harness::*;

on_both!(
    a_readers_circle_is_found_anywhere_in_a_large_list,
    neither_a_prolific_friend_nor_old_comments_crowd_out_the_rest,
    one_author_does_not_fill_the_top,
    rank_ignores_pins_and_ties_keep_the_offline_order,
    each_reader_sees_their_own_votes,
    an_explanation_agrees_with_the_page,
    bad_user_and_relation_events_name_their_field,
);

async fn first(site: &Site, viewer: &str, count: i32) -> Vec<String> {
    let page =
        site.page(Request { page_size: count, fresh: false, ..request_for(viewer, "best") }).await;
    page.comments.into_iter().map(|comment| comment.comment_id).collect()
}

/// Past the size at which a list counts as large. The benchmark does the same with 100,000.
async fn a_readers_circle_is_found_anywhere_in_a_large_list(site: Site) {
    site.publish((0..6000).map(|n| post(&format!("c{n}")).by(&format!("u{n}")))).await;
    site.publish((0..5000).map(|n| tie("u5999", Tie::Follow, &format!("silent{n}")))).await;
    site.publish([tie("u5999", Tie::Follow, "u4000"), tie("u5999", Tie::Contact, "u5000")]).await;

    let page = first(&site, "u5999", 20).await;
    let place = |id: &str| page.iter().position(|other| other == id).unwrap();
    assert!(place("c5999") == 0 && place("c5000") < place("c4000"), "{page:?}");
    for other in ["", "stranger"] {
        assert_eq!(first(&site, other, 3).await, ["c0", "c1", "c2"], "nothing personal is cached");
    }
    let explained = site.explain("c4000", "u5999", "best").await;
    assert_eq!((explained.offline_rank, explained.final_rank), (4001, place("c4000") as i32 + 1));

    site.publish([relation("u5999", Tie::Follow, "u4000", true), post("new").by("u5000")]).await;
    let page = site.page(request_for("u5999", "best")).await.comments;
    assert!(!ids(&page).contains(&"c4000") && ids(&page).contains(&"new"));
}

async fn neither_a_prolific_friend_nor_old_comments_crowd_out_the_rest(site: Site) {
    let author = |n| match n {
        ..3000 if n % 2 == 0 => "blocked".into(),
        3000..3020 => "prolific".into(),
        3020..3026 => "ann".into(),
        _ => format!("u{n}"),
    };
    site.publish((0..3100).map(|n| post(&format!("c{n}")).by(&author(n)))).await;
    site.publish(["prolific", "blocked", "u3099"].map(|other| tie("ann", Tie::Follow, other)))
        .await;
    site.publish([tie("ann", Tie::Block, "blocked"), post("new").by("ann")]).await;
    let page = site.page(request_for("ann", "best")).await;
    assert!(["new", "c3000", "c3099"].iter().all(|id| ids(&page.comments).contains(id)));
    assert!(page.next_page_token.len() < 200, "the blocked are not in the token");
}

async fn one_author_does_not_fill_the_top(site: Site) {
    site.publish((0..3).map(|n| post(&format!("a{n}")).by("ann"))).await;
    site.publish([post("b").by("bo"), post("x"), post("y")]).await;
    assert_eq!(site.order("best").await, ["a0", "b", "x", "y", "a1", "a2"]);
}

async fn rank_ignores_pins_and_ties_keep_the_offline_order(site: Site) {
    let strategy =
        "score = 'likes'\nrerank = '(rank == viewer.wants) + (score == 0) / signal.divisor'";
    site.edit("strategies/s.toml", strategy).await;
    site.publish(
        thread(5, |n| 4 - n).chain((0..4).map(|n| signal(&format!("c{n}"), "divisor", 1.0))),
    )
    .await;
    site.publish([pin("c1", true), user_signal("ann", "wants", 4.0)]).await;
    assert_eq!(ids(&site.walk(request_for("ann", "s")).await), ["c1", "c3", "c0", "c2", "c4"]);
}

async fn each_reader_sees_their_own_votes(site: Site) {
    site.publish([
        post("a"),
        post("b"),
        reply("r", "a"),
        like("a", "ann"),
        vote("r", "ann", -1),
        like("b", "bo"),
    ])
    .await;
    let votes = async |viewer| {
        let page =
            site.page(Request { reply_preview: 1, ..request_for(viewer, "oldest") }).await.comments;
        [page[0].viewer_vote, page[0].replies[0].viewer_vote, page[1].viewer_vote]
    };
    assert_eq!(
        (votes("ann").await, votes("bo").await, votes("").await),
        ([1, -1, 0], [0, 0, 1], [0; 3])
    );
    site.publish([vote("a", "ann", 0)]).await;
    assert_eq!(votes("ann").await, [0, -1, 0]);
}

async fn an_explanation_agrees_with_the_page(site: Site) {
    let strategy = "score = 'approval / 2'\nrerank = 'score + mine'\n[terms]\napproval = '1 + likes'\nmine = '9 * is_own'";
    site.edit("strategies/s.toml", strategy).await;
    site.publish(thread(3, |n| n + 4).chain([
        post("own").by("ann"),
        like("own", "bo"),
        post("gone"),
        delete("gone"),
    ]))
    .await;

    let explained = site.explain("own", "ann", "s").await;
    let map = |pairs: &[(&str, f64)]| {
        pairs.iter().map(|(name, value)| (name.to_string(), *value)).collect()
    };
    let expected = v1::ExplainCommentResponse {
        strategy: "s".into(),
        score: 1.0,
        factors: map(&[("likes", 1.0), ("score", 1.0), ("is_own", 1.0)]),
        terms: map(&[("approval", 2.0), ("mine", 9.0)]),
        offline_rank: 4,
        final_rank: 1,
        rerank_score: Some(10.0),
        ..Default::default()
    };
    assert_eq!(explained, expected);
    for (place, entry) in (1..).zip(site.walk(request_for("ann", "best")).await) {
        let explained = site.explain(&entry.comment_id, "ann", "").await;
        assert_eq!((explained.final_rank, explained.score), (place, entry.score));
    }
    assert_eq!(site.explain("gone", "ann", "s").await.final_rank, 0);

    let printed = site.run(&["explain", TOPIC, "own", "--viewer=ann", "--strategy=s"]).await.stdout;
    assert!(
        printed.contains("own is number 1 for ann, and 4") && printed.contains("approval  2"),
        "{printed}"
    );
    let unknown = v1::ExplainCommentRequest {
        topic_id: TOPIC.into(),
        comment_id: "never".into(),
        ..Default::default()
    };
    assert_eq!(
        site.server.rerank().explain_comment(unknown).await.unwrap_err().code(),
        Code::NotFound
    );
}

async fn bad_user_and_relation_events_name_their_field(site: Site) {
    let response = site
        .try_publish([
            user_signal("", "karma", 1.0),
            user_signal("ann", "karma", f64::NAN),
            user("ann", |user| user.standing = 9),
            user("ann", |user| user.name = Some("n".repeat(257))),
            tie("ann", Tie::Unspecified, "bo"),
            tie("ann", Tie::Block, "ann"),
            tie("ann", Tie::Block, "bo"),
        ])
        .await;
    let fields: Vec<_> = response.rejections.iter().map(|rejection| &rejection.field).collect();
    let expected = [
        "user.user_id",
        "user.signals",
        "user.standing",
        "user.name",
        "relation.kind",
        "relation.other_id",
    ];
    assert_eq!(fields, expected);
}
