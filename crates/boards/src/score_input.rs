//! What a topic's score on a hot list is worked out from. The worker and explanations both use
//! this, so they can't disagree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::ToSpan;
use upthread_api::Result;
use upthread_domain::{
    Time, Topic, TopicId,
    calendar::{Calendar, Period, Schedule, Unit},
};
use upthread_formula::Formula;
use upthread_policy::boards::{Board, Ranks};

use crate::{ALL_TIME, Activity, ActivityRange, BoardStore, Total, visitors::Visitors};

/// One topic, on one board, in one period.
pub struct ScoreInput<'a> {
    pub topic: Topic,
    pub board: &'a Board,
    pub period: Period,
    /// Its first view, like, comment or award. Loaded only if no event says when it was published.
    pub first_sign: Option<Time>,
    activity: Activity,
    /// The likes, dislikes, comments and awards that the board reads, by factor.
    counts: BTreeMap<&'a str, u64>,
}

impl<'a> ScoreInput<'a> {
    /// Leaves out purged topics.
    pub async fn load(
        store: &BoardStore,
        calendar: &Calendar,
        wanted: Vec<(TopicId, &'a Board, Period)>,
    ) -> Result<Vec<Self>> {
        let ids: BTreeSet<_> = wanted.iter().map(|(id, ..)| id.clone()).collect();
        let topics = store.facts.topics(&Vec::from_iter(ids)).await?.into_iter();
        let topics: HashMap<_, _> = topics.map(|topic| (topic.id.clone(), topic)).collect();
        let mut inputs = Vec::with_capacity(wanted.len());
        for (id, board, period) in wanted {
            let topic = topics.get(&id).cloned().unwrap_or_else(|| Topic::unknown(id));
            if !topic.is_purged {
                let (activity, counts) = Default::default();
                inputs.push(Self { topic, board, period, first_sign: None, activity, counts });
            }
        }
        read_activity(store, &mut inputs).await?;
        read_counts(store, calendar, &mut inputs).await?;
        read_first_signs(store, &mut inputs).await?;
        Ok(inputs)
    }

    /// The time that its score fades from. `None` if it has no part in the period.
    pub fn published(&self) -> Option<Time> {
        let topic = &self.topic;
        let dates = [Some(topic.published), self.first_sign, Some(topic.votes.tally.at)];
        let began = dates.into_iter().flatten().find(|time| time.has_happened());
        began.filter(|_| self.is_active()).map(|at| topic.first_visible(at))
    }

    /// `None` if it has no part in the period, or is not eligible.
    pub fn total(&self) -> Option<Total> {
        let Ranks::Topics { score, only_if } = &self.board.ranks else { return None };
        let (at, holds) = (self.published()?, only_if.as_ref().map(|formula| self.value(formula)));
        let is_eligible = holds.is_none_or(|holds| holds != 0.0 && !holds.is_nan());
        is_eligible.then(|| Total { score: self.value(score), at })
    }

    /// The value of one of the board's formulas.
    pub fn value(&self, formula: &Formula) -> f64 {
        formula.at_rest_with(|factor| self.factor(factor))
    }

    /// The value of a factor that the board reads.
    pub fn factor(&self, factor: &str) -> Option<f64> {
        let Activity { views, visitors, dwell_millis, dwells, .. } = self.activity;
        match factor {
            "views" => Some(views as f64),
            "visitors" => Some(visitors as f64),
            "dwell_seconds" => Some(dwell_millis as f64 / 1000.0 / dwells.max(1) as f64),
            _ => factor
                .strip_prefix("topic.")
                .map(|name| self.topic.signals.get(name))
                .or_else(|| Some(*self.counts.get(factor)? as f64)),
        }
    }

    fn range(&self) -> ActivityRange<'_> {
        let Period { label, start, end } = &self.period;
        let (unit, first, last) = match &self.board.schedule {
            Schedule::All => (ALL_TIME, label.clone(), label.clone()),
            Schedule::Every(unit) => (unit.name(), label.clone(), label.clone()),
            Schedule::Seasons(_) => (
                Unit::Day.name(),
                Unit::Day.at(*start).label,
                Unit::Day.at(end.saturating_sub(1.day())).label,
            ),
            Schedule::Window(_) => {
                (Unit::Hour.name(), Unit::Hour.at(*start).label, Unit::Hour.at(*end).label)
            }
        };
        (&self.topic.id, unit, first, last)
    }

    /// Whether anything happened in the period. Without this, every topic would be in every one.
    fn is_active(&self) -> bool {
        self.board.schedule == Schedule::All
            || self.activity.first.has_happened()
            || self.counts.values().any(|count| *count > 0)
    }
}

async fn read_activity(store: &BoardStore, inputs: &mut [ScoreInput<'_>]) -> Result<()> {
    let ranges: Vec<_> = inputs.iter().map(ScoreInput::range).collect();
    let merges = |at: usize| {
        ranges[at].2 != ranges[at].3
            && inputs[at].board.topic_factors().any(|factor| factor == "visitors")
    };
    let mut sums: Vec<_> = (0..ranges.len())
        .map(|at| (Activity::default(), merges(at).then(Visitors::default)))
        .collect();
    let add = |at: usize, _, part: Activity| {
        let (sum, visitors) = &mut sums[at];
        sum.add(&part);
        sum.visitors = part.visitors;
        if let Some(all) = visitors {
            all.merge(Visitors::from_bytes(part.sketch));
        }
    };
    store.activity(&ranges, merges, add).await?;
    for (input, (sum, visitors)) in inputs.iter_mut().zip(sums) {
        input.activity =
            Activity { visitors: visitors.map_or(sum.visitors, |all| all.count()), ..sum };
    }
    Ok(())
}

async fn read_counts(
    store: &BoardStore,
    calendar: &Calendar,
    inputs: &mut [ScoreInput<'_>],
) -> Result<()> {
    let (mut wanted, mut places) = (Vec::new(), Vec::new());
    for (at, ScoreInput { topic, board, period, counts, .. }) in inputs.iter_mut().enumerate() {
        let times = calendar.times(period);
        let tally = topic.votes.tally;
        let tally = if times.contains(&tally.at) { tally.value } else { Default::default() };
        for factor in BTreeSet::from_iter(board.topic_factors()) {
            // For all time, the topic's own row has counted them already.
            let (tallied, in_all) = match factor {
                "likes" => (tally.likes, Some(topic.votes.likes())),
                "dislikes" => (tally.dislikes, Some(topic.votes.dislikes())),
                "comments" => (0, Some(topic.comment_count)),
                _ if factor.starts_with("action.") => (0, None),
                _ => continue,
            };
            let in_all = in_all.filter(|_| board.schedule == Schedule::All);
            counts.insert(factor, in_all.unwrap_or(tallied).into());
            if in_all.is_none() {
                wanted.push((&topic.id, factor, times.clone()));
                places.push((at, factor));
            }
        }
    }
    let counts = store.count_actions(&wanted).await?;
    for ((at, factor), count) in places.into_iter().zip(counts) {
        *inputs[at].counts.entry(factor).or_default() += count;
    }
    Ok(())
}

async fn read_first_signs(store: &BoardStore, inputs: &mut [ScoreInput<'_>]) -> Result<()> {
    let undated = inputs.iter().filter(|input| !input.topic.published.has_happened());
    let undated: BTreeSet<_> = undated.map(|input| &input.topic.id).collect();
    let signs: HashMap<_, _> =
        store.first_signs(&Vec::from_iter(undated)).await?.into_iter().collect();
    for input in inputs {
        input.first_sign = signs.get(&input.topic.id).copied();
    }
    Ok(())
}
