//! Goes through many actions a part at a time, so that new events never wait long.

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{board::MemberKind, calendar::Unit};

use super::{
    Step,
    actions::{Cause, Leads},
};
use crate::{ActionKey, BoardTask, BoardTaskKind, Cursor, Due, Scan, ScanSource};

const SCANS_PER_STEP: u32 = 200;
const ROWS_PER_STEP: u32 = 1000;

impl Step<'_> {
    pub async fn scan(&mut self) -> Result<()> {
        let (mut leads, mut room) = (Leads::new(), ROWS_PER_STEP);
        for due in self.claim(BoardTaskKind::Scan, SCANS_PER_STEP).await? {
            let BoardTask::Scan(scan) = &due.task else { continue };
            // A full scan reworks actions with another `Cause`, so it has a step to itself.
            if room == 0 || (*scan == Scan::Everything && !self.is_empty()) {
                self.has_more = true;
                break;
            }
            if *scan == Scan::Everything {
                return self.scan_everything(&due).await;
            }
            self.finish(&due);
            let (keys, next) = self.scan_dependents(scan, &due.cursor, room).await?;
            room -= keys.len() as u32;
            if matches!(scan, Scan::MemberKind(_)) {
                // Lists leave out a banned user's topics.
                keys.iter().for_each(|key| self.touch_topic(key));
            }
            leads.extend(keys.into_iter().map(|key| (key, Vec::new())));
            self.go_on(&due, next);
        }
        self.rework(leads, Cause::Target).await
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
            Scan::Everything => ScanSource::Actions(None, None),
        };
        let page = self.store.scan(&source, &cursor.after, limit).await?;
        let replies = matches!(source, ScanSource::Actions(_, Some(_)))
            .then_some(Cursor { stage: 1, after: Vec::new() });
        Ok((page.actions, page.last.map(|after| Cursor { stage: cursor.stage, after }).or(replies)))
    }

    /// Scans the facts for any that have no action, and then all the rows derived from them.
    async fn scan_everything(&mut self, due: &Due) -> Result<()> {
        const SOURCES: [ScanSource<'static>; 8] = [
            ScanSource::Topics,
            ScanSource::Comments,
            ScanSource::Votes,
            ScanSource::Awards,
            ScanSource::Actions(None, None),
            ScanSource::Hours,
            ScanSource::Weeks,
            ScanSource::Erased,
        ];
        self.finish(due);
        let Some(source) = SOURCES.get(due.cursor.stage) else {
            // Periods stay reopened until the work that came before this task is done.
            if self.state.reopened.is_empty()
                || (self.store.tasks_due_by(due.at, 2).await? < 2
                    && !self.store.has_feed_by(due.at).await?)
            {
                self.state.reopened.clear();
            } else {
                self.go_on(due, Some(due.cursor.clone()));
            }
            return Ok(());
        };
        let page = self.store.scan(source, &due.cursor.after, ROWS_PER_STEP).await?;
        let stage = due.cursor.stage + usize::from(page.last.is_none());
        self.go_on(due, Some(Cursor { stage, after: page.last.unwrap_or_default() }));

        // Topics and users are touched, since a ban, deletion or new title may have been missed.
        if matches!(source, ScanSource::Topics) {
            page.actions.iter().for_each(|key| self.touch_topic(key));
        }
        for key in page.weeks {
            self.work.touched.insert((MemberKind::Users, key.user.to_string()));
            self.ask(BoardTask::Week(key));
        }
        self.work.erased.extend(page.erased);
        let mut viewed = Vec::new();
        for (topic, hour) in page.hours {
            if let Some(hour) = Unit::Hour.parse(&hour) {
                self.ask_scores(&topic, None, self.boards.calendar.times(&hour).start);
                viewed.push(topic);
            }
        }
        viewed.dedup();
        self.rescore(&Vec::from_iter(&viewed), |_, _| true).await?;
        let is_derived = matches!(source, ScanSource::Actions(..));
        let cause = if is_derived { Cause::Policy } else { Cause::Discovery };
        self.rework(page.actions.into_iter().map(|key| (key, Vec::new())).collect(), cause).await
    }

    /// Queues the rest of a scan behind the others, unless this step has asked it to start again.
    fn go_on(&mut self, due: &Due, next: Option<Cursor>) {
        if let Some(cursor) = next {
            self.work.tasks.entry(due.task.clone()).or_insert((now(), cursor));
            self.has_more = true;
        }
    }
}
