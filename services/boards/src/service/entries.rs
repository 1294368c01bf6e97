use std::iter::successors;

use tonic::{Request, Response, Status};
use upthread_api::paging;
use upthread_boards::{ListKey, Total};
use upthread_db::now;
use upthread_domain::{SortKey, Time, board::MemberKind, calendar::Schedule};
use upthread_index::board::{Member, Start};
use upthread_policy::boards::{Board, Boards};
use upthread_proto::v1::{self, board_service_server::BoardService};

use super::{board, channel, fading, period};
use crate::BoardKeeper;

const RECENT_PERIODS: usize = 12;

/// The period, and the last entry's sort key, time and id.
type Token = (String, u64, Time, String);

impl BoardKeeper {
    async fn page(
        &self,
        request: Request<v1::ListEntriesRequest>,
    ) -> Result<Response<v1::ListEntriesResponse>, Status> {
        let mut request = request.into_inner();
        let choice = self.choose_board(&mut request)?;
        let (boards, now) = (choice.boards.clone(), now());
        let (board, size) =
            (board(&boards, &request.board)?, paging::page_size(request.page_size, 20, 200)?);
        let channel = channel(request.channel)?;
        let name = format!("{} {channel}", board.name);
        // A walk stays in its period, even past midnight.
        let after = paging::last_in::<Token>(&request.page_token, &name)?;
        let period = match &after {
            Some((label, ..)) if request.period.is_empty() || request.period == *label => {
                period(&boards, board, label).map_err(|_| paging::foreign_token())?
            }
            Some(_) => return Err(paging::foreign_token()),
            None => period(&boards, board, &request.period)?,
        };
        let key = ListKey::new(board, &period, channel);
        let start = match (&after, request.around_id.as_str()) {
            (Some((_, key, at, id)), _) => {
                let key = Some(f64::from_bits(*key)).filter(|key| !key.is_nan());
                Start::After(SortKey::from_stored(key.ok_or_else(paging::foreign_token)?), *at, id)
            }
            (None, "") => Start::Top,
            (None, member) => Start::Around(member),
        };
        let page = self.lists.page(&boards, (key, &period), start, size).await?;
        let (members, (above, total_size)) = (page.members(), page.place());
        if let (Start::Around(member), []) = (start, members) {
            let (member, name, label) = (format!("{member:.256}"), &board.name, &period.label);
            return Err(Status::not_found(format!(
                "{member:?} is not ranked on {name} in {label}"
            )));
        }

        let as_of = now.min(boards.calendar.times(&period).end);
        let entries = members.iter().zip(above as i32 + 1..).map(|(member, rank)| {
            let total = Total { score: member.score, at: member.at };
            v1::BoardEntry {
                member_id: member.id.clone(),
                title: member.title.clone(),
                rank,
                score: fading::finite(total.as_of(as_of, board.half_life)),
                decay: fading::decay(board, total, as_of),
                ..Default::default()
            }
        });
        let last = members.last().filter(|_| above + members.len() < total_size);
        let next_page_token = last.map(|Member { at, id, score, .. }| {
            let key = SortKey::new(*score, *at, board.half_life);
            paging::token(&name, (&period.label, key.stored().to_bits(), at, id))
        });
        Ok(Response::new(choice.mark(v1::ListEntriesResponse {
            entries: entries.collect(),
            next_page_token: next_page_token.unwrap_or_default(),
            total_size: total_size as i32,
            closed: board.is_closed(&period, &boards.calendar, now),
            period: period.label.to_string(),
            degraded: page.degraded,
            ..Default::default()
        })))
    }
}

#[tonic::async_trait]
impl BoardService for BoardKeeper {
    async fn list_entries(
        &self,
        request: Request<v1::ListEntriesRequest>,
    ) -> Result<Response<v1::ListEntriesResponse>, Status> {
        let badges_on = request.get_ref().include_badges.then(|| request.get_ref().board.clone());
        let mut page = self.page(request).await?;
        if let Some(board) = badges_on {
            self.add_badges(&board, page.get_mut()).await;
        }
        Ok(page)
    }

    async fn explain_entry(
        &self,
        request: Request<v1::ExplainEntryRequest>,
    ) -> Result<Response<v1::ExplainEntryResponse>, Status> {
        self.explain(request).await.map(Response::new)
    }

    async fn list_boards(
        &self,
        _: Request<v1::ListBoardsRequest>,
    ) -> Result<Response<v1::ListBoardsResponse>, Status> {
        let Ok(boards) = self.boards() else { return Ok(Response::new(Default::default())) };
        let describe = |board: &Board| v1::Board {
            name: board.name.to_string(),
            description: board.description.clone(),
            of: if board.of() == MemberKind::Topics { "topics" } else { "users" }.into(),
            periods: recent_periods(&boards, board),
        };
        Ok(Response::new(v1::ListBoardsResponse {
            boards: boards.all.iter().map(describe).collect(),
            time_zone: boards.time_zone.clone(),
        }))
    }
}

fn recent_periods(boards: &Boards, board: &Board) -> Vec<String> {
    let current = board.schedule.current(&boards.calendar, now());
    let periods = match &board.schedule {
        Schedule::Every(unit) => successors(Some(current), |later| Some(unit.before(later)))
            .take(RECENT_PERIODS)
            .collect(),
        Schedule::Seasons(seasons) => [&current]
            .into_iter()
            .chain(seasons.iter().rev().filter(|season| **season != current))
            .cloned()
            .collect(),
        Schedule::All | Schedule::Window(_) => vec![current],
    };
    periods.into_iter().map(|period| period.label.to_string()).collect()
}
