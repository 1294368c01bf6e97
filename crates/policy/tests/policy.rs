#![cfg(test)]

mod common;

use common::{BEST, TRAFFIC, VOCABULARY, assert_refused, load};
use upthread_policy::{LivePolicy, Policy};

const HALVES: &str =
    "arms = [{ strategy = 'hot', weight = 0.5 }, { strategy = 'top', weight = 0.5 }]";

fn version(strategy: impl AsRef<[u8]>) -> String {
    load(&[(BEST, strategy)]).unwrap().strategy("best").unwrap().version.to_string()
}

fn traffic(rules: &str) -> Policy {
    load(&[(TRAFFIC, format!("default = 'best'\n{rules}"))]).unwrap()
}

fn experiment(key: &str, settings: &str) -> String {
    format!("[[experiments]]\nkey = '{key}'\n{settings}\n{HALVES}\n")
}

fn viewers() -> impl Iterator<Item = String> {
    (0..4000).map(|number| format!("u{number}"))
}

#[test]
fn an_error_names_the_file_the_line_and_the_cure() {
    assert_eq!(
        load(&[(BEST, "# Mine\n\nscore = 'lieks'")]).unwrap_err(),
        "strategies/best.toml:3: unknown factor `lieks`; did you mean `likes`?"
    );
    assert_refused(BEST, "score = 'a'\n[terms]\nb = '1'\na = 'b +'", 4, "a value is missing");
    assert_refused(BEST, "# Mine\nscore = 'likes\n", 2, "not valid TOML");
    assert_refused(BEST, "score = 'likes'\nhalf_life = 24", 2, "must be a duration");
    assert_refused(BEST, "score = 'likes'\nrefresh = '60s'", 2, "has no effect");
    assert_refused(TRAFFIC, "\ndefault = 'bset'", 2, "did you mean `best`?");
}

#[test]
fn an_error_in_a_formula_of_several_lines_names_its_own_line() {
    for (text, line) in [
        ("score = '''\n  likes\n\n  + lieks\n  + 1\n'''", 4),
        ("score = \"\"\"likes +\nlieks\n+ 1\"\"\"", 2),
        ("score = \"\"\"\nlikes \\\n  + 1 + \\\n  lieks\n\"\"\"", 4),
        ("score = \"\"\"\n\\tlikes +\\n\nlieks\n\"\"\"", 3),
        ("score = \"\"\"\n\\u006cikes\\u0020+\nlieks\n\"\"\"", 3),
        ("score = 'a'\n[terms]\n'赞' = '1'\na = '''\n赞 + 赞 +\nlieks'''", 6),
    ] {
        assert_refused(BEST, text, line, "`lieks`");
    }
}

#[test]
fn a_term_that_a_factor_is_named_after_keeps_its_meaning_and_its_version() {
    let named =
        |name: &str| version(format!("score = '2 * {name}'\n[terms]\n{name} = 'likes + 1'"));
    // An offline factor, one that ages, one that only `rerank` may read, and a function.
    for name in ["length", "age_hours", "rank", "sqrt"] {
        assert_eq!(named(name), named("mine"), "{name}");
    }
    assert_refused(BEST, "score = 'rank'\n[terms]\nrank = 'rank + 1'", 3, "`rerank`");
}

#[test]
fn every_faulty_file_is_reported_at_once() {
    let error = load(&[(TRAFFIC, ""), (BEST, ""), ("hot.toml", "")]).unwrap_err();
    let paths: Vec<_> = error.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(paths, ["hot.toml", BEST, TRAFFIC]);
}

