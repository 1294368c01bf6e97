//! Takes purged topics and comments out of the boards' tables.

use upthread_db::{Cell, Connection, Result, Statement};
use upthread_domain::{CommentId, TopicId, board::MemberKind};

use super::{actions, activity, erasure::remove_entries, list_log, state::interrupt, views};
use crate::BoardStore;

impl BoardStore {
    /// Deletes its views, totals and entries. The worker drops its actions, so that it can take their
    /// points back, unless the policy has no boards and so no worker runs.
    pub async fn purge_topic(&self, topic: &TopicId, is_idle: bool) -> Result<()> {
        let (database, id) = (&self.database, topic.as_str());
        database.purge_rows("views", views::VIEW_KEY, "topic_id", id).await?;
        // A step that has read those views must not add them up.
        let mut transaction = database.brief_transaction().await?;
        interrupt(&mut transaction).await?;
        transaction.execute(remove_entries(MemberKind::Topics, [id])).await?;
        list_log::append(&mut transaction, &[], &[(MemberKind::Topics, id)]).await?;
        transaction.commit().await?;
        database.purge_rows("activity", activity::KEY, "topic_id", id).await?;
        if is_idle {
            database.purge_rows("deeds", actions::KEY, "topic_id", id).await?;
        }
        Ok(())
    }
}

/// Forgets who wrote these comments while the policy has no boards, and so no worker runs.
pub async fn purge_from_idle_boards(
    transaction: &mut Connection,
    comments: &[(&TopicId, &CommentId)],
) -> Result<()> {
    let keys = || comments.iter().map(|(topic, comment)| vec![topic.value(), comment.value()]);
    let statements = [
        "DELETE FROM deeds WHERE (topic_id, comment_id) IN (SELECT * FROM {batch})",
        "UPDATE deeds SET receiver = ''
         WHERE parent_id <> '' AND (topic_id, parent_id) IN (SELECT * FROM {batch})",
    ];
    transaction.execute_all(statements.map(|sql| Statement::batch(sql, keys())).into()).await
}
