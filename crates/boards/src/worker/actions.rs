//! Works actions out again, and asks for whatever depends on those that change.

use std::collections::BTreeMap;

use upthread_api::Result;
use upthread_domain::{
    TopicId,
    board::{ActionKind, MemberKind},
};

use super::{Step, facts::Facts};
use crate::{
    Action, ActionKey, BoardTask, Change, Entry, ListKey, OriginGroup, Posting, Provenance, Review,
    Scan, ScoreKey, awaits_review,
};

/// The actions to work out again.
pub(super) type Leads = BTreeMap<ActionKey, Lead>;

pub(super) struct Lead {
    cause: Cause,
    /// The events that reported the action.
    pub events: Vec<Provenance>,
    /// Whether each of these groups is past its limit, latest last.
    pub flags: Vec<(OriginGroup, bool)>,
}

/// A later one calls for more than an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    /// A full scan found a fact that may have no action yet. It visits every action later.
    Discovery,
    /// The topic, comment or user that the action depends on has changed.
    Target,
    /// A change named the action. What changed may not show in its own row.
    Change,
    /// The policy has changed.
    Policy,
}

impl Lead {
    pub fn of(leads: &mut Leads, key: ActionKey, cause: Cause) -> &mut Self {
        let lead =
            leads.entry(key).or_insert(Self { cause, events: Vec::new(), flags: Vec::new() });
        lead.cause = lead.cause.max(cause);
        lead
    }
}

impl Step<'_> {
    /// Works out those of the actions that are in the step's partitions, and passes on the rest.
    pub async fn rework_anywhere(&mut self, keys: Vec<ActionKey>, cause: Cause) -> Result<()> {
        let mut leads = Leads::new();
        for key in keys {
            match cause {
                _ if self.held.contains(key.partition()) && !self.defers => {
                    _ = Lead::of(&mut leads, key, cause)
                }
                Cause::Policy => self.work.sent.push(Change::Rejudge(key)),
                _ => self.work.sent.push(Change::Action(key, None)),
            }
        }
        self.rework(leads).await?;
        self.settle_postings(Vec::new()).await
    }

    /// The caller then settles the postings.
    pub async fn rework(&mut self, leads: Leads) -> Result<()> {
        let keys: Vec<_> = leads.keys().collect();
        let (facts, mut known) = Facts::load(self, &keys).await?;
        let (mut topics, mut changed_comments) = (Vec::new(), Vec::new());

        for (key, Lead { cause, events, flags }) in &leads {
            let old = known.remove(key);
            let mut new =
                facts.action(old.clone().unwrap_or_else(|| Action::unknown(key.clone())), events);
            new.iter_mut().for_each(|new| flags.iter().for_each(|flag| set_flag(new, *flag)));
            if old == new && *cause < Cause::Change {
                continue;
            }
            // Only the earliest provenance, since a later one may be a moderator's edit.
            let by = new
                .as_ref()
                .and_then(|action| Some((action.provenance.origin.device, action.actor.clone()?)));
            self.work.device_users.extend(by.filter(|(device, _)| *device != 0));
            let basis = |action: &Option<Action>| action.as_ref().map_or(0, |action| action.basis);
            if basis(&old) != basis(&new) && (old.is_some() || *cause != Cause::Discovery) {
                match (&key.topic, &key.comment) {
                    (Some(topic), Some(comment)) => changed_comments.push((topic, comment)),
                    (Some(topic), None) => self.ask(BoardTask::Scan(Scan::InTopic(topic.clone()))),
                    (None, _) => {}
                }
            }
            if let (Some(topic), ActionKind::Topic) = (&key.topic, &key.kind) {
                self.ask_scores(topic, None, facts.tally_time(topic));
                topics.push(topic);
            }
            for action in old.iter().chain(&new) {
                if let (Some(topic), Some(factor)) = (&key.topic, key.factor()) {
                    self.ask_scores(topic, Some(&factor), action.at);
                }
                OriginGroup::of(action).for_each(|group| self.ask(BoardTask::OriginGroup(group)));
            }
            let erased = old.iter().flat_map(Action::users).filter(|user| facts.is_erased(user));
            self.postings.extend(erased.cloned().map(Posting::erase));
            self.save(old, new, *cause);
        }
        for (topic, comment) in self.store.liked_or_answered(&changed_comments).await? {
            self.ask(BoardTask::Scan(Scan::DoneTo(topic, comment)));
        }
        self.rescore(&topics, |_, _| true).await
    }

    /// Saves the action if it has changed, with the postings that tell its users' weeks.
    fn save(&mut self, old: Option<Action>, new: Option<Action>, cause: Cause) {
        // A moderator writes to the row directly, so it can't tell what its weeks have counted.
        let is_reviewed = old.as_ref().is_some_and(|old| old.review != Review::default());
        let postings = match cause == Cause::Policy || is_reviewed {
            true => old.iter().chain(&new).flat_map(Posting::redo).collect(),
            false => Posting::between(old.as_ref(), new.as_ref(), self.boards),
        };
        match new {
            // Whether it is held also depends on the policy.
            Some(mut new) if old.as_ref() != Some(&new) || new.is_suspect() => {
                if !postings.is_empty() {
                    new.posted = self.version.0.cast_signed() * if old.is_some() { -1 } else { 1 };
                }
                let is_held = awaits_review(&new, &self.boards.fair_play);
                self.work.actions.push((new, is_held));
            }
            Some(_) => {}
            None => self.work.dropped.extend(old.map(|old| old.key)),
        }
        self.postings.extend(postings);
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

/// Does nothing if the action has left the group since it was judged.
fn set_flag(action: &mut Action, (group, is_past_limit): (OriginGroup, bool)) {
    match group {
        _ if !OriginGroup::of(action).any(|own| own == group) => {}
        OriginGroup::Device(_) => action.shared_device = is_past_limit,
        OriginGroup::Burst(..) => action.network_burst = is_past_limit,
    }
}
