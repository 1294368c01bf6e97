//! Goes through an export's sections, a page of one table at a time.

use prost::Message;
use roaring::RoaringBitmap;
use tonic::Status;
use upthread_api::{Error, invalid, paging};
use upthread_db::{
    DbError, Result, Value,
    table::{Scope, Table, Values},
};
use upthread_domain::{FactKey, Standing, Time, TopicId, UserId};
use upthread_proto::v1::{self, event::Kind, export_line::Kind as Line};

use crate::{
    Exporter, PAGE_BYTES,
    events::{self, Detail},
    facts::{Facts, distinct},
    rows::{self, Gone},
    sections::{self, Content, SECTIONS, damaged},
};

/// Ids have up to 256 bytes, so this many keep one reader's row within a page.
const SEEN_PER_READER: usize = 10_000;

/// A table's rows, and where the page after them starts.
pub(crate) struct Page {
    pub rows: Vec<Values>,
    table: &'static Table,
    order: Vec<usize>,
}

impl Page {
    /// What names the last of the first `done` rows. `None` if the table has no more.
    pub fn next(&self, done: usize) -> Option<Vec<String>> {
        let has_more = done < self.rows.len() || done == self.table.rows_per_page as usize;
        let last = self.rows[..done].last().filter(|_| has_more)?;
        let text = |column: &usize| rows::to_text(self.table.columns[*column].1, &last[*column]);
        Some(self.order.iter().map(text).collect())
    }
}

/// The lines of a page's first rows.
#[derive(Default)]
struct Lines {
    all: Vec<v1::ExportLine>,
    bytes: usize,
    rows_done: usize,
}

impl Lines {
    /// Adds one row's. Returns whether there is room for another's.
    fn add(&mut self, lines: impl IntoIterator<Item = Line>) -> bool {
        for kind in lines {
            let line = v1::ExportLine { kind: Some(kind) };
            self.bytes += line.encoded_len();
            self.all.push(line);
        }
        self.rows_done += 1;
        self.bytes < PAGE_BYTES
    }
}

impl Exporter {
    pub async fn export(&self, request: v1::ExportRequest) -> Result<v1::ExportResponse, Status> {
        let (scope, list) = scope("export", &request.topic_id, &request.user_id)?;
        let line = |kind| vec![v1::ExportLine { kind: Some(kind) }];
        let token = |section: usize, after: Vec<String>| paging::token(&list, (section, after));
        let Some((section, after)) =
            paging::last_in::<(usize, Vec<_>)>(&request.page_token, &list)?
        else {
            self.await_counts().await?;
            let lines = line(Line::Export(self.header(&scope).await.map_err(Error::from)?));
            return Ok(v1::ExportResponse { lines, next_page_token: token(0, Vec::new()) });
        };
        let Some((table, content)) = SECTIONS.get(section) else {
            let lines = line(Line::End(Default::default()));
            return Ok(v1::ExportResponse { lines, next_page_token: String::new() });
        };

        let page = self.page(table, &scope, &after).await?;
        let lines = match content {
            Content::Facts(key) => {
                let keys: Result<Vec<_>, _> = page.rows.iter().map(|row| key(row)).collect();
                self.facts(&keys.map_err(damaged(table)).map_err(Error::from)?, &scope).await
            }
            Content::Seen => self.seen(&page).await,
            Content::Rows(_) => self.rows(&page).await,
        };
        let lines = lines.map_err(Error::from)?;
        let next_page_token = match page.next(lines.rows_done) {
            Some(after) => token(section, after),
            None => token(section + 1, Vec::new()),
        };
        Ok(v1::ExportResponse { lines: lines.all, next_page_token })
    }

    pub(crate) async fn page(
        &self,
        table: &'static Table,
        scope: &Scope,
        after: &[String],
    ) -> Result<Page, Status> {
        let order = table.order(scope);
        let values =
            order.iter().zip(after).map(|(at, text)| rows::from_text(table.columns[*at].1, text));
        let values: Option<Values> = values.collect();
        let values = values.filter(|_| [0, order.len()].contains(&after.len()));
        let rows =
            table.page(self.store.database(), scope, values.ok_or_else(paging::foreign_token)?);
        Ok(Page { rows: rows.await.map_err(Error::from)?, table, order })
    }

