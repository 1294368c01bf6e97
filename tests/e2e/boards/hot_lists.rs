mod bans;

use super::*;

on_both!(
    views_count_once_a_session_and_dwell_within_its_bounds,
    the_built_in_lists_decay_from_publication,
    a_period_or_window_counts_only_its_own_events,
    a_topic_follows_its_channel_title_signals_and_deletion,
    an_undescribed_topic_dates_from_its_first_view_whenever_that_arrives,
    many_visitors_are_counted_within_one_percent,
);

fn board(name: &str, settings: &str) -> String {
    format!("[boards.{name}]\nof = 'topics'\n{settings}\n")
}

async fn views_count_once_a_session_and_dwell_within_its_bounds(site: Site) {
    let boards = ["views", "visitors", "dwell_seconds"]
        .map(|factor| board(factor, &format!("score = '{factor}'")));
    site.set_boards(&format!(
        "{}[fair_play]\nnetwork_views_per_minute = 3\nallowed_networks = ['office']",
        boards.concat()
    ))
    .await;
    let retried = view("", "", 6.0);
    site.publish([
        view("ann", "s1", 20.0),
        view("ann", "s1", 900.0),
        view("ann", "s2", 14.9),
        view("", "s3", 5.0),
        view("bo", "s4", 4.9),
        retried.clone(),
    ])
    .await;
    site.publish([retried]).await;
    let burst = |topic: &'static str, network: &'static str| {
        (0..9).map(move |n| {
            view(&format!("u{n}"), "", 9.0).in_topic(topic).via("", network).at(600 + n)
        })
    };
    site.publish(burst("bots", "cloud").chain(burst("staff", "office"))).await;
    site.server.shows("views", &[("staff", 9.0), ("bots", 3.0), (TOPIC, 3.0)]).await;
    site.server.shows("visitors", &[("staff", 9.0), ("bots", 3.0), (TOPIC, 2.0)]).await;
    site.server.shows("dwell_seconds", &[(TOPIC, 160.0), ("bots", 0.0), ("staff", 0.0)]).await;
}

async fn the_built_in_lists_decay_from_publication(site: Site) {
    site.publish([
        titled(TOPIC, "Noodles").at(now() - 24 * HOUR),
        view("ann", "s1", 100.0),
        view("ann", "s2", 200.0).at(now() - 13 * HOUR),
        like("", "bo"),
        tally("", 2, 0),
    ])
    .await;
    site.publish(
        ["1", "2"].map(|source| award("bo", "collect", |award| award.source_id = source.into())),
    )
    .await;
    for (name, expected) in
        [("trending", (2.0 + 1.4 + 0.3) / 2.0), ("cooling", (2.0 + 15.0 + 10.0) * (-2.4_f64).exp())]
    {
        eventually(name, async || {
            site.server
                .board(name)
                .await
                .first()
                .is_some_and(|(_, score)| (score / expected - 1.0).abs() < 0.005)
        })
        .await;
    }
    assert_eq!(site.server.entries(list("trending")).await.unwrap().entries[0].title, "Noodles");
}

async fn a_period_or_window_counts_only_its_own_events(site: Site) {
    let score = "score = 'views + 10 * visitors + 100 * comments + 1000 * (likes - dislikes)'";
    let boards =
        ["hour", "day", "month"].map(|unit| board(unit, &format!("period = '{unit}'\n{score}")));
    site.set_boards(&format!(
        "time_zone = 'America/New_York'\n{}{}",
        boards.concat(),
        board("rising", &format!("window = '24h'\n{score}"))
    ))
    .await;
    // The clocks went forward that night, so the day ends at 04:00 UTC and not 05:00.
    let (late, next_day) = (time("2026-03-09T03:59Z"), time("2026-03-09T04:00Z"));
    site.publish([
        view("ann", "", 9.0).at(late),
        like("", "ann").at(late),
        view("cy", "", 9.0).at(next_day),
        post("c").at(next_day),
    ])
    .await;
    site.publish([
        view("ann", "", 9.0).at(now() - 23 * HOUR),
        view("ann", "", 9.0),
        view("bo", "", 9.0).at(now() - 26 * HOUR),
        view("bo", "", 9.0).at(now() - 26 * HOUR).in_topic("stale"),
    ])
    .await;
    for (path, score) in [
        ("hour/2026-03-08T23", 1011.0),
        ("day/2026-03-08", 1011.0),
        ("day/2026-03-09", 111.0),
        ("month/2026-03", 1122.0),
        ("rising", 12.0),
    ] {
        site.server.shows(path, &[(TOPIC, score)]).await;
    }
    site.publish([vote("", "ann", -1).at(next_day), delete("c")]).await;
    site.server.shows("day/2026-03-08", &[(TOPIC, 11.0)]).await;
    site.server.shows("day/2026-03-09", &[(TOPIC, -989.0)]).await;
}

async fn a_topic_follows_its_channel_title_signals_and_deletion(site: Site) {
    site.set_boards(
        &(board(
            "day",
            "period = 'day'\nscore = 'views + topic.boost'\nonly_if = 'topic.boost > 0'",
        ) + &board("all", "score = 'views'")),
    )
    .await;
    site.publish([view("", "", 9.0).at(time("2026-03-03T10:00Z")), channel("news")]).await;
    site.server.shows("all//news", &[(TOPIC, 1.0)]).await;
    site.server.shows("day/2026-03-03", NOBODY).await;
    site.publish([topic_signal("boost", 5.0), channel("sport"), titled(TOPIC, "Renamed")]).await;
    site.server.shows("day/2026-03-03/sport", &[(TOPIC, 6.0)]).await;
    site.server.shows("all//news", NOBODY).await;
    eventually("the new title", async || {
        site.server.entries(list("all")).await.unwrap().entries[0].title == "Renamed"
    })
    .await;

    site.publish([delete("")]).await;
    for path in ["all", "all//sport", "day/2026-03-03"] {
        site.server.shows(path, NOBODY).await;
    }
}

async fn many_visitors_are_counted_within_one_percent(mut site: Site) {
    site.set_boards(
        &(board("all", "score = 'visitors'")
            + &board("rising", "window = '6h'\nscore = 'visitors'")),
    )
    .await;
    site.publish(
        (0..12_000).map(|n| view(&format!("u{}", n % 10_000), "", 9.0).at(now() - n % 3 * HOUR)),
    )
    .await;
    site.settle().await;
    let counted = site.server.board("all").await;
    assert!((9900.0..=10_100.0).contains(&counted[0].1), "{counted:?}");
    site.lose_indexes().await;
    site.server.shows("rising", &counted).await;
}

async fn an_undescribed_topic_dates_from_its_first_view_whenever_that_arrives(site: Site) {
    site.set_boards(&format!(
        "hidden_users = ['t']\n{}",
        board("day", "period = 'day'\nscore = 'views'\nhalf_life = '24h'")
    ))
    .await;
    for (at, score) in [("2026-03-05T00:00Z", 0.5), ("2026-03-03T00:00Z", 0.125)] {
        site.publish([view("", "", 9.0).at(time(at))]).await;
        site.server.shows("day/2026-03-05", &[(TOPIC, score)]).await;
    }
}
