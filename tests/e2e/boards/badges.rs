//! Badges and levels, and how the change feed announces them.

use serde_json::json;

use super::*;

on_both!(
    totals_counts_and_levels_come_and_go_with_their_points,
    an_edit_gives_and_takes_badges,
    an_edit_that_is_undone_or_delays_the_close_loses_no_place,
    a_place_follows_the_list_of_its_finished_period,
    a_mobs_ban_takes_a_place_away_without_waiting_for_a_routine_look,
    a_closed_period_keeps_its_places_until_it_is_recomputed,
    no_place_is_given_while_the_boards_are_behind,
    badges_move_with_an_export_and_go_with_an_erasure,
);

const THRESHOLDS: &str = "
[rules.like_received]
points = 2
daily_cap = 2
[badges.ten]
title = 'Ten points'
description = 'Earned ten'
points = 10
[badges.liked]
action = 'like_received'
count = 3
[levels]
Novice = 2
Master = 20
";

const SEASON: &str = "
[seasons]
spring = { from = 2024-03-01, to = 2024-05-31 }
forever = { from = 2024-01-01, to = 2200-01-01 }
[boards.cup]
of = 'users'
period = 'season'
";

const PODIUM: &str = "[badges.podium]\nboard = 'cup'\ntop = 2\n";

fn in_spring(event: v1::Event) -> v1::Event {
    event.at(time("2024-04-01T00:00Z"))
}

impl Site {
    /// Waits until they hold these, each as its name and then its places.
    async fn holds(&self, user: &str, expected: &[&str]) {
        eventually(&format!("{user} holds {expected:?}"), async || {
            let show = |badge: v1::Badge| {
                let places =
                    badge.places.iter().map(|place| format!(" {}#{}", place.period, place.rank));
                badge.name.clone() + &String::from_iter(places)
            };
            Vec::from_iter(self.account(user).await.badges.into_iter().map(show)) == expected
        })
        .await;
    }

    /// What the feed says of badges after the cursor, sorted. It moves the cursor on.
    async fn announced(&self, cursor: &mut String) -> Vec<String> {
        let mut feed =
            v1::export_service_client::ExportServiceClient::new(self.server.channel.clone());
        let request = v1::ListChangesRequest { cursor: cursor.clone(), decisions_only: false };
        let page = feed.list_changes(request).await.unwrap().into_inner();
        *cursor = page.cursor;
        let mut all = Vec::from_iter(page.events.into_iter().filter_map(|event| {
            let Some(v1::event::Kind::Badge(one)) = event.kind else { return None };
            let state = if one.lost {
                "lost".into()
            } else {
                format!("{} {}", one.title, one.rank + one.level)
            };
            Some(format!(
                "{} {}: {state}{}",
                one.user_id,
                one.name,
                if one.unlisted { " unlisted" } else { "" }
            ))
        }));
        all.sort();
        all
    }
}

