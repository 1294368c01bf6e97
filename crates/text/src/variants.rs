//! The ways to read a text in which marks may have been put to break a phrase up.

use std::borrow::Cow;

use crate::characters::{is_mark, is_pictograph, is_unspaced};

/// Between the characters of a Chinese phrase, a longer gap is a pause.
const LONGEST_GAP: usize = 3;

/// A normalised text, and up to three other readings. A phrase counts if any of them holds it.
///
/// The text itself stays, because a phrase may have marks of its own, as `c++` and `doi.org` do.
pub fn variants(normalised: &str) -> Vec<Cow<'_, str>> {
    let mut all = vec![Cow::Borrowed(normalised)];
    let characters: Vec<_> = normalised.chars().collect();
    // "chan!nel", then "check.out.my.channel", then "加 我 微 信".
    let others = [
        replace(&characters, is_noise, None),
        replace(&characters, stands_for_space, Some(' ')),
        join_spread_out(&characters),
    ];
    for other in others.into_iter().flatten() {
        if all.iter().all(|known| *known != other) {
            all.push(other.into());
        }
    }
    all
}

/// Takes a character with those on either side of it.
type Test = fn([char; 3]) -> bool;

fn is_noise([before, character, after]: [char; 3]) -> bool {
    let is_arithmetic = before.is_numeric() && after.is_numeric();
    character == '!' || is_pictograph(character) || ("*~^|".contains(character) && !is_arithmetic)
}

/// A stop or a comma that has a space after it ends a clause, and a phrase must not run across that.
fn stands_for_space(around @ [before, character, after]: [char; 3]) -> bool {
    let joins_words = before.is_alphabetic() && after.is_alphabetic();
    is_noise(around) || ("._-·".contains(character) && joins_words)
}

/// `None` if there is nothing to replace.
fn replace(text: &[char], test: Test, with: Option<char>) -> Option<String> {
    let neighbour = |at: usize| text.get(at).copied().unwrap_or(' ');
    let is_hit = |at: usize| test([neighbour(at.wrapping_sub(1)), text[at], neighbour(at + 1)]);
    (0..text.len()).find(|at| is_hit(*at))?;
    let mut replaced = String::with_capacity(text.len());
    for character in (0..text.len()).filter_map(|at| if is_hit(at) { with } else { Some(text[at]) })
    {
        if character != ' ' || !replaced.ends_with(' ') {
            replaced.push(character);
        }
    }
    Some(replaced)
}

/// Closes the gaps where each character stands alone. One gap between two clauses stays, since
/// Chinese comments often have a space for a comma.
fn join_spread_out(text: &[char]) -> Option<String> {
    let is_letter = |at: usize| text.get(at).is_some_and(|c| c.is_alphanumeric() || is_mark(*c));
    let is_spreadable = |at: usize| is_letter(at) && is_unspaced(text[at]);
    let next_after_gap = |at: usize| {
        let next = (at + 1..=at + 1 + LONGEST_GAP).find(|next| is_letter(*next))?;
        (next > at + 1 && is_spreadable(next)).then_some(next)
    };
    text.iter().find(|character| is_unspaced(**character))?;

    let (mut joined, mut first) = (String::with_capacity(text.len()), 0);
    while first < text.len() {
        let (mut last, mut gaps) = (first, 0);
        while is_spreadable(last)
            && let Some(next) = next_after_gap(last)
        {
            (last, gaps) = (next, gaps + 1);
        }
        let chain = &text[first..=last];
        let is_spread_out = match gaps {
            0 => false,
            // A list such as "金,木,水" is written this way in earnest.
            _ if chain.iter().any(|character| ",、;:?".contains(*character)) => gaps > 2,
            1 => !is_spreadable(first.wrapping_sub(1)) && !is_spreadable(last + 1),
            _ => true,
        };
        joined.extend(
            (first..=last).filter(|at| !is_spread_out || is_letter(*at)).map(|at| text[at]),
        );
        first = last + 1;
    }
    Some(joined)
}
