use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result, bail};

use crate::built_in;

#[derive(clap::Args)]
pub struct Init {
    /// Where to write it. No file is ever overwritten
    dir: PathBuf,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let mut paths =
            built_in::files().iter().map(|(path, _)| self.dir.join(path)).collect::<Vec<_>>();
        paths.retain(|path| path.symlink_metadata().is_ok());
        if let Some(taken) = paths.first() {
            bail!("{} exists already, so nothing was written; name a new folder", taken.display());
        }
        let dir = self.dir.display();
        built_in::write_to(&self.dir).with_context(|| format!("writing {dir}"))?;
        Ok(writeln!(
            stdout(),
            "Wrote the built-in policy. Serve it with: upthread serve --formulas {dir}"
        )?)
    }
}
