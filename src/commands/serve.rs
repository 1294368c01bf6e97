use std::io::{Write, stdout};

use anyhow::Result;

use crate::server::{Server, Settings};

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    settings: Settings,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let server = Server::start(self.settings).await?;
        writeln!(stdout(), "Listening on {}", server.url())?;
        server.run_until_signal().await
    }
}
