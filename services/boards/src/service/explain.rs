//! Explains a topic's place on a hot list. The place comes from the list itself, and the figures
//! from the code that scores.

use std::ops::RangeInclusive;

use tonic::{Code, Request, Status};
use upthread_api::{Error, Trusted, invalid};
use upthread_boards::{ScoreInput, Total};
use upthread_db::now;
use upthread_domain::{Status as Visibility, Time, TopicId, board::MemberKind};
use upthread_policy::boards::{Boards, Ranks};
use upthread_proto::v1::{
    self, board_service_server::BoardService, explain_entry_response::Absence,
};

use super::{
    board,
    fading::{decay, finite},
    period,
};
use crate::BoardKeeper;

/// Two ways to one score may differ by this share, in rounding.
const TOLERANCE: f64 = 1e-6;

impl BoardKeeper {
    pub(super) async fn explain(
        &self,
        request: Request<v1::ExplainEntryRequest>,
    ) -> Result<v1::ExplainEntryResponse, Status> {
        let is_trusted = request.extensions().get::<Trusted>().is_some();
        let v1::ExplainEntryRequest {
            board: name,
            topic_id,
            period: label,
            channel,
            user_id,
            visitor_id,
        } = request.into_inner();
        let topic = TopicId::new(&topic_id).map_err(invalid("topic_id"))?;
        let mut list = v1::ListEntriesRequest {
            board: name,
            period: label,
            channel,
            user_id,
            visitor_id,
            page_size: 1,
            ..Default::default()
        };
        let choice = self.choose_board(&mut list)?;
        let boards = &*choice.boards;
        let board = board(boards, &list.board)?;
        let Ranks::Topics { score: formula, only_if } = &board.ranks else {
            let cause = "is a leaderboard; a user's ledger explains their score there";
            return Err(invalid("board")(cause));
        };
        let period = period(boards, board, &list.period)?;
        list.period = period.label.to_string();

        let end = boards.calendar.times(&period).end;
        let asked_at = now().min(end);
        let (page, entry) = self.find(&list, &topic).await?;
        let as_of = now().min(end);
        let mut answer = v1::ExplainEntryResponse {
            board: list.board,
            period: page.period,
            closed: page.closed,
            total_size: page.total_size,
            assignment: choice.assignment,
            degraded: page.degraded,
            ..Default::default()
        };
        if is_trusted {
            answer.formula = formula.source().to_owned();
            answer.only_if = only_if.as_ref().map_or("", |formula| formula.source()).to_owned();
        } else if entry.is_none() {
            // To give only the harmless reasons would give a ban away by elimination.
            answer.set_absence(Absence::Undisclosed);
            return Ok(with_summary(answer));
        }

        let wanted = vec![(topic, board, period)];
        let input = ScoreInput::load(&self.store, &boards.calendar, wanted).await?.pop();
        if let Some(input) = &input {
            let value = input.value(formula);
            let factor = |name: &str| Some((name.to_owned(), input.factor(name)?));
            answer.factors = board.topic_factors().filter_map(factor).collect();
            (answer.formula_value, answer.non_finite) = (finite(value), !value.is_finite());
            answer.decay =
                input.published().and_then(|at| decay(board, Total { score: value, at }, as_of));
        }
        match (entry, input) {
            (Some(entry), input) => {
                answer.outdated =
                    !input.is_some_and(|input| gives(&input, entry.score, asked_at..=as_of));
                (answer.title, answer.rank, answer.score) = (entry.title, entry.rank, entry.score);
            }
            (None, Some(input)) => {
                let absence = self.absence(boards, &input, &list.channel, answer.closed).await?;
                answer.set_absence(absence);
                answer.title = input.topic.title.value;
            }
            (None, None) => answer.set_absence(Absence::Deleted),
        }
        Ok(with_summary(answer))
    }

    /// A page of the list, and the topic's entry if it has one.
    async fn find(
        &self,
        list: &v1::ListEntriesRequest,
        topic: &TopicId,
    ) -> Result<(v1::ListEntriesResponse, Option<v1::BoardEntry>), Status> {
        let around = v1::ListEntriesRequest { around_id: topic.to_string(), ..list.clone() };
        let page = match self.list_entries(Request::new(around)).await {
            Err(status) if status.code() == Code::NotFound => {
                self.list_entries(Request::new(list.clone())).await
            }
            page => page,
        };
        let mut page = page?.into_inner();
        let entry = page.entries.pop().filter(|entry| entry.member_id == topic.as_str());
        Ok((page, entry))
    }

    async fn absence(
        &self,
        boards: &Boards,
        input: &ScoreInput<'_>,
        channel: &str,
        is_closed: bool,
    ) -> Result<Absence, Status> {
        let (topic, id) = (&input.topic, input.topic.id.as_str());
        let listings = self.store.facts.topic_listings(&[id]).await.map_err(Error::from)?;
        let reasons = [
            (topic.status.value == Some(Visibility::Deleted), Absence::Deleted),
            (!topic.is_visible(), Absence::Pending),
            (listings.get(id).is_some_and(|topic| topic.is_author_banned), Absence::AuthorBanned),
            (boards.hides(MemberKind::Topics, id), Absence::Hidden),
            (input.published().is_none(), Absence::NoActivity),
            (!channel.is_empty() && *topic.channel.value != *channel, Absence::OtherChannel),
            (input.total().is_none(), Absence::Ineligible),
            (is_closed, Absence::Closed),
        ];
        let reason = reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason));
        Ok(reason.unwrap_or(Absence::NotYet))
    }
}

/// Whether the facts give the listed score. It was taken at some moment of the call, and fades.
fn gives(input: &ScoreInput<'_>, listed: f64, during: RangeInclusive<Time>) -> bool {
    input.total().is_some_and(|total| {
        let [first, last] = [during.start(), during.end()]
            .map(|time| finite(total.as_of(*time, input.board.half_life)));
        let slack = TOLERANCE * first.abs();
        (first.min(last) - slack..=first.max(last) + slack).contains(&listed)
    })
}

fn with_summary(answer: v1::ExplainEntryResponse) -> v1::ExplainEntryResponse {
    let place = || format!("It is number {} of {}.", answer.rank, answer.total_size);
    let because = |cause: &str| format!("It is not listed, because {cause}.");
    let mut summary = match answer.absence() {
        Absence::Unspecified if !answer.outdated => place(),
        Absence::Unspecified if answer.closed => {
            place() + " The period is closed, and today's facts would give another score."
        }
        Absence::Unspecified => place() + " The list has yet to catch up with these figures.",
        Absence::Undisclosed => "It is not listed. A moderate or admin key can ask why.".into(),
        Absence::Deleted => because("it is deleted"),
        Absence::Pending => because("it is pending"),
        Absence::AuthorBanned => because("its author is banned"),
        Absence::Hidden => because("boards.toml hides it"),
        Absence::NoActivity => {
            because("nothing that this board counts happened to it in this period")
        }
        Absence::OtherChannel => because("it is not in this channel"),
        Absence::Ineligible => because("it does not meet the board's only_if"),
        Absence::Closed => {
            because("the period is closed, and has not been recomputed since it qualified")
        }
        Absence::NotYet => "It is not listed yet, and will be once the boards catch up.".into(),
    };
    if answer.non_finite && answer.rank > 0 {
        summary += " Its score is not finite, which counts as the lowest.";
    }
    v1::ExplainEntryResponse { summary, ..answer }
}
