//! The classes of characters that the other modules ask about.

use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, Script},
};

pub(crate) fn script(character: char) -> Script {
    CodePointMapData::<Script>::new().get(character)
}

fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

/// Zero-width spaces, joiners, direction marks, variation selectors and the like.
pub(crate) fn is_invisible(character: char) -> bool {
    !character.is_ascii()
        && CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
}

pub(crate) fn is_mark(character: char) -> bool {
    !character.is_ascii() && GeneralCategoryGroup::Mark.contains(category(character))
}

pub(crate) fn is_punctuation(character: char) -> bool {
    GeneralCategoryGroup::Punctuation.contains(category(character))
}

/// Emoji, their skin tones, stars and the like. Emoji that are newer than the tables are unassigned.
pub(crate) fn is_pictograph(character: char) -> bool {
    use GeneralCategory::{ModifierSymbol, OtherSymbol, PrivateUse, Unassigned};
    !character.is_ascii()
        && matches!(category(character), OtherSymbol | ModifierSymbol | PrivateUse | Unassigned)
}

pub(crate) fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// Kana and Bopomofo, with 々 and 〇. Normalising has replaced the half-width kana.
pub(crate) fn is_kana(character: char) -> bool {
    matches!(character, '\u{3000}'..='\u{312F}' | '\u{31A0}'..='\u{31FF}' | '\u{1AFF0}'..='\u{1B16F}')
}

/// Whether its script puts no spaces between words.
pub(crate) fn is_unspaced(character: char) -> bool {
    is_han(character)
        || is_kana(character)
        || matches!(
            character,
            '\u{0E00}'..='\u{0EFF}' // Thai and Lao
            | '\u{1000}'..='\u{109F}' | '\u{A9E0}'..='\u{A9FF}' | '\u{AA60}'..='\u{AA7F}' // Myanmar
            | '\u{1780}'..='\u{17FF}' // Khmer
        )
}

/// Whether it is part of a word in a script that uses spaces.
pub fn is_in_word(character: char, follows_word: bool) -> bool {
    // An accent belongs to whatever it stands on.
    !is_unspaced(character) && (character.is_alphanumeric() || (follows_word && is_mark(character)))
}
