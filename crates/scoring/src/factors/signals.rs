use super::Source;

pub(super) const FACTORS: &[Source] = &[Source::row(
    "signal.",
    "Your own number for the comment. 0 if never sent",
    |_, comment, name| comment.signals.get(name),
)];
