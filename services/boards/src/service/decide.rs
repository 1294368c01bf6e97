//! Accepts, denies or reopens actions. Each has its own outcome, so one never fails the others.

use std::collections::{BTreeMap, HashMap};

use tonic::{Request, Status};
use upthread_api::{Caller, Error, invalid, note};
use upthread_boards::{Action, ActionKey, Decision, Review, Verdict};
use upthread_domain::{EventId, UserId, board::ActionKind};
use upthread_policy::boards::Boards;
use upthread_proto::v1::{self, review_request, review_result::Outcome};
use upthread_store::Attribution;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    action_key,
    cases::{Case, EXCERPT_CHARACTERS},
    no_such_action,
};
use crate::BoardKeeper;

const MOST_REVIEWED: usize = 100;

impl BoardKeeper {
    pub(super) async fn decide(
        &self,
        request: Request<v1::ReviewRequest>,
    ) -> Result<v1::ReviewResponse, Status> {
        let (author, request, boards) =
            (Caller::of(&request), request.into_inner(), self.boards()?);
        let by = Attribution { author, note: note("reason", &request.reason)? };
        let (verdict, keys) = (verdict(&request, &by)?, keys(&request)?);
        let seen = BTreeMap::from_iter(
            keys.iter()
                .zip(&request.action_ids)
                .map(|(key, id)| (key, request.seen_versions.get(id))),
        );
        let before = self.cases_of(&boards, &keys).await?;
        if before.is_empty() && request.seen_versions.is_empty() {
            return Err(no_such_action());
        }

        let mut done = Vec::new();
        self.save(async {
            let mut transaction = self.store.begin().await?;
            // In the order of their keys, so that two reviewers never wait for each other.
            for (key, seen) in &seen {
                let Some(Case { action, version, .. }) = before.get(*key) else { continue };
                if seen.is_some_and(|seen| seen != version) {
                    continue;
                }
                if is_in_force(&verdict, &action.review) {
                    done.push(*key);
                } else if transaction.decide(action, &verdict, seen.is_some()).await? {
                    let (about, change) = (action.addressee().cloned(), describe(&verdict, action));
                    transaction.record_audit(&by, &about, &change).await?;
                    done.push(*key);
                }
            }
            transaction.commit().await
        })
        .await?;

        let after = self.cases_of(&boards, &keys).await?;
        let is_retry = |review: &Review| {
            verdict.request != 0
                && review.request == verdict.request
                && is_in_force(&verdict, review)
        };
        let results = keys.iter().zip(&request.action_ids).map(|(key, id)| {
            let case = after.get(key);
            let outcome = match case {
                None => Outcome::Gone,
                Some(case) if done.contains(&key) || is_retry(&case.action.review) => Outcome::Done,
                Some(_) => Outcome::Changed,
            };
            let action = case.map(|case| case.line.clone());
            v1::ReviewResult { action_id: id.clone(), outcome: outcome.into(), action }
        });
        Ok(v1::ReviewResponse { results: results.collect() })
    }

    async fn cases_of(
        &self,
        boards: &Boards,
        keys: &[ActionKey],
    ) -> Result<HashMap<ActionKey, Case>, Error> {
        let actions = self.store.actions(&Vec::from_iter(keys)).await?;
        let cases = self.cases(boards, actions, EXCERPT_CHARACTERS).await?;
        Ok(cases.into_iter().map(|case| (case.action.key.clone(), case)).collect())
    }
}

fn verdict<'a>(request: &v1::ReviewRequest, by: &'a Attribution) -> Result<Verdict<'a>, Status> {
    let (decision, reason) = match request.decision() {
        review_request::Decision::Unspecified => return Err(invalid("decision")("is required")),
        review_request::Decision::Accept => (Decision::Accepted, by.note.as_str()),
        review_request::Decision::Deny => (Decision::Denied, by.note.as_str()),
        review_request::Decision::Reopen => (Decision::None, ""),
    };
    let id = EventId::optional(&request.request_id).map_err(invalid("request_id"))?;
    let request = id.map_or(0, |id| xxh3_64(id.as_str().as_bytes()).max(1).cast_signed());
    Ok(Verdict { decision, reason, reviewer: &by.author, request })
}

/// One for each of the request's ids.
fn keys(request: &v1::ReviewRequest) -> Result<Vec<ActionKey>, Status> {
    let (ids, seen) = (&request.action_ids, &request.seen_versions);
    if !(1..=MOST_REVIEWED).contains(&ids.len()) {
        let cause = format!("has {}; send from 1 to {MOST_REVIEWED}", ids.len());
        return Err(invalid("action_ids")(cause));
    }
    if !seen.is_empty() && ids.iter().any(|id| !seen.contains_key(id)) {
        return Err(invalid("seen_versions")("must have each of action_ids, or be empty"));
    }
    let keys: Vec<_> =
        ids.iter().map(|id| action_key("action_ids", id)).collect::<Result<_, _>>()?;
    if keys.iter().any(|key| key.kind == ActionKind::Adjustment) {
        return Err(invalid("action_ids")("name an adjustment; undo it with another"));
    }
    Ok(keys)
}

fn is_in_force(verdict: &Verdict<'_>, review: &Review) -> bool {
    review.decision == verdict.decision && review.reason == verdict.reason
}

/// Names only the addressee. The record is in their export, and loses its text if they are erased.
fn describe(verdict: &Verdict<'_>, action: &Action) -> String {
    let verb = match verdict.decision {
        Decision::None => "Reopened",
        Decision::Accepted => "Accepted",
        Decision::Denied => "Denied",
    };
    let (key, user) = (&action.key, action.addressee().cloned());
    let rule = user.as_ref().and_then(|user| key.rule(action.side_of(user))).unwrap_or(&key.kind);
    let parts = [
        key.topic.as_ref().map(|id| format!(" in {id}")),
        key.comment.as_ref().map(|id| format!(", comment {id}")),
        (!key.source.is_empty()).then(|| format!(", for {}", key.source)),
    ];
    let place = String::from_iter(parts.into_iter().flatten());
    format!("{verb} {} by {}{place}", rule.as_str(), UserId::or_empty(&user))
}
