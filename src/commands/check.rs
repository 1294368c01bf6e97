use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Result, anyhow};
use upthread_policy::PolicyFiles;

use crate::client::printable;

#[derive(clap::Args)]
pub struct Check {
    /// The policy folder
    dir: PathBuf,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let dir = self.dir.display();
        let policy = PolicyFiles::read(&self.dir).and_then(|files| upthread_admin::compile(&files));
        let policy = policy.map_err(|error| anyhow!("{dir} is refused:\n{error}"))?;

        let mut out = stdout().lock();
        for strategy in policy.strategies() {
            let description = printable(&strategy.description);
            writeln!(out, "{:<16} {}  {description}", strategy.name, strategy.version)?;
        }
        Ok(writeln!(out, "{dir} is valid. The default is {}.", policy.default_for("").name)?)
    }
}
