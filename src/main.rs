mod built_in;
mod client;
mod commands;
mod server;
mod table;
mod telemetry;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;
use commands::Command;
use telemetry::Telemetry;

// A page is hundreds of small allocations, many of them freed on another thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Ranks comments: events in, formula-ranked and A/B-tested pages out.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    telemetry: Telemetry,
}

impl Cli {
    async fn run(self) -> anyhow::Result<ExitCode> {
        let traces = self.telemetry.start()?;
        let outcome = self.command.run().await;
        if let Some(traces) = traces {
            _ = tokio::task::spawn_blocking(move || traces.shutdown()).await;
        }
        outcome
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    match Cli::parse().run().await {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the output's reader has gone, as in `upthread list TOPIC | head`.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let from_csv = match error.downcast_ref::<csv::Error>().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(error)) => Some(error),
        _ => None,
    };
    error
        .downcast_ref::<io::Error>()
        .or(from_csv)
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
