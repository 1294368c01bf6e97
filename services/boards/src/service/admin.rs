use std::time::Duration;

use tokio::time::{sleep, timeout};
use tonic::{Request, Response, Status};
use upthread_api::{Caller, Error, invalid, note, paging, show};
use upthread_boards::{
    Action, ActionKey, BoardPeriod, Change, Decision, Eligibility, Line, Side, Total,
};
use upthread_db::{DbError, now};
use upthread_domain::{EventId, Standing, Time, UserId, board::ActionKind};
use upthread_proto::v1::{self, board_admin_service_server::BoardAdminService, review_request};
use upthread_store::Attribution;

use super::{action_id, board, channel, ledger::present, period};
use crate::BoardKeeper;

const MOST_REVIEWED: usize = 100;
const RECOMPUTE_PATIENCE: Duration = Duration::from_secs(20);

#[tonic::async_trait]
impl BoardAdminService for BoardKeeper {
    async fn list_reviews(
        &self,
        request: Request<v1::ListReviewsRequest>,
    ) -> Result<Response<v1::ListReviewsResponse>, Status> {
        const LIST: &str = "reviews";
        let (request, boards) = (request.into_inner(), self.boards()?);
        let size = paging::page_size(request.page_size, 20, 100)?;
        let after = paging::last_in::<(Time, ActionKey)>(&request.page_token, LIST)?
            .map(|(at, key)| Action { at, ..Action::unknown(key) });
        let actions = self.store.awaiting_review(after.as_ref(), size as u32 + 1).await;
        let mut actions = actions.map_err(Error::from)?;
        let next_page_token =
            paging::cut(&mut actions, size, LIST, |last| (last.at, last.key.clone()));
        let actions = actions.iter().filter_map(|action| {
            let line = Line::assess(action, Side::Actor, &boards.fair_play)?;
            let line = present(action, Line { worth: action.worth.iter().sum(), ..line });
            Some(v1::LedgerLine { can_appeal: false, ..line })
        });
        Ok(Response::new(v1::ListReviewsResponse { actions: actions.collect(), next_page_token }))
    }

    async fn review(
        &self,
        request: Request<v1::ReviewRequest>,
    ) -> Result<Response<v1::ReviewResponse>, Status> {
        let by = Attribution {
            author: Caller::of(&request),
            note: note("reason", &request.get_ref().reason)?,
        };
        let (decision, verb) = match request.get_ref().decision() {
            review_request::Decision::Unspecified => {
                return Err(invalid("decision")("is required"));
            }
            review_request::Decision::Accept => (Decision::Accepted, "Accepted"),
            review_request::Decision::Deny => (Decision::Denied, "Denied"),
        };
        let (ids, mut actions) = (&request.get_ref().action_ids, Vec::new());
        if !(1..=MOST_REVIEWED).contains(&ids.len()) {
            let cause = format!("has {}; send from 1 to {MOST_REVIEWED}", ids.len());
            return Err(invalid("action_ids")(cause));
        }
        for id in ids {
            actions.push(self.action("action_ids", id).await?);
        }
        if actions.iter().any(|action| action.key.kind == ActionKind::Adjustment) {
            return Err(invalid("action_ids")("name an adjustment; undo it with another"));
        }
        actions.sort_by(|a, b| a.key.cmp(&b.key));
        self.save(async {
            let mut transaction = self.store.begin().await?;
            for action in &actions {
                transaction.decide(&action.key, decision, &by.note).await?;
                let change = format!("{verb} {}", describe(action));
                transaction.record_audit(&by, &action.actor, &change).await?;
            }
            transaction.commit().await
        })
        .await?;
        Ok(Response::new(v1::ReviewResponse {}))
    }

