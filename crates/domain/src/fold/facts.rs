//! What each kind of event means.

use super::draft::{Draft, Step};
use crate::{
    CommentId, Standing, Time, UserId,
    event::{Description, Kind},
};

impl<'e> Draft<'_, 'e> {
    pub fn apply(&mut self, kind: &'e Kind, at: Time) -> Step {
        let standing = kind.actor().map(|user| self.standings.of(user)).unwrap_or_default();
        match kind {
            Kind::Comment(post) => self.post(post, standing, at)?,
            Kind::Reconsider { comment, user } => self.reconsider(comment, user, standing)?,
            _ if standing == Standing::Erased => {}

            Kind::Vote { comment, user, vote } => self.recast(comment, user, |ballot| {
                ballot.vote.set(*vote, at);
                ballot.void = standing == Standing::Banned;
            })?,
            Kind::Tally { comment, tally } => _ = self.votes_on(comment)?.tally.set(*tally, at),
            Kind::Status { comment: Some(id), status } => {
                self.revise(id, |comment| _ = comment.status.set(Some(*status), at))?;
            }
            Kind::Status { comment: None, status } => _ = self.topic.status.set(Some(*status), at),
            Kind::Pin { comment, pinned } => _ = self.comment(comment)?.pin.set(*pinned, at),
            Kind::Report { comment, user, withdrawn } => {
                self.revise_report(comment, user, |report, dismissed| {
                    if at >= dismissed {
                        report.set(!withdrawn, at);
                    }
                })?;
            }
            Kind::DismissReports { comment } => self.dismiss_reports(comment, at)?,
            Kind::Signals { comment, values } => {
                self.comment(comment)?.signals.set(values, at, "signals.values")?;
            }
            Kind::Topic(description) => self.describe(description, at)?,
            Kind::Exposure { comments, .. } => self.expose(comments)?,

            Kind::Rescore { comment } => {
                let wording = self.comment(comment)?.wording();
                self.wordings.extend(wording);
                self.touch(comment)?;
            }
            Kind::Duplicate { comment, is } => self.comment(comment)?.duplicate = *is,
            Kind::Predicted { comment, reading } => {
                let comment = self.comment(comment)?;
                if comment.standing != Standing::Erased {
                    comment.readings.set(*reading);
                }
            }
        }
        Ok(())
    }

    /// Goes on past a row that is lacking, so that one round loads them all.
    fn expose(&mut self, comments: &[CommentId]) -> Step {
        let mut step = Ok(());
        for id in comments {
            step =
                step.and(self.comment(id).map(|c| c.impressions = c.impressions.saturating_add(1)));
        }
        step
    }

    fn reconsider(
        &mut self,
        comment: &Option<CommentId>,
        user: &UserId,
        standing: Standing,
    ) -> Step {
        let vote = self.recast(comment, user, |ballot| match standing {
            Standing::Erased => *ballot = Default::default(),
            _ => ballot.void = standing == Standing::Banned && ballot.vote.at.has_happened(),
        });
        let Some(id) = comment else { return vote };
        if standing == Standing::Erased {
            self.revise_report(id, user, |report, _| *report = Default::default())?;
        }
        if self.comment(id)?.author.as_ref() == Some(user) {
            self.touch(id)?;
            self.set_standing(id, standing)?;
        }
        vote
    }

    fn describe(&mut self, description: &Description, at: Time) -> Step {
        let topic = &mut self.topic;
        topic.signals.set(&description.signals, at, "topic.signals")?;
        topic.published = topic.published.or_earlier(at.min(description.received));
        if let Some(author) = &description.author {
            topic.author.set(author.clone(), at);
        }
        if let Some(title) = &description.title {
            topic.title.set(title.clone(), at);
        }
        if let Some(channel) = &description.channel {
            topic.channel.set(channel.clone(), at);
        }
        Ok(())
    }
}
