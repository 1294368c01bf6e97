//! Seeded mutation fuzzing, quick enough for every run of the tests.
//!
//! `UPTHREAD_FUZZ_ROUNDS` makes a run longer. It always begins with the same inputs.

use std::{env, thread};

pub use fastrand::Rng;

/// How many accepted mutants are kept, to be mutated further.
const KEPT: usize = 200;
const LONGEST_KEPT: usize = 16 << 10;

/// Calls `check` with mutants of the samples, into which `words` are spliced. It should panic at a
/// fault, and otherwise say whether the input was accepted.
pub fn fuzz(
    default_rounds: usize,
    samples: &[impl AsRef<[u8]>],
    words: &[impl AsRef<[u8]>],
    mut check: impl FnMut(&[u8], &mut Rng) -> bool,
) {
    let rounds = env::var("UPTHREAD_FUZZ_ROUNDS").ok().and_then(|rounds| rounds.parse().ok());
    let rounds = rounds.unwrap_or(default_rounds);
    let (mut random, mut kept, mut accepted) = (Rng::with_seed(1), Vec::<Vec<u8>>::new(), 0);
    for round in 0..rounds {
        let mut input = match random.choice(&kept) {
            Some(mutant) if random.bool() => mutant.clone(),
            _ => pick(samples, &mut random).to_vec(),
        };
        for _ in 0..random.usize(1..4) {
            mutate(&mut input, pick(words, &mut random), &mut random);
        }
        let witness = Witness { round, input: &input };
        if check(witness.input, &mut random) {
            accepted += 1;
            if kept.len() == KEPT {
                kept.swap_remove(random.usize(..KEPT));
            }
            kept.extend((input.len() <= LONGEST_KEPT).then(|| input.clone()));
        }
    }
    println!("{accepted} of {rounds} mutants were accepted");
    assert!(accepted > rounds / 200, "too few get past the first checks to test the rest");
}

fn pick<'a>(all: &'a [impl AsRef<[u8]>], random: &mut Rng) -> &'a [u8] {
    random.choice(all).map_or(&[], AsRef::as_ref)
}

fn mutate(input: &mut Vec<u8>, word: &[u8], random: &mut Rng) {
    let start = random.usize(..=input.len());
    let up_to = |length: usize| start..input.len().min(start + length);
    let some = up_to(random.usize(1..12));
    let (replaced, with) = match random.u32(..16) {
        0..2 => (up_to(1), vec![random.u8(..)]),
        2..4 => {
            (up_to(1), input[up_to(1)].iter().map(|byte| byte ^ (1 << random.u8(..7))).collect())
        }
        4..6 => (some, Vec::new()),
        6..9 => (up_to(0), word.to_vec()),
        9..11 => (up_to(word.len()), word.to_vec()),
        11..13 => (some, word.to_vec()),
        13 => (up_to(0), input[random.usize(..=start)..start].to_vec()),
        14 => (up_to(0), input[some].repeat(1 << random.u32(..9))),
        _ => (up_to(input.len()), Vec::new()),
    };
    input.splice(replaced, with);
}

/// Prints the input that caused a panic.
struct Witness<'a> {
    round: usize,
    input: &'a [u8],
}

impl Drop for Witness<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("in round {}, with b\"{}\"", self.round, self.input.escape_ascii());
        }
    }
}
