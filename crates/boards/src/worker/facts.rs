//! Works out an action from the current topics, comments, votes, awards and users.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Award, AwardKey, Ballot, BallotKey, Comment, CommentId, Standing, Standings, Status, Time,
    Topic, TopicId, UserId, Vote, board::ActionKind,
};
use upthread_formula::Formula;
use upthread_policy::boards::Boards;
use upthread_scoring::Batch;
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use crate::{Action, ActionKey, Eligibility, Provenance, Side, Total};

type CommentKey = (TopicId, CommentId);

pub(super) struct Facts<'a> {
    boards: &'a Boards,
    topics: HashMap<TopicId, Arc<Topic>>,
    comments: HashMap<CommentKey, Comment>,
    /// For each comment, the value of each built-in rule and, under `None`, of the quality formula.
    values: HashMap<CommentKey, Vec<(Option<&'a ActionKind>, f64)>>,
    ballots: HashMap<BallotKey, Ballot>,
    awards: HashMap<AwardKey, Award>,
    /// From the users' own rows. The copies in comments and votes follow later.
    standings: Standings,
}

impl<'a> Facts<'a> {
    /// Also returns the actions as they are stored.
    pub async fn load(
        step: &Step<'a>,
        keys: &[&ActionKey],
    ) -> Result<(Self, HashMap<ActionKey, Action>)> {
        let (store, boards) = (&step.store.facts, step.boards);
        let topics = distinct(keys.iter().flat_map(|key| key.topic.clone()));
        let named = distinct(keys.iter().flat_map(|key| comment_key(key)));
        let ballots = distinct(keys.iter().flat_map(|key| ballot_key(key)));
        let (known, topics, mut named, ballots) = tokio::try_join!(
            step.store.actions(keys),
            store.topics(&topics),
            store.comments_anywhere(&named),
            store.ballots(&ballots),
        )?;
        let known: HashMap<_, _> = known.into_iter().map(|one| (one.key.clone(), one)).collect();
        // A like doesn't depend on what its comment answers.
        let written: HashSet<_> = keys
            .iter()
            .filter(|key| key.kind == ActionKind::Comment)
            .map(|key| (key.topic.as_ref(), key.comment.as_ref()))
            .collect();
        let parents = named
            .iter()
            .filter(|(topic, one)| written.contains(&(Some(topic), Some(&one.id))))
            .flat_map(|(topic, one)| Some((topic.clone(), one.parent.clone()?)));
        let parents = store.comments_anywhere(&distinct(parents)).await?;
        // Formulas must read a banned user's comment as its author does.
        for (topic, comment) in named.iter_mut().filter(|(_, one)| one.standing == Standing::Banned)
        {
            let action = known.get(&ActionKey::writing(topic, Some(&comment.id)));
            (comment.standing, comment.duplicate) =
                (Standing::Active, action.is_some_and(|action| action.duplicate));
        }
        let authors = topics
            .iter()
            .map(|topic| &topic.author.value)
            .chain(named.iter().chain(&parents).map(|(_, comment)| &comment.author))
            .chain(known.values().flat_map(|action| [&action.actor, &action.receiver]));
        let users = distinct(keys.iter().map(|key| &key.user).chain(authors).flatten().cloned());
        let users = store.users(&users).await?.into_iter();
        let mut facts = Self {
            boards,
            topics: topics.into_iter().map(|topic| (topic.id.clone(), Arc::new(topic))).collect(),
            comments: HashMap::new(),
            values: HashMap::new(),
            ballots: ballots.into_iter().collect(),
            awards: store.awards(&distinct(keys.iter().flat_map(|key| key.as_award()))).await?,
            standings: Standings(users.map(|user| (user.id, user.standing.value)).collect()),
        };

        let rules = boards.rules.iter().filter(|(kind, _)| ActionKind::BUILT_IN.contains(kind));
        let rules = rules.map(|(kind, rule)| (Some(kind), &rule.points));
        let (names, formulas): (Vec<_>, Vec<&Formula>) =
            rules.chain(boards.fair_play.quality.iter().map(|formula| (None, formula))).unzip();
        let mut by_topic = BTreeMap::<_, Vec<_>>::new();
        named.iter().for_each(|(topic, comment)| by_topic.entry(topic).or_default().push(comment));
        for (topic, comments) in by_topic {
            let Some(topic) = facts.topics.get(topic) else { continue };
            let batch = Batch {
                topic: topic.clone(),
                comments: comments.iter().copied().cloned().collect(),
                as_of: now(),
            };
            let columns = step.scorer.evaluate(batch, &boards.sources, &formulas).await?;
            for (name, column) in names.iter().zip(columns) {
                for (comment, value) in comments.iter().zip(column) {
                    let key = (topic.id.clone(), comment.id.clone());
                    facts.values.entry(key).or_default().push((*name, value));
                }
            }
        }
        let all = parents.into_iter().chain(named);
        facts.comments = all.map(|(topic, one)| ((topic, one.id.clone()), one)).collect();
        Ok((facts, known))
    }

