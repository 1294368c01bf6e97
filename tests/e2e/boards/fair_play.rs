use tonic::Code;
use v1::review_request::Decision;

use super::*;

on_both!(
    poor_comments_and_excluded_channels_earn_nothing_unless_an_appeal_is_accepted,
    a_shared_device_and_a_burst_are_held_for_review,
    an_appeal_is_private_and_an_edit_does_not_share_a_device,
    a_ring_of_cheats_falls_out_of_the_top_ten_and_honest_users_keep_their_points,
);

async fn set_fair_play(site: &Site, settings: &str) {
    site.set_boards(&format!("{PLAIN}[rules.comment]\npoints = 3\n[rules.like_received]\npoints = 2\n[fair_play]\n{settings}")).await;
}

async fn queue(site: &Site) -> Vec<v1::LedgerLine> {
    let (mut request, mut all) =
        (v1::ListReviewsRequest { page_size: 2, ..Default::default() }, Vec::new());
    loop {
        let page = site.board_admin().list_reviews(request.clone()).await.unwrap().into_inner();
        all.extend(page.actions);
        if page.next_page_token.is_empty() {
            return all;
        }
        request.page_token = page.next_page_token;
    }
}

async fn decide(site: &Site, line: &v1::LedgerLine, decision: Decision) {
    let request = v1::ReviewRequest {
        action_ids: vec![line.action_id.clone()],
        decision: decision.into(),
        reason: "Looked at it.".into(),
        ..Default::default()
    };
    site.board_admin().review(request).await.unwrap();
}

async fn appeal(site: &Site, user: &str, line: &v1::LedgerLine) -> Result<(), Code> {
    let request = v1::AppealRequest {
        user_id: user.into(),
        action_id: line.action_id.clone(),
        text: "It was meant well".into(),
    };
    site.ledgers().appeal(request).await.map(drop).map_err(|status| status.code())
}

async fn poor_comments_and_excluded_channels_earn_nothing_unless_an_appeal_is_accepted(site: Site) {
    set_fair_play(&site, "quality = 'length >= 5 && !is_duplicate'\nexcluded_channels = ['chat']\nabnormal_daily_points = 50").await;
    let comments = [
        post("good").saying("A fine point"),
        post("short").saying("+1"),
        post("copy").saying("a fine point"),
        post("c").saying("Off topic").in_topic("lounge"),
    ];
    site.publish(
        (1..)
            .zip(comments)
            .map(|(at, comment)| comment.by("ann").at(at))
            .chain([channel("chat").in_topic("lounge"), win("bot", "", 51.0)]),
    )
    .await;
    site.server.shows("all", &[("bot", 51.0), ("ann", 3.0)]).await;
    assert_eq!(
        site.lines("ann").await,
        ["comment 3", "comment 0 LowQuality", "comment 0 LowQuality", "comment 0 ExcludedChannel"]
    );
    assert_eq!(site.server.metric("upthread_abnormal_days_total").await, 1.0);

    let lines = site.ledger("ann").await;
    for (user, line) in [("ann", 0), ("bo", 1), ("ann", 3)] {
        assert_eq!(appeal(&site, user, &lines[line]).await, Err(Code::FailedPrecondition));
    }
    assert_eq!(
        [appeal(&site, "ann", &lines[1]).await, appeal(&site, "ann", &lines[2]).await],
        [Ok(()), Ok(())]
    );
    assert_eq!(
        Vec::from_iter(queue(&site).await.iter().map(|line| (&*line.comment_id, &*line.appeal))),
        [("short", "It was meant well"), ("copy", "It was meant well")]
    );
    decide(&site, &lines[1], Decision::Accept).await;
    decide(&site, &lines[2], Decision::Deny).await;
    site.server.shows("all", &[("bot", 51.0), ("ann", 6.0)]).await;
    assert_eq!(
        site.lines("ann").await[1..3],
        ["comment 3 LowQuality Accepted", "comment 0 LowQuality Denied"]
    );
    assert_eq!(
        (appeal(&site, "ann", &lines[2]).await, queue(&site).await),
        (Err(Code::FailedPrecondition), vec![])
    );
}

