//! Finds which of many phrases occur in a text, in one pass.
//!
//! Phrases and texts both get a mark at each edge of a word. So whatever the automaton finds is a
//! whole word where it has to be, and no match needs a second look.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::contiguous::NFA;
use unicode_normalization::char::is_combining_mark;

/// UTF-8 never holds this byte, so a text can't forge an edge.
const EDGE: u8 = 0xff;

pub(crate) struct Matcher(NFA);

impl Matcher {
    /// `None` if the automaton would take gigabytes.
    pub fn new<'a>(phrases: impl Iterator<Item = &'a str>) -> Option<Self> {
        NFA::builder().prefilter(false).build(phrases.map(mark_edges)).ok().map(Self)
    }

    /// The positions, among the phrases, of those in `text`.
    pub fn find(&self, text: &str) -> BTreeSet<usize> {
        let Self(automaton) = self;
        let (mut found, mut visited) = (BTreeSet::new(), HashSet::new());
        let Ok(mut state) = automaton.start_state(Anchored::No) else {
            return found;
        };
        for byte in mark_edges(text) {
            state = automaton.next_state(Anchored::No, state, byte);
            // Hundreds of phrases can end in one state, and a text can return to it at every step.
            if automaton.is_match(state) && visited.insert(state) {
                let matches = 0..automaton.match_len(state);
                found.extend(matches.map(|nth| automaton.match_pattern(state, nth).as_usize()));
            }
        }
        found
    }
}

fn mark_edges(text: &str) -> Vec<u8> {
    let mut marked = Vec::with_capacity(text.len() + 2);
    let mut in_word = false;
    for character in text.chars() {
        if is_in_word(character, in_word) != in_word {
            in_word = !in_word;
            marked.push(EDGE);
        }
        marked.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    marked.extend(in_word.then_some(EDGE));
    marked
}

/// Whether it is part of a word in a script that uses spaces.
fn is_in_word(character: char, follows_word: bool) -> bool {
    if is_unspaced(character) || is_variation_selector(character) {
        return false;
    }
    // An accent belongs to whatever it stands on.
    character.is_alphanumeric() || (follows_word && is_combining_mark(character))
}

/// Unicode counts these as combining marks, but they only choose a glyph, as after an emoji.
fn is_variation_selector(character: char) -> bool {
    matches!(character, '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}')
}

/// Radicals and half-width kana are left out, since normalising replaces those that are letters.
fn is_unspaced(character: char) -> bool {
    matches!(
        character,
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{1000}'..='\u{109F}' | '\u{A9E0}'..='\u{A9FF}' | '\u{AA60}'..='\u{AA7F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{3000}'..='\u{312F}' | '\u{31A0}'..='\u{31FF}' // 々, 〇, kana and Bopomofo
        | '\u{1AFF0}'..='\u{1B16F}' // Rare kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}' // Han
    )
}
