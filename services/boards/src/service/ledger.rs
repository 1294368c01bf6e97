use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid, note, paging, show};
use upthread_boards::{Action, Ledger, Line, Side, Total};
use upthread_db::now;
use upthread_domain::{
    CommentId, Time, TopicId, UserId,
    calendar::{Schedule, Unit},
};
use upthread_proto::v1::{self, ledger_line::Reason, ledger_service_server::LedgerService};

use super::{action_id, anonymity::anonymise};
use crate::BoardKeeper;

#[tonic::async_trait]
impl LedgerService for BoardKeeper {
    async fn get_ledger(
        &self,
        request: Request<v1::GetLedgerRequest>,
    ) -> Result<Response<v1::GetLedgerResponse>, Status> {
        let (request, boards, store) = (request.into_inner(), self.boards()?, &self.store);
        let user = UserId::new(&request.user_id).map_err(invalid("user_id"))?;
        let (size, list) =
            (paging::page_size(request.page_size, 50, 500)?, format!("ledger of {user}"));
        let weeks = store.weeks(&[&user]).await.map_err(Error::from)?.into_iter();
        let active = weeks.filter(|week| week.first != Time::END);
        let mut weeks: Vec<_> = active.map(|week| week.label.to_string()).collect();
        weeks.sort_by(|a, b| b.cmp(a));
        let asked = if request.week.is_empty() {
            weeks.first().cloned().unwrap_or_default()
        } else {
            request.week
        };
        let (label, skipped) =
            paging::last_in::<(String, usize)>(&request.page_token, &list)?.unwrap_or((asked, 0));
        let week = Schedule::Every(Unit::Week)
            .parse(&label, &boards.calendar, now())
            .map_err(invalid("week"))?;

        let (mut lines, mut points, mut count) = (Vec::new(), 0.0, 0);
        let ledger = Ledger { boards: &boards, user: &user, week: &week };
        let take = |action: &Action, line: Line<'_>| {
            (points, count) = (Total::round(points + line.points), count + 1);
            if count > skipped && lines.len() <= size {
                let (side, mut line) = (line.side, present(action, line));
                if action.review.appellant.as_ref() != Some(&user) {
                    line.appeal.clear();
                }
                lines.push((action.key.clone(), side, line));
            }
        };
        ledger.settle(store, None, take).await.map_err(Error::from)?;
        let next_page_token =
            paging::cut(&mut lines, size, &list, |_| (&week.label, skipped + size));
        Ok(Response::new(v1::GetLedgerResponse {
            lines: anonymise(store, &user, lines).await.map_err(Error::from)?,
            next_page_token,
            week: week.label.to_string(),
            points,
            weeks,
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
        let (week, mut may_appeal) = (boards.calendar.period(Unit::Week, appealed.at), false);
        let ledger = Ledger { boards: &boards, user: &user, week: &week };
        let take = |action: &Action, line: Line<'_>| {
            may_appeal |= action.key == appealed.key && line.can_appeal(action)
        };
        ledger.settle(store, None, take).await.map_err(Error::from)?;
        if !may_appeal {
            return Err(Status::failed_precondition(
                "only one of the user's own actions that is held, discounted or judged of low quality can be appealed, and only once",
            ));
        }
        let save = async {
            let mut transaction = store.begin().await?;
            transaction.appeal(&appealed.key, &user, &text).await?;
            transaction.commit().await
        };
        self.save(save).await?;
        Ok(Response::new(v1::AppealResponse {}))
    }
}

pub(super) fn present(action: &Action, line: Line<'_>) -> v1::LedgerLine {
    let sentences = line.reasons.iter().map(|reason| -> &str { explain(*reason) });
    let sentences = sentences.chain([action.review.reason.as_str()]);
    let other_side = if line.side == Side::Actor { Side::Receiver } else { Side::Actor };
    v1::LedgerLine {
        action_id: action_id(&action.key),
        time: show::time(action.at),
        action: line.rule.as_str().trim_matches(['(', ')']).into(),
        topic_id: TopicId::or_empty(&action.key.topic).into(),
        comment_id: CommentId::or_empty(&action.key.comment).into(),
        source_id: action.key.source.clone(),
        user_id: UserId::or_empty(action.other_than(other_side)).into(),
        other_id: UserId::or_empty(action.other_than(line.side)).into(),
        worth: line.worth,
        points: line.points,
        explanation: Vec::from_iter(sentences).join(" ").trim().into(),
        can_appeal: line.can_appeal(action),
        reasons: line.reasons.into_iter().map(Into::into).collect(),
        appeal: action.review.appeal.clone(),
    }
}

fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::Unspecified => "",
        Reason::Undone => "Taken back, deleted or awaiting moderation.",
        Reason::Own => "Liking or answering yourself earns nothing.",
        Reason::ExcludedChannel => "This channel earns no points.",
        Reason::LowQuality => "The comment does not meet the bar for quality.",
        Reason::SharedDevice => "Held: it came from a device that many accounts share.",
        Reason::NetworkBurst => "Held: it came in a burst from one network.",
        Reason::Ring => "Discounted: these accounts mostly like each other.",
        Reason::HourlyCap => "The hourly cap was reached.",
        Reason::DailyCap => "The daily cap was reached.",
        Reason::WeeklyCap => "The weekly cap was reached.",
        Reason::Appealed => "An appeal is waiting.",
        Reason::Accepted => "A moderator accepted it.",
        Reason::Denied => "A moderator denied it.",
    }
}
