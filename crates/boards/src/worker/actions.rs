//! Works actions out again, and asks for whatever depends on those that change.

use std::collections::{BTreeMap, HashMap};

use upthread_api::Result;
use upthread_domain::{
    TopicId,
    board::{ActionKind, MemberKind},
    calendar::Unit,
};

use super::{Step, facts::Facts};
use crate::{
    Action, ActionKey, BoardTask, Change, Entry, ListKey, OriginGroup, Provenance, Scan, ScoreKey,
    Side, WeekKey, awaits_review,
};

/// The actions to work out again, each with the events that reported it.
pub(super) type Leads = BTreeMap<ActionKey, Vec<Provenance>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// The feed named the action. What changed may not show in its own row.
    Change,
    /// The topic, comment or user that the action depends on has changed.
    Target,
    /// A full scan found a fact that may have no action yet. It visits every action later.
    Discovery,
    /// The policy has changed.
    Policy,
}

impl Step<'_> {
    pub async fn rework(&mut self, leads: Leads, cause: Cause) -> Result<()> {
        if self.defers {
            self.work.changes.extend(leads.into_keys().map(|key| Change::Action(key, None)));
            return Ok(());
        }
        let keys: Vec<_> = leads.keys().collect();
        let known = self.store.actions(&keys).await?.into_iter();
        let mut known: HashMap<_, _> = known.map(|action| (action.key.clone(), action)).collect();
        let facts = Facts::load(self, &keys, &known).await?;
        let (is_forced, mut topics) = (matches!(cause, Cause::Change | Cause::Policy), Vec::new());
        let mut changed_comments = Vec::new();

        for (key, events) in &leads {
            let old = known.remove(key);
            let new =
                facts.action(old.clone().unwrap_or_else(|| Action::unknown(key.clone())), events);
            if old == new && !is_forced {
                continue;
            }
            // Only the earliest provenance, since a later one may be a moderator's edit.
            let by = new
                .as_ref()
                .and_then(|action| Some((action.provenance.origin.device, action.actor.clone()?)));
            self.work.device_users.extend(by.filter(|(device, _)| *device != 0));
            let basis = |action: &Option<Action>| action.as_ref().map_or(0, |action| action.basis);
            if basis(&old) != basis(&new) && (old.is_some() || cause != Cause::Discovery) {
                match (&key.topic, &key.comment) {
                    (Some(topic), Some(comment)) => changed_comments.push((topic, comment)),
                    (Some(topic), None) => self.ask(BoardTask::Scan(Scan::InTopic(topic.clone()))),
                    (None, _) => {}
                }
            }
            let erased = old.iter().flat_map(Action::users).filter(|user| facts.is_erased(user));
            self.work.erased.extend(erased.cloned());
            if let (Some(topic), ActionKind::Topic) = (&key.topic, &key.kind) {
                self.ask_scores(topic, None, facts.tally_time(topic));
                topics.push(topic);
            }
            for action in old.iter().chain(&new) {
                self.ask_after(action);
                OriginGroup::of(action).for_each(|group| self.ask(BoardTask::OriginGroup(group)));
            }
            match new {
                // Whether it is held also depends on the policy.
                Some(new) if old.as_ref() != Some(&new) || new.is_suspect() => self.save(new),
                None if old.is_some() => self.work.dropped.push(key.clone()),
                _ => {}
            }
        }
        for (topic, comment) in self.store.liked_or_answered(&changed_comments).await? {
            self.ask(BoardTask::Scan(Scan::DoneTo(topic, comment)));
        }
        self.rescore(&topics, |_, _| true).await
    }

    pub fn save(&mut self, action: Action) {
        let is_held = awaits_review(&action, &self.boards.fair_play);
        self.work.actions.push((action, is_held));
    }

    /// Queues the weeks and scores that the action counts in.
    pub fn ask_after(&mut self, action: &Action) {
        let boards = self.boards;
        let tells_of_rings = boards.fair_play.ring.is_some() && action.key.kind == ActionKind::Like;
        let is_paid = |side: Side| {
            action.key.rule(side).is_some_and(|rule| {
                *rule == ActionKind::Adjustment || boards.rules.contains_key(rule)
            })
        };
        for user in action.users().filter(|user| tells_of_rings || is_paid(action.side_of(user))) {
            if !self.work.erased.contains(user) {
                let week = boards.calendar.period(Unit::Week, action.at).label;
                self.ask(BoardTask::Week(WeekKey { user: user.clone(), week }));
            }
        }
        if let (Some(topic), Some(factor)) = (&action.key.topic, action.key.factor()) {
            self.ask_scores(topic, Some(&factor), action.at);
        }
    }

    /// Queues a new score for each of these topics' entries, in any period, that `is_stale`.
    pub async fn rescore(
        &mut self,
        topics: &[&TopicId],
        is_stale: impl Fn(&TopicId, &Entry) -> bool,
    ) -> Result<()> {
        let wanted: Vec<_> = topics.iter().map(|topic| (topic.as_str(), None)).collect();
        for entry in self.store.entries(MemberKind::Topics, &wanted).await? {
            if let Ok(topic) = TopicId::new(&entry.member)
                && is_stale(&topic, &entry)
            {
                let ListKey { board, period, .. } = entry.list;
                self.ask(BoardTask::Score(ScoreKey { topic, board, period }));
            }
        }
        Ok(())
    }
}
