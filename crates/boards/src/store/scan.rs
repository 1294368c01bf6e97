//! Goes through the keys of a table, a part at a time.

use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::{CommentId, IdError, Time, TopicId, UserId};

use self::ScanSource::*;
use super::actions::KEY;
use crate::{ActionKey, BoardStore, DayKey, WeekKey};

pub enum ScanSource<'a> {
    Topics,
    Comments,
    Votes,
    Awards,
    /// All actions, or those in a topic, or those on one comment in it.
    Actions(Option<&'a TopicId>, Option<&'a CommentId>),
    /// The actions that a user did or received.
    ActionsOf(&'a UserId),
    /// The direct replies to a comment.
    Replies(&'a TopicId, &'a CommentId),
    /// The actions that add to a topic's counts.
    Counted,
    /// The writing of comments, in order of time, from this one on.
    CommentsSince(Time),
    /// Each topic's days that have a view.
    Days,
    Weeks,
    /// The users who are erased.
    Erased,
}

/// What one page of a source names. Rows with a damaged id are left out.
#[derive(Default)]
pub struct ScanPage {
    pub actions: Vec<ActionKey>,
    pub days: Vec<DayKey>,
    pub weeks: Vec<WeekKey>,
    pub erased: Vec<UserId>,
    /// The last row's key, if the page is full.
    pub last: Option<Vec<String>>,
}

impl ScanPage {
    fn add(&mut self, source: &ScanSource<'_>, row: &[String]) -> Result<(), IdError> {
        match (source, row) {
            (Topics, [topic]) => self.actions.push(ActionKey::writing(&TopicId::new(topic)?, None)),
            (Comments | Replies(..), [topic, comment])
            | (CommentsSince(_), [_, topic, comment]) => {
                let (topic, comment) = (TopicId::new(topic)?, CommentId::new(comment)?);
                self.actions.push(ActionKey::writing(&topic, Some(&comment)));
            }
            (Votes, [user, topic, comment]) => {
                let (topic, comment) = (TopicId::new(topic)?, CommentId::optional(comment)?);
                let user = UserId::new(user)?;
                self.actions.extend(ActionKey::votes(&topic, comment.as_ref(), &user));
            }
            (Awards, [user, kind, topic, source]) => self.actions.push(ActionKey {
                topic: TopicId::optional(topic)?,
                comment: None,
                kind: kind.as_str().into(),
                user: Some(UserId::new(user)?),
                source: source.clone(),
            }),
            (_, [topic, comment, kind, user, source]) => self.actions.push(ActionKey {
                topic: TopicId::optional(topic)?,
                comment: CommentId::optional(comment)?,
                kind: kind.as_str().into(),
                user: UserId::optional(user)?,
                source: source.clone(),
            }),
            (Days, [topic, _, day]) => {
                self.days.push(DayKey { topic: TopicId::new(topic)?, day: day.into() })
            }
            (Weeks, [user, week]) => {
                self.weeks.push(WeekKey { user: UserId::new(user)?, week: week.into() })
            }
            (Erased, [user]) => self.erased.push(UserId::new(user)?),
            _ => {}
        }
        Ok(())
    }
}

impl BoardStore {
    /// `after` is empty, or the `last` of the page before.
    pub async fn scan(
        &self,
        source: &ScanSource<'_>,
        after: &[String],
        limit: u32,
    ) -> Result<ScanPage> {
        let (table, key, condition, mut values) = match source {
            Topics => ("topics", "topic_id", "true", vec![]),
            Comments => ("comments", "topic_id, comment_id", "true", vec![]),
            Votes => ("votes", "user_id, topic_id, comment_id", "true", vec![]),
            Awards => ("awards", "user_id, action, topic_id, source", "true", vec![]),
            Actions(None, _) => ("deeds", KEY, "true", vec![]),
            Actions(Some(topic), None) => ("deeds", KEY, "topic_id = $1", vec![topic.value()]),
            Actions(Some(topic), Some(comment)) => (
                "deeds",
                KEY,
                "topic_id = $1 AND comment_id = $2",
                vec![topic.value(), comment.value()],
            ),
            ActionsOf(user) => (
                "deeds",
                KEY,
                "(actor <> '' AND actor = $1 OR receiver <> '' AND receiver = $1)",
                vec![user.value()],
            ),
            Replies(topic, parent) => (
                "deeds",
                "topic_id, comment_id",
                "parent_id <> '' AND topic_id = $1 AND parent_id = $2",
                vec![topic.value(), parent.value()],
            ),
            Erased => ("users", "user_id", "standing = 3", vec![]),
            Counted => ("deeds", KEY, "length(factor) > 0", vec![]),
            CommentsSince(_) => ("deeds", "at, topic_id, comment_id", "action = 'comment'", vec![]),
            Days => ("activity", "topic_id, unit, period", "unit = 'day'", vec![]),
            Weeks => ("weeks", "user_id, week", "true", vec![]),
        };
        // The database seeks in the index only if the comparison leaves out the fixed columns.
        let fixed = match source {
            Actions(..) => values.len(),
            Replies(..) => 1,
            _ => 0,
        };
        let columns: Vec<_> = key.split(", ").collect();
        let (free, mut beyond) = (columns[fixed..].join(", "), Vec::new());
        for column in fixed..columns.len() {
            let text = after.get(column).map_or("", String::as_str);
            values.push(match source {
                CommentsSince(start) if column == 0 => Value::Int(text.parse().unwrap_or(start.0)),
                _ => text.into(),
            });
            beyond.push(format!("${}", values.len()));
        }
        let sql = format!(
            "SELECT {key} FROM {table} WHERE {condition} AND ({free}) > ({}) ORDER BY {free} LIMIT {limit}",
            beyond.join(", ")
        );
        let read = |row: &mut Row<'_>| {
            let cell =
                |name: &&str| if *name == "at" { Ok(row.int()?.to_string()) } else { row.get() };
            columns.iter().map(cell).collect()
        };
        let rows: Vec<Vec<String>> =
            self.database.select(Statement::new(sql, values), read).await?;
        let mut page =
            ScanPage { last: rows.get(limit as usize - 1).cloned(), ..Default::default() };
        rows.iter().for_each(|row| _ = page.add(source, row));
        Ok(page)
    }
}
