//! Keeps the totals of votes and reports equal to the rows that they count.

use super::draft::{Draft, Step};
use crate::{
    Ballot, CommentId, EventTime, LiveLikes, Report, Standing, Time, UserId, Vote, VoteClass,
};

impl Draft<'_, '_> {
    /// Returns false if the vote lost to a later one.
    pub fn cast(
        &mut self,
        comment: &Option<CommentId>,
        user: &UserId,
        vote: Vote,
        time: EventTime,
    ) -> Step<bool> {
        // Asked for before either can stop the event, so that one round loads both.
        let target = comment.as_ref().map_or(Ok(()), |id| self.comment(id).map(drop));
        let old = *self.vote((comment.clone(), user.clone()))?;
        target?;
        let mut new = Ballot { void: self.standings.of(user) == Standing::Banned, ..old };
        let took_effect = new.cast(vote, time);
        if let Some(id) = comment {
            new.class = match self.comment(id)?.author.as_ref() == Some(user) {
                true => VoteClass::Own,
                false => self.topic.classify(old, new, self.voters.get(user, time)),
            };
        }
        self.revise_ballot(comment, user, |ballot| *ballot = new)?;
        if let Some(id) = comment {
            if new.class == VoteClass::Live && old.class != VoteClass::Live && !new.void {
                let (comment, voter) = (id.clone(), Some(user.clone()));
                self.live_likes.push(LiveLikes { comment, voter, likes: 1 });
            }
            self.suspect_forerunners(id, user)?;
        }
        Ok(took_effect)
    }

    /// Returns false if the event lost to a later one, or to a dismissal.
    pub fn report_by(
        &mut self,
        id: &CommentId,
        user: &UserId,
        stands: bool,
        time: EventTime,
    ) -> Step<bool> {
        let is_banned = self.standings.of(user) == Standing::Banned;
        let is_suspect = self.topic.suspects(self.voters.get(user, time));
        let took_effect = self.revise_report(id, user, |report, dismissed| {
            let stood = report.stands.value;
            let took_effect = report.set(stands, time, dismissed);
            report.void = is_banned && report.stands.at.has_happened();
            report.suspect |= is_suspect && report.stands.value && !stood;
            took_effect
        })?;
        self.suspect_forerunners(id, user).map(|()| took_effect)
    }

    /// The first accounts from a device or network looked innocent, until it had too many.
    fn suspect_forerunners(&mut self, id: &CommentId, user: &UserId) -> Step {
        let (voters, mut step) = (self.voters, Ok(()));
        for other in voters.crowded.get(user).into_iter().flatten() {
            let vote = self.revise_ballot(&Some(id.clone()), other, |ballot| {
                if ballot.vote.value != Vote::None && ballot.class != VoteClass::Own {
                    ballot.class = VoteClass::Suspect;
                }
            });
            let report =
                self.revise_report(id, other, |report, _| report.suspect |= report.stands.value);
            step = step.and(vote).and(report);
        }
        step
    }

    /// An author's vote may have overtaken their comment.
    pub fn mark_own_vote(&mut self, id: &CommentId) -> Step {
        let comment = self.comment(id)?;
        // On a purged comment, the mark would give its author away.
        let may_have_one = comment.votes.held.likes > 0 && comment.standing != Standing::Erased;
        let Some(author) = comment.author.clone().filter(|_| may_have_one) else {
            return Ok(());
        };
        self.revise_ballot(&Some(id.clone()), &author, |ballot| {
            if ballot.vote.at.has_happened() {
                ballot.class = VoteClass::Own;
            }
        })
    }

    pub fn revise_ballot(
        &mut self,
        comment: &Option<CommentId>,
        user: &UserId,
        change: impl FnOnce(&mut Ballot),
    ) -> Step {
        let target = comment.as_ref().map_or(Ok(()), |id| self.comment(id).map(drop));
        let ballot = self.vote((comment.clone(), user.clone()))?;
        target?;
        let old = *ballot;
        change(ballot);
        let new = *ballot;
        let Some(id) = comment else {
            self.topic.votes.replace(old.counted(), new.counted());
            return Ok(());
        };
        self.comment(id)?.recount_vote(old, new);
        // The topic's author's like is a factor of its own, even when another vote cancels it out.
        if old.counted() != new.counted() && self.topic.author.value.as_ref() == Some(user) {
            self.touch(id)?;
        }
        Ok(())
    }

    /// `change` is also given the time at which the comment's reports were last dismissed.
    pub fn revise_report<T>(
        &mut self,
        id: &CommentId,
        user: &UserId,
        change: impl FnOnce(&mut Report, Time) -> T,
    ) -> Step<T> {
        let dismissed = self.comment(id).map(|comment| comment.reports_dismissed);
        let report = self.report((id.clone(), user.clone()))?;
        let old = *report;
        let result = change(report, dismissed?);
        let new = *report;
        self.comment(id)?.recount_report(old, new);
        Ok(result)
    }

    pub fn dismiss_reports(&mut self, id: &CommentId, time: EventTime) -> Step {
        let mut changes = Vec::new();
        for report in self.all_reports(id)?.filter(|report| report.stands.value) {
            let old = *report;
            report.stands.set(false, time);
            changes.push((old, *report));
        }
        let comment = self.comment(id)?;
        changes.into_iter().for_each(|(old, new)| comment.recount_report(old, new));
        comment.reports_dismissed = comment.reports_dismissed.max(time.at());
        Ok(())
    }
}
