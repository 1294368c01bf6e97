use super::Source;

pub(super) const FACTORS: &[Source] = &[
    Source::row("length", "Characters in the text", |_, comment, _| {
        comment.shown_text().length.into()
    }),
    Source::row("links", "Links in the text", |_, comment, _| comment.shown_text().links.into()),
    Source::row("is_duplicate", "1 if an earlier comment has the same text", |_, comment, _| {
        comment.duplicate.into()
    }),
];
