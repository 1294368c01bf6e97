//! Runs a test on a new database of each kind. The suites of the crates that own tables include this.

mod citus;

use citus::Citus;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use upthread_db::{Database, HashSecret, PostgresSettings};

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn on_sqlite() {
                $test(Place::Folder(tempfile::TempDir::new().unwrap())).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL: use tests/run"]
            async fn on_postgres() {
                $test(Place::new_database().await).await;
            }

            #[tokio::test]
            #[ignore = "needs Citus: set UPTHREAD_TEST_CITUS_URL"]
            async fn on_citus() {
                $test(Place::on_citus().await).await;
            }
        }
    )*};
}

pub enum Place {
    Folder(TempDir),
    Url(String),
    Citus(Citus),
}

impl Place {
    pub async fn new_database() -> Self {
        let server =
            std::env::var("UPTHREAD_TEST_POSTGRES_URL").expect("UPTHREAD_TEST_POSTGRES_URL");
        let name = format!("test_{}", fastrand::u64(..));
        let mut admin = PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
        let create = AssertSqlSafe(format!("CREATE DATABASE {name}"));
        sqlx::raw_sql(create).execute(&mut admin).await.unwrap();
        Self::Url(format!("{server}/{name}"))
    }

    pub async fn on_citus() -> Self {
        Self::Citus(Citus::distributed(&format!("test_{}", fastrand::u64(..))).await)
    }

    pub async fn open(&self) -> Database {
        let secret = HashSecret::default();
        let url = match self {
            Self::Folder(folder) => return Database::sqlite(folder.path(), secret).await.unwrap(),
            Self::Url(url) => url.clone(),
            Self::Citus(citus) => format!("{}/{}", Citus::server(), citus.name),
        };
        Database::postgres(PostgresSettings::new(&url), secret).await.unwrap()
    }
}
