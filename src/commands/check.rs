use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Result, anyhow};
use upthread_policy::PolicyFiles;

use crate::{
    built_in::{BEST, release_of_outdated_best},
    client::printable,
};

#[derive(clap::Args)]
pub struct Check {
    /// The policy folder
    dir: PathBuf,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let dir = self.dir.display();
        let refused = |error| anyhow!("{dir} is refused:\n{error}");
        let files = PolicyFiles::read(&self.dir).map_err(refused)?;
        let policy = upthread_admin::compile(&files).map_err(refused)?;

        let mut out = stdout().lock();
        for strategy in policy.strategies() {
            let description = printable(&strategy.description);
            writeln!(out, "{:<16} {}  {description}", strategy.name, strategy.version)?;
        }
        for warning in policy.warnings() {
            writeln!(out, "note: {}", printable(&warning.to_string()))?;
        }
        if let Some(release) = release_of_outdated_best(&files) {
            writeln!(
                out,
                "note: {BEST} is the unedited one of Upthread {release}, and there is a newer one. \
                 To get it, run `upthread init NEW`, and copy NEW/{BEST} over it."
            )?;
        }
        Ok(writeln!(out, "{dir} is valid. The default is {}.", policy.default_for("").name)?)
    }
}
