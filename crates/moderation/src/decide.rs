//! Checks decisions against the rows as they are now, and turns those that hold into events.

use std::collections::{BTreeMap, HashMap};

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Event, EventTime, Standing, Standings, Time, TopicId, User, UserId,
    event::{About, UserKind},
    fold::{Loaded, Wants},
};
use upthread_proto::v1::{self, decision_result::Outcome};
use upthread_store::{CommentKey, Transaction};

use crate::{
    Decisions, Moderation, action,
    audit::{self, Record},
    describe::Length,
    request::{Decision, Subject},
    seen::Seen,
};

/// What came of one decision, and why if it was refused.
#[derive(Clone, Copy)]
pub struct Verdict(Outcome, &'static str);

const DONE: Verdict = Verdict(Outcome::Done, "");
const GONE: Verdict = Verdict(Outcome::NotPossible, "It is unknown, or was purged or erased.");
const DECIDED: Verdict = Verdict(Outcome::Changed, "It was decided on meanwhile.");
const EDITED: Verdict = Verdict(Outcome::Changed, "It was edited meanwhile.");
const REPORTED: Verdict = Verdict(Outcome::Changed, "Its reports have changed meanwhile.");
const UNREAD: Verdict = Verdict(Outcome::NotAllSeen, "Only the start of its text was shown.");
const POINTLESS: Verdict = Verdict(Outcome::NotPossible, "That doesn't apply to it as it is.");
const REUSED: Verdict = Verdict(Outcome::NotPossible, "Another decision has this id.");

/// The events, each with its time if it has one, and the user whom they concern.
type Effect = (Vec<(Option<Time>, About)>, Option<UserId>);

/// Locks the subjects, and adds the decisions that hold to the audit log. The caller must write their
/// events in the same transaction.
pub async fn decide(
    transaction: &mut Transaction,
    decisions: &Decisions,
) -> Result<(Vec<Verdict>, Vec<Event>)> {
    let rows = Rows::lock(transaction, decisions).await?;
    // Under the locks, so that a retry waits for the call that it repeats.
    let earlier =
        audit::with_ids(transaction, decisions.all.iter().map(|one| &one.id).collect()).await?;

    let (mut verdicts, mut events, mut records, now) = (Vec::new(), Vec::new(), Vec::new(), now());
    for decision in &decisions.all {
        if let Some(record) = earlier.iter().find(|record| record.id == decision.id) {
            verdicts.push(if record.is_of(decisions, decision) { DONE } else { REUSED });
            continue;
        }
        let effect = match &decision.subject {
            Subject::Comment(key) => rows.on_comment(decision, key, &decisions.reason),
            Subject::User(user) => rows.on_user(decision, user),
        };
        verdicts.push(effect.as_ref().err().copied().unwrap_or(DONE));
        let Ok((effects, user)) = effect else { continue };
        records.push(Record::new(decisions, decision, user, now));
        events.extend(effects.into_iter().map(|(time, about)| Event {
            id: None,
            time: EventTime::new(time, now),
            origin: Default::default(),
            visitor: None,
            about,
        }));
    }
    audit::append(transaction, &records).await?;
    Ok((verdicts, events))
}

struct Rows {
    topics: BTreeMap<TopicId, Loaded>,
    users: HashMap<UserId, User>,
    authors: Standings,
}

impl Rows {
    async fn lock(transaction: &mut Transaction, decisions: &Decisions) -> Result<Self> {
        let mut wants = BTreeMap::<TopicId, Wants>::new();
        for Decision { action, subject, .. } in &decisions.all {
            if let Subject::Comment((topic, id)) = subject {
                let wanted = wants.entry(topic.clone()).or_default();
                wanted.comments.insert(id.clone());
                wanted.all_reports.extend(action::needs_reports(*action).then(|| id.clone()));
            }
        }
        let mut topics = transaction.lock_topics(&wants.keys().collect()).await?;
        let users = transaction.lock_users(&decisions.users().collect()).await?;
        if !wants.is_empty() {
            transaction.load(wants.into_iter().collect(), &mut topics).await?;
        }
        let comments = topics.values().flat_map(|loaded| loaded.comments.values());
        let authors = comments.filter_map(|comment| comment.author.as_ref()).collect();
        let authors = transaction.standings(&authors).await?;
        Ok(Self { topics, users, authors })
    }

    fn on_comment(
        &self,
        &Decision { action, seen, .. }: &Decision,
        (topic, id): &CommentKey,
        reason: &str,
    ) -> Result<Effect, Verdict> {
        let loaded = self.topics.get(topic).filter(|loaded| !loaded.topic.is_purged).ok_or(GONE)?;
        let comment = loaded.comments.get(id).ok_or(GONE)?;
        let (present, possible) = (Seen::of_comment(comment, true), action::possible(comment));
        let is_erased = |author| self.authors.of(author) == Standing::Erased;
        let endorses = action::endorses(action);
        refuse_if([
            (possible.is_empty() || comment.author.as_ref().is_some_and(is_erased), GONE),
            (seen.content != present.content, EDITED),
            (seen.decided != present.decided, DECIDED),
            (endorses && seen.reports != present.reports, REPORTED),
            (!possible.contains(&action), POINTLESS),
            (endorses && !seen.is_whole, UNREAD),
        ])?;

        let reports = loaded.reports.iter().filter(|((of, _), _)| of == id);
        let reports = reports.map(|((_, user), report)| (user, report));
        let events = action::events(action, comment, reports, reason, now());
        refuse_if([(events.is_empty(), POINTLESS)])?;
        let events = events.into_iter().map(|(at, kind)| (at, About::Topic(topic.clone(), kind)));
        Ok((events.collect(), comment.author.clone()))
    }

    fn on_user(&self, decision: &Decision, id: &UserId) -> Result<Effect, Verdict> {
        let (user, standing) =
            (self.users.get(id).ok_or(GONE)?, action::standing_after(decision.action));
        refuse_if([
            (user.standing.value == Standing::Erased, GONE),
            (decision.seen != Seen::of_user(user), DECIDED),
            (standing == Some(user.standing.value), POINTLESS),
        ])?;
        let kind = UserKind::Describe { name: None, signals: Vec::new(), standing };
        Ok((vec![(None, About::User(id.clone(), kind))], Some(id.clone())))
    }
}

fn refuse_if<const N: usize>(faults: [(bool, Verdict); N]) -> Result<(), Verdict> {
    faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, verdict)| Err(verdict))
}

impl Moderation {
    /// Each verdict with its subject as it is now.
    pub async fn results(
        &self,
        decisions: &Decisions,
        verdicts: Vec<Verdict>,
    ) -> Result<Vec<v1::DecisionResult>> {
        let comments =
            self.comments(decisions.comments().cloned().collect(), Length::Start).await?;
        let users = self.users(decisions.users().cloned().collect()).await?;
        let result = |(decision, Verdict(outcome, message)): (&Decision, Verdict)| {
            let (outcome, message) = (outcome.into(), message.into());
            let mut result = v1::DecisionResult { outcome, message, ..Default::default() };
            match &decision.subject {
                Subject::Comment((topic, id)) => {
                    let is_it = |one: &&v1::FoundComment| {
                        one.topic_id == topic.as_str() && one.comment_id == id.as_str()
                    };
                    result.comment = comments.iter().find(is_it).cloned();
                }
                Subject::User(id) => {
                    result.user = users.iter().find(|one| one.user_id == id.as_str()).cloned();
                }
            }
            result
        };
        Ok(decisions.all.iter().zip(verdicts).map(result).collect())
    }
}
