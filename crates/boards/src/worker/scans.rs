//! Goes through many actions a part at a time, so that new events never wait long.

use std::time::Duration;

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Time,
    board::MemberKind,
    calendar::{Schedule, Unit},
};

use super::{Step, actions::Cause};
use crate::{
    ActionKey, BoardTask, BoardTaskKind, Cursor, Due, Partitions, Posting, Scan, ScanPage,
    ScanSource,
};

pub(super) const ROWS_SCANNED: &str = "upthread_board_rows_scanned_total";

const SCANS_PER_STEP: u32 = 200;
const ROWS_PER_STEP: u32 = 1000;

/// Scans wait while more rows than this are in the inbox, or they would outrun the other workers.
const LONG_INBOX: u32 = 200;

/// An edit of a word list reaches the comments that are no older than this.
const RECENT: Duration = Duration::from_secs(7 * 86_400);

impl Step<'_> {
    pub async fn scan(&mut self) -> Result<()> {
        if self.held != Partitions::ALL && self.store.inbox_is_longer_than(LONG_INBOX).await? {
            return Ok(());
        }
        let (mut all_keys, mut room) = (Vec::new(), ROWS_PER_STEP);
        for due in self.claim(BoardTaskKind::Scan, SCANS_PER_STEP).await? {
            let BoardTask::Scan(scan) = &due.task else { continue };
            let stages = self.stages(scan);
            // A scan of the site reworks actions with other causes, so it has a step to itself.
            let since = due.cursor.since.unwrap_or(due.at);
            let is_apart = !stages.is_empty() || self.is_across_a_close(since);
            if room == 0 || (is_apart && !all_keys.is_empty()) {
                self.has_more = true;
                break;
            }
            self.finish(&due);
            if !stages.is_empty() {
                self.has_more = true;
                return self.scan_site(&due, &stages).await;
            }
            self.as_of = self.as_of.min(since);
            let (keys, next) = self.scan_dependents(scan, &due.cursor, room).await?;
            room -= keys.len() as u32;
            if matches!(scan, Scan::MemberKind(_)) {
                // Lists leave out a banned user's topics.
                keys.iter().for_each(|key| self.touch_topic(key));
            }
            all_keys.extend(keys);
            self.go_on(&due, next.map(|next| Cursor { since: Some(since), ..next }));
        }
        self.rework_anywhere(all_keys, Cause::Target).await
    }

    /// What a scan of the whole site reads in turn, each with the cause for its actions.
    fn stages(&self, scan: &Scan) -> Vec<(ScanSource<'static>, Cause)> {
        use {Cause::*, ScanSource::*};
        match scan {
            // The facts first, for any that have no action, and then all the rows derived from them.
            Scan::Everything => {
                let facts = [Topics, Comments, Votes, Awards].map(|source| (source, Discovery));
                let derived =
                    [Actions(None, None), Days, Weeks, Erased].map(|source| (source, Policy));
                facts.into_iter().chain(derived).collect()
            }
            Scan::Weeks => vec![(Weeks, Policy)],
            Scan::Topics => {
                // All time's likes and comments are in the topic's own row.
                let has_periods = self.hot_lists().any(|board| board.schedule != Schedule::All);
                [Topics, if has_periods { Counted } else { Awards }, Days]
                    .map(|one| (one, Change))
                    .into()
            }
            Scan::RecentComments => vec![(CommentsSince(now() - RECENT), Target)],
            Scan::InTopic(_) | Scan::DoneTo(..) | Scan::MemberKind(_) => Vec::new(),
        }
    }

    async fn scan_dependents(
        &self,
        scan: &Scan,
        cursor: &Cursor,
        limit: u32,
    ) -> Result<(Vec<ActionKey>, Option<Cursor>)> {
        let source = match scan {
            Scan::DoneTo(topic, parent) if cursor.stage > 0 => ScanSource::Replies(topic, parent),
            Scan::DoneTo(topic, comment) => ScanSource::Actions(Some(topic), Some(comment)),
            Scan::InTopic(topic) => ScanSource::Actions(Some(topic), None),
            Scan::MemberKind(user) => ScanSource::ActionsOf(user),
            _ => return Ok((Vec::new(), None)),
        };
        let page = self.store.scan(&source, &cursor.after, limit).await?;
        let replies = matches!(source, ScanSource::Actions(_, Some(_)))
            .then_some(Cursor { stage: 1, ..Cursor::default() });
        Ok((
            page.actions,
            page.last.map(|after| Cursor { stage: cursor.stage, after, since: None }).or(replies),
        ))
    }

    async fn scan_site(&mut self, due: &Due, stages: &[(ScanSource<'_>, Cause)]) -> Result<()> {
        let is_everything = due.task == BoardTask::Scan(Scan::Everything);
        let Some((source, cause)) = stages.get(due.cursor.stage) else {
            return if is_everything { self.close_periods(due).await } else { Ok(()) };
        };
        let ScanPage { actions, days, weeks, erased, last } =
            self.store.scan(source, &due.cursor.after, ROWS_PER_STEP).await?;
        metrics::counter!(ROWS_SCANNED)
            .increment((actions.len() + days.len() + weeks.len()) as u64);
        let stage = due.cursor.stage + usize::from(last.is_none());
        self.go_on(due, Some(Cursor { stage, after: last.unwrap_or_default(), since: None }));

        // Members are touched, since a ban, a deletion, a new title or an import may have been missed.
        if is_everything {
            actions.iter().for_each(|key| self.touch_topic(key));
            weeks.iter().for_each(|key| self.touch(MemberKind::Users, key.user.as_str()));
            days.iter().for_each(|key| self.touch(MemberKind::Topics, key.topic.as_str()));
        }
        weeks.into_iter().for_each(|key| self.ask(BoardTask::Week(key)));
        self.postings.extend(erased.into_iter().map(Posting::erase));
        for key in &days {
            // The row of all the retired days has no label.
            let day = Unit::Day.parse(&key.day);
            let day = day.unwrap_or_else(|| self.boards.calendar.period(Unit::Hour, Time(0)));
            self.ask_scores_within(&key.topic, None, &day);
            if self.units_to_fill().next().is_some() {
                self.ask(BoardTask::Fill(key.clone()));
            }
        }
        let mut viewed = Vec::from_iter(days.iter().map(|key| &key.topic));
        viewed.dedup();
        self.rescore(&viewed, |_, _| true).await?;
        self.rework_anywhere(actions, *cause).await
    }

    /// Periods stay reopened until the work that came before the scan's end is done. The cursor
    /// keeps that time, while the task goes behind the others.
    async fn close_periods(&mut self, due: &Due) -> Result<()> {
        let end = due.cursor.since;
        match end {
            _ if self.state.reopened.is_empty() => {}
            Some(end) if !self.store.has_work_due_by(end).await? => {
                self.state.reopened.clear();
                self.work.interrupts = true;
            }
            _ => {
                self.go_on(due, Some(Cursor { since: end.or(Some(due.at)), ..due.cursor.clone() }));
                self.has_more = false;
            }
        }
        Ok(())
    }

    /// Queues the rest of a scan behind the others, unless this step has asked it to start again.
    fn go_on(&mut self, due: &Due, next: Option<Cursor>) {
        if let Some(cursor) = next {
            self.work.tasks.entry(due.task.clone()).or_insert((now(), cursor));
            self.has_more = true;
        }
    }
}
