use std::collections::HashSet;

use upthread_domain::{Comment, Vote};

use super::{Definition, Fetch, Supply};
use crate::Result;

pub(super) const FACTORS: &[Definition] = &[
    Definition::row(
        "topic.",
        "Your own number for its topic. 0 if never sent",
        |batch, _, name| batch.topic.signals.get(name),
    )
    .of_topic(),
    Definition::row("by_topic_author", "1 if the topic's author wrote it", |batch, comment, _| {
        let author = comment.shown_author();
        (author.is_some() && author == batch.topic.author.value.as_ref()).into()
    })
    .of_topic(),
    Definition::new(
        "liked_by_topic_author",
        "1 if the topic's author likes it",
        Supply::Fetched(|fetch| Box::pin(liked(fetch))),
    )
    .of_topic(),
];

async fn liked(Fetch { scorer, batch, .. }: Fetch<'_>) -> Result<Vec<Vec<f64>>> {
    let key = |comment: &Comment| {
        let author = batch.topic.author.value.as_ref().filter(|_| comment.ranked_likes() > 0)?;
        Some((batch.topic.id.clone(), Some(comment.id.clone()), author.clone()))
    };
    let keys: Vec<_> = batch.comments.iter().filter_map(key).collect();
    let ballots = scorer.store.ballots(&keys).await?;
    let likes = ballots.iter().filter(|(_, ballot)| {
        ballot.vote.value == Vote::Like && (!ballot.void || scorer.is_for_topic_author)
    });
    let liked: HashSet<_> = likes.flat_map(|((_, comment, _), _)| comment).collect();
    Ok(vec![batch.comments.iter().map(|comment| liked.contains(&comment.id).into()).collect()])
}
