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
    a_readers_first_comment_never_puts_their_order_in_the_shared_page,
    a_ban_changes_no_score_order_or_explanation_for_the_banned,
    a_ban_changes_no_page_of_a_long_list_for_the_banned,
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
    site.counts_are_merged().await;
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

/// The comment may land after the reader is found to have none here, and before the page is built.
async fn a_readers_first_comment_never_puts_their_order_in_the_shared_page(site: Site) {
    let topics: Vec<_> = (0..150).map(|n| format!("t{n}")).collect();
    site.publish(topics.iter().flat_map(|t| [post("a"), tally("a", 9, 0)].map(|e| e.in_topic(t))))
        .await;
    for topic in &topics {
        let first = async |viewer| {
            let request =
                Request { topic_id: topic.clone(), fresh: false, ..request_for(viewer, "best") };
            site.page(request).await.comments.remove(0).comment_id
        };
        let read = async {
            tokio::time::sleep(std::time::Duration::from_millis(fastrand::u64(..4))).await;
            first("ann").await
        };
        tokio::join!(site.publish([post("own").by("ann").in_topic(topic)]), read);
        assert_eq!(first("").await, "a", "{topic}");
    }
}

/// The first pages and some explanations as `ann` gets them, without the opaque tokens.
async fn seen_by_ann(
    site: &Site,
    explained: &[&str],
) -> (Vec<v1::ListCommentsResponse>, Vec<v1::ExplainCommentResponse>) {
    fn clear_tokens(entry: &mut v1::RankedComment) {
        entry.replies_page_token.truncate(1);
        entry.replies.iter_mut().for_each(clear_tokens);
    }
    let (mut pages, mut explanations) = (Vec::new(), Vec::new());
    for focus in ["", explained[0]] {
        let focus_comment_id = focus.into();
        let mut request = Request { reply_preview: 2, focus_comment_id, ..request_for("ann", "s") };
        for _ in 0..2 {
            let mut page = site.page(request.clone()).await;
            request.page_token = std::mem::take(&mut page.next_page_token);
            page.comments.iter_mut().for_each(clear_tokens);
            pages.push(page);
        }
    }
    for id in explained {
        explanations.push(site.explain(id, "ann", "s").await);
    }
    (pages, explanations)
}

/// Waits until the ban has reached her comments and her votes, of which the last is on `liked`.
async fn ban_ann(site: &Site, liked: &str) {
    let before = site.explain(liked, "", "s").await.factors["likes"];
    site.publish([standing("ann", Standing::Banned)]).await;
    eventually("the ban", async || {
        let health = site.server.admin().get_health(v1::GetHealthRequest {}).await.unwrap();
        health.get_ref().queues.iter().all(|queue| queue.queued + queue.running == 0)
            && site.explain(liked, "", "s").await.factors["likes"] < before
    })
    .await;
}

async fn a_ban_changes_no_score_order_or_explanation_for_the_banned(site: Site) {
    let score = "likes - dislikes + 2 * replies + thread_replies / 2 + liked_by_topic_author / 4";
    let rerank = "1 / (10 + rank) + is_own / 100";
    site.edit("strategies/s.toml", &format!("score = '{score}'\nrerank = '{rerank}'")).await;
    site.publish([
        topic_author("ann"),
        post("disliked").by("bo"),
        post("plain").by("bo"),
        post("liked").by("bo"),
        post("answered").by("bo"),
        post("mine").by("ann"),
        post("gone"),
        reply("r1", "answered").by("cy"),
        reply("r2", "answered").by("cy"),
        reply("deep", "r2").by("ann"),
        reply("last", "gone").by("ann"),
        reply("held", "plain").by("ann").pending(),
        delete("gone"),
        tally("mine", 9, 0),
        vote("disliked", "ann", -1),
        like("r1", "ann"),
        like("liked", "ann"),
    ])
    .await;
    let explained = ["deep", "disliked", "plain", "liked", "answered", "mine", "gone", "r1", "r2"];
    let before = seen_by_ann(&site, &explained).await;
    ban_ann(&site, "liked").await;
    assert_eq!(seen_by_ann(&site, &explained).await, before);
    assert_eq!(ids(&site.walk(request("s")).await), ["answered", "disliked", "plain", "liked"]);
}

/// Her like lifts a comment from far below the cached head, and her own comments lie far down too.
async fn a_ban_changes_no_page_of_a_long_list_for_the_banned(site: Site) {
    site.edit("strategies/s.toml", "score = 'likes'\nrerank = '1 / (10 + rank) + is_own'").await;
    site.publish(thread(500, |_| 0).chain((0..30).map(|n| post(&format!("own{n}")).by("ann"))))
        .await;
    site.publish([vote("c450", "ann", -1), like("c400", "ann")]).await;
    let explained = ["c300", "c400", "c0", "own0"];
    let before = seen_by_ann(&site, &explained).await;
    assert!(ids(&before.0[0].comments).contains(&"c400"));
    ban_ann(&site, "c400").await;
    assert_eq!(seen_by_ann(&site, &explained).await, before);
    let all = site.walk(request_for("ann", "s")).await;
    assert_eq!((all.len(), std::collections::BTreeSet::from_iter(ids(&all)).len()), (530, 530));
}
