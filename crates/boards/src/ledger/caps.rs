use jiff::civil::DateTime;
use upthread_proto::v1::ledger_line::Reason;

use crate::Total;

/// One rule's running totals for the current hour, day and week, each before its cap.
#[derive(Default)]
pub(super) struct Meter([(u8, f64); 3]);

/// The hours since Monday's midnight, by the local clock.
pub(super) fn hour_of_week(at: DateTime) -> u8 {
    at.weekday().to_monday_zero_offset().cast_unsigned() * 24 + at.hour().cast_unsigned()
}

impl Meter {
    /// Pays what keeps each total at the lesser of its cap and its sum, even if some points are
    /// negative.
    pub fn pay(
        &mut self,
        mut points: f64,
        hour: u8,
        caps: [f64; 3],
        reasons: &mut Vec<Reason>,
    ) -> f64 {
        let periods =
            [(hour, Reason::HourlyCap), (hour / 24, Reason::DailyCap), (0, Reason::WeeklyCap)];
        for (((current, sum), cap), (period, reason)) in self.0.iter_mut().zip(caps).zip(periods) {
            let before = if *current == period { *sum } else { 0.0 };
            (*current, *sum) = (period, Total::round(before + points));
            if before.max(*sum) > cap && points != 0.0 {
                points = Total::round(sum.min(cap) - before.min(cap));
                reasons.push(reason);
            }
        }
        points
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn each_cap_pays_the_part_that_fits() {
        let (mut meter, mut reasons) = (Meter::default(), Vec::new());
        let actions =
            [(2, 9, 4.0), (2, 9, 4.0), (2, 10, 4.0), (3, 10, 4.0), (3, 11, 4.0), (4, 0, -3.0)];
        let paid = actions.map(|(day, hour, points)| {
            let hour = hour_of_week(date(2026, 3, day).at(hour, 0, 0, 0));
            meter.pay(points, hour, [5.0, 8.0, 14.0], &mut reasons)
        });
        assert_eq!(paid, [4.0, 1.0, 3.0, 4.0, 2.0, -1.0]);
        assert_eq!(
            reasons,
            [Reason::HourlyCap, Reason::DailyCap, Reason::WeeklyCap, Reason::WeeklyCap]
        );
    }
}
