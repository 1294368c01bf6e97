//! The events that belong to a user.

use upthread_domain::{
    RelationKind, Standing, UserId,
    event::{About, UserKind},
};
use upthread_proto::v1;

use super::{Checked, MAX_NAME_BYTES, field, require, signals, within};

pub(super) fn description(event: v1::UserEvent) -> Checked<About> {
    let user = field("user.user_id", UserId::new(&event.user_id))?;
    let standing = Standing::from_number(event.standing.into());
    let known = "must be STANDING_ACTIVE, STANDING_BANNED or STANDING_ERASED";
    require("user.standing", standing.is_some() || event.standing == 0, known)?;
    let name = event.name.map(|name| within("user.name", name, MAX_NAME_BYTES)).transpose()?;
    let signals = signals("user.signals", event.signals)?;
    Ok(About::User(user, UserKind::Describe { name, signals, standing }))
}

pub(super) fn relation(event: v1::RelationEvent) -> Checked<About> {
    let user = field("relation.user_id", UserId::new(&event.user_id))?;
    let other = field("relation.other_id", UserId::new(&event.other_id))?;
    require("relation.other_id", other != user, "names the user themselves")?;
    let known = "must be KIND_FOLLOW, KIND_CONTACT or KIND_BLOCK";
    let kind = field("relation.kind", RelationKind::from_number(event.kind.into()).ok_or(known))?;
    Ok(About::User(user, UserKind::Relate { kind, other, ended: event.ended }))
}
