//! The phases of experiments. They begin and end with revisions of the policy.

use upthread_db::{Cell, Connection, DbError, Result, Row, Statement, Value, json, table::Values};
use upthread_domain::{
    Time,
    experiment::{Arm, Design, Phase, Recipe, SharedEdit},
};

use crate::{ExperimentStore, continuity::shared_changes, tables};

const COLUMNS: &str =
    "phase_id, experiment, number, started_at, ended_at, design, recipes, shared_edits";

/// The last revision of a phase that still runs.
const OPEN: i64 = i64::MAX;

/// More would be no use on a plot, and they are all in one row.
const MOST_SHARED_EDITS: usize = 200;

impl ExperimentStore {
    /// The latest first: those of one experiment, or of all.
    pub async fn phases(&self, experiment: Option<&str>, limit: u32) -> Result<Vec<Phase>> {
        let only = if experiment.is_some() { "WHERE experiment = $2" } else { "" };
        let sql = format!("SELECT {COLUMNS} FROM phases {only} ORDER BY phase_id DESC LIMIT $1");
        let values = [limit.value()].into_iter().chain(experiment.map(|key| key.as_bytes().into()));
        self.database.select(Statement::new(sql, values.collect::<Vec<_>>()), read).await
    }

    pub async fn open_phases(&self) -> Result<Vec<Phase>> {
        self.database.select(open_phases(), read).await
    }

    /// Gives the open phases that were stored without recipes those of the policy in force.
    pub async fn complete_phases(&self, running: &[(String, Design)]) -> Result<()> {
        let sql = "UPDATE phases SET recipes = $1
                   WHERE experiment = $2 AND ended_at = -1 AND recipes = '' AND design = $3";
        for (key, design) in running {
            let values = [write_recipes(design), key.value(), write_design(design)];
            self.database.writer().await?.execute(Statement::new(sql, values)).await?;
        }
        Ok(())
    }
}

/// Ends the phases that can't go on under `running`, and begins those that are new.
pub async fn turn_phases(
    transaction: &mut Connection,
    running: &[(String, Design)],
    revision: u32,
    now: Time,
) -> Result<()> {
    let mut going_on = Vec::new();
    for mut phase in transaction.all(open_phases(), read).await? {
        let plan = running.iter().find(|(key, _)| *key == phase.experiment);
        let kept = plan.and_then(|(_, new)| Some((new, shared_changes(&phase.design, new).ok()?)));
        let Some((design, sources)) = kept else {
            let end = Statement::new(
                "UPDATE phases SET ended_at = $1, last_revision = $2 - 1 WHERE phase_id = $3",
                [now.value(), revision.value(), phase.id.value()],
            );
            transaction.execute(end).await?;
            continue;
        };
        if !sources.is_empty() {
            phase.shared_edits.push(SharedEdit { at: now, revision, sources });
        }
        let edits =
            &phase.shared_edits[phase.shared_edits.len().saturating_sub(MOST_SHARED_EDITS)..];
        let update = Statement::new(
            "UPDATE phases SET design = $1, recipes = $2, shared_edits = $3 WHERE phase_id = $4",
            [write_design(design), write_recipes(design), json(&edits), phase.id.value()],
        );
        transaction.execute(update).await?;
        going_on.push(phase.experiment);
    }
    for (key, design) in running {
        if going_on.contains(key) {
            continue;
        }
        let sql = format!(
            "INSERT INTO phases ({COLUMNS}, first_revision, last_revision) VALUES (
               (SELECT coalesce(max(phase_id), 0) + 1 FROM phases), $1,
               (SELECT count(*) + 1 FROM phases WHERE experiment = $1), $2, -1, $3, $4, '', $5, {OPEN})"
        );
        let values = [
            key.value(),
            now.value(),
            write_design(design),
            write_recipes(design),
            revision.value(),
        ];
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

fn open_phases() -> Statement<'static> {
    Statement::new(
        format!("SELECT {COLUMNS} FROM phases WHERE ended_at = -1 ORDER BY phase_id"),
        [],
    )
}

fn read(row: &mut Row<'_>) -> Result<Phase> {
    Ok(Phase {
        id: row.get()?,
        experiment: row.get()?,
        number: row.get()?,
        started: row.get()?,
        ended: row.get()?,
        design: read_design(row)?,
        shared_edits: read_list(row)?,
    })
}

/// JSON of the form `[seed, interleaved, [[strategy, version, online, weight], …]]`, with a last
/// `true` if the arms are hot lists. `complete_phases` finds a design by this text.
fn write_design(design: &Design) -> Value<'static> {
    let arms: Vec<_> =
        design.arms.iter().map(|a| (&a.strategy, &a.version, &a.online, a.weight)).collect();
    if design.of_hot_lists {
        json(&(&design.seed, design.interleaved, arms, true))
    } else {
        json(&(&design.seed, design.interleaved, arms))
    }
}

fn write_recipes(design: &Design) -> Value<'static> {
    json(&Vec::from_iter(design.arms.iter().map(|arm| &arm.recipe)))
}

fn read_design(row: &mut Row<'_>) -> Result<Design> {
    #[derive(serde::Deserialize)]
    struct Stored(String, bool, Vec<(String, String, String, f64)>, #[serde(default)] bool);

    let Stored(seed, interleaved, arms, of_hot_lists) = row.json()?;
    let mut recipes = read_list::<Option<Recipe>>(row)?.into_iter();
    let arm = |(strategy, version, online, weight)| Arm {
        strategy,
        version,
        online,
        weight,
        recipe: recipes.next().flatten(),
    };
    Ok(Design { seed, interleaved, of_hot_lists, arms: arms.into_iter().map(arm).collect() })
}

/// An empty column is an empty list.
fn read_list<T: serde::de::DeserializeOwned>(row: &mut Row<'_>) -> Result<Vec<T>> {
    match row.text()? {
        "" => Ok(Vec::new()),
        text => serde_json::from_str(text).map_err(DbError::corrupt),
    }
}
