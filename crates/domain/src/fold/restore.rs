//! Applies what an export says of how its facts were counted. An old export undoes nothing newer.

use super::draft::{Draft, Step};
use crate::{
    Approval, Comment, CommentId, EventTime, Standing, Text, Time, UserId,
    restored::{CommentHistory, Restored, TextHistory, TopicHistory},
};

impl Draft<'_, '_> {
    /// `standing` is that of the user whom it names. Returns false if it lost to a later fact.
    pub fn restore(
        &mut self,
        restored: &Restored,
        standing: Standing,
        time: EventTime,
    ) -> Step<bool> {
        let is_banned = standing == Standing::Banned;
        match restored {
            Restored::Vote { comment, user, vote, first_liked, class } => {
                let mut took_effect = false;
                self.revise_ballot(comment, user, |ballot| {
                    let before = ballot.vote.at;
                    (took_effect, ballot.void) = (ballot.cast(*vote, time), is_banned);
                    if first_liked.has_happened() {
                        ballot.first_liked = ballot.first_liked.or_earlier(*first_liked);
                    }
                    if ballot.vote.at > before {
                        ballot.class = *class;
                    }
                })?;
                Ok(took_effect)
            }
            Restored::Report { comment, user, withdrawn, suspect } => {
                self.revise_report(comment, user, |report, dismissed| {
                    // A dismissal is what withdrew many of them, so it must not turn those away.
                    let dismissed = if *withdrawn { Time::NEVER } else { dismissed };
                    let took_effect = report.set(!withdrawn, time, dismissed);
                    let exists = report.stands.at.has_happened();
                    report.void = is_banned && exists;
                    report.suspect |= *suspect && exists;
                    took_effect
                })
            }
            Restored::Tally { comment, tally, live, peak } => {
                let Comment { votes, classes, .. } = self.comment(comment)?;
                let took_effect = votes.tally.set(*tally, time);
                if took_effect {
                    classes.live_in_tally = tally.likes.min(*live);
                    classes.tally_peak = classes.tally_peak.max(*peak);
                }
                Ok(took_effect)
            }
            Restored::Seen { user, comments } => self.restore_seen(user, comments).map(|()| true),
            Restored::Comment(id, history) => {
                self.revise(id, |comment| restore_comment(comment, history, time))?;
                self.date_parent_of_posted(id).map(|()| true)
            }
            Restored::Topic(history) => {
                self.restore_topic(history, time);
                Ok(true)
            }
        }
    }

    fn restore_seen(&mut self, reader: &UserId, comments: &[CommentId]) -> Step {
        // Goes on past a row that is lacking, so that one round loads them all.
        let mut step = self.seen(reader).map(drop);
        for id in comments {
            let ordinal = self.comment(id).map(|comment| comment.ordinal.0);
            step = step.and(ordinal.and_then(|ordinal| Ok(_ = self.seen(reader)?.insert(ordinal))));
        }
        step
    }

    fn date_parent_of_posted(&mut self, id: &CommentId) -> Step {
        if self.comment(id)?.posted.has_happened() { self.date_parent_of(id) } else { Ok(()) }
    }

    fn restore_topic(&mut self, history: &TopicHistory, time: EventTime) {
        let topic = &mut self.topic;
        restore_approval(&mut topic.approval, topic.status.at, history.approval, time);
        let (attention, electorate) = (&mut topic.attention, &mut topic.electorate);
        attention.exposures = attention.exposures.max(history.exposures);
        attention.exposed_likes = attention.exposed_likes.max(history.exposed_likes);
        electorate.established = electorate.established.max(history.electorate.established);
        electorate.newcomers = electorate.newcomers.max(history.electorate.newcomers);
    }
}

fn restore_comment(comment: &mut Comment, history: &CommentHistory, time: EventTime) {
    comment.expected_likes = comment.expected_likes.max(history.expected_likes);
    comment.impressions = comment.impressions.max(history.impressions);
    restore_approval(&mut comment.approval, comment.status.at, history.approval, time);
    if comment.status.at <= time.at() {
        comment.status_on_receipt = history.status_on_receipt;
    }
    if !comment.posted.has_happened() {
        return;
    }
    comment.created = history.created.or_earlier(comment.created);
    (comment.held, comment.posted_on_receipt) = (history.held, history.posted_on_receipt);

    let Some(TextHistory { hash, at, edits }) = &history.text else { return };
    let text = comment.text;
    let is_current = text.value.hash == *hash && text.at <= comment.posted.max(*at);
    if is_current && comment.standing != Standing::Erased {
        (comment.text.at, comment.edits) = (*at, edits.clone());
        // A short text's fingerprint depends on its topic, which may have a new id.
        if let Some(last) = edits.0.last() {
            comment
                .edits
                .remeasure(Text { fingerprint: last.fingerprint, ..text.value }, text.value);
        }
    }
}

/// The export's one status event has been noted as if it were the first.
fn restore_approval(approval: &mut Approval, status_at: Time, exported: Approval, time: EventTime) {
    if status_at <= time.at() {
        *approval = exported;
    }
}
