//! The main data set: many topics of skewed sizes, and readers who follow their authors.

use std::{collections::BTreeSet, sync::Arc};

use fastrand::Rng;

use crate::{
    api::PAGE,
    options::Options,
    topic::{AUTHORS, Topic, mix},
};

const FOLLOWS: usize = 200;

pub struct Corpus {
    /// Largest first.
    pub topics: Vec<Arc<Topic>>,
    pub comments: usize,
    /// How many comments precede each topic.
    starts: Vec<usize>,
    /// Running totals of Zipf's weights.
    popularity: Vec<f64>,
}

impl Corpus {
    pub fn skewed(options: &Options, epoch: i64) -> Arc<Self> {
        let (big, others) = (options.scaled(100_000, 1000), options.scaled(10_000, 100) - 1);
        // Every topic fills a page, so that every reply is as large as the ceiling's.
        let spare = (9 * big).saturating_sub(others * PAGE);
        let weight = |rank: usize| 1.0 / (rank + 10) as f64;
        let total: f64 = (0..others).map(weight).sum();
        let mut shares: Vec<_> =
            (0..others).map(|rank| (spare as f64 * weight(rank) / total) as usize).collect();
        let rounded_off = spare.saturating_sub(shares.iter().sum());
        shares.iter_mut().take(rounded_off).for_each(|share| *share += 1);

        let sizes = [big].into_iter().chain(shares.into_iter().map(|share| share + PAGE));
        let topic = |(rank, size)| Topic::new(format!("topic{rank:05}"), size, epoch);
        Self::of(sizes.enumerate().map(topic).collect())
    }

    pub fn of(topics: Vec<Arc<Topic>>) -> Arc<Self> {
        let (mut starts, mut popularity, mut comments, mut weight) = (vec![], vec![], 0, 0.0);
        for (rank, topic) in topics.iter().enumerate() {
            starts.push(comments);
            comments += topic.size;
            weight += 1.0 / (rank + 1) as f64;
            popularity.push(weight);
        }
        Arc::new(Self { topics, comments, starts, popularity })
    }

    pub fn big(&self) -> Arc<Topic> {
        self.topics[0].clone()
    }

    /// Numbers the comments of all topics in one sequence.
    pub fn locate(&self, number: usize) -> (&Topic, usize) {
        let topic = self.starts.partition_point(|start| *start <= number) - 1;
        (&self.topics[topic], number - self.starts[topic])
    }

    pub fn any_comment(&self) -> (&Topic, usize) {
        self.locate(fastrand::usize(..self.comments))
    }

    /// Draws a random topic by Zipf's law, with s = 1.
    pub fn popular_topic(&self) -> &Topic {
        let drawn = fastrand::f64() * self.popularity.last().unwrap_or(&0.0);
        &self.topics[self.popularity.partition_point(|total| *total < drawn)]
    }

    /// Topics of all sizes, the largest among them.
    pub fn sample(&self) -> impl Iterator<Item = &Arc<Topic>> {
        self.topics.iter().step_by(self.topics.len().div_ceil(20))
    }
}

pub fn reader_id(reader: usize) -> String {
    format!("reader{reader:05}")
}

pub fn followed_by(reader: usize) -> BTreeSet<u32> {
    let (mut random, mut authors) = (Rng::with_seed(mix(1, reader as u64)), BTreeSet::new());
    while authors.len() < FOLLOWS {
        authors.insert(random.u32(..AUTHORS));
    }
    authors
}
