//! Plays an experiment between two strategies. As on a real site, they share one topic's votes.

use std::sync::Arc;

use upthread_domain::Vote;
use upthread_experiment::team_draft;
use upthread_policy::Strategy;
use upthread_scoring::Scorer;

use crate::{Result, Scenario, site::Site, world::World};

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
    let mut site = Site::new(scorer, &[control, challenger], scenario, &world)?;
    let mut outcomes = Vec::new();
    for visit in &world.visits {
        let arm = usize::from(method == Method::Split && visit.seed % 2 == 1);
        let own = site.read(arm, visit, visit.depth).await?;
        let (page, credits): (Vec<_>, Vec<_>) = match method {
            Method::Split => own.into_iter().map(|ordinal| (ordinal, Some(arm))).collect(),
            Method::Interleaving => {
                let sides = [&own[..], &site.read(1, visit, visit.depth).await?];
                let picks = team_draft(sides, visit.depth, &visit.seed.to_le_bytes()).into_iter();
                picks
                    .map(|pick| {
                        (sides[pick.side][pick.position], pick.credited.then_some(pick.side))
                    })
                    .collect()
            }
        };
        let mut likes = [0; 2];
        for credited_vote in credits.into_iter().zip(site.show(arm, visit, &page).await?) {
            if let (Some(side), Vote::Like) = credited_vote {
                likes[side] += 1;
            }
        }
        outcomes.push(Outcome { arm, likes });
    }
    Ok(outcomes)
}
