//! What a page needs to know of its reader.

use std::collections::HashMap;

use upthread_db::{Cell, DbError, Result, Row, Statement};
use upthread_domain::{
    Ballot, BallotKey, Comment, CommentId, Ordinal, RelationKind, Report, Thread, TopicId, UserId,
    UserKey, Version, Vote,
};

use crate::{
    Store,
    record::comments,
    write::{BY_USER, ballot_columns, read_ballot, read_report},
};

/// So few of a reader's votes in a topic come with their visit. More take a query for each page.
const VOTES_IN_HAND: usize = 32;

/// What one query finds of one reader and one topic.
#[derive(Default)]
pub struct Visit {
    pub presence: Presence,
    pub topic_version: Version,
    /// All their votes on its comments, or `None` if there are too many.
    pub votes: Option<HashMap<CommentId, OwnVote>>,
}

#[derive(Clone, Copy, Default)]
pub struct OwnVote {
    pub vote: Vote,
    /// The totals leave it out, because its user is banned.
    pub void: bool,
}

/// Which of the other queries here are worth making for one reader of one topic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Presence {
    /// The version of their row, and so of their relations. 0 if they have none.
    pub version: Version,
    pub has_voted: bool,
    /// The comment of theirs that came last.
    pub latest: Option<Ordinal>,
    pub has_private: bool,
}

