//! Loads the rows that some facts' keys name.

use std::collections::{BTreeSet, HashMap};

use upthread_db::Result;
use upthread_domain::{
    Award, AwardKey, Ballot, BallotKey, Comment, CommentId, Fact, FactKey, Relation, Report,
    Standing, Topic, TopicId, User, UserId,
};
use upthread_store::{CommentKey, Store};

use crate::PAGE_BYTES;

pub(crate) struct Facts {
    /// How many of the keys are loaded. The texts of the rest would not fit in a page.
    pub count: usize,
    pub topics: HashMap<TopicId, Topic>,
    comments: HashMap<CommentKey, (Comment, String)>,
    pub ballots: HashMap<BallotKey, Ballot>,
    pub reports: HashMap<(CommentKey, UserId), Report>,
    pub relations: HashMap<Relation, Fact<bool>>,
    pub awards: HashMap<AwardKey, Award>,
    pub users: HashMap<UserId, User>,
}

impl Facts {
    pub async fn load(store: &Store, keys: &[FactKey]) -> Result<Self> {
        let keys = &keys[..fitting(store, keys).await?];
        let mut comments = HashMap::new();
        let (mut ballots, mut reports, mut relations, mut awards) =
            (vec![], vec![], vec![], vec![]);
        for key in keys {
            if let Some((topic, id)) = key.comment() {
                *comments.entry((topic.clone(), id.clone())).or_default() |= text_of(key).is_some();
            }
            match key.clone() {
                FactKey::Vote(topic, comment, user) => ballots.push((topic, comment, user)),
                FactKey::Report(topic, comment, user) => reports.push(((topic, comment), user)),
                FactKey::Relation(user, kind, other) => {
                    relations.push(Relation { user, kind, other })
                }
                _ => awards.extend(award_key(key)),
            }
        }
        let mut facts = Self {
            count: keys.len(),
            comments: store.comments_with_texts(&comments).await?,
            ballots: store.ballots(&ballots).await?.into_iter().collect(),
            reports: store.reports(&reports).await?,
            relations: store.relation_facts(&relations).await?,
            awards: store.awards(&awards).await?,
            topics: HashMap::new(),
            users: HashMap::new(),
        };

        // Last, so that a purge or an erasure that was acknowledged meanwhile hides the rows above.
        let topics = store.topics(&distinct(keys.iter().filter_map(FactKey::topic))).await?;
        let authors = facts.comments.values().map(|(comment, _)| &comment.author);
        let authors = authors.chain(topics.iter().map(|topic| &topic.author.value)).flatten();
        let users = distinct(keys.iter().flat_map(FactKey::users).chain(authors));
        facts.users =
            store.users(&users).await?.into_iter().map(|one| (one.id.clone(), one)).collect();
        facts.topics = topics.into_iter().map(|topic| (topic.id.clone(), topic)).collect();
        Ok(facts)
    }

    /// Its text is empty unless a [`FactKey::Comment`] named it.
    pub fn comment(&self, topic: &TopicId, id: &CommentId) -> Option<(&Comment, &str)> {
        let (comment, text) = self.comments.get(&(topic.clone(), id.clone()))?;
        Some((comment, text))
    }

    /// From the user's own row, since the copies in their comments and votes follow later.
    pub fn standing(&self, user: Option<&UserId>) -> Standing {
        user.and_then(|id| self.users.get(id)).map(|user| user.standing.value).unwrap_or_default()
    }

    /// Purged, or by an erased user.
    pub fn is_emptied(&self, comment: &Comment) -> bool {
        [comment.standing, self.standing(comment.author.as_ref())].contains(&Standing::Erased)
    }

    pub fn is_purged(&self, topic: &TopicId) -> bool {
        self.topics.get(topic).is_some_and(|topic| topic.is_purged)
    }
}

pub(crate) fn award_key(key: &FactKey) -> Option<AwardKey> {
    let FactKey::Award(user, action, topic, source) = key.clone() else { return None };
    Some(AwardKey { user, action: action.as_str().into(), topic, source })
}

pub(crate) fn distinct<'a, T: Ord + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().cloned().collect()
}

/// How many of the keys to take, up to the one whose text fills a page.
async fn fitting(store: &Store, keys: &[FactKey]) -> Result<usize> {
    let sizes = store.text_sizes(&Vec::from_iter(keys.iter().filter_map(text_of))).await?;
    let mut bytes = 0;
    let fills_a_page = |key| {
        bytes += text_of(key).and_then(|key| sizes.get(&key)).unwrap_or(&0);
        bytes >= PAGE_BYTES as u64
    };
    Ok(keys.iter().position(fills_a_page).map_or(keys.len(), |last| last + 1))
}

fn text_of(key: &FactKey) -> Option<CommentKey> {
    let FactKey::Comment(topic, id) = key else { return None };
    Some((topic.clone(), id.clone()))
}
