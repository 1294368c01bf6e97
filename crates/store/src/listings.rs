//! What a list or ledger needs to know of topics and users as it is read. These read only columns
//! that can't fail to decode, so that one damaged row never costs a whole list.

use std::collections::{HashMap, HashSet};

use upthread_db::{Cell, Result, Row, Statement};
use upthread_domain::{RelationKind, Standing, Status, Time, UserId};

use crate::Store;

pub struct TopicListing {
    pub title: String,
    pub is_visible: bool,
    pub is_author_banned: bool,
}

pub struct UserListing {
    pub name: String,
    pub joined: Time,
    pub is_active: bool,
}

impl Store {
    /// Leaves out keys that have no row.
    pub async fn topic_listings(&self, ids: &[&str]) -> Result<HashMap<String, TopicListing>> {
        let columns = "topic_id, title, status, author_id";
        let sql = self.database.lookup(columns, "topics", "topic_id = column1");
        let read = |row: &mut Row<'_>| {
            Ok((text(row)?, text(row)?, row.get::<Option<Status>>()?, text(row)?))
        };
        let topics = self.database.select(by_id(sql, ids), read).await?;

        let authors = topics.iter().map(|(.., author)| author.as_str()).filter(|id| !id.is_empty());
        let is_banned = format!("user_id = column1 AND standing = {}", Standing::Banned as i64);
        let sql = self.database.lookup("user_id", "sanctions", &is_banned);
        let banned = self.database.select(by_id(sql, &Vec::from_iter(authors)), text).await?;
        let banned = HashSet::<_>::from_iter(banned);

        let listings = topics.into_iter().map(|(id, title, status, author)| {
            let is_visible = status.is_none_or(|status| status == Status::Visible);
            (id, TopicListing { title, is_visible, is_author_banned: banned.contains(&author) })
        });
        Ok(listings.collect())
    }

    /// Leaves out keys that have no row.
    pub async fn user_listings(&self, ids: &[&str]) -> Result<HashMap<String, UserListing>> {
        let columns = "user_id, name, joined_at, standing";
        let sql = self.database.lookup(columns, "users", "user_id = column1");
        let found = self.database.select(by_id(sql, ids), |row| {
            let (id, name, joined) = (text(row)?, text(row)?, row.get()?);
            Ok((id, UserListing { name, joined, is_active: row.int()? == Standing::Active as i64 }))
        });
        Ok(found.await?.into_iter().collect())
    }

    /// Which of `others` the user blocks.
    pub async fn blocked_among(&self, user: &UserId, others: &[&str]) -> Result<HashSet<String>> {
        let blocks = "user_id = column1 AND tie = column2 AND other_id = column3 AND value = 1";
        let sql = self.database.lookup("other_id", "relations", blocks);
        let rows = others
            .iter()
            .map(|other| vec![user.value(), RelationKind::Block.value(), (*other).into()]);
        Ok(self.database.select(Statement::batch(sql, rows), text).await?.into_iter().collect())
    }
}

fn by_id<'a>(sql: String, ids: &[&'a str]) -> Statement<'a> {
    Statement::batch(sql, ids.iter().map(|id| vec![(*id).into()]))
}

fn text(row: &mut Row<'_>) -> Result<String> {
    Ok(String::from_utf8_lossy(row.bytes()?).into_owned())
}
