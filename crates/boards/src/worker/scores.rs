//! Scores topics, each on one board in one period.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::ToSpan;
use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Time, Topic, TopicId,
    board::{Channel, MemberKind},
    calendar::{Period, Schedule, Unit},
};
use upthread_formula::Formula;
use upthread_policy::boards::{Board, Ranks};

use super::{Step, facts::distinct};
use crate::{
    ALL_TIME, Activity, ActivityRange, BoardTask, BoardTaskKind, Cursor, Entry, ListKey, ScoreKey,
    Total, visitors::Visitors,
};

const SCORES_PER_STEP: u32 = 400;

struct ScoreInput<'a> {
    topic: Topic,
    board: &'a Board,
    period: Period,
    activity: Activity,
    /// The likes, dislikes, comments and awards that the board reads, by factor.
    counts: BTreeMap<&'a str, u64>,
}

impl<'a> Step<'a> {
    pub async fn score_topics(&mut self) -> Result<()> {
        let mut inputs = self.claim_inputs().await?;
        self.read_activity(&mut inputs).await?;
        self.read_counts(&mut inputs).await?;
        let undated = inputs.iter().filter(|input| !input.topic.published.has_happened());
        let undated = distinct(undated.map(|input| &input.topic.id));
        let first_signs: HashMap<_, _> =
            self.store.first_signs(&undated).await?.into_iter().collect();

        let wanted =
            distinct(inputs.iter().map(|one| (one.topic.id.as_str(), Some(&one.period.label))));
        let mut known = HashMap::<_, Vec<_>>::new();
        for entry in self.store.entries(MemberKind::Topics, &wanted).await? {
            let key = (entry.member.clone(), entry.list.board.clone(), entry.list.period.clone());
            known.entry(key).or_default().push(entry);
        }
        let mut redated = BTreeSet::new();
        for input in &inputs {
            let ScoreInput { topic, board, period, .. } = input;
            let first_sign = first_signs.get(&topic.id).copied();
            let dates = [Some(topic.published), first_sign, Some(topic.votes.tally.at)];
            let began = dates.into_iter().flatten().find(|time| time.has_happened());
            let published = began.filter(|_| input.is_active()).map(|at| topic.first_visible(at));
            let total = published.and_then(|at| Some(Total { score: input.score()?, at }));
            // One that is only ineligible gets a row too, so that a change of its signals finds it.
            let channels = published.map(|_| [Channel::default(), topic.channel.value.clone()]);
            let new =
                channels.into_iter().flatten().map(|one| (ListKey::new(board, period, one), total));
            let key = (topic.id.to_string(), board.name.clone(), period.label.clone());
            let old = known.remove(&key).unwrap_or_default();
            if let Some(first) = first_sign {
                let is_first_period = board.schedule != Schedule::All
                    && first >= self.boards.calendar.times(period).start;
                if is_first_period || old.iter().any(|entry| is_misdated(entry, first)) {
                    redated.insert(&topic.id);
                }
            }
            self.replace_entries(MemberKind::Topics, topic.id.as_str(), old, new.collect());

            if published.is_some() && matches!(board.schedule, Schedule::Window(_)) {
                let next_hour =
                    self.boards.calendar.times(&self.boards.calendar.period(Unit::Hour, now())).end;
                let (topic, board) = (topic.id.clone(), board.name.clone());
                let task =
                    BoardTask::Score(ScoreKey { topic, board, period: period.label.clone() });
                self.work.tasks.insert(task, (next_hour, Cursor::default()));
            }
        }
        // An undescribed topic dates from its first sign of life, which a late event may have
        // moved.
        let has_moved = |topic: &TopicId, entry: &Entry| {
            first_signs.get(topic).is_some_and(|first| is_misdated(entry, *first))
        };
        self.rescore(&Vec::from_iter(redated), has_moved).await
    }

