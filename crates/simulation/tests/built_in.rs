//! The built-in strategies, on simulated readers and on chosen counts.

#![cfg(test)]

use std::{path::Path, sync::Arc};

use upthread_policy::{Policy, PolicyFiles, Strategy};
use upthread_simulation::{Scenario, Shares, Simulator};

const SMALL: Scenario =
    Scenario { comments: 40, readers: 1000, herding: false, like_scale: 1.0, exposures: true };

fn strategy(name: &str) -> Arc<Strategy> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../formulas");
    let files = PolicyFiles::read(&folder).unwrap();
    let policy = Policy::compile(&files, &upthread_scoring::vocabulary()).unwrap();
    policy.strategy(name).unwrap().clone()
}

async fn simulate(name: &str, scenario: Scenario) -> Shares {
    Simulator::default().run(&strategy(name), scenario, 4).await.unwrap()
}

/// The score under `best`, where every factor that is not given is at rest.
fn best(factors: &[(&str, f64)]) -> f64 {
    let value = |name: &str| factors.iter().find(|(given, _)| *given == name).map(|given| given.1);
    strategy("best").score.at_rest_with(value)
}

#[tokio::test]
async fn best_beats_top_and_newest() {
    let best = simulate("best", SMALL).await;
    assert!(best.mean() > 0.9 && best.highest() < 1.0, "{best:?}");
    for name in ["top", "newest"] {
        let other = simulate(name, SMALL).await;
        assert!(best.mean() > other.mean() + 0.05, "{best:?} against {name}'s {other:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_repeat_and_seeds_differ() {
    let first = simulate("gravity", SMALL).await;
    assert_eq!(first, simulate("gravity", SMALL).await);
    assert!(first.deviation() > 0.0);
}

#[tokio::test]
async fn only_a_strategy_that_reads_impressions_misses_exposures() {
    let blind = Scenario { exposures: false, ..SMALL };
    assert_eq!(simulate("top", blind).await, simulate("top", SMALL).await);
    assert!(simulate("best", blind).await.mean() < simulate("best", SMALL).await.mean());
}

#[test]
fn best_follows_the_votes_with_few_impressions_or_none() {
    for impressions in [0.0, 5.0] {
        let score = |likes, dislikes| {
            best(&[("likes", likes), ("dislikes", dislikes), ("impressions", impressions)])
        };
        let votes = [(1000.0, 0.0), (90.0, 10.0), (10.0, 0.0), (2.0, 0.0), (0.0, 0.0), (5.0, 50.0)];
        let scores = votes.map(|(likes, dislikes)| score(likes, dislikes));
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
    }
}

#[test]
fn best_heeds_each_sign_of_quality_and_stays_positive() {
    let at_rest = best(&[]);
    assert_eq!(best(&[("length", 500.0)]), at_rest);
    assert!(best(&[("words.boost", 1.0)]) > at_rest);
    for factor in ["impressions", "dislikes", "reports", "is_duplicate", "words.demote"] {
        assert!(best(&[(factor, 1.0)]) < at_rest, "{factor}");
    }
    for list in ["words.boost", "words.demote"] {
        for weight in [f64::NEG_INFINITY, f64::MIN, f64::MAX, f64::INFINITY] {
            let score = best(&[(list, weight)]);
            assert!(score > 0.0 && score.is_finite(), "{list} = {weight}");
        }
    }
}
