//! Models of made-up comments.
#![cfg(test)]

use fastrand::Rng;
use upthread_learning::{Counts, Examples, Label, Learned, RemovalModel, learn};

const WORDS: [&str; 12] = [
    "the",
    "train",
    "was",
    "late",
    "again",
    "lovely",
    "view",
    "火车",
    "很",
    "好看",
    "поезд",
    "جميل",
];
const SPAM: [&str; 3] = ["cheap pills", "加微信领红包", "быстрый заработок"];

fn chat(random: &mut Rng) -> String {
    let words: Vec<_> = (0..random.usize(5..12)).map(|_| random.choice(WORDS).unwrap()).collect();
    words.join(" ")
}

/// All the removed come first, as in a file that was sorted by its label.
fn examples(removed: usize, kept: usize) -> Examples {
    let (mut examples, mut random) = (Examples::default(), Rng::with_seed(1));
    for spam in SPAM.iter().cycle().take(removed) {
        examples.add(&format!("{} {spam}", chat(&mut random)), Label::Removed);
    }
    (0..kept).for_each(|_| examples.add(&chat(&mut random), Label::Kept));
    examples
}

fn learned(examples: &Examples) -> Learned {
    learn(examples, |_, _| {}).unwrap()
}

#[test]
fn rare_spam_is_learned_in_any_script() {
    let Learned { model, evaluation } = learned(&examples(60, 6000));
    assert!(evaluation.auc > 0.99 && evaluation.cutoffs[1].recall > 0.9, "{evaluation:?}");
    assert_eq!(evaluation.held_out.removed, 12);
    for spam in SPAM {
        assert!(model.risk(&format!("lovely view {spam}")) > 0.8, "{spam}");
    }
    assert!(model.risk("the train was late 很好看") < 0.1);
    assert_eq!(model.risk(" "), 0.0);
}

#[test]
fn random_labels_are_reported_as_guessing() {
    let (mut examples, mut random) = (Examples::default(), Rng::with_seed(2));
    for _ in 0..1500 {
        let text: String = (0..30).map(|_| random.lowercase()).collect();
        let label = if random.bool() { Label::Removed } else { Label::Kept };
        // A copy must not be on both sides of the split.
        (0..3).for_each(|_| examples.add(&text, label));
    }
    let auc = learned(&examples).evaluation.auc;
    assert!((0.4..0.6).contains(&auc), "{auc}");
}

#[test]
fn copies_and_blanks_do_not_make_up_for_too_few_examples() {
    let mut examples = examples(48, 100);
    for text in ["again", " "].repeat(100) {
        examples.add(text, Label::Removed);
    }
    assert_eq!(learn(&examples, |_, _| {}).err().unwrap().0, Counts { removed: 49, kept: 100 });
}

#[test]
fn one_removal_of_a_common_text_is_outweighed() {
    let mut examples = examples(100, 300);
    examples.add("thanks!", Label::Removed);
    (0..200).for_each(|_| examples.add("thanks!", Label::Kept));
    assert!(learned(&examples).model.risk("thanks!") < 0.2);
}

#[test]
fn progress_rises_to_its_total() {
    let mut last = (0, 0);
    let progress = |done, total| {
        assert!(done > last.0);
        last = (done, total);
    };
    learn(&examples(50, 60), progress).unwrap();
    assert!(last.0 > 0 && last.0 == last.1);
}

#[test]
fn a_file_is_small_holds_no_text_and_reads_back_the_same() {
    let model = learned(&examples(100, 100)).model;
    let file = model.to_string();
    assert!(file.len() < 180_000 && file.is_ascii() && !file.contains("cheap"));
    assert_eq!(RemovalModel::parse(&file).unwrap(), model);
    assert_eq!(learned(&examples(100, 100)).model.version(), model.version());
    assert_ne!(learned(&examples(100, 101)).model.version(), model.version());
}

#[test]
fn a_damaged_or_later_file_is_refused() {
    let file = learned(&examples(50, 60)).model.to_string();
    let without_line = |number| {
        let lines = file.lines().enumerate().filter(|(at, _)| *at != number);
        lines.flat_map(|(_, line)| [line, "\n"]).collect::<String>()
    };
    for (bad, cause) in [
        (String::new(), "not a model"),
        (file[..file.len() / 2].to_owned(), "not a model"),
        (without_line(100), "damaged"),
        (format!("scale = nan\n{}", without_line(3)), "damaged"),
        (file.replace("format = 1", "format = 2"), "not 2"),
    ] {
        let error = RemovalModel::parse(&bad).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// If this fails, models that users have saved would give other risks.
#[test]
fn format_1_keeps_its_meaning() {
    let weights = "AQL/fYCr".repeat(21_845) + "AAA=";
    let file = format!(
        "format = 1\ntexts.removed = 1\ntexts.kept = 1\nscale = 0.01\nweights = '{weights}'"
    );
    let risk = RemovalModel::parse(&file).unwrap().risk("the 火车 was late");
    assert!((risk - 0.065_718).abs() < 1e-5, "{risk}");
}