    /// `None` if there is no such action, its user is erased, or its topic is purged.
    pub fn action(&self, mut action: Action, events: &[Provenance]) -> Option<Action> {
        let key = action.key.clone();
        let topic = key.topic.as_ref().and_then(|topic| self.topics.get(topic));
        if self.standing(&key.user) == Standing::Erased || topic.is_some_and(|one| one.is_purged) {
            return None;
        }
        let first = events.iter().copied().min_by_key(Provenance::precedence);
        if let Some(first) =
            first.filter(|first| first.precedence() < action.provenance.precedence())
        {
            (action.provenance, action.shared_device, action.network_burst) = (first, false, false);
        }
        let stands;
        let mut is_own = false;
        action.receiver = match key.kind {
            ActionKind::Adjustment => return action.at.has_happened().then_some(action),
            ActionKind::Topic => {
                let topic = topic?;
                let authors = [&action.actor, &topic.author.value];
                if authors.map(|user| self.standing(user)).contains(&Standing::Erased) {
                    // The topic stays, but not the device that it came from.
                    action = Action::unknown(key.clone());
                }
                (action.actor, stands) = self.target(&key, None);
                action.at = topic.published.max(Time(0));
                action.basis = basis(&action.actor, stands, topic.channel.value.as_bytes());
                None
            }
            ActionKind::Comment => {
                let comment = self
                    .comment(&key, key.comment.as_ref())
                    .filter(|one| one.posted.has_happened() && !self.is_by_erased(one))?;
                (action.at, action.parent, action.duplicate) =
                    (comment.created, comment.parent.clone(), comment.duplicate);
                (action.actor, stands) = self.target(&key, key.comment.as_ref());
                let likes = [ActionKind::Like, ActionKind::LikeReceived]
                    .map(|rule| self.value(&key, Some(&rule)).unwrap_or_default().to_le_bytes());
                action.basis = basis(&action.actor, stands, likes.as_flattened());
                let (answered, is_visible) = self.target(&key, comment.parent.as_ref());
                is_own = answered.is_some() && answered == action.actor;
                answered.filter(|_| is_visible)
            }
            ActionKind::Like | ActionKind::Dislike => {
                let Ballot { vote, first_liked, .. } = self.ballots.get(&ballot_key(&key)?)?;
                let is_cast = vote.value
                    == if key.kind == ActionKind::Like { Vote::Like } else { Vote::Dislike };
                // The earliest, so that liking again each day earns nothing.
                let first = if key.kind == ActionKind::Like { *first_liked } else { Time::END };
                let times = [
                    action.at,
                    action.provenance.at,
                    first,
                    if is_cast { vote.at } else { Time::END },
                ];
                action.at =
                    times.into_iter().filter(|at| at.has_happened() && *at != Time::END).min()?;
                let (liked, is_visible) = self.target(&key, key.comment.as_ref());
                (stands, is_own) = (is_cast && is_visible, liked == action.actor);
                action.target_banned =
                    key.comment.is_some() && !is_own && self.standing(&liked) == Standing::Banned;
                liked.filter(|_| key.kind == ActionKind::Like)
            }
            ActionKind::CommentReceived | ActionKind::LikeReceived => return None,
            ActionKind::Award(_) => {
                let award = self.awards.get(&key.as_award()?);
                let award = award.filter(|award| award.earned.has_happened())?;
                (action.at, stands) = (award.earned, !award.latest.value.revoked);
                None
            }
        }
        .filter(|_| !is_own);

        action.actor_banned = self.standing(&action.actor) == Standing::Banned;
        action.channel = topic.map(|topic| topic.channel.value.clone()).unwrap_or_default();
        action.eligibility = match () {
            () if !stands => Eligibility::Undone,
            () if is_own => Eligibility::Own,
            () if self.boards.fair_play.excluded_channels.contains(&action.channel) => {
                Eligibility::ExcludedChannel
            }
            () if key.kind == ActionKind::Comment && self.value(&key, None) == Some(0.0) => {
                Eligibility::LowQuality
            }
            () => Eligibility::Eligible,
        };
        let worth = |side, user: &Option<UserId>| {
            let rule = key.rule(side).filter(|_| user.is_some())?;
            let value = self.value(&key, Some(rule)).filter(|value| value.is_finite())?;
            Some(Total::round(value.clamp(-Total::MOST, Total::MOST)))
        };
        let sides = [(Side::Actor, &action.actor), (Side::Receiver, &action.receiver)];
        action.worth = sides.map(|(side, user)| worth(side, user).unwrap_or(0.0));
        Some(action)
    }

