//! What is measured in a comment's text. It is done once, so that votes don't carry the text around.

use upthread_text::{
    DuplicateKey, Signature, Sketch, count_invisible, count_links, count_words, normalise,
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{StoredFeature, TopicId};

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

impl TextFingerprint {
    fn of(topic: &TopicId, key: &DuplicateKey) -> Self {
        // A short text, such as "thanks", is a duplicate only within its topic.
        let scope = if key.is_long { 0 } else { xxh3_64(topic.as_str().as_bytes()) };
        let hash = xxh3_64_with_seed(key.text.as_bytes(), scope).cast_signed();
        Self(if key.text.is_empty() { 0 } else { hash })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Text {
    pub hash: TextHash,
    pub fingerprint: TextFingerprint,
    pub signature: Signature,
    /// In characters, the invisible ones included.
    pub length: u32,
    pub invisible: u32,
    pub links: u32,
    pub words: u32,
}

impl Text {
    pub fn visible_length(self) -> u32 {
        self.length.saturating_sub(self.invisible)
    }
}

/// All that is worked out from a text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub measured: Text,
    pub sketch: Sketch,
    /// What the policy of the moment made of it, such as its weight in each word list.
    pub features: Vec<StoredFeature>,
}

impl Reading {
    /// `features` is given the normalised text.
    pub fn of(
        topic: &TopicId,
        text: &str,
        features: impl FnOnce(&str) -> Vec<StoredFeature>,
    ) -> Self {
        let normalised = normalise(text);
        let sketch = Sketch::of(text, &normalised);
        let measured = Text {
            hash: TextHash::of(text),
            fingerprint: TextFingerprint::of(topic, &DuplicateKey::of(&normalised)),
            signature: sketch.signature(),
            length: text.chars().count() as u32,
            invisible: count_invisible(text, &normalised) as u32,
            links: count_links(&normalised) as u32,
            words: count_words(&normalised) as u32,
        };
        Self { measured, sketch, features: features(&normalised) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint(topic: &str, text: &str) -> TextFingerprint {
        Reading::of(&TopicId::new(topic).unwrap(), text, |_| Vec::new()).measured.fingerprint
    }

    #[test]
    fn a_blank_text_has_no_fingerprint() {
        assert_eq!(fingerprint("t", " \n\u{200b}"), TextFingerprint::default());
    }

    #[test]
    fn only_a_text_of_seventeen_letters_crosses_topics() {
        let crosses = |text: String| fingerprint("a", &text) == fingerprint("b", &text);
        assert!(crosses("评".repeat(17)));
        assert!(!crosses("评".repeat(16) + "!!!!"));
    }
}