    async fn adjust_points(
        &self,
        request: Request<v1::AdjustPointsRequest>,
    ) -> Result<Response<v1::AdjustPointsResponse>, Status> {
        self.boards()?;
        let by = reasoned(&request, &request.get_ref().reason)?;
        let request = request.into_inner();
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let points = Total::round(request.points);
        if points == 0.0 || !(-Total::MOST..=Total::MOST).contains(&points) {
            let cause = format!("must be within {} of 0, and not 0", Total::MOST);
            return Err(invalid("points")(cause));
        }
        let at = request.time.map_or(Some(now()), |time| {
            Time::from_unix(time.seconds, time.nanos).filter(|time| *time <= now())
        });
        let at = at.ok_or_else(|| invalid("time")("must be from 1970 up to now"))?;
        let source = EventId::optional(&request.request_id).map_err(invalid("request_id"))?;
        let source =
            source.map_or_else(|| format!("{:016x}", fastrand::u64(..)), |id| id.to_string());

        // Adjusting an erased user would put their id back in the audit log.
        let known =
            self.store.facts.users(std::slice::from_ref(&user)).await.map_err(Error::from)?;
        if known.iter().any(|known| known.standing.value == Standing::Erased) {
            return Err(Status::failed_precondition("the user is erased"));
        }

        let (kind, user_id) = (ActionKind::Adjustment, Some(user.clone()));
        let mut action =
            Action::unknown(ActionKey { topic: None, comment: None, kind, user: user_id, source });
        (action.at, action.channel, action.eligibility, action.worth) =
            (at, channel(request.channel)?, Eligibility::Eligible, [points, 0.0]);
        action.review.reason = by.note.clone();
        self.save(async {
            let mut transaction = self.store.begin().await?;
            if transaction.add_action(&action).await? {
                let change = format!("Adjusted {user} by {points:+}");
                transaction.record_audit(&by, &action.actor, &change).await?;
            }
            transaction.commit().await
        })
        .await?;
        Ok(Response::new(v1::AdjustPointsResponse { action_id: action_id(&action.key) }))
    }

    async fn recompute_period(
        &self,
        request: Request<v1::RecomputePeriodRequest>,
    ) -> Result<Response<v1::RecomputePeriodResponse>, Status> {
        let (by, boards, store) =
            (reasoned(&request, &request.get_ref().reason)?, self.boards()?, &self.store);
        let board = board(&boards, &request.get_ref().board)?;
        let period = period(&boards, board, &request.get_ref().period)?.label;
        let list = BoardPeriod { board: board.name.clone(), period };
        self.save(async {
            let mut transaction = store.begin().await?;
            transaction.feed_boards(&[Change::Recompute(list.clone())]).await?;
            let change = format!("Recomputed {} for {}", list.board, list.period);
            transaction.record_audit(&by, &None, &change).await?;
            transaction.commit().await
        })
        .await?;

        let asked = now();
        let finished = timeout(RECOMPUTE_PATIENCE, async {
            while store.has_feed_by(asked).await?
                || store.board_state().await?.reopened.contains(&list)
            {
                sleep(Duration::from_millis(100)).await;
            }
            sleep(crate::lists::TRUSTED).await;
            Ok::<_, DbError>(())
        });
        Ok(Response::new(v1::RecomputePeriodResponse {
            done: matches!(finished.await, Ok(Ok(()))),
        }))
    }

    async fn list_audit(
        &self,
        request: Request<v1::ListAuditRequest>,
    ) -> Result<Response<v1::ListAuditResponse>, Status> {
        const LIST: &str = "audit";
        let request = request.into_inner();
        let size = paging::page_size(request.page_size, 20, 100)?;
        let after = paging::last_in(&request.page_token, LIST)?;
        let mut records = self.store.audit(after, size as u32 + 1).await.map_err(Error::from)?;
        let next_page_token = paging::cut(&mut records, size, LIST, |last| last.place);
        let records = records.into_iter().map(|record| v1::AuditRecord {
            time: show::time(record.place.0),
            author: record.by.author,
            change: record.change,
            reason: record.by.note,
        });
        Ok(Response::new(v1::ListAuditResponse { records: records.collect(), next_page_token }))
    }
}

impl BoardKeeper {
    pub(super) async fn save(
        &self,
        transaction: impl Future<Output = Result<(), DbError>>,
    ) -> Result<(), Error> {
        Ok(self.store.database().unless_hung(transaction).await?)
    }
}

fn reasoned<T>(request: &Request<T>, reason: &str) -> Result<Attribution, Status> {
    if reason.trim().is_empty() {
        return Err(invalid("reason")("is required, for the audit log"));
    }
    Ok(Attribution { author: Caller::of(request), note: note("reason", reason)? })
}

fn describe(Action { key, actor, .. }: &Action) -> String {
    let parts = [
        key.topic.as_ref().map(|id| format!(" in {id}")),
        key.comment.as_ref().map(|id| format!(", comment {id}")),
        (!key.source.is_empty()).then(|| format!(", for {}", key.source)),
    ];
    let place = String::from_iter(parts.into_iter().flatten());
    format!("{} by {}{place}", key.kind.as_str(), UserId::or_empty(actor))
}
