//! What exposures, live likes and growing tallies do to expected likes.

use std::{ops::RangeInclusive, time::Duration};

use super::draft::{Draft, Step};
use crate::{
    ClassCounts, Comment, CommentId, EventTime, LiveLikes, Reader, Standing, Tally, UserId,
};

/// The age at which a lone like is a reader's, and not part of the backfill that brought the comment.
const NEWLY_SERVED: RangeInclusive<Duration> =
    Duration::from_secs(5)..=Duration::from_secs(24 * 3600);

/// Whether the attention that a comment has had here can explain its first tally. If not, it is history.
fn was_earned_here(comment: &Comment, likes: u32, time: EventTime) -> bool {
    if comment.expected_likes > 0.0 {
        return f64::from(likes) <= 3.0 + 10.0 * comment.expected_likes;
    }
    likes == 1
        && !comment.is_undated()
        && NEWLY_SERVED.contains(&(time.received() - comment.created))
}

impl Draft<'_, '_> {
    /// Every exposure is an impression. Only a known reader's first sight of another's comment adds
    /// expected likes, so that nobody can sink a comment by reloading.
    pub fn expose(&mut self, reader: Option<&Reader>, comments: &[CommentId]) -> Step {
        let reader = reader.filter(|reader| reader.counts_in(&self.topic)).map(|reader| &reader.id);
        // They may have been erased while the exposure waited.
        let reader = reader.filter(|reader| self.standings.of(reader) != Standing::Erased);
        // Goes on past a row that is lacking, so that one round loads them all.
        let mut step = reader.map_or(Ok(()), |reader| self.seen(reader).map(drop));
        for id in comments {
            step = step.and(self.expose_one(reader, id));
        }
        step
    }

    fn expose_one(&mut self, reader: Option<&UserId>, id: &CommentId) -> Step {
        let comment = self.comment(id)?;
        comment.impressions = comment.impressions.saturating_add(1);
        let ordinal = comment.ordinal;
        let reader =
            reader.filter(|reader| comment.is_listed() && comment.author.as_ref() != Some(reader));
        if let Some(reader) = reader
            && self.seen(reader)?.insert(ordinal.0)
        {
            self.comment(id)?.expected_likes += self.topic.attention.expose();
        }
        Ok(())
    }

    /// What a recent tally adds is live. Only a rise past its peak is shared out, so that a like
    /// which comes and goes counts once.
    pub fn set_tally(&mut self, id: &CommentId, tally: Tally, time: EventTime) -> Step<bool> {
        let may_be_live = self.voters.tracks_attention && time.is_recent();
        let comment = self.comment(id)?;
        let old = comment.votes.tally;
        let is_live =
            may_be_live && (old.at.has_happened() || was_earned_here(comment, tally.likes, time));
        let took_effect = comment.votes.tally.set(tally, time);
        let (before, after) = (old.value.likes, comment.votes.tally.value.likes);
        let ClassCounts { live_in_tally, tally_peak, .. } = &mut comment.classes;
        *live_in_tally = live_in_tally.saturating_sub(before.saturating_sub(after));
        if is_live {
            *live_in_tally = live_in_tally.saturating_add(after.saturating_sub(before));
            let peak = before.max(*tally_peak);
            if after < before {
                *tally_peak = peak;
            } else if after > peak {
                let likes = after - peak;
                self.live_likes.push(LiveLikes { comment: id.clone(), voter: None, likes });
            }
        }
        Ok(took_effect)
    }

    pub fn share_likes(&mut self, shares: &[(CommentId, f64)]) -> Step {
        let mut step = Ok(());
        for (id, share) in shares {
            step = step.and(self.comment(id).map(|comment| comment.expected_likes += share));
        }
        step
    }
}
