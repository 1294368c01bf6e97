//! Values as people and spreadsheets write them. Each problem is the rest of a sentence.

mod count;
mod time;

pub(crate) use count::count;
pub(crate) use time::time;
use unicode_normalization::UnicodeNormalization;
use upthread_proto::v1::Status;

use crate::sink::Problem;

macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("a valid pattern"));
        &PATTERN
    }};
}
use pattern;

pub(crate) fn id(text: &str) -> Result<String, Problem> {
    if text.contains('+') && pattern!(r"^\d\.\d+[eE]\+\d+$").is_match(text) {
        return Err("was rounded by a spreadsheet; export the column as text".into());
    }
    Ok(text.to_owned())
}

/// The parent's id, which is empty for a top-level comment.
pub(crate) fn parent(text: &str, comment: &str) -> Result<String, Problem> {
    if ["0", "0.0", comment].contains(&text) {
        return Ok(String::new());
    }
    // pandas writes a column of numbers this way as soon as one of them is missing.
    if text.ends_with(".0") && text.parse::<f64>().is_ok() && !comment.contains('.') {
        return Err("has a decimal point, which ids here lack; export the column as text".into());
    }
    id(text)
}

pub(crate) fn status(text: &str) -> Result<Status, Problem> {
    match plain(text).trim_start_matches("status_") {
        "" | "visible" | "approved" | "published" | "active" => Ok(Status::Visible),
        "pending" | "hold" | "unapproved" => Ok(Status::Pending),
        "deleted" | "removed" | "spam" | "trash" => Ok(Status::Deleted),
        _ => Err("is not visible, pending or deleted".into()),
    }
}

pub(crate) fn flag(text: &str) -> Result<bool, Problem> {
    match &*plain(text) {
        "true" | "t" | "yes" | "y" | "1" | "1.0" | "是" => Ok(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" | "否" | "" => Ok(false),
        _ => Err("is not true or false".into()),
    }
}

/// An example's label. Unlike a flag, it may not be empty: nobody has judged that row.
pub(crate) fn is_removed(text: &str) -> Result<bool, Problem> {
    let problem = || "is not 1 or 0, removed or kept, or spam or ham".into();
    match (plain(text).replace(['_', '-'], " ").as_str(), status(text)) {
        ("", _) => Err(problem()),
        ("toxic" | "offensive" | "abusive" | "rejected", _) | (_, Ok(Status::Deleted)) => Ok(true),
        ("kept" | "ham" | "ok" | "clean" | "not spam", _) | (_, Ok(Status::Visible)) => Ok(false),
        _ => flag(text).map_err(|_| problem()),
    }
}

/// In lower case, with full-width characters and odd spaces as their ASCII forms.
fn plain(text: &str) -> String {
    text.trim().nfkc().flat_map(char::to_lowercase).collect()
}
