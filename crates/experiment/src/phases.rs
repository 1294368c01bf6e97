//! The phases of experiments. They begin and end with revisions of the policy.

use upthread_db::{Cell, Connection, Result, Row, Statement, Value, json, table::Values};
use upthread_domain::{
    Time,
    experiment::{Arm, Design, Phase},
};

use crate::{ExperimentStore, tables};

const COLUMNS: &str = "phase_id, experiment, number, started_at, ended_at, design";

/// The last revision of a phase that still runs.
const OPEN: i64 = i64::MAX;

impl ExperimentStore {
    /// The latest first: those of one experiment, or of all.
    pub async fn phases(&self, experiment: Option<&str>, limit: u32) -> Result<Vec<Phase>> {
        let only = if experiment.is_some() { "WHERE experiment = $2" } else { "" };
        let sql = format!("SELECT {COLUMNS} FROM phases {only} ORDER BY phase_id DESC LIMIT $1");
        let values = [limit.value()].into_iter().chain(experiment.map(|key| key.as_bytes().into()));
        self.database.select(Statement::new(sql, values.collect::<Vec<_>>()), read).await
    }
}

/// Ends the phases that `running` no longer has, and begins those that are new.
pub async fn turn_phases(
    transaction: &mut Connection,
    running: &[(String, Design)],
    revision: u32,
    now: Time,
) -> Result<()> {
    let open = Statement::new(format!("SELECT {COLUMNS} FROM phases WHERE ended_at = -1"), []);
    let open = transaction.all(open, read).await?;
    let is = |phase: &Phase, (key, design): &(String, Design)| {
        phase.experiment == *key && phase.design == *design
    };
    for ended in open.iter().filter(|phase| !running.iter().any(|plan| is(phase, plan))) {
        let end = Statement::new(
            "UPDATE phases SET ended_at = $1, last_revision = $2 - 1 WHERE phase_id = $3",
            [now.value(), revision.value(), ended.id.value()],
        );
        transaction.execute(end).await?;
    }
    for (key, design) in running.iter().filter(|plan| !open.iter().any(|phase| is(phase, plan))) {
        let sql = format!(
                "INSERT INTO phases ({COLUMNS}, first_revision, last_revision) VALUES (
                   (SELECT coalesce(max(phase_id), 0) + 1 FROM phases), $1,
                   (SELECT count(*) + 1 FROM phases WHERE experiment = $1), $2, -1, $3, $4, {OPEN})"
            );
        let values = [key.value(), now.value(), write_design(design), revision.value()];
        transaction.execute(Statement::new(sql, values)).await?;
    }
    Ok(())
}

/// Puts an export's phases in the place of a new database's own.
pub async fn replace_phases(transaction: &mut Connection, rows: Vec<Values>) -> Result<()> {
    let statements =
        vec![Statement::new("DELETE FROM phases", []), tables::PHASES.import(rows, false)];
    transaction.execute_all(statements).await
}

fn read(row: &mut Row<'_>) -> Result<Phase> {
    Ok(Phase {
        id: row.get()?,
        experiment: row.get()?,
        number: row.get()?,
        started: row.get()?,
        ended: row.get()?,
        design: read_design(row)?,
    })
}

/// JSON of the form `[seed, interleaved, [[strategy, version, online, weight], …]]`.
fn write_design(design: &Design) -> Value<'static> {
    let arms: Vec<_> =
        design.arms.iter().map(|a| (&a.strategy, &a.version, &a.online, a.weight)).collect();
    json(&(&design.seed, design.interleaved, arms))
}

fn read_design(row: &mut Row<'_>) -> Result<Design> {
    let (seed, interleaved, arms): (_, _, Vec<_>) = row.json()?;
    let arm = |(strategy, version, online, weight)| Arm { strategy, version, online, weight };
    Ok(Design { seed, interleaved, arms: arms.into_iter().map(arm).collect() })
}
