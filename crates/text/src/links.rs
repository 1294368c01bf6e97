//! Where links start and end.

use crate::normalise::shown;

const STARTS: [&str; 3] = ["http://", "https://", "www."];

/// The longest name that DNS allows. It bounds how far ahead each word has to look.
const LONGEST_HOST: usize = 253;

/// Counts where links start, since Chinese puts no space after one to show where it ends.
pub fn count_links(normalised: &str) -> usize {
    let text = shown(normalised);
    let is_link = |(at, start): &(usize, &str)| {
        let continues = text[..*at].ends_with(|c: char| c == '/' || c.is_ascii_alphanumeric());
        text[at + start.len()..].starts_with(char::is_alphanumeric)
            && !(*start == "www." && continues)
    };
    STARTS.iter().flat_map(|start| text.match_indices(*start)).filter(is_link).count()
}

/// The bytes of the link that `text` starts with. That may be a bare one, such as `b23.tv/x`.
pub(crate) fn link_length(text: &str) -> Option<usize> {
    let is_link = STARTS.iter().any(|start| text.starts_with(start)) || has_host_and_path(text);
    is_link.then(|| text.find(|c: char| !c.is_ascii_graphic()).unwrap_or(text.len()))
}

fn has_host_and_path(text: &str) -> bool {
    let is_in_host = |byte: &u8| byte.is_ascii_alphanumeric() || b".-".contains(byte);
    let (host, rest) =
        text.split_at(text.bytes().take(LONGEST_HOST).take_while(is_in_host).count());
    rest.starts_with('/')
        && host.rsplit_once('.').is_some_and(|(name, ending)| {
            name.ends_with(char::is_alphanumeric)
                && ending.len() > 1
                && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
}
