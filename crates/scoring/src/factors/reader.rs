use foldhash::HashMap;
use upthread_domain::Tie;

use super::{Source, Supply::Online};
use crate::{Contender, Round};

pub(super) const FACTORS: &[Source] = &[
    Source::new(
        "rank",
        "Its place by score in the whole list, from 1",
        Online(|round, _| each(round, |one| f64::from(one.place) + 1.0)),
    ),
    Source::new(
        "score",
        "The comment's score, decay included",
        Online(|round, _| each(round, |one| one.candidate.score.shown(round.strategy, round.now))),
    ),
    Source::new(
        "viewer.",
        "Your own number for the reader. 0 if never sent",
        Online(|round, name| vec![round.reader.signals.get(name); round.contenders.len()]),
    ),
    Source::new(
        "is_own",
        "1 if the reader wrote it",
        Online(|round, _| {
            each(round, |one| one.author().is_some_and(|by| Some(by) == round.reader.key).into())
        }),
    ),
    Source::new(
        "is_followed",
        "1 if the reader follows its author",
        Online(|round, _| tied(round, Tie::Follow)),
    ),
    Source::new(
        "is_contact",
        "1 if its author is a contact of the reader",
        Online(|round, _| tied(round, Tie::Contact)),
    ),
    Source::new(
        "same_author_above",
        "Candidates with a better score and the same author",
        Online(same_author_above),
    ),
];

fn each(round: &Round<'_>, value: impl FnMut(&Contender) -> f64) -> Vec<f64> {
    round.contenders.iter().map(value).collect()
}

fn tied(round: &Round<'_>, tie: Tie) -> Vec<f64> {
    each(round, |one| one.author().is_some_and(|author| round.reader.has(tie, author)).into())
}

/// Comments with no author are not taken for one person's.
fn same_author_above(round: &Round<'_>, _: &str) -> Vec<f64> {
    let mut counts = HashMap::with_capacity_and_hasher(round.contenders.len(), Default::default());
    each(round, |one| {
        one.author()
            .map_or(0.0, |author| *counts.entry(author).and_modify(|n| *n += 1.0).or_insert(0.0))
    })
}
