//! Checks the fields of a call to `Decide`.

use std::collections::HashSet;

use tonic::Status;
use upthread_api::invalid;
use upthread_domain::{CommentId, EventId, MAX_NAME_BYTES, TopicId, UserId};
use upthread_proto::v1;
use upthread_store::CommentKey;

use crate::{
    action::{Action, standing_after},
    seen::Seen,
};

const MAX_DECISIONS: usize = 100;

/// One call's.
pub struct Decisions {
    pub(crate) all: Vec<Decision>,
    pub(crate) key: String,
    pub(crate) reason: String,
}

pub(crate) struct Decision {
    pub id: EventId,
    pub action: Action,
    pub subject: Subject,
    pub seen: Seen,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Comment(CommentKey),
    User(UserId),
}

impl Decisions {
    /// `key` is the name of the caller's.
    pub fn new(request: v1::DecideRequest, key: String) -> Result<Self, Status> {
        let v1::DecideRequest { decisions, reason } = request;
        for (field, size, unit, limit) in [
            ("decisions", decisions.len(), "", MAX_DECISIONS),
            ("reason", reason.len(), " bytes", MAX_NAME_BYTES),
        ] {
            if size > limit {
                return Err(invalid(field)(format!("has {size}{unit}; the limit is {limit}")));
            }
        }
        let (mut all, mut ids, mut subjects) = (Vec::new(), HashSet::new(), HashSet::new());
        for (place, sent) in decisions.iter().enumerate() {
            let name = format!("decisions[{place}]");
            let decision = decision(sent, &name)?;
            if !(ids.insert(decision.id.clone()) && subjects.insert(decision.subject.clone())) {
                return Err(invalid(&name)("has the id or the subject of an earlier one"));
            }
            all.push(decision);
        }
        Ok(Self { all, key, reason })
    }

    pub(crate) fn comments(&self) -> impl Iterator<Item = &CommentKey> {
        self.all.iter().filter_map(|decision| match &decision.subject {
            Subject::Comment(key) => Some(key),
            Subject::User(_) => None,
        })
    }

    pub(crate) fn users(&self) -> impl Iterator<Item = &UserId> {
        self.all.iter().filter_map(|decision| match &decision.subject {
            Subject::Comment(_) => None,
            Subject::User(user) => Some(user),
        })
    }
}

fn decision(sent: &v1::Decision, name: &str) -> Result<Decision, Status> {
    let field = |field: &str| format!("{name}.{field}");
    let action = sent.action();
    let subject = if action == Action::Unspecified {
        return Err(invalid(&field("action"))("is required"));
    } else if standing_after(action).is_some() {
        Subject::User(UserId::new(&sent.user_id).map_err(invalid(&field("user_id")))?)
    } else {
        Subject::Comment((
            TopicId::new(&sent.topic_id).map_err(invalid(&field("topic_id")))?,
            CommentId::new(&sent.comment_id).map_err(invalid(&field("comment_id")))?,
        ))
    };
    let id = match sent.id.as_str() {
        "" => EventId::new(&format!("{:032x}", fastrand::u128(..))),
        given => EventId::new(given),
    };
    Ok(Decision {
        id: id.map_err(invalid(&field("id")))?,
        action,
        subject,
        seen: sent.seen_state.parse().map_err(invalid(&field("seen_state")))?,
    })
}
