//! Takes HTML tags and Markdown links out of a text.
//!
//! An HTML parser would take `Vec<String>` and `a<b and c>d` for tags. Most comments are not HTML,
//! so only the elements that comments are written with count here.

/// These can stand inside a word.
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins",
    "kbd", "mark", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u",
    "var", "wbr",
];

/// These part the words on either side.
const BLOCKS: &[&str] = &[
    "blockquote",
    "br",
    "center",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "img",
    "li",
    "ol",
    "p",
    "pre",
    "summary",
    "table",
    "tbody",
    "td",
    "th",
    "thead",
    "tr",
    "ul",
];

#[derive(Default)]
pub(crate) struct Parts {
    pub prose: String,
    /// The addresses of links and images, other than those that the prose spells out.
    pub targets: String,
    /// HTML tags and comments, as they were typed.
    pub tags: String,
}

pub(crate) fn split(text: &str) -> Parts {
    let (mut parts, mut rest) = (Parts::default(), text);
    let is_html = text.contains("</");
    // Where the last `[` stands in the prose.
    let mut bracket = None;
    while let Some((before, from)) = rest.find(['<', '[', ']']).map(|at| rest.split_at(at)) {
        parts.prose += before;
        if let Some(tag) = Tag::at(from, is_html) {
            rest = &from[tag.source.len()..];
            parts.tags += tag.source;
            parts.prose.extend(tag.is_block.then_some(' '));
            if let Some(target) = tag.target().filter(|target| !rest.starts_with(target)) {
                parts.targets.extend([target, " "]);
            }
        } else if let Some((start, target)) = bracket.zip(link_target(from)) {
            rest = &from["]()".len() + target.len()..];
            parts.prose.remove(start);
            if parts.prose[start..] != *target {
                parts.targets.extend([target, " "]);
            }
            bracket = None;
        } else {
            if !from.starts_with('<') {
                bracket = from.starts_with('[').then_some(parts.prose.len());
            }
            parts.prose += &from[..1];
            rest = &from[1..];
        }
    }
    parts.prose += rest;
    parts
}

/// The address in `](address)`.
fn link_target(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("](").filter(|rest| rest.starts_with("http"))?;
    let (target, after) =
        rest.split_at(rest.find(|c: char| c.is_whitespace() || ")]".contains(c))?);
    after.starts_with(')').then_some(target)
}

struct Tag<'a> {
    source: &'a str,
    attributes: &'a str,
    is_block: bool,
}

impl<'a> Tag<'a> {
    /// The tag that `text` starts with. `is_html` says that the whole text has a closing tag.
    fn at(text: &'a str, is_html: bool) -> Option<Self> {
        let rest = text.strip_prefix('<')?;
        // Stopping at the next `<` keeps a text full of them from being read over and over.
        let (inside, after) = rest.split_at(rest.find(['<', '>'])?);
        let source = after.starts_with('>').then(|| &text[..inside.len() + 2])?;
        if inside.starts_with("!--") && inside.ends_with("--") {
            return Some(Self { source, attributes: "", is_block: false });
        }
        let inside = inside.trim_matches('/');
        let (name, attributes) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
        let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let is_block = is_among(BLOCKS);
        let is_plausible = is_html
            || attributes.trim().is_empty()
            || attributes.contains("=\"")
            || attributes.contains("='");
        let tag = Self { source, attributes, is_block };
        ((is_block || is_among(INLINE)) && (is_plausible || tag.target().is_some())).then_some(tag)
    }

    fn target(&self) -> Option<&'a str> {
        self.attributes.split_whitespace().find_map(|attribute| {
            let (name, value) = attribute.split_once('=')?;
            let is_address = ["href", "src"].iter().any(|known| known.eq_ignore_ascii_case(name));
            is_address.then(|| value.trim_matches(['"', '\'']))
        })
    }
}
