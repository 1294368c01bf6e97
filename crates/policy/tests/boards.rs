//! What `boards.toml` accepts, and what it says of the rest.

#![cfg(test)]

use upthread_policy::{Policy, PolicyFiles};

fn compile(boards: &str) -> Result<Policy, String> {
    let files = [
        ("traffic.toml", "default = 's'"),
        ("strategies/s.toml", "score = 1"),
        ("words/rude.txt", "drat"),
        ("boards.toml", boards),
    ];
    let files: PolicyFiles =
        files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
    Policy::compile(&files, &[]).map_err(|error| error.to_string())
}

#[test]
fn a_fault_has_its_line_and_advice() {
    for (text, fault) in [
        ("time_zone = 'Beijing'", "1: `time_zone` must be a name such as"),
        (
            "[boards.b]\nof = 'topics'\nscore = 'veiws'",
            "3: unknown factor `veiws`; did you mean `views`?",
        ),
        ("[boards.b]\nof = 'topics'", "1: `score` is missing"),
        ("[boards.b]\nof = 'users'\nscore = 'views'", "3: a board of users has no `score`"),
        (
            "[boards.b]\nof = 'users'\nperiod = 'weekly'",
            "3: `period` must be \"hour\" or \"day\" or \"week\"",
        ),
        ("[boards.b]\nof = 'users'\nperiod = 'season'", "3: there is no season"),
        ("[boards.b]\nof = 'users'\nclose_after = '1h'", "3: this board's period never ends"),
        (
            "[boards.b]\nof = 'users'\nactions = ['lik']\n[rules.like]\npoints = 1",
            "3: unknown rule `lik`; did you mean `like`?",
        ),
        ("[boards.b]\nof = 'topics'\nscore = 1\nwindow = '90m'", "4: `window` must be whole hours"),
        (
            "[boards.b]\nof = 'topics'\nscore = 1\nperiod = 'day'\nwindow = '1h'",
            "5: a board has a `period` or a `window`",
        ),
        ("[boards.'a b']\nof = 'users'", "1: a board's name has up to 64"),
        ("[seasons]\ns = { from = 2026-03-01, to = 2026-02-01 }", "2: `to` must be the last day"),
        ("[rules.likes]\npoints = 1", "1: a rule's name may not be \"likes\""),
        ("[rules.share]\npoints = 'length'", "2: unknown factor `length`"),
        ("[rules.comment]\npoints = 'words.rood'", "2: unknown word list `rood`"),
        ("[rules.comment]\npoints = 1\ndaily_cap = -1", "3: `daily_cap` must be a number"),
        ("[fair_play]\nring = { accounts = 1 }", "2: `accounts` must be a whole number from 2"),
    ] {
        let error = compile(text).unwrap_err();
        assert!(error.starts_with(&format!("boards.toml:{fault}")), "{error}");
    }
}

