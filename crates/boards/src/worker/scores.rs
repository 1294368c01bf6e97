//! Scores topics, each on one board in one period.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Time, TopicId,
    board::{Channel, MemberKind},
    calendar::{Schedule, Unit},
};

use super::{Step, facts::distinct};
use crate::{BoardTask, BoardTaskKind, Cursor, Entry, ListKey, ScoreInput, ScoreKey, Total};

const SCORES_PER_STEP: u32 = 400;

impl<'a> Step<'a> {
    pub async fn score_topics(&mut self) -> Result<()> {
        let inputs = self.claim_inputs().await?;
        let first_signs = inputs.iter().filter_map(|one| Some((&one.topic.id, one.first_sign?)));
        let first_signs: HashMap<_, _> = first_signs.collect();

        let wanted =
            distinct(inputs.iter().map(|one| (one.topic.id.as_str(), Some(&one.period.label))));
        let mut known = HashMap::<_, Vec<_>>::new();
        for entry in self.store.entries(MemberKind::Topics, &wanted).await? {
            let key = (entry.member.clone(), entry.list.board.clone(), entry.list.period.clone());
            known.entry(key).or_default().push(entry);
        }
        let mut redated = BTreeSet::new();
        for input in &inputs {
            let ScoreInput { topic, board, period, first_sign, .. } = input;
            let (published, total) = (input.published(), input.total());
            // One that is only ineligible gets a row too, so that a change of its signals finds it.
            let channels = published.map(|_| [Channel::default(), topic.channel.value.clone()]);
            let new =
                channels.into_iter().flatten().map(|one| (ListKey::new(board, period, one), total));
            let key = (topic.id.to_string(), board.name.clone(), period.label.clone());
            let old = known.remove(&key).unwrap_or_default();
            if let Some(first) = *first_sign {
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
        let (boards, mut wanted) = (self.boards, Vec::new());
        for due in self.claim(BoardTaskKind::Score, SCORES_PER_STEP).await? {
            self.finish(&due);
            if let BoardTask::Score(ScoreKey { topic, board, period }) = due.task
                && let Some(board) =
                    boards.named(&board).filter(|board| board.of() == MemberKind::Topics)
                && let Ok(period) = board.schedule.parse(&period, &boards.calendar, now())
                && self.is_open(board, &period, due.at)
            {
                wanted.push((topic, board, period));
            }
        }
        ScoreInput::load(self.store, &boards.calendar, wanted).await
    }
}

fn is_misdated(entry: &Entry, first: Time) -> bool {
    entry.total.is_some_and(|total| total.at != first)
}
