use std::io::{Write, stdout};

use anyhow::{Context, Result};
use upthread_db::PostgresSettings;

#[derive(clap::Args)]
pub struct Migrate {
    /// The primary, as a user who may change the schema: postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "UPTHREAD_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: String,
    /// Also spread the tables over Citus's workers. Writes wait while rows are copied
    #[arg(long)]
    distribute: bool,
}

impl Migrate {
    pub async fn run(self) -> Result<()> {
        let applied = PostgresSettings::new(&self.database_url).migrate(self.distribute).await;
        let applied = applied.context("migrating PostgreSQL at --database-url")?;
        writeln!(stdout(), "The schema is up to date. Migrations applied now: {applied}.")?;
        if self.distribute {
            writeln!(stdout(), "The tables are distributed.")?;
        }
        Ok(())
    }
}
