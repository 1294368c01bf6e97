use super::{pattern, plain};
use crate::sink::Problem;

const UNITS: [(&[char], f64); 5] = [
    (&['k', '千'], 1e3),
    (&['w', '万', '萬'], 1e4),
    (&['m'], 1e6),
    (&['亿', '億'], 1e8),
    (&['b'], 1e9),
];

/// Reads `1,234`, `1.2k`, `1.2万`, `10万+` and the like. An empty cell is 0.
pub(crate) fn count(text: &str) -> Result<u32, Problem> {
    if let Ok(count) = text.parse() {
        return Ok(count);
    }
    let text = plain(text);
    let text = text.trim_end_matches('+');
    let unit =
        UNITS.iter().find_map(|(names, size)| Some((text.strip_suffix(*names)?.trim_end(), *size)));
    let value = match unit {
        _ if text.is_empty() => Some(0.0),
        Some((digits, size)) => decimal(digits).map(|value| (value * size).round()),
        None if pattern!(r"^[1-9]\d{0,2}\.000$").is_match(text) => {
            return Err("may or may not be in thousands; write counts with no point".into());
        }
        // A count is whole, so the dot in `1.234` must separate thousands.
        None if pattern!(r"^[1-9]\d{0,2}(\.\d{3})+$").is_match(text) => {
            text.replace('.', "").parse().ok()
        }
        None => decimal(text),
    };
    let value =
        value.filter(|value| value.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(value));
    value
        .map(|value| value as u32)
        .ok_or("is not a count from 0 to 4294967295, such as 12, 1,234 or 1.2k".into())
}

/// A count that may be negative.
pub(crate) fn score(text: &str) -> Result<i64, Problem> {
    match text.strip_prefix(['-', '−', '－']).filter(|digits| !digits.is_empty()) {
        Some(digits) => count(digits).map(|count| -i64::from(count)),
        None => count(text).map(i64::from),
    }
}

fn decimal(text: &str) -> Option<f64> {
    let grouped = pattern!(r"^[1-9]\d{0,2}([, '’_]\d{2,3})*[, '’_]\d{3}(\.\d+)?$").is_match(text);
    let text = if grouped {
        text.replace([',', ' ', '\'', '’', '_'], "")
    } else {
        text.replace(',', ".")
    };
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_as_sites_and_spreadsheets_show_them() {
        let thousands =
            ["1234", "1,234", "1.234", "1\u{a0}234", "1'234", "1234.0", "1.234E+03", "１２３４"];
        let others = [
            ("1.2k", 1200),
            ("1,2 K", 1200),
            ("1.2万", 12_000),
            ("10万+", 100_000),
            ("3M", 3_000_000),
        ];
        let more = [("", 0), ("999+", 999), ("1,23,456", 123_456), ("1.1k", 1100), ("12,0", 12)];
        for (text, value) in
            thousands.map(|text| (text, 1234)).into_iter().chain(others).chain(more)
        {
            assert_eq!(count(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn what_is_no_whole_count_is_refused() {
        for text in [
            "-1",
            "1.5",
            "1,5",
            "15.000",
            "NaN",
            "inf",
            "n/a",
            "#REF!",
            "about 5",
            "k",
            "5000000000",
        ] {
            assert!(count(text).is_err(), "{text}");
        }
    }
}
