//! Experiments whose arms are hot lists.

#![cfg(test)]

use upthread_policy::{Policy, PolicyFiles, copy_hot_list};

const BOARDS: &str = "[boards.a]\nof = 'topics'\nscore = 'views'\n\
    [boards.b]\nof = 'topics'\nscore = 'likes'\n[boards.users]\nof = 'users'\n";

fn experiment(key: &str, arms: [&str; 2]) -> String {
    let [control, challenger] = arms.map(|arm| format!("{{ {arm}, weight = 0.5 }}"));
    format!("[[experiments]]\nkey = '{key}'\narms = [{control}, {challenger}]\n")
}

fn a_against_b(key: &str) -> String {
    experiment(key, ["board = 'a'", "board = 'b'"])
}

fn compile(boards: &str, experiments: &str) -> Result<Policy, String> {
    let files = [
        ("traffic.toml", &*format!("default = 's'\n{experiments}")),
        ("strategies/s.toml", "score = 1"),
        ("boards.toml", boards),
    ]
    .map(|(path, text)| (path.into(), text.into()));
    Policy::compile(&PolicyFiles::from_iter(files), &[]).map_err(|error| error.to_string())
}

#[test]
fn arms_must_all_be_known_hot_lists() {
    for (challenger, cause) in [
        ("board = 'trending'", "unknown hot list `trending`; expected one of `a`, `b`"),
        ("board = 'users'", "`users` is a leaderboard"),
        ("strategy = 's'", "all strategies, or all boards"),
        ("board = 'b', strategy = 's'", "remove one"),
    ] {
        let error = compile(BOARDS, &experiment("x", ["board = 'a'", challenger])).unwrap_err();
        assert!(error.starts_with("traffic.toml:4: ") && error.contains(cause), "{error}");
    }
    let error = compile(BOARDS, &(a_against_b("x") + "kind = 'interleaving'")).unwrap_err();
    assert!(error.contains("can't be interleaved"), "{error}");
    assert!(compile("", &a_against_b("x")).unwrap_err().contains("none is defined"));
}

#[test]
fn a_faulty_boards_file_is_not_blamed_on_the_experiment() {
    let error = compile(&BOARDS.replace("likes", "lieks"), &a_against_b("x")).unwrap_err();
    assert!(error.starts_with("boards.toml") && !error.contains("traffic.toml"), "{error}");
}

#[test]
fn experiments_compete_only_for_the_readers_of_one_board() {
    let experiments = [
        a_against_b("news") + "channels = ['news']\n",
        a_against_b("site"),
        experiment("reverse", ["board = 'b'", "board = 'a'"]),
        experiment("comments", ["strategy = 's'"; 2]),
    ];
    let policy = compile(BOARDS, &experiments.concat()).unwrap();
    let key = |board, channel| {
        Some(policy.assign_hot_list(board, channel, "ann", |_| true)?.1.experiment)
    };
    let keys = [key("a", "news"), key("a", ""), key("b", "news"), key("users", "")];
    assert_eq!(
        keys.each_ref().map(Option::as_deref),
        [Some("news"), Some("site"), Some("reverse"), None]
    );
    assert_eq!(policy.assign("news", "ann").1.unwrap().experiment, "comments");
    let behind =
        policy.reach().into_iter().map(|reach| reach.iter().flat_map(|one| &one.behind).count());
    assert_eq!(Vec::from_iter(behind), [0, 1, 0, 0]);
}

#[test]
fn an_arms_version_follows_what_decides_its_order() {
    let version = |settings: &str| {
        let policy = compile(&BOARDS.replace("score = 'likes'", settings), &a_against_b("x"));
        policy.unwrap().designs().remove(0).1.arms.remove(1).version
    };
    let plain = version("score = 'likes'");
    assert_eq!(version("score = '( likes )'\ndescription = 'Liked'"), plain);
    assert_ne!(version("score = '2 * likes'"), plain);
    for setting in ["only_if = 'views'", "half_life = '1h'", "window = '1h'", "period = 'day'"] {
        assert_ne!(version(&format!("score = 'likes'\n{setting}")), plain, "{setting}");
    }
}

#[test]
fn shipping_copies_settings_in_any_layout() {
    let winner = "[boards.b]\nof = 'topics'\nwindow = '6h'\nscore = \"\"\"\nlikes\"\"\"\n";
    for (before, after) in [
        (
            "[boards.a]\n# Ours\nof = 'topics'\nperiod = 'day'\n  score = 'views' # Why\n",
            "[boards.a]\n# Ours\nof = 'topics'\n  score = \"\"\"\nlikes\"\"\" # Why\n  window = '6h'\n",
        ),
        (
            "boards.a.of = 'topics'\nboards.a.score = 'views'\nboards.a.half_life = '1h'\n",
            "boards.a.of = 'topics'\nboards.a.score = \"\"\"\nlikes\"\"\"\nboards.a.window = '6h'\n",
        ),
        (
            "[boards]\na = { of = 'topics', only_if = 'views', score = 'views' }\n",
            "[boards]\na = { of = 'topics', window = '6h', score = \"\"\"\nlikes\"\"\" }\n",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let [before, after] =
                [before, after].map(|text| format!("{text}{winner}").replace('\n', line_end));
            let arms = compile(&after, &a_against_b("x")).unwrap().designs().remove(0).1.arms;
            assert_eq!(arms[0].version, arms[1].version);
            assert_eq!(copy_hot_list(&before, "b", "a"), Some(after));
        }
    }
    assert_eq!(copy_hot_list(BOARDS, "gone", "a"), None);
}
