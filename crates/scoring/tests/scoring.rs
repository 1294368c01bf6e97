//! Formulas over rows that are handed over directly.
#![cfg(test)]

use std::{sync::Arc, time::Duration};

use upthread_domain::{
    Comment, CommentId, Fact, Ordinal, RelationKind, Status, Time, Topic, TopicId, User, UserId,
};
use upthread_policy::{Policy, PolicyFiles, Strategy};
use upthread_scoring::{
    Batch, Candidate, FactorStore, FetchError, NoStore, Reader, RerankInput, Scorer, ScoringError,
    vocabulary,
};

const DAY: Duration = Duration::from_secs(86_400);

fn strategy(file: &str) -> Arc<Strategy> {
    let files = [("traffic.toml", "default = 's'"), ("strategies/s.toml", file)];
    let files: PolicyFiles =
        files.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect();
    Policy::compile(&files, &vocabulary()).unwrap().strategy("s").unwrap().clone()
}

/// Posted at the start of 1970 by these authors, with these likes, and scored two days later.
fn batch(comments: &[(&str, u32)]) -> Batch {
    let comment = |(ordinal, &(author, likes)): (u32, &(&str, u32))| {
        let mut comment = Comment::unknown(CommentId::new(author).unwrap(), Ordinal(ordinal));
        (comment.posted, comment.created) = (Time(0), Time(0));
        (comment.author, comment.votes.held.likes) = (UserId::optional(author).unwrap(), likes);
        comment
    };
    let topic = Arc::new(Topic::unknown(TopicId::new("t").unwrap()));
    Batch { topic, comments: (0..).zip(comments).map(comment).collect(), as_of: Time(0) + 2 * DAY }
}

async fn scores(scorer: &Scorer, batch: Batch, file: &str) -> Result<Vec<f64>, ScoringError> {
    let (strategy, now) = (strategy(file), batch.as_of);
    let scored = scorer.score(batch, &strategy).await?;
    Ok(scored.iter().map(|one| one.score.shown(&strategy, now)).collect())
}

#[tokio::test]
async fn a_score_fades_and_a_placeholder_has_no_likes() {
    let mut batch = batch(&[("ann", 8), ("bo", 8)]);
    batch.comments[1].status = Fact { value: Some(Status::Deleted), at: Time(1) };
    let file = "score = 'likes + age_hours'\nhalf_life = '1d'";
    assert_eq!(scores(&Scorer::new(NoStore), batch, file).await.unwrap(), [14.0, 12.0]);
}

struct Unreachable;

#[async_trait::async_trait]
impl FactorStore for Unreachable {
    async fn users(&self, _: &[UserId]) -> Result<Vec<User>, FetchError> {
        Err("out of reach".into())
    }
}

#[tokio::test]
async fn only_what_a_formula_reads_is_fetched_and_a_failure_is_no_score() {
    let (scorer, batch) = (Scorer::new(Unreachable), || batch(&[("ann", 3)]));
    assert_eq!(scores(&scorer, batch(), "score = 'likes'").await.unwrap(), [3.0]);
    let failure = scores(&scorer, batch(), "score = 'author.karma'").await;
    assert!(matches!(failure, Err(ScoringError::Fetch(_))));
}

#[tokio::test]
async fn rerank_lifts_a_followed_author_keeps_ties_in_order_and_puts_nan_last() {
    let strategy = strategy("score = 'likes'\nrerank = 'is_followed + 0 / (likes - 9)'");
    let (scorer, key) = (Scorer::new(NoStore), |user| UserId::new(user).unwrap().key());
    let batch = batch(&[("ann", 9), ("bo", 5), ("cy", 3), ("dee", 1)]);
    let scored = scorer.score(batch, &strategy).await.unwrap().into_iter().zip(0..);
    let candidates: Vec<_> =
        scored.map(|(one, place)| Candidate::new(Arc::new(one), place, false)).collect();
    let reader = Reader::new(key("eli"), Default::default(), &[(RelationKind::Follow, key("dee"))]);
    let input =
        RerankInput { strategy: &strategy, reader: &reader, candidates: &candidates, now: Time(0) };
    assert_eq!(scorer.rerank(&input, 4).await.unwrap().order, [3, 1, 2, 0]);
}

#[test]
fn the_docs_list_every_factor() {
    let docs = [
        include_str!("../../../docs/formulas.md"),
        include_str!("../../../docs/personalisation.md"),
    ];
    let rows = docs.into_iter().flat_map(str::lines);
    let first_cells: String =
        rows.filter_map(|row| row.strip_prefix('|')?.split('|').next()).collect();
    for factor in vocabulary() {
        let member = if factor.name.ends_with('.') { "NAME" } else { "" };
        assert!(first_cells.contains(&format!("`{}{member}`", factor.name)), "{factor:?}");
    }
}
