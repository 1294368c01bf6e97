//! What outlasts a view or a pick, and what an erasure or a purge deletes.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use upthread_db::{Cell, Connection, Result, Row, Statement, Value, ago, delete, update};
use upthread_domain::{CommentId, Time, TopicId, UserId};

use crate::{
    ExperimentStore,
    enrolments::PICK_KEY,
    visitors::{GUEST_COMMENT_KEY, GUEST_VIEW_KEY, visitor_at},
};

const NANOS_PER_DAY: i64 = 86_400_000_000_000;

/// Its user or, for a guest's, its visitor. Then its time, and its dwell in milliseconds.
type ExpiredView = (Option<UserId>, Time, u64);

/// The columns of [`PICK_KEY`].
type PickKey = (UserId, u32, TopicId, CommentId);

impl ExperimentStore {
    /// Deletes up to `limit` views that came longer ago than `kept`, and says how many. What they
    /// added to experiments stays.
    pub async fn purge_old_views(&self, kept: Duration, limit: u32) -> Result<usize> {
        let mut transaction = self.store.begin().await?;
        let mut views = transaction.purge_views(kept, limit).await?;
        let of_guests = Statement::new(
            format!(
                "DELETE FROM guest_views WHERE ({GUEST_VIEW_KEY}) IN
                   (SELECT {GUEST_VIEW_KEY} FROM guest_views WHERE received_at < $1 ORDER BY received_at LIMIT $2)
                 RETURNING visitor, at, dwell_millis"
            ),
            [ago(kept), (i64::from(limit) - views.len() as i64).into()],
        );
        let connection = transaction.connection();
        views.extend(
            connection.all(of_guests, |row| Ok((row.get()?, row.get()?, row.get()?))).await?,
        );
        roll_up(connection, &views).await?;
        transaction.commit().await.map(|()| views.len())
    }

    /// Also deletes what is known of the visitors that the user has been.
    pub async fn purge_user(&self, user: &UserId) -> Result<()> {
        let sql = "SELECT DISTINCT visitor FROM sign_ins WHERE user_id = $1 AND visitor <> ''";
        let visitors = self.database.select(Statement::new(sql, [user.value()]), |row| row.get());
        let visitors: Vec<UserId> = visitors.await?;
        for reader in visitors.iter().chain([user]) {
            for (table, key, column) in [
                ("enrolments", "phase_id, user_id", "user_id"),
                ("picks", PICK_KEY, "user_id"),
                ("past_dwell", "user_id, phase_id, day", "user_id"),
                ("guest_views", GUEST_VIEW_KEY, "visitor"),
                ("guest_comments", GUEST_COMMENT_KEY, "visitor"),
            ] {
                self.database.purge_rows(table, key, column, reader.as_str()).await?;
            }
        }
        // Last, so that a job which is cut short still finds the visitors.
        self.database.purge_rows("sign_ins", "user_id, at", "user_id", user.as_str()).await
    }

    pub async fn purge_topic(&self, topic: &TopicId) -> Result<()> {
        for (table, key) in [("picks", PICK_KEY), ("guest_comments", GUEST_COMMENT_KEY)] {
            self.database.purge_rows(table, key, "topic_id", topic.as_str()).await?;
        }
        Ok(())
    }

    /// Goes through up to `limit` picks that came longer ago than `kept`, and says how many. One
    /// that its reader voted on or reported is part of a report, and stays for good.
    pub async fn purge_old_picks(&self, kept: Duration, limit: u32) -> Result<usize> {
        let sql = format!(
            "SELECT {PICK_KEY} FROM picks WHERE received_at < $1 ORDER BY received_at LIMIT $2"
        );
        let read = |row: &mut Row<'_>| Ok((row.get()?, row.get()?, row.get()?, row.get()?));
        let old: Vec<PickKey> =
            self.database.select(Statement::new(sql, [ago(kept), limit.value()]), read).await?;

        let answered = self.answered(&old).await?;
        let keys = |is_answered| {
            let picks =
                old.iter().enumerate().filter(|(at, _)| answered.contains(at) == is_answered);
            Vec::from_iter(picks.map(|(_, (reader, phase, topic, comment))| {
                vec![reader.value(), phase.value(), topic.value(), comment.value()]
            }))
        };
        let keep = update("picks", PICK_KEY, format!("received_at = {}", Time::END.0));
        let statements = vec![
            Statement::batch(delete("picks", PICK_KEY), keys(false)),
            Statement::batch(keep, keys(true)),
        ];
        self.database.writer().await?.execute_all(statements).await.map(|()| old.len())
    }

