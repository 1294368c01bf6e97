//! Applies a list's changes to a copy of it. Whoever is hidden, banned or deleted is left out here,
//! so that pages and ranks always agree, and a closed period's rows need not change.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use upthread_api::Result;
use upthread_boards::{BoardStore, EntryChange, ListKey};
use upthread_db::now;
use upthread_domain::{SortKey, Time, UserId, Version, calendar::Period};
use upthread_policy::boards::{Board, Boards, Ranks};

use super::{Ranked, RankedMember};

const CHANGES_PER_READ: u32 = 2000;

pub(super) struct Loader {
    pub store: BoardStore,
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
            for EntryChange { version, member, total } in changes {
                let (title, until) = listings.remove(&member).unwrap_or((String::new(), Time::END));
                match total.filter(|_| until > as_of && !self.boards.hides(board.of(), &member)) {
                    None => ranked.remove(&member),
                    Some(total) => ranked.put(RankedMember {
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

    /// Loads members' listings. A member who is not in the result has no title, and never expires.
    async fn listings(
        &self,
        board: &Board,
        changes: &[EntryChange],
    ) -> Result<HashMap<String, Listing>> {
        let ranked = changes.iter().filter(|change| change.total.is_some());
        let members = Vec::from_iter(ranked.map(|change| change.member.as_str()));
        let listed_until = |is_listed| if is_listed { Time::END } else { Time::NEVER };
        let Ranks::Users { newcomer_for, .. } = &board.ranks else {
            let topics = self.store.facts.topic_listings(&members).await?.into_iter();
            let listings = topics.map(|(id, topic)| {
                (id, (topic.title, listed_until(topic.is_visible && !topic.is_author_banned)))
            });
            return Ok(listings.collect());
        };

        let mut listings = HashMap::new();
        if let Some(span) = newcomer_for {
            let ids = Vec::from_iter(members.iter().copied().flat_map(UserId::new));
            let firsts = self.store.first_actions(&ids).await?.into_iter();
            listings.extend(
                firsts.map(|(user, first)| (user.to_string(), (String::new(), first + *span))),
            );
        }
        for (id, user) in self.store.facts.user_listings(&members).await? {
            let (title, until) = listings.entry(id).or_insert((String::new(), Time::END));
            let new_until = newcomer_for
                .filter(|_| user.joined.has_happened())
                .map_or(Time::END, |span| user.joined + span);
            (*title, *until) = (user.name, new_until.min(*until).min(listed_until(user.is_active)));
        }
        Ok(listings)
    }
}
