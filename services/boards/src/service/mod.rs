//! The calls, and what they share.

mod account;
mod adjust;
mod admin;
mod anonymity;
mod arms;
mod badges;
mod cases;
mod causes;
mod decide;
mod entries;
mod explain;
mod fading;
mod ledger;
mod lines;
mod narrowing;

use std::sync::Arc;

use tonic::Status;
use upthread_api::{Error, invalid, paging};
use upthread_boards::{Action, ActionKey};
use upthread_db::now;
use upthread_domain::{
    MAX_NAME_BYTES,
    board::{Channel, MemberKind},
    calendar::Period,
};
use upthread_policy::boards::{Board, Boards};

use crate::BoardKeeper;

const ACTION: &str = "action";

impl BoardKeeper {
    fn boards(&self) -> Result<Arc<Boards>, Status> {
        self.policy.current().policy.boards().cloned().ok_or_else(no_boards)
    }

    async fn action(&self, field: &str, action_id: &str) -> Result<Action, Status> {
        let key = action_key(field, action_id)?;
        let action = self.store.actions(&[&key]).await.map_err(Error::from)?.pop();
        action.ok_or_else(no_such_action)
    }
}

fn no_boards() -> Status {
    Status::not_found("there are no boards; add them to boards.toml in the policy folder")
}

fn no_such_action() -> Status {
    Status::not_found("there is no such action")
}

fn action_key(field: &str, action_id: &str) -> Result<ActionKey, Status> {
    let key = paging::last_in(action_id, ACTION).ok().flatten();
    key.ok_or_else(|| invalid(field)("must be as a ledger or the review queue gives it"))
}

fn action_id(key: &ActionKey) -> String {
    paging::token(ACTION, key)
}

fn board<'a>(boards: &'a Boards, name: &str) -> Result<&'a Board, Status> {
    boards.named(name).ok_or_else(|| {
        let known: Vec<_> = boards.all.iter().map(|board| &*board.name).collect();
        let (name, known) = (format!("{name:.64}"), known.join(", "));
        Status::not_found(format!("unknown board {name:?}; the known ones are {known:.1000}"))
    })
}

fn period(boards: &Boards, board: &Board, label: &str) -> Result<Period, Status> {
    board.schedule.parse(label, &boards.calendar, now()).map_err(invalid("period"))
}

/// The leaderboards that have closed a period which overlaps `within`.
fn closed_boards(boards: &Boards, within: &Period) -> Vec<String> {
    let (calendar, now) = (&boards.calendar, now());
    let has_closed = |board: &&Board| {
        let periods = || board.schedule.overlapping(within, calendar, now);
        board.of() == MemberKind::Users
            && board.close_after.is_some()
            && periods().iter().any(|period| board.is_closed(period, calendar, now))
    };
    boards.all.iter().filter(has_closed).map(|board| board.name.to_string()).collect()
}

fn channel(text: String) -> Result<Channel, Status> {
    match text.len() {
        ..=MAX_NAME_BYTES => Ok(text.into()),
        bytes => {
            Err(invalid("channel")(format!("has {bytes} bytes; the limit is {MAX_NAME_BYTES}")))
        }
    }
}
