//! A ledger explains a list's score, and each line's lost points.

use super::*;

on_both!(
    a_ledger_narrowed_to_a_list_adds_up_to_its_score,
    each_line_gives_the_true_cause_of_its_lost_points,
);

async fn a_ledger_narrowed_to_a_list_adds_up_to_its_score(site: Site) {
    let boards = |closing: &str| {
        format!(
            "time_zone = 'Asia/Tokyo'\n{PLAIN}[boards.daily]\nof = 'users'\nperiod = 'day'\n{closing}"
        )
    };
    site.set_boards(&boards("")).await;
    site.publish([
        channel("news"),
        win("ann", "1", 1.0).in_topic(TOPIC).at(time("2026-03-03T14:00Z")),
        win("ann", "2", 2.0).at(time("2026-03-03T16:00Z")),
        win("ann", "3", 4.0).at(time("2026-03-10T00:00Z")),
    ])
    .await;
    site.server.shows("all", &[("ann", 7.0)]).await;
    site.set_boards(&boards("close_after = '1h'")).await;
    site.publish([win("ann", "late", 8.0).at(time("2026-03-03T17:00Z"))]).await;
    site.server.shows("all", &[("ann", 15.0)]).await;

    let ledger = async |path: &str| {
        let v1::ListEntriesRequest { board, period, channel, .. } = list(path);
        let user_id = "ann".into();
        let request =
            v1::GetLedgerRequest { user_id, board, period, channel, ..Default::default() };
        site.ledgers().get_ledger(request).await.map(tonic::Response::into_inner)
    };
    for (path, expected) in [
        ("all", "2026-W11 pays 4 of 15, from [4.0, 11.0]"),
        ("all//news", "2026-W10 pays 1 of 1, from [1.0]"),
        ("daily/2026-03-04", "2026-W10 pays 10 of 2, from [], closed"),
        ("daily/2025-01-01", "2025-W01 pays 0 of 0, from [], closed"),
    ] {
        let v1::GetLedgerResponse { week, points, total, .. } = ledger(path).await.unwrap();
        let v1::LedgerTotal { score, weeks, closed, .. } = total.unwrap();
        let weeks = Vec::from_iter(weeks.iter().map(|week| week.points));
        let closed = if closed { ", closed" } else { "" };
        assert_eq!(format!("{week} pays {points} of {score}, from {weeks:?}{closed}"), expected);
    }
    let plain = ledger("").await.unwrap();
    assert_eq!((&*plain.time_zone, plain.total), ("Asia/Tokyo", None));
    assert_eq!(plain.closed_boards, ["daily"]);
    assert_eq!(ledger("/2026-03-04").await.unwrap_err().code(), tonic::Code::InvalidArgument);
}

async fn each_line_gives_the_true_cause_of_its_lost_points(site: Site) {
    site.set_boards(&format!(
        "{PLAIN}[rules]\ncomment.points = 1\nlike.points = 1\nlike_received.points = 1\n[fair_play]\nquality = '!is_duplicate'"
    ))
    .await;
    let events = [
        topic_author("ann").in_topic("hers"),
        post("spam").by("banned").saying("The same words"),
        post("b").by("bo"),
        post("gone").by("ann"),
        like("gone", "bo"),
        post("waits").by("ann").pending(),
        post("copy").by("ann").saying("A remark of some length"),
        post("own").by("ann").in_topic("hers"),
        like("b", "ann"),
        like("spam", "ann"),
        win("ann", "", 1.0),
        vote("b", "ann", 0),
        delete("gone"),
        award("ann", "win", |award| award.revoked = true).in_topic(""),
        standing("banned", Standing::Banned),
    ];
    site.publish([post("first").by("bo").saying("A remark of some length").at(0)]).await;
    site.publish((1..).zip(events).map(|(at, event)| event.at(at))).await;
    site.settle().await;
    assert_eq!(
        Vec::from_iter(site.ledger("ann").await.into_iter().map(|line| line.explanation)),
        [
            "The comment was deleted.",
            "The comment was deleted.",
            "The comment is awaiting moderation.",
            "The comment repeats an earlier one, and does not meet the bar for quality.",
            "Commenting at the top level of your own topic earns nothing.",
            "The like was taken back.",
            "The comment that was liked is not shown to readers.",
            "The award was revoked.",
        ]
    );
}
