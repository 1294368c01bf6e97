//! The built-in strategies, on simulated readers and on chosen counts.

#![cfg(test)]

use std::{path::Path, sync::Arc};

use upthread_policy::{Policy, PolicyFiles, Strategy};
use upthread_simulation::{Scenario, Simulator, Trials};

const SMALL: Scenario = Scenario { comments: 40, readers: 1000, ..Scenario::DEFAULT };

fn strategy(name: &str) -> Arc<Strategy> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../formulas");
    let files = PolicyFiles::read(&folder).unwrap();
    let policy = Policy::compile(&files, &upthread_scoring::vocabulary()).unwrap();
    policy.strategy(name).unwrap().clone()
}

async fn simulate(name: &str, scenario: Scenario) -> Trials {
    Simulator::default().run(&strategy(name), scenario, 1..=4).await.unwrap()
}

/// The score under `best`, where every factor that is not given is at rest.
fn best(factors: &[(&str, f64)]) -> f64 {
    let value = |name: &str| factors.iter().find(|(given, _)| *given == name).map(|given| given.1);
    strategy("best").score.at_rest_with(value)
}

#[tokio::test(flavor = "multi_thread")]
async fn best_beats_top_and_newest_however_many_exposures_are_sent() {
    let (top, newest) = (simulate("top", SMALL).await, simulate("newest", SMALL).await);
    for exposure_share in [0.0, 0.3, 1.0] {
        let best = simulate("best", Scenario { exposure_share, ..SMALL }).await;
        assert!(best.mean() > 0.9 && best.highest() < 1.0, "{exposure_share}: {best:?}");
        assert!(
            best.mean() > top.mean().max(newest.mean()) + 0.05,
            "{best:?}, {top:?}, {newest:?}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_move_best_improves_on_the_order_that_it_was_left() {
    let moved = Scenario { moved: true, readers: 2000, ..SMALL };
    let (best, top) = (simulate("best", moved).await, simulate("top", moved).await);
    assert!(best.mean() > top.mean() + 0.05, "{best:?} against {top:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_attack_that_takes_over_top_gets_nowhere_under_best() {
    let attack = Scenario { attack: true, ..SMALL };
    let top = simulate("top", attack).await.worst_damage().unwrap();
    assert!(top.victim_place > 10 && top.junk_place == 1, "{top:?}");
    let best = simulate("best", attack).await.worst_damage().unwrap();
    assert!(best.victim_place <= 10 && best.junk_place > 3, "{best:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_site_whose_users_are_all_new_loses_nothing() {
    let all_new = Scenario { newcomers: 1.0, ..SMALL };
    assert_eq!(simulate("best", all_new).await, simulate("best", SMALL).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_repeat_and_seeds_differ() {
    let first = simulate("gravity", SMALL).await;
    assert_eq!(first, simulate("gravity", SMALL).await);
    assert!(first.deviation() > 0.0);
}

#[test]
fn best_puts_imported_totals_in_a_sensible_order() {
    for typical in [0.0, 10.0, 1000.0] {
        let score = |(likes, dislikes)| {
            let totals = [("imported_likes", likes), ("dislikes", dislikes)];
            best(
                &[&totals[..], &[("typical_imported_likes", typical), ("is_untried", 0.0)]]
                    .concat(),
            )
        };
        let votes = [(1000.0, 0.0), (90.0, 10.0), (20.0, 0.0), (200.0, 100.0), (5.0, 50.0)];
        let scores = votes.map(score);
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
    }
}

#[test]
fn no_phrase_and_no_mob_outweighs_real_likes() {
    let proven =
        |more: &[_]| best(&[more, &[("expected_likes", 10.0), ("is_untried", 0.0)]].concat());
    let liked = proven(&[("live_likes", 11.0)]);
    assert!(proven(&[("live_likes", 10.0), ("words.boost", 3.0)]) < liked);
    assert!(proven(&[("live_likes", 10.0), ("suspect_likes", 1e6)]) < liked);
    let untried =
        |more: (&str, f64)| best(&[more, ("typical_imported_likes", 5e4), ("word_count", 9.0)]);
    assert!(untried(("words.boost", 3.0)) < untried(("live_likes", 1.0)));
    let mob =
        ["dislikes", "suspect_dislikes", "reports", "suspect_reports"].map(|name| (name, 1e6));
    assert!(proven(&[&mob[..], &[("live_likes", 11.0)]].concat()) > 0.95 * liked);
}

#[test]
fn best_heeds_each_sign_of_quality_and_stays_positive() {
    let at_rest = best(&[]);
    assert_eq!(best(&[("length", 500.0)]), at_rest);
    assert!(best(&[("words.boost", 1.0)]) > at_rest);
    assert!(best(&[("word_count", 5.0)]) > at_rest);
    for factor in
        ["expected_likes", "dislikes", "reports", "is_duplicate", "similarity", "words.demote"]
    {
        assert!(best(&[(factor, 1.0)]) < at_rest, "{factor}");
    }
    for list in ["words.boost", "words.demote"] {
        for weight in [f64::NEG_INFINITY, f64::MIN, f64::MAX, f64::INFINITY] {
            let score = best(&[(list, weight)]);
            assert!(score > 0.0 && score.is_finite(), "{list} = {weight}");
        }
    }
}
