//! Reads a policy folder into memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use crate::error::{Fault, PolicyError};
use crate::layout::{Place, REMOVAL_MODEL};

const MAX_FILES: usize = 1000;
const TOO_MANY_FILES: &str = "the folder holds more than the limit of 1,000 files";
const MAX_WORD_LISTS: usize = 32;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
const MAX_FILE_BYTES: usize = 256 * KIB;
const MAX_WORD_FILE_BYTES: usize = 8 * MIB;
const MAX_WORD_BYTES_IN_ALL: usize = 32 * MIB;

/// A policy as text, by relative path, such as `strategies/hot.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PolicyFiles(BTreeMap<String, String>);

/// New text by path. `None` deletes the file.
pub type Edits = BTreeMap<String, Option<String>>;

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
        let mut words = WordBudget::default();
        for (path, location) in entries {
            let text = match Place::of(&path) {
                Place::Traffic
                | Place::Models
                | Place::Boards
                | Place::RemovalModel
                | Place::Strategy(_) => read_text(&path, &location, MAX_FILE_BYTES),
                Place::Words(_) if words.excess().is_some() => continue,
                Place::Words(_) => {
                    words.admit(&path, read_text(&path, &location, MAX_WORD_FILE_BYTES))
                }
                Place::Misplaced(_) | Place::Ignored => Ok(String::new()),
            };
            match text {
                Ok(text) => files.extend([(path, text)]),
                Err(fault) => faults.push(fault),
            }
        }
        if faults.is_empty() { Ok(Self(files)) } else { Err(PolicyError::new(faults)) }
    }

    /// What [`Self::read`] would give once the edits were saved.
    pub fn edited(&self, edits: Edits) -> Result<Self, PolicyError> {
        let (mut files, mut faults) = (self.0.clone(), Vec::new());
        for (path, text) in edits {
            let limit = match Place::of(&path) {
                Place::Words(_) => Ok(MAX_WORD_FILE_BYTES),
                Place::Misplaced(advice) => Err(Fault::new(&path, advice)),
                Place::Ignored => {
                    Err(Fault::new(&path, "a policy ignores this name; choose another"))
                }
                _ => Ok(MAX_FILE_BYTES),
            };
            let checked = limit.and_then(|limit| match text {
                Some(text) if text.len() > limit => Err(Fault::new(&path, too_large(limit))),
                text => text.map(|text| decode(&path, text.as_bytes())).transpose(),
            });
            match checked {
                Ok(Some(text)) => files.extend([(path, text)]),
                Ok(None) => _ = files.remove(&path),
                Err(fault) => faults.push(fault),
            }
        }
        let mut words = WordBudget::default();
        let mut lists = files.iter().filter(|(path, _)| Self::is_word_list(path));
        faults.extend(lists.find_map(|(path, text)| words.admit(path, Ok(text.clone())).err()));
        faults.extend(files.keys().nth(MAX_FILES).map(|path| Fault::new(path, TOO_MANY_FILES)));
        if faults.is_empty() { Ok(Self(files)) } else { Err(PolicyError::new(faults)) }
    }

    /// The edits that turn these files into the others.
    pub fn edits_to(&self, other: &Self) -> Edits {
        let paths = self.0.keys().chain(other.0.keys());
        let changed = paths.filter(|path| self.get(path) != other.get(path));
        changed.map(|path| (path.clone(), other.0.get(path).cloned())).collect()
    }

    /// The files that people write, as opposed to the one that is learned.
    pub fn without_removal_model(mut self) -> Self {
        self.0.remove(REMOVAL_MODEL);
        self
    }

    /// Changes when any file does.
    pub fn etag(&self) -> String {
        let mut hash = Xxh3::new();
        for part in self.iter().flat_map(|(path, text)| [path, "\0", text, "\0"]) {
            hash.update(part.as_bytes());
        }
        format!("{:032x}", hash.digest128())
    }

    /// Where a file of this name belongs.
    pub fn path_for(name: &str) -> String {
        let paths = ["", "words/", "strategies/"].map(|folder| format!("{folder}{name}"));
        paths
            .into_iter()
            .find(|path| !matches!(Place::of(path), Place::Misplaced(_)))
            .unwrap_or_else(|| name.to_owned())
    }

    pub fn is_word_list(path: &str) -> bool {
        matches!(Place::of(path), Place::Words(_))
    }

    pub fn get(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(String::as_str)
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

/// What the word lists have taken so far. Those after the first to pass a limit stay unopened.
#[derive(Default)]
struct WordBudget {
    lists: usize,
    bytes: usize,
}

impl WordBudget {
    fn admit(&mut self, path: &str, text: Result<String, Fault>) -> Result<String, Fault> {
        self.lists += 1;
        self.bytes += text.as_ref().map_or(0, String::len);
        self.excess().map_or(text, |message| Err(Fault::new(path, message)))
    }

    fn excess(&self) -> Option<String> {
        if self.lists > MAX_WORD_LISTS {
            return Some(format!("there are more than {MAX_WORD_LISTS} word lists; merge some"));
        }
        (self.bytes > MAX_WORD_BYTES_IN_ALL).then(|| {
            let limit = size(MAX_WORD_BYTES_IN_ALL);
            format!("the word lists hold more than {limit} in all; shorten or remove some")
        })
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
                return Err(io::Error::other(TOO_MANY_FILES));
            }
        }
    }
    // The same folder must give the same faults on every reading.
    found.sort();
    Ok(found)
}

fn read_text(path: &str, location: &Path, limit: usize) -> Result<String, Fault> {
    let bytes = read_bytes(location, limit)
        .map_err(|error| Fault::new(path, format!("can't read the file: {error}")))?;
    decode(path, &bytes)
}

fn decode(path: &str, bytes: &[u8]) -> Result<String, Fault> {
    // A byte-order mark overrides UTF-8. NULs are what UTF-16 looks like without one.
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    // Large lists are read several times a second, and a search for one character is the fast kind.
    let replaced = if malformed { text.find('\u{FFFD}') } else { None };
    match text.find('\0').into_iter().chain(replaced).min() {
        Some(offset) => {
            let message = format!("not valid {} text; save the file as UTF-8", encoding.name());
            Err(Fault::new(path, message).at(&text, offset))
        }
        None if text.contains('\r') => Ok(text.replace("\r\n", "\n")),
        None => Ok(text.into_owned()),
    }
}

fn read_bytes(location: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(location)?;
    // Opening a pipe would wait for a writer.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if metadata.len() <= limit as u64 {
        bytes.reserve(metadata.len() as usize);
        // The file may have grown since its size was checked.
        File::open(location)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(too_large(limit)))
}

fn too_large(limit: usize) -> String {
    format!("it is larger than the limit of {}", size(limit))
}

fn size(bytes: usize) -> String {
    if bytes < MIB { format!("{} KiB", bytes / KIB) } else { format!("{} MiB", bytes / MIB) }
}
