//! Loads what is personal. It is kept by reader, apart from the caches that readers share.

mod overlay;
mod private;

use std::{sync::Arc, time::Instant};

use private::Private;
use upthread_api::Result;
use upthread_domain::{
    Ballot, BallotKey, CommentId, RelationKind, Signals, Standing, Status, Topic, TopicId, User,
    UserId, UserKey, Version, VisitorId, experiment::bucket_id,
};
use upthread_scoring::{Reader, Scorer};
use upthread_store::{Presence, Store};

use crate::{
    batcher::{Batcher, Found},
    cache::{Head, Recency, Recent, SIGNAL_BYTES, Weigh},
    request::Identity,
};

pub(crate) use overlay::Overlay;

const MOST_TIES: u32 = 100_000;

/// One reader of one topic. The default is the anonymous reader.
#[derive(Default)]
pub(crate) struct Viewer {
    pub id: Option<UserId>,
    pub visitor: Option<VisitorId>,
    pub presence: Presence,
    profile: Arc<Profile>,
    pub private: Private,
    /// Set if they have voted in the topic.
    ballots: Option<Batcher<BallotKey, Ballot>>,
}

impl Viewer {
    pub fn reader(&self) -> &Reader {
        &self.profile.reader
    }

    pub fn bucket_id(&self) -> &str {
        bucket_id(self.visitor.as_ref(), self.id.as_ref())
    }

    /// A pending topic is for its author alone, as a pending comment is.
    pub fn may_read(&self, topic: &Topic) -> bool {
        topic.is_visible() || (topic.status.value == Some(Status::Pending) && self.wrote(topic))
    }

    /// Whether their pages of this topic are those of an anonymous reader.
    pub fn is_like_anyone(&self) -> bool {
        self.presence == Presence::default()
    }

    pub fn sees_the_public_list(&self) -> bool {
        self.private.is_empty() && self.reader().others(RelationKind::Block).is_empty()
    }

    pub fn blocks(&self, author: Option<UserKey>) -> bool {
        author.is_some_and(|author| self.reader().has(RelationKind::Block, author))
    }

    /// Scores the rows that have been adapted to this reader.
    pub fn scorer(&self, head: &Head) -> Scorer {
        let scorer = head.deps.scorer.clone();
        if self.wrote(&head.snapshot.topic) { scorer.for_topic_author() } else { scorer }
    }

    pub async fn overlay(&self, head: &Head) -> Result<Overlay> {
        Overlay::new(head, &self.private, &self.scorer(head)).await
    }

    /// `None` if they have not voted in the topic.
    pub async fn ballots(
        &self,
        topic: &TopicId,
        comments: &[&CommentId],
    ) -> Result<Option<Found<BallotKey, Ballot>>> {
        let Some((user, ballots)) = self.id.as_ref().zip(self.ballots.as_ref()) else {
            return Ok(None);
        };
        let keys = comments.iter().map(|&id| (topic.clone(), Some(id.clone()), user.clone()));
        ballots.look_up(keys.collect()).await.map(Some)
    }

    fn wrote(&self, topic: &Topic) -> bool {
        self.id.is_some() && self.id == topic.author.value
    }
}

/// What is known of a reader in every topic.
#[derive(Default)]
pub(crate) struct Profile {
    pub version: Version,
    banned: bool,
    reader: Reader,
}

pub(crate) struct Viewers {
    store: Store,
    presences: Batcher<(UserId, TopicId), Presence>,
    ballots: Batcher<BallotKey, Ballot>,
    pub profiles: Recent<UserId, Profile>,
}

impl Viewers {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            presences: Batcher::start(store, |store, keys| Box::pin(store.presences(keys))),
            ballots: Batcher::start(store, |store, keys| Box::pin(store.ballots(keys))),
            profiles: Recent::new("readers", 32 << 20),
        }
    }

    /// Always fresh, since a reader notices at once when their own block or vote has no effect.
    /// While the database is out of reach, only their cached profile is known.
    pub async fn get(
        &self,
        Identity { user, visitor }: &Identity,
        topic: &TopicId,
        recency: Recency,
    ) -> Result<Viewer> {
        let visitor = visitor.clone();
        let Some(id) = user else { return Ok(Viewer { visitor, ..Viewer::default() }) };
        if recency.lacks_store() {
            let profile = self.profiles.find(id, recency.wanted, |_| true).unwrap_or_default();
            let presence = Presence { version: profile.version, ..Presence::default() };
            let (private, ballots) = Default::default();
            return Ok(Viewer {
                id: Some(id.clone()),
                visitor,
                presence,
                profile,
                private,
                ballots,
            });
        }

        let key = (id.clone(), topic.clone());
        let presence =
            self.presences.look_up(vec![key.clone()]).await?.get(&key).copied().unwrap_or_default();
        let profile = match presence.version {
            Version::NONE => {
                let reader = Reader::new(id.key(), Signals::default(), &[]);
                Arc::new(Profile { version: Version::NONE, banned: false, reader })
            }
            version => self.profile(id, Some(version), recency.wanted).await?,
        };
        let mut private = Private::default();
        if presence.has_private || profile.banned {
            private = Box::pin(Private::load(&self.store, id, topic, profile.banned)).await?;
        }
        let ballots = presence.has_voted.then(|| self.ballots.clone());
        Ok(Viewer { id: Some(id.clone()), visitor, presence, profile, private, ballots })
    }

    /// Loads it, unless it is cached at this version.
    pub async fn profile(
        &self,
        id: &UserId,
        version: Option<Version>,
        wanted: Instant,
    ) -> Result<Arc<Profile>> {
        // The row is read first, so the ties are at least as new as its version.
        let load = || async {
            let user = self.store.users(std::slice::from_ref(id)).await?.pop();
            let User { version, standing, signals, .. } =
                user.unwrap_or_else(|| User::unknown(id.clone()));
            // An erased user's ties are deleted later, by a job that leaves the version alone.
            let relations = match standing.value {
                Standing::Erased => Vec::new(),
                _ => self.store.relations(id, MOST_TIES).await?,
            };
            let banned = standing.value == Standing::Banned;
            Ok(Profile { version, banned, reader: Reader::new(id.key(), signals, &relations) })
        };
        self.profiles.get(id, wanted, |cached| Some(cached.version) == version, load).await
    }
}

impl Weigh for Profile {
    fn bytes(&self) -> usize {
        let relations = [RelationKind::Follow, RelationKind::Contact, RelationKind::Block]
            .map(|kind| size_of_val(self.reader.others(kind)));
        512 + relations.iter().sum::<usize>() + self.reader.signals.0.len() * SIGNAL_BYTES
    }
}
