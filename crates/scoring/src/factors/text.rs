use super::Source;

pub(super) const FACTORS: &[Source] = &[
    Source::row("length", |_, comment, _| comment.shown_text().length.into()),
    Source::row("links", |_, comment, _| comment.shown_text().links.into()),
    Source::row("is_duplicate", |_, comment, _| comment.duplicate.into()),
];
