//! Which export, if any, this database was filled from.

use upthread_db::{Result, Statement};

use crate::Transaction;

impl Transaction {
    /// Notes the source, if the database is empty and has had none. False otherwise.
    pub async fn claim_for_import(&mut self, source: &str) -> Result<bool> {
        let sql = "INSERT INTO settings (name, value) SELECT 'imported_from', CAST($1 AS TEXT)
            WHERE NOT EXISTS (SELECT 1 FROM topics) AND NOT EXISTS (SELECT 1 FROM users)
            ON CONFLICT (name) DO NOTHING RETURNING name";
        self.connection.execute(Statement::new(sql, [source.into()])).await
    }

    pub async fn was_imported_from(&mut self, source: &str) -> Result<bool> {
        let sql = "SELECT name FROM settings WHERE name = 'imported_from' AND value = $1";
        self.connection.execute(Statement::new(sql, [source.into()])).await
    }

    /// Makes room for an export's revisions of the policy.
    pub async fn forget_policies(&mut self, up_to: u32) -> Result<()> {
        let sql = "DELETE FROM policy_revisions WHERE revision <= $1";
        self.connection.execute(Statement::new(sql, [i64::from(up_to).into()])).await.map(drop)
    }
}
