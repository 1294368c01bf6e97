//! Previews, flat lists and permalinks, and topics that hide them all.

use tonic::Code;

use crate::harness::*;

on_both!(
    a_preview_goes_on_in_the_order_of_the_reply_strategy,
    a_flat_list_holds_all_visible_descendants,
    a_long_flat_list_has_an_index_of_its_own,
    a_permalink_leads_with_the_path_to_its_comment,
    a_permalink_a_thousand_deep_can_still_be_decoded,
    previews_and_paths_of_long_texts_fit_in_an_answer,
    new_replies_do_not_break_in_after_a_preview,
    a_deleted_topic_lists_nothing_and_a_pending_one_is_for_its_author,
);

const FLAT: &str = "score = 'likes'\nreplies = 'flat'";

async fn rest_of(site: &Site, parent: &v1::RankedComment) -> Vec<v1::RankedComment> {
    let (parent_id, page_token) = (parent.comment_id.clone(), parent.replies_page_token.clone());
    assert_ne!(page_token, "");
    site.walk(Request { parent_id, page_token, ..request("") }).await
}

async fn a_preview_goes_on_in_the_order_of_the_reply_strategy(site: Site) {
    site.publish([post("a"), post("b"), post("c"), reply("only", "b")]).await;
    site.publish(
        (0..5).flat_map(|n| [reply(&format!("r{n}"), "a"), tally(&format!("r{n}"), n, 0)]),
    )
    .await;
    let preview = Request { reply_preview: 2, ..request("top") };

    let page = site.page(preview.clone()).await.comments;
    assert_eq!(ids(&page[0].replies), ["r4", "r3"]);
    assert_eq!(
        (ids(&page[1].replies), &*page[1].replies_page_token, &*page[2].replies_page_token),
        (vec!["only"], "", "")
    );
    site.publish([tally("r4", 0, 0), tally("r0", 9, 0)]).await;
    assert_eq!(ids(&rest_of(&site, &page[0]).await), ["r0", "r2", "r1"]);

    let page =
        site.page(Request { reply_strategy: "oldest".into(), ..preview.clone() }).await.comments;
    assert_eq!(ids(&page[0].replies), ["r0", "r1"]);
    assert_eq!(ids(&rest_of(&site, &page[0]).await), ["r2", "r3", "r4"]);

    for wrong in [
        Request { reply_strategy: "olde".into(), ..preview.clone() },
        Request { reply_preview: 11, ..preview },
    ] {
        assert_eq!(
            site.server.rerank().list_comments(wrong).await.unwrap_err().code(),
            Code::InvalidArgument
        );
    }
}

async fn a_flat_list_holds_all_visible_descendants(site: Site) {
    site.edit("strategies/flat.toml", FLAT).await;
    site.publish([
        post("a").by("ann"),
        reply("b", "a").by("bo"),
        reply("gone", "b"),
        reply("c", "gone"),
        reply("d", "b"),
        reply("held", "c").by("cy").pending(),
        delete("gone"),
        like("d", "u"),
    ])
    .await;
    let replies = Request { parent_id: "a".into(), ..request("flat") };
    let page = site.page(replies.clone()).await;
    let parents: Vec<_> =
        page.comments.iter().map(|c| (&*c.comment_id, &*c.parent_author_id)).collect();
    assert_eq!((parents, page.total_size), (vec![("d", "bo"), ("b", "ann"), ("c", "")], 3));
    assert_eq!(
        ids(&site.walk(Request { viewer_id: "cy".into(), ..replies }).await),
        ["d", "b", "c", "held"]
    );

    let preview = Request { reply_preview: 1, reply_strategy: "newest".into(), ..request("flat") };
    let root = &site.page(preview.clone()).await.comments[0];
    assert_eq!((ids(&root.replies), ids(&rest_of(&site, root).await)), (vec!["d"], vec!["c", "b"]));
    let root = &site.page(Request { focus_comment_id: "c".into(), ..preview }).await.comments[0];
    assert_eq!((ids(&root.replies), ids(&rest_of(&site, root).await)), (vec!["c"], vec!["d", "b"]));
    assert_eq!(site.explain("c", "", "flat").await.final_rank, 3);
}

async fn a_long_flat_list_has_an_index_of_its_own(site: Site) {
    site.edit("strategies/flat.toml", FLAT).await;
    site.publish((1..=300).map(|n| reply(&format!("c{n}"), &format!("c{}", n / 2)))).await;
    let list =
        |parent: &str| Request { parent_id: parent.into(), page_size: 200, ..request("flat") };
    assert_eq!(site.walk(list("c0")).await.len(), 300);
    site.publish([like("c299", "u"), delete("c1"), reply("new", "c300"), pin("c250", true)]).await;
    let all = site.walk(list("c0")).await;
    assert_eq!((&ids(&all)[..3], all.len()), (&["c250", "c299", "c2"][..], 300));

    site.publish([reply("c0", "root")]).await;
    assert_eq!(site.walk(list("root")).await.len(), 301);
    site.verify().await;
}

