//! Saves what the fold changed, with one statement for each table and kind of change.

use std::collections::BTreeMap;

use upthread_db::{Cell, Result, Sql, Statement, Value, delete, insert, update, upsert};
use upthread_domain::{
    Ballot, Report, TopicId,
    fold::{Changes, Loaded},
};

use crate::{
    Transaction, attention, changes,
    record::{comments, topics},
};

const COMMENT_KEY: &str = "topic_id, comment_id";
const USER_FACT_KEY: &str = "topic_id, comment_id, user_id";

impl Transaction {
    /// `before` is what the changes were folded from. It tells which rows are new, and those take
    /// half the time to write.
    pub async fn save(
        &mut self,
        all: &[Changes<'_>],
        before: &BTreeMap<TopicId, Loaded>,
    ) -> Result<()> {
        let mut rows = Edits::new("comments", COMMENT_KEY, comments::SAVED);
        let mut texts = Edits::new("texts", COMMENT_KEY, "text");
        let mut votes =
            Edits::new("votes", USER_FACT_KEY, "value, at, first_liked_at, void, class");
        let mut reports = Edits::new("reports", USER_FACT_KEY, "value, at, void, suspect");
        let mut recounted = Vec::new();
        for change in all {
            let (topic, loaded) = (&change.topic.id, before.get(&change.topic.id));
            let is_new = |id| loaded.is_some_and(|loaded| !loaded.comments.contains_key(id));
            for comment in &change.comments {
                if change.recounted.contains(&comment.ordinal) {
                    recounted.push(comments::recounted(comment, &change.topic));
                    continue;
                }
                let key = [topic.value(), comment.id.value()];
                rows.push(key, is_new(&comment.id), Some(comments::values(comment, &change.topic)));
            }
            for (id, text) in &change.texts {
                let values = (!text.is_empty()).then(|| [text.as_bytes().into()]);
                texts.push([topic.value(), id.value()], is_new(id), values);
            }
            for (key, Ballot { vote, first_liked, void, class }) in &change.votes {
                let is_new = loaded.is_some_and(|loaded| !loaded.votes.contains_key(key));
                let values = vote.at.has_happened().then(|| {
                    [
                        vote.value.value(),
                        vote.at.value(),
                        first_liked.value(),
                        void.value(),
                        class.value(),
                    ]
                });
                votes.push([topic.value(), key.0.value(), key.1.value()], is_new, values);
            }
            for ((comment, user), Report { stands, void, suspect }) in &change.reports {
                let values = stands.at.has_happened().then(|| {
                    [stands.value.value(), stands.at.value(), void.value(), suspect.value()]
                });
                reports.push([topic.value(), comment.value(), user.value()], false, values);
            }
        }

        let mut statements = vec![
            Statement::batch(topics::upsert(), all.iter().map(|change| topics::row(&change.topic))),
            Statement::batch(changes::APPEND, all.iter().map(changes::entry)),
            attention::save_seen(all),
            Statement::batch(update("comments", COMMENT_KEY, comments::RECOUNTED), recounted),
        ];
        statements.extend([rows, texts, votes, reports].into_iter().flat_map(Edits::statements));
        for statement in statements {
            self.connection.execute(statement).await?;
        }
        Ok(())
    }
}

struct Edits<'a> {
    table: &'static str,
    key: &'static str,
    columns: &'static str,
    inserted: Vec<Vec<Value<'a>>>,
    updated: Vec<Vec<Value<'a>>>,
    deleted: Vec<Vec<Value<'a>>>,
}

impl<'a> Edits<'a> {
    fn new(table: &'static str, key: &'static str, columns: &'static str) -> Self {
        let (inserted, updated, deleted) = Default::default();
        Self { table, key, columns, inserted, updated, deleted }
    }

    /// A row with no values is deleted.
    fn push<const N: usize>(
        &mut self,
        key: [Value<'a>; N],
        is_new: bool,
        values: Option<impl IntoIterator<Item = Value<'a>>>,
    ) {
        let rows = match values {
            None => &mut self.deleted,
            Some(_) if is_new => &mut self.inserted,
            Some(_) => &mut self.updated,
        };
        rows.push(key.into_iter().chain(values.into_iter().flatten()).collect());
    }

    fn statements(self) -> Vec<Statement<'a>> {
        let Self { table, key, columns, inserted, updated, deleted } = self;
        let statement = |rows: Vec<_>, sql: &dyn Fn() -> Sql<'a>| {
            (!rows.is_empty()).then(|| Statement::batch(sql(), rows))
        };
        let statements = [
            statement(inserted, &|| insert(table, key, columns).into()),
            statement(updated, &|| upsert(table, key, columns).into()),
            statement(deleted, &|| delete(table, key)),
        ];
        statements.into_iter().flatten().collect()
    }
}
