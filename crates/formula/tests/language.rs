#![cfg(test)]

use evalexpr::{ContextWithMutableFunctions, ContextWithMutableVariables};
use evalexpr::{Function, HashMapContext, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use upthread_formula::{Factor, Formula, FormulaError, Terms};

const VOCABULARY: [Factor; 4] =
    [factor("likes"), factor("dislikes"), factor("signal."), factor("words.")];

const fn factor(name: &'static str) -> Factor {
    Factor::new(name, "")
}

fn compile(source: &str, terms: &[(&str, &str)]) -> Result<Formula, FormulaError> {
    Formula::compile(source, &Terms::new(terms.iter().copied(), &VOCABULARY)?, &VOCABULARY)
}

fn value(source: &str) -> f64 {
    compile(source, &[]).unwrap().at_rest()
}

#[track_caller]
fn assert_refused(source: &str, advice: &str) {
    let message = compile(source, &[]).expect_err(source).message;
    assert!(message.contains(advice), "`{source}` gave: {message}");
}

/// Formulas that evalexpr can run too: its numbers all floats, its conditions all booleans.
/// Brackets come only by chance, so that precedence matters.
fn formulas(names: &'static [&'static str]) -> impl Strategy<Value = String> {
    let numbers = select(&["0.0", "0.5", "1.0", "2.0", "3.0", "1e-3", "2.5E+1"][..]);
    let leaf = prop_oneof![1 => numbers, 2 => select(names)].prop_map(str::to_owned);
    leaf.prop_recursive(4, 48, 3, move |inner| {
        let infix = |operators: &'static [&'static str]| {
            (inner.clone(), select(operators), inner.clone())
                .prop_map(|(a, operator, b)| format!("{a}{operator}{b}"))
        };
        let comparison = infix(&["<", " <= ", ">", ">=", " == ", "!="]);
        let condition = prop_oneof![
            comparison.clone(),
            comparison.clone().prop_map(|test| format!("!({test})")),
            vec(comparison, 3).prop_map(|c| format!("{} || {} && {}", c[0], c[1], c[2])),
        ];
        let unary = select(&["", "ln", "log10", "exp", "sqrt", "abs", "floor"][..]);
        prop_oneof![
            5 => infix(&["+", " - ", "-", "*", " / ", "%"]),
            1 => inner.clone().prop_map(|a| format!("-{a}")),
            1 => (inner.clone(), select(&["", "-"][..]), select(names))
                .prop_map(|(a, sign, b)| format!("({a})^{sign}({b})")),
            1 => (select(names), inner.clone()).prop_map(|(a, b)| format!("{a} ^ ({b})")),
            2 => (unary, inner.clone()).prop_map(|(name, a)| format!("{name}({a})")),
            1 => (select(&["min", "max"][..]), vec(inner.clone(), 2..5))
                .prop_map(|(name, list)| format!("{name}({})", list.join(", "))),
            1 => (condition, inner.clone(), inner.clone())
                .prop_map(|(test, a, b)| format!("if({test}, {a}, {b})")),
        ]
    })
}

/// evalexpr has most of these under other names, and its `min` and `max` can return integers.
fn oracle() -> HashMapContext {
    let mut context = HashMapContext::new();
    for (name, f) in [
        ("ln", f64::ln as fn(f64) -> f64),
        ("log10", f64::log10),
        ("exp", f64::exp),
        ("sqrt", f64::sqrt),
        ("abs", f64::abs),
    ] {
        let function = Function::new(move |x| Ok(Value::Float(f(x.as_float()?))));
        context.set_function(name.into(), function).unwrap();
    }
    for (name, f) in [("min", f64::min as fn(f64, f64) -> f64), ("max", f64::max)] {
        let function = Function::new(move |list| {
            let numbers = list.as_tuple()?.into_iter().map(|x| x.as_float().unwrap());
            Ok(Value::Float(numbers.reduce(f).unwrap()))
        });
        context.set_function(name.into(), function).unwrap();
    }
    context
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

const COLUMNS: &[&str] = &["likes", "dislikes", "signal.x"];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn random_formulas_give_what_evalexpr_gives(
        inner in formulas(COLUMNS),
        outer in formulas(&["likes", "signal.x", "inner"]),
        score in formulas(&["likes", "dislikes", "inner", "outer"]),
        rows in prop_oneof![1..4usize, 255..259usize, 513..520usize],
        seed: u64,
    ) {
        let formula = compile(&score, &[("outer", &outer), ("inner", &inner)]).unwrap();
        // Quarters from -3 to 7, so that ties and zeros are common.
        let cell = |name: &str, row: usize| {
            let mixed = (seed ^ (row * 16 + name.len() + usize::from(name == "dislikes")) as u64)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((mixed >> 32) % 41) as f64 / 4.0 - 3.0
        };
        let column = |name: &String| (0..rows).map(|row| cell(name, row)).collect();
        let columns: Vec<Vec<f64>> = formula.factors().iter().map(column).collect();
        let got = formula.evaluate(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), rows);
        prop_assert_eq!(got.len(), rows);

        let mut context = oracle();
        let trees = [("inner", &inner), ("outer", &outer), ("score", &score)]
            .map(|(name, source)| (name, evalexpr::build_operator_tree(source).unwrap()));
        for (row, got) in got.into_iter().enumerate() {
            for &name in COLUMNS {
                context.set_value(name.into(), Value::Float(cell(name, row))).unwrap();
            }
            let mut wanted = f64::NAN;
            for (name, tree) in &trees {
                wanted = tree.eval_float_with_context(&context).unwrap();
                context.set_value((*name).into(), Value::Float(wanted)).unwrap();
            }
            let same = got == wanted || (got.is_nan() && wanted.is_nan());
            prop_assert!(same, "row {row}: {got}, and evalexpr gives {wanted}");
        }
    }
}

