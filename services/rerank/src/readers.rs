//! Loads what is personal. It is kept by reader, apart from the caches that readers share.

use std::sync::Arc;

use upthread_domain::{Ballot, CommentId, Signals, Tie, TopicId, UserId, UserKey, Version};
use upthread_scoring::{Reader, Result};
use upthread_store::{BallotKey, Presence, Store};

use crate::{
    batcher::{Batcher, Found},
    private::Private,
    recent::{Recent, SIGNAL_BYTES, Weigh},
};

const MOST_TIES: u32 = 100_000;

/// One reader of one topic. The default is the anonymous reader.
#[derive(Default)]
pub(crate) struct Viewer {
    pub id: Option<UserId>,
    pub presence: Presence,
    profile: Arc<Profile>,
    pub private: Private,
}

impl Viewer {
    pub fn reader(&self) -> &Reader {
        &self.profile.reader
    }

    pub fn sees_the_public_list(&self) -> bool {
        !self.presence.has_private && self.reader().others(Tie::Block).is_empty()
    }

    pub fn blocks(&self, author: Option<UserKey>) -> bool {
        author.is_some_and(|author| self.reader().has(Tie::Block, author))
    }
}

#[derive(Default)]
struct Profile {
    version: Version,
    reader: Reader,
}

pub(crate) struct Readers {
    store: Store,
    presences: Batcher<(UserId, TopicId), Presence>,
    ballots: Batcher<BallotKey, Ballot>,
    profiles: Recent<UserId, Profile>,
}

impl Readers {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            presences: Batcher::start(store, |store, keys| Box::pin(store.presences(keys))),
            ballots: Batcher::start(store, |store, keys| Box::pin(store.ballots(keys))),
            profiles: Recent::new("readers", 32 << 20),
        }
    }

    /// Always fresh, since a reader notices at once when their own block or vote has no effect.
    pub async fn viewer(&self, id: Option<&UserId>, topic: &TopicId) -> Result<Viewer> {
        let Some(id) = id else { return Ok(Viewer::default()) };
        let key = (id.clone(), topic.clone());
        let presence =
            self.presences.look_up(vec![key.clone()]).await?.get(&key).copied().unwrap_or_default();
        let profile = match presence.version {
            0 => Arc::new(Profile {
                version: 0,
                reader: Reader::new(id.key(), Signals::default(), &[]),
            }),
            version => {
                self.profiles.get(id, |known| known.version == version, || self.profile(id)).await?
            }
        };
        let mut private = Private::default();
        if presence.has_private {
            private = Box::pin(Private::load(&self.store, id, topic)).await?;
        }
        Ok(Viewer { id: Some(id.clone()), presence, profile, private })
    }

    /// What is still known of a reader while the database is out of reach: at most their ties.
    pub async fn remembered(&self, id: Option<&UserId>) -> Viewer {
        let Some(id) = id else { return Viewer::default() };
        let profile = self.profiles.kept(id).await.unwrap_or_default();
        let presence = Presence { version: profile.version, ..Presence::default() };
        Viewer { id: Some(id.clone()), presence, profile, private: Private::default() }
    }

    pub async fn ballots(
        &self,
        viewer: &Viewer,
        topic: &TopicId,
        comments: &[&CommentId],
    ) -> Result<Option<Found<BallotKey, Ballot>>> {
        let Some(user) = viewer.id.as_ref().filter(|_| viewer.presence.has_voted) else {
            return Ok(None);
        };
        let keys =
            comments.iter().map(|&id| (topic.clone(), Some(id.clone()), user.clone())).collect();
        self.ballots.look_up(keys).await.map(Some)
    }

    /// The row is read first, so the ties are at least as new as its version.
    async fn profile(&self, id: &UserId) -> Result<Profile> {
        let user = self.store.users(std::slice::from_ref(id)).await?.pop();
        let (version, signals) = user.map(|user| (user.version, user.signals)).unwrap_or_default();
        let ties = self.store.ties(id, MOST_TIES).await?;
        Ok(Profile { version, reader: Reader::new(id.key(), signals, &ties) })
    }
}

impl Weigh for Profile {
    fn bytes(&self) -> usize {
        let ties =
            [Tie::Follow, Tie::Contact, Tie::Block].map(|tie| size_of_val(self.reader.others(tie)));
        512 + ties.iter().sum::<usize>() + self.reader.signals.0.len() * SIGNAL_BYTES
    }
}
