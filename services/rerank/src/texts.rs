use std::sync::Arc;

use foldhash::HashMap;
use moka::future::Cache;
use upthread_domain::{Comment, CommentId, TextHash, TopicId};
use upthread_scoring::Result;
use upthread_store::Store;

use crate::recent::IDLE_LIFE;

const BUDGET_BYTES: u64 = 16 << 20;

/// The texts of comments that were served lately. An edit changes the key, so none is ever stale.
pub(crate) struct Texts {
    store: Store,
    cache: Cache<(TopicId, CommentId, TextHash), Arc<str>>,
}

impl Texts {
    pub fn new(store: Store) -> Self {
        let weigh = |(topic, id, _): &(TopicId, CommentId, _), text: &Arc<str>| {
            (300 + topic.as_str().len() + id.as_str().len() + text.len()) as u32
        };
        let cache = Cache::builder().max_capacity(BUDGET_BYTES).weigher(weigh);
        Self { store, cache: cache.time_to_idle(IDLE_LIFE).build() }
    }

    pub async fn of(
        &self,
        topic: &TopicId,
        comments: &[&Comment],
    ) -> Result<HashMap<CommentId, Arc<str>>> {
        let (mut texts, mut missing) = (HashMap::default(), Vec::new());
        for comment in comments.iter().filter(|comment| comment.text.value.length > 0) {
            match self
                .cache
                .get(&(topic.clone(), comment.id.clone(), comment.text.value.hash))
                .await
            {
                Some(text) => _ = texts.insert(comment.id.clone(), text),
                None => missing.push(comment.id.clone()),
            }
        }
        if !missing.is_empty() {
            for (id, text) in Box::pin(self.store.texts(topic, &missing)).await? {
                let text = Arc::<str>::from(text);
                let key = (topic.clone(), id.clone(), TextHash::of(&text));
                Box::pin(self.cache.insert(key, text.clone())).await;
                texts.insert(id, text);
            }
        }
        Ok(texts)
    }
}
