//! Rules, caps, periods, and what moderators do to them.

use super::*;

on_both!(
    the_ledger_says_what_each_action_earned_and_why,
    editing_a_rule_recomputes_open_periods_and_a_closed_one_only_on_request,
    an_adjustment_counts_once_and_is_audited,
    seasons_newcomers_and_a_half_life_each_rank_their_own_way,
    a_viral_comments_likes_are_all_counted_and_all_taken_back,
);

const RULES: &str = "[rules.comment]\npoints = 'length'\n[rules.comment_received]\npoints = 1\n[rules.like_received]\npoints = 2\ndaily_cap = 5\n";

async fn the_ledger_says_what_each_action_earned_and_why(site: Site) {
    site.set_boards(&format!("{PLAIN}{RULES}")).await;
    let events = [
        topic_author("host"),
        post("a").by("ann").saying("Hello"),
        like("a", "ann"),
        like("a", "u1"),
        like("a", "u2"),
        vote("a", "u2", 0),
        like("a", "u3"),
        like("a", "u4"),
        like("a", "u5"),
        reply("own", "a").by("ann").saying("Me"),
        reply("r", "a").by("bo").saying("Hey"),
    ];
    site.publish(
        (1..)
            .zip(events)
            .map(|(n, event)| event.at(time("2026-03-03T10:00Z") + n))
            .collect::<Vec<_>>()
            .into_iter()
            .rev(),
    )
    .await;
    site.server.shows("all", &[("ann", 11.0), ("bo", 3.0), ("host", 1.0)]).await;
    assert_eq!(
        site.lines("ann").await,
        [
            "comment 5",
            "like_received 2",
            "like_received 0 Undone",
            "like_received 2",
            "like_received 1 DailyCap",
            "like_received 0 DailyCap",
            "comment 0 Own",
            "comment_received 1",
        ]
    );

    site.publish([delete("a")]).await;
    site.server.shows("all", &[("bo", 3.0)]).await;
    site.publish([status("a", v1::Status::Visible), channel("news")]).await;
    site.server.shows("all//news", &[("ann", 11.0), ("bo", 3.0), ("host", 1.0)]).await;
    site.publish([post("b").by("ann"), like("b", "u1"), vote("b", "u1", 0)]).await;
    site.settle().await;
    site.publish([standing("ann", Standing::Erased)]).await;
    site.server.shows("all", &[("bo", 3.0)]).await;
    eventually("an empty ledger", async || site.ledger("ann").await.is_empty()).await;
}

async fn editing_a_rule_recomputes_open_periods_and_a_closed_one_only_on_request(site: Site) {
    let boards = |closing: &str, points: &str| {
        format!(
            "{}[boards.daily]\nof = 'users'\nperiod = 'day'\n{closing}",
            PLAIN.replace("signal.points", points)
        )
    };
    site.set_boards(&boards("", "1")).await;
    site.publish([
        win("ann", "", 0.0).at(time("2026-03-03T10:00Z")),
        win("ann", "2", 0.0).at(time("2026-03-04T10:00Z")),
    ])
    .await;
    site.server.shows("daily/2026-03-03", &[("ann", 1.0)]).await;

    site.set_boards(&boards("close_after = '24h'", "7")).await;
    site.server.shows("all", &[("ann", 14.0)]).await;
    site.publish([win("late", "", 0.0).at(time("2026-03-03T11:00Z"))]).await;
    site.server.shows("all", &[("ann", 14.0), ("late", 7.0)]).await;
    site.settle().await;
    assert_eq!(site.server.board("daily/2026-03-03").await, [("ann".into(), 1.0)]);
    assert!(
        site.server.entries(list("daily/2026-03-03")).await.unwrap().closed
            && !site.server.entries(list("daily")).await.unwrap().closed
    );

    let request = v1::RecomputePeriodRequest {
        board: "daily".into(),
        period: "2026-03-03".into(),
        reason: "New rule".into(),
    };
    assert!(site.board_admin().recompute_period(request).await.unwrap().into_inner().done);
    assert_eq!(
        site.server.board("daily/2026-03-03").await,
        [("ann".into(), 7.0), ("late".into(), 7.0)]
    );
    site.publish([win("later", "", 0.0).at(time("2026-03-03T12:00Z"))]).await;
    site.settle().await;
    assert_eq!(
        (
            site.server.board("daily/2026-03-03").await.len(),
            site.server.board("daily/2026-03-04").await
        ),
        (2, vec![("ann".into(), 1.0)])
    );
    assert_eq!(site.audit().await, ["(no key): Recomputed daily for 2026-03-03: New rule"]);
}

