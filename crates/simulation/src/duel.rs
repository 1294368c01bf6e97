//! Plays an experiment between two strategies. As on a real site, they share one topic's votes.

use std::sync::Arc;

use upthread_domain::Vote;
use upthread_experiment::team_draft;
use upthread_policy::Strategy;
use upthread_scoring::Scorer;

use crate::{Result, Scenario, ranking::Ranking, trial::comment, world::World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A/B: half the readers see each strategy.
    Split,
    Interleaving,
}

/// What one reader did.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// 0 with interleaving.
    pub arm: usize,
    /// By the side that is credited with them.
    pub likes: [u32; 2],
}

pub(crate) async fn play(
    scorer: &Scorer,
    [control, challenger]: &[Arc<Strategy>; 2],
    method: Method,
    scenario: Scenario,
    seed: u64,
) -> Result<Vec<Outcome>> {
    let world = World::new(scenario, seed)?;
    let mut rankings = [Ranking::new(scorer, control)?, Ranking::new(scorer, challenger)?];
    let (mut unposted, mut outcomes) = ((0..).zip(&world.posts).peekable(), Vec::new());
    for visit in &world.visits {
        while let Some((ordinal, post)) = unposted.next_if(|(_, post)| post.at <= visit.at) {
            let row = comment(ordinal, post)?;
            rankings.iter_mut().for_each(|ranking| ranking.add(row.clone()));
        }
        let arm = usize::from(method == Method::Split && visit.seed % 2 == 1);
        let own = rankings[arm].read(visit.depth, visit.at).await?;
        let page: Vec<_> = match method {
            Method::Split => own.into_iter().map(|ordinal| (ordinal, Some(arm))).collect(),
            Method::Interleaving => {
                let sides = [&own[..], &rankings[1].read(visit.depth, visit.at).await?];
                let picks = team_draft(sides, visit.depth, &visit.seed.to_le_bytes()).into_iter();
                picks
                    .map(|pick| {
                        (sides[pick.side][pick.position], pick.credited.then_some(pick.side))
                    })
                    .collect()
            }
        };
        let mut likes = [0; 2];
        for (ordinal, credited) in page {
            let votes = rankings
                .each_mut()
                .map(|ranking| ranking.show(ordinal, &world.posts[ordinal], visit, scenario));
            if let (Some(side), Vote::Like) = (credited, votes[0]) {
                likes[side] += 1;
            }
        }
        outcomes.push(Outcome { arm, likes });
    }
    Ok(outcomes)
}
