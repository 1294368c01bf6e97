//! Narrows a ledger to one list of a leaderboard, and says how the user's score there adds up.

use tonic::Status;
use upthread_api::{Error, invalid};
use upthread_boards::{Action, BoardStore, Line, ListKey, Scope, Total, Week};
use upthread_db::now;
use upthread_domain::{
    Time, UserId,
    board::MemberKind,
    calendar::{Calendar, Period},
};
use upthread_policy::boards::{Boards, Ranks};
use upthread_proto::v1;

use super::{board, channel, period};

pub(super) struct Narrowing<'a> {
    scope: Scope<'a>,
    pub list: ListKey,
}

impl<'a> Narrowing<'a> {
    /// `None` if the request names no board.
    pub fn of(boards: &'a Boards, request: &v1::GetLedgerRequest) -> Result<Option<Self>, Status> {
        if request.board.is_empty() {
            return match request.period.is_empty() && request.channel.is_empty() {
                true => Ok(None),
                false => Err(invalid("board")("is required with a period or a channel")),
            };
        }
        let board = board(boards, &request.board)?;
        if board.of() != MemberKind::Users {
            return Err(invalid("board")("must rank users, and not topics"));
        }
        let period = period(boards, board, &request.period)?;
        let list = ListKey::new(board, &period, channel(request.channel.clone())?);
        Ok(Some(Self { scope: Scope::new(board, period, &boards.calendar), list }))
    }

    pub fn overlaps(&self, week: &Period) -> bool {
        week.start < self.scope.period.end && self.scope.period.start < week.end
    }

    /// The moment of the period that is nearest to now.
    pub fn latest_time(&self) -> Time {
        let times = &self.scope.times;
        now().min(Time(times.end.0 - 1)).max(times.start)
    }

    pub fn counts(&self, action: &Action, line: &Line<'_>) -> bool {
        self.scope.counts(line.rule, action.at)
            && (self.list.channel.is_empty() || self.list.channel == action.channel)
    }

    /// What the week adds to the list, if the period is longer than a week.
    pub fn share(&self, week: &Week) -> Option<Total> {
        week.totals.iter().find(|(list, _)| *list == self.list).map(|(_, total)| *total)
    }

    pub async fn total(
        &self,
        store: &BoardStore,
        calendar: &Calendar,
        user: &UserId,
        weeks: &[Week],
    ) -> Result<v1::LedgerTotal, Error> {
        let (Scope { board, period, times }, now) = (&self.scope, now());
        let value = |total: Total| {
            let score = total.as_of(now.min(times.end), board.half_life);
            if score.is_finite() { score } else { 0.0 }
        };
        let entries =
            store.entries(MemberKind::Users, &[(user.as_str(), Some(&period.label))]).await?;
        let entry = entries.into_iter().find(|entry| entry.list == self.list);
        let weeks = weeks.iter().filter_map(|week| {
            Some(v1::WeekTotal { week: week.label.to_string(), points: value(self.share(week)?) })
        });
        let rules = match &board.ranks {
            Ranks::Users { actions: Some(rules), .. } => Vec::from_iter(rules),
            _ => Vec::new(),
        };
        Ok(v1::LedgerTotal {
            period: period.label.to_string(),
            score: entry.and_then(|entry| entry.total).map_or(0.0, value),
            closed: board.is_closed(period, calendar, now),
            weeks: weeks.collect(),
            half_life_seconds: board.half_life.unwrap_or_default().as_secs_f64(),
            actions: rules.into_iter().map(|rule| rule.as_str().into()).collect(),
        })
    }
}