async fn a_permalink_leads_with_the_path_to_its_comment(site: Site) {
    site.publish(thread(300, |n| 300 - n)).await;
    site.publish([
        pin("c1", true),
        reply("x", "c250"),
        reply("y", "c250"),
        reply("z", "y").saying("Here"),
        reply("held", "y").by("ann").pending(),
    ])
    .await;
    let focus = |id: &str| Request { focus_comment_id: id.into(), ..request_for("bo", "top") };

    let all = site.walk(focus("z")).await;
    assert_eq!((&ids(&all)[..3], all.len()), (&["c250", "c1", "c0"][..], 300));
    assert_eq!((ids(&all[0].replies), &*all[0].replies[0].replies[0].text), (vec!["y"], "Here"));
    assert_eq!(ids(&rest_of(&site, &all[0]).await), ["x"]);
    assert_eq!(
        ids(&site.page(Request { reply_preview: 3, ..focus("z") }).await.comments[0].replies),
        ["y", "x"]
    );
    assert_eq!(
        ids(&site.walk(Request { parent_id: "c250".into(), ..focus("z") }).await),
        ["y", "x"]
    );

    for ignored in ["never", "held"] {
        assert_eq!(site.page(focus(ignored)).await.comments[0].comment_id, "c1");
    }
    let own = site.page(Request { viewer_id: "ann".into(), ..focus("held") }).await.comments;
    assert!(own[0].replies[0].replies[0].pending);
}

async fn a_permalink_a_thousand_deep_can_still_be_decoded(site: Site) {
    site.publish((1..=1000).map(|n| reply(&format!("c{n}"), &format!("c{}", n - 1)))).await;
    let page = site.page(Request { focus_comment_id: "c1000".into(), ..request("top") }).await;
    let path: Vec<_> = std::iter::successors(page.comments.first(), |c| c.replies.first())
        .map(|c| &*c.comment_id)
        .collect();
    assert_eq!((path[0], path[1], path[path.len() - 1]), ("c0", "c954", "c1000"));
    let json = r#"{"topicId": "t", "focusCommentId": "c1000"}"#;
    assert_eq!(site.server.json("RerankService/ListComments", json).await.0, 200);
}

async fn previews_and_paths_of_long_texts_fit_in_an_answer(site: Site) {
    let text = "x".repeat(256 << 10);
    let long = |id: String, parent: &str| reply(&id, parent).saying(&text);
    site.publish((1..=20).map(|n| long(format!("c{n}"), &format!("c{}", n - 1)))).await;
    for root in ["c0", "other"] {
        site.publish((0..10).map(|n| long(format!("{root}-{n}"), root))).await;
        site.publish([long(root.into(), "")]).await;
    }
    let previews = Request { reply_preview: 10, ..request_for("", "oldest") };
    for focus in ["", "c20"] {
        let all = site.walk(Request { focus_comment_id: focus.into(), ..previews.clone() }).await;
        assert_eq!(ids(&all), ["c0", "other"]);
        assert!(all.iter().all(|entry| entry.replies.len() == 10));
        let end = std::iter::successors(all.first(), |c| c.replies.first()).last().unwrap();
        assert_eq!(end.comment_id, if focus.is_empty() { "c1" } else { focus });
        assert!(end.text == text);
    }
}

async fn new_replies_do_not_break_in_after_a_preview(site: Site) {
    site.publish((0..4).map(|n| reply(&format!("r{n}"), "a").at(1000 + n))).await;
    let page = site.page(Request { reply_preview: 2, ..request("newest") }).await.comments;
    let unopened = site.page(request("newest")).await.comments;
    site.publish([reply("new", "a")]).await;
    assert_eq!(ids(&rest_of(&site, &page[0]).await), ["r1", "r0", "new"]);
    assert_eq!(ids(&rest_of(&site, &unopened[0]).await), ["new", "r3", "r2", "r1", "r0"]);
}

async fn a_deleted_topic_lists_nothing_and_a_pending_one_is_for_its_author(site: Site) {
    use v1::Status::{Deleted, Pending, Unspecified, Visible};

    site.publish([topic_author("ann"), post("a").by("bo"), post("b"), reply("r", "a")]).await;
    let first = Request { fresh: false, page_size: 1, reply_preview: 1, ..request("oldest") };
    let page_token = site.page(first.clone()).await.next_page_token;
    let requests = [
        Request { page_token, ..first.clone() },
        Request { parent_id: "a".into(), ..first.clone() },
        Request { focus_comment_id: "r".into(), ..first.clone() },
        first.clone(),
    ];
    for (set, told, readers) in [
        (Deleted, Deleted, &[][..]),
        (Pending, Pending, &["ann"]),
        (Visible, Unspecified, &["", "ann", "bo"]),
    ] {
        site.publish([status("", set)]).await;
        eventually("the status", async || site.page(first.clone()).await.topic_status() == told)
            .await;
        for viewer in ["", "ann", "bo"] {
            let may_read = readers.contains(&viewer);
            for request in &requests {
                let page = site.page(Request { viewer_id: viewer.into(), ..request.clone() }).await;
                assert_eq!((page.topic_status(), page.comments.len()), (told, may_read.into()));
                assert!(may_read || (page.total_size == 0 && page.next_page_token.is_empty()));
            }
            let explained = site.explain("a", viewer, "oldest").await;
            let shown = (explained.final_rank, explained.factors.is_empty());
            assert_eq!((explained.topic_status(), shown), (told, (may_read.into(), !may_read)));
        }
        for command in [&["list", TOPIC][..], &["explain", TOPIC, "a"]] {
            let printed = site.run(command).await.stdout;
            let says = ["topic is deleted", "topic is pending"].map(|why| printed.contains(why));
            assert_eq!(says, [set == Deleted, set == Pending], "{printed}");
        }
    }
}
