//! The audit log: who decided what, and why.

use std::collections::BTreeSet;

use tonic::Status;
use upthread_api::{Error, invalid, paging, show};
use upthread_db::{Cell, Connection, Result, Row, Statement, Value, insert};
use upthread_domain::{CommentId, EventId, Standing, Time, Topic, TopicId, UserId};
use upthread_proto::v1;
use upthread_store::{CommentKey, Transaction};

use crate::{
    Decisions, Moderation,
    action::Action,
    describe::Length,
    request::{Decision, Subject},
};

const COLUMNS: &str = "at, key_name, action, topic_id, comment_id, user_id, reason";
const LATEST_FIRST: &str = "ORDER BY at DESC, decision_id DESC";

/// A reason may quote its user, so it goes with their id.
const FORGET: &str = "UPDATE decisions SET user_id = '', reason = ''";

pub(crate) struct Record {
    pub id: EventId,
    at: Time,
    key: String,
    pub action: Action,
    pub comment: Option<CommentKey>,
    pub user: Option<UserId>,
    reason: String,
}

impl Record {
    pub fn new(call: &Decisions, decision: &Decision, user: Option<UserId>, at: Time) -> Self {
        let comment = match &decision.subject {
            Subject::Comment(key) => Some(key.clone()),
            Subject::User(_) => None,
        };
        let (id, key, reason) = (decision.id.clone(), call.key.clone(), call.reason.clone());
        Self { id, at, key, action: decision.action, comment, user, reason }
    }

    pub fn is_of(&self, call: &Decisions, decision: &Decision) -> bool {
        (self.action, &self.reason) == (decision.action, &call.reason)
            && match &decision.subject {
                Subject::Comment(key) => self.comment.as_ref() == Some(key),
                Subject::User(user) => self.user.as_ref() == Some(user),
            }
    }

    pub fn show(&self) -> v1::DecisionRecord {
        let (topic, comment) = self.comment_ids();
        v1::DecisionRecord {
            id: self.id.to_string(),
            time: show::time(self.at),
            key: self.key.clone(),
            action: self.action.into(),
            topic_id: topic.into(),
            comment_id: comment.into(),
            user_id: UserId::or_empty(&self.user).into(),
            reason: self.reason.clone(),
        }
    }

    fn comment_ids(&self) -> (&str, &str) {
        self.comment.as_ref().map_or(("", ""), |(topic, id)| (topic.as_str(), id.as_str()))
    }

    fn values(&self) -> Vec<Value<'_>> {
        let ((topic, comment), action) = (self.comment_ids(), self.action.as_str_name());
        let head = [self.id.value(), self.at.value(), self.key.value()];
        let names = [action, topic, comment].map(Value::from);
        head.into_iter().chain(names).chain([self.user.value(), self.reason.value()]).collect()
    }

    fn read(row: &mut Row<'_>) -> Result<Self> {
        Ok(Self {
            id: row.get()?,
            at: row.get()?,
            key: row.get()?,
            action: Action::from_str_name(row.text()?).unwrap_or_default(),
            comment: row.get::<Option<TopicId>>()?.zip(row.get()?),
            user: row.get()?,
            reason: row.get()?,
        })
    }
}

pub(crate) async fn append(transaction: &mut Transaction, records: &[Record]) -> Result<()> {
    let rows: Vec<_> = records.iter().map(Record::values).collect();
    let statement = Statement::batch(insert("decisions", "decision_id", COLUMNS), rows);
    transaction.connection().execute(statement).await.map(drop)
}

pub(crate) async fn with_ids(
    transaction: &mut Transaction,
    ids: Vec<&EventId>,
) -> Result<Vec<Record>> {
    let sql = format!(
        "SELECT decision_id, {COLUMNS} FROM decisions WHERE decision_id IN (SELECT * FROM {{batch}})"
    );
    let statement = Statement::batch(sql, ids.into_iter().map(|id| vec![id.value()]));
    transaction.connection().all(statement, Record::read).await
}

/// Clears the author and the reason from the decisions on purged comments.
pub async fn forget_comments(
    connection: &mut Connection,
    comments: &[(&TopicId, &CommentId)],
) -> Result<()> {
    let sql = format!(
        "{FORGET} WHERE topic_id <> '' AND (topic_id, comment_id) IN (SELECT * FROM {{batch}})"
    );
    let rows: Vec<_> = comments.iter().map(|(topic, id)| vec![topic.value(), id.value()]).collect();
    connection.execute(Statement::batch(sql, rows)).await.map(drop)
}

