//! What is measured in a comment's text. It is done once, so that votes don't carry the text around.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::TopicId;

/// Shorter texts, such as "thanks", are duplicates only within a topic.
const SITE_WIDE_CHARACTERS: usize = 20;

/// The form in which phrases and duplicates are compared: NFKC, case folded, and single-spaced.
pub fn normalise(text: &str) -> String {
    let folded: String = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().default_case_fold().nfkc().collect()
    };
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Stands for a text, which is stored apart. The empty text's is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextHash(pub i64);

impl TextHash {
    pub fn of(text: &str) -> Self {
        Self(if text.is_empty() { 0 } else { xxh3_64(text.as_bytes()).cast_signed() })
    }
}

/// What comments that are duplicates of each other share. A blank text's is 0, and has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TextFingerprint(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Text {
    pub hash: TextHash,
    pub fingerprint: TextFingerprint,
    /// In characters.
    pub length: u32,
    pub links: u32,
}

impl Text {
    /// `normalised` is what [`normalise`] makes of `text`.
    pub fn measure(topic: &TopicId, text: &str, normalised: &str) -> Self {
        let is_short = normalised.chars().count() < SITE_WIDE_CHARACTERS;
        let scope = if is_short { xxh3_64(topic.as_str().as_bytes()) } else { 0 };
        let fingerprint = xxh3_64_with_seed(normalised.as_bytes(), scope).cast_signed();
        Self {
            hash: TextHash::of(text),
            fingerprint: TextFingerprint(if normalised.is_empty() { 0 } else { fingerprint }),
            length: text.chars().count() as u32,
            links: links(normalised) as u32,
        }
    }
}

/// Counts where links start, since Chinese puts no space after one to show where it ends.
fn links(text: &str) -> usize {
    let starts = |start: &'static str| {
        let has_host =
            move |at: &usize| text[at + start.len()..].starts_with(char::is_alphanumeric);
        text.match_indices(start).map(|(at, _)| at).filter(has_host)
    };
    let is_bare =
        |at: &usize| !text[..*at].ends_with(|c: char| c == '/' || c.is_ascii_alphanumeric());
    starts("http://").chain(starts("https://")).chain(starts("www.").filter(is_bare)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(topic: &str, text: &str) -> Text {
        Text::measure(&TopicId::new(topic).unwrap(), text, &normalise(text))
    }

    #[test]
    fn width_case_and_spacing_do_not_change_a_wording() {
        assert_eq!(normalise(" ＳＴＲＡßE\u{3000}\n ﬁn "), "strasse fin");
        assert_eq!(measure("t", " \n").fingerprint, TextFingerprint::default());
    }

    #[test]
    fn only_a_wording_of_twenty_characters_crosses_topics() {
        let crosses =
            |text: String| measure("a", &text).fingerprint == measure("b", &text).fingerprint;
        assert!(crosses("评".repeat(20)));
        assert!(!crosses("评".repeat(19)));
    }

    #[test]
    fn each_link_counts_once() {
        let text = "看HTTPS://www.a.example和http://b.example, www.c.example. Awww.no http:// none";
        assert_eq!(measure("t", text).links, 3);
    }
}
