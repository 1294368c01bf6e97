//! What the facts, as they are now, make of a deed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use upthread_domain::{
    Award, AwardKey, Ballot, Comment, CommentId, Standing, Time, Topic, TopicId, UserId, Vote,
    board::{Deed, DeedKey, Footing, Scan, Side, Sighting, Total, action},
};
use upthread_formula::Formula;
use upthread_policy::boards::Boards;
use upthread_scoring::{Batch, Result};
use upthread_store::BallotKey;
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use crate::now;

/// Stands among the rules' names for the formula that judges quality.
const QUALITY: &str = "";

type CommentKey = (TopicId, CommentId);

pub(super) struct Facts<'a> {
    boards: &'a Boards,
    topics: HashMap<TopicId, Arc<Topic>>,
    comments: HashMap<CommentKey, Comment>,
    /// For each comment, the values of the formulas that read it, by rule.
    values: HashMap<CommentKey, Vec<(&'a str, f64)>>,
    ballots: HashMap<BallotKey, Ballot>,
    awards: HashMap<AwardKey, Award>,
    erased: HashSet<UserId>,
}

impl<'a> Facts<'a> {
    pub async fn load(step: &Step<'a>, keys: &[&DeedKey]) -> Result<Self> {
        let (store, boards) = (step.store, step.boards);
        let topics = store.topics(&distinct(keys.iter().flat_map(|key| key.topic.clone()))).await?;
        let named = store
            .comments_anywhere(&distinct(
                keys.iter().flat_map(|key| key.topic.clone().zip(key.comment.clone())),
            ))
            .await?;
        let parents = distinct(
            named
                .iter()
                .flat_map(|(topic, comment)| Some((topic.clone(), comment.parent.clone()?))),
        );
        let parents = store.comments_anywhere(&parents).await?;
        let authors = topics
            .iter()
            .map(|topic| &topic.author.value)
            .chain(named.iter().chain(&parents).map(|(_, comment)| &comment.author));
        let users = store
            .users(&distinct(keys.iter().map(|key| &key.user).chain(authors).flatten().cloned()))
            .await?;
        let mut facts = Self {
            boards,
            topics: topics.into_iter().map(|topic| (topic.id.clone(), Arc::new(topic))).collect(),
            comments: HashMap::new(),
            values: HashMap::new(),
            ballots: store
                .ballots(&distinct(keys.iter().flat_map(|key| ballot_key(key))))
                .await?
                .into_iter()
                .collect(),
            awards: store.awards(&distinct(keys.iter().flat_map(|key| key.as_award()))).await?,
            erased: users
                .into_iter()
                .filter(|user| user.standing.value == Standing::Erased)
                .map(|user| user.id)
                .collect(),
        };

        let rules = action::BUILT_IN
            .into_iter()
            .flat_map(|name| Some((name, &boards.rules.get(name)?.points)));
        let (names, formulas): (Vec<_>, Vec<&Formula>) =
            rules.chain(boards.fair_play.quality.iter().map(|formula| (QUALITY, formula))).unzip();
        let mut by_topic = BTreeMap::<_, Vec<_>>::new();
        named.iter().for_each(|(topic, comment)| by_topic.entry(topic).or_default().push(comment));
        for (topic, comments) in by_topic {
            let Some(topic) = facts.topics.get(topic) else { continue };
            let batch = Batch {
                topic: topic.clone(),
                comments: comments.iter().copied().cloned().collect(),
                as_of: now(),
            };
            for (name, column) in
                names.iter().zip(step.scorer.evaluate(batch, &boards.sources, &formulas).await?)
            {
                for (comment, value) in comments.iter().zip(column) {
                    facts
                        .values
                        .entry((topic.id.clone(), comment.id.clone()))
                        .or_default()
                        .push((name, value));
                }
            }
        }
        facts.comments = parents
            .into_iter()
            .chain(named)
            .map(|(topic, comment)| ((topic, comment.id.clone()), comment))
            .collect();
        Ok(facts)
    }

