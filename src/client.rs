//! What the commands that call a running server share.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tonic::{
    Code, Status,
    transport::{Channel, Endpoint},
};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);

/// Generous, because one call may wait for an index of a million comments to be built.
const CALL_DEADLINE: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Client {
    /// The running server
    #[arg(
        long,
        env = "UPTHREAD_SERVER",
        value_name = "URL",
        default_value = "http://127.0.0.1:7700"
    )]
    pub server: String,
    /// Print the result as JSON
    #[arg(long, env = "UPTHREAD_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    pub json: bool,
}

impl Client {
    pub async fn connect(&self) -> Result<Channel> {
        let server = &self.server;
        let url = if server.contains("://") { server.clone() } else { format!("http://{server}") };
        let endpoint =
            Endpoint::from_shared(url).with_context(|| format!("--server {server:?}"))?;
        let endpoint = endpoint.connect_timeout(CONNECT_DEADLINE).timeout(CALL_DEADLINE);
        endpoint.connect().await.map_err(|error| {
            let error = anyhow!(error);
            let cause = error.root_cause();
            anyhow!(
                "no server at {server}: {cause}. Start one with `upthread serve`, or set --server"
            )
        })
    }
}

pub fn refusal(status: Status) -> anyhow::Error {
    match status.code() {
        Code::InvalidArgument | Code::NotFound | Code::Unimplemented => {
            anyhow!("{}", status.message())
        }
        code => anyhow!("{} ({code:?})", status.message()),
    }
}

/// One line that is safe to print: text from a file or a comment must not steer the terminal.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || reorders(c), " ")
}
