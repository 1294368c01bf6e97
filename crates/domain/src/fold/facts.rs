//! What each kind of event means.

use super::draft::{Draft, Step, Stop};
use crate::{
    CommentId, Event, Signals, Status, TextHash, Time, UserId, Vote, Votes,
    event::{Description, Kind, Post, Rejection},
};

impl<'e> Draft<'_, 'e> {
    pub fn apply(&mut self, event: &'e Event) -> Step {
        let at = event.time;
        match &event.kind {
            Kind::Comment(post) => self.post(post, at)?,
            Kind::Vote { comment, user, vote } => self.cast(comment, user, *vote, at)?,
            Kind::Tally { comment, tally } => _ = self.votes_on(comment)?.tally.set(*tally, at),
            Kind::Status { comment: Some(id), status } => self.moderate(id, *status, at)?,
            Kind::Status { comment: None, status } => _ = self.topic.status.set(Some(*status), at),
            Kind::Pin { comment, pinned } => _ = self.comment(comment)?.pin.set(*pinned, at),
            Kind::Report { comment, user, withdrawn } => {
                self.flag(comment, user, !withdrawn, at)?
            }
            Kind::DismissReports { comment } => self.dismiss_reports(comment, at)?,
            Kind::Signals { comment, values } => {
                set_signals(&mut self.comment(comment)?.signals, values, at, "signals.values")?;
            }
            Kind::Rescore { comment } => self.comment(comment)?.version = self.loaded.next_version,
            Kind::Topic(description) => self.describe(description, at)?,
        }
        Ok(())
    }

    /// The earliest comment event gives all but the text. The latest gives the text.
    fn post(&mut self, post: &'e Post, at: Time) -> Step {
        let id = &post.comment;
        // Asked for before either can stop the event, so that one round loads both.
        let parent = post.parent.as_ref().map_or(Ok(()), |parent| self.comment(parent).map(drop));
        let posted = self.comment(id)?.posted;
        parent?;

        if posted.or_earlier(at) == at {
            if post.parent.is_some() || !post.backfill {
                self.reparent(id, post.parent.as_ref())?;
            }
            let received = at.min(post.received);
            self.revise(id, |comment| {
                // A placeholder's date was only its earliest reply's.
                let known = posted.has_happened();
                comment.created = if known { comment.created.min(received) } else { received };
                comment.posted = at;
                if post.author.is_some() || !post.backfill {
                    comment.author.clone_from(&post.author);
                }
                comment.held = post.pending;
            })?;
            self.date_parent_of(id)?;
        }
        let is_undated = post.backfill && at == post.received;
        let written = if is_undated { Time(0) } else { at };
        if !(post.backfill && post.text.is_empty())
            && self.comment(id)?.text.set(TextHash::of(&post.text), written).is_some()
        {
            self.texts.insert(id.clone(), &post.text);
        }
        Ok(())
    }

    fn moderate(&mut self, id: &CommentId, status: Status, at: Time) -> Step {
        self.revise(id, |comment| _ = comment.status.set(Some(status), at))
    }

    fn cast(&mut self, comment: &Option<CommentId>, user: &UserId, vote: Vote, at: Time) -> Step {
        let target = self.votes_on(comment).map(drop);
        let replaced = self.vote((comment.clone(), user.clone()))?.set(vote, at);
        target?;
        if let Some(old) = replaced {
            self.votes_on(comment)?.replace(old, vote);
        }
        Ok(())
    }

    fn votes_on(&mut self, comment: &Option<CommentId>) -> Step<&mut Votes> {
        Ok(match comment {
            Some(id) => &mut self.comment(id)?.votes,
            None => &mut self.topic.votes,
        })
    }

    fn flag(&mut self, id: &CommentId, user: &UserId, stands: bool, at: Time) -> Step {
        let dismissed = self.comment(id).map(|comment| comment.reports_dismissed);
        let report = self.report((id.clone(), user.clone()))?;
        if at >= dismissed?
            && let Some(stood) = report.set(stands, at)
        {
            let reports = &mut self.comment(id)?.reports;
            *reports = reports.saturating_add_signed(i32::from(stands) - i32::from(stood));
        }
        Ok(())
    }

    fn dismiss_reports(&mut self, id: &CommentId, at: Time) -> Step {
        let mut standing = 0;
        for report in self.all_reports(id)?.filter(|report| report.value) {
            report.set(false, at);
            standing += u32::from(report.value);
        }
        let comment = self.comment(id)?;
        comment.reports = standing;
        comment.reports_dismissed = comment.reports_dismissed.max(at);
        Ok(())
    }

    fn describe(&mut self, description: &Description, at: Time) -> Step {
        let topic = &mut self.topic;
        set_signals(&mut topic.signals, &description.signals, at, "topic.signals")?;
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

fn set_signals(
    signals: &mut Signals,
    values: &[(String, f64)],
    at: Time,
    field: &'static str,
) -> Step {
    if !signals.has_room_for(values) {
        let cause = format!("would pass the limit of {} different names", Signals::MAX_NAMES);
        return Err(Stop::Rejected(Rejection::new(field, cause)));
    }
    signals.set(values, at);
    Ok(())
}
