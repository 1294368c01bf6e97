//! Keeps the totals of votes and reports equal to the rows that they count.

use super::draft::{Draft, Step};
use crate::{Ballot, CommentId, Fact, Time, UserId, Votes};

impl Draft<'_, '_> {
    pub fn recast(
        &mut self,
        comment: &Option<CommentId>,
        user: &UserId,
        change: impl FnOnce(&mut Ballot),
    ) -> Step {
        let target = self.votes_on(comment).map(drop);
        let ballot = self.vote((comment.clone(), user.clone()))?;
        target?;
        let old = ballot.counted();
        change(ballot);
        let new = ballot.counted();
        self.votes_on(comment)?.replace(old, new);

        // The topic's author's like is a factor of its own, even when another vote cancels it out.
        match comment {
            Some(id) if old != new && self.topic.author.value.as_ref() == Some(user) => {
                self.touch(id)
            }
            _ => Ok(()),
        }
    }

    pub fn votes_on(&mut self, comment: &Option<CommentId>) -> Step<&mut Votes> {
        Ok(match comment {
            Some(id) => &mut self.comment(id)?.votes,
            None => &mut self.topic.votes,
        })
    }

    /// `change` is also given the time at which the comment's reports were last dismissed.
    pub fn revise_report(
        &mut self,
        id: &CommentId,
        user: &UserId,
        change: impl FnOnce(&mut Fact<bool>, Time),
    ) -> Step {
        let dismissed = self.comment(id).map(|comment| comment.reports_dismissed);
        let report = self.report((id.clone(), user.clone()))?;
        let stood = report.value;
        change(report, dismissed?);
        let shift = i32::from(report.value) - i32::from(stood);
        let reports = &mut self.comment(id)?.reports;
        *reports = reports.saturating_add_signed(shift);
        Ok(())
    }

    pub fn dismiss_reports(&mut self, id: &CommentId, at: Time) -> Step {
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
}
