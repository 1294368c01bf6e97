//! Compares pages with what the benchmark itself has published.

use std::{
    collections::HashSet,
    sync::atomic::Ordering,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, ensure};
use upthread_proto::v1::{ListCommentsRequest, ListCommentsResponse};

use crate::{
    api::Api,
    topic::{Comment, Topic, author_id},
};

/// Far longer than any page may lag behind a write.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// The built-in `best`, for an original comment with no impressions, reports or listed phrases.
pub fn best_score(comment: &Comment) -> f64 {
    let (likes, dislikes) = (f64::from(comment.likes), f64::from(comment.dislikes));
    (likes + 1.0) / (2.0 * (likes + dislikes) + 20.0) * (likes + 10.0) / (likes + 10.0 + dislikes)
}

/// The built-in `hot`, for a comment with no replies.
fn hot_score(comment: &Comment, now: f64) -> f64 {
    let support = f64::from(comment.likes) + 1.0;
    let days = (now - comment.created as f64) / 86_400.0;
    support * support / (support + f64::from(comment.dislikes)) * 0.5_f64.powf(days)
}

/// The answer to `request` must come to agree with a `fresh` one, and that with what is known.
pub async fn settled(
    api: &Api,
    topic: &Topic,
    request: ListCommentsRequest,
) -> Result<ListCommentsResponse> {
    let summary = |page: &ListCommentsResponse| -> Vec<_> {
        page.comments.iter().map(|one| (one.comment_id.clone(), one.likes)).collect()
    };
    // The usual page is read first, because a fresh read may update its cache.
    let mut usual = api.full_page(request.clone()).await?;
    let fresh = api.full_page(ListCommentsRequest { fresh: true, ..request.clone() }).await?;
    let start = Instant::now();
    while summary(&usual) != summary(&fresh) {
        ensure!(start.elapsed() < PATIENCE, "a page of {} differs from a fresh one", topic.id);
        tokio::time::sleep(Duration::from_millis(20)).await;
        usual = api.full_page(request.clone()).await?;
    }
    for page in [&usual, &fresh] {
        let check = if request.viewer_id.is_empty() { ranking } else { contents };
        check(topic, page)?;
    }
    for comment in usual.comments.iter().filter(|_| request.include_text) {
        let text = topic.text(topic.index_of(&comment.comment_id)?);
        ensure!(comment.text == text, "{} has the wrong text", comment.comment_id);
    }
    Ok(usual)
}

/// Each comment's author, counts and score.
pub fn contents(topic: &Topic, page: &ListCommentsResponse) -> Result<()> {
    let (size, score) = (page.total_size as usize, scorer(page)?);
    ensure!(size == topic.size, "{} lists {size} of its {} comments", topic.id, topic.size);
    // A decayed score depends on the moment at which it was taken.
    let tolerance = if page.strategy == "hot" { 1e-2 } else { 1e-6 };
    let reused = topic.reused.load(Ordering::Relaxed);
    for shown in &page.comments {
        let known = topic.current(topic.index_of(&shown.comment_id)?);
        let (likes, expected) = (known.likes, score(&Comment { likes: shown.likes, ..known }));
        ensure!(
            (shown.likes == likes || reused && shown.likes > likes)
                && shown.dislikes == known.dislikes
                && shown.author_id == author_id(known.author)
                && (shown.score / expected - 1.0).abs() < tolerance,
            "in {}, expected {likes} likes and a score of {expected}, but got {shown:?}",
            topic.id
        );
    }
    Ok(())
}

/// An anonymous first page: its contents, its order, and that nothing better was left out.
pub fn ranking(topic: &Topic, page: &ListCommentsResponse) -> Result<()> {
    contents(topic, page)?;
    let (score, mut authors, mut lowest) = (scorer(page)?, HashSet::new(), f64::INFINITY);
    let margin = 1.0 + 1e-6;
    for shown in &page.comments {
        let known = topic.current(topic.index_of(&shown.comment_id)?);
        // `best` moves an author's further comments down.
        if authors.insert(known.author) {
            let this = score(&Comment { likes: shown.likes, ..known });
            ensure!(this <= lowest * margin, "{} is too low in {}", shown.comment_id, topic.id);
            lowest = this;
        }
    }
    for index in 0..topic.size {
        let known = topic.current(index);
        let rightly_absent = authors.contains(&known.author) || score(&known) <= lowest * margin;
        ensure!(rightly_absent, "comment {index} is missing from the first page of {}", topic.id);
    }
    Ok(())
}

/// The first comment's index and likes. More likes keep it first.
pub fn leader(topic: &Topic, page: &ListCommentsResponse) -> Result<(usize, u32)> {
    let first = page.comments.first().context("an empty page")?;
    Ok((topic.index_of(&first.comment_id)?, first.likes))
}

fn scorer(page: &ListCommentsResponse) -> Result<impl Fn(&Comment) -> f64> {
    let (hot, now) = (page.strategy == "hot", SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64());
    ensure!(hot || page.strategy == "best", "a page was ranked by {:?}", page.strategy);
    Ok(move |comment: &Comment| if hot { hot_score(comment, now) } else { best_score(comment) })
}
