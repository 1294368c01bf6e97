use std::fs;

use crate::harness::*;

#[tokio::test]
async fn the_demo_prints_one_thread_in_two_orders_and_goes_on_serving() {
    let mut demo = Process::start(&["demo"]).await;
    let runners_up: Vec<_> = demo.greeting.lines().filter(|line| line.starts_with("2.")).collect();
    assert!(
        runners_up.len() == 2 && runners_up[0].contains("兰州") && runners_up[1].contains("眼睛"),
        "{}",
        demo.greeting
    );
    assert!(
        upthread(&["list", "noodles", "--server", &demo.address]).await.stdout.contains("[pinned]")
    );
    assert!(demo.terminate().await);
}

#[tokio::test]
async fn init_never_overwrites_and_check_names_the_line_at_fault() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().to_str().unwrap();
    assert!(upthread(&["init", folder]).await.succeeded);
    assert!(upthread(&["check", folder]).await.stdout.contains("is valid"));

    fs::write(scratch.path().join("strategies/top.toml"), "\n\nscore = 'likes +'").unwrap();
    assert!(!upthread(&["init", folder]).await.succeeded);
    let data = format!("--data={folder}/.data");
    for command in
        [&["check", folder][..], &["serve", "--formulas", folder, &data, "--listen=127.0.0.1:0"]]
    {
        let refused = upthread(command).await;
        assert!(
            !refused.succeeded && refused.stderr.contains("strategies/top.toml:3: "),
            "{}",
            refused.stderr
        );
    }
}

#[tokio::test]
async fn list_pages_up_to_its_limit_and_keeps_text_from_steering_the_terminal() {
    let site = Site::start(SetUp::Embedded).await;
    site.publish(thread(300, |n| n).chain([post("c299").saying("\u{1b}[2Jhello\nthere")])).await;
    let printed = site.run(&["list", TOPIC, "--strategy", "top", "--limit", "250"]).await.stdout;
    assert!(
        printed.starts_with("t: 250 of 300, by top") && printed.contains("[2Jhello there"),
        "{printed}"
    );
    assert!(!printed.contains('\u{1b}'));

    let json =
        site.run(&["list", TOPIC, "--strategy", "top", "--limit", "1", "--json"]).await.stdout;
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["comments"][0]["likes"],
        299
    );
}

#[tokio::test]
async fn an_explanation_shows_the_decay_of_a_score() {
    let site = Site::start(SetUp::Embedded).await;
    site.edit("strategies/fading.toml", "score = 'likes'\nhalf_life = '10d'").await;
    site.publish([post("c").at(now() - 480 * HOUR), tally("c", 8, 0)]).await;
    let explained = site.explain("c", "", "fading").await;
    let decay = explained.decay.unwrap();
    assert_eq!((decay.undecayed_score, decay.half_life_hours), (8.0, 240.0));
    assert!((decay.age_hours - 480.0).abs() < 1.0 && (decay.multiplier - 0.25).abs() < 0.001);
    assert_eq!(explained.score, decay.undecayed_score * decay.multiplier);
    assert_eq!(site.explain("c", "", "top").await.decay, None);

    let printed = site.run(&["explain", TOPIC, "c", "--strategy=fading"]).await.stdout;
    assert!(printed.contains("undecayed_score  8\n"), "{printed}");
}
