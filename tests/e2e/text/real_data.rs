//! What the reading of texts changes on public comments. `docs/evidence.md` has the figures.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs::File,
    io::{BufRead, BufReader, Read},
};

use flate2::read::GzDecoder;
use upthread_text::{Sketch, fold_case, is_in_word, normalise};

use super::values;
use crate::{harness::*, real_data::path};

struct Sample {
    topic: String,
    text: String,
    /// Its publishers labelled it as no spam.
    is_ham: bool,
}

fn open(name: &str) -> Box<dyn Read> {
    let file = File::open(path(name)).unwrap();
    if name.ends_with(".gz") { Box::new(GzDecoder::new(file)) } else { Box::new(file) }
}

fn table(name: &str, column: &str) -> Vec<Sample> {
    let sample = |row: HashMap<String, String>| Sample {
        topic: row.get("VIDEO").map_or(name, String::as_str).into(),
        text: row[column].clone(),
        is_ham: row.get("CLASS").is_some_and(|class| class == "0"),
    };
    csv::Reader::from_reader(open(name)).deserialize().map(|row| sample(row.unwrap())).collect()
}

fn reddit() -> Vec<Sample> {
    let rows = BufReader::new(open("reddit/pushshift.jsonl.gz")).lines().map(|line| {
        let row: serde_json::Value = serde_json::from_str(&line.unwrap()).unwrap();
        let [topic, text] = ["link_id", "body"].map(|name| row[name].as_str().unwrap().to_owned());
        Sample { topic, text, is_ham: false }
    });
    rows.filter(|row| row.text != "[deleted]").collect()
}

/// The pairs of English words and triples of Chinese characters that a text holds as it is typed.
fn plain_phrases(text: &str) -> BTreeSet<String> {
    let folded = fold_case(text);
    let words: Vec<_> = folded.split_inclusive(|c| !is_in_word(c, true)).collect();
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase());
    let pairs = words.windows(2).filter_map(|pair| {
        let first = pair[0].strip_suffix(' ')?;
        let second = pair[1].trim_end_matches(|c| !is_in_word(c, true));
        (is_word(first) && is_word(second)).then(|| format!("{first} {second}"))
    });
    let characters: Vec<_> = folded.chars().collect();
    let triples = characters.windows(3).filter(|all| all.iter().all(|c| ('一'..='鿿').contains(c)));
    pairs.chain(triples.map(String::from_iter)).collect()
}

/// A site with the samples, in their order, whose `words.common` is their 1,000 commonest phrases.
struct Trial {
    site: Site,
    samples: Vec<Sample>,
    common: BTreeSet<String>,
}

