//! `GetComments`. `histories` also compares it with the pages, after any events.

use tonic::Code;
use v1::Status::{Deleted, Pending};

use crate::harness::*;

on_both!(
    comments_come_in_the_order_asked_for_with_the_readers_vote,
    what_pages_hide_from_a_reader_is_hidden_here,
    a_hidden_topic_gives_nothing,
    flat_replies_have_no_placeholders,
    what_does_not_fit_in_an_answer_is_named,
    a_text_that_awaits_approval_is_not_served_under_an_older_row,
);

fn by_id(viewer: &str, ids: &[&str]) -> v1::GetCommentsRequest {
    v1::GetCommentsRequest {
        topic_id: TOPIC.into(),
        comment_ids: ids.iter().map(|id| id.to_string()).collect(),
        viewer_id: viewer.into(),
        include_text: true,
        strategy: "top".into(),
        ..Default::default()
    }
}

/// Each comment as `id:author:text`.
async fn shown(site: &Site, request: v1::GetCommentsRequest) -> Vec<String> {
    let show =
        |one: v1::RankedComment| format!("{}:{}:{}", one.comment_id, one.author_id, one.text);
    site.get_comments(request).await.comments.into_iter().map(show).collect()
}

async fn comments_come_in_the_order_asked_for_with_the_readers_vote(site: Site) {
    site.publish([
        post("a").by("ann").saying("A"),
        reply("b", "a").by("bo").saying("B"),
        like("b", "cy"),
        like("never posted", "cy"),
    ])
    .await;
    let asked = by_id("cy", &["b", "unknown", "a", "never posted", "b"]);
    let found = site.get_comments(asked.clone()).await.comments;
    assert_eq!(ids(&found), ["b", "a"]);
    let (b, a) = (&found[0], &found[1]);
    assert_eq!((b.viewer_vote, b.likes, b.score, &*b.parent_author_id), (1, 1, 1.0, "ann"));
    assert_eq!((a.viewer_vote, a.reply_count, &*a.text), (0, 1, "A"));

    let page_token = a.replies_page_token.clone();
    let replies = site.walk(Request { parent_id: "a".into(), page_token, ..request("") }).await;
    assert_eq!(ids(&replies), ["b"]);

    let bare = v1::GetCommentsRequest { include_text: false, ..asked.clone() };
    assert_eq!(shown(&site, bare).await, ["b:bo:", "a:ann:"]);
    let elsewhere = v1::GetCommentsRequest { topic_id: "other".into(), ..asked };
    assert!(shown(&site, elsewhere).await.is_empty());
}

async fn what_pages_hide_from_a_reader_is_hidden_here(site: Site) {
    let kinds = ["deleted", "pending", "banned", "erased", "blocked"];
    let parents = kinds.map(|kind| format!("{kind} parent"));
    for (kind, parent) in kinds.into_iter().zip(&parents) {
        for id in [kind, parent] {
            site.publish([post(id).by(kind).saying("Old").at(1), post(id).saying("New").at(2)])
                .await;
            match kind {
                "deleted" => site.publish([delete(id)]).await,
                "pending" => site.publish([status(id, Pending)]).await,
                _ => {}
            }
        }
        site.publish([reply(&format!("under {kind}"), parent).by("bo")]).await;
    }
    site.publish([
        standing("banned", Standing::Banned),
        standing("erased", Standing::Erased),
        tie("cy", Tie::Block, "blocked"),
    ])
    .await;
    eventually("the ban and the erasure", async || {
        shown(&site, by_id("", &kinds)).await == ["blocked:blocked:New"]
            && shown(&site, by_id("", &["banned parent", "erased parent"])).await
                == ["banned parent::", "erased parent::"]
    })
    .await;
    assert!(shown(&site, by_id("cy", &kinds)).await.is_empty());
    for own in ["pending", "banned"] {
        assert_eq!(shown(&site, by_id(own, &kinds[..4])).await, [format!("{own}:{own}:New")]);
    }
    for own in ["deleted", "erased"] {
        assert!(shown(&site, by_id(own, &kinds[..4])).await.is_empty());
    }

    let placeholders = by_id("cy", &parents.each_ref().map(String::as_str));
    let placeholders = site.get_comments(placeholders).await.comments;
    assert_eq!(placeholders.len(), kinds.len());
    for one in placeholders {
        assert_eq!(
            (one.placeholder, &*one.author_id, &*one.text, one.edit_time),
            (true, "", "", None)
        );
    }
    let reply = site.get_comments(by_id("cy", &["under blocked"])).await.comments.remove(0);
    assert_eq!(reply.parent_author_id, "");
}

async fn a_hidden_topic_gives_nothing(site: Site) {
    site.publish([topic_author("ann"), post("a").by("bo").saying("A")]).await;
    for (hidden, for_author) in [(Pending, 1), (Deleted, 0)] {
        site.publish([status("", hidden)]).await;
        let found = site.get_comments(by_id("bo", &["a"])).await;
        assert_eq!((found.comments.len(), found.topic_status()), (0, hidden));
        assert_eq!(shown(&site, by_id("ann", &["a"])).await.len(), for_author);
    }
}

async fn flat_replies_have_no_placeholders(site: Site) {
    site.edit("strategies/flat.toml", "score = 'likes'\nreplies = 'flat'").await;
    site.publish([post("a"), reply("b", "a"), reply("c", "b"), delete("a"), delete("b")]).await;
    let tree = by_id("", &["a", "b", "c"]);
    let flat = v1::GetCommentsRequest { strategy: "flat".into(), ..tree.clone() };
    assert_eq!(ids(&site.get_comments(tree).await.comments), ["a", "b", "c"]);
    assert_eq!(ids(&site.get_comments(flat).await.comments), ["a", "c"]);
}

async fn what_does_not_fit_in_an_answer_is_named(site: Site) {
    let all: Vec<_> = (0..20).map(|n| n.to_string()).collect();
    site.publish(all.iter().map(|id| post(id).saying(&"x".repeat(250_000)))).await;
    let ask = |comment_ids| v1::GetCommentsRequest { comment_ids, ..by_id("", &[]) };
    let first = site.get_comments(ask(all.clone())).await;
    let rest = site.get_comments(ask(first.remaining_comment_ids)).await;
    assert!(!rest.comments.is_empty() && rest.remaining_comment_ids.is_empty());
    assert_eq!([ids(&first.comments), ids(&rest.comments)].concat(), all);

    for (ids, cause) in [
        (vec!["a"; 201], "comment_ids has 201; the limit is 200"),
        (vec!["a", ""], "comment_ids[1] is required"),
    ] {
        let refused = site.server.rerank().get_comments(by_id("", &ids)).await.unwrap_err();
        assert_eq!((refused.code(), refused.message()), (Code::InvalidArgument, cause));
    }
}

/// The first read caches the row and not the text, and the second may use that row.
async fn a_text_that_awaits_approval_is_not_served_under_an_older_row(site: Site) {
    site.publish([post("a").by("ann").saying("Approved")]).await;
    site.page(request("top")).await;
    site.publish([post("a").saying("Not approved").pending()]).await;
    let page = site.page(Request { fresh: false, ..request_for("", "top") }).await;
    assert_eq!(page.comments.iter().find(|one| one.text == "Not approved"), None);
}
