#![cfg(test)]

mod common;

use std::sync::Arc;
use std::time::Duration;

use common::{BEST, assert_refused, load};
use upthread_inference::Endpoint;
use upthread_policy::{Inputs, Model, Policy, Strategy};

const MODELS: &str = "models.toml";
const ADDRESS: &str = "http://127.0.0.1:8081";

fn table(name: &str, settings: &str) -> String {
    format!("[models.{name}]\naddress = '{ADDRESS}'\n{settings}\n")
}

fn model(settings: &str) -> Model {
    load(&[(MODELS, table("m", settings))]).unwrap().sources().models["m"].clone()
}

/// A policy with two stored models, an online one, and a word list for each kind of reader.
fn policy(strategy: &str) -> Result<Policy, String> {
    let models = table("spam", "inputs = 'text'\ndefault = 0.5")
        + &table("'质量'", "inputs = ['words.a', 'links']")
        + &table("taste", "inputs = ['viewer.x', 'length * likes', 'words.b', 'age_hours']");
    let lists = ["words/a.txt", "words/b.txt", "words/c.txt"].map(|path| (path, "x"));
    load(&[&lists[..], &[(MODELS, &models), (BEST, strategy)]].concat())
}

fn strategy(text: &str) -> Arc<Strategy> {
    policy(text).unwrap().strategy("best").unwrap().clone()
}

#[test]
fn a_model_needs_only_an_address_and_inputs() {
    let model = model("inputs = 'text'");
    let wanted = Endpoint {
        address: ADDRESS.to_owned(),
        model: "m".to_owned(),
        version: String::new(),
        input: "input".to_owned(),
        single_precision: false,
        output: String::new(),
        column: 0,
        batch_size: 256,
        deadline: Duration::from_secs(5),
    };
    assert_eq!(model.endpoint, wanted);
    assert!(matches!(model, Model { inputs: Inputs::Text, online: false, default: 0.0, .. }));
    assert!(load(&[(MODELS, "# None yet")]).unwrap().sources().models.is_empty());
}

#[test]
fn every_setting_is_read() {
    let model = model(
        "model = 'x-1'\nversion = '2'\ninputs = ['likes', 1]\ninput = 'in'\ndatatype = 'FP32'\n\
         output = 'out'\ncolumn = 3\ndeadline = '1ms'\ndefault = -0.5",
    );
    let wanted = Endpoint {
        address: ADDRESS.to_owned(),
        model: "x-1".to_owned(),
        version: "2".to_owned(),
        input: "in".to_owned(),
        single_precision: true,
        output: "out".to_owned(),
        column: 3,
        batch_size: 256,
        deadline: Duration::from_millis(1),
    };
    assert_eq!((model.name.as_str(), model.endpoint, model.default), ("m", wanted, -0.5));
    assert!(matches!(model.inputs, Inputs::Formulas(formulas) if formulas.len() == 2));
}

#[test]
fn a_model_that_reads_the_reader_is_online_and_may_read_the_clock() {
    let model = model("inputs = ['age_hours', 'viewer.long_reads']");
    assert!(model.online);
    assert_eq!(model.endpoint.deadline, Duration::from_millis(50));
}

