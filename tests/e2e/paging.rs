//! Promise 5: a walk lists each comment exactly once.

use std::collections::BTreeSet;

use tonic::Code;

use crate::harness::*;

on_both!(
    equal_scores_come_once_each_in_a_repeatable_order,
    comments_that_jump_between_pages_are_neither_repeated_nor_lost,
    a_token_keeps_its_strategy_and_belongs_to_its_list,
    a_long_list_of_replies_is_walked_in_order,
    a_walk_is_exact_through_votes_posts_deletions_reloads_and_flushes,
    a_token_stays_small_and_a_reranked_walk_misses_nothing,
    comments_that_appear_during_a_walk_come_at_its_end,
    a_page_of_long_texts_ends_early_and_the_walk_goes_on,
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

/// It lifts and buries comments, so that the order served is far from the index's.
fn restless(weight: i32) -> String {
    format!(
        "score = '{weight} * likes'\nrerank = 'likes % 7 + 5 * is_followed + is_own - same_author_above'"
    )
}

async fn a_walk_is_exact_through_votes_posts_deletions_reloads_and_flushes(mut site: Site) {
    site.edit("strategies/s.toml", &restless(1)).await;
    site.publish([tie("u1", Tie::Follow, "u2"), tie("u1", Tie::Block, "u3")]).await;
    let (mut reloads, mut flushes) = (1, 0);
    for (seed, size) in [(0, 60), (1, 210), (2, 450), (3, 900), (4, 900), (5, 1500)] {
        let (mut random, topic) = (fastrand::Rng::with_seed(seed), format!("seed {seed}"));
        let by = |n: u32| post(&format!("c{n}")).by(&format!("u{}", n % 20));
        let comments =
            (0..size).flat_map(|n| [by(n), tally(&format!("c{n}"), random.u32(..50), 0)]);
        site.publish(comments.map(|event| event.in_topic(&topic)).collect::<Vec<_>>()).await;
        let mut owed: BTreeSet<_> =
            (0..size).filter(|n| n % 20 != 3).map(|n| format!("c{n}")).collect();

        let (mut served, mut next) = (BTreeSet::new(), size);
        let mut page = Request {
            topic_id: topic.clone(),
            ..request_for("u1", if seed == 4 { "top" } else { "s" })
        };
        loop {
            (page.page_size, page.fresh) = (random.i32(1..size as i32 / 8), random.bool());
            let answer = site.page(page.clone()).await;
            for entry in answer.comments {
                assert_ne!(entry.author_id, "u3");
                assert!(
                    served.insert(entry.comment_id.clone()),
                    "{topic}: {} twice",
                    entry.comment_id
                );
            }
            page.page_token = answer.next_page_token;
            if page.page_token.is_empty() {
                break;
            }

            let mut events = Vec::new();
            for _ in 0..random.u32(..size / 5) {
                let id = format!("c{}", random.u32(..next));
                events.push(match random.u32(..40) {
                    0..3 => {
                        next += 1;
                        by(next - 1)
                    }
                    3..6 => {
                        owed.remove(&id);
                        delete(&id)
                    }
                    6 => pin(&id, random.bool()),
                    _ => tally(&id, random.u32(..50), 0),
                });
            }
            site.publish(events.into_iter().map(|event| event.in_topic(&topic))).await;
            match random.u32(..16) {
                0 => {
                    reloads += 1;
                    site.edit("strategies/s.toml", &restless(reloads * (reloads % 2 * 2 - 1)))
                        .await;
                }
                1 => {
                    flushes += 1;
                    site.lose_indexes().await;
                }
                _ => {}
            }
        }
        assert_eq!(owed.difference(&served).next(), None, "{topic}");
    }
    assert!(reloads > 2 && flushes > 2, "{reloads} reloads and {flushes} flushes");
}

/// The buried comments lag further than the cursor waits for.
async fn a_token_stays_small_and_a_reranked_walk_misses_nothing(site: Site) {
    site.edit("strategies/s.toml", "score = 'likes'\nrerank = '-rank - 1e6 * (likes % 200 == 0)'")
        .await;
    site.publish(thread(4000, |n| n * 1237 % 4000)).await;
    let (mut page, mut served) = (Request { page_size: 50, ..request("s") }, Vec::new());
    loop {
        let answer = site.page(page.clone()).await;
        served.extend(answer.comments.iter().map(|entry| entry.likes));
        page.page_token = answer.next_page_token;
        assert!(served.len() > 1000 || page.page_token.len() < 4096);
        if page.page_token.is_empty() {
            break;
        }
    }
    assert_eq!((served.len(), BTreeSet::from_iter(&served).len()), (4000, 4000));
    assert!(served[..3980].is_sorted_by(|a, b| a > b));
}

async fn comments_that_appear_during_a_walk_come_at_its_end(site: Site) {
    site.edit("strategies/reranked.toml", "score = 'created'\nrerank = '-rank'").await;
    // Within the cached head and beyond it, with more new comments than the head holds.
    for (strategy, size, new) in [("newest", 30, 3), ("reranked", 30, 300), ("newest", 500, 300)] {
        let topic = format!("{strategy} {size}");
        let publish = async |events: Vec<v1::Event>| {
            site.publish(events.into_iter().map(|event| event.in_topic(&topic))).await
        };
        let old: Vec<_> = (0..size).map(|n| format!("c{n}")).collect();
        publish((1000..).zip(&old).map(|(time, id)| post(id).at(time)).collect()).await;
        publish(vec![post("held").pending(), like("overtaken", "ann")]).await;
        let request = Request { topic_id: topic.clone(), ..request(strategy) };
        let first = site.page(request.clone()).await;

        let mut late = BTreeSet::from_iter((0..new).map(|n| format!("new{n}")));
        late.insert("overtaken".into());
        publish(late.iter().map(|id| post(id)).collect()).await;
        publish(vec![status("held", v1::Status::Visible), pin("new0", true)]).await;
        late.insert("held".into());

        let rest = site.walk(Request { page_token: first.next_page_token, ..request }).await;
        let all = [ids(&first.comments), ids(&rest)].concat();
        assert_eq!(all[..size], Vec::from_iter(old.iter().rev().cloned()), "{topic}");
        let mut end = all[size..].to_vec();
        end.sort();
        assert_eq!(end, Vec::from_iter(late), "{topic}");
    }
}

/// The harness's client has gRPC's default limit of 4 MiB.
async fn a_page_of_long_texts_ends_early_and_the_walk_goes_on(site: Site) {
    let arms = "arms = [{ strategy = 'oldest' }, { strategy = 'newest' }]";
    let experiment = format!("[[experiments]]\nkey = 'x'\nkind = 'interleaving'\n{arms}");
    site.edit("traffic.toml", &format!("default = 'best'\n{experiment}")).await;
    // The second has a third as many characters as bytes.
    for (topic, text) in [("ascii", "x".repeat(250_000)), ("chinese", "评".repeat(83_333))] {
        let expected: Vec<_> = (10..27).map(|n| format!("c{n}")).collect();
        site.publish(expected.iter().map(|id| post(id).saying(&text).in_topic(topic))).await;
        for (strategy, fresh) in [("oldest", true), ("oldest", false), ("", true)] {
            let request = Request { topic_id: topic.into(), fresh, ..request_for("ann", strategy) };
            assert_eq!(site.page(request.clone()).await.comments.len(), 15);
            let all = site.walk(request).await;
            assert!(all.iter().all(|entry| entry.text == text));
            let mut served = ids(&all);
            // An interleaved walk has an order of its own.
            if strategy.is_empty() {
                served.sort();
            }
            assert_eq!(served, expected);
        }
    }
    let printed = site.run(&["list", "ascii"]).await;
    assert!(printed.stdout.starts_with("ascii: 17 of 17"), "{}", printed.stderr);
}