impl Moderation {
    pub async fn list_decisions(
        &self,
        request: v1::ListDecisionsRequest,
    ) -> Result<v1::ListDecisionsResponse, Status> {
        let v1::ListDecisionsRequest { topic_id, comment_id, user_id, .. } = &request;
        let (size, list) = (
            paging::page_size(request.page_size, 20, 100)?,
            format!("decisions {:?}", [topic_id, comment_id, user_id]),
        );
        let (at, id) = paging::last_in::<(i64, EventId)>(&request.page_token, &list)?.unzip();
        let (at, limit) = (at.unwrap_or(i64::MAX), size as i64 + 1);
        let mut values = vec![at.into(), id.value(), limit.into()];
        let mut condition = String::from("(at, decision_id) < ($1, $2)");
        if !(topic_id.is_empty() && comment_id.is_empty()) {
            TopicId::new(topic_id).map_err(invalid("topic_id"))?;
            CommentId::new(comment_id).map_err(invalid("comment_id"))?;
            values.extend([topic_id, comment_id].map(|id| Value::from(id.as_str())));
            condition += " AND topic_id <> '' AND topic_id = $4 AND comment_id = $5";
        }
        if UserId::optional(user_id).map_err(invalid("user_id"))?.is_some() {
            values.push(user_id.as_str().into());
            condition += &format!(" AND user_id <> '' AND user_id = ${}", values.len());
        }
        let sql = format!(
            "SELECT decision_id, {COLUMNS} FROM decisions WHERE {condition} {LATEST_FIRST} LIMIT $3"
        );
        let mut records = self.records(Statement::new(sql, values)).await.map_err(Error::from)?;
        let next_page_token =
            paging::cut(&mut records, size, &list, |record| (record.at.0, record.id.clone()));

        // An erasure or a purge shows at once, though its job may not have come here yet.
        let topics = records.iter().filter_map(|one| Some(one.comment.as_ref()?.0.clone()));
        let topics = Vec::from_iter(topics);
        let topics = self.store.topics(&topics).await.map_err(Error::from)?;
        records.retain(|record| {
            let is_its = |topic: &&Topic| topic.id.as_str() == record.comment_ids().0;
            !topics.iter().filter(is_its).any(|topic| topic.is_purged)
                && (user_id.is_empty() || record.user.is_some())
        });

        let named: BTreeSet<_> = records.iter().filter_map(|one| one.comment.clone()).collect();
        Ok(v1::ListDecisionsResponse {
            decisions: records.iter().map(Record::show).collect(),
            comments: self.comments(named.into_iter().collect(), Length::Start).await?,
            next_page_token,
        })
    }

    pub(crate) async fn latest_on_comments(&self, keys: &[CommentKey]) -> Result<Vec<Record>> {
        let rows = keys.iter().map(|(topic, id)| vec![topic.value(), id.value()]).collect();
        self.latest("topic_id <> '' AND topic_id = column1 AND comment_id = column2", rows).await
    }

    pub(crate) async fn latest_on_users(&self, users: &[UserId]) -> Result<Vec<Record>> {
        let rows = users.iter().map(|user| vec![user.value()]).collect();
        self.latest("user_id <> '' AND user_id = column1 AND topic_id = ''", rows).await
    }

    async fn latest(&self, subject: &str, rows: Vec<Vec<Value<'_>>>) -> Result<Vec<Record>> {
        let latest = format!(
            "decision_id = (SELECT decision_id FROM decisions WHERE {subject} {LATEST_FIRST} LIMIT 1)"
        );
        let columns = format!("decision_id, {COLUMNS}");
        let sql = self.store.database().lookup(&columns, "decisions", &latest);
        self.records(Statement::batch(sql, rows)).await
    }

    /// Clears erased users from them, as the erasure's job will.
    async fn records(&self, statement: Statement<'_>) -> Result<Vec<Record>> {
        let mut records = self.store.database().select(statement, Record::read).await?;
        let named: BTreeSet<_> = records.iter().filter_map(|record| record.user.clone()).collect();
        let mut erased = self.store.users(&Vec::from_iter(named)).await?;
        erased.retain(|user| user.standing.value == Standing::Erased);
        for record in &mut records {
            if erased.iter().any(|user| record.user.as_ref() == Some(&user.id)) {
                (record.user, record.reason) = Default::default();
            }
        }
        Ok(records)
    }

    pub async fn purge_user(&self, user: &UserId) -> Result<()> {
        let sql = format!("{FORGET} WHERE user_id <> '' AND user_id = $1");
        let statement = Statement::new(sql, [user.value()]);
        self.store.database().writer().await?.execute(statement).await.map(drop)
    }

    pub async fn purge_topic(&self, topic: &TopicId) -> Result<()> {
        self.store
            .database()
            .purge_rows("decisions", "decision_id", "topic_id", topic.as_str())
            .await
    }
}
