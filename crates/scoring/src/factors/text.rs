use super::Definition;

pub(super) const FACTORS: &[Definition] = &[
    Definition::row("length", "Characters in the text", |_, comment, _| {
        comment.shown_text().length.into()
    }),
    Definition::row("links", "Links in the text", |_, comment, _| {
        comment.shown_text().links.into()
    }),
    Definition::row(
        "is_duplicate",
        "1 if an earlier comment has the same text",
        |_, comment, _| comment.duplicate.into(),
    ),
];
