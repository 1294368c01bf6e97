//! Measures what readers saw against what an all-knowing order would have shown them.

use crate::world::{Visit, World};

#[derive(Default)]
pub struct Value {
    /// The like-probabilities of what has been posted, highest first.
    all_knowing: Vec<f64>,
    delivered: f64,
    possible: f64,
}

impl Value {
    /// Visits must come in order of time. `seen` holds ordinals.
    pub fn add(&mut self, world: &World, visit: &Visit, seen: &[usize]) {
        for post in world.posts.iter().take(world.posted_by(visit)).skip(self.all_knowing.len()) {
            let place = self.all_knowing.partition_point(|like| *like > post.like);
            self.all_knowing.insert(place, post.like);
        }
        self.delivered += seen.iter().map(|ordinal| world.posts[*ordinal].like).sum::<f64>();
        self.possible += self.all_knowing.iter().take(visit.depth).sum::<f64>();
    }

    /// If every reader came before the first comment, no order could have done better.
    pub fn share(&self) -> f64 {
        if self.possible > 0.0 { self.delivered / self.possible } else { 1.0 }
    }
}
