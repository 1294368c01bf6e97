//! Who has replied to a comment, and when. A top-level comment has all the replies of its thread.

use std::collections::HashSet;

use upthread_domain::Comment;

use super::{Definition, Fetch, Supply};
use crate::{Reply, Result};

/// So that at most half a million replies are in memory at once.
const COMMENTS_PER_READ: usize = 500;

pub(super) const FACTORS: &[Definition] = &[
    Definition::new(
        "last_reply",
        "When its latest reply was posted, in Unix seconds. 0 if it has none",
        Supply::Fetched(|fetch| Box::pin(of_replies(fetch, last_reply))),
    ),
    Definition::new(
        "repliers",
        "How many people other than its author have replied",
        Supply::Fetched(|fetch| Box::pin(of_replies(fetch, repliers))),
    ),
    Definition::new(
        "replied_by_topic_author",
        "1 if the topic's author has replied",
        Supply::Fetched(|fetch| Box::pin(replied_by_topic_author(fetch))),
    )
    .of_topic(),
];

fn last_reply(_: &Comment, replies: &[Reply]) -> f64 {
    replies.iter().map(|reply| reply.created.unix_seconds()).fold(0.0, f64::max)
}

/// Guests can't be told apart, so together they count as one person.
fn repliers(comment: &Comment, replies: &[Reply]) -> f64 {
    let authors = replies.iter().map(|reply| &reply.author);
    let others = authors.filter(|author| author.is_none() || **author != comment.author);
    others.collect::<HashSet<_>>().len() as f64
}

async fn of_replies(
    Fetch { scorer, batch, .. }: Fetch<'_>,
    value: fn(&Comment, &[Reply]) -> f64,
) -> Result<Vec<Vec<f64>>> {
    let mut column = vec![0.0; batch.comments.len()];
    let rows: Vec<_> = (0..column.len()).filter(|row| has_replies(&batch.comments[*row])).collect();
    for rows in rows.chunks(COMMENTS_PER_READ) {
        let comments: Vec<_> = rows.iter().map(|row| &batch.comments[*row]).collect();
        let all = scorer.store.latest_replies(&batch.topic.id, &comments).await?;
        for ((row, comment), replies) in rows.iter().zip(comments).zip(all) {
            column[*row] = value(comment, &replies);
        }
    }
    Ok(vec![column])
}

async fn replied_by_topic_author(Fetch { scorer, batch, .. }: Fetch<'_>) -> Result<Vec<Vec<f64>>> {
    let replies = match &batch.topic.author.value {
        Some(author) if batch.comments.iter().any(has_replies) => {
            scorer.store.replies_by(&batch.topic.id, author).await?
        }
        _ => Vec::new(),
    };
    let (threads, parents): (HashSet<_>, HashSet<_>) = replies.into_iter().unzip();
    let value = |comment: &Comment| match comment.parent {
        None => f64::from(threads.contains(&comment.thread)),
        Some(_) => f64::from(parents.contains(&comment.id)),
    };
    Ok(vec![batch.comments.iter().map(value).collect()])
}

fn has_replies(comment: &Comment) -> bool {
    comment.replies > 0 || comment.thread_replies > 0
}
