//! Undoes the swap of a letter for one of another alphabet that looks the same.
//!
//! Unicode's table of confusables (UTS #39) says which letters do. Applied to every letter, it
//! would turn the Russian "сор" into "cop". So a word changes only if it mixes alphabets, or if it
//! could pass for Latin in a text that is otherwise Latin.

use std::{collections::HashMap, sync::LazyLock};

use icu_properties::props::Script;
use unicode_security::skeleton;

use crate::characters::{is_in_word, script};

/// The alphabets that share shapes with Latin.
const ALPHABETS: [Script; 6] = [
    Script::Cyrillic,
    Script::Greek,
    Script::Armenian,
    Script::Cherokee,
    Script::Coptic,
    Script::Lisu,
];

/// From a to z. Unicode's table has only some of them.
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";

/// The Cyrillic or Greek letter that a Latin one may stand for.
static FROM_LATIN: LazyLock<HashMap<(Script, char), char>> = LazyLock::new(|| {
    // Reversed, so that the first in its alphabet wins.
    let letters = ('Α'..='ω').chain('А'..='я').rev();
    letters.filter_map(|letter| Some(((script(letter), to_latin(letter)?), letter))).collect()
});

pub(crate) fn fold(text: String) -> String {
    if !text.chars().any(|letter| alphabet(letter).is_some() || is_phonetic(letter)) {
        return text;
    }
    let is_latin_text = is_latin(&text);
    let mut folded = String::with_capacity(text.len());
    for piece in text.split_inclusive(|character| !is_in_word(character, true)) {
        let word = piece.trim_end_matches(|character| !is_in_word(character, true));
        folded += respell(word, is_latin_text).as_deref().unwrap_or(word);
        folded += &piece[word.len()..];
    }
    folded
}

/// Whether most words have Latin letters, and none is plainly in another of the alphabets.
fn is_latin(text: &str) -> bool {
    let (mut latin, mut other) = (0, 0);
    for word in text.split(' ') {
        if word.chars().any(is_latin_letter) {
            // An address is in Latin letters in any language.
            latin += usize::from(!word.contains(['/', '@']));
        } else if word.chars().any(|letter| alphabet(letter).is_some()) {
            if in_latin(word).is_none() {
                return false;
            }
            other += 1;
        }
    }
    latin > other
}

fn respell(word: &str, is_latin_text: bool) -> Option<String> {
    let Some(other) = word.chars().find_map(alphabet) else {
        return word.contains(is_phonetic).then(|| in_latin(word)).flatten();
    };
    if !word.chars().any(is_latin_letter) {
        // A Greek letter by itself is a symbol, as in "α = 0.05".
        let is_symbol = other == Script::Greek && word.chars().count() == 1;
        return (is_latin_text && !is_symbol).then(|| in_latin(word)).flatten();
    }
    let in_other = || {
        let from_latin = |letter| FROM_LATIN.get(&(other, letter)).copied();
        word.chars().map(|c| if is_latin_letter(c) { from_latin(c) } else { Some(c) }).collect()
    };
    if is_latin_text {
        in_latin(word).or_else(in_other)
    } else {
        in_other().or_else(|| in_latin(word))
    }
}

/// `None` if a letter of another alphabet looks like no Latin one.
fn in_latin(word: &str) -> Option<String> {
    let respell = |letter| match alphabet(letter) {
        Some(_) => to_latin(letter),
        None if is_phonetic(letter) => to_latin(letter).or(Some(letter)),
        None => Some(letter),
    };
    word.chars().map(respell).collect()
}

fn to_latin(letter: char) -> Option<char> {
    if is_phonetic(letter)
        && let Some((_, plain)) = SMALL_CAPITALS.chars().zip('a'..='z').find(|(c, _)| *c == letter)
    {
        return Some(plain);
    }
    let mut bytes = [0; 4];
    let mut shape = skeleton(letter.encode_utf8(&mut bytes));
    match (shape.next()?, shape.next()) {
        // The table files every upright stroke under `l`.
        ('l', None) if letter.is_uppercase() => Some('I'),
        (plain, None) if plain.is_ascii_alphabetic() => Some(plain),
        _ => None,
    }
}

fn alphabet(letter: char) -> Option<Script> {
    (!letter.is_ascii()).then(|| script(letter)).filter(|script| ALPHABETS.contains(script))
}

fn is_latin_letter(letter: char) -> bool {
    letter.is_ascii_alphabetic() || (!letter.is_ascii() && script(letter) == Script::Latin)
}

/// Small capitals and the letters of phonetics. Others, such as the Turkish ı, tell words apart.
fn is_phonetic(letter: char) -> bool {
    matches!(letter, '\u{0250}'..='\u{02AF}' | '\u{1D00}'..='\u{1D25}' | 'ꜰ' | 'ꜱ' | 'ꞯ')
}
