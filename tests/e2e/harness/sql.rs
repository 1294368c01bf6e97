//! Reaches into a site's database, to damage a row or to see what is kept.

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::Site;

impl Site {
    pub async fn sqlite(&self) -> SqliteConnection {
        SqliteConnection::connect(self.path("data/upthread.db").to_str().unwrap()).await.unwrap()
    }

    /// Runs a statement, and gives the text in the first column of each row.
    pub async fn sql(&self, statement: &str) -> Vec<String> {
        let statement = AssertSqlSafe(statement);
        match &self.stores {
            Some(stores) => {
                sqlx::query_scalar(statement).fetch_all(&mut stores.connect().await).await
            }
            None => sqlx::query_scalar(statement).fetch_all(&mut self.sqlite().await).await,
        }
        .unwrap()
    }

    /// All that the database and Redis hold, as text.
    pub async fn stored(&self) -> String {
        let Some(stores) = &self.stores else {
            let files = std::fs::read_dir(self.path("data")).unwrap();
            let bytes = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap());
            return String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned();
        };
        let mut all = stores.dump().await;
        for key in stores.command::<Vec<String>>(&["KEYS", "*{*"]).await {
            let read = match &stores.command::<String>(&["TYPE", &key]).await[..] {
                "hash" => vec!["HGETALL", &key],
                "zset" => vec!["ZRANGE", &key, "0", "-1"],
                _ => vec!["MGET", &key],
            };
            let values = stores.command::<Vec<Option<String>>>(&read).await;
            all.extend(values.into_iter().flatten().chain([key.clone()]));
        }
        all
    }
}
