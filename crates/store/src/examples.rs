//! Reads every comment of the site with its text, to learn from.

use upthread_db::{Cell, Result, Statement};
use upthread_domain::{Comment, CommentId, Status, TopicId};

use crate::{Store, packed::unpack};

/// With this much of each text, a page of 500 fits in one answer.
const TEXT_BYTES: usize = 8000;

pub struct ScannedComment {
    pub topic: TopicId,
    pub topic_is_visible: bool,
    pub id: CommentId,
    /// `None` if its row is damaged, which must not hide the rest of the site.
    pub comment: Option<Comment>,
    /// Only its start, if it is long.
    pub text: String,
}

impl Store {
    /// In the order of their topics and ids, going on after one.
    pub async fn scan_comments(
        &self,
        after: Option<&(TopicId, CommentId)>,
        limit: u32,
    ) -> Result<Vec<ScannedComment>> {
        let sql = format!(
            "SELECT topic_id, comment_id, facts,
               coalesce((SELECT status FROM topics WHERE topic_id = comments.topic_id), 0),
               coalesce((SELECT substr(text, 1, {TEXT_BYTES}) FROM texts
                         WHERE topic_id = comments.topic_id AND comment_id = comments.comment_id), $4)
             FROM comments WHERE (topic_id, comment_id) > ($1, $2)
             ORDER BY topic_id, comment_id LIMIT $3"
        );
        let (topic, id) = after.map_or(("", ""), |(topic, id)| (topic.as_str(), id.as_str()));
        let values = [topic.into(), id.into(), limit.value(), "".as_bytes().into()];
        let scanned = self.database.select(Statement::new(sql, values), |row| {
            let (topic, id): (_, CommentId) = (row.get()?, row.get()?);
            let comment = unpack(id.clone(), row.bytes()?).ok();
            let topic_is_visible =
                row.get::<Option<Status>>()?.is_none_or(|status| status == Status::Visible);
            // The cut may fall inside a character.
            let text = row.bytes()?.utf8_chunks().next().map_or("", |chunk| chunk.valid()).into();
            Ok(ScannedComment { topic, topic_is_visible, id, comment, text })
        });
        scanned.await
    }

    /// How many rows [`Self::scan_comments`] goes through.
    pub async fn count_comments(&self) -> Result<i64> {
        let sql = "SELECT CAST(coalesce(sum(next_ordinal), 0) AS BIGINT) FROM topics";
        let counts = self.database.select(Statement::new(sql, []), |row| row.int());
        Ok(counts.await?.pop().unwrap_or_default())
    }
}
