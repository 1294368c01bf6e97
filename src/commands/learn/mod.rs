//! Trains `removal_risk`. The work is done in this process, so it takes no CPU from the server.

mod gather;

use std::{
    fs,
    io::{Write, stderr, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, ensure};
use gather::{Sources, progress};
use upthread_admin::learned_model;
use upthread_learning::{Counts, Cutoff, Evaluation, learn};
use upthread_policy::{REMOVAL_MODEL, REMOVAL_RISK};
use upthread_proto::v1::{self, policy_service_client::PolicyServiceClient};

use super::preview;
use crate::{
    client::{Client, LARGEST_ANSWER, refusal},
    table,
};

#[derive(clap::Args)]
pub struct Learn {
    #[command(flatten)]
    sources: Sources,
    /// Show how the model would reorder this topic
    #[arg(long, env = "UPTHREAD_PREVIEW", value_name = "TOPIC", conflicts_with = "json")]
    preview: Option<String>,
    /// Put the model in force, as a revision of the policy
    #[arg(long, env = "UPTHREAD_SAVE", value_parser = clap::builder::BoolishValueParser::new())]
    save: bool,
    /// Write the model to this folder, as removal.model
    #[arg(long, env = "UPTHREAD_OUT", value_name = "DIR")]
    out: Option<PathBuf>,
    /// Save or write it even if it is little better than guessing
    #[arg(long, env = "UPTHREAD_FORCE", value_parser = clap::builder::BoolishValueParser::new())]
    force: bool,
    #[command(flatten)]
    client: Client,
}

#[derive(serde::Serialize)]
struct Report {
    examples: Counts,
    skipped: u64,
    #[serde(flatten)]
    evaluation: Evaluation,
    /// Set if the model was saved.
    revision: Option<i32>,
}

impl Learn {
    pub async fn run(self) -> Result<()> {
        if let Some(folder) = &self.out {
            ensure!(folder.is_dir(), "--out {} is not a folder", folder.display());
        }
        let (examples, skipped) = self.sources.gather(&self.client).await?;
        let bar = progress("Training")?;
        let learned = learn(&examples, move |done, total| {
            if done == 1 {
                bar.set_length(total);
            }
            bar.set_position(done);
        });
        let learned =
            learned.map_err(|error| anyhow!("{error}. Add labelled texts with --examples FILE"))?;
        let (model, evaluation) = (learned_model(&learned), learned.evaluation);
        let mut report = Report { examples: examples.added(), skipped, evaluation, revision: None };

        if self.client.json {
            report.revision = self.keep(&model).await?;
            return Ok(writeln!(stdout(), "{}", serde_json::to_string(&report)?)?);
        }
        report.print()?;
        if let Some(topic) = &self.preview {
            let (topic_id, edits) = (topic.clone(), Vec::from_iter(model.file.clone()));
            let request = v1::PreviewStrategyRequest { topic_id, edits, ..Default::default() };
            writeln!(stdout())?;
            preview::print(&preview::fetch(&self.client, request).await?)?;
        }
        let outcome = match (self.keep(&model).await?, &self.out) {
            (Some(0), _) => "That model is in force already.".into(),
            (Some(revision), _) => format!("Revision {revision} is in force."),
            (None, Some(folder)) => format!("Wrote {}.", folder.join(REMOVAL_MODEL).display()),
            (None, None) if !model.useful => {
                "Nothing was saved. It needs more examples to do better than guessing.".into()
            }
            (None, None) => "Nothing was saved. To put it in force, add --save.".into(),
        };
        Ok(writeln!(stdout(), "\n{outcome}")?)
    }

    /// Writes and saves the model, if asked to. Returns the revision, as `SavePolicy` gives it.
    async fn keep(&self, model: &v1::LearnedModel) -> Result<Option<i32>> {
        let (auc, is_wanted) = (model.auc, self.save || self.out.is_some());
        let file = model.file.clone().unwrap_or_default();
        ensure!(
            !is_wanted || model.useful || self.force,
            "with an AUC of {auc:.2}, the model is little better than guessing, so it was not kept. \
             Give it more examples, or use --force"
        );
        if let Some(path) = self.out.as_ref().map(|folder| folder.join(REMOVAL_MODEL)) {
            fs::write(&path, &file.text)
                .with_context(|| format!("can't write {}", path.display()))?;
        }
        if !self.save {
            return Ok(None);
        }
        let mut policy = PolicyServiceClient::new(self.client.connect().await?)
            .max_decoding_message_size(LARGEST_ANSWER);
        let base = policy.get_policy(v1::GetPolicyRequest::default()).await;
        let v1::GetPolicyResponse { etag, files, .. } = base.map_err(refusal)?.into_inner();
        let (edits, note) = (vec![file], model.note.clone());
        let saved = policy.save_policy(v1::SavePolicyRequest { edits, etag, note });
        let change = saved.await.map_err(refusal)?.into_inner().change.unwrap_or_default();
        ensure!(
            change.files_to_commit.is_empty(),
            "nothing was saved: the policy comes from a folder that this server may not write to. \
             Write the model to your copy of the folder with --out DIR, and deploy that"
        );
        if !files.iter().any(|file| file.text.contains(REMOVAL_RISK)) {
            writeln!(
                stderr(),
                "note: no formula reads {REMOVAL_RISK}, so no order changes. \
                 Multiply a score by `(1 - {REMOVAL_RISK}) ^ 2`"
            )?;
        }
        Ok(Some(change.revision))
    }
}

impl Report {
    fn print(&self) -> Result<()> {
        let Self { examples, skipped, evaluation: Evaluation { held_out, auc, cutoffs }, .. } =
            self;
        let counts =
            |Counts { removed, kept }: &Counts| format!("{removed} removed and {kept} kept");
        let skipped =
            if *skipped > 0 { format!(" Rows skipped: {skipped}.") } else { String::new() };
        writeln!(stdout(), "Examples: {}.{skipped}", counts(examples))?;
        writeln!(stdout(), "Held out: {}. AUC: {auc:.3}.\n", counts(held_out))?;

        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let row = |Cutoff { risk, precision, recall }: &Cutoff| {
            [format!("{risk} or more"), precision.map_or("-".into(), percent), percent(*recall)]
        };
        let mut rows = vec![[REMOVAL_RISK, "precision", "recall"].map(String::from)];
        rows.extend(cutoffs.iter().map(row));
        table::print(&rows, "lr")
    }
}