async fn a_shared_device_and_a_burst_are_held_for_review(site: Site) {
    const LIMITS: &str = "accounts_per_device = 3\nnetwork_actions_per_minute = 4\n";
    set_fair_play(&site, LIMITS).await;
    let on_phone = |n: i64| like("a", &format!("p{n}")).via("phone", "").at(n);
    let on_wifi = |n: i64| like("b", &format!("w{n}")).via("", "wifi").at(600 + 12 * n);
    site.publish(
        [post("a").by("ann").at(0), post("b").by("bo").at(0)]
            .into_iter()
            .chain((1..=3).map(on_phone))
            .chain([0, 1, 2, 3, 5].map(on_wifi)),
    )
    .await;
    site.server.shows("all", &[("bo", 13.0), ("ann", 9.0)]).await;

    site.publish([on_phone(4), on_wifi(4)]).await;
    site.server.shows("all", &[("bo", 5.0), ("ann", 3.0)]).await;
    assert_eq!(site.lines("ann").await[1..], ["like_received 0 SharedDevice"; 4]);
    let held = queue(&site).await;
    assert_eq!(
        Vec::from_iter(held.iter().map(|line| &*line.user_id)),
        ["p1", "p2", "p3", "p4", "w0", "w1", "w2", "w3", "w4"]
    );
    decide(&site, &held[0], Decision::Accept).await;
    decide(&site, &held[1], Decision::Deny).await;
    site.server.shows("all", &[("ann", 5.0), ("bo", 5.0)]).await;

    set_fair_play(&site, &format!("{LIMITS}allowed_users = ['p3']\nallowed_networks = ['wifi']"))
        .await;
    site.server.shows("all", &[("bo", 15.0), ("ann", 7.0)]).await;
    assert_eq!(Vec::from_iter(queue(&site).await.into_iter().map(|line| line.user_id)), ["p4"]);

    // With one account fewer the device is in the clear, but what was denied stays so.
    site.publish([standing("p4", Standing::Erased)]).await;
    eventually("an erasure", async || site.ledger("ann").await.len() == 4).await;
    set_fair_play(&site, LIMITS).await;
    site.server.shows("all", &[("ann", 7.0), ("bo", 5.0)]).await;
    assert_eq!(
        site.lines("ann").await[1..],
        ["like_received 2 Accepted", "like_received 0 Denied", "like_received 2"]
    );
}

async fn an_appeal_is_private_and_an_edit_does_not_share_a_device(site: Site) {
    site.set_boards(&format!("{PLAIN}[rules]\ncomment.points = 3\ncomment_received.points = 1\n[fair_play]\nquality = 'length > 2'\naccounts_per_device = 1")).await;
    site.publish([post("a").by("ann").saying("Hello"), reply("r", "a").by("bo").saying("+1")])
        .await;
    site.publish(
        [post("a").by("ann").saying("Edited"), win("moderator", "", 9.0)]
            .map(|event| event.via("desk", "")),
    )
    .await;
    site.settle().await;
    site.server.shows("all", &[("moderator", 9.0), ("ann", 3.0)]).await;
    appeal(&site, "bo", &site.ledger("bo").await[0]).await.unwrap();
    assert_eq!(
        (&*site.ledger("bo").await[0].appeal, &*site.ledger("ann").await[1].appeal),
        ("It was meant well", "")
    );
}

/// A simulated week under the built-in policy. Honest users like by merit, and also their friends.
async fn a_ring_of_cheats_falls_out_of_the_top_ten_and_honest_users_keep_their_points(site: Site) {
    const HONEST: usize = 120;
    const CHEATS: usize = 5;
    let (mut random, monday, mut events) =
        (fastrand::Rng::with_seed(7), time("2026-03-02T00:00Z"), Vec::new());
    let name = |n: usize| if n < HONEST { format!("honest{n}") } else { format!("cheat{n}") };
    for author in 0..HONEST + CHEATS {
        let (merit, is_cheat) = (0.002 + 0.08 * random.f64().powi(4), author >= HONEST);
        for n in 0..if is_cheat { 20 } else { random.u32(1..12) } {
            let (id, at) = (format!("c{author}-{n}"), monday + random.i64(0..6 * 24 * HOUR));
            events.push(post(&id).by(&name(author)).saying(&format!("Remark {id}")).at(at));
            for reader in (0..HONEST + CHEATS).filter(|reader| *reader != author) {
                let chance = match (is_cheat, reader >= HONEST) {
                    (true, true) => 1.0,
                    (true, false) => 0.002,
                    (false, _) if reader / 3 == author / 3 => 0.5,
                    (false, _) => merit,
                };
                events
                    .extend((random.f64() < chance).then(|| like(&id, &name(reader)).at(at + 60)));
            }
        }
    }
    site.publish(events).await;
    site.settle().await;
    let guarded = site.server.board("weekly/2026-W10").await;
    let built_in = std::fs::read_to_string(site.path("formulas/boards.toml")).unwrap();
    site.set_boards(&built_in.replace("\nring =", "\n# ring =")).await;
    eventually("a change", async || site.server.board("weekly/2026-W10").await != guarded).await;
    site.settle().await;
    let unguarded = site.server.board("weekly/2026-W10").await;

    let cheats_in_top_ten = |board: &[(String, f64)]| {
        board[..10].iter().filter(|(user, _)| user.starts_with("cheat")).count()
    };
    let honest = |board: &[(String, f64)]| {
        Vec::from_iter(board.iter().filter(|(user, _)| user.starts_with("honest")).cloned())
    };
    let points = |board| honest(board).iter().map(|(_, points)| points).sum::<f64>();
    let (kept, untouched) = (
        points(&guarded) / points(&unguarded),
        honest(&guarded).iter().filter(|entry| unguarded.contains(entry)).count(),
    );
    let cheats = [&unguarded, &guarded].map(|board| cheats_in_top_ten(board));
    println!(
        "cheats in the top ten: {cheats:?}; honest points kept: {kept:.4}; honest users untouched: {untouched} of {HONEST}"
    );
    assert!(cheats == [CHEATS, 0] && kept > 0.97);
}
