//! Checks the order of tokens before evalexpr sees them. It would take `likes +` or `+ 1 2` without
//! complaint, give no position for what it does refuse, and overflow the stack on deep nesting.

use std::iter::Peekable;
use std::vec;

use crate::FormulaError;
use crate::function::Function;
use crate::token::{Kind, Token};

const MAX_DEPTH: usize = 64;

pub(crate) fn check(tokens: Vec<Token<'_>>) -> Result<(), FormulaError> {
    let mut grammar = Grammar { tokens: tokens.into_iter().peekable(), last: None };
    grammar.expression(0)?;
    grammar.tokens.next().map_or(Ok(()), |token| Err(stray(token)))
}

struct Grammar<'a> {
    tokens: Peekable<vec::IntoIter<Token<'a>>>,
    last: Option<Token<'a>>,
}

impl<'a> Grammar<'a> {
    /// Values with operators between them.
    fn expression(&mut self, depth: usize) -> Result<(), FormulaError> {
        let (mut raised, mut compared) = (false, false);
        self.value(depth)?;
        while let Some(operator) = self.take(is_infix) {
            let raises = operator.text == "^";
            let compares = matches!(operator.text, "<" | "<=" | ">" | ">=" | "==" | "!=");
            if raised && raises {
                return Err(operator.refuse("`a^b^c` is ambiguous; write `(a^b)^c` or `a^(b^c)`"));
            }
            if compared && compares {
                return Err(operator.refuse("comparisons don't chain; write `a < b && b < c`"));
            }
            raised = raises;
            compared = compares || (compared && !matches!(operator.text, "&&" | "||"));
            self.value(depth)?;
        }
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<(), FormulaError> {
        let token = self.take(|_| true).ok_or_else(|| match self.last {
            Some(last) => last.refuse(format!("a value is missing after `{}`", last.text)),
            None => FormulaError::new("the formula is empty; write a number or an expression"),
        })?;
        if depth > MAX_DEPTH {
            return Err(token.refuse(format!(
                "the formula is nested more than {MAX_DEPTH} deep; move inner parts to [terms]"
            )));
        }
        match (token.kind, token.text) {
            (Kind::Number, _) => Ok(()),
            (Kind::Name, _) => self.name(token, depth),
            (_, "-" | "!") => self.value(depth + 1),
            (_, "(") => {
                self.expression(depth + 1)?;
                self.close(token)
            }
            (_, text) => Err(token.refuse(format!("a value is missing before `{text}`"))),
        }
    }

    /// A factor, a term, or a call.
    fn name(&mut self, name: Token<'a>, depth: usize) -> Result<(), FormulaError> {
        let function = Function::named(name.text);
        let Some(open) = self.take(|token| token.text == "(") else {
            // Alone, a function's name may be a term's. `ln likes` can only be a mistake.
            let has_argument = self.tokens.peek().is_some_and(|next| next.kind != Kind::Symbol);
            let misused = function.filter(|_| has_argument);
            return misused.map_or(Ok(()), |function| Err(name.refuse(function.uncalled())));
        };
        let function = function.ok_or_else(|| name.refuse(Function::unknown(name.text)))?;
        let mut arguments = 0;
        if self.tokens.peek().is_some_and(|token| token.text != ")") {
            while arguments == 0 || self.take(|token| token.text == ",").is_some() {
                self.expression(depth + 1)?;
                arguments += 1;
            }
        }
        self.close(open)?;
        function.check_arguments(arguments).map_err(|message| name.refuse(message))
    }

    fn close(&mut self, open: Token<'a>) -> Result<(), FormulaError> {
        match self.take(|_| true) {
            Some(token) if token.text == ")" => Ok(()),
            Some(token) => Err(stray(token)),
            None => Err(open.refuse("a `(` is never closed; add `)`")),
        }
    }

    fn take(&mut self, wanted: impl FnOnce(&Token<'a>) -> bool) -> Option<Token<'a>> {
        self.tokens.next_if(wanted).inspect(|&token| self.last = Some(token))
    }
}

fn is_infix(token: &Token<'_>) -> bool {
    token.kind == Kind::Symbol && !matches!(token.text, "(" | ")" | "," | "!")
}

/// The fault in a token that follows a whole expression.
fn stray(token: Token<'_>) -> FormulaError {
    token.refuse(match token.text {
        ")" => "a `)` has no `(` before it; remove it or add one".to_owned(),
        "," => {
            "`,` only separates a function's arguments; write numbers like `1.5` or `1000`".into()
        }
        "and" | "AND" | "or" | "OR" => "write `&&` for and, `||` for or".to_owned(),
        text => format!("an operator is missing before `{text}`; add one, such as `*` or `+`"),
    })
}
