//! Keeps the totals of votes and reports equal to the rows that they count.

use super::draft::{Draft, Step};
use crate::{Ballot, CommentId, EventTime, Report, Time, UserId, Votes};

impl Draft<'_, '_> {
    pub fn revise_ballot<T>(
        &mut self,
        comment: &Option<CommentId>,
        user: &UserId,
        change: impl FnOnce(&mut Ballot) -> T,
    ) -> Step<T> {
        let target = self.votes_on(comment).map(drop);
        let ballot = self.vote((comment.clone(), user.clone()))?;
        target?;
        let old = ballot.counted();
        let result = change(ballot);
        let new = ballot.counted();
        self.votes_on(comment)?.replace(old, new);

        // The topic's author's like is a factor of its own, even when another vote cancels it out.
        match comment {
            Some(id) if old != new && self.topic.author.value.as_ref() == Some(user) => {
                self.touch(id).map(|()| result)
            }
            _ => Ok(result),
        }
    }

    pub fn votes_on(&mut self, comment: &Option<CommentId>) -> Step<&mut Votes> {
        Ok(match comment {
            Some(id) => &mut self.comment(id)?.votes,
            None => &mut self.topic.votes,
        })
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
        let counted = report.counts();
        let result = change(report, dismissed?);
        let shift = i32::from(report.counts()) - i32::from(counted);
        let reports = &mut self.comment(id)?.reports;
        *reports = reports.saturating_add_signed(shift);
        Ok(result)
    }

    pub fn dismiss_reports(&mut self, id: &CommentId, time: EventTime) -> Step {
        let mut counted = 0;
        for report in self.all_reports(id)?.filter(|report| report.stands.value) {
            report.stands.set(false, time);
            counted += u32::from(report.counts());
        }
        let comment = self.comment(id)?;
        comment.reports = counted;
        comment.reports_dismissed = comment.reports_dismissed.max(time.at());
        Ok(())
    }
}