fn texts() -> impl Strategy<Value = String> {
    let pieces = "likes signal. words.赞 part min( if( wilson( ln( ( ) , + - * / % ^ ! < == && || \
                  0 1 2.5 1e e . true inf ; = \" // （";
    let piece = prop_oneof![
        12 => select(pieces.split(' ').collect::<Vec<_>>()).prop_map(str::to_owned),
        2 => select(&[" ", "\n", "\u{3000}"][..]).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    vec(piece, 0..9).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(10_000))]

    #[test]
    fn random_text_runs_or_is_refused_without_a_panic(text in texts()) {
        let _ = compile("part", &[("part", &text)]);
        let _ = compile("1", &[(&text, "1")]);
        match compile(&text, &[("part", "likes + 1")]) {
            Ok(formula) => prop_assert_eq!(formula.evaluate(&[&[1.0]], 2).len(), 2),
            Err(error) => prop_assert!(text.is_char_boundary(error.offset.unwrap_or(0))),
        }
    }
}

#[test]
fn what_evalexpr_would_misread_is_refused_with_advice() {
    for (source, advice) in [
        ("2^3^2", "write `(a^b)^c` or `a^(b^c)`"),
        ("2^-3^2", "write `(a^b)^c` or `a^(b^c)`"),
        ("1 < likes < 3", "write `a < b && b < c`"),
        ("inf", "write a large one"),
        ("nan", "not a finite number"),
        ("1e999", "too large"),
        ("likes +", "a value is missing after `+`"),
        ("1 + * 2", "a value is missing before `*`"),
        ("likes 2", "an operator is missing before `2`"),
        ("+ 1 2", "a value is missing before `+`"),
        ("1;2", "write one expression"),
        ("1,5*2", "write numbers like `1.5`"),
        ("min(likes, 1,000)", "without separators"),
        ("likes = 2", "compare with `==`"),
        ("likes += 2", "compare with `==`"),
        ("\"likes\"", "names need no quotes"),
        ("", "the formula is empty"),
        (" \n", "the formula is empty"),
        ("ln()", "too few arguments for `ln`; write `ln(x)`"),
        ("ln(1, 2)", "too many arguments for `ln`; write `ln(x)`"),
        ("if(1, 2)", "write `if(condition, a, b)`"),
        ("words.my-list", "`-` subtracts, so join the words of a name with `_`"),
        ("likes // 2", "`floor(a / b)` rounds down"),
        ("likes /* why */", "put a comment outside the quotes"),
        ("ln（likes）", "write `(`"),
    ] {
        assert_refused(source, advice);
    }
}

#[test]
fn every_value_is_a_float() {
    assert_eq!(value("1/2"), 0.5);
    assert_eq!(value("3 == 3.0"), 1.0);
    assert_eq!(value("true + (2 > 1) + false"), 2.0);
    assert_eq!(value("9223372036854775807 + 1"), 2f64.powi(63));
    assert!(value("-likes").is_sign_positive());
}

#[test]
fn operators_bind_as_in_mathematics() {
    assert_eq!(value("-2^2"), -4.0);
    assert_eq!(value("2^-1 * 4"), 2.0);
    assert_eq!(value("8 - 4 - 2 * 3 % 4"), 2.0);
    assert_eq!(value("(2^3)^2"), 64.0);
    assert_eq!(value("2^(3^2)"), 512.0);
}

#[test]
fn sign_and_clamp_take_zero_and_crossed_bounds() {
    assert_eq!(["sign(-3)", "sign(0)", "sign(3)"].map(value), [-1.0, 0.0, 1.0]);
    assert_eq!(["clamp(0, 1, 3)", "clamp(9, 1, 3)", "clamp(2, 3, 1)"].map(value), [1.0, 3.0, 1.0]);
}

#[test]
fn a_dotted_name_is_one_factor() {
    let formula = compile("signal.x + words.赞 * signal.x", &[]).unwrap();
    assert_eq!(formula.factors(), ["signal.x", "words.赞"]);
}

#[test]
fn a_misspelt_name_gets_its_position_and_a_suggestion() {
    let error = compile("1 + lieks", &[]).unwrap_err();
    assert_eq!(error.to_string(), "unknown factor `lieks`; did you mean `likes`?");
    assert_eq!(error.offset, Some(4));
    assert_refused("signals.x", "did you mean `signal.x`?");
    assert_refused("sqr(likes)", "did you mean `sqrt`?");
}

