//! Edits of `traffic.toml`, and the share of readers that each experiment gets.

#![cfg(test)]

use upthread_policy::{Policy, PolicyFiles, TrafficEdit};

const ARMS: &str = "arms = [{ strategy = 'a', weight = 0.5 }, { strategy = 'b', weight = 0.5 }]";

fn compile(traffic: &str) -> Policy {
    let files = [
        ("traffic.toml", traffic),
        ("strategies/a.toml", "score = 1"),
        ("strategies/b.toml", "score = 2"),
    ];
    let files: PolicyFiles =
        files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
    Policy::compile(&files, &[]).unwrap_or_else(|error| panic!("{error}\n{traffic}"))
}

/// With either kind of line end.
fn assert_edit(edit: TrafficEdit, before: &str, after: &str) {
    for line_end in ["\n", "\r\n"] {
        let [before, after] =
            [before, after].map(|text| text.replace("ARMS", ARMS).replace('\n', line_end));
        compile(&after);
        assert_eq!(edit.apply(&before, "x"), Some(after));
    }
}

#[test]
fn a_ramp_changes_one_value() {
    for (before, after) in [
        (
            "[[experiments]]\nkey = 'x'\ncoverage  = 5e-2 # Low\nARMS",
            "[[experiments]]\nkey = 'x'\ncoverage  = 0.5 # Low\nARMS",
        ),
        (
            "[[experiments]]\nkey = 'x' # Mine\nARMS\n",
            "[[experiments]]\nkey = 'x' # Mine\ncoverage = 0.5\nARMS\n",
        ),
        (
            "experiments = [{ key = 'x', ARMS }]",
            "experiments = [{ key = 'x', coverage = 0.5, ARMS }]",
        ),
    ] {
        let file = |rest| format!("default = 'a'\n# coverage = 1\n{rest}");
        assert_edit(TrafficEdit::Ramp(0.5), &file(before), &file(after));
    }
    assert_eq!(TrafficEdit::Ramp(0.5).apply("default = 'a'", "x"), None);
}

#[test]
fn a_stop_keeps_comments_and_the_other_experiments() {
    let other = "[[experiments]]\nkey = 'y'\nARMS\n";
    for (before, after) in [
        (format!("# Why\n\n[[experiments]]\nkey = 'x'\nARMS\n\n# Next\n{other}"), format!("# Why\n\n# Next\n{other}")),
        (format!("{other}\n[[experiments]]\nkey = 'x'\nARMS"), other.into()),
        (
            "[[experiments]]\nkey = 'x'\n[channels]\nnews = 'b'\n[[experiments.arms]]\nstrategy = 'a'\nweight = 1\n".into(),
            "[channels]\nnews = 'b'\n".into(),
        ),
        (
            "experiments = [{ key = 'x', ARMS }, { key = 'y', ARMS }]".into(),
            "experiments = [ { key = 'y', ARMS }]".into(),
        ),
    ] {
        let file = |rest: String| format!("default = 'a'\n{rest}");
        assert_edit(TrafficEdit::Stop, &file(before), &file(after));
    }
}

#[test]
fn a_shipped_strategy_becomes_the_default_where_the_experiment_ran() {
    let ship = || TrafficEdit::Ship("b".into());
    assert_edit(
        ship(),
        "default = 'a' # All\n\n[[experiments]]\nkey = 'x'\nARMS\n",
        "default = \"b\" # All\n",
    );
    for (before, after) in [
        ("", "\n[channels]\nnews = \"b\"\n\"问 答\" = \"b\"\n"),
        ("[channels]\nnews = 'a'\n", "[channels]\nnews = \"b\"\n\"问 答\" = \"b\"\n"),
        ("channels.news = 'a'\n", "channels.news = \"b\"\nchannels.\"问 答\" = \"b\"\n"),
        ("channels = {}\n", "channels = { news = \"b\", \"问 答\" = \"b\" }\n"),
    ] {
        let experiment = "[[experiments]]\nkey = 'x'\nchannels = ['news', '问 答']\nARMS\n";
        let before = format!("default = 'a'\n{before}{experiment}");
        assert_edit(ship(), &before, &format!("default = 'a'\n{after}"));
    }
}

#[test]
fn an_experiment_of_any_name_starts_after_the_others() {
    let start = TrafficEdit::Start {
        arms: ["a".into(), "b".into()],
        interleaved: true,
        of_hot_lists: false,
        coverage: 0.05,
    };
    let key = "\"x\"\n\\ 名";
    for others in [
        "# End",
        "experiments = []",
        "experiments = [{ key = 'y', ARMS },]",
        "[[experiments]]\nkey = 'y'\nARMS",
    ] {
        let before = format!("default = 'a'\n{}", others.replace("ARMS", ARMS));
        let plan = compile(&start.apply(&before, key).unwrap()).experiments().pop().unwrap();
        assert_eq!((&*plan.key, plan.coverage, plan.design.interleaved), (key, 0.05, true));
    }
}

#[test]
fn the_share_that_an_experiment_is_said_to_get_is_the_one_that_it_gets() {
    let experiments = [
        "key = 'news'\nchannels = ['news']",
        "key = 'half'\ncoverage = 0.5",
        "key = 'same seed'\nseed = 'half'\ncoverage = 0.7",
        "key = 'last'\ncoverage = 0.2\nchannels = ['news', 'sport', 'art']",
    ];
    let blocks = experiments.map(|settings| format!("[[experiments]]\n{settings}\n{ARMS}\n"));
    let policy = compile(&format!("default = 'a'\n{}", blocks.concat()));
    let reach = policy.reach();
    for (plan, entries) in policy.experiments().iter().zip(&reach) {
        for entry in entries {
            let channel = entry.channels.first().map_or("other", String::as_str);
            let assigned = (0..20_000).filter_map(|n| policy.assign(channel, &format!("u{n}")).1);
            let arms: Vec<_> =
                assigned.filter(|one| one.experiment == plan.key).map(|one| one.arm).collect();
            for (arm, share) in entry.arms.iter().enumerate() {
                let got = arms.iter().filter(|one| **one == arm).count() as f64 / 20_000.0;
                assert!((got - share).abs() < 0.01, "{} on {channel}: {got}, {share}", plan.key);
            }
        }
    }
    let last = reach[3].iter().map(|one| {
        format!(
            "{} {:.2} {}",
            one.channels.join("+"),
            one.arms.iter().sum::<f64>(),
            one.behind.join("+")
        )
    });
    assert_eq!(Vec::from_iter(last), ["art+sport 0.06 half+same seed", "news 0.00 news"]);
}
