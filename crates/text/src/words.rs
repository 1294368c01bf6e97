//! What a text says in words, without its links, mentions, emoji and emoji codes.

use std::iter::from_fn;

use crate::{
    characters::{is_han, is_in_word, is_kana, is_mark, is_unspaced},
    links::link_length,
    normalise::prose,
};

/// Words are counted in twelfths, so that a character can be part of one.
const WORD: usize = 12;

/// In characters.
const LONGEST_CODE: usize = 32;
const LONGEST_CODE_IN_WORDS: usize = 6;
const LONGEST_NAME: usize = 20;

/// The words of a normalised text. Where a script has no spaces, they are estimated from the
/// characters, which needs no dictionary.
pub fn count_words(normalised: &str) -> usize {
    let (mut twelfths, mut last) = (0, ["", ""]);
    for token in tokens(normalised) {
        twelfths += match token.chars().next() {
            Some(first) if !is_unspaced(first) => WORD,
            // 哈哈哈哈哈 is one word, as "hahahaha" is.
            _ if last == [token; 2] => 0,
            Some(first) if is_han(first) => 7,
            Some(first) if is_kana(first) => 6,
            _ => 3,
        };
        last = [last[1], token];
    }
    match twelfths {
        0 => 0,
        _ => ((twelfths + WORD / 2) / WORD).max(1),
    }
}

/// Each word of a script that has spaces, and each letter of one that has none.
pub(crate) fn tokens(normalised: &str) -> impl Iterator<Item = &str> {
    let mut rest = prose(normalised);
    from_fn(move || {
        loop {
            let first = rest.chars().next()?;
            let skipped = match first {
                '[' => bracketed_code_length(rest),
                ':' => short_code_length(rest),
                '@' => mention_length(rest),
                _ => link_length(rest),
            };
            let is_spaced = is_in_word(first, false);
            let length = || if is_spaced { word_length(rest) } else { first.len_utf8() };
            let (token, after) = rest.split_at(skipped.unwrap_or_else(length));
            rest = after;
            let is_letter = is_unspaced(first) && (first.is_alphanumeric() || is_mark(first));
            if skipped.is_none() && (is_spaced || is_letter) {
                return Some(token);
            }
        }
    })
}

/// "don't", "well-known", "snake_case" and "3.14" are one word each.
fn word_length(text: &str) -> usize {
    let (mut characters, mut before) = (text.char_indices().peekable(), ' ');
    while let Some((at, character)) = characters.next() {
        let after = characters.peek().map_or(' ', |(_, after)| *after);
        let continues = match character {
            '\'' | '-' | '_' | '@' => is_in_word(after, false),
            '.' | ',' | ':' => before.is_numeric() && after.is_numeric(),
            _ => is_in_word(character, true),
        };
        if !continues {
            return at;
        }
        before = character;
    }
    text.len()
}

/// `[doge]`, `[笑哭]` or `[原神_哇]`, but not a sentence in brackets.
fn bracketed_code_length(text: &str) -> Option<usize> {
    let (end, _) = text.char_indices().take(LONGEST_CODE + 2).find(|(_, c)| *c == ']')?;
    let name = &text[1..end];
    let is_short = name.is_ascii() || name.chars().count() <= LONGEST_CODE_IN_WORDS;
    (!name.contains('[') && (name.contains('_') || (is_short && !name.contains(' '))))
        .then_some(end + 1)
}

/// `:smile:` or `:+1:`.
fn short_code_length(text: &str) -> Option<usize> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_+-".contains(byte);
    let name = text.bytes().skip(1).take(LONGEST_CODE).take_while(is_in_name).count();
    (name > 0 && text[1 + name..].starts_with(':')).then_some(name + 2)
}

/// `@name`. A Chinese name must be followed by a space, a colon or nothing, or else it can't be
/// told from the sentence after it.
fn mention_length(text: &str) -> Option<usize> {
    let is_in_name = |c: &char| c.is_alphanumeric() || "_-".contains(*c);
    let name: usize =
        text.chars().skip(1).take(LONGEST_NAME).take_while(is_in_name).map(char::len_utf8).sum();
    let (mention, after) = text.split_at(1 + name);
    let ends = after.is_empty() || after.starts_with([' ', ':', '@']);
    (ends || (mention.is_ascii() && name < LONGEST_NAME)).then_some(mention.len())
}
