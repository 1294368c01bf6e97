use std::iter::successors;

use tonic::{Request, Response, Status};
use upthread_api::paging;
use upthread_boards::ListKey;
use upthread_db::now;
use upthread_domain::{SortKey, Time, board::MemberKind, calendar::Schedule};
use upthread_policy::boards::{Board, Boards};
use upthread_proto::v1::{self, board_service_server::BoardService};

use super::{board, channel, fading, period};
use crate::{BoardKeeper, lists::RankedMember};

const RECENT_PERIODS: usize = 12;

/// The period, and the last entry's sort key, time and id.
type Token = (String, u64, Time, String);

#[tonic::async_trait]
impl BoardService for BoardKeeper {
    async fn list_entries(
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
        let (replica, lacks_store) = self.lists.get(&boards, key, &period).await?;

        let list = replica.ranked.read();
        let start = match (after, request.around_id.as_str()) {
            (Some((_, key, at, id)), _) => {
                list.place_after(SortKey::from_stored(f64::from_bits(key)), at, &id)
            }
            (None, "") => 0,
            (None, member) => {
                let place = list.place_of(member).ok_or_else(|| {
                    let (member, name, label) =
                        (format!("{member:.256}"), &board.name, &period.label);
                    Status::not_found(format!("{member:?} is not ranked on {name} in {label}"))
                })?;
                place.saturating_sub(size / 2).min(list.size().saturating_sub(size))
            }
        };
        let (end, as_of) =
            (list.size().min(start + size), now.min(boards.calendar.times(&period).end));
        let mut entries = Vec::with_capacity(end.saturating_sub(start));
        for (member, rank) in list.members_at(start..end).zip(start as i32 + 1..) {
            let score = member.total().as_of(as_of, board.half_life);
            entries.push(v1::BoardEntry {
                member_id: member.id.to_string(),
                title: member.title.to_string(),
                rank,
                score: fading::finite(score),
                decay: fading::decay(board, member.total(), as_of),
            });
        }
        let last = list.members_at(end.saturating_sub(1)..end).next().filter(|_| end < list.size());
        let next_page_token = last.map(|RankedMember { key, at, id, .. }| {
            paging::token(&name, (&period.label, key.stored().to_bits(), at, id.as_str()))
        });
        Ok(Response::new(choice.mark(v1::ListEntriesResponse {
            entries,
            next_page_token: next_page_token.unwrap_or_default(),
            total_size: list.size() as i32,
            closed: board.is_closed(&period, &boards.calendar, now),
            period: period.label.to_string(),
            degraded: Vec::from_iter(lacks_store.then(|| "store".into())),
            ..Default::default()
        })))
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
