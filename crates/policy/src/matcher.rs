//! Finds which of many phrases occur in a text, in one pass.
//!
//! Phrases and texts both get a mark at each edge of a word. So whatever the automaton finds is a
//! whole word where it has to be, and no match needs a second look.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::contiguous::NFA;
use upthread_text::is_in_word;

/// UTF-8 never holds this byte, so a text can't forge an edge.
const EDGE: u8 = 0xff;

/// Automata, each with the position of its first phrase. One holds any but a monstrous list.
pub(crate) struct Matcher(Vec<(usize, NFA)>);

impl Matcher {
    pub fn new(phrases: &[&str]) -> Self {
        let (mut automata, mut parts) = (Vec::new(), vec![(0, phrases)]);
        while let Some((first, part)) = parts.pop() {
            match NFA::builder().prefilter(false).build(part.iter().copied().map(mark_edges)) {
                Ok(automaton) => automata.push((first, automaton)),
                // It has more states than can be numbered. One phrase is too short for that.
                Err(_) if part.len() > 1 => {
                    let (left, right) = part.split_at(part.len() / 2);
                    parts.extend([(first, left), (first + left.len(), right)]);
                }
                Err(_) => {}
            }
        }
        Self(automata)
    }

    /// The positions, among the phrases, of those in `text`.
    pub fn find(&self, text: &str) -> Vec<usize> {
        let marked = mark_edges(text);
        let mut found = Vec::new();
        for (first, automaton) in &self.0 {
            found.extend(search(automaton, &marked).into_iter().map(|position| first + position));
        }
        found
    }
}

fn search(automaton: &NFA, marked: &[u8]) -> BTreeSet<usize> {
    let (mut found, mut visited) = (BTreeSet::new(), HashSet::new());
    let Ok(mut state) = automaton.start_state(Anchored::No) else {
        return found;
    };
    for &byte in marked {
        state = automaton.next_state(Anchored::No, state, byte);
        // Hundreds of phrases can end in one state, and a text can return to it at every step.
        if automaton.is_match(state) && visited.insert(state) {
            let matches = 0..automaton.match_len(state);
            found.extend(matches.map(|nth| automaton.match_pattern(state, nth).as_usize()));
        }
    }
    found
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