#[test]
fn wilson_gives_the_published_values() {
    let formula = compile("wilson(likes, dislikes)", &[]).unwrap();
    let (up, down) = ([1.0, 20.0, 200.0, 0.0, 0.0], [0.0, 0.0, 100.0, 5.0, 0.0]);
    let got = formula.evaluate(&[&up, &down], 5);
    for (got, wanted) in got.iter().zip([0.3784475, 0.9241130, 0.6309630, 0.0, 0.0]) {
        assert!((got - wanted).abs() < 1e-7, "{got} is not {wanted}");
    }
    assert_eq!(value("wilson(1, 0, 1)"), 0.5);
}

#[test]
fn a_cycle_of_terms_is_refused_with_its_path_even_if_unread() {
    let error = compile("1", &[("a", "b + 1"), ("b", "2 * c"), ("c", "a")]).unwrap_err();
    assert_eq!(error.message, "term `a` depends on itself: a -> b -> c -> a");
    assert_eq!(error.term.as_deref(), Some("c"));
    assert!(compile("a", &[("a", "a")]).unwrap_err().message.ends_with("a -> a"));
}

#[test]
fn a_term_hides_a_factor_everywhere_but_in_its_own_definition() {
    let hidden = compile("likes + twice", &[("likes", "7"), ("twice", "2 * likes")]).unwrap();
    assert_eq!((hidden.factors(), hidden.at_rest()), (&[][..], 21.0));

    let terms = [("likes", "likes * likes + 1"), ("twice", "2 * likes")];
    for source in ["likes + twice", "twice + likes"] {
        let adjusted = compile(source, &terms).unwrap();
        assert_eq!(adjusted.factors(), ["likes"]);
        assert_eq!(adjusted.evaluate(&[&[3.0]], 1), [30.0]);
    }

    let error = compile("1", &[("likes", "base + 1"), ("base", "likes")]).unwrap_err();
    assert!(error.message.contains("base -> likes -> base; the term `likes` hides"), "{error}");
}

#[test]
fn a_term_may_have_the_name_of_a_function() {
    let formula = compile("max(floor, floor(2.5)) + floor - 1", &[("floor", "floor(4.5)")]);
    assert_eq!(formula.unwrap().at_rest(), 7.0);
    for source in ["ln", "ln likes", "ln 2", "1 + ln - 2"] {
        assert_refused(source, "`ln` is a function; write `ln(x)`");
    }
}

#[test]
fn a_formula_may_have_4096_characters() {
    // Each of these spaces is three bytes.
    let padded = |length: usize| format!("1{}", "\u{3000}".repeat(length - 1));
    assert_eq!(value(&padded(4096)), 1.0);
    assert_refused(&padded(4097), "the limit is 4,096");
}

#[test]
fn a_formula_may_nest_64_deep() {
    for (open, close) in [("(", ")"), ("abs(", ")"), ("max(0, ", ")"), ("-", ""), ("!", "")] {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(value(&nested(64)), 1.0);
        assert_refused(&nested(65), "nested more than 64 deep");
    }
    assert_refused(&"(".repeat(4096), "nested more than 64 deep");
}

#[test]
fn a_formula_may_expand_to_10000_operations() {
    // 99 operations, read 100 times and joined by 99 more.
    let part = ["likes"; 100].join("+");
    let sum = ["part"; 100].join("+");
    assert!(compile(&format!("{sum}+1"), &[("part", &part)]).is_ok());
    let error = compile(&format!("{sum}+1+1"), &[("part", &part)]).unwrap_err();
    assert!(error.message.contains("more than 10,000 operations"), "{error}");
}

/// Terms `t0` to `t{length}`, each made from the name of the next, and the last `likes`.
fn chain(length: usize, link: impl Fn(&str) -> String) -> Result<Formula, FormulaError> {
    let source = |n| if n == length { "likes".into() } else { link(&format!("t{}", n + 1)) };
    let terms: Vec<_> = (0..=length).map(|n| (format!("t{n}"), source(n))).collect();
    compile("t0", &terms.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>())
}

#[test]
fn terms_that_double_at_each_step_are_refused_without_being_expanded() {
    let error = chain(100, |next| format!("{next} + {next}")).unwrap_err();
    assert!(error.message.contains("more than 10,000 operations"), "{error}");
}

#[test]
fn long_sums_and_chains_of_terms_fit_a_2_mb_stack() {
    let run = || {
        let sum = compile(&["a"; 2000].join("+"), &[("a", "likes")]).unwrap();
        assert_eq!(sum.evaluate(&[&[2.0]], 1), [4000.0]);
        let bracketed = format!("{}{}{}", "(".repeat(64), ["1"; 1980].join("+"), ")".repeat(64));
        assert_eq!(value(&bracketed), 1980.0);
        assert_eq!(chain(5000, |next| format!("{next} + 1")).unwrap().at_rest(), 5000.0);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}
