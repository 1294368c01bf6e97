//! What a page needs to know of its reader.

use upthread_db::{Cell, Result, Statement};
use upthread_domain::{
    Ballot, BallotKey, Comment, CommentId, Ordinal, RelationKind, Report, Thread, TopicId, UserId,
    UserKey, Version,
};

use crate::{
    Store,
    record::comments,
    write::{BY_USER, ballot_columns, read_ballot, read_report},
};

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
    pub async fn presences(
        &self,
        visits: &[(UserId, TopicId)],
    ) -> Result<Vec<((UserId, TopicId), Presence)>> {
        // Not EXISTS, which PostgreSQL may turn into a hash of the whole table.
        let sql = "SELECT column1, column2,
              coalesce((SELECT version FROM users WHERE user_id = column1), 0),
              coalesce((SELECT CAST(1 AS BIGINT) FROM votes
                WHERE user_id = column1 AND topic_id = column2 LIMIT 1), 0),
              coalesce((SELECT ordinal FROM comments
                WHERE author_id <> '' AND author_id = column1 AND topic_id = column2
                ORDER BY ordinal DESC LIMIT 1), -1),
              coalesce((SELECT CAST(1 AS BIGINT) FROM comments
                WHERE private = 1 AND author_id = column1 AND topic_id = column2 LIMIT 1), 0)
            FROM {batch}";
        let keys = visits.iter().map(|(user, topic)| vec![user.value(), topic.value()]);
        self.database
            .select(Statement::batch(sql, keys), |row| {
                let visit = (row.get()?, row.get()?);
                Ok((
                    visit,
                    Presence {
                        version: row.get()?,
                        has_voted: row.get()?,
                        latest: row.int()?.try_into().ok().map(Ordinal),
                        has_private: row.get()?,
                    },
                ))
            })
            .await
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
