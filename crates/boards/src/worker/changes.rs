//! Reads changes from the change log and from the inbox, and acts on them.

use upthread_api::Result;
use upthread_domain::{Standing, board::MemberKind};
use upthread_store::LogCursor;

use super::{
    Step,
    actions::{Cause, Lead, Leads},
};
use crate::{BoardTask, Change, Effect, Partitions, Posting, Scan};

const CHANGES_PER_STEP: u32 = 4000;

/// A worker passes over other partitions' keys, and so reads up to this many times more.
const MOST_PASSED_OVER: u32 = 2;

impl Step<'_> {
    pub async fn read_inbox(&mut self) -> Result<()> {
        let mut rows = self.store.inbox(self.held, CHANGES_PER_STEP.min(self.limit)).await?;
        self.take_until_a_close(&mut rows, |row| row.at);
        let mut changes = Vec::new();
        for row in &mut rows {
            for mut change in row.changes.drain(..) {
                // Later postings may have gone ahead of these, so they can't be added up.
                if let Change::Posting(Posting { effect, .. }) = &mut change
                    && row.has_failed
                    && *effect != Effect::Erase
                {
                    *effect = Effect::Redo;
                }
                changes.push(change);
            }
        }
        self.has_more |= changes.len() >= CHANGES_PER_STEP as usize;
        self.work.received = rows;
        self.act_on(changes).await
    }

    /// Partitions that have just changed hands may be at different places, and those behind go first.
    pub async fn follow_log(&mut self) -> Result<()> {
        let (log, held) = (&self.store.facts, self.held);
        let Some(from) = held.iter().map(|part| self.state.position(part)).min() else {
            return Ok(());
        };
        let enough =
            CHANGES_PER_STEP * (Partitions::ALL.count() / held.count()).min(MOST_PASSED_OVER);
        let page = match log.read_log(Some(LogCursor::after(from)), enough.min(self.limit)).await {
            Err(error) if self.defers && error.is_bad_data() => None,
            other => other?,
        };
        let Some(mut page) = page else {
            tracing::warn!(
                "a part of the change log is lost to the boards, so they start from the facts"
            );
            let end = log.end_of_log().await?.position;
            held.iter().for_each(|part| self.state.move_to(part, end));
            (self.state.versions.actions, self.work.interrupts) = (0, true);
            return Ok(());
        };

        self.has_more = page.has_more;
        self.take_until_a_close(&mut page.entries, |(_, logged)| *logged);
        let end = page.entries.last().map_or(from, |(position, _)| *position);
        let sighted = page.sightings.iter().map(|(key, one)| (&page.keys[*key], Some(one)));
        let mut changes = Vec::new();
        for ((fact, cursor), sighting) in page.keys.iter().map(|key| (key, None)).chain(sighted) {
            changes.extend(Change::of_fact(fact, sighting).into_iter().filter(|change| {
                let partition = change.partition();
                held.contains(partition)
                    && (self.state.position(partition) + 1..=end).contains(&cursor.position)
            }));
        }
        for part in held.iter() {
            self.state.move_to(part, self.state.position(part).max(end));
        }
        self.work.has_followed_log = end > from;
        self.act_on(changes).await
    }

    pub async fn act_on(&mut self, changes: Vec<Change>) -> Result<()> {
        let (mut leads, mut users, mut postings) = (Leads::new(), Vec::new(), Vec::new());
        for change in changes {
            if self.defers || !self.held.contains(change.partition()) {
                self.work.sent.push(change);
                continue;
            }
            match change {
                Change::Action(key, provenance) => {
                    self.touch_topic(&key);
                    Lead::of(&mut leads, key, Cause::Change).events.extend(provenance);
                }
                Change::Rejudge(key) => _ = Lead::of(&mut leads, key, Cause::Policy),
                Change::Flag(key, group, is_past_limit) => {
                    Lead::of(&mut leads, key, Cause::Change).flags.push((group, is_past_limit));
                }
                Change::Posting(posting) => postings.push(posting),
                Change::Task(task) => self.ask(task),
                Change::User(user) => self.touch(MemberKind::Users, user.as_str()),
                Change::Standing(user) => users.push(user),
                Change::Purge(topic) => self.ask(BoardTask::Scan(Scan::InTopic(topic))),
                Change::Recompute(period) => {
                    self.state.reopened.insert(period);
                    self.work.interrupts = true;
                    self.ask(BoardTask::Scan(Scan::Everything));
                }
            }
        }
        for user in self.store.facts.users(&users).await? {
            // A step that has read the old standing must not add an action after the scan.
            self.work.interrupts = true;
            self.touch(MemberKind::Users, user.id.as_str());
            self.ask(BoardTask::Scan(Scan::MemberKind(user.id.clone())));
            if user.standing.value == Standing::Erased {
                self.postings.push(Posting::erase(user.id));
            }
        }
        self.rework(leads).await?;
        self.settle_postings(postings).await
    }
}