    async fn facts(&self, keys: &[FactKey], scope: &Scope) -> Result<Lines> {
        let (facts, mut lines) = (Facts::load(&self.store, keys).await?, Lines::default());
        let events =
            |key: &FactKey| events::of(&facts, key, Detail::Row).into_iter().map(Line::Event);
        // A topic's export lists no users, and without their bans it would show what they hide.
        let banned = facts.users.values().filter(|user| user.standing.value == Standing::Banned);
        let banned =
            distinct(banned.map(|user| &user.id).filter(|_| matches!(scope, Scope::Topic(_))));
        let mut bans: Vec<_> =
            banned.into_iter().flat_map(|id| events(&FactKey::Standing(id))).collect();
        for key in &keys[..facts.count] {
            if !lines.add(bans.drain(..).chain(events(key))) {
                break;
            }
        }
        Ok(lines)
    }

    async fn seen(&self, page: &Page) -> Result<Lines> {
        let (gone, mut lines) = (self.gone(page).await?, Lines::default());
        for row in &page.rows {
            let event =
                if gone.names(page.table, row) { None } else { self.exposure(page, row).await? };
            if !lines.add(event.map(Line::Event)) {
                break;
            }
        }
        Ok(lines)
    }

    /// Ordinals differ from one database to the next, so this names the comments.
    async fn exposure(&self, page: &Page, row: &Values) -> Result<Option<v1::Event>> {
        let Some(Value::Bytes(bitmap)) = row.get(2) else { return Ok(None) };
        let seen = RoaringBitmap::deserialize_from(&bitmap[..]).map_err(DbError::corrupt)?;
        let topic = sections::topic(row, 0).map_err(damaged(page.table))?;
        let latest = Vec::from_iter(seen.iter().rev().take(SEEN_PER_READER));
        let mut comments = self.store.comments_at(&topic, &latest).await?;
        comments.sort();
        let exposure = v1::ExposureEvent {
            user_id: sections::text(row, 1).into(),
            comment_ids: comments.iter().map(ToString::to_string).collect(),
            ..Default::default()
        };
        let event = events::event(Time(sections::number(row, 3)), Kind::Exposure(exposure));
        Ok(Some(v1::Event {
            topic_id: topic.to_string(),
            restored: Some(Default::default()),
            ..event
        }))
    }

    async fn rows(&self, page: &Page) -> Result<Lines> {
        let (gone, mut lines) = (self.gone(page).await?, Lines::default());
        let (revision, key) = (self.policy.current(), self.store.database().hash_key());
        let allowed = revision.policy.boards().into_iter().flat_map(|boards| {
            boards.fair_play.allowed_devices.iter().chain(&boards.fair_play.allowed_networks)
        });
        let exempt = allowed.map(|plain| key.hash(*plain)).collect();
        for row in &page.rows {
            let line = || Line::Row(rows::write(page.table, row, &exempt));
            if !lines.add((!gone.names(page.table, row)).then(line)) {
                break;
            }
        }
        Ok(lines)
    }

    async fn gone(&self, Page { table, rows, .. }: &Page) -> Result<Gone> {
        let (users, topics) = Gone::candidates(table, rows);
        let users = self.store.users(&users).await?.into_iter();
        let topics = self.store.topics(&topics).await?.into_iter();
        Ok(Gone {
            users: users
                .filter(|user| user.standing.value == Standing::Erased)
                .map(|user| user.id)
                .collect(),
            topics: topics.filter(|topic| topic.is_purged).map(|topic| topic.id).collect(),
        })
    }
}

/// Also returns the name that its page tokens are good for.
pub(crate) fn scope(call: &str, topic: &str, user: &str) -> Result<(Scope, String), Status> {
    let list = format!("{call} {topic:?} {user:?}");
    let topic = TopicId::optional(topic).map_err(invalid("topic_id"))?;
    let scope = match (topic, UserId::optional(user).map_err(invalid("user_id"))?) {
        (None, None) => Scope::Site,
        (Some(topic), None) => Scope::Topic(topic),
        (None, Some(user)) => Scope::User(user),
        (Some(_), Some(_)) => return Err(invalid("user_id")("can't be set with topic_id")),
    };
    Ok((scope, list))
}
