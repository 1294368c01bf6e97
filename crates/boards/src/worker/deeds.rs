//! Works deeds out again, and asks for whatever depends on those that change.

use std::collections::{BTreeMap, HashMap};

use upthread_api::Result;
use upthread_domain::{
    TopicId,
    board::{Of, action},
    calendar::Unit,
};

use super::{Step, facts::Facts};
use crate::{Chore, Crowd, Deed, DeedKey, Entry, Note, Scan, Side, Sighting, ledger::is_held};

/// Deeds to look at, with the events that did them.
pub(super) type Leads = BTreeMap<DeedKey, Vec<Sighting>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// Something about it has changed, perhaps not in its own row.
    Note,
    /// What it was done to has changed.
    Target,
    /// Its fact may have no deed yet. Every deed is looked at later.
    Discovery,
    /// The policy has changed.
    Policy,
}

impl Step<'_> {
    pub async fn rework(&mut self, leads: Leads, cause: Cause) -> Result<()> {
        if self.defers {
            self.work.notes.extend(leads.into_keys().map(|key| Note::Deed(key, None)));
            return Ok(());
        }
        let keys: Vec<_> = leads.keys().collect();
        let mut known: HashMap<_, _> = self
            .store
            .deeds(&keys)
            .await?
            .into_iter()
            .map(|deed| (deed.key.clone(), deed))
            .collect();
        let facts = Facts::load(self, &keys, &known).await?;
        let (is_forced, mut topics) = (matches!(cause, Cause::Note | Cause::Policy), Vec::new());
        let mut changed_comments = Vec::new();

        for (key, sightings) in &leads {
            let old = known.remove(key);
            let new =
                facts.deed(old.clone().unwrap_or_else(|| Deed::unknown(key.clone())), sightings);
            if old == new && !is_forced {
                continue;
            }
            // Only the earliest sighting, since a later one may be a moderator's edit.
            let by =
                new.as_ref().and_then(|deed| Some((deed.sighting.1.device, deed.actor.clone()?)));
            self.work.device_users.extend(by.filter(|(device, _)| *device != 0));
            let basis = |deed: &Option<Deed>| deed.as_ref().map_or(0, |deed| deed.basis);
            if basis(&old) != basis(&new) && (old.is_some() || cause != Cause::Discovery) {
                match (&key.topic, &key.comment) {
                    (Some(topic), Some(comment)) => changed_comments.push((topic, comment)),
                    (Some(topic), None) => self.ask(Chore::Scan(Scan::InTopic(topic.clone()))),
                    (None, _) => {}
                }
            }
            let erased = old.iter().flat_map(Deed::users).filter(|user| facts.is_erased(user));
            self.work.erased.extend(erased.cloned());
            if let (Some(topic), action::TOPIC) = (&key.topic, key.action.as_str()) {
                self.ask_scores(topic, None, facts.tally_time(topic));
                topics.push(topic);
            }
            for deed in old.iter().chain(&new) {
                self.ask_after(deed);
                Crowd::of(deed).for_each(|crowd| self.ask(Chore::Crowd(crowd)));
            }
            match new {
                // Whether it is held also depends on the policy.
                Some(new) if old.as_ref() != Some(&new) || new.is_suspect() => self.save(new),
                None if old.is_some() => self.work.dropped.push(key.clone()),
                _ => {}
            }
        }
        for (topic, comment) in self.store.liked_or_answered(&changed_comments).await? {
            self.ask(Chore::Scan(Scan::DoneTo(topic, comment)));
        }
        self.rescore(&topics, |_, _| true).await
    }

    pub fn save(&mut self, deed: Deed) {
        // What a ban has voided needs no review.
        let is_held =
            is_held(&deed, &self.boards.fair_play) && !deed.actor_banned && !deed.target_banned;
        self.work.deeds.push((deed, is_held));
    }

    /// For the weeks and scores that it counts in.
    pub fn ask_after(&mut self, deed: &Deed) {
        let boards = self.boards;
        let tells_of_rings = boards.fair_play.ring.is_some() && deed.key.action == action::LIKE;
        let is_paid = |side: Side| {
            deed.key
                .rule(side)
                .is_some_and(|rule| rule == action::ADJUSTMENT || boards.rules.contains_key(rule))
        };
        for user in deed.users().filter(|user| tells_of_rings || is_paid(deed.side_of(user))) {
            if !self.work.erased.contains(user) {
                self.ask(Chore::Week(
                    user.clone(),
                    boards.calendar.period(Unit::Week, deed.at).label,
                ));
            }
        }
        if let (Some(topic), Some(factor)) = (&deed.key.topic, deed.key.factor()) {
            self.ask_scores(topic, Some(&factor), deed.at);
        }
    }

    /// In each period that they have been in, where the entry may be out of date.
    pub async fn rescore(
        &mut self,
        topics: &[&TopicId],
        is_stale: impl Fn(&TopicId, &Entry) -> bool,
    ) -> Result<()> {
        let wanted: Vec<_> = topics.iter().map(|topic| (topic.as_str(), None)).collect();
        for entry in self.store.entries(Of::Topics, &wanted).await? {
            if let Ok(topic) = TopicId::new(&entry.member)
                && is_stale(&topic, &entry)
            {
                self.ask(Chore::Score(topic, entry.list.board, entry.list.period));
            }
        }
        Ok(())
    }
}
