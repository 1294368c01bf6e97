use super::Source;

pub(super) const FACTORS: &[Source] =
    &[Source::new("signal.", |_, comment, name| comment.signals.get(name))];
