//! A simulated site: it serves its readers, and turns what they do into events.

use upthread_domain::{Reader, Tally, Time, UserId, Vote, Voters, event::Kind, share_by_place};
use upthread_policy::Strategy;
use upthread_scoring::{HEAD_SIZE, Scorer};

use crate::{
    Result, Scenario,
    ranking::Ranking,
    tables::Tables,
    world::{Visit, World},
};

const ATTACKERS: u32 = 60;

pub(crate) struct Site<'a> {
    world: &'a World,
    herding: bool,
    pub tables: Tables,
    /// One for each arm. They share the topic's rows.
    rankings: Vec<Ranking<'a>>,
    /// How many likes have been shared out by place.
    shared: u64,
}

impl<'a> Site<'a> {
    pub fn new(
        scorer: &'a Scorer,
        arms: &[&'a Strategy],
        scenario: Scenario,
        world: &'a World,
    ) -> Result<Self> {
        let rankings = arms.iter().map(|strategy| Ranking::new(scorer, strategy)).collect();
        Ok(Self { world, herding: scenario.herding, tables: Tables::new()?, rankings, shared: 0 })
    }

    /// Posts the comments that come before the reader.
    pub fn post_until(&mut self, visit: &Visit) -> Result<()> {
        let due = &self.world.posts[self.tables.rows.len()..self.world.posted_by(visit)];
        due.iter().try_for_each(|post| self.tables.post(post.at))
    }

    /// The ordinals of the first `count` comments, as an arm serves them to the reader.
    pub async fn read(&mut self, arm: usize, visit: &Visit, count: usize) -> Result<Vec<usize>> {
        self.post_until(visit)?;
        self.rankings[arm].read(&self.tables, count, visit.at).await
    }

    /// The reader sees these comments. Returns their vote on each.
    pub async fn show(&mut self, arm: usize, visit: &Visit, seen: &[usize]) -> Result<Vec<Vote>> {
        let (user, rows) = (UserId::new("reader")?, &self.tables.rows);
        let vote = |ordinal: &usize| {
            let votes = rows[*ordinal].votes;
            let shown = Tally { likes: votes.likes(), dislikes: votes.dislikes() };
            visit.vote(&self.world.posts[*ordinal], shown, self.herding)
        };
        let votes: Vec<_> = seen.iter().map(vote).collect();

        let mut events = Vec::from_iter(visit.sends_exposure.then(|| Kind::Impressions {
            reader: Some(Reader { id: user.clone(), is_newcomer: visit.is_newcomer }),
            comments: seen.iter().map(|ordinal| rows[*ordinal].id.clone()).collect(),
        }));
        let cast = seen.iter().zip(&votes).filter(|(_, vote)| **vote != Vote::None);
        events.extend(cast.map(|(ordinal, vote)| self.vote(*ordinal, &user, *vote)));
        let newcomer = visit.is_newcomer.then_some(user);
        self.publish(arm, visit, &events, newcomer).await.map(|()| votes)
    }

    /// Each attacker likes the junk, and dislikes and reports the victims.
    pub async fn attack(&mut self, visit: &Visit, junk: usize, victims: &[usize]) -> Result<()> {
        let user = UserId::new("attacker")?;
        let mut events = vec![self.vote(junk, &user, Vote::Like)];
        for victim in victims {
            let comment = self.tables.rows[*victim].id.clone();
            events.push(self.vote(*victim, &user, Vote::Dislike));
            events.push(Kind::Report { comment, user: user.clone(), withdrawn: false });
        }
        for _ in 0..ATTACKERS {
            self.publish(0, visit, &events, Some(user.clone())).await?;
        }
        Ok(())
    }

    /// Takes over another site's comments, with only the totals of their votes.
    pub fn import(&mut self, other: &Tables, visit: &Visit) -> Result<()> {
        self.post_until(visit)?;
        let rows = other.rows.iter();
        let tallies = rows.map(|row| Kind::Tally {
            comment: Some(row.id.clone()),
            likes: Some(row.votes.held.likes),
            dislikes: Some(row.votes.held.dislikes),
        });
        self.apply(&tallies.collect::<Vec<_>>(), None, visit.at);
        Ok(())
    }

    fn vote(&self, ordinal: usize, user: &UserId, vote: Vote) -> Kind {
        Kind::Vote { comment: Some(self.tables.rows[ordinal].id.clone()), user: user.clone(), vote }
    }

    /// Applies one user's events. Likes with no exposure are shared out by the order from before them.
    async fn publish(
        &mut self,
        arm: usize,
        visit: &Visit,
        events: &[Kind],
        newcomer: Option<UserId>,
    ) -> Result<()> {
        let has_like =
            events.iter().any(|kind| matches!(kind, Kind::Vote { vote: Vote::Like, .. }));
        let order =
            if has_like { self.read(arm, visit, HEAD_SIZE as usize).await? } else { Vec::new() };
        let likes = self.apply(events, newcomer, visit.at);
        if matches!(events.first(), Some(Kind::Impressions { .. })) {
            self.apply(&vec![Kind::ExposedLike; likes as usize], None, visit.at);
        } else if likes > 0 {
            self.shared += u64::from(likes);
            let (shares, rows) =
                (share_by_place(likes, order.len(), self.shared), &self.tables.rows);
            let shares =
                shares.map(|(place, share)| (rows[order[place]].id.clone(), share)).collect();
            self.apply(&[Kind::ShareLikes(shares)], None, visit.at);
        }
        Ok(())
    }

    /// Returns how many of the likes are live.
    fn apply(&mut self, events: &[Kind], newcomer: Option<UserId>, now: Time) -> u32 {
        let joined = newcomer.into_iter().map(|user| (user, now)).collect();
        let voters = Voters { joined, tracks_attention: true, ..Voters::default() };
        let applied = self.tables.apply(events, &voters, now);
        self.rankings.iter_mut().for_each(|ranking| ranking.note(&applied));
        applied.live_likes
    }
}
