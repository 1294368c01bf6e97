use std::collections::HashSet;

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Time, TopicId, Version,
    board::{ActionKind, MemberKind},
    calendar::{Period, Schedule, Unit},
};
use upthread_jobs::{Queue, Task};
use upthread_policy::boards::{Board, Boards};
use upthread_scoring::Scorer;

use crate::{
    ActionKey, BoardPeriod, BoardStore, BoardTask, BoardTaskKind, Change, Cursor, Due, Partition,
    Partitions, Posting, ScoreKey, State, Work,
};

/// Gathers the work for one commit.
pub(super) struct Step<'a> {
    pub store: &'a BoardStore,
    pub scorer: &'a Scorer,
    pub boards: &'a Boards,
    pub state: &'a mut State,
    pub held: Partitions,
    /// Those whose rows the step may write.
    fenced: Partitions,
    /// What the commit will be known by.
    pub version: Version,
    pub work: Work,
    /// Made by this step, and not yet applied or sent.
    pub postings: Vec<Posting>,
    /// When the oldest event behind this work came. A backlog must not make it miss a period's
    /// close.
    pub as_of: Time,
    pub has_more: bool,
    /// The most queued rows to take. It is small after a failure.
    pub limit: u32,
    /// Hands changes to the inbox, instead of acting on them.
    pub defers: bool,
    /// Other partitions' tasks to ask for.
    asked: HashSet<BoardTask>,
}

impl<'a> Step<'a> {
    pub fn new(
        (store, scorer): (&'a BoardStore, &'a Scorer),
        boards: &'a Boards,
        state: &'a mut State,
        held: Partitions,
        limit: u32,
    ) -> Self {
        Self {
            store,
            scorer,
            boards,
            version: state.next_version(held, now()),
            state,
            held,
            fenced: held,
            work: Work::default(),
            postings: Vec::new(),
            as_of: now(),
            has_more: false,
            limit,
            defers: false,
            asked: HashSet::new(),
        }
    }

    /// Loads due tasks. Each stays queued until the caller passes it to [`Self::finish`].
    pub async fn claim(&mut self, kind: BoardTaskKind, limit: u32) -> Result<Vec<Due>> {
        let (limit, held) = (limit.min(self.limit), self.held);
        let mut tasks = self.store.tasks(held, kind, limit).await?;
        self.has_more = tasks.len() == limit as usize;
        // One that an earlier release queued is in the first partition, whatever it is about.
        for stray in tasks.extract_if(.., |due| !held.contains(due.task.partition())) {
            self.finish(&stray);
            self.ask(stray.task);
        }
        if !matches!(kind, BoardTaskKind::Scan | BoardTaskKind::OriginGroup) {
            self.keep_to(tasks.iter().map(|due| due.task.partition()));
        }
        Ok(tasks)
    }

    /// Promises to write no other partition's rows, which spares the commit their fences. The first
    /// that is held stays, since the step's version names it.
    pub fn keep_to(&mut self, partitions: impl Iterator<Item = Partition>) {
        self.fenced = partitions.chain(self.held.iter().take(1)).collect();
    }

    pub fn finish(&mut self, due: &Due) {
        self.as_of = self.as_of.min(due.at);
        self.work.done.push(due.id);
    }

    pub fn ask(&mut self, task: BoardTask) {
        if self.held.contains(task.partition()) {
            self.work.tasks.insert(task, (self.as_of, Cursor::default()));
        } else {
            self.asked.insert(task);
        }
    }

    pub fn hot_lists(&self) -> impl Iterator<Item = &'a Board> + use<'a> {
        self.boards.all.iter().filter(|board| board.of() == MemberKind::Topics)
    }

    /// Queues the topic's scores that read `factor`, or all with `None`, in the periods around
    /// `at`.
    pub fn ask_scores(&mut self, topic: &TopicId, factor: Option<&str>, at: Time) {
        self.ask_scores_within(topic, factor, &self.boards.calendar.period(Unit::Hour, at));
    }

    pub fn ask_scores_within(&mut self, topic: &TopicId, factor: Option<&str>, within: &Period) {
        for board in self.hot_lists() {
            let reads = |factor| board.topic_factors().any(|read| read == factor);
            if board.schedule == Schedule::All || factor.is_none_or(reads) {
                for period in board.schedule.overlapping(within, &self.boards.calendar, now()) {
                    let (topic, board) = (topic.clone(), board.name.clone());
                    self.ask(BoardTask::Score(ScoreKey { topic, board, period: period.label }));
                }
            }
        }
    }

    /// Has the lists load the member's title and standing again.
    pub fn touch(&mut self, of: MemberKind, member: &str) {
        self.work.touched.insert((of, member.to_owned()));
    }

    /// Touches the topic, if the key is of its writing.
    pub fn touch_topic(&mut self, key: &ActionKey) {
        if let (Some(topic), ActionKind::Topic) = (&key.topic, &key.kind) {
            self.touch(MemberKind::Topics, topic.as_str());
        }
    }

    /// Whether work from this time must have another step, since a period closed in between.
    pub fn is_across_a_close(&self, time: Time) -> bool {
        let Boards { all, calendar, .. } = self.boards;
        all.iter().any(|board| board.closes_between(self.as_of, time, calendar))
    }

    /// Keeps the first of the items, up to one that is across a close, and dates the step by them.
    pub fn take_until_a_close<T>(&mut self, items: &mut Vec<T>, time: impl Fn(&T) -> Time) {
        self.as_of = items.first().map_or(self.as_of, &time).min(self.as_of);
        let mut same = items.chunk_by(|a, b| time(a) == time(b));
        let mut count = 0;
        while let Some(run @ [first, ..]) = same.next() {
            if count > 0 && self.is_across_a_close(time(first)) {
                self.has_more = true;
                break;
            }
            (count, self.as_of) = (count + run.len(), self.as_of.min(time(first)));
        }
        items.truncate(count);
    }

    pub fn is_open(&self, board: &Board, period: &Period, as_of: Time) -> bool {
        let key = || BoardPeriod { board: board.name.clone(), period: period.label.clone() };
        !board.is_closed(period, &self.boards.calendar, as_of)
            || self.state.reopened.contains(&key())
    }

    pub fn is_empty(&self) -> bool {
        let Work { interrupts, has_followed_log, received, counted, done, .. } = &self.work;
        !interrupts
            && !has_followed_log
            && received.is_empty()
            && counted.is_empty()
            && done.is_empty()
    }

    /// False if another process got in first.
    pub async fn commit(mut self) -> Result<bool> {
        self.work.sent.extend(self.asked.into_iter().map(Change::Task));
        let fence = (self.fenced, self.version);
        let is_saved = self.store.commit_boards(self.state, fence, self.as_of, &self.work).await?;
        if is_saved && !self.work.erased.is_empty() {
            Queue::new(self.store.database().clone()).request(Task::Scrub).await?;
        }
        Ok(is_saved)
    }
}
