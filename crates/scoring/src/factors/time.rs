use super::Definition;

pub(super) const FACTORS: &[Definition] = &[
    // Any recent date will do at rest, so that `ln(created)` is not refused.
    Definition::row("created", "When it was posted, in Unix seconds", |_, comment, _| {
        comment.created.unix_seconds()
    })
    .at_rest(1.8e9),
    Definition::row(
        "is_undated",
        "1 if it was imported with no time, so that `created` is only the time of the import",
        |_, comment, _| comment.is_undated().into(),
    ),
    Definition::row(
        "age_hours",
        "Hours since it was posted. A half_life is cheaper",
        |batch, comment, _| {
            (batch.as_of - comment.first_visible(&batch.topic)).as_secs_f64() / 3600.0
        },
    )
    .ageing(),
];
