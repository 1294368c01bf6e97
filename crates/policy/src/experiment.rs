//! Splits readers between arms, exactly as GrowthBook's hash version 2 does.

use std::ops::Range;

use roaring::RoaringBitmap;
use upthread_domain::experiment::Design;

use crate::arms::{Known, Ranking, parse_arms, parse_sides};
use crate::document::{Field, each, optional};
use crate::error::Fault;
use crate::strategy::{Strategy, StrategyId};

pub(crate) const BUCKETS: u16 = 10_000;

/// The key is part of every serving id, so its length is limited.
const MAX_KEY_BYTES: usize = 256;

/// A reader's place in an experiment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The experiment's key.
    pub experiment: String,
    /// Counted from 0, in the order written.
    pub arm: usize,
    /// From 0 to 9,999.
    pub bucket: u16,
    /// With interleaving: the strategy whose picks alternate with those of the reader's own.
    pub rival: Option<String>,
}

/// An experiment as `traffic.toml` has it.
#[derive(Clone, Debug)]
pub struct Plan {
    pub key: String,
    pub coverage: f64,
    /// The channels that it runs on. Empty means all.
    pub channels: Vec<String>,
    pub design: Design,
}

#[derive(Clone, Debug)]
pub(crate) struct Experiment {
    pub key: String,
    pub seed: String,
    /// The channels that it runs on. `None` means all.
    pub channels: Option<Vec<String>>,
    coverage: f64,
    rankings: Vec<Ranking>,
    weights: Vec<f64>,
    rival: Option<String>,
    /// Each arm's part of 0..1. With interleaving, the first has all the readers.
    ranges: Vec<Range<f64>>,
    /// Whether it leaves no reader to later experiments.
    pub enrols_all: bool,
}