    /// `None` if there is no such deed, or its user is erased.
    pub fn deed(&self, mut deed: Deed, sightings: &[Sighting]) -> Option<Deed> {
        let key = deed.key.clone();
        if key.user.as_ref().is_some_and(|user| self.erased.contains(user)) {
            return None;
        }
        if let Some(earlier) = sightings.iter().min().filter(|sighting| **sighting < deed.sighting)
        {
            (deed.sighting, deed.shared_device, deed.network_burst) = (*earlier, false, false);
        }
        let topic = key.topic.as_ref().and_then(|topic| self.topics.get(topic));
        let stands;
        let mut is_own = false;
        deed.receiver = match key.action.as_str() {
            action::ADJUSTMENT => return Some(deed).filter(|deed| deed.at.has_happened()),
            action::TOPIC => {
                let topic = topic?;
                (deed.actor, stands) = self.target(&key, None);
                deed.at = topic.published.max(Time(0));
                deed.basis = basis((&deed.actor, &topic.channel.value, stands));
                None
            }
            action::COMMENT => {
                let comment = self
                    .comment(&key, key.comment.as_ref())
                    .filter(|one| one.posted.has_happened() && one.standing != Standing::Erased)?;
                (deed.at, deed.actor, stands) =
                    (comment.created, comment.author.clone(), comment.is_visible());
                deed.basis = basis((
                    &deed.actor,
                    stands,
                    [action::LIKE, action::LIKE_RECEIVED].map(|rule| self.value(&key, rule)),
                ));
                let (answered, is_visible) = self.target(&key, comment.parent.as_ref());
                is_own = answered.is_some() && answered == deed.actor;
                answered.filter(|_| is_visible)
            }
            action::LIKE | action::DISLIKE => {
                let Ballot { vote, void, .. } = self.ballots.get(&ballot_key(&key)?)?;
                let is_cast = vote.value
                    == if key.action == action::LIKE { Vote::Like } else { Vote::Dislike };
                // The earliest, so that liking again each day earns nothing.
                let times = [deed.at, deed.sighting.0, if is_cast { vote.at } else { Time::END }];
                deed.at =
                    times.into_iter().filter(|at| at.has_happened() && *at != Time::END).min()?;
                let (liked, is_visible) = self.target(&key, key.comment.as_ref());
                (stands, is_own) = (is_cast && !void && is_visible, liked == deed.actor);
                liked.filter(|_| key.action == action::LIKE)
            }
            _ => {
                let award = self
                    .awards
                    .get(&key.as_award()?)
                    .filter(|award| award.earned.has_happened())?;
                (deed.at, stands) = (award.earned, !award.latest.value.revoked);
                None
            }
        }
        .filter(|_| !is_own);

        deed.channel = topic.map(|topic| topic.channel.value.clone()).unwrap_or_default();
        deed.footing = match () {
            () if !stands => Footing::Undone,
            () if is_own => Footing::Own,
            () if self.boards.fair_play.excluded_channels.contains(&deed.channel) => {
                Footing::ExcludedChannel
            }
            () if key.action == action::COMMENT && self.value(&key, QUALITY) == Some(0.0) => {
                Footing::LowQuality
            }
            () => Footing::Stands,
        };
        deed.worth =
            [(Side::Actor, &deed.actor), (Side::Receiver, &deed.receiver)].map(|(side, user)| {
                let value = key
                    .rule(side)
                    .filter(|_| user.is_some())
                    .and_then(|rule| self.value(&key, rule));
                value
                    .filter(|value| value.is_finite())
                    .map_or(0.0, |value| Total::round(value.clamp(-Total::MOST, Total::MOST)))
            });
        Some(deed)
    }

    /// The deeds that were done to this topic or comment, if there may be any.
    pub fn dependents(&self, key: &DeedKey) -> Option<Scan> {
        let topic = key.topic.clone()?;
        let Some(id) = &key.comment else { return Some(Scan::InTopic(topic)) };
        let comment = self.comment(key, Some(id))?;
        (comment.votes.held.likes > 0 || comment.listed_replies > 0)
            .then(|| Scan::DoneTo(topic, id.clone()))
    }

    pub fn tally_time(&self, topic: &TopicId) -> Time {
        self.topics.get(topic).map_or(Time(0), |topic| topic.votes.tally.at.max(Time(0)))
    }

    fn comment(&self, key: &DeedKey, id: Option<&CommentId>) -> Option<&Comment> {
        self.comments.get(&(key.topic.clone()?, id?.clone()))
    }

    /// The author of a comment or, with `None`, of the topic, and whether it is visible.
    fn target(&self, key: &DeedKey, comment: Option<&CommentId>) -> (Option<UserId>, bool) {
        let topic = key.topic.as_ref().and_then(|topic| self.topics.get(topic));
        let (author, is_visible) = match comment {
            Some(_) => self
                .comment(key, comment)
                .map_or((&None, false), |one| (&one.author, one.is_visible())),
            None => topic.map_or((&None, true), |topic| (&topic.author.value, topic.is_visible())),
        };
        (author.clone().filter(|author| !self.erased.contains(author)), is_visible)
    }

    fn value(&self, key: &DeedKey, rule: &str) -> Option<f64> {
        if let Some(comment) = key.topic.clone().zip(key.comment.clone()) {
            return self
                .values
                .get(&comment)?
                .iter()
                .find(|(name, _)| *name == rule)
                .map(|(_, value)| *value);
        }
        let award = key.as_award().and_then(|award| self.awards.get(&award));
        Some(self.boards.rules.get(rule)?.points.at_rest_with(|factor| {
            let signal = factor.strip_prefix("signal.")?;
            award?
                .latest
                .value
                .signals
                .iter()
                .find(|(name, _)| name == signal)
                .map(|(_, value)| *value)
        }))
    }
}

fn ballot_key(key: &DeedKey) -> Option<BallotKey> {
    let is_vote = [action::LIKE, action::DISLIKE].contains(&key.action.as_str());
    Some((key.topic.clone().filter(|_| is_vote)?, key.comment.clone(), key.user.clone()?))
}

pub(super) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}

fn basis(of: impl std::fmt::Debug) -> i64 {
    xxh3_64(format!("{of:?}").as_bytes()).cast_signed()
}
