//! The log of which comments each recent transaction changed.
//!
//! An index on the comments' versions would say the same, but each vote would then have to be
//! entered in every index of its row.

use std::{collections::BTreeSet, ops::Range, time::Duration};

use upthread_db::{Cell, DbError, Result, Row, Statement, Value, now};
use upthread_domain::{CommentId, Member, Ordinal, Time, TopicId, Version, fold::Changes};

use crate::Store;

/// How long entries are kept. An index that is further behind is rebuilt.
const MEMORY: Duration = Duration::from_secs(15 * 60);

const ENTRIES_PER_READ: u32 = 1000;
const MOST_READS: usize = 50;

pub(crate) const APPEND: &str =
    "INSERT INTO changes (topic_id, version, since, comment_ids, moved) SELECT * FROM {batch}";

/// What some transactions did to a topic's comments.
#[derive(Debug, Default, PartialEq)]
pub struct Changed {
    pub ids: Vec<CommentId>,
    /// Those that got a new date, parent or thread, as the indexes knew them.
    pub moved: Vec<Member>,
}

pub(crate) fn entry<'a>(changes: &'a Changes<'_>) -> Vec<Value<'a>> {
    let Changes { topic, since, comments, moved, .. } = changes;
    let ids: Vec<_> = comments.iter().map(|comment| comment.id.as_str()).collect();
    let moved = moved.iter().map(|one| format!("{} {} {}\0", one.created.0, one.ordinal.0, one.id));
    vec![
        topic.id.value(),
        topic.version.value(),
        since.value(),
        Value::Bytes(ids.join("\0").into_bytes().into()),
        Value::Bytes(String::from_iter(moved).into_bytes().into()),
    ]
}

fn read_member(text: &str) -> Option<Member> {
    let mut parts = text.splitn(3, ' ');
    Some(Member {
        created: Time(parts.next()?.parse().ok()?),
        ordinal: Ordinal(parts.next()?.parse().ok()?),
        id: CommentId::new(parts.next()?).ok()?,
    })
}

impl Store {
    /// The comments that changed after the first version, up to and with the last.
    ///
    /// `None` if there are more than `limit`, or the log does not lead from the one to the other:
    /// it is too long ago, or a restore has undone the first.
    pub async fn changed(
        &self,
        topic: &TopicId,
        versions: Range<Version>,
        limit: usize,
    ) -> Result<Option<Changed>> {
        let (mut reached, mut ids, mut moved) = (versions.start, BTreeSet::new(), Vec::new());
        for _ in 0..MOST_READS {
            if reached >= versions.end {
                let fits = ids.len().max(moved.len()) <= limit;
                return Ok(fits.then(|| Changed { ids: ids.into_iter().collect(), moved }));
            }
            let from = reached;
            let statement = Statement::new(
                "SELECT since, version, comment_ids, moved FROM changes
                 WHERE topic_id = $1 AND version > $2 AND version <= $3 ORDER BY version LIMIT $4",
                [topic.value(), from.value(), versions.end.value(), ENTRIES_PER_READ.value()],
            );
            let follow = |row: &mut Row<'_>| {
                if row.get::<Version>()? == reached && ids.len().max(moved.len()) <= limit {
                    reached = row.get()?;
                    for id in row.text()?.split_terminator('\0') {
                        ids.insert(CommentId::new(id).map_err(DbError::corrupt)?);
                    }
                    for member in row.text()?.split_terminator('\0') {
                        moved.push(read_member(member).ok_or_else(|| DbError::corrupt("a move"))?);
                    }
                }
                Ok(())
            };
            self.database.select(statement, follow).await?;
            if reached == from {
                break;
            }
        }
        Ok(None)
    }

    /// Deletes up to `limit` old entries, and says how many.
    pub async fn purge_old_changes(&self, limit: u32) -> Result<usize> {
        let oldest = Version::at(now() - MEMORY);
        let statement = Statement::new(
            "DELETE FROM changes WHERE (topic_id, version) IN
               (SELECT topic_id, version FROM changes WHERE version < $1 ORDER BY version LIMIT $2)
             RETURNING since",
            [oldest.value(), limit.value()],
        );
        Ok(self.database.writer().await?.all(statement, |_| Ok(())).await?.len())
    }
}
