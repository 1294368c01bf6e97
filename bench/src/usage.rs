//! What a server has used of its PostgreSQL database.

use anyhow::{Context, Result};
use sqlx::{Connection, PgConnection};

use crate::process::family_cpu_microseconds;

pub struct Usage(PgConnection);

/// The database's URL, among a server's flags.
pub fn database_url(flags: &[String]) -> Result<&str> {
    flags.iter().find_map(|flag| flag.strip_prefix("--database-url=")).context("no database")
}

impl Usage {
    pub async fn of(flags: &[String]) -> Result<Self> {
        Ok(Self(PgConnection::connect(database_url(flags)?).await?))
    }

    /// Does now what PostgreSQL would do after a load, so that no measurement pays for it.
    pub async fn settle(&mut self) -> Result<()> {
        for sql in ["VACUUM ANALYZE", "CHECKPOINT"] {
            sqlx::raw_sql(sql).execute(&mut self.0).await?;
        }
        Ok(())
    }

    /// Of the whole PostgreSQL server, autovacuum included. It must be on this machine.
    pub async fn cpu_microseconds(&mut self) -> Result<f64> {
        let pid: i32 = sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut self.0).await?;
        family_cpu_microseconds(pid.cast_unsigned())
    }

    /// Each table's bytes, with its indexes and dead rows, in the order of their names.
    pub async fn table_bytes(&mut self) -> Result<Vec<(String, f64)>> {
        let sql = "SELECT relname::text, pg_total_relation_size(relid)::float8 FROM pg_stat_user_tables ORDER BY 1";
        Ok(sqlx::query_as(sql).fetch_all(&mut self.0).await?)
    }

    /// Of the whole PostgreSQL server, since it began.
    pub async fn wal_bytes(&mut self) -> Result<f64> {
        let sql = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8";
        Ok(sqlx::query_scalar(sql).fetch_one(&mut self.0).await?)
    }
}
