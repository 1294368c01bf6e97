//! Folds traditional characters into simplified ones, by OpenCC's table.
//!
//! It goes a character at a time. A conversion by phrases reads better, but could fold a phrase
//! one way in a word list and another way in a sentence.

use std::{collections::HashMap, sync::LazyLock};

use hanconv::RawDictionary;

use crate::characters::is_han;

static SIMPLIFIED: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
    let pairs = RawDictionary::TSCharacters.iter();
    let pairs = pairs.filter_map(|(from, to)| from.chars().next().zip(to.chars().next()));
    // Taiwan writes 著 for 着. The table leaves it out, since simplified text has both.
    let table: HashMap<_, _> = pairs.chain([('著', '着')]).collect();
    // A few simplified forms are listed as traditional too.
    table.iter().map(|(from, to)| (*from, *table.get(to).unwrap_or(to))).collect()
});

pub(crate) fn simplify(character: char) -> char {
    if is_han(character) { *SIMPLIFIED.get(&character).unwrap_or(&character) } else { character }
}
