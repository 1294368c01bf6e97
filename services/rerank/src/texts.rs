use std::sync::Arc;

use foldhash::HashMap;
use moka::future::Cache;
use tokio::sync::{Semaphore, SemaphorePermit};
use tonic::Status;
use upthread_domain::{Comment, CommentId, TextHash, TopicId};
use upthread_proto::v1::ErrorReason;
use upthread_scoring::Result;
use upthread_store::Store;

use crate::recent::IDLE_LIFE;

const BUDGET_BYTES: u64 = 16 << 20;

/// In all the pages that are being made. More than the largest page without previews can hold.
const MOST_CHARACTERS: u32 = 64 << 20;

/// A page may always have this many, so that huge ones don't shut out the rest.
const FREE_CHARACTERS: u32 = 8 << 10;

/// The texts of comments that were served lately. An edit changes the key, so none is ever stale.
pub(crate) struct Texts {
    store: Store,
    cache: Cache<(TopicId, CommentId, TextHash), Arc<str>>,
    room: Semaphore,
}

impl Texts {
    pub fn new(store: Store) -> Self {
        let weigh = |(topic, id, _): &(TopicId, CommentId, _), text: &Arc<str>| {
            (300 + topic.as_str().len() + id.as_str().len() + text.len()) as u32
        };
        let cache = Cache::builder().max_capacity(BUDGET_BYTES).weigher(weigh);
        let room = Semaphore::new(MOST_CHARACTERS as usize);
        Self { store, cache: cache.time_to_idle(IDLE_LIFE).build(), room }
    }

    /// To be held while these texts are loaded and copied. The port has a budget for the answer.
    pub fn make_room(&self, comments: &[&Comment]) -> Result<Option<SemaphorePermit<'_>>, Status> {
        match comments.iter().map(|comment| comment.text.value.length).fold(0, u32::saturating_add)
        {
            ..=FREE_CHARACTERS => Ok(None),
            characters @ ..=MOST_CHARACTERS => {
                self.room.try_acquire_many(characters).map(Some).map_err(|_| {
                    ErrorReason::Overloaded
                        .status("too much text is being loaded; try again shortly")
                })
            }
            _ => Err(ErrorReason::TooLarge.status(format!(
                "the page's texts pass the limit of {MOST_CHARACTERS} characters; ask for fewer"
            ))),
        }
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