async fn totals_counts_and_levels_come_and_go_with_their_points(site: Site) {
    site.set_boards(&format!("{PLAIN}{THRESHOLDS}")).await;
    let (cursor, mob) = (&mut String::new(), ["m1", "m2", "m3"]);
    site.publish([post("c").by("ann").at(60), win("ann", "a", 8.0), win("bo", "a", 1.0)]).await;
    // Only the first like is paid, and all three count.
    site.publish(mob.map(|user| like("c", user).at(90))).await;
    site.holds("ann", &["ten", "liked"]).await;
    let expected = ["ann level: Novice 1", "ann liked: liked 0", "ann ten: Ten points 0"];
    assert_eq!(site.announced(cursor).await, expected);
    let account = site.account("ann").await;
    assert_eq!((account.level.unwrap().number, account.next_level.unwrap().points), (1, 20.0));
    assert_eq!(account.badges[0].description, "Earned ten");

    site.server.shows("all", &[("ann", 10.0), ("bo", 1.0)]).await;
    let plain = site.server.entries(list("all")).await.unwrap().entries;
    assert!(plain[0].badges.is_empty() && plain[0].level.is_none());
    let printed = site.run(&["board", "all", "--badges"]).await.stdout;
    assert!(printed.ends_with("ann  [Novice] [Ten points] [liked]\n2.   1  bo\n"), "{printed}");
    let printed = site.run(&["account", "ann"]).await.stdout;
    assert!(
        printed
            .ends_with("Level 1: Novice\nNext level: Master, at 20\nBadges: Ten points, liked\n")
    );

    site.publish(mob.map(|user| standing(user, Standing::Banned))).await;
    site.holds("ann", &[]).await;
    assert_eq!(site.announced(cursor).await, ["ann liked: lost", "ann ten: lost"]);

    // A banned user sees no sign of it, and the feed warns against telling others.
    site.publish([standing("ann", Standing::Banned), win("ann", "b", 12.0)]).await;
    site.holds("ann", &["ten"]).await;
    let expected = ["ann level: Master 2 unlisted", "ann ten: Ten points 0 unlisted"];
    assert_eq!(site.announced(cursor).await, expected);
    assert_eq!(site.account("ann").await.badges[0].time, account.badges[0].time);
    let decisions = site.call("ExportService/ListChanges", json!({"decisionsOnly": true})).await;
    assert!(!decisions.to_string().contains("badge"));
}

async fn an_edit_gives_and_takes_badges(site: Site) {
    site.set_boards(PLAIN).await;
    let cursor = &mut String::new();
    site.publish([win("ann", "a", 30.0), win("bo", "a", 15.0)]).await;
    site.server.shows("all", &[("ann", 30.0), ("bo", 15.0)]).await;
    site.set_boards(&format!(
        "{PLAIN}[badges]\nrich.points = 10\nonce = {{ action = 'win', count = 1 }}"
    ))
    .await;
    for user in ["ann", "bo"] {
        site.holds(user, &["rich", "once"]).await;
    }
    assert_eq!(site.announced(cursor).await.len(), 4);

    site.set_boards(&format!("{PLAIN}[badges]\nrich.points = 20")).await;
    site.holds("bo", &[]).await;
    site.settle().await;
    assert_eq!(site.announced(cursor).await, ["ann once: lost", "bo once: lost", "bo rich: lost"]);
    site.holds("ann", &["rich"]).await;
}

async fn a_place_follows_the_list_of_its_finished_period(site: Site) {
    let _other = site.process("boards").await;
    let (cursor, boards) = (&mut String::new(), format!("hidden = ['staff']\n{PLAIN}{SEASON}"));
    site.set_boards(&boards).await;
    let wins = [("staff", 9.0), ("ann", 8.0), ("bo", 7.0), ("cy", 6.0), ("debtor", -1.0)];
    site.publish(wins.map(|(user, points)| in_spring(win(user, "a", points)))).await;
    site.settle().await;
    site.set_boards(&format!("{boards}{PODIUM}")).await;
    site.holds("ann", &["podium spring#1"]).await;
    assert_eq!(site.announced(cursor).await, ["ann podium: podium 1", "bo podium: podium 2"]);
    let earned = site.account("ann").await.badges[0].time.unwrap();
    assert_eq!(earned.seconds, time("2024-06-01T00:00Z"));

    site.publish([in_spring(win("cy", "late", 5.0))]).await;
    site.holds("cy", &["podium spring#1"]).await;
    let expected = ["ann podium: podium 2", "bo podium: lost", "cy podium: podium 1"];
    assert_eq!(site.announced(cursor).await, expected);

    // The banned still see their own places, and the debtor gets none for coming second.
    site.publish(["ann", "cy"].map(|user| standing(user, Standing::Banned))).await;
    site.holds("bo", &["podium spring#1"]).await;
    site.holds("cy", &["podium spring#1"]).await;
    assert_eq!(site.announced(cursor).await, ["bo podium: podium 1"]);

    site.set_boards(&boards).await;
    none_is_held(&site).await;
    let expected = ["ann podium: lost unlisted", "bo podium: lost", "cy podium: lost unlisted"];
    assert_eq!(site.announced(cursor).await, expected);
}

