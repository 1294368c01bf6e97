use std::{
    collections::BTreeMap,
    io::{Write, stdout},
};

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str};
use upthread_proto::{
    json,
    v1::{
        ExplainCommentRequest, ExplainCommentResponse, explain_comment_response::Block,
        rerank_service_client::RerankServiceClient,
    },
};

use super::list::why_hidden;
use crate::client::{Client, printable, refusal};

#[derive(clap::Args)]
pub struct Explain {
    topic: String,
    comment: String,
    /// Under this strategy, whatever the traffic rules say
    #[arg(long, env = "UPTHREAD_STRATEGY", value_name = "NAME")]
    strategy: Option<String>,
    /// For this reader
    #[arg(long, env = "UPTHREAD_VIEWER", value_name = "ID")]
    viewer: Option<String>,
    /// The site's id for their browser, which decides the experiment arm
    #[arg(long, env = "UPTHREAD_VISITOR", value_name = "ID")]
    visitor: Option<String>,
    /// How many comments the reader's pages hold
    #[arg(long, env = "UPTHREAD_PAGE_SIZE", default_value_t = 20, value_parser = clap::value_parser!(i32).range(1..=200))]
    page_size: i32,
    #[command(flatten)]
    client: Client,
}

impl Explain {
    pub async fn run(self) -> Result<()> {
        let request = ExplainCommentRequest {
            topic_id: self.topic,
            comment_id: self.comment,
            page_size: self.page_size,
            viewer_id: self.viewer.unwrap_or_default(),
            visitor_id: self.visitor.unwrap_or_default(),
            strategy: self.strategy.unwrap_or_default(),
        };
        let mut rerank = RerankServiceClient::new(self.client.connect().await?);
        let answer = rerank.explain_comment(request.clone()).await.map_err(refusal)?.into_inner();
        if self.client.json {
            return Ok(writeln!(stdout(), "{}", json::to_string(&answer)?)?);
        }
        writeln!(stdout(), "{}", printable(&standing(&request, &answer)))?;
        if let Some(reason) = why_hidden(answer.topic_status()) {
            writeln!(stdout(), "{reason}")?;
            if answer.final_rank == 0 {
                return Ok(());
            }
        }
        let scores = [("score", Some(answer.score)), ("rerank", answer.rerank_score)];
        let scores = scores.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        print_values("Formulas", &scores.collect())?;
        if let Some(decay) = answer.decay {
            let parts = [
                ("undecayed_score", decay.undecayed_score),
                ("multiplier", decay.multiplier),
                ("age_hours", decay.age_hours),
                ("half_life_hours", decay.half_life_hours),
            ];
            let parts = parts.map(|(name, value)| (name.to_owned(), value));
            print_values("Decay: score = undecayed_score * multiplier", &parts.into())?;
        }
        print_values("Terms", &answer.terms)?;
        print_values("Factors", &answer.factors)
    }
}

fn standing(request: &ExplainCommentRequest, answer: &ExplainCommentResponse) -> String {
    let ExplainCommentResponse { strategy, offline_rank, final_rank, pinned, degraded, .. } =
        answer;
    let reader =
        if request.viewer_id.is_empty() { "an anonymous reader" } else { &request.viewer_id };
    let place = match final_rank {
        0 => format!("is not listed for {reader}"),
        _ if *pinned => format!(
            "is number {final_rank} for {reader} because it is pinned, and {offline_rank} by its score"
        ),
        _ => format!("is number {final_rank} for {reader}, and {offline_rank} by its score alone"),
    };
    let lacking = if degraded.is_empty() {
        String::new()
    } else {
        format!(" Served without: {}.", degraded.join(", "))
    };
    let under = match answer.interleaved_with.as_str() {
        "" => strategy.clone(),
        other => format!("{strategy}, interleaved with {other}"),
    };
    let block = match answer.block() {
        Block::Unspecified => "",
        Block::Author if *final_rank == 0 => " They have blocked its author.",
        Block::Author => {
            " They have blocked its author, so they see a placeholder above its replies."
        }
        Block::Replies => " It is a placeholder, and they have blocked all who replied to it.",
    };
    let last = if answer.non_finite {
        " Its score is not finite, which counts as the lowest."
    } else {
        ""
    };
    format!("Under {under}, {} {place}.{block}{last}{lacking}", request.comment_id)
}

pub(super) fn print_values(heading: &str, values: &BTreeMap<String, f64>) -> Result<()> {
    let Some(width) = values.keys().map(|name| measure_text_width(name)).max() else {
        return Ok(());
    };
    let mut out = stdout().lock();
    writeln!(out, "\n{heading}")?;
    for (name, value) in values {
        // Six significant digits, so that 0.1 + 0.2 reads as 0.3. Counts and times stay whole.
        let rounded = format!("{value:.5e}").parse().ok().filter(|_| value.abs() < 1e5);
        let value: f64 = rounded.unwrap_or(value.round());
        // An old comment's decay would otherwise be hundreds of zeros.
        let is_tiny = value != 0.0 && value.abs() < 1e-6;
        let value = if is_tiny { format!("{value:e}") } else { value.to_string() };
        writeln!(out, "  {}  {value}", pad_str(name, width, Alignment::Left, None))?;
    }
    Ok(())
}
