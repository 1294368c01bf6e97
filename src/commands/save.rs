//! The commands that change a running server's policy folder.

use std::{
    fs,
    io::{IsTerminal, Write, stderr, stdin, stdout},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
use tonic::{Code, Status};
use upthread_policy::{PolicyFiles, REMOVAL_MODEL};
use upthread_proto::{
    json,
    v1::{
        self, experiment_service_client::ExperimentServiceClient,
        policy_service_client::PolicyServiceClient,
    },
};

use crate::client::{Channel, Client, LARGEST_ANSWER, printable, refusal};

#[derive(clap::Args)]
pub struct Save {
    /// Each goes where its name says: traffic.toml, words/NAME.txt, strategies/NAME.toml and so on
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    change: Change,
}

#[derive(clap::Args)]
pub struct Rollback {
    /// As `upthread revisions` lists it
    revision: i32,
    #[command(flatten)]
    change: Change,
}

#[derive(clap::Args)]
struct Change {
    /// Why, for the history
    #[arg(long, env = "UPTHREAD_NOTE", value_name = "TEXT")]
    note: Option<String>,
    /// The revision that you started from. Refuses if the folder has changed since
    #[arg(long, env = "UPTHREAD_BASE", value_name = "REVISION", value_parser = clap::value_parser!(i32).range(1..))]
    base: Option<i32>,
    /// Write over whatever the folder holds, and restart experiments without asking
    #[arg(long, env = "UPTHREAD_FORCE", conflicts_with = "base", value_parser = clap::builder::BoolishValueParser::new())]
    force: bool,
    #[command(flatten)]
    client: Client,
}

impl Save {
    pub async fn run(self) -> Result<ExitCode> {
        let edits: Vec<_> = self.files.iter().map(|path| edit(path)).collect::<Result<_>>()?;
        let (mut policy, etag, note) = self.change.begin(&edits).await?;
        self.change.warn(v1::PreviewPhasesRequest { edits: edits.clone(), revision: 0 }).await?;
        let saved = policy.save_policy(v1::SavePolicyRequest { edits, etag, note }).await;
        self.change.end(saved.map(|saved| saved.into_inner().change))
    }
}

impl Rollback {
    pub async fn run(self) -> Result<ExitCode> {
        let (mut policy, etag, note) = self.change.begin(&[]).await?;
        self.change
            .warn(v1::PreviewPhasesRequest { edits: Vec::new(), revision: self.revision })
            .await?;
        let saved = policy
            .roll_back_policy(v1::RollBackPolicyRequest { revision: self.revision, etag, note })
            .await;
        self.change.end(saved.map(|saved| saved.into_inner().change))
    }
}

impl Change {
    /// Returns a client, the etag that the change is based on, and the note.
    async fn begin(
        &self,
        edits: &[v1::PolicyFile],
    ) -> Result<(PolicyServiceClient<Channel>, String, String)> {
        let mut policy = PolicyServiceClient::new(self.client.connect().await?)
            .max_decoding_message_size(LARGEST_ANSWER);
        let revision = match self.base {
            Some(base) => base,
            None if self.force => 0,
            None => {
                policy
                    .get_policy_status(v1::GetPolicyStatusRequest {})
                    .await
                    .map_err(refusal)?
                    .into_inner()
                    .revision
            }
        };
        let include_word_lists = edits.iter().any(|edit| PolicyFiles::is_word_list(&edit.path));
        let include_removal_model = edits.iter().any(|edit| edit.path == REMOVAL_MODEL);
        let base = policy
            .get_policy(v1::GetPolicyRequest {
                revision,
                include_word_lists,
                include_removal_model,
            })
            .await
            .map_err(refusal)?
            .into_inner();
        // A copy that was taken before a colleague's edit would undo it.
        let replaced =
            base.files.iter().find(|file| edits.iter().any(|edit| edit.path == file.path));
        if let Some(file) = replaced.filter(|_| self.base.is_none() && !self.force) {
            bail!(
                "this would replace {}; give the revision that your copy is from with --base (the latest is {revision}), or use --force",
                file.path
            );
        }
        Ok((policy, base.etag, self.note.clone().unwrap_or_default()))
    }

    /// Says which experiments the change restarts or ends. At a terminal, a restart needs a yes.
    async fn warn(&self, change: v1::PreviewPhasesRequest) -> Result<()> {
        let mut experiments = ExperimentServiceClient::new(self.client.connect().await?);
        let endings =
            experiments.preview_phases(change).await.map_err(refusal)?.into_inner().endings;
        for ending in &endings {
            writeln!(stderr(), "With this change, {}", printable(&ending.summary))?;
        }
        let can_ask = !self.force && stdin().is_terminal() && stderr().is_terminal();
        if can_ask && endings.iter().any(|ending| ending.restarts) {
            write!(stderr(), "Go on? [y/N] ")?;
            let mut answer = String::new();
            stdin().read_line(&mut answer)?;
            ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was written");
        }
        Ok(())
    }

    fn end(&self, outcome: Result<Option<v1::PolicyChange>, Status>) -> Result<ExitCode> {
        ensure!(
            !outcome.as_ref().is_err_and(|status| status.code() == Code::Aborted),
            "the folder has changed since that revision, and nothing was written. See `upthread revisions`, or write over it with --force"
        );
        let change = outcome.map_err(refusal)?.unwrap_or_default();
        if self.client.json {
            writeln!(stdout(), "{}", json::to_string(&change)?)?;
        } else if change.revision > 0 {
            writeln!(stdout(), "Revision {} is in force.", change.revision)?;
        } else if change.files_to_commit.is_empty() {
            writeln!(stdout(), "The policy is like that already.")?;
        } else {
            writeln!(
                stderr(),
                "Nothing was saved: the server has no folder that it may write to. Commit these instead."
            )?;
            for file in &change.files_to_commit {
                writeln!(
                    stdout(),
                    "==> {}{} <==",
                    printable(&file.path),
                    if file.deleted { " (delete it)" } else { "" }
                )?;
                writeln!(stdout(), "{}", file.text)?;
            }
        }
        Ok(if change.files_to_commit.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// A local file, as an edit of the policy's file of that name.
pub(super) fn edit(file: &Path) -> Result<v1::PolicyFile> {
    let bytes = fs::read(file).with_context(|| format!("can't read {}", file.display()))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{} is not valid text; save it as UTF-8", file.display());
    let path = PolicyFiles::path_for(&file.file_name().unwrap_or_default().to_string_lossy());
    Ok(v1::PolicyFile { path, text: text.into_owned(), deleted: false })
}
