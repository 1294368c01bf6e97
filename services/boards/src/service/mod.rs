//! The calls, and what they share.

mod admin;
mod anonymity;
mod entries;
mod ledger;

use std::sync::Arc;

use tonic::Status;
use upthread_api::{Error, invalid, paging};
use upthread_boards::{Action, ActionKey};
use upthread_db::now;
use upthread_domain::{MAX_NAME_BYTES, board::Channel, calendar::Period};
use upthread_policy::boards::{Board, Boards};

use crate::BoardKeeper;

const ACTION: &str = "action";

impl BoardKeeper {
    fn boards(&self) -> Result<Arc<Boards>, Status> {
        let boards = self.policy.current().policy.boards().cloned();
        boards.ok_or_else(|| {
            Status::not_found("there are no boards; add them to boards.toml in the policy folder")
        })
    }

    async fn action(&self, field: &str, action_id: &str) -> Result<Action, Status> {
        let key = paging::last_in::<ActionKey>(action_id, ACTION).ok().flatten();

        let key =
            key.ok_or_else(|| invalid(field)("must be as a ledger or the review queue gives it"))?;
        let action = self.store.actions(&[&key]).await.map_err(Error::from)?.pop();
        action.ok_or_else(|| Status::not_found("there is no such action"))
    }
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

fn channel(text: String) -> Result<Channel, Status> {
    match text.len() {
        ..=MAX_NAME_BYTES => Ok(text.into()),
        bytes => {
            Err(invalid("channel")(format!("has {bytes} bytes; the limit is {MAX_NAME_BYTES}")))
        }
    }
}
