//! Splits a formula where evalexpr would, but keeps positions, and refuses what evalexpr has and
//! this language lacks: strings, assignments, comments, `inf` and `nan`.

use crate::FormulaError;

const MAX_CHARACTERS: usize = 4096;

/// Longer symbols come first, so that `<=` isn't read as `<`.
const SYMBOLS: [&str; 18] = [
    "<=", ">=", "==", "!=", "&&", "||", "<", ">", "+", "-", "*", "/", "%", "^", "!", "(", ")", ",",
];

/// Symbols that come from other languages or word processors, and the advice for each.
const MISTAKES: [(&[&str], &str); 14] = [
    (&["//"], "`/` divides, `floor(a / b)` rounds down, and comments go outside the quotes"),
    (&["/*", "#"], "put a comment outside the quotes, after `#`"),
    (&["**"], "write `^` for a power"),
    (&["=>", "≥"], "write `>=`"),
    (&["=<", "≤"], "write `<=`"),
    (&["<>", "≠"], "write `!=`"),
    (&["="], "compare with `==`, or name a value under [terms]"),
    (&["&", "|"], "write `&&` for and, `||` for or"),
    (&[";"], "write one expression, with `,` between arguments and named parts under [terms]"),
    (&["\"", "'", "“", "”", "‘", "’"], "every value is a number, and names need no quotes"),
    (&["?", ":"], "write `if(condition, a, b)`"),
    (&["[", "]", "{", "}", "【", "】"], "group with `(` and `)`"),
    (&["×", "·", "÷"], "write `*` to multiply, `/` to divide"),
    (&["−", "–", "—"], "write `-`"),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Number,
    Name,
    Symbol,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

impl Token<'_> {
    pub fn refuse(&self, message: impl Into<String>) -> FormulaError {
        FormulaError::at(self.offset, message)
    }
}

pub(crate) fn split(source: &str) -> Result<Vec<Token<'_>>, FormulaError> {
    let length = source.chars().count();
    if length > MAX_CHARACTERS {
        return Err(FormulaError::new(format!(
            "the formula has {length} characters, and the limit is 4,096; move parts to [terms]"
        )));
    }
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = source.len() - rest.len();
        let (kind, text) = match first {
            '0'..='9' | '.' => number(rest),
            _ if is_name_character(first) => name(rest),
            _ => symbol(rest, first),
        }
        .map_err(|message| FormulaError::at(offset, message))?;
        tokens.push(Token { kind, text, offset });
        rest = rest[text.len()..].trim_start();
    }
    Ok(tokens)
}

pub(crate) fn is_name_character(character: char) -> bool {
    (character.is_alphanumeric() || character == '_') && half_width(character).is_none()
}

fn word(text: &str) -> &str {
    text.split(|character| !is_name_character(character) && character != '.').next().unwrap_or(text)
}

fn number(rest: &str) -> Result<(Kind, &str), String> {
    let mut text = word(rest);
    if text.ends_with(['e', 'E'])
        && let Some(exponent) = rest[text.len()..].strip_prefix(['+', '-'])
    {
        text = &rest[..text.len() + 1 + word(exponent).len()];
    }
    match text.parse::<f64>() {
        // A leading zero is refused, or `min(likes, 1,000)` would mean `min(likes, 1, 0)`.
        Ok(_) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) => Err(format!(
            "`{text}` starts with a zero; write numbers without separators, as in `1000` or `0.05`"
        )),
        Ok(value) if value.is_finite() => Ok((Kind::Number, text)),
        Ok(_) => Err(format!("`{text}` is too large; numbers end near 1e308")),
        Err(_) => Err(format!(
            "`{text}` is not a number; write numbers like `1000`, `0.5` or `1e-3`, and `*` to multiply"
        )),
    }
}

fn name(rest: &str) -> Result<(Kind, &str), String> {
    match word(rest) {
        text @ ("true" | "false") => Ok((Kind::Number, text)),
        text if text.parse::<f64>().is_ok() => {
            Err(format!("`{text}` is not a finite number; write a large one, such as `1e9`"))
        }
        text => Ok((Kind::Name, text)),
    }
}

fn symbol(rest: &str, first: char) -> Result<(Kind, &str), String> {
    let symbol = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol));
    let mistake = MISTAKES
        .iter()
        .flat_map(|(spellings, advice)| spellings.iter().map(move |text| (text, advice)))
        .find(|(text, _)| rest.starts_with(*text) && text.len() > symbol.map_or(0, str::len));
    match (mistake, symbol, half_width(first)) {
        (Some((text, advice)), ..) => Err(format!("`{text}` can't be used in a formula; {advice}")),
        (None, Some(symbol), _) => Ok((Kind::Symbol, symbol)),
        (None, None, Some(plain)) => Err(format!("`{first}` is full-width; write `{plain}`")),
        (None, None, None) => Err(format!(
            "`{}` (U+{:04X}) can't be used in a formula; remove it",
            first.escape_debug(),
            u32::from(first)
        )),
    }
}

/// The ASCII character for which a Chinese or Japanese keyboard types this one.
fn half_width(character: char) -> Option<char> {
    match character {
        '！'..='～' => char::from_u32(u32::from(character) - u32::from('！') + u32::from('!')),
        '。' => Some('.'),
        '、' => Some(','),
        _ => None,
    }
}