    pub fn is_erased(&self, user: &UserId) -> bool {
        self.standings.of(user) == Standing::Erased
    }

    pub fn tally_time(&self, topic: &TopicId) -> Time {
        self.topics.get(topic).map_or(Time(0), |topic| topic.votes.tally.at.max(Time(0)))
    }

    fn standing(&self, user: &Option<UserId>) -> Standing {
        user.as_ref().map(|user| self.standings.of(user)).unwrap_or_default()
    }

    fn is_by_erased(&self, comment: &Comment) -> bool {
        [comment.standing, self.standing(&comment.author)].contains(&Standing::Erased)
    }

    fn comment(&self, key: &ActionKey, id: Option<&CommentId>) -> Option<&Comment> {
        self.comments.get(&(key.topic.clone()?, id?.clone()))
    }

    /// The author of a comment or, with `None`, the topic, and whether it is visible, bans aside.
    fn target(&self, key: &ActionKey, comment: Option<&CommentId>) -> (Option<UserId>, bool) {
        let topic = key.topic.as_ref().and_then(|topic| self.topics.get(topic));
        let (author, is_visible) = match comment {
            Some(_) => self.comment(key, comment).map_or((&None, false), |one| {
                (&one.author, one.moderation() == Some(Status::Visible) && !self.is_by_erased(one))
            }),
            None => topic.map_or((&None, true), |topic| (&topic.author.value, topic.is_visible())),
        };
        (author.clone().filter(|author| !self.is_erased(author)), is_visible)
    }

    fn value(&self, key: &ActionKey, rule: Option<&ActionKind>) -> Option<f64> {
        if let Some(comment) = comment_key(key) {
            return Some(self.values.get(&comment)?.iter().find(|(name, _)| *name == rule)?.1);
        }
        let award = key.as_award().and_then(|award| self.awards.get(&award));
        Some(self.boards.rules.get(rule?)?.points.at_rest_with(|factor| {
            let signal = factor.strip_prefix("signal.")?;
            Some(award?.latest.value.signals.iter().find(|(name, _)| name == signal)?.1)
        }))
    }
}

fn comment_key(key: &ActionKey) -> Option<CommentKey> {
    key.topic.clone().zip(key.comment.clone())
}

fn ballot_key(key: &ActionKey) -> Option<BallotKey> {
    let is_vote = matches!(key.kind, ActionKind::Like | ActionKind::Dislike);
    Some((key.topic.clone().filter(|_| is_vote)?, key.comment.clone(), key.user.clone()?))
}

pub(super) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}

/// Hashes the parts of a topic or comment that its likes and replies depend on.
fn basis(author: &Option<UserId>, stands: bool, rest: &[u8]) -> i64 {
    // No id holds NUL.
    xxh3_64(&[UserId::or_empty(author).as_bytes(), &[0, stands.into()], rest].concat())
        .cast_signed()
}
