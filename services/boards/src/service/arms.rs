//! Decides which board serves a request: the one that it names, or the reader's arm of an experiment.

use std::{mem::take, sync::Arc};

use tonic::Status;
use upthread_api::{Serving, invalid, paging};
use upthread_db::now;
use upthread_domain::{UserId, VisitorId, board::MemberKind, experiment::bucket_id};
use upthread_policy::{Assignment, boards::Boards};
use upthread_proto::v1;

use super::{board, no_boards};
use crate::BoardKeeper;

/// An enrolled reader's page token is `CONTROL.ARM.TOKEN`, which keeps their walk on its board
/// whatever the traffic rules say later. Neither a board's name nor a plain token has a dot.
const SEPARATOR: char = '.';

pub(super) struct Choice {
    /// Of the same revision as the traffic rules that chose.
    pub boards: Arc<Boards>,
    pub assignment: Option<v1::Assignment>,
    served: String,
    /// The board that was asked for, if the walk began in an experiment.
    control: Option<String>,
    serving_id: String,
}

impl BoardKeeper {
    /// Turns the request into a plain one, with no reader, for the board that is to serve it.
    pub(super) fn choose_board(
        &self,
        request: &mut v1::ListEntriesRequest,
    ) -> Result<Choice, Status> {
        let revision = self.policy.current();
        let boards = revision.policy.boards().ok_or_else(no_boards)?;
        let user = UserId::optional(&take(&mut request.user_id)).map_err(invalid("user_id"))?;
        let visitor =
            VisitorId::optional(&take(&mut request.visitor_id)).map_err(invalid("visitor_id"))?;
        let reader = bucket_id(visitor.as_ref(), user.as_ref());
        let assign = |control: &str, period: &str| {
            let admits = |arm: &str| is_current(boards, arm, period);
            revision.policy.assign_hot_list(control, &request.channel, reader, admits)
        };

        let (mut control, mut assignment) = (None, None);
        if request.page_token.is_empty() {
            if let Some((arm, enrolled)) = assign(&request.board, &request.period) {
                control = Some(std::mem::replace(&mut request.board, arm.to_owned()));
                assignment = Some(enrolled);
            }
        } else if let Some([began_on, arm, token]) = split_token(&request.page_token) {
            // A client may go on with the board that it asked for, or with the one that answered.
            let is_this_walk = request.board == began_on || request.board == arm;
            if !(is_this_walk && is_hot_list(boards, &began_on) && is_hot_list(boards, &arm)) {
                return Err(paging::foreign_token());
            }
            let still = assign(&began_on, "").filter(|(by_rules, _)| *by_rules == arm);
            assignment = still.map(|(_, enrolled)| enrolled);
            (control, request.board, request.page_token) = (Some(began_on), arm, token);
        }

        let mut serving_id = String::new();
        if board(boards, &request.board)?.of() == MemberKind::Topics {
            let mut serving = Serving { board: request.board.clone(), ..Serving::default() };
            if let Some(Assignment { experiment, arm, .. }) = &assignment {
                serving.experiment.clone_from(experiment);
                (serving.arm, serving.revision) = (*arm as u32, revision.id.number);
                serving.by_visitor = visitor.is_some();
            }
            serving_id = serving.id();
        }
        Ok(Choice {
            boards: boards.clone(),
            assignment: assignment.map(present),
            served: request.board.clone(),
            control,
            serving_id,
        })
    }
}

impl Choice {
    /// Says in a page which board served it, and why.
    pub fn mark(self, mut page: v1::ListEntriesResponse) -> v1::ListEntriesResponse {
        let Self { assignment, served, control, serving_id, .. } = self;
        if let Some(control) = control.filter(|_| !page.next_page_token.is_empty()) {
            page.next_page_token.insert_str(0, &format!("{control}{SEPARATOR}{served}{SEPARATOR}"));
        }
        v1::ListEntriesResponse { board: served, serving_id, assignment, ..page }
    }
}

fn split_token(token: &str) -> Option<[String; 3]> {
    let (control, rest) = token.split_once(SEPARATOR)?;
    let (arm, token) = rest.split_once(SEPARATOR)?;
    (!token.is_empty()).then(|| [control, arm, token].map(str::to_owned))
}

fn is_hot_list(boards: &Boards, name: &str) -> bool {
    boards.named(name).is_some_and(|board| board.of() == MemberKind::Topics)
}

/// Only current lists are compared. An arm may have other periods, or nothing from before it began.
fn is_current(boards: &Boards, name: &str, period: &str) -> bool {
    period.is_empty()
        || boards
            .named(name)
            .is_some_and(|board| *board.schedule.current(&boards.calendar, now()).label == *period)
}

fn present(Assignment { experiment, arm, bucket, .. }: Assignment) -> v1::Assignment {
    v1::Assignment { experiment, arm: arm as i32, bucket: bucket.into(), ..Default::default() }
}
