//! Trains `removal.model` in the server, for the console. One run goes on at a time.
//!
//! `upthread learn` takes the same steps in its own process, where it can afford more memory.

use std::time::Duration;

use tokio::time::Instant;
use tonic::Status;
use upthread_api::{invalid, show};
use upthread_db::now;
use upthread_learning::{Counts, Cutoff, Examples, Learned, learn};
use upthread_policy::{REMOVAL_MODEL, REMOVAL_RISK};
use upthread_proto::v1::{self, learning::Stage};

use super::show_file;
use crate::{Admin, add_page};

/// This bounds the time that training takes too.
const BYTES_PER_LABEL: usize = 16 << 20;
const LONGEST_READING: Duration = Duration::from_secs(10 * 60);

const MOST_REASONS: usize = 20;
const MOST_REASON_BYTES: usize = 1000;
const STEPS_PER_REPORT: u64 = 1000;

impl Admin {
    pub(super) fn learning(&self) -> v1::Learning {
        self.trials.learning.borrow().clone()
    }

    pub(super) fn begin_learning(&self, ignored: Vec<String>) -> Result<v1::Learning, Status> {
        if ignored.len() > MOST_REASONS || ignored.iter().any(|one| one.len() > MOST_REASON_BYTES) {
            let limit = format!("may be {MOST_REASONS}, of {MOST_REASON_BYTES} bytes each");
            return Err(invalid("ignore_reasons")(limit));
        }
        let is_new = self.trials.learning.send_if_modified(|run| {
            let is_idle = !matches!(run.stage(), Stage::Reading | Stage::Training);
            if is_idle {
                *run = v1::Learning {
                    stage: Stage::Reading.into(),
                    start_time: show::time(now()),
                    ignore_reasons: ignored.clone(),
                    ..Default::default()
                };
            }
            is_idle
        });
        let run = self.learning();
        if is_new {
            tokio::spawn(self.clone().run_learning(ignored));
        } else if run.ignore_reasons != ignored {
            return Err(Status::failed_precondition(
                "a run that ignores other reasons is under way; wait for its end",
            ));
        }
        Ok(run)
    }

    async fn run_learning(self, ignored: Vec<String>) {
        let outcome = async { self.train(self.gather(ignored).await?).await }.await;
        self.trials.learning.send_modify(|run| match outcome {
            Ok(model) => (run.stage, run.model) = (Stage::Done.into(), Some(model)),
            Err(status) => (run.stage, run.error) = (Stage::Failed.into(), status.message().into()),
        });
    }

    async fn gather(&self, ignored: Vec<String>) -> Result<Examples, Status> {
        let (mut examples, start) = (Examples::within(BYTES_PER_LABEL), Instant::now());
        let (mut token, mut scanned, mut total) = (String::new(), 0, 0);
        loop {
            let (page, ignored) = (self.examples(&token).await?, ignored.clone());
            token.clone_from(&page.next_page_token);
            (scanned, total) = (scanned + i64::from(page.scanned), total + page.total_size);
            let add = move || {
                add_page(&mut examples, &page, &ignored);
                examples
            };
            examples = self.compute(add).await?;
            let is_late = start.elapsed() > LONGEST_READING;
            self.trials.learning.send_modify(|run| {
                run.progress = scanned as f64 / total.max(scanned).max(1) as f64;
                run.examples = Some(show_counts(examples.added()));
                run.partial = is_late && !token.is_empty();
            });
            if token.is_empty() || is_late {
                return Ok(examples);
            }
        }
    }

    async fn train(&self, examples: Examples) -> Result<v1::LearnedModel, Status> {
        let trials = self.trials.clone();
        let report = move |done: u64, total: u64| {
            if done % STEPS_PER_REPORT == 1 {
                let progress = (Stage::Training.into(), done as f64 / total as f64);
                trials.learning.send_modify(|run| (run.stage, run.progress) = progress);
            }
        };
        let train = move || learn(&examples, report).map(|learned| learned_model(&learned));
        self.compute(train).await?.map_err(|error| Status::failed_precondition(error.to_string()))
    }
}

/// A model as an edit of the policy, with how well it did.
pub fn learned_model(Learned { model, evaluation }: &Learned) -> v1::LearnedModel {
    let auc = evaluation.auc;
    let cutoff = |Cutoff { risk, precision, recall }| v1::RiskCutoff { risk, precision, recall };
    v1::LearnedModel {
        file: Some(show_file((REMOVAL_MODEL.into(), Some(model.to_string())))),
        note: format!("Learn {REMOVAL_RISK}, with an AUC of {auc:.3} on held-out texts"),
        held_out: Some(show_counts(evaluation.held_out)),
        auc,
        useful: evaluation.is_useful(),
        cutoffs: evaluation.cutoffs.map(cutoff).into(),
    }
}

fn show_counts(Counts { removed, kept }: Counts) -> v1::ExampleCounts {
    let [removed, kept] = [removed, kept].map(|count| count.try_into().unwrap_or(u32::MAX));
    v1::ExampleCounts { removed, kept }
}