    /// Saves what differs. An old entry that has no new one leaves its list.
    pub fn replace_entries(
        &mut self,
        of: MemberKind,
        member: &str,
        old: Vec<Entry>,
        mut new: BTreeMap<ListKey, Option<Total>>,
    ) {
        let bits = |total: Option<Total>| total.map(|total| (total.score.to_bits(), total.at));
        for entry in old {
            if bits(*new.entry(entry.list.clone()).or_default()) == bits(entry.total) {
                new.remove(&entry.list);
            }
        }
        let entry = |(list, total)| Entry { of, member: member.to_owned(), list, total };
        self.work.entries.extend(new.into_iter().map(entry));
    }

    async fn claim_inputs(&mut self) -> Result<Vec<ScoreInput<'a>>> {
        let (boards, mut inputs) = (self.boards, Vec::new());
        for due in self.claim(BoardTaskKind::Score, SCORES_PER_STEP).await? {
            self.finish(&due);
            if let BoardTask::Score(ScoreKey { topic, board, period }) = due.task
                && let Some(board) =
                    boards.named(&board).filter(|board| board.of() == MemberKind::Topics)
                && let Ok(period) = board.schedule.parse(&period, &boards.calendar, now())
                && self.is_open(board, &period, due.at)
            {
                inputs.push(ScoreInput {
                    topic: Topic::unknown(topic),
                    board,
                    period,
                    activity: Activity::default(),
                    counts: BTreeMap::new(),
                });
            }
        }
        let ids = distinct(inputs.iter().map(|input| input.topic.id.clone()));
        let topics = self.store.facts.topics(&ids).await?.into_iter();
        let topics: HashMap<_, _> = topics.map(|topic| (topic.id.clone(), topic)).collect();
        for input in &mut inputs {
            topics.get(&input.topic.id).into_iter().for_each(|topic| input.topic = topic.clone());
        }
        inputs.retain(|input| !input.topic.is_purged);
        Ok(inputs)
    }

    async fn read_activity(&self, inputs: &mut [ScoreInput<'_>]) -> Result<()> {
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
        self.store.activity(&ranges, merges, add).await?;
        for (input, (sum, visitors)) in inputs.iter_mut().zip(sums) {
            input.activity =
                Activity { visitors: visitors.map_or(sum.visitors, |all| all.count()), ..sum };
        }
        Ok(())
    }

    async fn read_counts(&self, inputs: &mut [ScoreInput<'a>]) -> Result<()> {
        let (mut wanted, mut places) = (Vec::new(), Vec::new());
        for (at, ScoreInput { topic, board, period, counts, .. }) in inputs.iter_mut().enumerate() {
            let times = self.boards.calendar.times(period);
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
        let counts = self.store.count_actions(&wanted).await?;
        for ((at, factor), count) in places.into_iter().zip(counts) {
            *inputs[at].counts.entry(factor).or_default() += count;
        }
        Ok(())
    }
}

fn is_misdated(entry: &Entry, first: Time) -> bool {
    entry.total.is_some_and(|total| total.at != first)
}

impl ScoreInput<'_> {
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

    /// `None` if it is not eligible.
    fn score(&self) -> Option<f64> {
        let Ranks::Topics { score, only_if } = &self.board.ranks else { return None };
        let Activity { views, visitors, dwell_millis, dwells, .. } = self.activity;
        let value = |formula: &Formula| {
            formula.at_rest_with(|factor| match factor {
                "views" => Some(views as f64),
                "visitors" => Some(visitors as f64),
                "dwell_seconds" => Some(dwell_millis as f64 / 1000.0 / dwells.max(1) as f64),
                _ => factor
                    .strip_prefix("topic.")
                    .map(|name| self.topic.signals.get(name))
                    .or_else(|| Some(*self.counts.get(factor)? as f64)),
            })
        };
        let holds = only_if.as_ref().map(value);
        holds.is_none_or(|holds| holds != 0.0 && !holds.is_nan()).then(|| value(score))
    }
}