async fn an_adjustment_counts_once_and_is_audited(site: Site) {
    site.set_boards(PLAIN).await;
    site.publish([win("ann", "", 10.0)]).await;
    let adjustment = v1::AdjustPointsRequest {
        user_id: "ann".into(),
        points: -4.0,
        reason: "Spam".into(),
        request_id: "r1".into(),
        ..Default::default()
    };
    for _ in 0..2 {
        site.board_admin().adjust_points(adjustment.clone()).await.unwrap();
    }
    let time = Some(std::time::SystemTime::UNIX_EPOCH.into());
    for changed in [
        v1::AdjustPointsRequest { points: -40.0, ..adjustment.clone() },
        v1::AdjustPointsRequest { reason: "Abuse".into(), ..adjustment.clone() },
        v1::AdjustPointsRequest { channel: "news".into(), ..adjustment.clone() },
        v1::AdjustPointsRequest { time, ..adjustment.clone() },
    ] {
        let refusal = site.board_admin().adjust_points(changed).await.unwrap_err();
        assert_eq!(refusal.code(), tonic::Code::AlreadyExists);
    }
    for bad in [
        v1::AdjustPointsRequest { reason: " ".into(), ..adjustment.clone() },
        v1::AdjustPointsRequest { points: f64::NAN, ..adjustment },
    ] {
        assert_eq!(
            site.board_admin().adjust_points(bad).await.unwrap_err().code(),
            tonic::Code::InvalidArgument
        );
    }
    site.server.shows("all", &[("ann", 6.0)]).await;
    site.set_boards(&PLAIN.replace("signal.points", "20")).await;
    site.server.shows("all", &[("ann", 16.0)]).await;
    let line = site.ledger("ann").await.pop().unwrap();
    assert_eq!((&*line.action, line.points, &*line.explanation), ("adjustment", -4.0, "Spam"));
    assert_eq!(site.audit().await, ["(no key): Adjusted ann by -4: Spam"]);

    let late = v1::AdjustPointsRequest {
        user_id: "bo".into(),
        points: 1.0,
        reason: "Owed".into(),
        channel: "news".into(),
        time: Some(std::time::SystemTime::UNIX_EPOCH.into()),
        ..Default::default()
    };
    site.board_admin().adjust_points(late).await.unwrap();
    assert_eq!(
        site.audit().await[0],
        "(no key): Adjusted bo by +1, dated 1970-01-01, in news: Owed"
    );
}

async fn seasons_newcomers_and_a_half_life_each_rank_their_own_way(site: Site) {
    const DAY: i64 = 24 * HOUR;
    site.set_boards(&format!(
        "{PLAIN}[boards.new]\nof = 'users'\nnewcomer_days = 30\n[boards.fading]\nof = 'users'\nhalf_life = '10d'\n\
         [boards.cup]\nof = 'users'\nperiod = 'season'\n[seasons]\nspring = {{ from = 2020-03-01, to = '2020-05-31' }}"
    )).await;
    site.publish([
        win("veteran", "1", 100.0).at(now() - 50 * DAY),
        win("veteran", "2", 4.0).at(now() - 10 * DAY),
        win("lurker", "", 8.0),
        user("lurker", |_| ()).at(now() - 31 * DAY),
        win("fresh", "", 6.0),
        win("old", "in", 1.0).at(time("2020-05-31T23:59:59Z")),
        win("old", "out", 2.0).at(time("2020-06-01T00:00Z")),
    ])
    .await;
    site.server
        .shows("all", &[("veteran", 104.0), ("lurker", 8.0), ("fresh", 6.0), ("old", 3.0)])
        .await;
    site.server.shows("new", &[("fresh", 6.0)]).await;
    site.server.shows("cup/spring", &[("old", 1.0)]).await;
    let fading = site
        .server
        .board("fading")
        .await
        .into_iter()
        .map(|(user, score)| format!("{user} {score:.2}"));
    assert_eq!(Vec::from_iter(fading), ["lurker 8.00", "fresh 6.00", "veteran 5.12", "old 0.00"]);

    site.publish([user("fresh", |_| ()).at(now() - 30 * DAY + 2)]).await;
    site.server.shows("new", NOBODY).await;
}

async fn a_viral_comments_likes_are_all_counted_and_all_taken_back(site: Site) {
    site.set_boards(&format!("{PLAIN}[rules.like_received]\npoints = 1")).await;
    // All at one time, and before their comment.
    site.publish((0..6000).map(|n| like("a", &format!("u{n}")).at(1000))).await;
    site.settle().await;
    site.publish([post("a").by("ann")]).await;
    site.server.shows("all", &[("ann", 6000.0)]).await;
    site.publish([delete("a")]).await;
    site.server.shows("all", NOBODY).await;
}
