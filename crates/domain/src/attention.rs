//! Expected likes: what an average comment of the topic would have got from the same attention.
//!
//! Each live like is worth one expected like. If the site reported that the voter saw the comment,
//! the like raises the topic's rate of likes per exposure, and each exposure adds that rate.
//! Otherwise it is shared among the list's comments by the places that they held.

use std::sync::LazyLock;

use crate::{Comment, Topic};

/// Shares come in parts of a like this small. So one like changes at most this many rows.
pub const PARTS_PER_LIKE: f64 = 32.0;
/// Less than a two-hundredth of all attention goes further down.
const PLACES: usize = 200;
/// The fixed point of [`ImportedLikes::log_sum`]. Integers add up alike in any order.
const LOG_UNIT: f64 = 1024.0;

/// For each place, the attention that it and those above it get together.
static ATTENTION_DOWN_TO: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let add = |sum: &mut f64, place: usize| {
        *sum += (place as f64).powf(-0.52) * 0.98_f64.powi(place as i32 - 1);
        Some(*sum)
    };
    (1..=PLACES).scan(0.0, add).collect()
});

/// Divides likes among the first places of a list, and leaves out those that get nothing.
///
/// Each share is rounded up or down, so that they add up exactly. `turn` should differ from one call
/// to the next, so that the rounding favours no place.
pub fn share_by_place(
    likes: u32,
    list_size: usize,
    turn: u64,
) -> impl Iterator<Item = (usize, f64)> {
    let sums = &ATTENTION_DOWN_TO[..list_size.min(PLACES)];
    let (parts, whole) = (f64::from(likes) * PARTS_PER_LIKE, sums.last().copied().unwrap_or(1.0));
    // Multiples of the golden ratio spread evenly between 0 and 1.
    let offset = (turn.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44) as f64 / f64::from(1 << 20);
    let mut given = 0.0;
    sums.iter().enumerate().filter_map(move |(place, sum)| {
        let share = (sum / whole * parts + offset).floor() - given;
        given += share;
        (share > 0.0).then_some((place, share / PARTS_PER_LIKE))
    })
}

/// What a topic keeps to work out its comments' expected likes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TopicAttention {
    /// How often a reader saw a comment for the first time, and how many live likes followed.
    pub exposures: u64,
    pub exposed_likes: u64,
    pub imported: ImportedLikes,
}

impl TopicAttention {
    /// Counts a reader's first sight of a comment, and returns the likes to expect from it.
    pub fn expose(&mut self) -> f64 {
        self.exposures += 1;
        self.exposed_likes as f64 / self.exposures as f64
    }
}

/// Sums up the top-level comments that have imported likes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ImportedLikes {
    pub comments: u32,
    pub log_sum: u64,
}

impl ImportedLikes {
    /// Their geometric mean. Every score may depend on it, so it moves in steps of √2, and seldom.
    pub fn typical(self) -> f64 {
        let log = self.log_sum as f64 / LOG_UNIT / f64::from(self.comments.max(1));
        ((2.0 * log).round() / 2.0).exp2() - 1.0
    }

    /// Replaces what the comment has added to the sums with what it adds now.
    pub fn recount(&mut self, comment: &mut Comment) {
        let likes = if comment.parent.is_none() { comment.imported_likes() } else { 0 };
        let new = ((f64::from(likes) + 1.0).log2() * LOG_UNIT) as u32;
        let old = std::mem::replace(&mut comment.imported_log, new);
        self.comments = (self.comments + u32::from(new > 0)).saturating_sub((old > 0).into());
        self.log_sum = (self.log_sum + u64::from(new)).saturating_sub(old.into());
    }
}

impl Comment {
    /// The likes that have expected likes beside them. A placeholder has none.
    pub fn live_likes(&self) -> u32 {
        let live = self.classes.live_likes.saturating_add(self.classes.live_in_tally);
        live.min(self.ranked_likes())
    }

    /// The likes that were given where the attention is unknown.
    pub fn imported_likes(&self) -> u32 {
        let others = [self.live_likes(), self.classes.own_likes, self.classes.suspect.likes];
        others.into_iter().fold(self.ranked_likes(), u32::saturating_sub)
    }

    /// Whether too few readers have seen it to tell anything. Imported totals set a higher bar for a
    /// new comment, so beside them a try lasts longer.
    pub fn is_untried(&self, topic: &Topic) -> bool {
        let evidence = self.expected_likes.max(self.live_likes().into());
        let enough = || (0.2 * (topic.attention.imported.typical() + 1.0).sqrt()).min(3.0);
        self.is_visible() && self.imported_likes() == 0 && evidence < enough()
    }

    /// Takes its latest live likes away, to show how it stood before them.
    pub fn rewind(&mut self, likes: u32) {
        let of_votes = likes.min(self.classes.live_likes);
        let of_tally = (likes - of_votes).min(self.classes.live_in_tally);
        for (count, less) in [
            (&mut self.classes.live_likes, of_votes),
            (&mut self.votes.held.likes, of_votes),
            (&mut self.classes.live_in_tally, of_tally),
            (&mut self.votes.tally.value.likes, of_tally),
        ] {
            *count = count.saturating_sub(less);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_add_up_to_the_likes_and_one_like_touches_few_rows() {
        for (turn, size) in (0..).zip([1, 2, 20, 200, 100_000]) {
            for likes in [1, 7, u32::MAX] {
                let shares: Vec<_> = share_by_place(likes, size, turn).collect();
                assert_eq!(shares.iter().map(|(_, share)| share).sum::<f64>(), f64::from(likes));
                assert!(shares.len() as f64 <= PARTS_PER_LIKE * f64::from(likes));
            }
        }
        assert_eq!(share_by_place(1, 0, 0).count(), 0);
    }

    #[test]
    fn likes_that_come_one_at_a_time_are_shared_as_if_they_came_together() {
        let mut singly = [0.0; PLACES];
        for turn in 0..5000 {
            share_by_place(1, PLACES, turn).for_each(|(place, share)| singly[place] += share);
        }
        for (place, share) in share_by_place(5000, PLACES, 0) {
            assert!((singly[place] - share).abs() < 0.2, "{place}: {} and {share}", singly[place]);
        }
        assert!((singly[0] / singly[9] - 10_f64.powf(0.52) / 0.98_f64.powi(9)).abs() < 0.01);
    }
}
