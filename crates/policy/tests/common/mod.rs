//! A small valid policy for tests to write over.

use std::fs;

use upthread_formula::Factor;
use upthread_policy::{Policy, PolicyFiles};

pub const VOCABULARY: [Factor; 11] = [
    offline("likes"),
    offline("dislikes"),
    offline("length"),
    offline("links"),
    offline("words."),
    offline("model."),
    Factor { ages: true, ..offline("age_hours") },
    online("rank"),
    online("score"),
    online("viewer."),
    online("is_followed"),
];

pub const BEST: &str = "strategies/best.toml";
pub const TRAFFIC: &str = "traffic.toml";
const VALID: [(&str, &str); 4] = [
    (TRAFFIC, "default = 'best'"),
    (BEST, "score = 'likes'"),
    ("strategies/hot.toml", "score = '1 + likes'"),
    ("strategies/top.toml", "score = 'likes - dislikes'"),
];

const fn offline(name: &'static str) -> Factor {
    Factor::new(name, "")
}

const fn online(name: &'static str) -> Factor {
    Factor { online: true, ..offline(name) }
}

/// Loads a valid folder after writing `edits` over it.
pub fn load(edits: &[(&str, impl AsRef<[u8]>)]) -> Result<Policy, String> {
    let folder = tempfile::tempdir().unwrap();
    let valid = VALID.iter().map(|(path, text)| (path, text.as_bytes()));
    for (path, bytes) in valid.chain(edits.iter().map(|(path, text)| (path, text.as_ref()))) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    PolicyFiles::read(folder.path())
        .and_then(|files| Policy::compile(&files, &VOCABULARY))
        .map_err(|error| error.to_string())
}

#[track_caller]
pub fn assert_refused(path: &str, text: &str, line: usize, cause: &str) {
    let error = load(&[(path, text)]).expect_err(text);
    assert!(error.starts_with(&format!("{path}:{line}: ")), "{text}\ngave {error}");
    assert!(error.contains(cause), "{text}\ngave {error}");
}
