use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Time, TopicId,
    board::{ActionKind, MemberKind},
    calendar::{Period, Schedule, Unit},
};
use upthread_jobs::{Queue, Task};
use upthread_policy::boards::{Board, Boards};
use upthread_scoring::Scorer;

use crate::{
    ActionKey, BoardPeriod, BoardStore, BoardTask, BoardTaskKind, Cursor, Due, ScoreKey, State,
    Work,
};

/// Gathers the work for one commit.
pub(super) struct Step<'a> {
    pub store: &'a BoardStore,
    pub scorer: &'a Scorer,
    pub boards: &'a Boards,
    pub state: &'a mut State,
    pub work: Work,
    /// When the oldest event behind this work came. A backlog must not make it miss a period's
    /// close.
    pub as_of: Time,
    pub has_more: bool,
    /// The most queued rows to take. It is small after a failure.
    pub limit: u32,
    /// Hands actions to the feed, instead of working them out.
    pub defers: bool,
}

impl<'a> Step<'a> {
    pub fn new(
        store: &'a BoardStore,
        scorer: &'a Scorer,
        boards: &'a Boards,
        state: &'a mut State,
        limit: u32,
    ) -> Self {
        let (work, as_of) = (Work::default(), now());
        Self { store, scorer, boards, state, work, as_of, has_more: false, limit, defers: false }
    }

    /// Loads due tasks. Each stays queued until the caller passes it to [`Self::finish`].
    pub async fn claim(&mut self, kind: BoardTaskKind, limit: u32) -> Result<Vec<Due>> {
        let limit = limit.min(self.limit);
        let tasks = self.store.tasks(kind, limit).await?;
        self.has_more = tasks.len() == limit as usize;
        Ok(tasks)
    }

    pub fn finish(&mut self, due: &Due) {
        self.as_of = self.as_of.min(due.at);
        self.work.done.push(due.id);
    }

    pub fn ask(&mut self, task: BoardTask) {
        self.work.tasks.insert(task, (self.as_of, Cursor::default()));
    }

    /// Queues the topic's scores that read `factor`, or all with `None`, in the periods around
    /// `at`.
    pub fn ask_scores(&mut self, topic: &TopicId, factor: Option<&str>, at: Time) {
        let Boards { all, calendar, .. } = self.boards;
        let hour = calendar.period(Unit::Hour, at);
        for board in all {
            let reads = |factor| board.topic_factors().any(|read| read == factor);
            if board.of() == MemberKind::Topics
                && (board.schedule == Schedule::All || factor.is_none_or(reads))
            {
                for period in board.schedule.overlapping(&hour, calendar, now()) {
                    let (topic, board) = (topic.clone(), board.name.clone());
                    self.ask(BoardTask::Score(ScoreKey { topic, board, period: period.label }));
                }
            }
        }
    }

    /// If the key is of a topic's writing, has the lists load that topic's title and status again.
    pub fn touch_topic(&mut self, key: &ActionKey) {
        let topic = key.topic.as_ref().filter(|_| key.kind == ActionKind::Topic);
        self.work.touched.extend(topic.map(|topic| (MemberKind::Topics, topic.to_string())));
    }

    pub fn is_open(&self, board: &Board, period: &Period, as_of: Time) -> bool {
        let key = || BoardPeriod { board: board.name.clone(), period: period.label.clone() };
        !board.is_closed(period, &self.boards.calendar, as_of)
            || self.state.reopened.contains(&key())
    }

    pub fn is_empty(&self) -> bool {
        self.work.fed.is_empty() && self.work.counted.is_empty() && self.work.done.is_empty()
    }

    /// False if another process got in first.
    pub async fn commit(self) -> Result<bool> {
        let is_saved = self.store.commit_boards(self.state, &self.work).await?;
        if is_saved && !self.work.erased.is_empty() {
            Queue::new(self.store.database().clone()).request(Task::Scrub).await?;
        }
        Ok(is_saved)
    }
}