impl Experiment {
    /// `keys` are those of the experiments before it, and it adds its own.
    pub fn parse(
        table: Field<'_>,
        known: Known<'_>,
        keys: &mut Vec<String>,
    ) -> Result<Self, Fault> {
        let [key, kind, seed, coverage, channels, arms] =
            table.fields(["key", "kind", "seed", "coverage", "channels", "arms"])?;
        let key = key.ok_or_else(|| table.lacks("key", r#""hot-vs-best""#));
        let key = table.note(key.and_then(|field| parse_key(field, keys)));
        let seed = optional(seed, |field| field.filled());
        let coverage = optional(coverage, |field| field.share()).unwrap_or(1.0);
        let channels = optional(channels, parse_channels);
        let interleaved =
            kind.map_or(Ok(false), |field| field.choice(&[("ab", false), ("interleaving", true)]))?;
        let arms =
            arms.ok_or_else(|| table.lacks("arms", r#"[{ strategy = "hot", weight = 1 }]"#))?;
        let (rankings, weights) =
            if interleaved { parse_sides(arms, known)? } else { parse_arms(arms, known)? };
        let key = key?;
        let seed = seed.unwrap_or(key);
        let rival = rankings.last().filter(|_| interleaved).and_then(Ranking::strategy);
        let rival = rival.map(|rival| known.strategies[rival.0].to_owned());

        let ranges = ranges(if interleaved { &[1.0] } else { &weights }, coverage);
        let enrols_all = (0..BUCKETS).all(|bucket| arm_of(&ranges, bucket).is_some());
        let (key, seed) = (key.to_owned(), seed.to_owned());
        Ok(Self { key, seed, channels, coverage, rankings, weights, rival, ranges, enrols_all })
    }

    pub fn plan<'a>(&self, resolve: impl Fn(StrategyId) -> &'a Strategy) -> Plan {
        let arms = self.rankings.iter().zip(&self.weights);
        let arms = arms.map(|(ranking, weight)| ranking.arm(*weight, &resolve)).collect();
        Plan {
            key: self.key.clone(),
            coverage: self.coverage,
            channels: self.channels.clone().unwrap_or_default(),
            design: Design {
                seed: self.seed.clone(),
                interleaved: self.rival.is_some(),
                of_hot_lists: self.board().is_some(),
                arms,
            },
        }
    }

    /// The board whose readers it splits, which is its control. `None` if it compares strategies.
    pub fn board(&self) -> Option<&str> {
        self.rankings.first()?.hot_list()
    }

    /// The names of its arms, if they are hot lists.
    pub fn hot_lists(&self) -> impl Iterator<Item = &str> {
        self.rankings.iter().filter_map(Ranking::hot_list)
    }

    pub fn runs_on(&self, channel: &str) -> bool {
        self.channels.as_ref().is_none_or(|channels| channels.iter().any(|name| name == channel))
    }

    pub fn enrol(&self, reader: &str) -> Option<(&Ranking, Assignment)> {
        if reader.is_empty() {
            return None;
        }
        let bucket = bucket(&self.seed, reader);
        let arm = arm_of(&self.ranges, bucket)?;
        let (experiment, rival) = (self.key.clone(), self.rival.clone());
        Some((self.rankings.get(arm)?, Assignment { experiment, arm, bucket, rival }))
    }

    /// The buckets that each arm takes.
    pub fn buckets(&self) -> Vec<RoaringBitmap> {
        let mut arms = vec![RoaringBitmap::new(); self.ranges.len()];
        for bucket in 0..BUCKETS {
            if let Some(arm) = arm_of(&self.ranges, bucket) {
                arms[arm].insert(bucket.into());
            }
        }
        arms
    }

    /// The strategies of the arms that have a share of readers.
    pub fn in_use(&self) -> impl Iterator<Item = StrategyId> {
        let arms = self.rankings.iter().zip(self.ranges.iter().cycle());
        arms.filter(|(_, range)| !range.is_empty()).filter_map(|(ranking, _)| ranking.strategy())
    }
}

fn parse_key<'a>(field: Field<'a>, keys: &mut Vec<String>) -> Result<&'a str, Fault> {
    let key = field.filled()?;
    if key.len() > MAX_KEY_BYTES {
        return Err(field.expected(format!("at most {MAX_KEY_BYTES} bytes")));
    }
    if keys.iter().any(|earlier| earlier == key) {
        return Err(field.refuse(format!("two experiments have the key `{key}`; rename one")));
    }
    keys.push(key.to_owned());
    Ok(key)
}

fn parse_channels(list: Field<'_>) -> Result<Vec<String>, Fault> {
    let channels = list.items()?;
    if channels.is_empty() {
        return Err(list.refuse(
            "`channels` is empty; remove it to run on all channels, or pause with `coverage = 0`",
        ));
    }
    each(channels, |channel| channel.text().map(str::to_owned))
}

/// An arm starts where it would at full coverage, so raising the coverage moves nobody.
fn ranges(weights: &[f64], coverage: f64) -> Vec<Range<f64>> {
    let mut start = 0.0;
    let range = |weight: &f64| {
        let range = start..start + coverage * weight;
        start += weight;
        range
    };
    weights.iter().map(range).collect()
}

fn arm_of(ranges: &[Range<f64>], bucket: u16) -> Option<usize> {
    let point = f64::from(bucket) / f64::from(BUCKETS);
    ranges.iter().position(|range| range.contains(&point))
}

fn bucket(seed: &str, reader: &str) -> u16 {
    let inner = fnv(seed.encode_utf16().chain(reader.encode_utf16()));
    (fnv(inner.to_string().encode_utf16()) % u32::from(BUCKETS)) as u16
}

/// 32-bit FNV-1a, but over UTF-16 code units, as JavaScript sees a string.
fn fnv(units: impl Iterator<Item = u16>) -> u32 {
    units.fold(0x811c_9dc5, |hash, unit| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use serde_json::{Value, from_value};

    use super::*;
    use crate::document::Document;

    fn ranges_in(list: &Value) -> Vec<Range<f64>> {
        let pairs: Vec<(f64, f64)> = from_value(list.clone()).unwrap();
        pairs.into_iter().map(|(start, end)| start..end).collect()
    }

    fn bucket_at(point: &Value) -> u16 {
        (point.as_f64().unwrap() * f64::from(BUCKETS)).round() as u16
    }

    fn parse(coverage: f64, weights: &[f64]) -> Option<Experiment> {
        let arm = |weight| format!("{{ strategy = 'a', weight = {weight} }},");
        let arms: String = weights.iter().map(arm).collect();
        let text = format!("key = 'e'\ncoverage = {coverage}\narms = [{arms}]");
        let known = Known { strategies: &["a"], boards: None };
        let parse = |table: Field<'_>| Experiment::parse(table, known, &mut Vec::new());
        Document::read("traffic.toml", &text, &mut Vec::new(), parse)
    }

    #[test]
    #[ignore = "needs UPTHREAD_REAL_DATA"]
    fn real_data_buckets_ranges_and_arms_match_growthbook() {
        let folder = env::var_os("UPTHREAD_REAL_DATA").expect("UPTHREAD_REAL_DATA is not set");
        let text = fs::read_to_string(Path::new(&folder).join("growthbook-cases.json")).unwrap();
        let file: Value = serde_json::from_str(&text).unwrap();
        let cases = |name: &str| file[name].as_array().filter(|list| !list.is_empty()).unwrap();

        let hashes: Vec<_> = cases("hash").iter().filter(|case| case[2] == 2).collect();
        assert!(!hashes.is_empty());
        for case in hashes {
            let got = bucket(case[0].as_str().unwrap(), case[1].as_str().unwrap());
            assert_eq!(got, bucket_at(&case[3]), "{case}");
        }

        // GrowthBook quietly repairs these settings, and a policy refuses them.
        let refused =
            ["negative coverage", "coverage above 1", "weights sum below 1", "weights sum above 1"];
        for case in cases("getBucketRange") {
            let (arms, coverage, weights): (usize, f64, Option<Vec<f64>>) =
                from_value(case[1].clone()).unwrap();
            // An arm here has its own weight, so a list of the wrong length can't be written.
            let weights = weights.filter(|weights| weights.len() == arms);
            let parsed = parse(coverage, &weights.unwrap_or(vec![1.0 / arms as f64; arms]));
            assert_eq!(parsed.is_none(), refused.iter().any(|name| case[0] == *name), "{case}");
            let Some(experiment) = parsed else { continue };
            let wanted = ranges_in(&case[2]);
            assert_eq!(experiment.ranges.len(), wanted.len(), "{case}");
            for (got, wanted) in experiment.ranges.iter().zip(wanted) {
                let error = (got.start - wanted.start).abs() + (got.end - wanted.end).abs();
                assert!(error < 1e-12, "{case} gave {got:?}");
            }
        }

        for case in cases("chooseVariation") {
            let arm = arm_of(&ranges_in(&case[2]), bucket_at(&case[1]));
            assert_eq!(arm.map_or(-1, |arm| arm as i64), case[3], "{case}");
        }
    }
}
