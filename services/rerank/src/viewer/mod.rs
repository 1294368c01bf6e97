//! Loads what is personal. It is kept by reader, apart from the caches that readers share.

mod overlay;
mod private;

use std::{borrow::Cow, collections::HashMap, sync::Arc, time::Instant};

use private::Private;
use upthread_api::Result;
use upthread_domain::{
    Ballot, BallotKey, CommentId, RelationKind, Signals, Standing, Status, Topic, TopicId, User,
    UserId, UserKey, Version, VisitorId, experiment::bucket_id,
};
use upthread_scoring::{Reader, Scorer};
use upthread_store::{OwnVote, Presence, Store, Visit};

use crate::{
    batcher::Batcher,
    cache::{Head, Moment, Recency, Recent, SIGNAL_BYTES, Weigh},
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
    /// The state that the topic was in when they were looked up.
    pub topic_state: Option<Moment>,
    votes: HashMap<CommentId, OwnVote>,
    /// Set if they have cast too many votes in the topic for all to be in hand.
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

    /// Their votes on these comments, and perhaps on others.
    pub async fn votes(
        &self,
        topic: &TopicId,
        comments: &[&CommentId],
    ) -> Result<Cow<'_, HashMap<CommentId, OwnVote>>> {
        let Some((user, ballots)) = self.id.as_ref().zip(self.ballots.as_ref()) else {
            return Ok(Cow::Borrowed(&self.votes));
        };
        let keys = || comments.iter().map(|&id| (topic.clone(), Some(id.clone()), user.clone()));
        let found = ballots.look_up(keys().collect()).await?;
        let own = keys().filter_map(|key| {
            let Ballot { vote, void, .. } = *found.get(&key)?;
            Some((key.1?, OwnVote { vote: vote.value, void }))
        });
        Ok(Cow::Owned(own.collect()))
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
    visits: Batcher<(UserId, TopicId), Visit>,
    ballots: Batcher<BallotKey, Ballot>,
    pub profiles: Recent<UserId, Profile>,
}

impl Viewers {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            visits: Batcher::start(store, |store, keys| Box::pin(store.visits(keys))),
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
            return Ok(Viewer {
                id: Some(id.clone()),
                visitor,
                presence,
                profile,
                ..Viewer::default()
            });
        }

        let (key, read_at, unknown) =
            ((id.clone(), topic.clone()), Instant::now(), Visit::default());
        let found = self.visits.look_up(vec![key.clone()]).await?;
        let Visit { presence, topic_version, ref votes } = *found.get(&key).unwrap_or(&unknown);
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
        Ok(Viewer {
            id: Some(id.clone()),
            visitor,
            presence,
            profile,
            private,
            topic_state: Some(Moment { read_at, version: topic_version }),
            votes: votes.clone().unwrap_or_default(),
            ballots: votes.is_none().then(|| self.ballots.clone()),
        })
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