async fn an_edit_that_is_undone_or_delays_the_close_loses_no_place(site: Site) {
    let boards = format!("{PLAIN}[boards.daily]\nof = 'users'\nperiod = 'day'\n");
    let badge = "[badges.first]\nboard = 'daily'\n";
    let at = now() - 72 * HOUR;
    let day = jiff::Timestamp::from_second(at).unwrap().strftime("%F").to_string();
    let place = format!("first {day}#1");
    site.set_boards(&boards).await;
    site.publish([win("ann", "", 1.0).at(at)]).await;
    site.set_boards(&format!("{boards}{badge}since = {day}")).await;
    site.holds("ann", &[&place]).await;

    site.set_boards(&boards).await;
    none_is_held(&site).await;
    site.set_boards(&format!("{boards}{badge}")).await;
    site.holds("ann", &[&place]).await;

    site.set_boards(&format!("{boards}close_after = '30d'\n{badge}top = 2")).await;
    site.publish([win("bo", "", 0.5).at(at)]).await;
    site.holds("bo", &[&format!("first {day}#2")]).await;
    site.holds("ann", &[&place]).await;
}

/// An account stops showing a removed badge at once, but its rows follow later.
async fn none_is_held(site: &Site) {
    let held = "SELECT badge FROM badges WHERE rank > 0";
    eventually("no badge is held", async || site.sql(held).await.is_empty()).await;
}

/// As after some days: the next routine look is far off, and a doubt brings it forward.
async fn age_periods(site: &Site) {
    let aged = "UPDATE badge_periods SET first_at = 1, soonest_at = 0, due_at = 9000000000000000000, doubted = 0, claim = 0";
    site.sql(aged).await;
}

async fn a_mobs_ban_takes_a_place_away_without_waiting_for_a_routine_look(site: Site) {
    let champion = "[rules.like_received]\npoints = 2\n[badges.champion]\nboard = 'cup'";
    site.set_boards(&format!("{PLAIN}{SEASON}{champion}")).await;
    let events = [post("c").by("cheat"), like("c", "m1"), like("c", "m2"), win("ann", "a", 3.0)];
    site.publish(events.map(in_spring)).await;
    site.holds("cheat", &["champion spring#1"]).await;

    age_periods(&site).await;
    site.publish([standing("m1", Standing::Banned)]).await;
    site.holds("ann", &["champion spring#1"]).await;
    site.holds("cheat", &[]).await;

    for (to, held) in [(Standing::Banned, &["champion spring#1"][..]), (Standing::Active, &[])] {
        age_periods(&site).await;
        site.publish([standing("ann", to)]).await;
        site.holds("cheat", held).await;
    }
}

