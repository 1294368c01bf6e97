//! Where expected likes come from, and what adds none.

use super::{factor, likes, seen_by};
use crate::harness::*;

on_both!(
    likes_are_shared_by_the_places_that_comments_held,
    a_late_comment_passes_an_early_one_with_more_likes,
    exposures_give_the_shares_where_they_are_sent,
    reloads_guests_and_the_author_add_no_expected_likes,
    an_authors_own_like_lifts_nothing,
    a_like_that_is_given_again_counts_once,
    old_votes_and_first_tallies_are_imported_and_a_tallys_growth_is_live,
    a_tally_that_falls_and_rises_again_counts_once,
    a_first_tally_is_live_only_if_attention_here_explains_it,
    imported_totals_keep_a_sensible_order,
    replies_share_the_likes_of_their_own_list,
    each_arm_shares_its_likes_by_its_own_places,
    each_like_is_shared_once_through_kill_9,
);

async fn expected(site: &Site, comments: &[&str]) -> Vec<f64> {
    let mut values = Vec::new();
    for comment in comments {
        values.push(factor(site, comment, "expected_likes").await);
    }
    values
}

async fn likes_are_shared_by_the_places_that_comments_held(site: Site) {
    site.publish(["a", "b", "c"].map(post)).await;
    site.publish(likes("c", "u", 100)).await;
    let weights = [1.0, 2_f64.powf(-0.52) * 0.98, 3_f64.powf(-0.52) * 0.98 * 0.98];
    for (share, weight) in expected(&site, &["a", "b", "c"]).await.into_iter().zip(weights) {
        assert!((share - 100.0 * weight / weights.iter().sum::<f64>()).abs() < 0.04, "{share}");
    }
    assert_eq!(site.order("best").await, ["c", "b", "a"]);
    site.verify().await;
}

async fn a_late_comment_passes_an_early_one_with_more_likes(site: Site) {
    site.publish([post("early")].into_iter().chain(likes("early", "u", 50))).await;
    site.counts_are_merged().await;
    site.publish(
        [post("late")].into_iter().chain(likes("late", "v", 8)).chain(likes("early", "w", 4)),
    )
    .await;
    site.counts_are_merged().await;
    assert_eq!(site.order("top").await, ["early", "late"]);
    assert_eq!(site.order("best").await, ["late", "early"]);
}

async fn exposures_give_the_shares_where_they_are_sent(site: Site) {
    site.publish(["often", "seldom"].map(post)).await;
    let visit = |n: u32| {
        let (reader, shown) = (format!("u{n}"), if n % 10 == 9 { 2 } else { 1 });
        let liked = match n % 20 {
            0 | 10 => Some("often"),
            19 => Some("seldom"),
            _ => None,
        };
        [seen_by(&reader, &["often", "seldom"][..shown])]
            .into_iter()
            .chain(liked.map(|id| like(id, &reader)))
    };
    site.publish((0..400).flat_map(visit)).await;
    let shares = expected(&site, &["often", "seldom"]).await;
    assert!((8.0..12.0).contains(&(shares[0] / shares[1])), "{shares:?}");
    assert!((50.0..70.0).contains(&(shares[0] + shares[1])), "{shares:?}, of 60 likes");
    assert_eq!(site.order("best").await, ["seldom", "often"]);
}

async fn reloads_guests_and_the_author_add_no_expected_likes(site: Site) {
    site.publish([
        post("a").by("ann"),
        seen_by("fan", &["a"]),
        like("a", "fan"),
        seen_by("foe", &["a"]),
    ])
    .await;
    let before = expected(&site, &["a"]).await;
    assert!(before[0] > 0.0);
    for reader in ["foe", "ann", ""] {
        site.publish((0..50).map(|_| seen_by(reader, &["a"]))).await;
        assert_eq!(expected(&site, &["a"]).await, before, "{reader}");
    }
}

async fn an_authors_own_like_lifts_nothing(site: Site) {
    // The last like overtakes its comment.
    site.publish([post("a").by("ann"), post("b").by("bo"), like("b", "bo"), like("c", "cy")]).await;
    site.counts_are_merged().await;
    site.publish([post("c").by("cy")]).await;
    assert_eq!(site.order("top").await, ["b", "c", "a"]);
    for (comment, name) in
        ["b", "c"].into_iter().flat_map(|id| [(id, "live_likes"), (id, "imported_likes")])
    {
        assert_eq!(factor(&site, comment, name).await, 0.0, "{name} of {comment}");
    }
}

