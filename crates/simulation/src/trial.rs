//! Plays one seed's comments and readers against one strategy.

use upthread_domain::{Comment, CommentId, Ordinal, UserId};
use upthread_policy::Strategy;
use upthread_scoring::Scorer;

use crate::{
    Result, Scenario,
    ranking::Ranking,
    world::{Post, World},
};

/// The strategy's share of the all-knowing order's value.
pub(crate) async fn run(
    scorer: &Scorer,
    strategy: &Strategy,
    scenario: Scenario,
    seed: u64,
) -> Result<f64> {
    play(scorer, strategy, scenario, &World::new(scenario, seed)?, comment).await
}

async fn play(
    scorer: &Scorer,
    strategy: &Strategy,
    scenario: Scenario,
    world: &World,
    row_of: impl Fn(u32, &Post) -> Result<Comment>,
) -> Result<f64> {
    let mut ranking = Ranking::new(scorer, strategy)?;
    let mut unposted = (0..).zip(&world.posts).peekable();
    // The like-probabilities of what has been posted, highest first.
    let mut all_knowing: Vec<f64> = Vec::new();
    let (mut delivered, mut possible) = (0.0, 0.0);

    for visit in &world.visits {
        while let Some((ordinal, post)) = unposted.next_if(|(_, post)| post.at <= visit.at) {
            ranking.add(row_of(ordinal, post)?);
            all_knowing.insert(all_knowing.partition_point(|like| *like > post.like), post.like);
        }
        let seen = ranking.read(visit.depth, visit.at).await?;
        delivered += seen.iter().map(|ordinal| world.posts[*ordinal].like).sum::<f64>();
        possible += all_knowing.iter().take(visit.depth).sum::<f64>();

        for ordinal in seen {
            ranking.show(ordinal, &world.posts[ordinal], visit, scenario);
        }
    }
    // If every reader came before the first comment, no order could have done better.
    Ok(if possible > 0.0 { delivered / possible } else { 1.0 })
}

/// A visible top-level comment with no text, by an author of its own.
pub(crate) fn comment(ordinal: u32, post: &Post) -> Result<Comment> {
    Ok(Comment {
        posted: post.at,
        created: post.at,
        author: Some(UserId::new(&format!("u{ordinal}"))?),
        ..Comment::unknown(CommentId::new(&format!("c{ordinal}"))?, Ordinal(ordinal))
    })
}

#[cfg(test)]
mod tests {
    use upthread_policy::{Policy, PolicyFiles};
    use upthread_scoring::NoStore;

    use super::*;

    #[tokio::test]
    async fn a_strategy_that_is_told_the_probabilities_gets_a_share_of_one() {
        let files = [
            ("traffic.toml", "default = 'told'"),
            ("strategies/told.toml", "score = 'reports'\nrerank = '-rank'"),
        ];
        let files: PolicyFiles =
            files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
        let policy = Policy::compile(&files, &upthread_scoring::vocabulary()).unwrap();
        let scorer = Scorer::new(NoStore);

        let scenario = Scenario {
            comments: 250,
            readers: 500,
            herding: true,
            like_scale: 1.0,
            exposures: true,
        };
        // Simulated readers never report, so that count is free to carry the secret.
        let telling = |ordinal, post: &Post| {
            Ok(Comment { reports: (post.like * 1e9) as u32, ..comment(ordinal, post)? })
        };
        let world = World::new(scenario, 1).unwrap();
        let share = play(&scorer, policy.default_for(""), scenario, &world, telling).await;
        assert_eq!(share.unwrap(), 1.0);
    }
}
