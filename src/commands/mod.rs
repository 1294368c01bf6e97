mod account;
mod board;
mod check;
mod demo;
mod explain;
mod export;
mod import;
mod init;
mod learn;
mod list;
mod migrate;
mod preview;
mod report;
mod revisions;
mod save;
mod serve;
mod simulate;
mod verify;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve a sample thread on throwaway storage, and show it ranked two ways
    Demo(demo::Demo),
    /// Run the server
    Serve(Box<serve::Serve>),
    /// Bring PostgreSQL's schema up to date, so that the server needs no right to change it
    Migrate(migrate::Migrate),
    /// Write the built-in policy as a folder to edit
    Init(init::Init),
    /// Validate a policy folder
    Check(check::Check),
    /// Backfill comments from files, through a running server
    Import(import::Import),
    /// Print all that is stored, or what has changed, as JSON Lines that `import` reads
    Export(export::Export),
    /// Print a ranked thread
    List(list::List),
    /// Print why a comment stands where it does
    Explain(explain::Explain),
    /// Compare every live index with a recompute from SQL
    Verify(verify::Verify),
    /// Try strategies on simulated readers
    Simulate(simulate::Simulate),
    /// Train `removal_risk` on the comments that moderators removed and kept
    Learn(learn::Learn),
    /// Print a hot list or a leaderboard
    Board(board::Board),
    /// Print a user's balance, badges and spends, or spend or refund their points
    Account(account::Account),
    /// Print an experiment's report, or export its readers
    Report(report::Report),
    /// Show how an unsaved strategy would reorder a topic
    Preview(preview::Preview),
    /// Write files to the server's policy folder
    Save(save::Save),
    /// List the policy's revisions, with what each changed
    Revisions(revisions::Revisions),
    /// Put an earlier revision of the policy back in force
    Rollback(save::Rollback),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Demo(demo) => demo.run().await?,
            Self::Serve(serve) => serve.run().await?,
            Self::Migrate(migrate) => migrate.run().await?,
            Self::Init(init) => init.run()?,
            Self::Check(check) => check.run()?,
            Self::Export(export) => export.run().await?,
            Self::List(list) => list.run().await?,
            Self::Explain(explain) => explain.run().await?,
            Self::Simulate(simulate) => simulate.run().await?,
            Self::Learn(learn) => learn.run().await?,
            Self::Board(board) => board.run().await?,
            Self::Account(account) => account.run().await?,
            Self::Report(report) => report.run().await?,
            Self::Preview(preview) => preview.run().await?,
            Self::Revisions(revisions) => revisions.run().await?,
            Self::Save(save) => return save.run().await,
            Self::Rollback(rollback) => return rollback.run().await,
            Self::Import(import) => return import.run().await,
            Self::Verify(verify) => return verify.run().await,
        }
        Ok(ExitCode::SUCCESS)
    }
}
