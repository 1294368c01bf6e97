//! One list of a board, and how its entries in SQL become members of an index. Whoever is hidden,
//! banned or deleted is left out here, so a closed period's rows need not change.

use std::{collections::HashMap, sync::Arc};

use upthread_api::Result;
use upthread_boards::{BoardStore, ListKey, Total};
use upthread_db::now;
use upthread_domain::{SortKey, Time, UserId, board::MemberKind};
use upthread_index::board::{BoardKey, Entry, Member};
use upthread_policy::boards::{Board, Boards, Ranks};

#[derive(Clone)]
pub(super) struct List {
    pub store: BoardStore,
    pub boards: Arc<Boards>,
    /// Its board's place in `boards`.
    pub board: usize,
    pub key: ListKey,
    pub index: BoardKey,
    pub period_end: Time,
}

/// A member's title, and the time until which they are listed.
type Listing = (String, Time);

impl List {
    pub fn board(&self) -> &Board {
        &self.boards.all[self.board]
    }

    /// The moment at which it is decided who is a newcomer.
    pub fn as_of(&self) -> Time {
        now().min(self.period_end)
    }

    /// The entries of those who are listed.
    pub async fn entries(&self, mut totals: Vec<(String, Total)>) -> Result<Vec<Entry>> {
        let (board, as_of) = (self.board(), self.as_of());
        totals.retain(|(id, total)| {
            (board.of() == MemberKind::Topics || total.score != 0.0)
                && !self.boards.hides(board.of(), id)
        });
        let mut listings =
            self.listings(&Vec::from_iter(totals.iter().map(|(id, _)| id.as_str()))).await?;
        let entry = |(id, Total { score, at })| {
            let (title, until) = listings.remove(&id).unwrap_or((String::new(), Time::END));
            let key = SortKey::new(score, at, board.half_life);
            (until > as_of).then_some(Entry { key, member: Member { at, id, title, score }, until })
        };
        Ok(totals.into_iter().filter_map(entry).collect())
    }

    /// A member who is not in the result has no title, and never expires.
    async fn listings(&self, members: &[&str]) -> Result<HashMap<String, Listing>> {
        let listed_until = |is_listed| if is_listed { Time::END } else { Time::NEVER };
        let Ranks::Users { newcomer_for, .. } = &self.board().ranks else {
            let topics = self.store.facts.topic_listings(members).await?.into_iter();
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
        for (id, user) in self.store.facts.user_listings(members).await? {
            let (title, until) = listings.entry(id).or_insert((String::new(), Time::END));
            let new_until = newcomer_for
                .filter(|_| user.joined.has_happened())
                .map_or(Time::END, |span| user.joined + span);
            (*title, *until) = (user.name, new_until.min(*until).min(listed_until(user.is_active)));
        }
        Ok(listings)
    }
}
