//! Compares pages with what the benchmark itself has published.

use std::{
    collections::HashSet,
    sync::atomic::Ordering,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, bail, ensure};
use upthread_proto::v1::{ListCommentsRequest, ListCommentsResponse};

use crate::{
    api::Api,
    topic::{Comment, Topic, author_id, comment_id},
};

/// Far longer than any page may lag behind a write.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// The built-in `hot`, for a comment with no replies.
fn hot_score(comment: &Comment, now: f64) -> f64 {
    let support = f64::from(comment.likes) + 1.0;
    let days = (now - comment.created as f64) / 86_400.0;
    support * support / (support + f64::from(comment.dislikes)) * 0.5_f64.powf(days)
}

/// The answer to `request` must come to agree with what is known, and a `fresh` one must at once.
pub async fn settled(
    api: &Api,
    topic: &Topic,
    request: ListCommentsRequest,
) -> Result<ListCommentsResponse> {
    let check = if request.viewer_id.is_empty() { ranking } else { contents };
    // The usual page is read first, because a fresh read may update its cache.
    let (mut usual, start) = (api.full_page(request.clone()).await?, Instant::now());
    while let Err(fault) = check(topic, &usual) {
        ensure!(start.elapsed() < PATIENCE, fault);
        tokio::time::sleep(Duration::from_millis(20)).await;
        usual = api.full_page(request.clone()).await?;
    }
    check(topic, &api.full_page(ListCommentsRequest { fresh: true, ..request.clone() }).await?)?;
    for comment in usual.comments.iter().filter(|_| request.include_text) {
        let text = topic.text(topic.index_of(&comment.comment_id)?);
        ensure!(comment.text == text, "{} has the wrong text", comment.comment_id);
    }
    Ok(usual)
}

/// Each comment's author and counts.
pub fn contents(topic: &Topic, page: &ListCommentsResponse) -> Result<()> {
    let size = page.total_size as usize;
    ensure!(size == topic.size, "{} lists {size} of its {} comments", topic.id, topic.size);
    let reused = topic.reused.load(Ordering::Relaxed);
    for shown in &page.comments {
        let known = topic.current(topic.index_of(&shown.comment_id)?);
        let likes = known.likes;
        ensure!(
            (shown.likes == likes || reused && shown.likes > likes)
                && shown.dislikes == known.dislikes
                && shown.author_id == author_id(known.author),
            "in {}, expected {likes} likes, but got {shown:?}",
            topic.id
        );
    }
    Ok(())
}

/// An anonymous first page: its contents and its order.
pub fn ranking(topic: &Topic, page: &ListCommentsResponse) -> Result<()> {
    contents(topic, page)?;
    match &*page.strategy {
        "best" => best_order(page),
        "hot" => hot_order(topic, page),
        other => bail!("a page was ranked by {other:?}"),
    }
}

/// Its scores depend on what was served when, so they can only be held against each other.
fn best_order(page: &ListCommentsResponse) -> Result<()> {
    let (mut authors, mut lowest) = (HashSet::new(), f64::INFINITY);
    for shown in &page.comments {
        // `rerank` moves tries, disliked comments and an author's further ones.
        let is_proven = shown.likes >= 3 && 2 * shown.dislikes <= shown.likes;
        if authors.insert(&shown.author_id) && is_proven {
            ensure!(shown.score > 0.0 && shown.score <= lowest, "{shown:?} is out of order");
            lowest = shown.score;
        }
    }
    Ok(())
}

/// Each score, their order, and that nothing better was left out.
fn hot_order(topic: &Topic, page: &ListCommentsResponse) -> Result<()> {
    let (now, margin) = (SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64(), 1.0 + 1e-6);
    let (mut listed, mut lowest) = (HashSet::new(), f64::INFINITY);
    for shown in &page.comments {
        let index = topic.index_of(&shown.comment_id)?;
        let score = hot_score(&Comment { likes: shown.likes, ..topic.current(index) }, now);
        // A decayed score depends on the moment at which it was taken.
        ensure!((shown.score / score - 1.0).abs() < 1e-2, "expected {score}, but got {shown:?}");
        ensure!(score <= lowest * margin, "{} is too low in {}", shown.comment_id, topic.id);
        listed.insert(index);
        lowest = score;
    }
    for index in (0..topic.size).filter(|index| !listed.contains(index)) {
        let is_worse = hot_score(&topic.current(index), now) <= lowest * margin;
        ensure!(is_worse, "comment {index} is missing from the first page of {}", topic.id);
    }
    Ok(())
}

/// The first comment's index and likes. More likes keep it on the page, though not always first.
pub fn leader(topic: &Topic, page: &ListCommentsResponse) -> Result<(usize, u32)> {
    let first = page.comments.first().context("an empty page")?;
    Ok((topic.index_of(&first.comment_id)?, first.likes))
}

pub fn likes_shown(page: &ListCommentsResponse, index: usize) -> Result<u32> {
    let id = comment_id(index);
    let shown = page.comments.iter().find(|one| one.comment_id == id);
    Ok(shown.with_context(|| format!("{id} has left the first page"))?.likes)
}
