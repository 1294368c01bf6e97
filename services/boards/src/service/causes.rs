//! Narrows down why a line earns nothing. An action's row says only that it no longer stands, so
//! this reads the facts.

use std::collections::HashMap;

use upthread_boards::{Action, BoardStore, Side};
use upthread_db::Result;
use upthread_domain::{BallotKey, CommentId, Status, TopicId, Vote, board::ActionKind};
use upthread_policy::boards::FairPlay;
use upthread_proto::v1::ledger_line::{Cause, Reason};

use super::lines::Draft;

/// A comment or, with `None`, its topic.
type Target = (TopicId, Option<CommentId>);

struct Facts {
    votes: HashMap<BallotKey, Vote>,
    /// Bans are left out, since a banned user's ledger must not tell of theirs.
    statuses: HashMap<Target, Option<Status>>,
}

pub(super) async fn find_causes(
    store: &BoardStore,
    fair_play: &FairPlay,
    drafts: &mut [Draft],
) -> Result<()> {
    let first_reason = |draft: &Draft| draft.line.reasons().next();
    let undone = drafts.iter().filter(|draft| first_reason(draft) == Some(Reason::Undone));
    let facts = Facts::load(store, &Vec::from_iter(undone.map(|draft| &draft.action))).await?;
    let mut judged = fair_play.quality.iter().flat_map(|formula| formula.factors());
    let judges_duplicates = judged.any(|factor| factor == "is_duplicate");

    for draft in drafts {
        let action = &draft.action;
        let is_top_level = action.key.kind == ActionKind::Comment && action.parent.is_none();
        let cause = match first_reason(draft) {
            Some(Reason::Undone) => facts.why_undone(action, draft.side),
            Some(Reason::Own) if is_top_level => Cause::OwnTopic,
            Some(Reason::LowQuality) if action.duplicate && judges_duplicates => Cause::Duplicate,
            _ => Cause::Unspecified,
        };
        draft.line.set_cause(cause);
    }
    Ok(())
}

impl Facts {
    async fn load(store: &BoardStore, actions: &[&Action]) -> Result<Self> {
        let likes = Vec::from_iter(actions.iter().filter_map(|action| ballot(action)));
        let votes = store.facts.ballots(&likes).await?.into_iter();
        let (mut topics, mut comments) = (Vec::new(), Vec::new());
        for (topic, comment) in actions.iter().filter_map(|action| target(action)) {
            match comment {
                Some(comment) => comments.push((topic, comment)),
                None => topics.push(topic),
            }
        }
        let topics = store.facts.topics(&topics).await?.into_iter();
        let comments = store.facts.comments_anywhere(&comments).await?.into_iter();
        let statuses = topics
            .map(|topic| ((topic.id, None), topic.status.value))
            .chain(comments.map(|(topic, one)| ((topic, Some(one.id.clone())), one.moderation())));
        Ok(Self {
            votes: votes.map(|(key, ballot)| (key, ballot.vote.value)).collect(),
            statuses: statuses.collect(),
        })
    }

    fn why_undone(&self, action: &Action, side: Side) -> Cause {
        let vote = ballot(action).and_then(|key| self.votes.get(&key));
        let status = target(action).and_then(|key| *self.statuses.get(&key)?);
        match (&action.key.kind, status) {
            (ActionKind::Award(_), _) => Cause::Revoked,
            _ if vote.is_some_and(|vote| *vote != Vote::Like) => Cause::Unliked,
            // What became of someone else's comment is not for them to know. It may be a ban.
            (ActionKind::Like, _) if side == Side::Actor => Cause::NotShown,
            (_, Some(Status::Deleted)) => Cause::Deleted,
            (_, Some(Status::Pending)) => Cause::Pending,
            // The facts have changed again, and the worker will follow.
            _ => Cause::Unspecified,
        }
    }
}

fn target(action: &Action) -> Option<Target> {
    Some((action.key.topic.clone()?, action.key.comment.clone()))
}

fn ballot(action: &Action) -> Option<BallotKey> {
    let (topic, comment) = target(action).filter(|_| action.key.kind == ActionKind::Like)?;
    Some((topic, comment, action.key.user.clone()?))
}
