//! Scores and ages, as a person would write them.

use upthread_proto::v1::Decay;

/// A score that would round to 0 is given as a bound, such as `<0.01`. An old one may even have
/// become exactly 0, so its sign is taken from before it faded.
pub(super) fn faded(score: f64, decay: Option<&Decay>, decimals: usize) -> String {
    let least = 0.1_f64.powi(decimals as i32);
    let unfaded = decay.map_or(score, |decay| decay.undecayed_score);
    if unfaded == 0.0 || score.abs() >= least / 2.0 {
        format!("{score:.decimals$}")
    } else if unfaded > 0.0 {
        format!("<{least:.decimals$}")
    } else {
        format!(">-{least:.decimals$}")
    }
}

pub(super) fn span(hours: f64) -> String {
    let units = [(hours / 24.0, "d"), (hours, "h"), (hours * 60.0, "min")];
    let unit = units.into_iter().find(|(count, _)| *count >= 2.0);
    let (count, unit) = unit.unwrap_or((hours * 3600.0, "s"));
    format!("{} {unit}", (count * 10.0).round() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_that_has_faded_away_keeps_its_sign() {
        let shown = |(score, undecayed_score)| {
            faded(score, Some(&Decay { undecayed_score, ..Default::default() }), 2)
        };
        assert_eq!(
            [(1.5, 3.0), (3.52e-22, 9.0), (0.0, 9.0), (-1e-9, -9.0), (0.0, 0.0)].map(shown),
            ["1.50", "<0.01", "<0.01", ">-0.01", "0.00"]
        );
    }

    #[test]
    fn a_span_has_the_unit_that_suits_it() {
        assert_eq!(
            [0.0, 0.5, 6.93, 24.0, 1716.0].map(span),
            ["0 s", "30 min", "6.9 h", "24 h", "71.5 d"]
        );
    }
}