#[test]
fn an_edit_changes_only_the_versions_that_depend_on_it() {
    const BASE: &str = "[boards.b]\nof = 'users'\n[rules.comment]\npoints = '2 - words.rude'";
    let versions = |text: &str| {
        let boards = compile(text).unwrap().boards().unwrap().clone();
        let (all, listing) = (boards.versions, boards.named("b").unwrap().listing_version);
        [all.actions, all.weeks, all.topics, listing.cast_signed()]
    };
    let base = versions(BASE);
    // It is stored, so a change of this number costs every site a rescan.
    assert_eq!(base[0], -9_210_616_380_404_677_118);
    let on_board = |setting| BASE.replace("of =", &format!("{setting}\nof ="));
    for (edited, expected) in [
        (on_board("description = 'New'"), ""),
        (format!("# A comment\n{}", BASE.replace(" - ", "-")), ""),
        (format!("hidden_topics = ['t']\nmin_visit = '1s'\n{BASE}"), ""),
        (format!("hidden = ['u']\n{BASE}"), "list"),
        (on_board("newcomer_days = 3"), "list"),
        (BASE.replace('2', "3"), "actions"),
        (format!("time_zone = '+03:00'\n{BASE}"), "actions weeks"),
        (format!("{BASE}\ndaily_cap = 9"), "weeks"),
        (format!("{BASE}\n[fair_play]\naccounts_per_device = 2"), "actions"),
        (format!("{BASE}\n[fair_play]\nring = {{ likes = 2 }}"), "actions weeks"),
        (format!("{BASE}\n[boards.hot]\nof = 'topics'\nscore = 'views'"), "topics"),
        (on_board("period = 'day'"), "weeks"),
        (on_board("half_life = '1d'"), "weeks list"),
    ] {
        let parts = ["actions", "weeks", "topics", "list"].into_iter().zip(base);
        let changed = parts.zip(versions(&edited)).filter(|((_, old), new)| old != new);
        assert_eq!(
            Vec::from_iter(changed.map(|((name, _), _)| name)).join(" "),
            expected,
            "{edited}"
        );
    }
    assert!(compile("[rules.comment]\npoints = 1").unwrap().boards().is_none());
}

const FOR_BADGES: &str = "[boards.week]\nof = 'users'\nperiod = 'week'\n[boards.ever]\nof = 'users'\n[rules.like]\npoints = 1";

#[test]
fn a_faulty_badge_or_level_has_its_line_and_advice() {
    let many = String::from_iter((0..65).map(|n| format!("b{n}.points = 1\n")));
    for (text, fault) in [
        ("[badges.b]\ntitle = 'B'", "1: a badge is for one of"),
        ("[badges.b]\npoints = 1\nboard = 'week'", "1: a badge is for one of"),
        ("[badges.b]\npoints = 0", "2: `points` must be a number of points above 0"),
        ("[badges.b]\naction = 'like'", "1: `count` is missing"),
        ("[badges.b]\naction = 'lik'\ncount = 1", "2: unknown rule `lik`; did you mean `like`?"),
        ("[badges.b]\ntop = 3", "1: `board` is missing"),
        ("[badges.b]\nboard = 'weak'", "2: unknown board `weak`; did you mean `week`?"),
        ("[badges.b]\nboard = 'ever'", "2: `board` must be a board of users whose periods end"),
        ("[badges.b]\nboard = 'week'\ntop = 101", "3: `top` must be a whole number from 1 to 100"),
        ("[badges.level]\npoints = 1", "1: `level` is the name of levels"),
        (
            &format!("[badges.b]\npoints = 1\ntitle = '{}'", "x".repeat(65)),
            "3: `title` must be no longer than 64",
        ),
        (&format!("[badges]\n{many}"), "66: there are more than 64 badges"),
        ("[levels]\nOne = 10\nTwo = 10", "3: `Two` must be more than the level before it"),
        ("[levels]\n'' = 10", "2: a level's title has 1 to 64"),
    ] {
        let error = compile(&format!("{text}\n{FOR_BADGES}")).unwrap_err();
        assert!(error.contains(fault), "{text}: {error}");
    }
}

#[test]
fn only_an_edit_of_a_threshold_has_every_users_badges_reviewed() {
    let version = |text: &str| {
        compile(&format!("{text}\n{FOR_BADGES}")).unwrap().boards().unwrap().versions.weeks
    };
    assert_eq!(version(""), version("badges.won.board = 'week'"));
    let first = version("badges.a.points = 1\nbadges.b.points = 2\nlevels.One = 5");
    assert_eq!(
        version("badges.b.points = 2\nbadges.a = { points = 1, title = 'A' }\nlevels.Uno = 5"),
        first
    );
    assert_ne!(version("badges.a.points = 2\nbadges.b.points = 1\nlevels.One = 5"), first);
    assert_ne!(version("badges.a.points = 1\nbadges.b.points = 2\nlevels.One = 6"), first);
}
