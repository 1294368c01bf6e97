//! Takes back the rows of an export. A row that is here already stays as it is.

use tonic::Status;
use upthread_api::{Error, invalid};
use upthread_boards::{BoardStore, Spend, start_over};
use upthread_db::{
    Connection, Result, Value,
    table::{Table, Type, Values},
};
use upthread_domain::{Standing, TopicId};
use upthread_experiment::tables::PHASES;
use upthread_proto::{MAX_PUBLISH_EVENTS, v1};
use upthread_store::Transaction;
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    Exporter,
    rows::{self, Gone},
    sections::{Content, SECTIONS, Taker},
};

/// Consecutive rows of one table.
struct Run {
    table: &'static Table,
    taker: Taker,
    rows: Vec<Values>,
}

impl Exporter {
    pub async fn import_rows(&self, request: v1::ImportRowsRequest) -> Result<(), Status> {
        if request.rows.len() > MAX_PUBLISH_EVENTS {
            let count = request.rows.len();
            return Err(invalid("rows")(format!("has {count}; the limit is {MAX_PUBLISH_EVENTS}")));
        }
        let topic = TopicId::optional(&request.topic_id).map_err(invalid("topic_id"))?;
        let source = TopicId::new(&request.source).map_err(invalid("source"))?;
        let runs = request.rows.chunk_by(|a, b| a.table == b.table).map(read_run);
        let runs: Result<_, String> = runs.collect();
        let runs = runs.map_err(|cause| invalid("rows")(format!("has {cause}")))?;
        Ok(self.save(source.as_str(), runs, topic).await.map_err(Error::from)?)
    }

    async fn save(&self, source: &str, runs: Vec<Run>, moved_to: Option<TopicId>) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        let is_successor = transaction.was_imported_from(source).await?;
        let is_home = source.split('/').next() == Some(self.store.database().identity());
        for Run { table, taker, mut rows } in runs {
            match taker {
                Taker::AnyBoards => start_over(transaction.connection()).await?,
                Taker::Any | Taker::AnyAccounts => {}
                Taker::SameExperiments if is_successor || is_home => {}
                Taker::Successor if is_successor => {}
                Taker::SameExperiments | Taker::Successor | Taker::None => continue,
            }
            rows.iter_mut().for_each(|row| adapt(table, row, moved_to.as_ref()));
            let gone = gone(&mut transaction, table, &rows).await?;
            rows.retain(|row| !gone.names(table, row));
            if taker == Taker::AnyAccounts {
                BoardStore::new(self.store.clone()).import_spends(&mut transaction, rows).await?;
            } else {
                transaction.connection().execute(table.import(rows, moved_to.is_some())).await?;
            }
        }
        transaction.commit().await
    }
}

/// Puts an export's phases in the place of a new database's own.
pub async fn replace_phases(
    transaction: &mut Connection,
    phases: &[v1::ExportRow],
) -> Result<(), Status> {
    let rows: Result<_, _> = phases.iter().map(|row| rows::read(&PHASES, &row.values)).collect();
    let rows = rows.map_err(|cause| invalid("header")(format!("has {cause}")))?;
    Ok(upthread_experiment::replace_phases(transaction, rows).await.map_err(Error::from)?)
}

fn read_run(rows: &[v1::ExportRow]) -> Result<Run, String> {
    let name = rows.first().map_or("", |row| &row.table);
    let Some((table, Content::Rows(taker))) = SECTIONS.iter().find(|(one, _)| one.name == name)
    else {
        return Err(format!("a row of the unknown table {name:.100?}"));
    };
    let rows: Vec<_> =
        rows.iter().map(|row| rows::read(table, &row.values)).collect::<Result<_, _>>()?;
    if *taker == Taker::AnyAccounts && rows.iter().any(|row| Spend::from_export(row).is_none()) {
        return Err(format!(
            "a row of {name} with a bad user_id, request_id, millionths or recipient"
        ));
    }
    Ok(Run { table, taker: *taker, rows })
}

fn adapt(table: &Table, row: &mut Values, moved_to: Option<&TopicId>) {
    for ((_, kind), value) in table.columns.iter().zip(row) {
        match (kind, &*value, moved_to) {
            (Type::Topic, _, Some(topic)) => *value = Value::Text(topic.to_string().into()),
            (Type::EventId, Value::Text(id), Some(topic)) => {
                let new = xxh3_128(format!("{topic}\0{id}").as_bytes());
                *value = Value::Text(format!("{new:032x}").into());
            }
            _ => {}
        }
    }
}

/// An erasure or a purge that races with this waits for the transaction, and then deletes the rows.
async fn gone(transaction: &mut Transaction, table: &Table, rows: &[Values]) -> Result<Gone> {
    let (users, topics) = Gone::candidates(table, rows);
    let standings = transaction.standings(&users.iter().collect()).await?;
    Ok(Gone {
        users: users.into_iter().filter(|user| standings.of(user) == Standing::Erased).collect(),
        topics: transaction.purged_among(&topics.iter().collect()).await?,
    })
}
