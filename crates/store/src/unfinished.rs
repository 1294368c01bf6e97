//! Which of some tasks the queue still holds.

use std::collections::BTreeSet;

use crate::{
    Result, Store, Task,
    database::{Statement, Value},
};

impl Store {
    /// Those of the tasks that are waiting or running.
    pub async fn unfinished(&self, tasks: &BTreeSet<Task>) -> Result<BTreeSet<Task>> {
        let sql = self.database.lookup("task", "jobs", "lane = column1 AND task = column2");
        let keys = tasks
            .iter()
            .map(|task| vec![Value::Int(task.lane() as i64), Value::Text(task.to_string().into())]);
        let found = self.select(Statement::batch(sql, keys), |row| Ok(Task::parse(row.text()?)));
        Ok(found.await?.into_iter().flatten().collect())
    }
}
