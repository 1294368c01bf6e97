use super::Definition;

pub(super) const FACTORS: &[Definition] = &[
    Definition::row("length", "Characters in the text, less invisible ones", |_, comment, _| {
        comment.shown_text().visible_length().into()
    }),
    Definition::row("word_count", "Words in the text, less links and emoji", |_, comment, _| {
        comment.shown_text().words.into()
    }),
    Definition::row("links", "Links in the text", |_, comment, _| {
        comment.shown_text().links.into()
    }),
    Definition::row(
        "is_duplicate",
        "1 if an earlier comment has the same text",
        |_, comment, _| comment.duplicate.into(),
    ),
    Definition::row(
        "similarity",
        "From 0 to 1: how close it is to an earlier comment of its topic",
        |_, comment, _| comment.similarity.value(),
    ),
];
