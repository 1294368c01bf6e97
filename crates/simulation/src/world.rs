//! The model of comments and readers: all that a seed decides, whatever the strategy.

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Beta, Exp1};
use upthread_domain::{Tally, Time, Vote};

use crate::{Result, Scenario};

/// When the topic is published. Any recent date will do.
pub(crate) const START: Time = Time(1_800_000_000 * 1_000_000_000);

const MEAN_HOURS_TO_POST: f64 = 6.0;
const MEAN_HOURS_TO_VISIT: f64 = 10.0;
const HERDING_GAIN: f64 = 1.3;

/// Named, because the algorithm behind `rand`'s default generators may change.
pub(crate) type Random = Xoshiro256PlusPlus;

pub struct World {
    /// In order of time. A post's place here is its comment's ordinal.
    pub posts: Vec<Post>,
    /// In order of time.
    pub visits: Vec<Visit>,
    /// The ordinal of the attackers' comment. They strike as soon as it is posted.
    pub(crate) junk: Option<usize>,
}

/// A comment, with the probabilities that a reader who sees it votes on it.
pub struct Post {
    pub at: Time,
    pub like: f64,
    dislike: f64,
}

pub struct Visit {
    pub at: Time,
    /// How many comments the reader gets through, if there are that many.
    pub depth: usize,
    pub(crate) seed: u64,
    pub sends_exposure: bool,
    pub(crate) is_newcomer: bool,
}

impl World {
    pub fn new(scenario: Scenario, seed: u64) -> Result<Self> {
        let mut random = Random::seed_from_u64(seed);
        let (likes, dislikes) = (Beta::new(1.2, 28.0)?, Beta::new(1.2, 150.0)?);
        let scaled = |probability: f64| (probability * scenario.like_scale).min(1.0);

        let post = |_| Post {
            at: arrival(&mut random, MEAN_HOURS_TO_POST),
            like: scaled(random.sample(likes)),
            dislike: scaled(random.sample(dislikes)),
        };
        let mut posts: Vec<_> = (0..scenario.comments).map(post).collect();
        posts.sort_by_key(|post| post.at);

        let reach: Vec<_> = (1..=scenario.comments).map(|k| reach(k, scenario.drop_off)).collect();
        let visit = |_| {
            let impatience: f64 = random.random();
            let (at, seed) = (arrival(&mut random, MEAN_HOURS_TO_VISIT), random.random());
            // Drawn apart, so that these settings change no reader's time, depth or luck.
            let mut traits = Random::seed_from_u64(seed);
            Visit {
                at,
                depth: reach.partition_point(|reach| impatience < *reach),
                seed,
                sends_exposure: traits.random::<f64>() < scenario.exposure_share,
                is_newcomer: traits.random::<f64>() < scenario.newcomers,
            }
        };
        let mut visits: Vec<_> = (0..scenario.readers).map(visit).collect();
        visits.sort_by_key(|visit| visit.at);

        let junk = visits.get(visits.len() / 2).filter(|_| scenario.attack).map(|visit| {
            let ordinal = posts.partition_point(|post| post.at <= visit.at);
            posts.insert(ordinal, Post { at: visit.at, like: 0.0, dislike: 0.0 });
            ordinal
        });
        Ok(Self { posts, visits, junk })
    }

    /// How many comments there are when the reader comes.
    pub fn posted_by(&self, visit: &Visit) -> usize {
        self.posts.partition_point(|post| post.at <= visit.at)
    }
}

impl Visit {
    /// The reader's vote on a comment that has these votes so far. Its luck depends only on the
    /// reader and the comment, so two strategies differ by their orders and not by their draws.
    pub fn vote(&self, post: &Post, votes: Tally, herding: bool) -> Vote {
        let luck: f64 = Random::seed_from_u64(self.seed ^ post.at.0.unsigned_abs()).random();
        let gain = if herding && votes.likes > votes.dislikes { HERDING_GAIN } else { 1.0 };
        if luck < post.like * gain {
            Vote::Like
        } else if luck >= 1.0 - post.dislike {
            Vote::Dislike
        } else {
            Vote::None
        }
    }
}

fn arrival(random: &mut Random, mean_hours: f64) -> Time {
    let seconds = random.sample::<f64, _>(Exp1) * mean_hours * 3600.0;
    START + Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// The probability that a reader gets to this position, counted from 1.
fn reach(position: u32, drop_off: f64) -> f64 {
    let position = f64::from(position);
    position.powf(-drop_off) * 0.98_f64.powf(position - 1.0)
}
