//! Mutated formulas are refused with a position, or mean the same however they are lowered.
#![cfg(test)]

use upthread_formula::{Factor, Formula, FormulaError, Terms};
use upthread_fuzz::fuzz;

const VOCABULARY: [Factor; 3] = [factor("x"), factor("likes"), factor("signal.")];

const SAMPLES: [&str; 7] = [
    "x",
    "(x + 1) / (part + 20) - 2 * likes % 3",
    "-x ^ 2 + 2 ^ -likes * 1e-3 - -.5E+1",
    "if(x > 0 && !(likes <= 2) || x != part, 0.2, true)",
    "1.1 ^ clamp(signal.赞, -3, 3) * wilson(x, likes) - wilson(x, 1, 2)",
    "max(ln(x), min(1, x, exp(2)), sqrt(abs(-x)))",
    "sign(x) * log10(floor(likes)) == !x",
];

const WORDS: &str = "x likes part signal. signal.1e + - * / % ^ ^- ! -! < >= == && || ( ) () , ,x \
                     +x -x *x ^x (x) min( if( ln( 0 1 . e 1e E- 0x1 1e308 5e-324 9223372036854775808 \
                     true inf _ ² ٣ 赞 （ \u{3000} \u{85} \u{feff} \n \0 \" /*";

const fn factor(name: &'static str) -> Factor {
    Factor::new(name, "")
}

fn compile(source: &str, whole: &str) -> Result<Formula, FormulaError> {
    let terms = Terms::new([("part", "x * likes + 1"), ("whole", whole)], &VOCABULARY)?;
    Formula::compile(source, &terms, &VOCABULARY)
}

#[test]
fn a_mutated_formula_is_refused_or_lowered_consistently() {
    let words: Vec<_> = WORDS.split(' ').chain([" "]).collect();
    fuzz(5000, &SAMPLES, &words, |bytes, random| {
        let source = &*String::from_utf8_lossy(bytes);
        let formula = match compile(source, "1") {
            Ok(formula) => formula,
            Err(error) => {
                check_refusal(source, &error);
                return false;
            }
        };
        assert_eq!(compile("whole", source).unwrap().listing(), formula.listing(), "as a term");
        // These may pass the limits of depth and length.
        for same in [format!("({source})"), source.replace('(', "((").replace(')', "))")] {
            if let Ok(same) = compile(&same, "1") {
                assert_eq!(same.listing(), formula.listing(), "with more brackets");
            }
        }
        check_folding(source, &formula, f64::from(random.i32(-8..8)) / 2.0);
        true
    });
}

/// A refusal with no position has come from evalexpr, in words that no user should have to read.
fn check_refusal(source: &str, error: &FormulaError) {
    match error.offset {
        Some(offset) => assert!(source.is_char_boundary(offset), "{error:?}"),
        None => assert!(error.message.starts_with("the formula "), "{error:?}"),
    }
}

/// Steps that run over columns must give what constants are folded to.
fn check_folding(source: &str, formula: &Formula, value: f64) {
    let (column, constant) = ([value; 9], format!("{value:?}"));
    let run = |formula: &Formula| formula.evaluate(&vec![&column[..]; formula.factors().len()], 9);
    let vocabulary = [factor("signal.")];
    let terms =
        [("x", &*constant), ("likes", &constant), ("part", "x * likes + 1"), ("whole", "1")];
    let folded = Formula::compile(source, &Terms::new(terms, &vocabulary).unwrap(), &vocabulary);
    for (got, wanted) in run(formula).into_iter().zip(run(&folded.unwrap())) {
        assert!(
            got == wanted || (got.is_nan() && wanted.is_nan()),
            "{got}, not {wanted}, at {value}"
        );
    }
}
