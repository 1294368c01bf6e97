//! A ban or an erasure takes a user's views back.

use super::*;

on_both!(
    a_ban_takes_views_back_in_any_order_until_it_is_lifted,
    others_take_the_places_of_banned_views_in_a_session_or_a_burst,
    a_banned_crowd_leaves_an_estimate_of_visitors,
    a_ban_leaves_closed_periods_and_expired_views,
    views_that_race_with_a_ban_do_not_count,
    a_damaged_view_holds_up_no_other_and_is_taken_back_once_mended,
);

/// Its digits are the mean dwell, the visitors and the views.
const DIGITS: &str = "score = '10000 * dwell_seconds + 100 * visitors + views'";

async fn a_ban_takes_views_back_in_any_order_until_it_is_lifted(site: Site) {
    let periods = ["hour", "day", "week", "month", "all"];
    let boards = periods.map(|unit| board(unit, &format!("period = '{unit}'\n{DIGITS}")));
    site.set_boards(&boards.concat()).await;
    let at = time("2026-03-03T10:00Z");
    let shows = async |expected: &[(&str, f64)]| {
        for path in
            ["hour/2026-03-03T10", "day/2026-03-03", "week/2026-W10", "month/2026-03", "all"]
        {
            site.server.shows(path, expected).await;
        }
    };
    site.publish([standing("early", Standing::Banned)]).await;
    let views = [
        view("ann", "", 20.0),
        view("early", "", 100.0),
        view("late", "s", 40.0),
        view("late", "s", 60.0),
        view("late", "", 9.0).in_topic("pushed"),
    ];
    site.publish(views.map(|view| view.at(at))).await;
    shows(&[(TOPIC, 400_202.0), ("pushed", 101.0)]).await;
    site.publish([standing("late", Standing::Banned)]).await;
    shows(&[(TOPIC, 200_101.0)]).await;

    // What is taken back is what was added, whatever the policy says by then.
    site.publish(["early", "late"].map(|user| standing(user, Standing::Active))).await;
    shows(&[(TOPIC, 550_303.0), ("pushed", 101.0)]).await;
    site.set_boards(&format!("max_dwell = '30s'\n{}", boards.concat())).await;
    site.publish([standing("early", Standing::Banned), standing("late", Standing::Erased)]).await;
    shows(&[(TOPIC, 200_101.0)]).await;
}

async fn others_take_the_places_of_banned_views_in_a_session_or_a_burst(site: Site) {
    site.set_boards(&(board("all", DIGITS) + "[fair_play]\nnetwork_views_per_minute = 2")).await;
    let topics = ["banned", "erased"];
    for user in topics {
        let burst = [user, user, "a", "b", "c"].map(|user| view(user, "", 9.0).via("", "wifi"));
        let session = [user, user, "d", "d"].map(|user| view(user, "shared", 9.0));
        let views = (600..).zip(burst.into_iter().chain(session));
        site.publish(views.map(|(at, view)| view.at(at).in_topic(user))).await;
    }
    site.server.shows("all", &topics.map(|topic| (topic, 202.0))).await;
    site.publish([standing("banned", Standing::Banned), standing("erased", Standing::Erased)])
        .await;
    // `a` and `b` in the burst, and `d` in the session.
    site.server.shows("all", &topics.map(|topic| (topic, 303.0))).await;
}

async fn a_banned_crowd_leaves_an_estimate_of_visitors(site: Site) {
    site.set_boards(
        &(board("all", "score = 'visitors'")
            + &board("rising", "window = '6h'\nscore = 'visitors'")),
    )
    .await;
    let (bots, at) = (Vec::from_iter((0..100).map(|n| format!("bot{n}"))), now());
    let shows_about = async |expected: f64| {
        for path in ["all", "rising"] {
            eventually(&format!("{expected} on {path}"), async || {
                let board = site.server.board(path).await;
                board.first().is_some_and(|(_, score)| (score - expected).abs() <= 20.0)
            })
            .await;
        }
    };
    site.publish((0..1100).map(|n| view(&format!("u{n}"), "", 9.0).at(at))).await;
    site.publish(bots.iter().flat_map(|bot| [at, at - HOUR].map(|at| view(bot, "", 9.0).at(at))))
        .await;
    shows_about(1200.0).await;
    site.settle().await;
    let before = site.server.board("all").await;
    site.publish(bots.iter().map(|bot| standing(bot, Standing::Banned))).await;
    shows_about(1100.0).await;
    site.publish(bots.iter().map(|bot| standing(bot, Standing::Active))).await;
    site.server.shows("all", &before).await;
}

async fn a_ban_leaves_closed_periods_and_expired_views(site: Site) {
    let (day, all) = (board("day", "period = 'day'\nscore = 'views'"), board("all", DIGITS));
    site.set_boards(&format!("{all}{day}")).await;
    site.publish([view("bot", "", 9.0).at(time("2026-02-03T10:00Z"))]).await;
    site.server.shows("all", &[(TOPIC, 101.0)]).await;
    site.experiment_store().await.purge_old_views(std::time::Duration::ZERO, 10).await.unwrap();
    site.publish(["ann", "bot"].map(|user| view(user, "", 9.0).at(time("2026-03-03T10:00Z"))))
        .await;
    site.server.shows("day/2026-03-03", &[(TOPIC, 2.0)]).await;

    site.set_boards(&format!("{all}{day}close_after = '1h'")).await;
    site.publish([standing("bot", Standing::Banned)]).await;
    site.server.shows("all", &[(TOPIC, 202.0)]).await;
    site.settle().await;
    site.server.shows("day/2026-03-03", &[(TOPIC, 2.0)]).await;
}

async fn views_that_race_with_a_ban_do_not_count(site: Site) {
    site.set_boards(&board("all", DIGITS)).await;
    site.publish([view("ann", "", 9.0)]).await;
    for (n, sanction) in (0..8).zip([Standing::Banned, Standing::Erased].into_iter().cycle()) {
        let user = format!("u{n}");
        site.publish((0..600).map(|_| view(&user, "", 20.0))).await;
        tokio::time::sleep(std::time::Duration::from_millis(fastrand::u64(..200))).await;
        site.publish([standing(&user, sanction)]).await;
    }
    site.settle().await;
    site.server.shows("all", &[(TOPIC, 101.0)]).await;
}

async fn a_damaged_view_holds_up_no_other_and_is_taken_back_once_mended(site: Site) {
    site.set_boards(&board("all", "score = 'views'")).await;
    site.publish([
        view("bot", "", 9.0).with_id("bad"),
        view("bot", "", 9.0).at(1),
        view("ann", "", 9.0),
    ])
    .await;
    site.server.shows("all", &[(TOPIC, 3.0)]).await;
    site.sql("UPDATE views SET dwell_millis = -1 WHERE event_id = 'bad'").await;
    site.publish([standing("bot", Standing::Banned)]).await;
    site.server.shows("all", &[(TOPIC, 2.0)]).await;
    site.sql("UPDATE views SET dwell_millis = 9000 WHERE event_id = 'bad'").await;
    site.server.shows("all", &[(TOPIC, 1.0)]).await;
}
