//! Views, exposures to hot lists, and awards.

use std::time::Duration;

use upthread_api::Serving;
use upthread_domain::{
    AwardKey, Grant, TopicId, UserId,
    board::ActionKind,
    event::{About, UserKind, View},
};
use upthread_proto::v1;

use super::{Checked, MAX_NAME_BYTES, field, require, signals, treatment, within};

/// A tab that was left open would otherwise outweigh all other readers.
const LONGEST_DWELL: Duration = Duration::from_secs(86_400);

pub(super) fn view(topic: &str, event: v1::ViewEvent) -> Checked<About> {
    let seconds = event.dwell_seconds;
    require(
        "view.dwell_seconds",
        seconds.is_finite() && seconds >= 0.0,
        "must be finite, and not negative",
    )?;
    require(
        "view.scroll_depth",
        (0.0..=1.0).contains(&event.scroll_depth),
        "must be from 0 to 1; send 60% as 0.6",
    )?;
    Ok(About::View(View {
        topic: field("topic_id", TopicId::new(topic))?,
        user: field("view.user_id", UserId::optional(&event.user_id))?,
        session: within("view.session_id", event.session_id, MAX_NAME_BYTES)?,
        dwell: Duration::try_from_secs_f64(seconds.abs())
            .map_or(LONGEST_DWELL, |dwell| dwell.min(LONGEST_DWELL)),
        scroll_permille: (event.scroll_depth * 1000.0).round() as u32,
        treatment: treatment::of_view(&event.serving_id),
    }))
}

/// `None` if the exposure is to a topic's comments.
pub(super) fn hot_list(event: &v1::ExposureEvent) -> Checked<Option<About>> {
    let serving = event.comment_ids.is_empty().then(|| Serving::from_id(&event.serving_id));
    let Some(serving) = serving.flatten().filter(|serving| !serving.board.is_empty()) else {
        return Ok(None);
    };
    Ok(Some(About::HotList {
        user: field("exposure.user_id", UserId::optional(&event.user_id))?,
        treatment: treatment::of_exposure(&serving, &[]),
    }))
}

pub(super) fn award(topic: &str, event: v1::AwardEvent) -> Checked<About> {
    let action = field("award.action", ActionKind::award(&event.action))?;
    require("award.source_id", !event.source_id.contains('\0'), "may not contain NUL")?;
    let key = AwardKey {
        user: field("award.user_id", UserId::new(&event.user_id))?,
        action,
        topic: field("topic_id", TopicId::optional(topic))?,
        source: within("award.source_id", event.source_id, MAX_NAME_BYTES)?,
    };
    let grant = Grant { revoked: event.revoked, signals: signals("award.signals", event.signals)? };
    Ok(About::User(key.user.clone(), UserKind::Award(key, grant)))
}