#[test]
fn an_unknown_key_is_refused_at_every_level() {
    assert_refused(BEST, "scor = 'likes'", 1, "unknown key `scor`; did you mean `score`?");
    assert_refused(BEST, "score = '1'\n[terms]\nhalf_life = '1h'", 3, "move it above [terms]");
    assert_refused(TRAFFIC, "default = 'best'\n[chanels]", 2, "did you mean `channels`?");
    let text = format!("default = 'best'\n{}", experiment("e", "coverge = 1"));
    assert_refused(TRAFFIC, &text, 4, "did you mean `coverage`?");
    let text = text.replace("coverge", "coverage").replace("weight", "wieght");
    assert_refused(TRAFFIC, &text, 5, "did you mean `weight`?");
}

#[test]
fn a_policy_needs_traffic_toml() {
    let files = [(BEST.to_owned(), "score = 'likes'".to_owned())].into_iter().collect();
    let error = Policy::compile(&files, &VOCABULARY).unwrap_err().to_string();
    assert!(error.starts_with("traffic.toml: the file is missing; create it"), "{error}");
}

#[test]
fn backups_swap_files_and_hidden_files_are_ignored() {
    let litter = [
        "traffic.toml~",
        "traffic.toml.bak",
        "README.md",
        ".git/config",
        "strategies/.best.toml.swp",
        "strategies/#best.toml#",
        "strategies/best.toml.orig",
        "strategies/4913",
    ];
    let policy = load(&litter.map(|path| (path, b"\xff\0"))).unwrap();
    let names: Vec<_> = policy.strategies().map(|strategy| &*strategy.name).collect();
    assert_eq!(names, ["best", "hot", "top"]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let plain = "# Mine\nscore = '''\nlikes\n+ 1'''\n";
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let utf_16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(version(&windows), version(plain));
    assert_eq!(version(utf_16), version(plain));
    assert_refused(BEST, &windows.replace("+ 1", "+ lieks"), 4, "`lieks`");
}

#[test]
fn a_file_in_another_encoding_is_refused() {
    let error = load(&[(BEST, b"score = 'likes'\n# caf\xe9\n")]).unwrap_err();
    assert_eq!(error, "strategies/best.toml:2: not valid UTF-8 text; save the file as UTF-8");
}

#[test]
fn the_version_changes_only_when_scores_can() {
    let original = version("score = '2 * likes + age_hours'\nhalf_life = '24h'");
    for same in [
        "# Why\ndescription = 'New'\nhalf_life = '1d'\nscore = '(2.0*likes)+age_hours'",
        "score = '2 * likes + age_hours'\nhalf_life = '24h'\nrefresh = '5m'",
        "score = 'a + age_hours'\nhalf_life = '24h'\n[terms]\na = '2 * likes'\nunread = 'dislikes'",
    ] {
        assert_eq!(version(same), original, "{same}");
    }
    for other in [
        "score = '2.000001 * likes + age_hours'\nhalf_life = '24h'",
        "score = '2 * dislikes + age_hours'\nhalf_life = '24h'",
        "score = '2 * likes - age_hours'\nhalf_life = '24h'",
        "score = '2 * likes + age_hours'\nhalf_life = '23h'",
        "score = '2 * likes + age_hours'",
    ] {
        assert_ne!(version(other), original, "{other}");
    }
}

#[test]
fn a_score_that_is_not_finite_at_rest_is_refused() {
    for score in ["ln(likes)", "likes / dislikes", "1 / age_hours"] {
        assert_refused(BEST, &format!("\nscore = '{score}'"), 2, "a comment with no activity");
    }
    assert!(load(&[(BEST, "score = 'if(likes > 0, ln(likes), 0)'")]).is_ok());
}

#[test]
fn a_live_policy_remembers_three_earlier_versions() {
    let policy = |n: u32| load(&[(BEST, format!("score = {n}"))]).unwrap();
    let id = |number| upthread_domain::RevisionId { number, ..Default::default() };
    let live = LivePolicy::new(id(1), policy(1));
    let held = live.current();
    (2..=5).for_each(|n| live.install(id(n), policy(n)));
    let current = live.current();
    let earlier: Vec<_> = current.earlier_versions("best").map(|old| old.score.at_rest()).collect();
    assert_eq!(earlier, [4.0, 3.0, 2.0]);
    assert_eq!(current.earlier_versions("top").count(), 0);
    assert_eq!((held.id, current.id), (id(1), id(5)));
}

#[test]
fn a_channel_gets_its_own_default_or_the_general_one() {
    let policy = traffic("[channels]\nnews = 'hot'");
    for (channel, wanted) in [("news", "hot"), ("News", "best"), ("", "best")] {
        assert_eq!(policy.default_for(channel).name, wanted);
        assert_eq!(policy.assign(channel, "u1").0.name, wanted);
    }
}

#[test]
fn a_reader_is_in_the_first_experiment_that_enrols_them() {
    let first = experiment("first", "coverage = 0.5\nchannels = ['news']");
    let (alone, both) = (traffic(&first), traffic(&(first.clone() + &experiment("second", ""))));
    for viewer in viewers() {
        let elsewhere = both.assign("sport", &viewer).1.unwrap();
        assert_eq!(elsewhere.experiment, "second");
        let wanted = alone.assign("news", &viewer).1.unwrap_or(elsewhere);
        let (strategy, assignment) = both.assign("news", &viewer);
        assert_eq!(strategy.name, ["hot", "top"][wanted.arm]);
        assert_eq!(assignment, Some(wanted));
    }
}

#[test]
fn raising_coverage_enrols_more_readers_and_moves_nobody() {
    let mut before = vec![None; viewers().count()];
    for coverage in [0.0, 0.05, 0.2, 0.7, 1.0] {
        let policy = traffic(&experiment("ramp", &format!("coverage = {coverage}")));
        let after: Vec<_> = viewers().map(|viewer| policy.assign("", &viewer).1).collect();
        assert!(before.iter().zip(&after).all(|(old, new)| old.is_none() || old == new));
        let share = after.iter().flatten().count() as f64 / after.len() as f64;
        assert!((share - coverage).abs() < 0.03, "{share} enrolled at {coverage}");
        before = after;
    }
}

#[test]
fn an_empty_viewer_is_never_enrolled() {
    let policy = traffic(&experiment("all", ""));
    let (strategy, assignment) = policy.assign("news", "");
    assert_eq!((&*strategy.name, assignment), ("best", None));
}

#[test]
fn buckets_match_growthbook_s_javascript_sdk_beyond_ascii() {
    for rules in [experiment("seed", ""), experiment("other", "seed = 'seed'")] {
        let policy = traffic(&rules);
        let bucket = |viewer| policy.assign("", viewer).1.unwrap().bucket;
        assert_eq!(["josé", "用户1", "😀"].map(bucket), [5199, 4469, 4346]);
    }
}

#[test]
fn only_strategies_that_a_reader_can_get_are_in_use() {
    let policy =
        traffic(&(experiment("a", "channels = ['news']") + &experiment("b", "coverage = 0")));
    let names = |channel| -> Vec<_> { policy.in_use(channel).iter().map(|s| &*s.name).collect() };
    assert_eq!(names("news"), ["best", "hot", "top"]);
    assert_eq!(names("sport"), ["best"]);
}

#[test]
fn a_malformed_experiment_is_refused() {
    for (rules, line, cause) in [
        (experiment("e", "coverage = 20"), 4, "a number from 0 to 1"),
        (experiment("e", "channels = []"), 4, "`channels` is empty"),
        (experiment("e", "").replace("0.5", "0.4"), 5, "the weights sum to 0.800"),
        (experiment("e", "").replace("'hot'", "'hto'"), 5, "did you mean `hot`?"),
        (experiment("e", "").repeat(2), 7, "two experiments have the key `e`"),
        ("\n[[experiments]]\nkey = 'e'".to_owned(), 3, "`arms` is missing"),
    ] {
        assert_refused(TRAFFIC, &format!("default = 'best'\n{rules}"), line, cause);
    }
}
