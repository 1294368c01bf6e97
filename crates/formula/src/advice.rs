//! What to tell a person who wrote a name that doesn't exist.

/// Longer names are no slip of the hand, and comparing them takes quadratic time.
const LONGEST_COMPARED: usize = 64;

/// A message such as "unknown key \`scor\`; did you mean \`score\`?", which lists the `known`
/// names when none is close.
pub fn unknown(kind: &str, name: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let advice = match closest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None => format!("expected one of `{}`", known.join("`, `")),
    };
    format!("unknown {kind} `{name}`; {advice}")
}

/// The known name that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let slips = match name.chars().count() {
        ..=4 => 1,
        5..=LONGEST_COMPARED => 2,
        _ => return None,
    };
    let name = name.to_lowercase();
    known
        .map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known))
        .filter(|&(distance, _)| distance <= slips)
        .min()
        .map(|(_, known)| known)
}
