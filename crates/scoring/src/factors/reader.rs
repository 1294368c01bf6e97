use foldhash::HashMap;
use upthread_domain::RelationKind;

use super::{Definition, Supply::Online};
use crate::{Candidate, RerankInput};

pub(super) const FACTORS: &[Definition] = &[
    Definition::new(
        "rank",
        "Its place by score in the whole list, from 1",
        Online(|input, _| each(input, |one| f64::from(one.place) + 1.0)),
    ),
    // `RerankInput::column` works these out, from the strategy's `rankings`.
    Definition::new(
        "rank_by.",
        "Its place among the candidates by the term or factor NAME, from 1 for the highest",
        Online(|_, _| Vec::new()),
    ),
    Definition::new(
        "score",
        "The comment's score, decay included",
        Online(|input, _| each(input, |one| one.scored.score.shown(input.strategy, input.now))),
    ),
    Definition::new(
        "viewer.",
        "Your own number for the reader. 0 if never sent",
        Online(|input, name| vec![input.reader.signals.get(name); input.candidates.len()]),
    ),
    Definition::new(
        "is_own",
        "1 if the reader wrote it",
        Online(|input, _| {
            each(input, |one| one.author().is_some_and(|by| Some(by) == input.reader.key).into())
        }),
    ),
    Definition::new(
        "is_followed",
        "1 if the reader follows its author",
        Online(|input, _| related(input, RelationKind::Follow)),
    ),
    Definition::new(
        "is_contact",
        "1 if its author is a contact of the reader",
        Online(|input, _| related(input, RelationKind::Contact)),
    ),
    Definition::new(
        "same_author_above",
        "Candidates with a better score and the same author",
        Online(same_author_above),
    ),
];

fn each(input: &RerankInput<'_>, value: impl FnMut(&Candidate) -> f64) -> Vec<f64> {
    input.candidates.iter().map(value).collect()
}

fn related(input: &RerankInput<'_>, kind: RelationKind) -> Vec<f64> {
    each(input, |one| one.author().is_some_and(|author| input.reader.has(kind, author)).into())
}

/// Comments with no author are not taken for one person's.
fn same_author_above(input: &RerankInput<'_>, _: &str) -> Vec<f64> {
    let mut counts = HashMap::with_capacity_and_hasher(input.candidates.len(), Default::default());
    each(input, |one| {
        one.author()
            .map_or(0.0, |author| *counts.entry(author).and_modify(|n| *n += 1.0).or_insert(0.0))
    })
}
