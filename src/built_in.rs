//! The policy in `formulas/`, compiled into the binary.

use std::{fs, io, path::Path};

use include_dir::{Dir, include_dir};
use upthread_policy::PolicyFiles;

static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/formulas");

pub fn files() -> PolicyFiles {
    let files = FOLDER.files().chain(FOLDER.dirs().flat_map(Dir::files));
    files
        .filter_map(|file| Some((file.path().to_str()?.into(), file.contents_utf8()?.into())))
        .collect()
}

pub fn write_to(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    FOLDER.extract(folder)
}
