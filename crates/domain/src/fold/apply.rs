//! What each kind of event means.

use super::draft::{Draft, Step};
use crate::{
    CommentId, Decider, Decision, EventTime, Standing, Status, UserId,
    event::{Description, Kind},
};

impl<'e> Draft<'_, 'e> {
    /// Returns false if the event lost to a later fact.
    pub fn apply(&mut self, kind: &'e Kind, time: EventTime) -> Step<bool> {
        let standing = kind.actor().map(|user| self.standings.of(user)).unwrap_or_default();
        match kind {
            _ if self.topic.is_purged => Ok(matches!(kind, Kind::Purge { .. })),
            Kind::Comment(post) => self.post(post, standing, time),
            Kind::Topic(description) => self.describe(description, standing, time),
            Kind::Vote { .. } | Kind::Report { .. } | Kind::Restore(_)
                if standing == Standing::Erased =>
            {
                Ok(false)
            }
            Kind::Vote { comment, user, vote } => self.cast(comment, user, *vote, time),
            Kind::Report { comment, user, withdrawn } => {
                self.report_by(comment, user, !withdrawn, time)
            }
            Kind::Tally { comment: Some(id), likes, dislikes } => {
                let tally = self.comment(id)?.votes.tally.value.with(*likes, *dislikes);
                self.set_tally(id, tally, time)
            }
            Kind::Tally { comment: None, likes, dislikes } => {
                let fact = &mut self.topic.votes.tally;
                Ok(fact.set(fact.value.with(*likes, *dislikes), time))
            }
            Kind::Status { comment: Some(id), status, actor, reason } => {
                self.revise(id, |comment| {
                    let before = comment.status;
                    let is_withdrawal =
                        *status == Status::Deleted && actor.is_some() && *actor == comment.author;
                    let time = if is_withdrawal { comment.withdrawal_time(time) } else { time };
                    let took_effect = comment.set_status(*status, time);
                    // A repeat that names nobody must not turn an author's deletion into a removal.
                    let is_bare_repeat =
                        before.value == Some(*status) && actor.is_none() && reason.is_empty();
                    if comment.status != before && !is_bare_repeat {
                        let by = actor
                            .as_ref()
                            .map_or(Decider::Other, |actor| Decider::Unresolved(actor.key()));
                        comment.decision = Decision { by, reason: reason.clone() };
                    }
                    took_effect
                })
            }
            Kind::Status { comment: None, status, .. } => {
                Ok(self.topic.approval.set(&mut self.topic.status, *status, time))
            }
            Kind::Pin { comment, pinned } => Ok(self.comment(comment)?.pin.set(*pinned, time)),
            Kind::DismissReports { comment } => self.dismiss_reports(comment, time).map(|()| true),
            Kind::Signals { comment, values } => {
                Ok(self.comment(comment)?.signals.set(values, time, "signals.values")?)
            }
            Kind::Purge { comment: Some(id), if_deleted_by } => {
                self.purge_comment(id, *if_deleted_by)
            }
            Kind::Purge { comment: None, if_deleted_by } => {
                Ok(self.purge_topic(*if_deleted_by, time))
            }
            Kind::Restore(restored) => self.restore(restored, standing, time),

            Kind::Impressions { reader, comments } => {
                self.expose(reader.as_ref(), comments).map(|()| true)
            }
            Kind::ExposedLike => {
                self.topic.attention.exposed_likes += 1;
                Ok(true)
            }
            Kind::ShareLikes(shares) => self.share_likes(shares).map(|()| true),
            Kind::Reapply { comment, user } => self.reapply(comment, user, standing).map(|()| true),
            Kind::Rescore { comment } => {
                let fingerprint = self.comment(comment)?.fingerprint();
                self.fingerprints.extend(fingerprint);
                self.touch(comment).map(|()| true)
            }
            Kind::Duplicate { comment, is } => {
                self.comment(comment)?.duplicate = *is;
                Ok(true)
            }
            Kind::Similar { comment, similarity } => {
                self.comment(comment)?.similarity = *similarity;
                Ok(true)
            }
            Kind::Reread { comment, reading } => self.reread(comment, reading).map(|()| true),
            Kind::Predicted { comment, feature } => {
                let comment = self.comment(comment)?;
                if comment.standing != Standing::Erased {
                    comment.features.set(*feature);
                }
                Ok(true)
            }
        }
    }

    fn reapply(&mut self, comment: &Option<CommentId>, user: &UserId, standing: Standing) -> Step {
        let void = standing == Standing::Banned;
        let vote = self.revise_ballot(comment, user, |ballot| match standing {
            Standing::Erased => *ballot = Default::default(),
            _ => ballot.void = void && ballot.vote.at.has_happened(),
        });
        let Some(id) = comment else {
            if standing == Standing::Erased && self.topic.author.value.as_ref() == Some(user) {
                self.erase_topic_author();
            }
            return vote;
        };
        self.revise_report(id, user, |report, _| match standing {
            Standing::Erased => *report = Default::default(),
            _ => report.void = void && report.stands.at.has_happened(),
        })?;
        if self.comment(id)?.author.as_ref() == Some(user) {
            self.touch(id)?;
            self.set_standing(id, standing)?;
        }
        vote
    }

    /// `standing` is that of the author whom the event names.
    fn describe(
        &mut self,
        description: &Description,
        standing: Standing,
        time: EventTime,
    ) -> Step<bool> {
        let topic = &mut self.topic;
        let mut all_hold = topic.signals.set(&description.signals, time, "topic.signals")?;
        topic.published = topic.published.or_earlier(time.capped());
        if let Some(title) = &description.title {
            let title = if standing == Standing::Erased { "" } else { title };
            all_hold &= topic.title.set(title.to_owned(), time);
        }
        if let Some(channel) = &description.channel {
            all_hold &= topic.channel.set(channel.clone(), time);
        }
        if let Some(author) = &description.author {
            let is_author = topic.author.set(author.clone(), time);
            if is_author && standing == Standing::Erased {
                self.erase_topic_author();
            }
            all_hold &= is_author && standing != Standing::Erased;
        }
        Ok(all_hold)
    }

    /// The title is their text, as a comment's is. The times stay, so older events still lose.
    fn erase_topic_author(&mut self) {
        (self.topic.author.value, self.topic.title.value) = Default::default();
    }
}
