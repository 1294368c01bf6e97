//! Plays one seed's comments and readers against one strategy.

use upthread_policy::{Policy, PolicyFiles, Strategy};
use upthread_scoring::Scorer;

use crate::{
    Result, Scenario, Value,
    site::Site,
    world::{Visit, World},
};

const VICTIMS: usize = 3;

/// How one seed went.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// Of the all-knowing order's value.
    pub share: f64,
    pub damage: Option<Damage>,
}

/// What an attack achieved. Places count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The lowest place that one of the best three held after it.
    pub victim_place: usize,
    /// The highest place that the junk held after it, or at any later time.
    pub junk_place: usize,
}

pub(crate) async fn run(
    scorer: &Scorer,
    strategy: &Strategy,
    scenario: Scenario,
    seed: u64,
) -> Result<Trial> {
    let world = World::new(scenario, seed)?;
    let mut site = Site::new(scorer, &[strategy], scenario, &world)?;
    let (before, after) =
        world.visits.split_at(if scenario.moved { world.visits.len() / 2 } else { 0 });
    if let Some(last) = before.last() {
        let policy = policy_of("score = 'likes - dislikes'")?;
        let mut old_site = Site::new(scorer, &[policy.default_for("")], scenario, &world)?;
        for visit in before {
            let seen = old_site.read(0, visit, visit.depth).await?;
            old_site.show(0, visit, &seen).await?;
        }
        site.import(&old_site.tables, last)?;
    }
    play(&mut site, &world, after).await
}

async fn play(site: &mut Site<'_>, world: &World, visits: &[Visit]) -> Result<Trial> {
    let (mut value, mut damage) = (Value::default(), None);
    for visit in visits {
        if let Some(junk) =
            world.junk.filter(|junk| damage.is_none() && *junk < world.posted_by(visit))
        {
            damage = Some(attack(site, visit, junk).await?);
        }
        let seen = site.read(0, visit, visit.depth).await?;
        if let Some(damage) = &mut damage
            && let Some(at) = seen.iter().position(|ordinal| Some(*ordinal) == world.junk)
        {
            damage.junk_place = damage.junk_place.min(at + 1);
        }
        value.add(world, visit, &seen);
        site.show(0, visit, &seen).await?;
    }
    Ok(Trial { share: value.share(), damage })
}

async fn attack(site: &mut Site<'_>, visit: &Visit, junk: usize) -> Result<Damage> {
    let mut victims = site.read(0, visit, VICTIMS + 1).await?;
    victims.retain(|ordinal| *ordinal != junk);
    victims.truncate(VICTIMS);
    site.attack(visit, junk, &victims).await?;

    let order = site.read(0, visit, site.tables.rows.len()).await?;
    let place = |ordinal: &usize| 1 + order.iter().take_while(|other| *other != ordinal).count();
    Ok(Damage {
        victim_place: victims.iter().map(place).max().unwrap_or(1),
        junk_place: place(&junk),
    })
}

fn policy_of(strategy: &str) -> Result<Policy> {
    let files = [("traffic.toml", "default = 'only'"), ("strategies/only.toml", strategy)];
    let files: PolicyFiles =
        files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
    Ok(Policy::compile(&files, &upthread_scoring::vocabulary())?)
}

#[cfg(test)]
mod tests {
    use upthread_scoring::NoStore;

    use super::*;

    #[tokio::test]
    async fn a_strategy_that_is_told_the_probabilities_gets_a_share_of_one() {
        let scenario = Scenario { comments: 250, readers: 500, herding: true, ..Scenario::DEFAULT };
        let mut world = World::new(scenario, 1).unwrap();
        // The later a comment, the better.
        (0..).zip(&mut world.posts).for_each(|(n, post)| post.like = f64::from(n) / 1000.0);
        let scorer = Scorer::new(NoStore);
        let mut shares = Vec::new();
        for strategy in ["score = 'created'\nrerank = '-rank'", "score = '-created'"] {
            let policy = policy_of(strategy).unwrap();
            let mut site = Site::new(&scorer, &[policy.default_for("")], scenario, &world).unwrap();
            shares.push(play(&mut site, &world, &world.visits).await.unwrap().share);
        }
        assert!(shares[0] == 1.0 && shares[1] < 0.5, "{shares:?}");
    }
}
