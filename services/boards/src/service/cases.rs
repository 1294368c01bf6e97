//! Actions as a reviewer sees them, and the lists of those that wait and those that are decided.

use std::collections::{BTreeSet, HashMap, HashSet};

use prost::Message;
use tonic::Status;
use upthread_api::{Error, paging, show};
use upthread_boards::{Acceptance, Action, ActionKey, Decision, Line, Side, awaits_review};
use upthread_domain::{Standing, Time, UserId, calendar::Unit};
use upthread_policy::boards::Boards;
use upthread_proto::v1::{self, review_request};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    closed_boards,
    lines::{explanation, present},
};
use crate::BoardKeeper;

/// Of each comment in a list, so that a full page fits in an answer.
pub(super) const EXCERPT_CHARACTERS: usize = 5000;

pub(super) struct Case {
    pub action: Action,
    /// A hash of all that `line` shows, with the whole of its comment.
    pub version: String,
    pub line: v1::LedgerLine,
}

impl BoardKeeper {
    pub(super) async fn reviews(
        &self,
        request: v1::ListReviewsRequest,
    ) -> Result<v1::ListReviewsResponse, Status> {
        let (boards, store) = (self.boards()?, &self.store);
        let (actions, next_page_token, characters) = if request.action_id.is_empty() {
            let list = if request.decided { "decisions" } else { "reviews" };
            let size = paging::page_size(request.page_size, 20, 100)?;
            let after = paging::last_in::<(Time, ActionKey)>(&request.page_token, list)?;
            let actions = match request.decided {
                true => store.decided(after.as_ref(), size as u32 + 1).await,
                false => store.awaiting_review(after.as_ref(), size as u32 + 1).await,
            };
            let mut actions = actions.map_err(Error::from)?;
            let token = paging::cut(&mut actions, size, list, |last| {
                (if request.decided { last.review.decided } else { last.at }, last.key.clone())
            });
            (actions, token, EXCERPT_CHARACTERS)
        } else {
            (vec![self.action("action_id", &request.action_id).await?], String::new(), usize::MAX)
        };
        let cases = self.cases(&boards, actions, characters).await?;
        let actions = cases.into_iter().map(|case| case.line).collect();
        Ok(v1::ListReviewsResponse { actions, next_page_token })
    }

    /// Leaves out what erased users did and wrote, which the worker may not have dropped yet.
    pub(super) async fn cases(
        &self,
        boards: &Boards,
        actions: Vec<Action>,
        characters: usize,
    ) -> Result<Vec<Case>, Error> {
        let facts = &self.store.facts;
        let comment_of = |action: &Action| action.key.topic.clone().zip(action.key.comment.clone());
        let wanted =
            HashMap::from_iter(actions.iter().filter_map(comment_of).map(|key| (key, true)));
        let comments = facts.comments_with_texts(&wanted).await?;
        let authors = comments.values().flat_map(|(comment, _)| &comment.author);
        let parties = actions.iter().flat_map(|one| one.users().chain(&one.review.appellant));
        let users = Vec::from_iter(BTreeSet::from_iter(authors.chain(parties).cloned()));
        let users = facts.users(&users).await?.into_iter();
        let erased = users.filter(|user| user.standing.value == Standing::Erased);
        let erased: HashSet<_> = erased.map(|user| user.id).collect();
        let is_erased = |user: &Option<UserId>| user.as_ref().is_some_and(|id| erased.contains(id));

        let case = |mut action: Action| {
            action.receiver = action.receiver.take().filter(|user| !erased.contains(user));
            let review = &mut action.review;
            if is_erased(&review.appellant) {
                (review.appellant, review.appeal, review.reason) = Default::default();
            }
            let comment = comment_of(&action).and_then(|key| comments.get(&key));
            let comment = comment.filter(|(comment, _)| !is_erased(&comment.author));
            Case::new(boards, action, comment.map_or("", |(_, text)| text.as_str()), characters)
        };
        Ok(actions
            .into_iter()
            .filter(|action| !is_erased(&action.actor))
            .filter_map(case)
            .collect())
    }
}

impl Case {
    fn new(boards: &Boards, action: Action, comment: &str, characters: usize) -> Option<Self> {
        let line = Line::assess(&action, Side::Actor, &boards.fair_play)?;
        let mut line = present(&action, Line { worth: action.worth.iter().sum(), ..line });
        line.explanation = explanation(&line, &action.review.reason);
        (line.can_appeal, line.appeal) = (false, action.review.appeal.clone());

        let mut review = details(boards, &action);
        let seen =
            [&line.encode_to_vec()[..], &review.encode_to_vec(), comment.as_bytes()].concat();
        let version = format!("{:016x}", xxh3_64(&seen));
        review.version.clone_from(&version);
        review.comment_text = comment.chars().take(characters).collect();
        review.comment_is_cut = review.comment_text.len() < comment.len();
        line.review = Some(review);
        Some(Self { action, version, line })
    }
}

fn details(boards: &Boards, action: &Action) -> v1::ReviewDetails {
    let (review, fair_play) = (&action.review, &boards.fair_play);
    let decision = match review.decision {
        Decision::None => review_request::Decision::Unspecified,
        Decision::Accepted => review_request::Decision::Accept,
        Decision::Denied => review_request::Decision::Deny,
    };
    // A user has no line, and so sees no reason, where no rule pays their side.
    let has_line = |user: &&UserId| {
        action.users().any(|party| party == *user)
            && action
                .key
                .rule(action.side_of(user))
                .is_some_and(|one| boards.rules.contains_key(one))
    };
    let Acceptance { lifts, pays, keeps_ring_discount } = Acceptance::of(action, fair_play);
    let pays =
        pays.into_iter().map(|(user, points)| v1::Payment { user_id: user.to_string(), points });
    v1::ReviewDetails {
        waiting: review.decision == Decision::None
            && (review.appealed || awaits_review(action, fair_play)),
        decision: decision.into(),
        reason: review.reason.clone(),
        reviewer: review.reviewer.clone(),
        decide_time: show::time(review.decided),
        appellant_id: UserId::or_empty(&review.appellant).into(),
        appealed_against: review.appealed_against.reasons().map(Into::into).collect(),
        addressee_id: action
            .addressee()
            .filter(has_line)
            .map(|id| id.to_string())
            .unwrap_or_default(),
        lifts: lifts.into_iter().map(Into::into).collect(),
        pays: pays.collect(),
        keeps_ring_discount,
        closed_boards: closed_boards(boards, &boards.calendar.period(Unit::Hour, action.at)),
        ..Default::default()
    }
}
