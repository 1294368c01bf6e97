//! Keeps a stream of small transactions apart, since each costs as much as some thirty votes in it.
//!
//! That helps only if more calls come meanwhile. Callers who wait for each answer would just be
//! slowed, so after a wait that ends in silence there are none for a while.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

const SPACING: Duration = Duration::from_millis(20);
const LONGEST_REST: Duration = Duration::from_secs(2);

pub(super) struct Spacing {
    turn: Option<Instant>,
    rest: Duration,
    rests_until: Instant,
}

impl Spacing {
    pub fn new() -> Self {
        Self { turn: None, rest: SPACING, rests_until: Instant::now() }
    }

    /// Has the next transaction keep its distance from one that began then.
    pub fn after(&mut self, began: Option<Instant>) {
        self.turn = began.filter(|began| *began >= self.rests_until).map(|began| began + SPACING);
    }

    /// `waiting` counts the calls in the queue.
    pub async fn wait(&mut self, waiting: impl Fn() -> usize) {
        let now = Instant::now();
        let Some(turn) = self.turn.filter(|turn| *turn > now + SPACING / 4) else { return };
        // Those who were just answered call again at once, so only the second half tells.
        sleep_until(now + (turn - now) / 2).await;
        let before = waiting();
        sleep_until(turn).await;
        self.learn(turn, waiting() > before);
    }

    fn learn(&mut self, turn: Instant, has_helped: bool) {
        self.rest = if has_helped { SPACING } else { LONGEST_REST.min(2 * self.rest) };
        self.rests_until = if has_helped { turn } else { turn + self.rest };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many transactions of 2 ms there are in ten seconds.
    fn transactions(is_stream: bool) -> usize {
        let (mut spacing, start) = (Spacing::new(), Instant::now());
        let next = |began: &Instant| {
            spacing.after(Some(*began));
            let Some(turn) = spacing.turn else { return Some(*began + Duration::from_millis(2)) };
            spacing.learn(turn, is_stream);
            Some(turn)
        };
        let end = start + Duration::from_secs(10);
        std::iter::successors(Some(start), next).take_while(|began| *began < end).count()
    }

    #[test]
    fn a_stream_is_spaced_and_callers_who_wait_for_answers_hardly_are() {
        assert_eq!(transactions(true), 500);
        assert!(transactions(false) > 4850);
    }
}
