use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use foldhash::{HashMap, HashSet};
use tokio::sync::{Semaphore, SemaphorePermit};
use tonic::Status;
use upthread_api::{Result, refuse};
use upthread_domain::{Comment, CommentId, TextHash, TopicId};
use upthread_proto::v1::ErrorReason;
use upthread_store::{Store, TopicState};

use super::recent::{Recent, Weigh};

const BUDGET_BYTES: usize = 16 << 20;

/// The limit for all the pages that are being made at once.
const MOST_CHARACTERS: u32 = 32 << 20;

/// A page may always have this many, so that huge ones don't shut out the rest.
const FREE_CHARACTERS: u32 = 8 << 10;

const ROWS_PER_CHECK: usize = 1000;

pub(crate) struct Text {
    pub text: String,
    key_bytes: usize,
    /// The topic's version when this was last found to be public. 0 until then.
    checked: AtomicU64,
}

/// The texts of comments that were served lately. An edit changes the key, so none is ever stale.
pub(crate) struct Texts {
    store: Store,
    pub cache: Recent<(TopicId, CommentId, TextHash), Text>,
    room: Semaphore,
}

impl Texts {
    pub fn new(store: Store) -> Self {
        let room = Semaphore::new(MOST_CHARACTERS as usize);
        Self { store, cache: Recent::new("texts", BUDGET_BYTES), room }
    }

    /// To be held while these texts are loaded and copied. The port has a budget for the answer.
    pub fn make_room(&self, comments: &[&Comment]) -> Result<Option<SemaphorePermit<'_>>, Status> {
        let lengths = comments.iter().map(|comment| comment.text.value.length);
        let characters = lengths.fold(0, u32::saturating_add);
        if characters <= FREE_CHARACTERS {
            return Ok(None);
        }
        self.room.try_acquire_many(characters).map(Some).map_err(|_| {
            refuse(ErrorReason::Overloaded, "too much text is being loaded; try again shortly")
        })
    }

    pub async fn of(
        &self,
        topic: &TopicId,
        comments: &[&Comment],
        wanted: Instant,
    ) -> Result<HashMap<CommentId, Arc<Text>>> {
        let (mut texts, mut missing) = (HashMap::default(), HashMap::default());
        for comment in comments.iter().filter(|comment| comment.text.value.length > 0) {
            let key = (topic.clone(), comment.id.clone(), comment.text.value.hash);
            match self.cache.find(&key, wanted, |_| true) {
                Some(text) => _ = texts.insert(key.1, text),
                None => _ = missing.insert(key.1, key.2),
            }
        }
        if !missing.is_empty() {
            for (id, hash, text) in Box::pin(self.load(topic, &missing)).await? {
                let key_bytes = topic.as_str().len() + id.as_str().len();
                let text = Text { text, key_bytes, checked: AtomicU64::new(0) };
                texts
                    .insert(id.clone(), self.cache.insert((topic.clone(), id, hash), wanted, text));
            }
        }
        Ok(texts)
    }

    /// A text may have been edited since its row was read. The new one is left out unless it is
    /// public, since it may be waiting for approval.
    async fn load(
        &self,
        topic: &TopicId,
        expected: &HashMap<CommentId, TextHash>,
    ) -> Result<Vec<(CommentId, TextHash, String)>> {
        let found = self.store.texts(topic, &Vec::from_iter(expected.keys().cloned())).await?;
        let found = found.into_iter().map(|(id, text)| (id, TextHash::of(&text), text));
        let (mut texts, mut edited): (Vec<_>, Vec<_>) =
            found.partition(|(id, hash, _)| expected.get(id) == Some(hash));
        if !edited.is_empty() {
            let ids: Vec<_> = edited.iter().map(|(id, ..)| id.clone()).collect();
            let rows = self.store.comments(topic, &ids).await?;
            let public: HashMap<_, _> =
                rows.iter().map(|row| (&row.id, row.shown_text().hash)).collect();
            edited.retain(|(id, hash, _)| public.get(id) == Some(hash));
            texts.append(&mut edited);
        }
        Ok(texts)
    }

    /// Removes the texts that are no longer public. Only topics that have changed cost a query.
    pub async fn remove_hidden(&self, topics: &HashMap<TopicId, TopicState>) {
        let mut in_doubt = HashSet::default();
        self.cache.for_each(|(topic, id, _), text| {
            if topics.get(topic).is_some_and(|now| now.version.0 != text.checked.load(Relaxed)) {
                in_doubt.insert((topic.clone(), id.clone()));
            }
        });
        let mut public = HashMap::default();
        for keys in Vec::from_iter(in_doubt.iter().cloned()).chunks(ROWS_PER_CHECK) {
            // A text that can't be checked is not kept.
            let Ok(rows) = self.store.comments_anywhere(keys).await else { break };
            for (topic, row) in rows {
                if let Some(now) = topics.get(&topic).filter(|now| now.is_visible) {
                    public.insert((topic, row.id.clone()), (row.shown_text().hash, now.version));
                }
            }
        }
        self.cache.remove_if(|(topic, id, hash), text| {
            let key = (topic.clone(), id.clone());
            match public.get(&key) {
                Some((shown, version)) if shown == hash => {
                    text.checked.store(version.0, Relaxed);
                    false
                }
                _ => in_doubt.contains(&key),
            }
        });
    }
}

impl Weigh for Text {
    fn bytes(&self) -> usize {
        300 + self.key_bytes + self.text.len()
    }
}
