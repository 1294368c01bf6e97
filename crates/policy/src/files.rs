//! Reads a policy folder into memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Fault, PolicyError};
use crate::layout::Place;

const MAX_FILES: usize = 1000;
const MAX_FILE_KIB: usize = 256;

/// A policy as text, by relative path, such as `strategies/hot.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PolicyFiles(BTreeMap<String, String>);

impl PolicyFiles {
    /// Reads `folder`, following symbolic links and skipping hidden files, backups and READMEs.
    ///
    /// A file that has no place in a policy is listed unopened, with no text, so that compiling
    /// reports it along with the faults of the others.
    pub fn read(folder: &Path) -> Result<Self, PolicyError> {
        let entries = list(folder).map_err(|error| {
            let message = format!("can't read the policy folder: {error}");
            PolicyError::new(vec![Fault::new(&folder.to_string_lossy(), message)])
        })?;
        let (mut files, mut faults) = (BTreeMap::new(), Vec::new());
        for (path, location) in entries {
            let text = match Place::of(&path) {
                Place::Traffic | Place::Strategy(_) => read_text(&path, &location),
                Place::Misplaced(_) | Place::Ignored => Ok(String::new()),
            };
            match text {
                Ok(text) => files.extend([(path, text)]),
                Err(fault) => faults.push(fault),
            }
        }
        if faults.is_empty() { Ok(Self(files)) } else { Err(PolicyError::new(faults)) }
    }

    /// Each path and its text, in order of path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }
}

impl FromIterator<(String, String)> for PolicyFiles {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(files: I) -> Self {
        Self(files.into_iter().collect())
    }
}

/// The relative path and the location of all that isn't ignored. A policy is two levels deep, so
/// going no further also ends any loop of links.
fn list(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    let mut folders = vec![(String::new(), folder.to_owned())];
    while let Some((prefix, folder)) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            match Place::of(&path) {
                Place::Ignored => {}
                Place::Misplaced(_) if prefix.is_empty() && entry.path().is_dir() => {
                    folders.push((path + "/", entry.path()));
                }
                _ => found.push((path, entry.path())),
            }
            if found.len() > MAX_FILES {
                return Err(io::Error::other("it holds more than the limit of 1,000 files"));
            }
        }
    }
    Ok(found)
}

fn read_text(path: &str, location: &Path) -> Result<String, Fault> {
    let bytes = read_bytes(location)
        .map_err(|error| Fault::new(path, format!("can't read the file: {error}")))?;
    // A byte-order mark overrides UTF-8. NULs are what UTF-16 looks like without one.
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.find(|character| character == '\0' || (malformed && character == '\u{FFFD}')) {
        Some(offset) => {
            let message = format!("not valid {} text; save the file as UTF-8", encoding.name());
            Err(Fault::new(path, message).at(&text, offset))
        }
        None => Ok(text.replace("\r\n", "\n")),
    }
}

fn read_bytes(location: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for a writer.
    if !fs::metadata(location)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let limit = MAX_FILE_KIB * 1024;
    let mut bytes = Vec::new();
    File::open(location)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {MAX_FILE_KIB} KiB")));
    }
    Ok(bytes)
}
