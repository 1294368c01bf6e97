//! Reads the changes that writers have queued in the feed.

use upthread_api::Result;
use upthread_domain::{Standing, board::MemberKind};

use super::{
    Step,
    actions::{Cause, Leads},
};
use crate::{BoardTask, Change, Scan};

const CHANGES_PER_STEP: u32 = 1000;

impl Step<'_> {
    pub async fn read_feed(&mut self) -> Result<()> {
        let mut fed = self.store.board_feed(CHANGES_PER_STEP.min(self.limit)).await?;
        self.as_of = fed.iter().map(|fed| fed.received).fold(self.as_of, Ord::min);
        let changes: Vec<_> = fed.iter_mut().flat_map(|fed| fed.changes.drain(..)).collect();
        (self.has_more, self.work.fed) = (changes.len() >= CHANGES_PER_STEP as usize, fed);

        let (mut leads, mut users) = (Leads::new(), Vec::new());
        for change in changes {
            match change {
                Change::Action(key, provenance) => {
                    self.touch_topic(&key);
                    leads.entry(key).or_default().extend(provenance);
                }
                Change::User(user) => {
                    _ = self.work.touched.insert((MemberKind::Users, user.to_string()))
                }
                Change::Standing(user) => users.push(user),
                Change::Purge(topic) => self.ask(BoardTask::Scan(Scan::InTopic(topic))),
                Change::Recompute(period) => {
                    self.state.reopened.insert(period);
                    self.ask(BoardTask::Scan(Scan::Everything));
                }
            }
        }
        for user in self.store.facts.users(&users).await? {
            self.work.touched.insert((MemberKind::Users, user.id.to_string()));
            self.ask(BoardTask::Scan(Scan::MemberKind(user.id.clone())));
            if user.standing.value == Standing::Erased {
                self.work.erased.insert(user.id);
            }
        }
        self.rework(leads, Cause::Change).await
    }
}