async fn a_closed_period_keeps_its_places_until_it_is_recomputed(site: Site) {
    site.set_boards(&format!("{PLAIN}{SEASON}")).await;
    site.publish([in_spring(win("ann", "a", 5.0))]).await;
    site.server.shows("cup/spring", &[("ann", 5.0)]).await;
    site.set_boards(&format!("{PLAIN}{SEASON}close_after = '1h'\n{PODIUM}")).await;
    site.publish([in_spring(win("bo", "a", 9.0))]).await;
    site.settle().await;
    site.holds("ann", &["podium spring#1"]).await;

    age_periods(&site).await;
    let request = json!({"board": "cup", "period": "spring", "reason": "Bo's came late"});
    site.call("BoardAdminService/RecomputePeriod", request).await;
    site.holds("ann", &["podium spring#2"]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL, Redis and libfaketime; use tests/run"]
async fn places_that_a_promotion_lost_are_given_again() {
    let (mut site, clock) = (Site::start(SetUp::Production).await, Clock::new());
    site.set_boards(&format!("{PLAIN}{SEASON}{PODIUM}")).await;
    site.server.kill().await;
    site.server = site.process_by(&clock).await;
    site.publish([in_spring(win("ann", "a", 5.0))]).await;
    site.holds("ann", &["podium spring#1"]).await;

    site.sql("DELETE FROM badge_periods").await;
    site.sql("DELETE FROM badges").await;
    clock.set_ahead(600);
    site.holds("ann", &["podium spring#1"]).await;
}

async fn no_place_is_given_while_the_boards_are_behind(mut site: Site) {
    let boards = format!("{PLAIN}[boards.daily]\nof = 'users'\nperiod = 'day'\n");
    site.set_boards(&boards).await;
    let days_ago = |days: i64| now() - days * 86_400;
    let wins = [("a", 2), ("b", 3), ("c", 9)]
        .map(|(source, days)| win("early", source, 5.0).at(days_ago(days)));
    site.publish(wins).await;
    site.settle().await;

    // The rival's events wait for a process that keeps boards, and it starts with the badge in force.
    let writer = site.process("rescore").await;
    let since = jiff::Timestamp::from_second(days_ago(4)).unwrap().strftime("%F");
    site.server.kill().await;
    site.save("boards.toml", &format!("{boards}[badges.won]\nboard = 'daily'\nsince = {since}"));
    let crowd = (0..3000).map(|n| win(&format!("u{n}"), "a", 1.0).at(days_ago(2)));
    writer.publish(crowd).await;
    writer.publish([win("rival", "a", 6.0).at(days_ago(2))]).await;
    site.restart().await;
    eventually("both have a place", async || {
        !site.account("rival").await.badges.is_empty()
            && !site.account("early").await.badges.is_empty()
    })
    .await;
    // A place that was given and taken back would have left a row.
    assert_eq!(site.sql("SELECT user_id FROM badges ORDER BY period").await, ["early", "rival"]);
}

async fn badges_move_with_an_export_and_go_with_an_erasure(old: Site) {
    let boards = format!("{PLAIN}{THRESHOLDS}{SEASON}{PODIUM}");
    old.set_boards(&boards).await;
    old.publish(
        [("leaver", 12.0), ("bo", 3.0)].map(|(user, points)| in_spring(win(user, "a", points))),
    )
    .await;
    old.holds("leaver", &["ten", "podium spring#1"]).await;
    let (export, account) = (old.export(&[]).await, old.account("leaver").await);
    assert!(old.export(&["--user", "leaver"]).await.contains("\"badge\":\"podium\""));
    let feed = old.call("ExportService/ListChanges", json!({})).await;

    // Another server takes the feed as it is, and gives none of its badges.
    let new = Site::start(SetUp::Embedded).await;
    let badges =
        feed["events"].as_array().unwrap().iter().filter(|event| event.get("badge").is_some());
    let badges = Vec::from_iter(badges.map(|event| event.to_string()));
    assert_eq!(badges.len(), 5);
    new.import_text(&badges.join("\n"), &[]).await;
    assert_eq!(new.sql("SELECT badge FROM badges").await, [""; 0]);

    new.set_boards(&boards).await;
    new.publish([post("own")]).await;
    new.import_text(&export, &[]).await;
    eventually("the same account", async || new.account("leaver").await == account).await;

    old.publish([standing("leaver", Standing::Erased)]).await;
    assert!(!old.announced(&mut String::new()).await.concat().contains("leaver"));
    old.holds("bo", &["podium spring#1"]).await;
    old.settle().await;
    assert_eq!(old.sql("SELECT DISTINCT user_id FROM badges").await, ["bo"]);
    let log = old.sql("SELECT facts FROM change_log").await.concat();
    assert!(log.contains(r#"{"Badge":["bo""#) && !log.contains(r#"{"Badge":["leaver""#));
}
