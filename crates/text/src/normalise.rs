//! The form in which texts are compared.

use caseless::Caseless;
use html_escape::decode_html_entities;
use unicode_normalization::UnicodeNormalization;

use crate::{characters::is_invisible, chinese::simplify, emphasis, look_alikes, markup};

/// A text as a reader sees it, case folded and single-spaced.
///
/// A second line holds the targets of its links, and a third its HTML tags, if it has any. A site
/// that shows tags as they were typed shows what is inside them too, so word lists must find that.
pub fn normalise(text: &str) -> String {
    let markup::Parts { prose, targets, tags } = markup::split(text);
    let prose = look_alikes::fold(emphasis::strip(plain(&prose)));
    let lines = [prose, plain(&targets), plain(&tags)].map(|part| {
        let folded = fold_case(&part);
        if folded.is_ascii() { folded } else { folded.chars().map(simplify).collect() }
    });
    let mut normalised = lines.join("\n");
    normalised.truncate(normalised.trim_end().len());
    normalised
}

/// A word list's phrase, to be found in what [`normalise`] gives. Empty if it is all invisible.
pub fn normalise_phrase(phrase: &str) -> String {
    normalise(phrase).lines().find(|line| !line.is_empty()).unwrap_or_default().to_owned()
}

/// The first line of what [`normalise`] gives.
pub(crate) fn prose(normalised: &str) -> &str {
    normalised.lines().next().unwrap_or_default()
}

/// The first two lines of what [`normalise`] gives.
pub(crate) fn shown(normalised: &str) -> &str {
    let end = normalised.match_indices('\n').nth(1).map_or(normalised.len(), |(at, _)| at);
    normalised[..end].trim()
}

/// NFKC, case folded and single-spaced, and no more.
pub fn fold_case(text: &str) -> String {
    let folded: String = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().default_case_fold().nfkc().collect()
    };
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The characters of a text that a reader can't see. That is all of them if it shows nothing.
pub fn count_invisible(text: &str, normalised: &str) -> usize {
    let is_blank = shown(normalised).is_empty();
    text.chars().filter(|character| is_blank || is_invisible(*character)).count()
}

/// Decodes entities, drops what can't be seen, and gives each quote and dash one spelling.
fn plain(text: &str) -> String {
    let text = decode_html_entities(text);
    let characters = text.chars().filter_map(|character| match character {
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '′' | '´' => Some('\''),
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' | '「' | '」' | '『' | '』' => {
            Some('"')
        }
        '\u{2010}'..='\u{2015}' | '−' => Some('-'),
        // The blank Braille cell and the Hangul fillers are drawn as gaps.
        '\u{2800}' | '\u{3164}' | '\u{FFA0}' => Some(' '),
        // These underline a letter or strike it through.
        '\u{0332}'..='\u{0337}' => None,
        _ if character.is_whitespace() => Some(' '),
        _ if character.is_control() || is_invisible(character) => None,
        _ => Some(character),
    });
    if text.is_ascii() { characters.collect() } else { characters.nfkc().collect() }
}
