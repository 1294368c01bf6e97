//! A report's verdict, in plain words.

use upthread_domain::experiment::metric::{GUARDRAILS, LIKES};
use upthread_proto::v1::{self, verdict::Kind};

use crate::{
    Verdict,
    report::{PER_USER, Results},
    verdict::Finding,
};

impl Results<'_> {
    pub fn verdict(&self, metric: &str) -> v1::Verdict {
        let verdict = match self.design.interleaved {
            true => self.totals.interleaved_verdict(),
            false => self.totals.verdict(metric, &self.weights),
        };
        let (kind, winner) = match verdict {
            Verdict::TooFewReaders { .. } => (Kind::TooFewReaders, None),
            Verdict::Undecided => (Kind::Undecided, None),
            Verdict::Winner(arm) => (Kind::Winner, Some(arm)),
            Verdict::BrokenSplit => (Kind::BrokenSplit, None),
        };
        let (harmed_guardrails, warnings): (Vec<_>, Vec<_>) = GUARDRAILS
            .iter()
            .filter_map(|name| Some((format!("{name}{PER_USER}"), self.harm(name, winner?)?)))
            .unzip();
        v1::Verdict {
            kind: kind.into(),
            winner: winner.unwrap_or(0) as i32,
            summary: self.summary(metric, verdict),
            harmed_guardrails,
            warning: warnings.join(" "),
        }
    }

    fn summary(&self, metric: &str, verdict: Verdict) -> String {
        let measure = measure(metric);
        let more = if GUARDRAILS.contains(&metric) { "fewer" } else { "more" };
        match (verdict, self.design.interleaved) {
            (Verdict::BrokenSplit, _) => "The split is broken: the arms' sizes don't match their weights, so nothing here can be trusted. Check that the site sends exposures or views for every arm alike.".into(),
            (Verdict::TooFewReaders { needed }, true) => format!("Too early to tell: it takes at least {needed} readers."),
            (Verdict::TooFewReaders { needed }, false) => format!("Too early to tell: it takes at least {needed} readers in each arm."),
            (Verdict::Undecided, true) => "No clear preference so far.".into(),
            (Verdict::Undecided, false) => format!("No clear winner on {measure} so far.{}", self.others(metric, 0)),
            (Verdict::Winner(side), true) => {
                let share = self.totals.preference(LIKES).share;
                let share = 100.0 * share.max(1.0 - share);
                format!("Readers prefer {}: of those who favoured either side, {share:.1}% liked more of its picks.", self.name(side))
            }
            (Verdict::Winner(0), false) => format!("Keep {}: the control has {more} {measure} than any other arm.", self.name(0)),
            (Verdict::Winner(arm), false) => {
                let (size, others) = (self.size(metric, arm), self.others(metric, arm));
                format!("{} wins, with {size}{more} {measure} than {}.{others}", self.name(arm), self.name(0))
            }
        }
    }

    /// The clear findings that the verdict does not rest on, since the table shows them too.
    fn others(&self, metric: &str, winner: usize) -> String {
        let sentence = |arm: usize| {
            let how = match self.finding(metric, arm)? {
                Finding::Unclear => return None,
                Finding::Better => "also beats",
                Finding::Worse => "is clearly worse than",
            };
            Some(format!(" {} {how} {}.", self.name(arm), self.name(0)))
        };
        (1..self.design.arms.len()).filter(|arm| *arm != winner).filter_map(sentence).collect()
    }

    /// A sentence, if the winner is clearly worse on the guardrail than an arm that it beat.
    fn harm(&self, guardrail: &str, winner: usize) -> Option<String> {
        let is = |arm: usize, finding| self.finding(guardrail, arm) == Some(finding);
        let loser = match winner {
            0 => (1..self.design.arms.len()).find(|arm| is(*arm, Finding::Better))?,
            _ => is(winner, Finding::Worse).then_some(0)?,
        };
        let (size, measure) = (self.size(guardrail, winner), measure(guardrail));
        Some(format!("{} has {size}more {measure} than {}.", self.name(winner), self.name(loser)))
    }

    /// Such as "12.5% ", or nothing if the arm has no lift.
    fn size(&self, metric: &str, arm: usize) -> String {
        let lift = self.lift(metric, arm);
        lift.map(|lift| format!("{:.1}% ", 100.0 * lift.value.abs())).unwrap_or_default()
    }

    fn name(&self, arm: usize) -> &str {
        self.design.arms.get(arm).map_or("", |arm| &arm.strategy)
    }
}

fn measure(metric: &str) -> String {
    format!("{} per reader", metric.replace('_', " "))
}

#[cfg(test)]
mod tests {
    use upthread_domain::experiment::{Arm, Design, metric::REPORTS};
    use upthread_proto::v1::metric_report::Finding;

    use super::*;
    use crate::Totals;

    /// Arms of 1,000 readers, with how many of them like a comment and how many report one.
    fn results<T>(arms: &[(u32, u32)], read: impl Fn(Results<'_>) -> T) -> T {
        let mut totals = Totals::new(arms.len(), []);
        for (arm, &(likes, reports)) in arms.iter().enumerate() {
            let did = |n| [(LIKES, f64::from(n < likes)), (REPORTS, f64::from(n < reports))];
            (0..1000).for_each(|n| totals.add(arm, did(n)));
        }
        let arm = |name: &&str| Arm {
            strategy: name.to_string(),
            version: String::new(),
            online: String::new(),
            weight: 1.0 / arms.len() as f64,
            recipe: None,
        };
        let arms = ["a", "b", "c"][..arms.len()].iter().map(arm).collect();
        let design = Design { seed: String::new(), interleaved: false, of_hot_lists: false, arms };
        read(Results::new(&design, &totals))
    }

    #[test]
    fn an_interval_leaves_out_zero_exactly_when_the_verdict_says_so() {
        for likes in 0..200 {
            for arms in [&[(80, 0), (likes, 0)][..], &[(80, 0), (likes, 0), (80, 0)]] {
                let (row, verdict) = results(arms, |it| (it.metric(LIKES, 1), it.verdict(LIKES)));
                let (is_above, is_below) = (row.lift_low > 0.0, row.lift_high < 0.0);
                assert_eq!(is_above, row.finding() == Finding::Better, "{arms:?}");
                assert_eq!(is_below, row.finding() == Finding::Worse, "{arms:?}");
                assert_eq!(is_above, verdict.summary.starts_with("b wins"), "{arms:?}");
                let says_worse =
                    ["Keep a", "b is clearly worse"].iter().any(|it| verdict.summary.contains(it));
                assert_eq!(is_below, says_worse, "{arms:?}");
            }
        }
    }

    #[test]
    fn a_winner_that_harms_a_guardrail_comes_with_a_warning() {
        let warning = |arms: &[_]| results(arms, |it| it.verdict(LIKES).warning);
        assert_eq!(
            warning(&[(300, 100), (600, 300)]),
            "b has 200.0% more reports per reader than a."
        );
        assert_eq!(warning(&[(300, 0), (600, 100)]), "b has more reports per reader than a.");
        assert_eq!(warning(&[(600, 300), (300, 100)]), "a has more reports per reader than b.");
        assert_eq!(warning(&[(300, 100), (600, 110)]), "");
        assert_eq!(warning(&[(300, 300), (600, 100)]), "");
    }

    #[test]
    fn on_a_guardrail_the_arm_with_least_wins() {
        assert_eq!(
            results(&[(0, 400), (0, 200), (0, 100)], |it| it.verdict(REPORTS).summary),
            "c wins, with 75.0% fewer reports per reader than a. b also beats a."
        );
    }
}
