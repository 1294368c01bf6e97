//! A file that can be read more than once.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use tempfile::NamedTempFile;

use crate::ImportError;

pub(crate) struct Source {
    pub name: Arc<Path>,
    pub bytes: u64,
    /// What a pipe gave, since a pipe gives it only once.
    copy: Option<NamedTempFile>,
}

impl Source {
    pub fn new(path: &Path) -> Result<Self, ImportError> {
        let source = || {
            let metadata = fs::metadata(path)?;
            if metadata.is_file() {
                return Ok(Self { name: path.into(), bytes: metadata.len(), copy: None });
            }
            let mut copy = NamedTempFile::new()?;
            let bytes = io::copy(&mut File::open(path)?, &mut copy)?;
            Ok(Self { name: path.into(), bytes, copy: Some(copy) })
        };
        source().map_err(|error: io::Error| ImportError::new(path.display(), error))
    }

    pub fn open(&self) -> io::Result<File> {
        self.copy.as_ref().map_or_else(|| File::open(&self.name), NamedTempFile::reopen)
    }

    /// A workbook is a ZIP archive.
    pub fn is_zip(&self) -> bool {
        let mut start = [0; 4];
        self.open().and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"PK\x03\x04"
    }

    pub fn is_named_as_delimited(&self) -> bool {
        let name = self.name.to_string_lossy().to_lowercase();
        [".csv", ".tsv"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
    }
}
