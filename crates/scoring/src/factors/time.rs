use upthread_formula::Factor;

use super::Source;

pub(super) const FACTORS: &[Source] = &[
    Source {
        // Any recent date will do, so that `ln(created)` is not refused.
        factor: Factor { name: "created", at_rest: 1.8e9, ages: false },
        of_topic: false,
        value: |_, comment, _| comment.created.unix_seconds(),
    },
    Source {
        factor: Factor { name: "age_hours", at_rest: 0.0, ages: true },
        of_topic: false,
        value: |batch, comment, _| (batch.as_of - comment.created).as_secs_f64() / 3600.0,
    },
];