    /// The places of the picks that were voted on or reported, by their reader or a user who was them.
    async fn answered(&self, picks: &[PickKey]) -> Result<HashSet<usize>> {
        let readers = Vec::from_iter(BTreeSet::from_iter(picks.iter().map(|(reader, ..)| reader)));
        let mut accounts = HashMap::<_, Vec<_>>::new();
        for (place, user) in self.accounts(&readers).await? {
            accounts.entry(readers[place]).or_default().push(user);
        }
        let mut rows = Vec::new();
        for (place, (reader, _, topic, comment)) in (0..).zip(picks) {
            for user in accounts.get(reader).into_iter().flatten().chain([reader]) {
                rows.push(vec![topic.value(), comment.value(), user.value(), Value::Int(place)]);
            }
        }
        let stands =
            "topic_id = column1 AND comment_id = column2 AND user_id = column3 AND value <> 0";
        let mut answered = HashSet::new();
        for table in ["votes", "reports"] {
            let facts =
                Statement::batch(self.database.lookup("column4", table, stands), rows.clone());
            answered.extend(self.database.select(facts, |row| Ok(row.int()? as usize)).await?);
        }
        Ok(answered)
    }
}

/// Adds each view to the reader whom a report would credit: its visitor where enrolled, or else its user.
async fn roll_up(transaction: &mut Connection, views: &[ExpiredView]) -> Result<()> {
    let sql =
        format!("SELECT column1, column2, {} FROM {{batch}}", visitor_at("column1", "column2"));
    let keys: Vec<_> = views.iter().map(|(user, at, _)| vec![user.value(), at.value()]).collect();
    let visitors = transaction
        .all(Statement::batch(sql, keys), |row| Ok(((row.get()?, row.get()?), row.get()?)));
    let visitors: HashMap<(Option<UserId>, Time), Option<UserId>> =
        visitors.await?.into_iter().collect();

    let mut credits = Vec::new();
    for (user, at, dwell) in views {
        let visitor = visitors.get(&(user.clone(), *at)).and_then(Option::as_ref);
        credits.extend(visitor.map(|visitor| (visitor, at, dwell, None)));
        credits.extend(user.as_ref().map(|user| (user, at, dwell, visitor)));
    }
    credits.sort();
    let sql = format!(
        "INSERT INTO past_dwell (user_id, phase_id, day, at, dwell_millis)
         SELECT user_id, phases.phase_id, column2 / {NANOS_PER_DAY}, min(column2), sum(column3)
         FROM {{batch}} CROSS JOIN enrolments CROSS JOIN phases
         WHERE user_id = column1 AND column2 >= at AND phases.phase_id = enrolments.phase_id
           AND (ended_at = -1 OR column2 < ended_at)
           AND (SELECT 1 FROM enrolments AS rival WHERE rival.phase_id = enrolments.phase_id
                  AND rival.user_id = column4 AND rival.at <= column2) IS NULL
         GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
         ON CONFLICT (user_id, phase_id, day) DO UPDATE SET dwell_millis = past_dwell.dwell_millis + excluded.dwell_millis"
    );
    let mut rows = Vec::new();
    for (reader, at, dwell, rival) in credits {
        let rival = rival.map_or("", UserId::as_str);
        rows.push(vec![reader.value(), at.value(), dwell.value(), rival.into()]);
    }
    transaction.execute(Statement::batch(sql, rows)).await.map(drop)
}
