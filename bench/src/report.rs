//! The results: on stderr as they come, and at the end as Markdown or JSON.

use std::{fs, thread};

use serde::Serialize;

use crate::options::Options;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Our figure divided by the baseline's is at least this.
    AtLeast(f64),
    /// Our figure divided by the baseline's is at most this.
    AtMost(f64),
    /// The baseline takes at least this many times as long.
    Faster(f64),
    /// Our figure, in its own unit, is at most this.
    Limit(f64),
}

#[derive(Default, Serialize)]
struct Line {
    row: String,
    work: String,
    unit: &'static str,
    ours: f64,
    against: &'static str,
    baseline: Option<f64>,
    ratio: Option<f64>,
    target: Option<Target>,
    met: Option<bool>,
}

#[derive(Serialize)]
pub struct Report {
    /// The name of the row that is being measured.
    #[serde(skip)]
    pub row: String,
    hardware: String,
    scale: f64,
    seconds: f64,
    rounds: u16,
    results: Vec<Line>,
    /// The server's peak memory in each phase, in MB.
    peak_memory: Vec<(String, f64)>,
}

impl Report {
    pub fn new(options: &Options, versions: &str) -> Self {
        let Options { scale, seconds, rounds, .. } = *options;
        let (row, hardware) = (String::new(), format!("{}; {versions}", hardware()));
        Self { row, hardware, scale, seconds, rounds, results: vec![], peak_memory: vec![] }
    }

    pub fn compare(
        &mut self,
        work: impl Into<String>,
        [ours, baseline]: [f64; 2],
        unit: &'static str,
        against: &'static str,
        target: Option<Target>,
    ) {
        let inverse = matches!(target, Some(Target::Faster(_)));
        let ratio = Some(if inverse { baseline / ours } else { ours / baseline });
        let line = self.line(work.into(), ours, unit);
        self.add(Line { against, baseline: Some(baseline), ratio, target, ..line });
    }

    pub fn limit(&mut self, work: impl Into<String>, ours: f64, unit: &'static str, most: f64) {
        self.add(Line { target: Some(Target::Limit(most)), ..self.line(work.into(), ours, unit) });
    }

    pub fn figure(&mut self, work: impl Into<String>, ours: f64, unit: &'static str) {
        self.add(self.line(work.into(), ours, unit));
    }

    pub fn phase(&mut self, name: &str, megabytes: f64) {
        eprintln!("Server's peak memory, {name}: {}", amount(megabytes, "MB"));
        self.peak_memory.push((name.to_owned(), megabytes));
    }

    pub fn highest_peak(&self) -> f64 {
        self.peak_memory.iter().map(|(_, peak)| *peak).fold(0.0, f64::max)
    }

    pub fn markdown(&self) -> String {
        let lines = |targeted: bool| -> String {
            let lines = self.results.iter().filter(|line| line.target.is_some() == targeted);
            lines.map(|line| line.markdown() + "\n").collect()
        };
        let phase =
            |(name, peak): &(String, f64)| format!("| {name} | {} |\n", amount(*peak, "MB"));
        let phases: String = self.peak_memory.iter().map(phase).collect();
        let (targeted, others) = (lines(true), lines(false));
        let Self { hardware, scale, seconds, rounds, .. } = self;
        format!(
            "| Work | Upthread | Baseline | Ratio | Target | Result |\n|---|---|---|---|---|---|\n\
             {targeted}\n\
             | Also measured | Figure | Baseline | Ratio |\n|---|---|---|---|\n{others}\n\
             | Phase | Server's peak memory |\n|---|---|\n{phases}\n\
             {hardware}. Scale {scale}; medians of {rounds} rounds of {seconds} s."
        )
    }

    fn line(&self, work: String, ours: f64, unit: &'static str) -> Line {
        Line { row: self.row.clone(), work, unit, ours, ..Line::default() }
    }

    fn add(&mut self, mut line: Line) {
        let value = line.ratio.unwrap_or(line.ours);
        line.met = line.target.map(|target| match target {
            Target::AtLeast(least) | Target::Faster(least) => value >= least,
            // A cost that is a difference can come out below zero, and then shows nothing.
            Target::AtMost(most) => value > 0.0 && value <= most,
            Target::Limit(most) => value <= most,
        });
        eprintln!("{}", line.markdown());
        self.results.push(line);
    }
}

impl Line {
    fn markdown(&self) -> String {
        let Self { work, unit, against, .. } = self;
        let baseline = self.baseline.map(|value| format!("{} ({against})", amount(value, unit)));
        let ratio = self.ratio.map(|ratio| amount(ratio, "×"));
        let (baseline, ratio) = (baseline.unwrap_or_default(), ratio.unwrap_or_default());
        let cells = format!("| {work} | {} | {baseline} | {ratio} |", amount(self.ours, unit));
        let target = match self.target {
            None => return cells,
            Some(Target::AtLeast(least) | Target::Faster(least)) => format!("≥ {least}×"),
            Some(Target::AtMost(most)) => format!("≤ {most}×"),
            Some(Target::Limit(most)) => format!("≤ {}", amount(most, unit)),
        };
        format!("{cells} {target} | {} |", if self.met == Some(true) { "met" } else { "missed" })
    }
}

fn amount(value: f64, unit: &str) -> String {
    let decimals = match value.abs() {
        size if size >= 100.0 || size.fract() == 0.0 => 0,
        10.0.. => 1,
        _ => 2,
    };
    let mut text = format!("{value:.decimals$}");
    if value >= 1000.0 {
        (1..text.len()).rev().skip(2).step_by(3).for_each(|place| text.insert(place, ','));
    }
    let space = if unit.starts_with(char::is_alphabetic) { " " } else { "" };
    format!("{text}{space}{unit}")
}

fn hardware() -> String {
    let field = |file, name| {
        let text = fs::read_to_string(file).ok()?;
        let line = text.lines().find(|line| line.starts_with(name))?;
        Some(line.split_once(':')?.1.trim().trim_end_matches(" kB").to_owned())
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let model = field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.to_owned());
    let memory = field("/proc/meminfo", "MemTotal").and_then(|text| text.parse::<f64>().ok());
    let memory = memory.map_or("unknown".into(), |kb| format!("{:.0}", kb / f64::from(1 << 20)));
    format!("{cores} cores of {model} and {memory} GiB, shared by client, server and stores")
}
