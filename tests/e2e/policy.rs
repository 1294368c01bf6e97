//! Promise 4, and who gets which strategy.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
};

use tonic::Code;

use crate::harness::*;

on_both!(
    a_bad_edit_is_refused_with_advice_and_the_last_good_policy_outlives_a_restart,
    a_large_topic_is_never_empty_while_its_formula_changes,
    readers_are_split_by_bucket_and_ramping_moves_nobody,
    a_channel_has_its_own_default,
    a_score_that_turns_out_not_finite_comes_last_as_zero,
    a_folder_swapped_by_symbolic_link_is_followed,
);

async fn a_bad_edit_is_refused_with_advice_and_the_last_good_policy_outlives_a_restart(
    mut site: Site,
) {
    site.publish(thread(2, |n| n)).await;
    site.set_score("top", "-likes").await;
    let good = site.policy_status().await.revision;

    site.save("strategies/top.toml", "# Most liked\nscore = 'lieks'");
    for _ in 0..2 {
        eventually("a rejection", async || !site.policy_status().await.rejection.is_empty()).await;
        let status = site.policy_status().await;
        assert_eq!(
            status.rejection,
            "strategies/top.toml:2: unknown factor `lieks`; did you mean `likes`?"
        );
        assert_eq!(
            (status.revision, site.order("top").await),
            (good, vec!["c0".into(), "c1".into()])
        );
        site.restart().await;
    }
    site.set_score("top", "likes").await;
    assert_eq!(site.order("top").await, ["c1", "c0"]);
}

async fn a_large_topic_is_never_empty_while_its_formula_changes(site: Site) {
    site.publish(thread(6000, |n| n)).await;
    let done = AtomicBool::new(false);
    let read = async {
        while !done.load(Ordering::Relaxed) {
            let page = site.page(request("top")).await;
            assert_eq!((page.comments.len(), page.total_size), (20, 6000));
            assert!(
                page.comments.is_sorted_by(|a, b| a.score > b.score),
                "two versions in one page"
            );
        }
    };
    let edit = async {
        for (formula, leader) in
            [("-likes", "c0"), ("-abs(likes - 77.1)", "c77"), ("likes - dislikes", "c5999")]
        {
            site.set_score("top", formula).await;
            eventually(formula, async || {
                site.page(request("top")).await.comments[0].comment_id == leader
            })
            .await;
        }
        done.store(true, Ordering::Relaxed);
    };
    tokio::join!(read, edit);
}

fn experiment(coverage: f64) -> String {
    let arms = "[{ strategy = 'newest', weight = 0.5 }, { strategy = 'oldest', weight = 0.5 }]";
    format!(
        "default = 'top'\n[[experiments]]\nkey = 'age'\nseed = 'seed'\ncoverage = {coverage}\narms = {arms}"
    )
}

async fn readers_are_split_by_bucket_and_ramping_moves_nobody(site: Site) {
    site.publish(thread(3, |n| n % 2)).await;
    let seen_by = async |viewer: &str, strategy| {
        let page = site.page(Request { viewer_id: viewer.into(), ..request(strategy) }).await;
        (page.comments[0].comment_id.clone(), page.assignment.map(|a| (a.arm, a.bucket)))
    };
    site.edit("traffic.toml", &experiment(0.2)).await;
    assert_eq!(seen_by("josé", "").await, ("c0".into(), Some((1, 5199))));
    assert_eq!(seen_by("用户1", "").await, ("c1".into(), None));

    site.edit("traffic.toml", &experiment(1.0)).await;
    assert_eq!(seen_by("josé", "").await, ("c0".into(), Some((1, 5199))));
    assert_eq!(seen_by("用户1", "").await, ("c2".into(), Some((0, 4469))));
    assert_eq!(seen_by("", "").await, ("c1".into(), None));
    assert_eq!(seen_by("josé", "oldest").await, ("c0".into(), None));
}

async fn a_channel_has_its_own_default(site: Site) {
    site.edit("traffic.toml", "default = 'top'\n[channels]\nnews = 'hot'").await;
    assert_eq!(site.page(request("")).await.strategy, "top");
    site.publish([channel("news")]).await;
    assert_eq!(site.page(request("")).await.strategy, "hot");

    let unknown = site.server.rerank().list_comments(request("hottest")).await.unwrap_err();
    assert_eq!(unknown.code(), Code::InvalidArgument);
    assert!(unknown.message().contains("gravity, hot, newest"), "{unknown}");
}

async fn a_score_that_turns_out_not_finite_comes_last_as_zero(site: Site) {
    site.set_score("risky", "1 / (likes - 1)").await;
    site.publish(thread(3, |n| n)).await;
    let comments = site.page(request("risky")).await.comments;
    let scores: Vec<_> =
        comments.iter().map(|comment| (&*comment.comment_id, comment.score)).collect();
    assert_eq!(scores, [("c2", 1.0), ("c0", -1.0), ("c1", 0.0)]);
    assert!(site.server.metric("upthread_non_finite_scores_total").await >= 1.0);
}

async fn a_folder_swapped_by_symbolic_link_is_followed(site: Site) {
    for strategy in ["newest", "oldest"] {
        fs::write(site.path(strategy), format!("default = '{strategy}'")).unwrap();
        std::os::unix::fs::symlink(site.path(strategy), site.path("link")).unwrap();
        fs::rename(site.path("link"), site.path("formulas/traffic.toml")).unwrap();
        eventually(strategy, async || site.page(request("")).await.strategy == strategy).await;
    }
}
