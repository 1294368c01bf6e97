//! A whole site's traffic: signed-in readers who open a topic, and sometimes like or post.

use std::sync::Arc;

use fastrand::Rng;

use crate::{
    api::PAGE,
    corpus::Corpus,
    events::unique_id,
    topic::{Topic, author_id},
};

pub const READERS: u32 = 5000;
const COMMENTS_A_TOPIC: usize = 30;
const LIKING: f64 = 0.3;
const POSTING: f64 = 0.03;

/// One page view: a first page with text, its exposure and its view.
pub struct Visit {
    pub topic: String,
    pub reader: String,
    /// The place on the page of the comment that they like.
    pub liked: Option<usize>,
    /// The id and text of the comment that they post.
    pub post: Option<(String, String)>,
}

/// The readers are also the authors, and a few of them have written most.
pub fn corpus(topics: usize, epoch: i64) -> Arc<Corpus> {
    let author = |random: &mut Rng| f64::from(READERS).powf(random.f64()) as u32 - 1;
    let topic = |n| Topic::by(author, format!("topic{n:05}"), COMMENTS_A_TOPIC, epoch);
    Corpus::of((0..topics).map(topic).collect())
}

impl Visit {
    pub fn random(corpus: &Corpus) -> Self {
        let topic = corpus.popular_topic();
        let post = || (unique_id(), topic.text(fastrand::usize(COMMENTS_A_TOPIC..)));
        Self {
            topic: topic.id.clone(),
            reader: author_id(fastrand::u32(..READERS)),
            liked: (fastrand::f64() < LIKING).then(|| fastrand::usize(..PAGE)),
            post: (fastrand::f64() < POSTING).then(post),
        }
    }
}
