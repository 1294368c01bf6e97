//! One topic's comments. They follow from its id, so none has to be kept.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use anyhow::{Context, Result};
use fastrand::Rng;

pub const AUTHORS: u32 = 50_000;
const OLDEST_SECONDS: i64 = 5 * 86_400;
const MOST_LIKES: f64 = 50_000.0;

pub struct Topic {
    pub id: String,
    pub size: usize,
    /// In Unix seconds. Every comment is older.
    pub epoch: i64,
    /// Whether an earlier run may have added likes that this one doesn't know of.
    pub reused: AtomicBool,
    seed: u64,
    author: fn(&mut Rng) -> u32,
    votes: Vec<AtomicU32>,
}

/// A comment as it is loaded.
pub struct Comment {
    pub author: u32,
    pub created: i64,
    pub likes: u32,
    pub dislikes: u32,
}

impl Topic {
    pub fn new(id: String, size: usize, epoch: i64) -> Arc<Self> {
        Self::by(|random| random.u32(..AUTHORS), id, size, epoch)
    }

    /// `author` draws each comment's author.
    pub fn by(author: fn(&mut Rng) -> u32, id: String, size: usize, epoch: i64) -> Arc<Self> {
        let seed = id.bytes().fold(0, |seed, byte| mix(seed, byte.into()));
        let votes = (0..size).map(|_| AtomicU32::new(0)).collect();
        Arc::new(Self { id, size, epoch, reused: AtomicBool::new(false), seed, author, votes })
    }

    pub fn comment(&self, index: usize) -> Comment {
        let mut random = Rng::with_seed(mix(self.seed, index as u64));
        // A Pareto tail: half have no likes, and a few have thousands.
        let likes = ((1.0 - random.f64()).powf(-0.9) - 1.0).min(MOST_LIKES);
        Comment {
            author: (self.author)(&mut random),
            created: self.epoch - random.i64(1..OLDEST_SECONDS),
            likes: likes as u32,
            dislikes: (likes * 0.3 * random.f64()) as u32,
        }
    }

    /// About 80 characters, and like no other text.
    pub fn text(&self, index: usize) -> String {
        let mut random = Rng::with_seed(mix(!self.seed, index as u64));
        let word = |_| String::from_iter((0..random.usize(3..=9)).map(|_| random.lowercase()));
        Vec::from_iter((0..12).map(word)).join(" ") + "."
    }

    pub fn count_like(&self, index: usize) {
        self.votes[index].fetch_add(1, Relaxed);
    }

    /// The comment as loaded, plus the likes that this run has sent.
    pub fn current(&self, index: usize) -> Comment {
        let loaded = self.comment(index);
        Comment { likes: loaded.likes + self.votes[index].load(Relaxed), ..loaded }
    }

    pub fn index_of(&self, comment_id: &str) -> Result<usize> {
        let index = comment_id.strip_prefix('c').and_then(|digits| digits.parse().ok());
        let index = index.filter(|index| *index < self.size);
        index.with_context(|| format!("{} holds no comment {comment_id:?}", self.id))
    }
}

pub fn comment_id(index: usize) -> String {
    format!("c{index:07}")
}

pub fn author_id(author: u32) -> String {
    format!("user{author:05}")
}

/// Gives unrelated numbers for neighbouring inputs.
pub fn mix(seed: u64, value: u64) -> u64 {
    Rng::with_seed(seed ^ value.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}
