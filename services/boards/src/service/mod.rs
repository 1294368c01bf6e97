//! The calls, and what they share.

mod admin;
mod anonymity;
mod entries;
mod ledger;

use std::sync::Arc;

use tonic::Status;
use upthread_api::{Error, invalid, paging};
use upthread_boards::{Deed, DeedKey};
use upthread_db::now;
use upthread_domain::{MAX_NAME_BYTES, calendar::Period};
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

    async fn deed(&self, field: &str, action_id: &str) -> Result<Deed, Status> {
        let key = paging::last_in::<DeedKey>(action_id, ACTION).ok().flatten();

        let key =
            key.ok_or_else(|| invalid(field)("must be as a ledger or the review queue gives it"))?;
        let deed = self.store.deeds(&[&key]).await.map_err(Error::from)?.pop();
        deed.ok_or_else(|| Status::not_found("there is no such action"))
    }
}

fn action_id(key: &DeedKey) -> String {
    paging::token(ACTION, key)
}

fn board<'a>(boards: &'a Boards, name: &str) -> Result<&'a Board, Status> {
    boards.named(name).ok_or_else(|| {
        let known: Vec<_> = boards.all.iter().map(|board| board.name.as_str()).collect();
        Status::not_found(format!(
            "unknown board {:?}; the known ones are {:.1000}",
            format!("{name:.64}"),
            known.join(", ")
        ))
    })
}

fn period(boards: &Boards, board: &Board, label: &str) -> Result<Period, Status> {
    board.schedule.parse(label, &boards.calendar, now()).map_err(invalid("period"))
}

fn channel(text: String) -> Result<String, Status> {
    match text.len() {
        ..=MAX_NAME_BYTES => Ok(text),
        bytes => {
            Err(invalid("channel")(format!("has {bytes} bytes; the limit is {MAX_NAME_BYTES}")))
        }
    }
}
