//! One list of weighted phrases: a file under `words/`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::OnceLock;

use upthread_text::{fold_case, normalise_phrase, variants};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::error::{Fault, MAX_FAULTS_PER_FILE};
use crate::matcher::Matcher;

const MAX_PHRASE_CHARACTERS: usize = 256;

/// How much of a bad weight an error repeats.
const QUOTED_CHARACTERS: usize = 40;

pub struct WordList {
    /// Changes when, and only when, the normalised phrases or their weights do.
    pub version: u64,
    /// About lines that may not mean what they seem to.
    pub(crate) warnings: Vec<Fault>,
    text_hash: u128,
    /// Normalised and sorted, each with its weight.
    phrases: Vec<(String, f64)>,
    /// Built on first use, since most processes that compile a policy never weigh a text.
    matcher: OnceLock<Matcher>,
}

impl WordList {
    /// `None` if the list has faults, which are added to `all_faults`.
    pub(crate) fn parse(path: &str, text: &str, all_faults: &mut Vec<Fault>) -> Option<Self> {
        let (mut faults, mut warnings) = (Vec::new(), Vec::new());
        let (mut spellings, mut weights) = (HashMap::new(), BTreeMap::<_, f64>::new());
        // Some spreadsheets end their lines with a bare carriage return.
        let lines = text.trim_start_matches('\u{FEFF}').lines().flat_map(|line| line.split('\r'));
        for (number, line) in (1..).zip(lines) {
            let refuse = |message| Fault::new(path, message).on_line(number);
            let line = line.trim_end();
            if faults.len() > MAX_FAULTS_PER_FILE {
                break;
            }
            if line.is_empty() || line == "#" || line.starts_with("# ") {
                continue;
            }
            let parsed = parse_line(line).map_err(|message| faults.push(refuse(message)));
            let Ok((phrase, weight)) = parsed else { continue };
            if warnings.len() < MAX_FAULTS_PER_FILE {
                warnings.extend(doubt(line).map(refuse));
            }
            let (earlier, first) = *spellings.entry(fold_case(phrase)).or_insert((weight, number));
            if earlier != weight {
                faults.push(refuse(format!(
                    "this phrase has the weight {earlier} on line {first} and {weight} on line \
                     {number}; remove one (case, width and spacing make no difference)"
                )));
            }
            // A list may spell a phrase two ways, as 代开 and 代開. The stronger weight counts.
            let kept = weights.entry(normalise_phrase(phrase)).or_insert(weight);
            if (weight.abs(), weight) > (kept.abs(), *kept) {
                *kept = weight;
            }
        }
        if !faults.is_empty() {
            all_faults.extend(faults);
            return None;
        }
        let phrases: Vec<_> =
            weights.into_iter().filter(|(phrase, _)| !phrase.is_empty()).collect();
        let (version, text_hash) = (version(&phrases), xxh3_128(text.as_bytes()));
        Some(Self { version, warnings, text_hash, phrases, matcher: OnceLock::new() })
    }

    pub(crate) fn is_from(&self, text: &str) -> bool {
        self.text_hash == xxh3_128(text.as_bytes())
    }

    /// The summed weight of the distinct phrases in a normalised text. It is always finite.
    ///
    /// The first call builds the automaton, which blocks for a while if the list is long.
    pub fn weigh(&self, normalised_text: &str) -> f64 {
        let phrases = || self.phrases.iter().map(|(phrase, _)| phrase.as_str()).collect::<Vec<_>>();
        let matcher = self.matcher.get_or_init(|| Matcher::new(&phrases()));
        let found: BTreeSet<_> =
            variants(normalised_text).iter().flat_map(|text| matcher.find(text)).collect();
        // Summing in the list's order gives the same bits wherever in the text the phrases stand.
        let found = found.into_iter().filter_map(|at| self.phrases.get(at));
        found.fold(0.0, |sum: f64, (_, weight)| (sum + weight).clamp(f64::MIN, f64::MAX))
    }
}

impl fmt::Debug for WordList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WordList")
            .field("version", &self.version)
            .field("phrases", &self.phrases.len())
            .finish_non_exhaustive()
    }
}

fn parse_line(line: &str) -> Result<(&str, f64), String> {
    let (phrase, weight) = line.split_once('\t').unwrap_or((line, "1"));
    match fold_case(phrase).chars().count() {
        0 => Err("there is no phrase before the tab; start the line with one".to_owned()),
        1..=MAX_PHRASE_CHARACTERS => Ok((phrase, parse_weight(weight.trim())?)),
        length => Err(format!(
            "the phrase has {length} characters, and the limit is {MAX_PHRASE_CHARACTERS}; \
             write one phrase a line"
        )),
    }
}

/// `spam 2` is a valid phrase, as `iphone 15` is, but its author may have meant a weight.
fn doubt(line: &str) -> Option<String> {
    let (_, last) = line.trim_start().rsplit_once(' ').filter(|_| !line.contains('\t'))?;
    parse_weight(last).is_ok().then(|| {
        format!(
            "`{last}` is part of the phrase, which weighs 1; a weight goes after a tab. \
             If that is meant, give it the weight 1"
        )
    })
}

fn parse_weight(text: &str) -> Result<f64, String> {
    match text.parse::<f64>() {
        // Adding 0 turns -0 into 0.
        Ok(weight) if weight.is_finite() => Ok(weight + 0.0),
        _ => Err(format!(
            "`{text:.QUOTED_CHARACTERS$}` is not a weight; after the tab, write a finite number \
             such as `2` or `-1.5`"
        )),
    }
}

fn version(phrases: &[(String, f64)]) -> u64 {
    let mut hash = Xxh3::new();
    for (phrase, weight) in phrases {
        hash.update(phrase.as_bytes());
        // A normalised phrase holds no tab.
        hash.update(b"\t");
        hash.update(&weight.to_le_bytes());
    }
    hash.digest()
}
