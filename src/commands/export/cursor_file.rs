//! Where `export` keeps its place in the change feed from one run to the next.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write, stdout},
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use tempfile::NamedTempFile;
use tonic::{Code, Status};

use crate::client::refusal;

pub struct CursorFile {
    path: PathBuf,
    found: String,
}

impl CursorFile {
    /// Fails now, and not after a long export, if the file could not be written.
    pub fn open(path: &Path) -> Result<Self> {
        let context = || format!("--cursor-file {}", path.display());
        let found = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.with_context(context)?.trim().to_owned(),
        };
        let file = Self { path: std::path::absolute(path).with_context(context)?, found };
        file.draft().with_context(context)?;
        Ok(file)
    }

    /// `None` on the first run.
    pub fn cursor(&self) -> Option<&str> {
        Some(self.found.as_str()).filter(|cursor| !cursor.is_empty())
    }

    pub fn save(&self, cursor: &str) -> Result<()> {
        // If the output is a file, its lines reach the disk first. A pipe can't be synced.
        _ = File::from(stdout().as_fd().try_clone_to_owned()?).sync_data();
        let mut draft = self.draft()?;
        writeln!(draft, "{cursor}")?;
        draft.as_file().sync_data()?;
        draft.persist(&self.path).with_context(|| format!("saving {}", self.path.display()))?;
        Ok(())
    }

    pub fn explain(&self, status: Status) -> anyhow::Error {
        match status.code() {
            Code::FailedPrecondition | Code::InvalidArgument => {
                anyhow!("{}. To start over, delete {}", status.message(), self.path.display())
            }
            _ => refusal(status),
        }
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.path.parent().unwrap_or(&self.path))
    }
}
