//! Applies a list's changes to a copy of it. Whoever is hidden, banned or deleted is left out here,
//! so that pages and ranks always agree, and a closed period's rows need not change.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use upthread_domain::{
    SortKey, Standing, Time, TopicId, UserId, Version,
    board::{ListKey, Period},
};
use upthread_policy::boards::{Board, Boards, Ranks};
use upthread_scoring::Result;
use upthread_store::{Store, boards::Change};

use super::{Ranked, Row};
use crate::now;

const CHANGES_PER_READ: u32 = 2000;

pub(super) struct Loader {
    pub store: Store,
    pub boards: Arc<Boards>,
    pub key: ListKey,
    pub period: Period,
}

/// A member's title, and the time until which they are listed.
type Listing = (String, Time);

impl Loader {
    pub async fn catch_up(
        &self,
        ranked: &RwLock<Ranked>,
        reached: &mut (Version, String),
    ) -> Result<()> {
        let Some(board) = self.boards.named(&self.key.board) else { return Ok(()) };
        let as_of = now().min(self.boards.calendar.times(&self.period).end);
        loop {
            let changes =
                self.store.list_changes(board.of(), &self.key, reached, CHANGES_PER_READ).await?;
            let (mut listings, is_last) =
                (self.listings(board, &changes).await?, changes.len() < CHANGES_PER_READ as usize);
            let mut ranked = ranked.write();
            for Change { version, member, total } in changes {
                let (title, until) = listings.remove(&member).unwrap_or((String::new(), Time::END));
                match total.filter(|_| until > as_of && !self.boards.hides(board.of(), &member)) {
                    None => ranked.remove(&member),
                    Some(total) => ranked.put(Row {
                        key: SortKey::new(total.score, total.at, board.half_life),
                        at: total.at,
                        id: member.as_str().into(),
                        title: title.into(),
                        score_bits: total.score.to_bits(),
                        until,
                    }),
                }
                *reached = (version, member);
            }
            if is_last {
                ranked.expire(as_of);
                return Ok(());
            }
        }
    }

    /// Whoever is left out has no title, and is listed for good.
    async fn listings(
        &self,
        board: &Board,
        changes: &[Change],
    ) -> Result<HashMap<String, Listing>> {
        let members = changes
            .iter()
            .filter(|change| change.total.is_some())
            .map(|change| change.member.as_str());
        let listed_until = |is_listed| if is_listed { Time::END } else { Time::NEVER };
        let Ranks::Users { newcomer_for, .. } = &board.ranks else {
            let topics = self.store.topics(&Vec::from_iter(members.flat_map(TopicId::new))).await?;
            return Ok(topics
                .into_iter()
                .map(|topic| {
                    (
                        topic.id.to_string(),
                        (topic.title.value.clone(), listed_until(topic.is_visible())),
                    )
                })
                .collect());
        };

        let (ids, mut listings) = (Vec::from_iter(members.flat_map(UserId::new)), HashMap::new());
        if let Some(span) = newcomer_for {
            let firsts = self.store.first_deeds(&ids).await?.into_iter();
            listings.extend(
                firsts.map(|(user, first)| (user.to_string(), (String::new(), first + *span))),
            );
        }
        for user in self.store.users(&ids).await? {
            let (title, until) =
                listings.entry(user.id.to_string()).or_insert((String::new(), Time::END));
            let new_until = newcomer_for
                .filter(|_| user.joined.has_happened())
                .map_or(Time::END, |span| user.joined + span);
            (*title, *until) = (
                user.name.value,
                new_until.min(*until).min(listed_until(user.standing.value == Standing::Active)),
            );
        }
        Ok(listings)
    }
}