#[test]
fn a_faulty_model_is_refused() {
    let too_many = format!("inputs = [{}]", "'likes',".repeat(65));
    for (settings, line, cause) in [
        ("", 1, "`inputs` is missing"),
        ("inputs = 'likes'", 3, "\"text\", or a list"),
        ("inputs = []", 3, "1 to 64 formulas"),
        (&too_many, 3, "1 to 64 formulas"),
        ("inputs = [\n'likes',\n'lieks']", 5, "did you mean `likes`?"),
        ("inputs = ['model.m']", 3, "can't read `model.m`"),
        ("inputs = ['words.x']", 3, "unknown word list `x`"),
        ("inputs = ['likes',\n'age_hours']", 4, "changes with the clock"),
    ] {
        assert_refused(MODELS, &table("m", settings), line, cause);
    }
    for (setting, cause) in [
        ("colunm = 1", "did you mean `column`?"),
        ("column = -1", "a whole number"),
        ("column = 1.5", "a whole number"),
        ("datatype = 'FP16'", "\"FP64\" or \"FP32\""),
        ("deadline = '999us'", "from \"1ms\" to \"60s\""),
        ("deadline = '61s'", "from \"1ms\" to \"60s\""),
        ("deadline = 50", "from \"1ms\" to \"60s\""),
        ("default = nan", "a finite number"),
        ("model = ''", "must not be empty"),
    ] {
        assert_refused(MODELS, &table("m", &format!("inputs = 'text'\n{setting}")), 4, cause);
    }
    assert_refused(MODELS, "\n[models.m]\ninputs = 'text'", 2, "`address` is missing");
    assert_refused(MODELS, "[model.m]", 1, "did you mean `models`?");
    assert_refused(MODELS, &table("a-b", "inputs = 'text'"), 1, "letters, digits and `_`");
    let crowd: String = (0..17).map(|n| table(&format!("m{n}"), "inputs = 'text'")).collect();
    assert_refused(MODELS, &crowd, 49, "more than 16 models");
}

#[test]
fn an_address_is_http_with_a_host_and_a_port() {
    let at = |address| table("m", "inputs = 'text'").replace(ADDRESS, address);
    for good in ["http://ml_server-1.example:80", "http://[::1]:8081", "http://localhost:1/"] {
        assert!(load(&[(MODELS, at(good))]).is_ok(), "{good}");
    }
    for bad in [
        "localhost:1",
        "grpc://localhost:1",
        "http://localhost",
        "http://:1",
        "http://[::1]",
        "http://localhost:0",
        "http://localhost:65536",
        "http://localhost:1/v2",
        "http://me@localhost:1",
    ] {
        assert_refused(MODELS, &at(bad), 2, "`http://host:port`");
    }
}

#[test]
fn the_fingerprint_follows_only_what_decides_outputs() {
    const INPUTS: &str = "inputs = ['likes', 'words.a']";
    let with = |setting: &str| table("m", &format!("{INPUTS}\n{setting}"));
    let marks = |models: &str, list| {
        let files = [(MODELS, models), ("words/a.txt", list), (BEST, "score = 'model.m'")];
        let policy = load(&files).unwrap();
        (policy.sources().models["m"].fingerprint, policy.strategy("best").unwrap().version.clone())
    };
    let original = marks(&with(""), "x");
    for same in [
        with("deadline = '60s'\nmodel = 'm'"),
        with("").replace("8081", "9000"),
        with("").replace("likes", " (likes)"),
        with("") + &table("other", "inputs = 'text'"),
    ] {
        assert_eq!(marks(&same, "x"), original, "{same}");
    }
    let settings = [
        "model = 'n'",
        "version = '2'",
        "input = 'i'",
        "datatype = 'FP32'",
        "output = 'o'",
        "column = 1",
    ];
    let inputs = ["inputs = 'text'", "inputs = ['words.a', 'likes']"].map(|text| table("m", text));
    let others = settings.map(with).into_iter().chain(inputs).map(|models| marks(&models, "x"));
    for other in others.chain([marks(&with(""), "y")]) {
        assert!(other.0 != original.0 && other.1 != original.1);
    }
    let new_default = marks(&with("default = 1"), "x");
    assert!(new_default.0 == original.0 && new_default.1 != original.1);
}

#[test]
fn what_depends_on_the_reader_is_refused_in_score() {
    assert_refused(BEST, "score = 'likes + rank'", 1, "`rank` is known only in `rerank`");
    let through_terms = "score = 'a'\n[terms]\nunread = 'viewer.x'\na = 'b'\nb = 'viewer.x'";
    assert_refused(BEST, through_terms, 5, "`viewer.x` is known only in `rerank`");
    let error = policy("\nscore = 'model.taste'").unwrap_err();
    assert!(error.contains(":2: `model.taste` is known only in `rerank`"), "{error}");
}

