use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid, note, paging};
use upthread_boards::{Action, Grounds, Ledger, Line, ListKey, Total, Week};
use upthread_db::now;
use upthread_domain::{
    Time, UserId,
    calendar::{Calendar, Schedule, Unit},
};
use upthread_proto::v1::{self, ledger_service_server::LedgerService};

use super::{
    anonymity::anonymise,
    causes::find_causes,
    closed_boards,
    lines::{Draft, present},
    narrowing::Narrowing,
};
use crate::BoardKeeper;

#[tonic::async_trait]
impl LedgerService for BoardKeeper {
    async fn get_ledger(
        &self,
        request: Request<v1::GetLedgerRequest>,
    ) -> Result<Response<v1::GetLedgerResponse>, Status> {
        let (request, boards, store) = (request.into_inner(), self.boards()?, &self.store);
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let size = paging::page_size(request.page_size, 50, 500)?;
        let narrowing = Narrowing::of(&boards, &request)?;
        let narrowing = narrowing.as_ref();
        let list = match narrowing.map(|narrowing| &narrowing.list) {
            Some(ListKey { board, period, channel }) => {
                format!("{board} {period} {channel} ledger of {user}")
            }
            None => format!("ledger of {user}"),
        };
        let weeks = self.active_weeks(&user, narrowing).await?;
        let asked = match request.week.is_empty() {
            true => first_week(&weeks, narrowing, &boards.calendar),
            false => request.week,
        };
        let (label, skipped) =
            paging::last_in::<(String, usize)>(&request.page_token, &list)?.unwrap_or((asked, 0));
        let week = Schedule::Every(Unit::Week)
            .parse(&label, &boards.calendar, now())
            .map_err(invalid("week"))?;

        let (mut drafts, mut points, mut count) = (Vec::new(), 0.0, 0);
        let ledger = Ledger { boards: &boards, user: &user, week: &week };
        let take = |action: &Action, line: Line<'_>| {
            if narrowing.is_some_and(|narrowing| !narrowing.counts(action, &line)) {
                return;
            }
            (points, count) = (Total::round(points + line.points), count + 1);
            if count > skipped && drafts.len() <= size {
                let (side, line) = (line.side, present(action, line));
                drafts.push(Draft { action: action.clone(), side, line });
            }
        };
        ledger.lines(store, take).await.map_err(Error::from)?;
        let next_page_token =
            paging::cut(&mut drafts, size, &list, |_| (&week.label, skipped + size));
        find_causes(store, &boards.fair_play, &mut drafts).await.map_err(Error::from)?;
        drafts.iter_mut().for_each(|draft| draft.write_for(&user));

        let total = match narrowing {
            Some(narrowing) => Some(narrowing.total(store, &boards.calendar, &user, &weeks).await?),
            None => None,
        };
        Ok(Response::new(v1::GetLedgerResponse {
            lines: anonymise(store, &user, drafts).await.map_err(Error::from)?,
            next_page_token,
            week: week.label.to_string(),
            points,
            weeks: weeks.iter().map(|week| week.label.to_string()).collect(),
            time_zone: boards.time_zone.clone(),
            closed_boards: closed_boards(&boards, &week),
            total,
        }))
    }

    async fn appeal(
        &self,
        request: Request<v1::AppealRequest>,
    ) -> Result<Response<v1::AppealResponse>, Status> {
        let (request, boards, store) = (request.into_inner(), self.boards()?, &self.store);
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let text = note("text", &request.text)?;
        let appealed = self.action("action_id", &request.action_id).await?;
        let (week, mut grounds) = (boards.calendar.period(Unit::Week, appealed.at), None);
        let ledger = Ledger { boards: &boards, user: &user, week: &week };
        let take = |action: &Action, line: Line<'_>| {
            if action.key == appealed.key && line.can_appeal(action) {
                grounds = Some(Grounds::among(&line.reasons));
            }
        };
        ledger.lines(store, take).await.map_err(Error::from)?;
        let Some(grounds) = grounds else {
            return Err(Status::failed_precondition(
                "only one of the user's own actions that is held, discounted or judged of low quality can be appealed, and only if neither of its users has yet",
            ));
        };
        let save = async {
            let mut transaction = store.begin().await?;
            transaction.appeal(&appealed.key, &user, grounds, &text).await?;
            transaction.commit().await
        };
        self.save(save).await?;
        Ok(Response::new(v1::AppealResponse {}))
    }

    async fn get_account(
        &self,
        request: Request<v1::GetAccountRequest>,
    ) -> Result<Response<v1::GetAccountResponse>, Status> {
        self.account(request.into_inner()).await.map(Response::new)
    }

    async fn spend(
        &self,
        request: Request<v1::SpendRequest>,
    ) -> Result<Response<v1::SpendResponse>, Status> {
        self.spend_points(request.into_inner()).await.map(Response::new)
    }

    async fn refund(
        &self,
        request: Request<v1::RefundRequest>,
    ) -> Result<Response<v1::RefundResponse>, Status> {
        self.refund_points(request.into_inner()).await.map(Response::new)
    }

    async fn list_spends(
        &self,
        request: Request<v1::ListSpendsRequest>,
    ) -> Result<Response<v1::ListSpendsResponse>, Status> {
        self.spends(request.into_inner()).await.map(Response::new)
    }
}

impl BoardKeeper {
    /// Those in which the user did or received anything, latest first.
    async fn active_weeks(
        &self,
        user: &UserId,
        narrowing: Option<&Narrowing<'_>>,
    ) -> Result<Vec<Week>, Error> {
        let is_within = |week: &Week, narrowing: &Narrowing<'_>| {
            Unit::Week.parse(&week.label).is_some_and(|week| narrowing.overlaps(&week))
        };
        let mut weeks = self.store.weeks(&[user]).await?;
        weeks.retain(|week| {
            week.first != Time::END && narrowing.is_none_or(|narrowing| is_within(week, narrowing))
        });
        weeks.sort_by(|a, b| b.label.cmp(&a.label));
        Ok(weeks)
    }
}

/// The week to show when none is asked for: the latest that has something to show.
fn first_week(weeks: &[Week], narrowing: Option<&Narrowing<'_>>, calendar: &Calendar) -> String {
    let adds = |week: &&Week| narrowing.is_some_and(|narrowing| narrowing.share(week).is_some());
    match weeks.iter().find(adds).or(weeks.first()) {
        Some(week) => week.label.to_string(),
        None => {
            let time = narrowing.map_or_else(now, Narrowing::latest_time);
            calendar.period(Unit::Week, time).label.to_string()
        }
    }
}
