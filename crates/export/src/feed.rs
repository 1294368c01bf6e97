//! The change feed. The log names the facts that changed, and each goes out as it is now.

use std::collections::HashSet;

use prost::Message;
use tonic::Status;
use upthread_api::{Error, invalid, paging, refuse};
use upthread_domain::FactKey;
use upthread_proto::v1::{self, ErrorReason, event::Kind};
use upthread_store::LogCursor;

use crate::{
    Exporter, PAGE_BYTES,
    badges::Holdings,
    events::{self, Detail},
    facts::Facts,
};

const LIST: &str = "changes";
const KEYS_PER_PAGE: usize = 1000;
/// Decisions are few, and passing over a key costs little.
const KEYS_SEARCHED: usize = 10_000;

impl Exporter {
    pub async fn list_changes(
        &self,
        request: v1::ListChangesRequest,
    ) -> Result<v1::ListChangesResponse, Status> {
        let (after, decisions_only) = (self.read_cursor(&request.cursor)?, request.decisions_only);
        let enough = if decisions_only { KEYS_SEARCHED } else { KEYS_PER_PAGE };
        let log = self.store.read_log(after, enough as u32).await.map_err(Error::from)?;
        let log = log.ok_or_else(|| {
            expired(
                "is older than the change log, or the database was restored from a backup since",
            )
        })?;

        // One that comes again needs nothing more, since all are read after the log.
        let mut named = HashSet::new();
        let wanted = log.keys.iter().filter(|(key, _)| !decisions_only || key.is_decision());
        let (keys, cursors): (Vec<FactKey>, Vec<LogCursor>) =
            wanted.filter(|(key, _)| named.insert(key)).cloned().unzip();
        let (first, revision) = (&keys[..keys.len().min(KEYS_PER_PAGE)], self.policy.current());
        let holdings = Holdings::load(&self.store, first).await.map_err(Error::from)?;
        let facts = Facts::load(&self.store, first).await.map_err(Error::from)?;
        let boards = revision.policy.boards().map(|boards| &**boards);

        let (mut events, mut bytes, mut done) = (Vec::new(), 0, 0);
        while done < facts.count && bytes < PAGE_BYTES {
            let mut new = events::of(&facts, &keys[done], Detail::Fact);
            new.extend(holdings.event(&keys[done], &facts, boards));
            new.retain(|event| !decisions_only || is_moderators(event));
            bytes += new.iter().map(Message::encoded_len).sum::<usize>();
            events.append(&mut new);
            done += 1;
        }
        let is_cut = done < keys.len();
        let cursor = match is_cut {
            true => cursors[..done].last(),
            false => Some(&log.end),
        };
        let cursor = self.write_cursor(*cursor.unwrap_or(&log.start));
        Ok(v1::ListChangesResponse { events, cursor, has_more: is_cut || log.has_more })
    }

    pub(crate) fn write_cursor(&self, cursor: LogCursor) -> String {
        paging::token(LIST, (self.store.database().identity(), cursor.position, cursor.within))
    }

    fn read_cursor(&self, text: &str) -> Result<Option<LogCursor>, Status> {
        let parts = paging::last_in::<(String, _, _)>(text, LIST);
        match parts.map_err(|_| invalid("cursor")("is not one that the change feed gave out"))? {
            None => Ok(None),
            Some((database, position, within)) if database == self.store.database().identity() => {
                Ok(Some(LogCursor { position, within }))
            }
            Some(_) => Err(expired("is from another database")),
        }
    }
}

/// A status that goes out names its actor only if that is the author. What an import set is dated 1970.
fn is_moderators(event: &v1::Event) -> bool {
    event.time != Some(Default::default())
        && !matches!(&event.kind, Some(Kind::Status(status)) if !status.actor_id.is_empty())
}

fn expired(cause: &str) -> Status {
    let advice = "Take a new export, and go on from the cursor in its first line";
    refuse(ErrorReason::CursorExpired, format!("the cursor {cause}. {advice}"))
}
