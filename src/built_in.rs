//! The policy in `formulas/`, compiled into the binary.

use std::{fs, io, path::Path};

use include_dir::{Dir, include_dir};
use upthread_policy::PolicyFiles;

static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/formulas");

pub const BEST: &str = "strategies/best.toml";

/// Each earlier release's `best.toml`, by the etag of a policy with that file alone.
const EARLIER_BEST: [(&str, &str); 1] = [("0.1.0", "5e03a7f2cfc336405c95fa76378c591e")];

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

/// The earlier release whose `best.toml` these files hold, unedited.
pub fn release_of_outdated_best(policy: &PolicyFiles) -> Option<&'static str> {
    let best = policy.get(BEST).filter(|best| Some(*best) != files().get(BEST))?;
    let etag = PolicyFiles::from_iter([(BEST.into(), best.into())]).etag();
    EARLIER_BEST.iter().find(|(_, known)| *known == etag).map(|(release, _)| *release)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_of_every_release_is_recognised() {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        let releases = fs::read_dir(fixtures).unwrap().map(|entry| entry.unwrap().path());
        let policies: Vec<_> =
            releases.filter_map(|path| PolicyFiles::read(&path.join("policy")).ok()).collect();
        assert!(!policies.is_empty());
        for policy in policies.iter().filter(|policy| policy.get(BEST) != files().get(BEST)) {
            assert!(release_of_outdated_best(policy).is_some(), "add it to EARLIER_BEST");
        }
        assert_eq!(release_of_outdated_best(&files()), None);
    }
}
