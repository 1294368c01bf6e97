//! What a path in the policy folder means.

use upthread_formula::Factor;

pub const TRAFFIC: &str = "traffic.toml";
const MODELS: &str = "models.toml";
pub const BOARDS: &str = "boards.toml";
/// The file that `upthread learn` writes.
pub const REMOVAL_MODEL: &str = "removal.model";

const MAX_NAME_CHARACTERS: usize = 64;

/// Endings of the files that editors and merge tools leave beside the real one.
const LEFTOVERS: [&str; 12] = [
    "~",
    "#",
    ".bak",
    ".old",
    ".orig",
    ".save",
    ".swp",
    ".swo",
    ".tmp",
    ".crswap",
    "___jb_tmp___",
    "___jb_old___",
];

/// Vim's probe for a writable folder, and what Windows hides by attribute instead of by a dot.
const LITTER: [&str; 3] = ["4913", "thumbs.db", "desktop.ini"];

pub(crate) enum Place<'a> {
    Traffic,
    Models,
    Boards,
    RemovalModel,
    Strategy(&'a str),
    Words(&'a str),
    Ignored,
    /// Nothing would read this file, which its author can't have meant. Holds the advice.
    Misplaced(String),
}

impl<'a> Place<'a> {
    pub fn of(path: &'a str) -> Self {
        if path.split('/').any(is_ignored) {
            return Self::Ignored;
        }
        if path == TRAFFIC {
            return Self::Traffic;
        }
        if path == MODELS {
            return Self::Models;
        }
        if path == BOARDS {
            return Self::Boards;
        }
        if path == REMOVAL_MODEL {
            return Self::RemovalModel;
        }
        if let Some(name) = path.strip_prefix("words/").and_then(|file| file.strip_suffix(".txt")) {
            return match check_source_name("word list", name) {
                Ok(()) => Self::Words(name),
                Err(advice) => Self::Misplaced(advice),
            };
        }
        match path.strip_prefix("strategies/").and_then(|file| file.strip_suffix(".toml")) {
            Some(name) => check_name("strategy", name).map_or_else(
                |advice| Self::Misplaced(format!("{advice}; rename the file")),
                |()| Self::Strategy(name),
            ),
            None => Self::Misplaced(format!(
                "unknown file; a policy holds `{TRAFFIC}`, `strategies/NAME.toml`, \
                 `words/NAME.txt`, `{MODELS}`, `{BOARDS}` and `{REMOVAL_MODEL}`, so rename or \
                 remove it"
            )),
        }
    }
}

/// Names go into index keys and page tokens, so they hold no separators or braces.
pub(crate) fn check_name(kind: &str, name: &str) -> Result<(), String> {
    let is_plain =
        name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character));
    if is_plain && (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
        return Ok(());
    }
    Err(format!("a {kind}'s name has up to {MAX_NAME_CHARACTERS} letters, digits, `_` and `-`"))
}

/// The name of a word list or a model, which formulas write after a dot.
pub(crate) fn check_source_name(kind: &str, name: &str) -> Result<(), String> {
    if Factor::is_member_name(name) && name.chars().count() <= MAX_NAME_CHARACTERS {
        return Ok(());
    }
    Err(format!(
        "a {kind}'s name has up to {MAX_NAME_CHARACTERS} letters, digits and `_`, \
         so that a formula can read it; rename it"
    ))
}

fn is_ignored(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with('.')
        || (name.starts_with("readme") && !name.ends_with(".toml"))
        || LEFTOVERS.iter().any(|ending| name.ends_with(ending))
        || LITTER.contains(&name.as_str())
}
