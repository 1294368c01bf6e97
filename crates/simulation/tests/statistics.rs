//! What a report's verdict is worth, on simulated readers.

#![cfg(test)]

use std::path::Path;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};
use upthread_domain::experiment::metric::LIKES;
use upthread_experiment::{ALPHA, Estimate};
use upthread_policy::{Policy, PolicyFiles};
use upthread_simulation::{Method, Outcome, Replay, Scenario, Simulator};

const SCENARIO: Scenario = Scenario { comments: 60, readers: 3000, ..Scenario::DEFAULT };
const LOOKS: u32 = 20;

async fn readers(names: [&str; 2], method: Method) -> Vec<Outcome> {
    let files =
        PolicyFiles::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../formulas")).unwrap();
    let policy = Policy::compile(&files, &upthread_scoring::vocabulary()).unwrap();
    let sides = names.map(|name| policy.strategy(name).unwrap().clone());
    Simulator::default().outcomes(&sides, method, SCENARIO, 1).await.unwrap()
}

/// For each check, in how many runs it held at any of the looks.
fn runs_where<const N: usize>(
    runs: u64,
    method: Method,
    draw: impl Fn(&mut Random) -> Outcome,
    checks: impl Fn(&Replay) -> [bool; N],
) -> [u32; N] {
    let mut counts = [0; N];
    for run in 0..runs {
        let (mut replay, mut random, mut held) =
            (Replay::new(method), Random::seed_from_u64(run), [false; N]);
        for _ in 0..LOOKS {
            (0..400).for_each(|_| replay.add(draw(&mut random)));
            held.iter_mut().zip(checks(&replay)).for_each(|(held, holds)| *held |= holds);
        }
        counts.iter_mut().zip(held).for_each(|(count, held)| *count += u32::from(held));
    }
    counts
}

fn one_of(readers: &[Outcome], random: &mut Random) -> Outcome {
    readers[random.random_range(0..readers.len())]
}

fn lift(replay: &Replay) -> Estimate {
    Estimate::lift(replay.totals.sample(LIKES, 0), replay.totals.sample(LIKES, 1)).unwrap()
}

#[tokio::test]
async fn at_most_one_a_a_test_in_twenty_ever_names_a_winner() {
    let readers = readers(["best", "best"], Method::Split).await;
    let draw = |random: &mut Random| Outcome {
        arm: random.random_range(0..2),
        ..one_of(&readers, random)
    };
    let [named, by_plain_interval] = runs_where(500, Method::Split, draw, |replay| {
        let plain = lift(replay).single_look(ALPHA);
        [replay.winner().is_some(), plain.low > 0.0 || plain.high < 0.0]
    });
    println!("false winners in 500: {named}, and {by_plain_interval} by the single-look interval");
    assert!(named <= 25 && by_plain_interval > 75);
}

#[tokio::test]
async fn at_most_one_even_interleaving_in_twenty_ever_names_a_winner() {
    // Two equal strategies would get no credit at all, so these are real credits with the sides shuffled.
    let readers = readers(["top", "best"], Method::Interleaving).await;
    let draw = |random: &mut Random| {
        let mut reader = one_of(&readers, random);
        reader.likes.rotate_left(random.random_range(0..2));
        reader
    };
    let [named] = runs_where(500, Method::Interleaving, draw, |replay| [replay.winner().is_some()]);
    println!("false winners in 500: {named}");
    assert!(named <= 25);
}

#[tokio::test]
async fn a_planted_lift_is_found_and_stays_within_the_interval() {
    const PLANTED: f64 = 0.25;
    let readers = readers(["best", "best"], Method::Split).await;
    let draw = |random: &mut Random| {
        let (arm, likes) =
            (random.random_range(0..2), one_of(&readers, random).likes.iter().sum::<u32>());
        let more = (0..likes).filter(|_| arm == 1 && random.random_bool(PLANTED)).count() as u32;
        Outcome { arm, likes: [likes, more] }
    };
    let [found, wrong, missed] = runs_where(100, Method::Split, draw, |replay| {
        let interval = lift(replay).any_time(ALPHA);
        [
            replay.winner() == Some(1),
            replay.winner() == Some(0),
            !(interval.low..=interval.high).contains(&PLANTED),
        ]
    });
    println!("of 100: found in {found}, wrong in {wrong}, outside the interval in {missed}");
    assert!(found >= 90 && wrong == 0 && missed <= 5);
}

#[tokio::test]
async fn interleaving_credits_the_better_strategy() {
    let mut replay = Replay::new(Method::Interleaving);
    readers(["newest", "best"], Method::Interleaving)
        .await
        .into_iter()
        .for_each(|reader| replay.add(reader));
    assert_eq!(replay.winner(), Some(1));
}
