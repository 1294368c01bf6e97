//! Finds topics and users by the start of an id or a part of a name, in any case.

use std::{cmp::Reverse, collections::BTreeSet};

use upthread_api::{Result, show};
use upthread_domain::{TopicId, UserId, Version, normalise};
use upthread_proto::v1;
use upthread_store::Searched;

use crate::Moderation;

const FOUND: usize = 20;
const NAMES_PER_READ: u32 = 2000;
const NAMES_SEARCHED: u32 = 100_000;

impl Moderation {
    pub async fn find_topics(&self, query: &str) -> Result<v1::FindTopicsResponse> {
        let (ids, partial) = self.search(Searched::Topics, query).await?;
        let ids: Vec<_> = ids.iter().flat_map(|id| TopicId::new(id)).collect();
        let mut topics = self.store.topics(&ids).await?;
        topics.sort_by_key(|topic| ids.iter().position(|id| *id == topic.id));
        Ok(v1::FindTopicsResponse { topics: topics.iter().map(show::topic).collect(), partial })
    }

    pub async fn find_users(&self, query: &str) -> Result<v1::FindUsersResponse> {
        let (ids, partial) = self.search(Searched::Users, query).await?;
        let ids = ids.iter().flat_map(|id| UserId::new(id)).collect();
        Ok(v1::FindUsersResponse { users: self.users(ids).await?, partial })
    }

    /// The very id first, and then the most recently changed. Also says whether names were left unread.
    async fn search(&self, of: Searched, query: &str) -> Result<(Vec<String>, bool)> {
        let (start, words) = (query.to_lowercase(), normalise(query));
        let keep_best = |found: &mut Vec<(String, Version)>| {
            found.sort_by_cached_key(|(id, version)| {
                (id != query, id.to_lowercase() != start, Reverse(*version), id.clone())
            });
            let mut ids = BTreeSet::new();
            found.retain(|(id, _)| ids.insert(id.clone()));
            found.truncate(FOUND);
        };
        let by_id = self.ids_starting(of, query).await?;
        let mut found: Vec<_> = by_id.into_iter().map(|id| (id, Version::NONE)).collect();
        let mut after = Some(String::new());
        for _ in 0..NAMES_SEARCHED / NAMES_PER_READ {
            let Some(last) = after else { break };
            let mut headings = self.store.headings(of, &last, NAMES_PER_READ).await?;
            after = headings.get(NAMES_PER_READ as usize - 1).map(|last| last.id.clone());
            headings.retain(|one| {
                one.id.to_lowercase().starts_with(&start) || normalise(&one.name).contains(&words)
            });
            found.extend(headings.into_iter().map(|one| (one.id, one.version)));
            keep_best(&mut found);
        }
        Ok((found.into_iter().map(|(id, _)| id).collect(), after.is_some()))
    }

    /// Some of the ids that start with the query. It costs the same however many ids there are.
    async fn ids_starting(&self, of: Searched, query: &str) -> Result<BTreeSet<String>> {
        let spellings = self.spellings(of, query).await?;
        let (mut found, mut starts) = (BTreeSet::new(), spellings.clone());
        while !starts.is_empty() && found.len() < FOUND {
            let mut ids = self.store.first_ids(of, &starts).await?;
            ids.retain(|id| {
                spellings.iter().any(|start| id.starts_with(start)) && found.insert(id.clone())
            });
            // No id holds NUL, so this is the least that comes after each.
            starts = ids.into_iter().map(|id| id + "\u{1}").collect();
        }
        Ok(found)
    }

    /// The ways in which ids spell the query. An index can't ignore case, so this asks it after each
    /// letter which spellings have come this far.
    async fn spellings(&self, of: Searched, query: &str) -> Result<Vec<String>> {
        let mut spellings = vec![String::new()];
        for letter in query.chars() {
            let mut cases = vec![letter.to_string()];
            for case in [letter.to_lowercase().to_string(), letter.to_uppercase().to_string()] {
                cases.extend((!cases.contains(&case)).then_some(case));
            }
            // The query's own spelling stays first, so the cut below never takes it.
            spellings = (spellings.iter())
                .flat_map(|start| cases.iter().map(move |case| format!("{start}{case}")))
                .collect();
            if cases.len() > 1 {
                let ids = self.store.first_ids(of, &spellings).await?;
                spellings.retain(|start| ids.iter().any(|id| id.starts_with(start)));
                spellings.truncate(FOUND);
            }
        }
        Ok(spellings)
    }
}
