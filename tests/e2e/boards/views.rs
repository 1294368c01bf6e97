//! Which views count, and what is stored of them.

use super::*;

on_both!(
    a_user_counts_once_in_twelve_hours,
    scrolling_makes_a_short_visit_a_read,
    only_the_periods_that_boards_read_are_kept,
    a_view_leaves_a_large_sketch_as_it_is,
);

const HOT: &str = "boards.hot = { of = 'topics', score = 'views + 1000 * visitors' }\n";

async fn a_user_counts_once_in_twelve_hours(site: Site) {
    site.set_boards(HOT).await;
    let visit = |user, session: i64| view(user, &session.to_string(), 9.0).at(100 * HOUR + session);
    site.publish((0..40).map(|session| visit("ann", session))).await;
    site.server.shows("hot", &[(TOPIC, 1001.0)]).await;
    site.publish([visit("ann", 12 * HOUR - 1), visit("ann", 1 - 12 * HOUR), visit("bo", 50)]).await;
    site.server.shows("hot", &[(TOPIC, 2002.0)]).await;
    site.publish([visit("ann", 12 * HOUR), visit("ann", 60).in_topic("other")]).await;
    let both = [(TOPIC, 2003.0), ("other", 1001.0)];
    site.server.shows("hot", &both).await;

    site.publish([standing("ann", Standing::Banned)]).await;
    site.server.shows("hot", &[(TOPIC, 1001.0)]).await;
    site.publish([standing("ann", Standing::Active)]).await;
    site.server.shows("hot", &both).await;
}

async fn scrolling_makes_a_short_visit_a_read(site: Site) {
    site.set_boards("boards.hot = { of = 'topics', score = '1000 * views + dwell_seconds' }").await;
    let visit = |dwell_seconds, scroll_depth| {
        let view = v1::ViewEvent { dwell_seconds, scroll_depth, ..Default::default() };
        event(v1::event::Kind::View(view)).with_id(&fastrand::u64(..).to_string())
    };
    // Ignored, a view that is no read, and then three reads.
    site.publish([
        visit(2.0, 0.59),
        visit(9.0, 0.59),
        visit(2.0, 0.6),
        visit(8.0, 1.0),
        visit(20.0, 0.0),
    ])
    .await;
    site.server.shows("hot", &[(TOPIC, 4010.0)]).await;
    for depth in [60.0, -0.1, f64::NAN] {
        let answer = site.try_publish([visit(9.0, depth)]).await;
        assert!(format!("{answer:?}").contains("send 60% as 0.6"), "{answer:?}");
    }
}

async fn only_the_periods_that_boards_read_are_kept(mut site: Site) {
    site.set_boards(HOT).await;
    let (monday, day) = (time("2026-03-02T00:00Z"), 24 * HOUR);
    let visits = [("ann", 0), ("bo", 0), ("ann", 1), ("cy", 8), ("ann", 8), ("di", 9)];
    site.publish(visits.map(|(user, days)| view(user, "", 9.0).at(monday + days * day + HOUR)))
        .await;
    site.server.shows("hot", &[(TOPIC, 4006.0)]).await;
    let rows = async |site: &Site| {
        site.sql("SELECT unit || ' ' || period FROM activity ORDER BY unit, period").await
    };
    assert_eq!(
        rows(&site).await,
        ["all all", "day 2026-03-02", "day 2026-03-03", "day 2026-03-10", "day 2026-03-11"]
    );

    // The first week's views expire.
    site.server.kill().await;
    site.sql(&format!(
        "UPDATE views SET received_at = 1 WHERE at < {}",
        (monday + 7 * day) * 1_000_000_000
    ))
    .await;
    site.restart().await;
    let retired = ["all all", "day ", "day 2026-03-10", "day 2026-03-11"];
    eventually("the days are retired", async || rows(&site).await == retired).await;

    site.publish([standing("ann", Standing::Banned), standing("di", Standing::Banned)]).await;
    site.server.shows("hot", &[(TOPIC, 3004.0)]).await;

    let added = ["hour", "week", "month"]
        .map(|unit| HOT.replace("hot = {", &format!("{unit} = {{ period = '{unit}',")));
    site.set_boards(&(added.concat() + HOT)).await;
    for list in ["hour/2026-03-10T01", "week/2026-W11", "month/2026-03"] {
        site.server.shows(list, &[(TOPIC, 1001.0)]).await;
    }
    site.publish([standing("di", Standing::Active)]).await;
    site.server.shows("week/2026-W11", &[(TOPIC, 2002.0)]).await;
}

async fn a_view_leaves_a_large_sketch_as_it_is(site: Site) {
    site.set_boards("boards.hot = { of = 'topics', score = 'visitors' }").await;
    let visit = |n: u32| view("", &n.to_string(), 9.0);
    let sizes = async || {
        site.settle().await;
        let sql = "SELECT length(sketch) || ' ' || length(recent) FROM activity WHERE unit = 'all'";
        site.sql(sql).await.concat()
    };
    site.publish((0..1000).map(visit)).await;
    assert_eq!(sizes().await, "8000 0");
    site.publish((990..1020).map(visit)).await;
    assert_eq!(sizes().await, "8000 160");
    site.server.shows("hot", &[(TOPIC, 1020.0)]).await;
    site.publish((1020..1200).map(visit)).await;
    assert_eq!(sizes().await, "65536 0");
    site.publish((1200..1260).map(visit)).await;
    assert!(!sizes().await.ends_with(" 0"));
    assert!((site.server.board("hot").await[0].1 - 1260.0).abs() < 20.0);
}
