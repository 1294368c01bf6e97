//! How far a topic's score has faded, as the API shows it.

use std::time::Duration;

use upthread_boards::Total;
use upthread_domain::{Time, board::MemberKind};
use upthread_policy::boards::Board;
use upthread_proto::v1;

/// `None` without a `half_life`, and for a user, whose points each fade from their own time.
pub(super) fn decay(board: &Board, total: Total, as_of: Time) -> Option<v1::Decay> {
    let half_life = board.half_life.filter(|_| board.of() == MemberKind::Topics)?;
    let hours = |span: Duration| span.as_secs_f64() / 3600.0;
    Some(v1::Decay {
        undecayed_score: finite(total.score),
        multiplier: Total { score: 1.0, ..total }.as_of(as_of, Some(half_life)),
        age_hours: hours(as_of - total.at),
        half_life_hours: hours(half_life),
    })
}

/// JSON has no number for the others, so they are given as 0.
pub(super) fn finite(score: f64) -> f64 {
    if score.is_finite() { score } else { 0.0 }
}