async fn a_like_that_is_given_again_counts_once(site: Site) {
    site.publish(["a", "b"].map(post)).await;
    for value in [1, 0, 1, -1, 1] {
        site.publish([vote("b", "u", value)]).await;
    }
    assert_eq!(expected(&site, &["a", "b"]).await.iter().sum::<f64>(), 1.0);
    assert_eq!(factor(&site, "b", "live_likes").await, 1.0);
}

async fn old_votes_and_first_tallies_are_imported_and_a_tallys_growth_is_live(site: Site) {
    let then = now() - 48 * HOUR;
    site.publish([post("a").at(then), tally("a", 30, 0), like("a", "u").at(then + HOUR)]).await;
    let counts = async || {
        let factors = site.explain("a", "", "best").await.factors;
        ["imported_likes", "live_likes", "expected_likes"].map(|name| factors[name])
    };
    site.counts_are_merged().await;
    assert_eq!(counts().await, [31.0, 0.0, 0.0]);
    site.publish([tally("a", 35, 0)]).await;
    site.counts_are_merged().await;
    assert_eq!(counts().await, [31.0, 5.0, 5.0]);
}

async fn a_tally_that_falls_and_rises_again_counts_once(site: Site) {
    site.publish([post("a"), tally("a", 0, 0)]).await;
    for likes in [1, 0, 1, 0, 1, 2] {
        site.publish([tally("a", likes, 0)]).await;
    }
    assert_eq!(factor(&site, "a", "expected_likes").await, 2.0);
    assert_eq!(factor(&site, "a", "live_likes").await, 2.0);
}

async fn a_first_tally_is_live_only_if_attention_here_explains_it(site: Site) {
    site.publish([post("new").at(now() - 60), post("old"), post("shown")]).await;
    site.publish([tally("new", 1, 0)]).await;
    assert_eq!(factor(&site, "new", "live_likes").await, 1.0);
    assert!(factor(&site, "old", "expected_likes").await > 0.0);
    site.publish([tally("old", 5000, 0), tally("shown", 2, 0)]).await;
    assert_eq!(factor(&site, "old", "imported_likes").await, 5000.0);
    assert_eq!(factor(&site, "shown", "live_likes").await, 2.0);
}

async fn imported_totals_keep_a_sensible_order(site: Site) {
    let totals = [("hated", 5, 50), ("split", 200, 100), ("late", 20, 0), ("loved", 300, 2)];
    site.publish(totals.into_iter().flat_map(|(id, up, down)| [post(id), tally(id, up, down)]))
        .await;
    assert_eq!(site.order("best").await, ["loved", "late", "split", "hated"]);
}

async fn replies_share_the_likes_of_their_own_list(site: Site) {
    site.publish([post("a"), post("b"), reply("first", "a"), reply("second", "a")]).await;
    site.publish(likes("second", "u", 10)).await;
    let shares = expected(&site, &["a", "b", "first", "second"]).await;
    assert!(shares[0] + shares[1] == 0.0 && shares[2] + shares[3] == 10.0, "{shares:?}");
    let replies = site.page(Request { parent_id: "a".into(), ..request("best") }).await;
    assert_eq!(ids(&replies.comments), ["second", "first"]);
}

async fn each_arm_shares_its_likes_by_its_own_places(site: Site) {
    let arms = "[{ strategy = 'oldest', weight = 0.5 }, { strategy = 'newest', weight = 0.5 }]";
    site.edit(
        "traffic.toml",
        &format!("default = 'best'\n[[experiments]]\nkey = 'e'\narms = {arms}"),
    )
    .await;
    for arm in ["oldest", "newest"] {
        let mut readers = Vec::new();
        for reader in (0..20).map(|n| format!("u{n}")) {
            if site.page(request_for(&reader, "")).await.strategy == arm {
                readers.push(reader);
            }
        }
        let [old, new] = ["old", "new"].map(|age| format!("{arm}-{age}"));
        site.publish([post(arm), reply(&old, arm), reply(&new, arm)]).await;
        site.publish(readers.iter().map(|reader| like(&old, reader))).await;
        let shares = expected(&site, &[&old, &new]).await;
        assert_eq!(shares[0] > shares[1], arm == "oldest", "{arm}: {shares:?}");
    }
}

async fn each_like_is_shared_once_through_kill_9(mut site: Site) {
    site.publish(["a", "b", "c"].map(post)).await;
    for round in 0..3 {
        site.publish(likes("b", &format!("{round}-"), 20)).await;
        site.restart().await;
    }
    assert_eq!(expected(&site, &["a", "b", "c"]).await.iter().sum::<f64>(), 60.0);
}