#[test]
fn a_model_that_does_not_exist_is_refused_wherever_it_is_read() {
    assert_refused(BEST, "score = 'model.spam'", 1, "unknown model `spam`; none is defined");
    for text in ["rerank = 'model.spma'", "[terms]\nunread = 'model.spma'"] {
        let error = policy(&format!("score = 1\n{text}")).unwrap_err();
        assert!(error.ends_with("did you mean `spam`?"), "{error}");
    }
}

#[test]
fn a_faulty_models_file_is_reported_only_there() {
    for models in ["[models", "[models.m]\ninputs = 'text'"] {
        let error = load(&[(MODELS, models), (BEST, "score = 'ln(model.m)'")]).unwrap_err();
        assert!(error.starts_with("models.toml:1: ") && error.lines().count() == 1, "{error}");
    }
}

#[test]
fn only_score_must_be_finite_at_rest_where_a_model_gives_its_default() {
    assert!(policy("score = 'ln(model.spam)'\nrerank = '1 / rank'").is_ok());
    assert!(policy("score = '1 / (model.spam - 0.5)'").unwrap_err().contains("not finite"));
}

#[test]
fn rerank_and_replies_leave_the_version_alone() {
    let plain = strategy("score = 'likes'");
    let full = strategy("score = 'likes'\nrerank = 'score + model.spam'\nreplies = 'flat'");
    assert_eq!(plain.version, full.version);
    assert!(!plain.flat && plain.rerank.is_none() && plain.carried.is_empty());
    assert!(full.flat && !strategy("score = 1\nreplies = 'tree'").flat);
    assert_refused(BEST, "score = 1\nreplies = 'flta'", 2, "\"tree\" or \"flat\"");
    assert_refused(BEST, "score = 1\n[terms]\nrerank = 'rank'", 3, "move it above [terms]");
}

#[test]
fn rerank_carries_its_offline_factors_and_those_of_its_online_models() {
    let strategy = strategy(
        "score = 'dislikes'\nrerank = 'rank + likes + a + model.taste'\n[terms]\na = 'model.质量'",
    );
    assert_eq!(strategy.carried, ["age_hours", "length", "likes", "model.质量", "words.b"]);
}

#[test]
fn only_sources_that_a_strategy_depends_on_are_in_use() {
    let in_use = |text: &str| {
        let policy = policy(text).unwrap();
        assert!(Arc::ptr_eq(policy.sources(), &policy.strategy("top").unwrap().sources));
        let models: Vec<_> = policy.stored_models().map(|model| model.name.as_str()).collect();
        (models.join(" "), policy.word_lists_in_use().count())
    };
    assert_eq!(in_use("score = 1\n[terms]\na = 'model.spam + words.c'"), (String::new(), 0));
    assert_eq!(in_use("score = 'a'\n[terms]\na = 'model.spam + words.c'"), ("spam".to_owned(), 1));
    assert_eq!(in_use("score = 1\nrerank = 'model.质量 + model.taste'"), ("质量".to_owned(), 2));
}

#[test]
fn the_first_terms_are_given_as_formulas_in_the_order_written() {
    let terms = strategy("score = 'z'\n[terms]\nz = '1 + likes'\na = 'z * rank'").terms();
    assert_eq!([&terms[0].0, &terms[1].0], ["z", "a"]);
    assert_eq!(terms[1].1.factors(), ["likes", "rank"]);
    assert_eq!(terms[1].1.evaluate(&[&[2.0], &[5.0]], 1), [15.0]);
    let many: String = (0..300).map(|n| format!("t{n} = {n}\n")).collect();
    assert_eq!(strategy(&format!("score = 1\n[terms]\n{many}")).terms().len(), 256);
}
