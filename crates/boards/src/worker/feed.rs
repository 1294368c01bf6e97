//! Takes in the notes that other processes have left.

use upthread_api::Result;
use upthread_domain::{
    Standing,
    board::{Of, action},
};

use super::{
    Step,
    deeds::{Cause, Leads},
};
use crate::{Chore, Note, Scan};

const NOTES_PER_STEP: u32 = 1000;

impl Step<'_> {
    pub async fn read_feed(&mut self) -> Result<()> {
        let mut fed = self.store.board_feed(NOTES_PER_STEP.min(self.limit)).await?;
        self.as_of = fed.iter().map(|fed| fed.received).fold(self.as_of, Ord::min);
        let notes: Vec<_> = fed.iter_mut().flat_map(|fed| fed.notes.drain(..)).collect();
        (self.has_more, self.work.fed) = (notes.len() >= NOTES_PER_STEP as usize, fed);

        let (mut leads, mut users) = (Leads::new(), Vec::new());
        for note in notes {
            match note {
                Note::Deed(key, sighting) => {
                    let retitled = key.topic.as_ref().filter(|_| key.action == action::TOPIC);
                    self.work.touched.extend(retitled.map(|topic| (Of::Topics, topic.to_string())));
                    leads.entry(key).or_default().extend(sighting);
                }
                Note::User(user) => _ = self.work.touched.insert((Of::Users, user.to_string())),
                Note::Standing(user) => users.push(user),
                Note::Recompute(board, period) => {
                    self.state.reopened.insert((board, period));
                    self.ask(Chore::Scan(Scan::Everything));
                }
            }
        }
        for user in self.store.facts.users(&users).await? {
            self.work.touched.insert((Of::Users, user.id.to_string()));
            self.ask(Chore::Scan(Scan::Of(user.id.clone())));
            if user.standing.value == Standing::Erased {
                self.work.erased.insert(user.id);
            }
        }
        self.rework(leads, Cause::Note).await
    }
}
