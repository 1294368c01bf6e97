use super::Definition;

pub(super) const FACTORS: &[Definition] = &[Definition::row(
    "signal.",
    "Your own number for the comment. 0 if never sent",
    |_, comment, name| comment.signals.get(name),
)];
