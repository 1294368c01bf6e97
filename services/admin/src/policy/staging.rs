//! Writes edits beside the files that they replace, so that a full disk or a read-only folder is
//! found before any file has changed.

use std::{
    fs::{self, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;
use upthread_policy::Edits;

/// Each file, and what takes its place, if anything does.
pub(super) struct Staged(Vec<(PathBuf, Option<NamedTempFile>)>);

impl Staged {
    /// `None` if the folder is read-only.
    pub fn new(folder: &Path, edits: &Edits) -> io::Result<Option<Self>> {
        let staged = edits.iter().map(|(path, text)| stage(folder.join(path), text.as_deref()));
        match staged.collect() {
            Ok(staged) => Ok(Some(Self(staged))),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub fn commit(self) -> io::Result<()> {
        self.0.into_iter().try_for_each(|(path, replacement)| match replacement {
            Some(file) => Ok(file.persist(path).map(drop)?),
            None => fs::remove_file(path),
        })
    }
}

fn stage(path: PathBuf, text: Option<&str>) -> io::Result<(PathBuf, Option<NamedTempFile>)> {
    // A link keeps pointing at the file.
    let path = if text.is_some() { fs::canonicalize(&path).unwrap_or(path) } else { path };
    let folder = path.parent().ok_or(ErrorKind::NotFound)?;
    let permissions = |path: &Path| fs::metadata(path).ok().map(|found| found.permissions());
    // The superuser could write all the same, but was not meant to.
    if [&path, folder].into_iter().filter_map(permissions).any(|found| found.readonly()) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    fs::create_dir_all(folder)?;
    // The watcher ignores hidden files.
    let mut file = NamedTempFile::with_prefix_in(".", folder)?;
    file.write_all(text.unwrap_or_default().as_bytes())?;
    file.as_file().set_permissions(permissions(&path).unwrap_or(Permissions::from_mode(0o644)))?;
    file.as_file().sync_all()?;
    Ok((path, text.map(|_| file)))
}
