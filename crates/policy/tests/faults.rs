//! One reading finds all of a file's faults, and none that only follows from another.
#![cfg(test)]

mod common;

use common::{BEST, TRAFFIC, assert_refused, load};

const LIST: &str = "words/spam.txt";

/// Each line comes with a part of each of its faults.
#[track_caller]
fn assert_faults(path: &str, lines: &[(&str, &[&str])]) {
    let text: String = lines.iter().map(|(line, _)| format!("{line}\n")).collect();
    let error = load(&[(path, text)]).unwrap_err();
    let wanted = (1..).zip(lines).flat_map(|(n, (_, parts))| parts.iter().map(move |p| (n, p)));
    assert_eq!(error.lines().count(), wanted.clone().count(), "{error}");
    for (fault, (line, part)) in error.lines().zip(wanted) {
        assert!(fault.starts_with(&format!("{path}:{line}: ")) && fault.contains(part), "{error}");
    }
}

#[test]
fn all_of_a_strategy_s_faults_are_found() {
    assert_faults(
        BEST,
        &[
            ("descripton = 'Mine'", &["`description`?"]),
            ("score = 'ln(fine)'", &["not finite"]),
            ("half_life = 24", &["a duration"]),
            ("rerank = 'rnak + broken + typos'", &["`rnak`"]),
            ("[terms]", &[]),
            ("fine = 'likes'", &[]),
            ("broken = 'likes +'", &["a value is missing"]),
            ("typos = 'dislieks + lieks * lieks'", &["`dislieks`", "`lieks`"]),
            ("again = 'lieks + typos'", &["`lieks`"]),
            ("a = 'b'", &[]),
            ("b = 'a'", &["depends on itself"]),
            ("replies = 'flat'", &["move it above"]),
        ],
    );
}

#[test]
fn bad_toml_on_one_line_hides_no_fault_on_another() {
    assert_faults(
        BEST,
        &[
            ("description = 'Mine", &["not valid TOML"]),
            ("half_life = 24h", &["not valid TOML"]),
            ("score = 'a + lieks'", &["`lieks`"]),
            ("[terms]", &[]),
            ("a = likes + 1", &["not valid TOML"]),
        ],
    );
}

#[test]
fn a_misspelt_or_misplaced_key_is_not_missing_too() {
    assert_faults(BEST, &[("# Mine", &[]), ("scor = 'likes'", &["`score`?"])]);
    assert_faults(BEST, &[("[terms]", &[]), ("score = 'likes'", &["move it above"])]);
    assert_faults(TRAFFIC, &[("default = 'best'", &[]), ("a = 1", &["`a`"]), ("b = 1", &["`b`"])]);
}

#[test]
fn all_the_faults_of_models_boards_and_word_lists_are_found() {
    assert_faults(
        "models.toml",
        &[
            ("[models.a]", &[]),
            ("address = 'localhost'", &["http://host:port"]),
            ("inputs = ['lieks', 'lnks']", &["`lieks`", "`lnks`"]),
            ("column = -1", &["whole number"]),
            ("[models.b]", &["`address` is missing", "`inputs` is missing"]),
        ],
    );
    assert_faults(
        "boards.toml",
        &[
            ("time_zone = 'Beijing'", &["`time_zone`"]),
            ("seasons = { s = { from = 1, to = 2 } }", &["`from`", "`to`"]),
            ("[boards.a]", &[]),
            ("of = 'topics'", &[]),
            ("score = 'veiws'", &["`veiws`"]),
            ("window = '90m'", &["whole hours"]),
            ("[boards.b]", &[]),
            ("of = 'users'", &[]),
            ("period = 'season'", &[]),
            ("actions = ['like']", &[]),
            ("[rules.like]", &[]),
            ("points = '1 +'", &["a value is missing"]),
            ("daily_cap = -1", &["`daily_cap`"]),
        ],
    );
    let lines: [(_, &[_]); 4] =
        [("a\tx", &["not a weight"]), ("b", &[]), ("B\t2", &["line 2"]), ("\t1", &["no phrase"])];
    assert_faults(LIST, &lines);
}

#[test]
fn a_flood_of_faults_is_cut_short_and_every_file_is_still_named() {
    let terms: String = (0..9000).map(|n| format!("t{n} = 'unknown{n}'\n")).collect();
    assert_refused(BEST, &format!("score = 1\n[terms]\n{terms}"), 3, "it has more faults");

    let paths: Vec<_> = (0..8).map(|n| format!("words/w{n}.txt")).collect();
    let files: Vec<_> = paths.iter().map(|path| (path.as_str(), "a\tx\n".repeat(99))).collect();
    let error = load(&files).unwrap_err();
    assert!(error.lines().count() < 220 && paths.iter().all(|path| error.contains(path)));
}

#[test]
fn a_number_after_a_space_is_a_warning_unless_a_weight_follows() {
    let policy = load(&[(LIST, "spam 2\niphone 15\t1\n# Top 10\n2024\nscam -1.5")]).unwrap();
    let lines: Vec<_> = policy.warnings().map(|warning| warning.line).collect();
    assert_eq!(lines, [Some(1), Some(5)]);
}

#[test]
fn all_the_faults_of_the_traffic_rules_are_found() {
    assert_faults(
        TRAFFIC,
        &[
            ("default = 'bset'", &["`bset`"]),
            ("channels = { a = 'hto', b = 'tpo' }", &["`hto`", "`tpo`"]),
            ("[[experiments]]", &[]),
            ("key = 'e'", &[]),
            ("coverage = 20", &["from 0 to 1"]),
            ("arms = [{ strategy = 'hto', weight = 0.4 }]", &["sum to 0.400", "`hto`"]),
            ("[[experiments]]", &["`arms` is missing"]),
            ("key = 'e'", &["two experiments"]),
        ],
    );
}