impl Store {
    /// One for each pair, in no order.
    pub async fn visits(
        &self,
        pairs: &[(UserId, TopicId)],
    ) -> Result<Vec<((UserId, TopicId), Visit)>> {
        // Not EXISTS, which PostgreSQL may turn into a hash of the whole table.
        let sql = format!(
            "SELECT column1, column2,
              coalesce((SELECT string_agg(
                  value || ' ' || void || ' ' || octet_length(comment_id) || ' ' || comment_id, '')
                FROM (SELECT value, void, comment_id FROM votes
                  WHERE user_id = column1 AND topic_id = column2 AND comment_id > ''
                  LIMIT {}) AS own), ''),
              coalesce((SELECT version FROM users WHERE user_id = column1), 0),
              coalesce((SELECT ordinal FROM comments
                WHERE author_id <> '' AND author_id = column1 AND topic_id = column2
                ORDER BY ordinal DESC LIMIT 1), -1),
              coalesce((SELECT CAST(1 AS BIGINT) FROM comments
                WHERE private = 1 AND author_id = column1 AND topic_id = column2 LIMIT 1), 0),
              coalesce((SELECT version FROM topics WHERE topic_id = column2), 0)
            FROM {{batch}}",
            VOTES_IN_HAND + 1
        );
        let keys = pairs.iter().map(|(user, topic)| vec![user.value(), topic.value()]);
        let read = |row: &mut Row<'_>| {
            let pair = (row.get()?, row.get()?);
            let votes = read_votes(row.text()?).ok_or_else(|| DbError::corrupt("a vote"))?;
            let presence = Presence {
                version: row.get()?,
                has_voted: !votes.is_empty(),
                latest: row.int()?.try_into().ok().map(Ordinal),
                has_private: row.get()?,
            };
            let votes = (votes.len() <= VOTES_IN_HAND).then_some(votes);
            Ok((pair, Visit { presence, topic_version: row.get()?, votes }))
        };
        self.database.select(Statement::batch(sql, keys), read).await
    }

    /// One for each id, in no order. A user with no row is at version 0.
    pub async fn user_versions(&self, ids: &[UserId]) -> Result<Vec<(UserId, Version)>> {
        let sql = "SELECT column1, coalesce((SELECT version FROM users WHERE user_id = column1), 0)
            FROM {batch}";
        let statement = Statement::batch(sql, ids.iter().map(|id| vec![id.value()]));
        self.database.select(statement, |row| Ok((row.get()?, row.get()?))).await
    }

    /// Past the limit it leaves out follows first, and blocks last.
    pub async fn relations(
        &self,
        user: &UserId,
        limit: u32,
    ) -> Result<Vec<(RelationKind, UserKey)>> {
        let statement = Statement::new(
            "SELECT tie, other_id FROM relations WHERE user_id = $1 AND value = 1
             ORDER BY tie DESC, other_id DESC LIMIT $2",
            [user.value(), limit.value()],
        );
        self.database.select(statement, |row| Ok((row.get()?, row.get::<UserId>()?.key()))).await
    }

    /// The latest of a user's comments in a topic that are listed for them alone.
    pub async fn private_comments(
        &self,
        user: &UserId,
        topic: &TopicId,
        limit: u32,
    ) -> Result<Vec<Comment>> {
        let sql = format!(
            "SELECT {} FROM comments WHERE private = 1 AND author_id = $1 AND topic_id = $2
             ORDER BY ordinal DESC LIMIT $3",
            comments::COLUMNS
        );
        self.database
            .select(
                Statement::new(sql, [user.value(), topic.value(), limit.value()]),
                comments::read,
            )
            .await
    }

    /// The latest of a banned user's votes on a topic's comments, which the totals leave out.
    pub async fn void_votes(
        &self,
        user: &UserId,
        topic: &TopicId,
        limit: u32,
    ) -> Result<Vec<(CommentId, Ballot)>> {
        let sql = format!(
            "SELECT comment_id, {} FROM votes
             WHERE user_id = $1 AND topic_id = $2 AND comment_id <> '' AND void = 1 AND value <> 0
             ORDER BY at DESC, comment_id LIMIT $3",
            ballot_columns()
        );
        let statement = Statement::new(sql, [user.value(), topic.value(), limit.value()]);
        self.database.select(statement, |row| Ok((row.get()?, read_ballot(row)?))).await
    }

    /// Some of a topic's comments that a banned user has reported, which the totals leave out.
    pub async fn void_reports(
        &self,
        user: &UserId,
        topic: &TopicId,
        limit: u32,
    ) -> Result<Vec<(CommentId, Report)>> {
        let statement = Statement::new(
            "SELECT comment_id, value, at, void, suspect FROM reports
             WHERE user_id = $1 AND topic_id = $2 AND void = 1 AND value = 1 ORDER BY comment_id LIMIT $3",
            [user.value(), topic.value(), limit.value()],
        );
        self.database.select(statement, |row| Ok((row.get()?, read_report(row)?))).await
    }

    /// The top-level comment of each of these threads that has replies, in no order.
    pub async fn thread_roots(
        &self,
        topic: &TopicId,
        threads: &[Thread],
    ) -> Result<Vec<(Thread, CommentId)>> {
        let root = "topic_id = column1 AND thread = column2 AND parent_id = '' AND threaded = 1";
        let sql = self.database.lookup("thread, comment_id", "comments", root);
        let keys = threads.iter().map(|thread| vec![topic.value(), thread.value()]);
        self.database.select(Statement::batch(sql, keys), |row| Ok((row.get()?, row.get()?))).await
    }

    /// Leaves out votes that were never cast. In no order.
    pub async fn ballots(&self, keys: &[BallotKey]) -> Result<Vec<(BallotKey, Ballot)>> {
        let columns = &format!("topic_id, comment_id, user_id, {}", ballot_columns());
        let keys = keys.iter().map(|key| vec![key.0.value(), key.1.value(), key.2.value()]);
        let statement = Statement::batch(self.database.lookup(columns, "votes", BY_USER), keys);
        self.database
            .select(statement, |row| Ok(((row.get()?, row.get()?, row.get()?), read_ballot(row)?)))
            .await
    }
}

/// An id may hold any character, so each comes after its length.
fn read_votes(mut rest: &str) -> Option<HashMap<CommentId, OwnVote>> {
    let mut votes = HashMap::new();
    while !rest.is_empty() {
        let mut parts = rest.splitn(4, ' ');
        let (vote, void) = (Vote::from_value(parts.next()?.parse().ok()?)?, parts.next()? != "0");
        let length = parts.next()?.parse().ok()?;
        let (id, others) = parts.next()?.split_at_checked(length)?;
        rest = others;
        votes.insert(CommentId::new(id).ok()?, OwnVote { vote, void });
    }
    Some(votes)
}
