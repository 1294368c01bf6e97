use super::Source;

pub(super) const FACTORS: &[Source] =
    &[Source::row("signal.", |_, comment, name| comment.signals.get(name))];
