//! Promise 5: a walk lists each comment exactly once.

use std::collections::BTreeSet;

use tonic::Code;

use crate::harness::*;

on_both!(
    equal_scores_come_once_each_in_a_repeatable_order,
    comments_that_jump_between_pages_are_neither_repeated_nor_lost,
    a_token_keeps_its_strategy_and_belongs_to_its_list,
    a_long_list_of_replies_is_walked_in_order,
);

async fn equal_scores_come_once_each_in_a_repeatable_order(mut site: Site) {
    let mut expected: Vec<_> = (0..25).map(|n| n.to_string()).collect();
    site.publish(expected.iter().map(|id| post(id).at(1000))).await;
    expected.sort();
    for _ in 0..2 {
        assert_eq!(ids(&site.walk(Request { page_size: 10, ..request("top") }).await), expected);
        site.lose_indexes().await;
    }
}

async fn comments_that_jump_between_pages_are_neither_repeated_nor_lost(site: Site) {
    site.publish(thread(500, |n| 1000 - n)).await;
    let first = site.page(request("top")).await;
    site.publish([tally("c19", 0, 0), tally("c400", 5000, 0), post("new"), reply("newer", "c3")])
        .await;

    let rest = site
        .walk(Request { page_token: first.next_page_token, page_size: 70, ..request("") })
        .await;
    assert_eq!(rest[0].comment_id, "c400");
    let all = [ids(&first.comments), ids(&rest)].concat();
    assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (501, 501));
}

async fn a_token_keeps_its_strategy_and_belongs_to_its_list(site: Site) {
    site.set_score("passing", "-likes").await;
    site.publish(thread(3, |n| n)).await;
    let token = site.page(Request { page_size: 1, ..request("passing") }).await.next_page_token;
    let next = Request { page_token: token.clone(), ..request("top") };
    assert_eq!(ids(&site.page(next.clone()).await.comments), ["c1", "c2"]);

    for wrong in [
        Request { topic_id: "other".into(), ..next.clone() },
        Request { parent_id: "c0".into(), ..next.clone() },
        Request { page_token: token[1..].into(), ..next.clone() },
    ] {
        assert_eq!(
            site.server.rerank().list_comments(wrong).await.unwrap_err().code(),
            Code::InvalidArgument
        );
    }

    std::fs::remove_file(site.path("formulas/strategies/passing.toml")).unwrap();
    eventually("the default takes over", async || site.page(next.clone()).await.strategy == "best")
        .await;
    assert_eq!(ids(&site.page(next).await.comments), ["c2", "c1"]);
}

async fn a_long_list_of_replies_is_walked_in_order(site: Site) {
    let replies: Vec<_> = (0..450).map(|n| format!("r{n}")).collect();
    site.publish(
        (0..).zip(&replies).flat_map(|(n, id)| [reply(id, "a:b"), tally(id, 1000 - n, 0)]),
    )
    .await;
    assert_eq!(ids(&site.replies("a:b").await), replies);
    site.publish([tally("r449", 2000, 0)]).await;
    assert_eq!(site.replies("a:b").await[0].comment_id, "r449");
    site.verify().await;
}
