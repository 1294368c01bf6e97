//! What is left of a text once all that a copier can change for free is gone.

use crate::{
    characters::{is_pictograph, is_punctuation},
    normalise::shown,
};

/// About 20 characters of English, with their spaces.
const LONG_FROM_LETTERS: usize = 17;

/// Two texts are duplicates if their keys are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DuplicateKey {
    /// Empty if the text is blank.
    pub text: String,
    /// Whether it is too long for two people to write by chance, as they do "thanks".
    pub is_long: bool,
}

impl DuplicateKey {
    pub fn of(normalised: &str) -> Self {
        let shown = shown(normalised);
        let is_long = shown.chars().filter(|c| c.is_alphanumeric()).count() >= LONG_FROM_LETTERS;
        // An emoji can be the whole point of a short text, and is only decoration on a long one.
        let is_decoration = |character| character == '!' || (is_long && is_pictograph(character));
        let mut characters = shown.chars().filter(|c| !is_decoration(*c)).peekable();
        let (mut text, mut before) = (String::new(), ' ');
        while let Some(character) = characters.next() {
            if has_meaning(before, character, characters.peek().copied().unwrap_or(' ')) {
                text.push(character);
            }
            before = character;
        }
        if text.is_empty() {
            // "???" and ":)" differ in nothing else.
            text = shown.replace([' ', '!'], "");
            text.extend(shown.chars().next().filter(|_| text.is_empty()));
        }
        Self { text, is_long }
    }
}

/// Spaces and punctuation have none, except in `1.5`, `2*3`, `-1`, `5%` and `c#`.
fn has_meaning(before: char, character: char, after: char) -> bool {
    match character {
        _ if before.is_numeric() && after.is_numeric() => true,
        '-' => after.is_numeric() && !before.is_alphanumeric(),
        '%' => before.is_numeric(),
        '#' => before.is_ascii_alphabetic(),
        ' ' | '\n' | '~' | '^' | '`' | '|' => false,
        _ => !is_punctuation(character),
    }
}
