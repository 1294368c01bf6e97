//! Labelled public comments, from the folder in `UPTHREAD_REAL_DATA`.
//!
//! Each baseline is the AUC of scikit-learn 1.9's `LogisticRegression(C=10)` on the same split, from
//! 2^18 hashed character 1- to 4-grams and the log of the length.
#![cfg(test)]

use std::{collections::HashMap, env, fs::File, io::Read, path::Path};

use flate2::read::GzDecoder;
use upthread_learning::{Evaluation, Examples, Label, learn};
use upthread_text::normalise;

type Row = HashMap<String, String>;

fn open(name: &str) -> File {
    let folder = env::var("UPTHREAD_REAL_DATA").expect("UPTHREAD_REAL_DATA is not set");
    File::open(Path::new(&folder).join(name)).unwrap()
}

fn rows(file: impl Read) -> Vec<Row> {
    csv::Reader::from_reader(file).deserialize().map(Result::unwrap).collect()
}

/// The AUC on `test` of a model of `training`. The columns hold the text and the label.
fn auc(training: &[&Row], test: &[&Row], [text, label]: [&str; 2]) -> f64 {
    let label = |row: &Row| if row[label] == "1" { Label::Removed } else { Label::Kept };
    let mut examples = Examples::default();
    training.iter().for_each(|row| examples.add(&normalise(&row[text]), label(row)));
    let model = learn(&examples, |_, _| {}).unwrap().model;
    Evaluation::of(test.iter().map(|row| (model.risk(&normalise(&row[text])), label(row), 1.0))).auc
}

#[test]
#[ignore = "needs UPTHREAD_REAL_DATA"]
fn real_data_spam_on_each_video_is_found_as_well_as_by_the_baseline() {
    let rows = rows(open("youtube-spam.csv"));
    for (video, baseline) in
        [("Youtube01", 0.9691), ("Youtube02", 0.9811), ("Youtube03", 0.9730), ("Youtube04", 0.9887)]
    {
        let (test, training): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["VIDEO"] == video);
        let auc = auc(&training, &test, ["CONTENT", "CLASS"]);
        println!("{video}: {auc:.4} against {baseline}");
        assert!(auc >= baseline - 0.01, "{video}");
    }
}

#[test]
#[ignore = "needs UPTHREAD_REAL_DATA"]
fn real_data_abuse_in_chinese_is_found_as_well_as_by_the_baseline() {
    let rows = rows(GzDecoder::new(open("cold-train.csv.gz")));
    let test: Vec<_> = rows.iter().step_by(5).collect();
    let rest: Vec<_> = rows.chunks(5).flat_map(|five| &five[1..]).collect();
    for (count, baseline) in [(500, 0.8734), (6000, 0.9366), (20_580, 0.9545)] {
        let auc = auc(&rest[..count], &test, ["TEXT", "label"]);
        println!("{count} examples: {auc:.4} against {baseline}");
        assert!(auc >= baseline - 0.01, "{count}");
    }
}
