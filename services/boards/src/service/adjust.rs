//! Adds to a user's points, or takes from them, once for each request id.

use tonic::Status;
use upthread_api::{Error, invalid};
use upthread_boards::{Action, ActionKey, Eligibility, Total};
use upthread_db::now;
use upthread_domain::{EventId, Standing, Time, UserId, board::ActionKind, calendar::Unit};
use upthread_proto::v1;
use upthread_store::Attribution;

use super::{action_id, channel, closed_boards};
use crate::BoardKeeper;

impl BoardKeeper {
    pub(super) async fn adjust(
        &self,
        request: v1::AdjustPointsRequest,
        by: Attribution,
    ) -> Result<v1::AdjustPointsResponse, Status> {
        let (boards, store) = (self.boards()?, &self.store);
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let asked = adjustment(&user, request, &by.note)?;

        // Adjusting an erased user would put their id back in the audit log.
        let known = store.facts.users(std::slice::from_ref(&user)).await.map_err(Error::from)?;
        if known.iter().any(|known| known.standing.value == Standing::Erased) {
            return Err(Status::failed_precondition("the user is erased"));
        }
        let mut change = format!("Adjusted {user} by {:+}", asked.worth[0]);
        if asked.basis != 0 {
            change += &format!(", dated {}", boards.calendar.period(Unit::Day, asked.at).label);
        }
        if !asked.channel.is_empty() {
            change += &format!(", in {}", asked.channel);
        }
        self.save(async {
            let mut transaction = store.begin().await?;
            if transaction.add_action(&asked).await? {
                transaction.record_audit(&by, &asked.actor, &change).await?;
            }
            transaction.commit().await
        })
        .await?;

        let saved = store.actions(&[&asked.key]).await.map_err(Error::from)?.pop();
        let saved = saved.as_ref().unwrap_or(&asked);
        if let Some(field) = difference(&asked, saved) {
            return Err(Status::already_exists(format!(
                "this request_id has already adjusted {user} by {:+}, and a repeat can't change its {field}",
                saved.worth[0]
            )));
        }
        let period = |unit| boards.calendar.period(unit, saved.at);
        Ok(v1::AdjustPointsResponse {
            action_id: action_id(&saved.key),
            week: period(Unit::Week).label.to_string(),
            closed_boards: closed_boards(&boards, &period(Unit::Hour)),
        })
    }
}

fn adjustment(
    user: &UserId,
    request: v1::AdjustPointsRequest,
    reason: &str,
) -> Result<Action, Status> {
    let points = Total::round(request.points);
    if points == 0.0 || !(-Total::MOST..=Total::MOST).contains(&points) {
        return Err(invalid("points")(format!("must be within {} of 0, and not 0", Total::MOST)));
    }
    let at = request.time.map_or(Some(now()), |time| {
        Time::from_unix(time.seconds, time.nanos).filter(|time| *time <= now())
    });
    let at = at.ok_or_else(|| invalid("time")("must be from 1970 up to now"))?;
    let source = EventId::optional(&request.request_id).map_err(invalid("request_id"))?;
    let source = source.map_or_else(|| format!("{:016x}", fastrand::u64(..)), |id| id.to_string());

    let (kind, user) = (ActionKind::Adjustment, Some(user.clone()));
    let mut action = Action {
        at,
        basis: request.time.is_some().into(),
        channel: channel(request.channel)?,
        eligibility: Eligibility::Eligible,
        worth: [points, 0.0],
        ..Action::unknown(ActionKey { topic: None, comment: None, kind, user, source })
    };
    action.review.reason = reason.into();
    Ok(action)
}

/// The first field in which a repeat differs. Two requests that both mean "now" have the same time.
fn difference(asked: &Action, saved: &Action) -> Option<&'static str> {
    let is_dated = asked.basis != 0 || saved.basis != 0;
    let fields = [
        ("points", asked.worth != saved.worth),
        ("reason", asked.review.reason != saved.review.reason),
        ("time", is_dated && asked.at != saved.at),
        ("channel", asked.channel != saved.channel),
    ];
    fields.into_iter().find_map(|(name, differs)| differs.then_some(name))
}
