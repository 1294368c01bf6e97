//! Mistakes that other leaderboards have made.

use tonic::Code;

use super::*;

on_both!(
    a_draft_fades_from_when_it_was_published,
    a_tie_goes_to_whoever_got_there_first,
    around_a_member_stays_full_at_either_end,
    weeks_are_iso_weeks_and_months_follow_the_time_zone,
    whoever_is_hidden_or_banned_leaves_lists_and_ranks_alike,
    a_retried_award_counts_once,
    an_unknown_board_or_a_malformed_period_names_the_valid_ones,
);

async fn a_tie_goes_to_whoever_got_there_first(site: Site) {
    site.set_boards(PLAIN).await;
    site.publish([
        win("z", "1", 100.0).at(200),
        win("a", "1", 100.0).at(100),
        win("b", "1", 60.0).at(50),
        win("b", "2", 40.0).at(300),
        win("y", "1", 100.0).at(10),
    ])
    .await;
    site.server.shows("all", &[("y", 100.0), ("a", 100.0), ("z", 100.0), ("b", 100.0)]).await;
}

async fn around_a_member_stays_full_at_either_end(site: Site) {
    site.set_boards(PLAIN).await;
    site.publish((1..=10).map(|n| win(&format!("u{n}"), "", f64::from(100 - n)))).await;
    eventually("ten members", async || site.server.board("all").await.len() == 10).await;
    for (member, size, ranks) in [
        ("u2", 4, 1..=4),
        ("u5", 3, 4..=6),
        ("u10", 4, 7..=10),
        ("u7", 1, 7..=7),
        ("u9", 50, 1..=10),
    ] {
        let page = site
            .server
            .entries(v1::ListEntriesRequest {
                around_id: member.into(),
                page_size: size,
                ..list("all")
            })
            .await
            .unwrap();
        assert!(
            members(&page)
                .into_iter()
                .map(|(rank, id)| (rank, id.to_owned()))
                .eq(ranks.map(|rank| (rank, format!("u{rank}")))),
            "{page:?}"
        );
    }
    let unranked = site
        .server
        .entries(v1::ListEntriesRequest { around_id: "nobody".into(), ..list("all") })
        .await;
    assert_eq!(unranked.unwrap_err().code(), Code::NotFound);
}

async fn weeks_are_iso_weeks_and_months_follow_the_time_zone(site: Site) {
    site.set_boards(&format!("time_zone = 'Europe/Moscow'\n{PLAIN}[boards.weekly]\nof = 'users'\nperiod = 'week'\n[boards.monthly]\nof = 'users'\nperiod = 'month'")).await;
    // An event can't be dated ahead, so 2020's week 53 stands in for 2026's, which a unit test has.
    let times =
        ["2024-12-30T12:00Z", "2021-01-01T12:00Z", "2026-02-28T20:59:59Z", "2026-02-28T21:00:00Z"];
    site.publish(
        ["a", "b", "c", "d"].iter().zip(times).map(|(user, at)| win(user, "", 1.0).at(time(at))),
    )
    .await;
    for (path, user) in [
        ("weekly/2025-W01", "a"),
        ("weekly/2020-W53", "b"),
        ("monthly/2026-02", "c"),
        ("monthly/2026-03", "d"),
    ] {
        site.server.shows(path, &[(user, 1.0)]).await;
    }
    assert_eq!(site.server.entries(list("weekly/2026-W53")).await.unwrap().period, "2026-W53");
}

async fn whoever_is_hidden_or_banned_leaves_lists_and_ranks_alike(site: Site) {
    site.set_boards(PLAIN).await;
    site.publish([
        win("a", "", 3.0),
        win("b", "", 2.0),
        win("c", "", 1.0),
        user("b", |user| user.name = Some("Bo".into())),
    ])
    .await;
    site.server.shows("all", &[("a", 3.0), ("b", 2.0), ("c", 1.0)]).await;
    let own = async |user: &str| {
        site.server
            .entries(v1::ListEntriesRequest { around_id: user.into(), page_size: 1, ..list("all") })
            .await
    };

    site.set_boards(&format!("hidden = ['a']\n{PLAIN}")).await;
    site.server.shows("all", &[("b", 2.0), ("c", 1.0)]).await;
    eventually("a name", async || own("b").await.unwrap().entries[0].title == "Bo").await;
    assert_eq!(
        (members(&own("b").await.unwrap()), own("a").await.unwrap_err().code()),
        (vec![(1, "b")], Code::NotFound)
    );

    site.publish([standing("b", Standing::Banned)]).await;
    site.server.shows("all", &[("c", 1.0)]).await;
    let page = own("c").await.unwrap();
    assert_eq!((members(&page), page.total_size), (vec![(1, "c")], 1));
    site.publish([standing("b", Standing::Active)]).await;
    site.server.shows("all", &[("b", 2.0), ("c", 1.0)]).await;
}

async fn a_retried_award_counts_once(site: Site) {
    site.set_boards(PLAIN).await;
    for _ in 0..3 {
        site.publish([win("a", "kata", 10.0), win("a", "kata", 10.0)]).await;
    }
    site.publish([win("b", "kata", 1.0)]).await;
    site.server.shows("all", &[("a", 10.0), ("b", 1.0)]).await;
}

async fn an_unknown_board_or_a_malformed_period_names_the_valid_ones(site: Site) {
    for (path, code, advice) in [
        ("trendy", Code::NotFound, "trending, cooling, daily, weekly, all-time, newcomers"),
        ("weekly/2025-W53", Code::InvalidArgument, "must name one week, such as \"20"),
        ("daily/2026-03", Code::InvalidArgument, "must name one day"),
        ("trending/2026-03", Code::InvalidArgument, "\"all\""),
    ] {
        let refusal = site.server.entries(list(path)).await.unwrap_err();
        assert!(refusal.code() == code && refusal.message().contains(advice), "{refusal}");
    }
    site.publish([
        post("a").by("ann").saying("Well said"),
        post("b").by("bo").saying("Not so sure"),
    ])
    .await;
    site.server.shows("all-time", &[("ann", 3.0), ("bo", 3.0)]).await;
    let page_token = site
        .server
        .entries(v1::ListEntriesRequest { page_size: 1, ..list("all-time") })
        .await
        .unwrap()
        .next_page_token;
    let foreign =
        site.server.entries(v1::ListEntriesRequest { page_token, ..list("newcomers") }).await;
    assert_eq!(foreign.unwrap_err().code(), Code::InvalidArgument);
    assert_eq!(
        site.run(&["board", "all-time"]).await.stdout,
        "all-time (all): 2 of 2\n1.  3  ann\n2.  3  bo\n"
    );
}

async fn a_draft_fades_from_when_it_was_published(site: Site) {
    let month_ago = now() - 30 * 24 * HOUR;
    site.publish([
        titled(TOPIC, "A draft").at(month_ago),
        status("", v1::Status::Pending).at(month_ago),
        status("", v1::Status::Visible),
        view("ann", "s", 10.0),
    ])
    .await;
    eventually("a score that has hardly faded", async || {
        site.server.board("trending").await.first().is_some_and(|(_, score)| *score > 2.39)
    })
    .await;
}