impl Trial {
    async fn new(samples: Vec<Sample>) -> Self {
        let mut counts = BTreeMap::<_, u32>::new();
        for phrase in samples.iter().flat_map(|sample| plain_phrases(&sample.text)) {
            *counts.entry(phrase).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let common: Vec<_> = counts.into_iter().take(1000).map(|(phrase, _)| phrase).collect();

        let site = Site::start(SetUp::Embedded).await;
        site.edit("words/common.txt", &common.join("\n")).await;
        let events = (0..).zip(&samples).map(|(number, Sample { topic, text, .. })| {
            post(&number.to_string()).saying(text).in_topic(topic).at(number + 1)
        });
        for part in events.collect::<Vec<_>>().chunks(1000) {
            site.publish(part.to_vec()).await;
        }
        Self { site, samples, common: common.into_iter().collect() }
    }

    /// One for each sample.
    async fn values(&self, formula: &str) -> Vec<f64> {
        self.site.set_score("s", formula).await;
        let mut all = vec![0.0; self.samples.len()];
        for topic in BTreeSet::from_iter(self.samples.iter().map(|sample| &sample.topic)) {
            for (id, value) in values(&self.site, topic).await {
                all[id.parse::<usize>().unwrap()] = value;
            }
        }
        all
    }

    /// The comments that the built-in list demotes, and how many of them hold no phrase as typed.
    async fn demoted(&self) -> [usize; 2] {
        let list = std::fs::read_to_string(self.site.path("formulas/words/demote.txt")).unwrap();
        let phrases = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let phrases: Vec<_> = phrases.filter_map(|line| line.split('\t').next()).collect();
        let (mut all, mut new) = (0, 0);
        for (sample, weight) in self.samples.iter().zip(self.values("words.demote").await) {
            let text = fold_case(&sample.text);
            assert!(weight == 0.0 || !sample.is_ham, "{text}");
            all += usize::from(weight > 0.0);
            new += usize::from(weight > 0.0 && !phrases.iter().any(|phrase| text.contains(phrase)));
        }
        [all, new]
    }

    /// The matches of common phrases as typed, those that reading adds, and those that it loses.
    async fn matches(&self) -> [usize; 3] {
        let (mut typed, mut added, mut lost) = (0, 0, 0);
        for (sample, found) in self.samples.iter().zip(self.values("words.common").await) {
            let plain = plain_phrases(&sample.text).intersection(&self.common).count();
            typed += plain;
            added += (found as usize).saturating_sub(plain);
            lost += plain.saturating_sub(found as usize);
        }
        [typed, added, lost]
    }

    /// The duplicates, and how many of them differ from every earlier text by more than case and spacing.
    async fn duplicates(&self) -> [usize; 2] {
        let (mut seen, mut all, mut new) = (HashSet::new(), 0, 0);
        for (sample, flag) in self.samples.iter().zip(self.values("is_duplicate").await) {
            let is_first = seen.insert(fold_case(&sample.text));
            all += usize::from(flag == 1.0);
            new += usize::from(flag == 1.0 && is_first);
        }
        [all, new]
    }

    /// Of the comments that are no duplicates, those with a similarity over 0.5. Then those that
    /// comparing every pair puts at 0.7 or more, and how many of them the server does.
    async fn similar(&self) -> [usize; 3] {
        let found = self.values("if(is_duplicate, -1, similarity)").await;
        let (mut earlier, mut close, mut caught) = (HashMap::<_, Vec<Sketch>>::new(), 0, 0);
        for (Sample { topic, text, .. }, found) in self.samples.iter().zip(&found) {
            let (sketch, earlier) =
                (Sketch::of(text, &normalise(text)), earlier.entry(topic).or_default());
            if *found >= 0.0 && earlier.iter().any(|other| sketch.similarity(other) >= 0.7) {
                close += 1;
                caught += usize::from(*found >= 0.7);
            }
            earlier.push(sketch);
        }
        [found.iter().filter(|found| **found > 0.5).count(), close, caught]
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs UPTHREAD_REAL_DATA"]
async fn innocent_text_stays_innocent_and_near_copies_are_found() {
    for (name, samples, most_similar) in [
        ("YouTube", table("youtube-spam.csv", "CONTENT"), 0.1),
        ("Reddit", reddit(), 0.01),
        ("Bilibili", table("bilibili.csv", "内容"), 0.07),
        ("COLD", table("cold-train.csv.gz", "TEXT").into_iter().take(5000).collect(), 0.02),
    ] {
        let count = samples.len();
        let trial = Trial::new(samples).await;
        let [demoted, newly_demoted] = trial.demoted().await;
        let [typed, added, lost] = trial.matches().await;
        let [duplicates, new_duplicates] = trial.duplicates().await;
        let [similar, close, caught] = trial.similar().await;
        println!(
            "{name}: {count} comments; demoted {demoted}, {newly_demoted} new; \
             matches {typed} +{added} -{lost}; duplicates {duplicates}, {new_duplicates} new; \
             similar {similar}; close {close}, caught {caught}"
        );
        assert!(name == "YouTube" || newly_demoted == 0);
        assert!(added * 50 < typed && lost * 500 < typed);
        assert!(new_duplicates * 20 < count);
        assert!((similar as f64) < most_similar * count as f64 && caught * 10 >= close * 8);
    }
}
