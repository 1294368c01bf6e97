//! `upthread board NAME --explain TOPIC`.

use std::io::{Write, stdout};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{self, board_service_client::BoardServiceClient},
};

use super::{
    arm, list_name,
    scores::{faded, span},
};
use crate::{
    client::{Channel, printable, refusal},
    commands::explain::print_values,
};

const DECIMALS: usize = 4;

pub(super) async fn run(
    mut boards: BoardServiceClient<Channel>,
    list: v1::ListEntriesRequest,
    topic_id: String,
    as_json: bool,
) -> Result<()> {
    let v1::ListEntriesRequest { board, period, channel, user_id, visitor_id, .. } = list;
    let request = v1::ExplainEntryRequest { board, topic_id, period, channel, user_id, visitor_id };
    let answer = boards.explain_entry(request.clone()).await.map_err(refusal)?.into_inner();
    if as_json {
        return Ok(writeln!(stdout(), "{}", json::to_string(&answer)?)?);
    }
    let name = list_name(&answer.board, &request.channel, &answer.period, answer.closed);
    let (topic, arm) = (printable(&request.topic_id), arm(answer.assignment.as_ref()));
    writeln!(stdout(), "{topic} on {name}{arm}\n{}", printable(&answer.summary))?;
    let lines = lines(&answer);
    if !lines.is_empty() {
        writeln!(stdout())?;
    }
    for (label, text) in lines {
        writeln!(stdout(), "  {label:7}  {}", printable(&text))?;
    }
    print_values("Factors", &answer.factors)
}

/// The way from the formulas to the score, as far as the answer has it.
fn lines(answer: &v1::ExplainEntryResponse) -> Vec<(&'static str, String)> {
    let mut lines = vec![("only_if", answer.only_if.clone()), ("formula", answer.formula.clone())];
    if answer.non_finite {
        lines.push(("value", "not finite".into()));
    } else if answer.rank > 0 || !answer.factors.is_empty() {
        lines.push(("value", faded(answer.formula_value, None, DECIMALS)));
    }
    if let Some(v1::Decay { age_hours, half_life_hours, .. }) = answer.decay {
        let (age, life, times) =
            (span(age_hours), span(half_life_hours), age_hours / half_life_hours);
        lines.push(("fading", format!("halved {times:.1} times: every {life}, for {age}")));
    }
    if answer.rank > 0 {
        let decay = answer.decay.as_ref().filter(|_| !answer.outdated);
        lines.push(("score", faded(answer.score, decay, DECIMALS)));
    }
    lines.retain(|(_, text)| !text.is_empty());
    lines
}
