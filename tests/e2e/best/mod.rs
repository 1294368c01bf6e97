//! The built-in order: with no exposures, after an import, and under attack.

mod expected_likes;
mod readers;
mod suspects;
mod tries;

use crate::harness::*;

/// The factor's value for a comment, once the likes so far have had their effect.
async fn factor(site: &Site, comment: &str, name: &str) -> f64 {
    site.counts_are_merged().await;
    site.explain(comment, "", "best").await.factors[name]
}

async fn first_page(site: &Site) -> Vec<String> {
    site.page(request("best")).await.comments.into_iter().map(|one| one.comment_id).collect()
}

fn likes(comment: &str, prefix: &str, count: u32) -> impl Iterator<Item = v1::Event> {
    (0..count).map(move |n| like(comment, &format!("{prefix}{n}")))
}

fn seen_by(reader: &str, comments: &[&str]) -> v1::Event {
    let comments = comments
        .iter()
        .map(|id| v1::RankedComment { comment_id: id.to_string(), ..Default::default() });
    seen(reader, &v1::ListCommentsResponse { comments: comments.collect(), ..Default::default() })
}
