//! What an event or an edit makes the boards read. These count rows, and never time.

use super::*;

on_both!(a_like_reads_none_of_its_users_other_actions, an_edit_scans_only_what_it_concerns,);

const REREAD: &str = "upthread_board_actions_reread_total";
const SCANNED: &str = "upthread_board_rows_scanned_total";

async fn a_like_reads_none_of_its_users_other_actions(site: Site) {
    site.set_boards(&format!(
        "{PLAIN}[rules.like_received]\npoints = 2\ndaily_cap = 200\n[fair_play]\nring = {{}}"
    ))
    .await;
    let noon = time("2026-03-03T12:00Z");
    site.publish([post("c").by("star").at(noon)]).await;
    site.settle_scans().await;
    let fan = |n: i64| like("c", &format!("fan {n}")).at(noon + n);
    site.publish((1..=1500).map(fan)).await;
    site.server.shows("all", &[("star", 200.0)]).await;
    site.settle().await;

    let before = site.server.metric(REREAD).await;
    site.publish([fan(2000)]).await;
    site.publish([fan(1700), fan(5), vote("c", "fan 900", 0).at(noon + 3000)]).await;
    site.publish([fan(24 * HOUR), win("star", "", 7.0).at(noon)]).await;
    site.server.shows("all", &[("star", 209.0)]).await;
    assert_eq!(site.server.metric(REREAD).await, before);

    // Another like is paid in this one's place, and only the week's actions can tell which.
    site.publish([vote("c", "fan 1", 0).at(noon + 3000)]).await;
    eventually("the week is read", async || site.server.metric(REREAD).await > before + 1500.0)
        .await;
    site.server.shows("all", &[("star", 209.0)]).await;
}

async fn an_edit_scans_only_what_it_concerns(site: Site) {
    const BOARDS: &str = "boards.all = { of = 'users' }
        boards.hot = { of = 'topics', score = 'comments' }
        rules.comment = { points = 3, daily_cap = 50 }
        fair_play = { quality = 'words.demote <= 0' }";
    site.set_boards(BOARDS).await;
    let old = (0..300)
        .map(|n| post(&format!("c{n}")).by("ann").saying(&format!("{n} old rutabaga")).at(n));
    site.publish(old.chain([post("new").by("bo").saying("A new rutabaga")])).await;
    site.settle_scans().await;
    site.server.shows("all", &[("ann", 50.0), ("bo", 3.0)]).await;

    let mut scanned = site.server.metric(SCANNED).await;
    let mut has_scanned = async |rows: f64| {
        site.settle_scans().await;
        let before = std::mem::replace(&mut scanned, site.server.metric(SCANNED).await);
        assert_eq!(scanned - before, rows);
    };
    site.edit("words/demote.txt", "rutabaga").await;
    has_scanned(1.0).await;
    site.server.shows("all", &[("ann", 50.0)]).await;

    for formula in ["likes", "2 * likes", "3 * likes"] {
        site.set_score("other", formula).await;
    }
    site.set_boards(&format!("hidden = ['cy']\n{BOARDS}")).await;
    has_scanned(0.0).await;

    let boards = BOARDS.replace("50", "60");
    site.set_boards(&boards).await;
    has_scanned(2.0).await;
    site.server.shows("all", &[("ann", 60.0)]).await;

    site.set_boards(&boards.replace("'comments'", "'2 * comments'")).await;
    has_scanned(1.0).await;
    site.server.shows("hot", &[(TOPIC, 602.0)]).await;
}
