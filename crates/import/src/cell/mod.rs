//! Values as people and spreadsheets write them. Each problem is the rest of a sentence.

mod count;
mod time;

pub(crate) use count::{count, score};
pub(crate) use time::{TimeRules, time};
use unicode_normalization::UnicodeNormalization;
use upthread_proto::v1::Status;

use crate::{sink::Problem, table::Field};

macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("a valid pattern"));
        &PATTERN
    }};
}
use pattern;

pub(crate) const SPREADSHEET_ERROR: &str = "is a spreadsheet's error, and its value is lost";

/// How databases write an absent value, and MySQL an absent time.
pub(crate) fn is_null(text: &str) -> bool {
    matches!(text, "NULL" | "null" | "\\N") || text.starts_with("0000-00-00")
}

/// Whether it is this word of lower-case ASCII, in any case or width.
pub(crate) fn is_word(text: &str, word: &str) -> bool {
    text.eq_ignore_ascii_case(word) || (!text.is_ascii() && plain(text) == word)
}

pub(crate) fn id(text: &str) -> Result<String, Problem> {
    if text.contains('+') && pattern!(r"^\d(\.\d+)?[eE]\+\d+$").is_match(text) {
        return Err("was rounded by a spreadsheet; export the column as text".into());
    }
    if text.starts_with('#')
        && pattern!(r"^#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)$").is_match(text)
    {
        return Err(SPREADSHEET_ERROR.into());
    }
    Ok(text.to_owned())
}

/// An id from a column that may have gaps. pandas writes all its numbers as `5.0` as soon as it has one.
pub(crate) fn optional_id(text: &str) -> Result<String, Problem> {
    if text.ends_with(".0") && text.parse::<f64>().is_ok() {
        return Err("has a decimal point, which ids here lack; export the column as text".into());
    }
    id(text)
}

pub(crate) fn status(text: &str) -> Result<Status, Problem> {
    match plain(text).trim_start_matches("status_") {
        "" | "visible" | "approved" | "published" | "active" => Ok(Status::Visible),
        "pending" | "hold" | "held" | "unapproved" | "waiting" => Ok(Status::Pending),
        "deleted" | "removed" | "rejected" | "hidden" | "spam" | "trash" | "post-trashed" => {
            Ok(Status::Deleted)
        }
        _ => Err("is not visible, pending or deleted".into()),
    }
}

/// The status that a cell of one of the four status fields gives.
pub(crate) fn status_in(field: Field, text: &str) -> Result<Status, Problem> {
    let (if_set, if_unset) = match field {
        Field::Deleted => (Status::Deleted, Status::Visible),
        Field::Pending => (Status::Pending, Status::Visible),
        Field::Approved => (Status::Visible, Status::Pending),
        _ if !text.is_empty() && is_set(text).is_ok() => {
            let advice = "is a flag or a time, which may mean either; map its column to approved, pending or deleted, and not to status";
            return Err(Problem::Stop(advice.into()));
        }
        _ => return status(text),
    };
    // WordPress has `spam` and `trash` among its ones and zeros.
    let flagged = is_set(text).map(|is_set| if is_set { if_set } else { if_unset });
    flagged.or_else(|problem| status(text).map_err(|_| problem))
}

/// A flag, or the time at which it was set.
fn is_set(text: &str) -> Result<bool, Problem> {
    let is_time = || {
        text.contains(|c: char| c.is_ascii_digit())
            && !pattern!(r"^-?\d{0,4}(\.\d*)?$").is_match(text)
    };
    match flag(text) {
        // Go's and Unix's zero times stand for none.
        Err(_) if text.starts_with("0001-01-01") || text.starts_with("1970-01-01") => Ok(false),
        Err(_) if is_time() => Ok(true),
        Err(_) => Err("is not true, false or a time".into()),
        flag => flag,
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
        ("toxic" | "offensive" | "abusive", _) | (_, Ok(Status::Deleted)) => Ok(true),
        ("kept" | "ham" | "ok" | "clean" | "not spam", _) | (_, Ok(Status::Visible)) => Ok(false),
        _ => flag(text).map_err(|_| problem()),
    }
}

/// In lower case, with full-width characters and odd spaces as their ASCII forms.
fn plain(text: &str) -> String {
    text.trim().nfkc().flat_map(char::to_lowercase).collect()
}
