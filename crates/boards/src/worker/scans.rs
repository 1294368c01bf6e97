//! Goes through many deeds a part at a time, so that new events never wait long.

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    AwardKey, CommentId, TopicId, UserId,
    board::{Of, action},
    calendar::Unit,
};

use super::{
    Step,
    deeds::{Cause, Leads},
};
use crate::{Chore, ChoreKind, Cursor, DeedKey, Due, Scan, Source};

const SCANS_PER_STEP: u32 = 200;
const ROWS_PER_STEP: u32 = 1000;

impl Step<'_> {
    pub async fn scan(&mut self) -> Result<()> {
        let (mut leads, mut room) = (Leads::new(), ROWS_PER_STEP);
        for due in self.claim(ChoreKind::Scan, SCANS_PER_STEP).await? {
            let Chore::Scan(scan) = &due.chore else { continue };
            // It works its deeds out differently, so it has a step to itself.
            if room == 0 || (*scan == Scan::Everything && !self.is_empty()) {
                self.has_more = true;
                break;
            }
            if *scan == Scan::Everything {
                return self.scan_everything(&due).await;
            }
            self.finish(&due);
            let (keys, next) = self.scan_dependents(scan, &due.cursor, room).await?;
            room -= keys.len() as u32;
            if matches!(scan, Scan::Of(_)) {
                // Lists leave out a banned user's topics.
                let topics = keys
                    .iter()
                    .filter(|key| key.action == action::TOPIC)
                    .flat_map(|key| &key.topic);
                self.work.touched.extend(topics.map(|topic| (Of::Topics, topic.to_string())));
            }
            leads.extend(keys.into_iter().map(|key| (key, Vec::new())));
            self.go_on(&due, next);
        }
        self.rework(leads, Cause::Target).await
    }

    async fn scan_dependents(
        &self,
        scan: &Scan,
        cursor: &Cursor,
        limit: u32,
    ) -> Result<(Vec<DeedKey>, Option<Cursor>)> {
        let source = match scan {
            Scan::DoneTo(topic, parent) if cursor.0 > 0 => Source::Replies(topic, parent),
            Scan::DoneTo(topic, comment) => Source::Deeds(Some(topic), Some(comment)),
            Scan::InTopic(topic) => Source::Deeds(Some(topic), None),
            Scan::Of(user) => Source::DeedsOf(user),
            Scan::Everything => Source::Deeds(None, None),
        };
        let rows = self.store.scan(&source, &cursor.1, limit).await?;
        let replies = matches!(source, Source::Deeds(_, Some(_))).then(|| Cursor(1, Vec::new()));
        let next =
            rows.get(limit as usize - 1).map(|last| Cursor(cursor.0, last.clone())).or(replies);
        Ok((rows.iter().flat_map(|row| deed_keys(&source, row)).flatten().collect(), next))
    }

    /// First for facts that have no deed, and then for all that has been worked out from them.
    async fn scan_everything(&mut self, due: &Due) -> Result<()> {
        const SOURCES: [Source<'static>; 8] = [
            Source::Topics,
            Source::Comments,
            Source::Votes,
            Source::Awards,
            Source::Deeds(None, None),
            Source::Hours,
            Source::Weeks,
            Source::Erased,
        ];
        self.finish(due);
        let Some(source) = SOURCES.get(due.cursor.0) else {
            // Periods stay reopened until the work that came before this chore is done.
            if self.state.reopened.is_empty()
                || (self.store.chores_due_by(due.at, 2).await? < 2
                    && !self.store.has_feed_by(due.at).await?)
            {
                self.state.reopened.clear();
            } else {
                self.go_on(due, Some(due.cursor.clone()));
            }
            return Ok(());
        };
        let rows = self.store.scan(source, &due.cursor.1, ROWS_PER_STEP).await?;
        let last = rows.get(ROWS_PER_STEP as usize - 1);
        self.go_on(
            due,
            Some(last.map_or(Cursor(due.cursor.0 + 1, Vec::new()), |last| {
                Cursor(due.cursor.0, last.clone())
            })),
        );

        let (mut leads, mut viewed) = (Leads::new(), Vec::new());
        for row in &rows {
            // A ban, deletion or new title may be among what was missed.
            match (source, &row[..]) {
                (Source::Topics, [topic]) => {
                    self.work.touched.extend([(Of::Topics, topic.clone())])
                }
                (Source::Weeks, [user, _]) => self.work.touched.extend([(Of::Users, user.clone())]),
                _ => {}
            }
            match (source, &row[..]) {
                (Source::Weeks, [user, week]) => UserId::new(user)
                    .into_iter()
                    .for_each(|user| self.ask(Chore::Week(user, week.clone()))),
                (Source::Erased, [user]) => self.work.erased.extend(UserId::new(user)),
                (Source::Hours, [topic, _, hour]) => {
                    if let (Ok(topic), Some(hour)) = (TopicId::new(topic), Unit::Hour.parse(hour)) {
                        self.ask_scores(&topic, None, self.boards.calendar.times(&hour).start);
                        viewed.push(topic);
                    }
                }
                _ => leads.extend(
                    deed_keys(source, row).into_iter().flatten().map(|key| (key, Vec::new())),
                ),
            }
        }
        viewed.dedup();
        self.rescore(&Vec::from_iter(&viewed), |_, _| true).await?;
        self.rework(
            leads,
            if matches!(source, Source::Deeds(..)) { Cause::Policy } else { Cause::Discovery },
        )
        .await
    }

    /// Behind the other scans, unless it has been asked to start again meanwhile.
    fn go_on(&mut self, due: &Due, next: Option<Cursor>) {
        if let Some(cursor) = next {
            self.work.chores.entry(due.chore.clone()).or_insert((now(), cursor));
            self.has_more = true;
        }
    }
}

fn deed_keys(source: &Source<'_>, row: &[String]) -> Option<Vec<DeedKey>> {
    let topic = |text: &str| TopicId::optional(text).ok();
    let comment = |text: &str| CommentId::optional(text).ok();
    let user = |text: &str| UserId::optional(text).ok();
    Some(match (source, row) {
        (Source::Topics, [t]) => vec![DeedKey::writing(&topic(t)??, None)],
        (Source::Comments | Source::Replies(..), [t, c]) => {
            vec![DeedKey::writing(&topic(t)??, Some(&comment(c)??))]
        }
        (Source::Votes, [u, t, c]) => {
            DeedKey::votes(&topic(t)??, comment(c)?.as_ref(), &user(u)??).collect()
        }
        (Source::Awards, [u, action, t, source]) => {
            vec![DeedKey::award(&AwardKey {
                user: user(u)??,
                action: action.clone(),
                topic: topic(t)?,
                source: source.clone(),
            })]
        }
        (_, [t, c, action, u, source]) => {
            vec![(topic(t)?, comment(c)?, action.clone(), user(u)?, source.clone()).into()]
        }
        _ => return None,
    })
}
