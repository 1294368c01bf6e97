//! Readers who are known by a cookie, and sites that send no exposures.

use super::*;

on_both!(
    a_visitor_keeps_their_arm_and_is_credited_whether_signed_in_or_not,
    each_act_counts_once_for_the_browser_that_it_came_from,
    a_ban_an_export_and_an_erasure_reach_a_users_visitors,
    a_view_enrols_its_reader_from_the_start_of_the_visit,
    interleaving_needs_neither_accounts_nor_exposures,
    a_like_is_explained_by_the_order_that_its_visitor_saw,
);

async fn page_at(site: &Site, visitor: &str, viewer: &str) -> v1::ListCommentsResponse {
    site.page(Request { visitor_id: visitor.into(), page_size: 4, ..request_for(viewer, "") }).await
}

fn viewed(user: &str, page: &v1::ListCommentsResponse, dwell_seconds: f64) -> v1::Event {
    let mut event = view(user, "", dwell_seconds);
    if let Some(v1::event::Kind::View(view)) = &mut event.kind {
        view.serving_id.clone_from(&page.serving_id);
    }
    event
}

/// Each reader's outcomes, in the order in which they were enrolled.
async fn outcomes(site: &Site) -> Vec<String> {
    let request = v1::ListReadersRequest { experiment: "x".into(), ..Default::default() };
    let mut readers =
        site.server.experiments().list_readers(request).await.unwrap().into_inner().readers;
    readers.sort_by_key(|reader| reader.first_exposure_time.map(|time| (time.seconds, time.nanos)));
    let line = |reader: &v1::ReaderOutcome| {
        let who = reader.user_id.split(':').next().unwrap();
        let did = reader.outcomes.iter().map(|(metric, amount)| format!(" {metric}={amount}"));
        who.to_owned() + &did.collect::<String>()
    };
    readers.iter().map(line).collect()
}

async fn a_visitor_keeps_their_arm_and_is_credited_whether_signed_in_or_not(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(4, |_| 0)).await;
    let page = page_at(&site, "cookie-1", "").await;
    let arm = page.assignment.clone().unwrap();
    assert_eq!(page_at(&site, "cookie-1", "ann").await.assignment, Some(arm.clone()));
    assert_eq!(page_for(&site, "cookie-1").await.assignment, Some(arm.clone()));
    assert_ne!(page_for(&site, "ann").await.assignment.unwrap().bucket, arm.bucket);
    assert_eq!(page_for(&site, "").await.assignment, None);
    for command in [&["list", "t"][..], &["explain", "t", "c0"]] {
        let printed = site.run(&[command, &["--visitor", "cookie-1"]].concat()).await.stdout;
        assert!(printed.contains(&page.strategy), "{printed}");
    }

    site.publish([like("c3", "ann"), post("theirs").by("bo")]).await;
    let acts = [
        seen("", &page),
        view("", "s", 10.0),
        post("as-guest"),
        post("theirs").saying("An edit names no author"),
        seen("ann", &page),
        like("c0", "ann"),
        view("ann", "s", 5.0),
        post("signed").by("ann"),
    ];
    site.publish(acts.map(|event| event.with_visitor("cookie-1"))).await;
    // These come from a part of the site that has no cookie.
    site.publish([like("c1", "ann"), award("ann", "share", |_| ())]).await;
    let expected = ["visitor comments=2 dwell_seconds=15 likes=2 share=1"];
    assert_eq!(outcomes(&site).await, expected);
    assert_eq!(report_of(&site, 0).await.arms[arm.arm as usize].users, 1);
    assert!(!site.stored().await.contains("cookie-1"));

    let store = site.experiment_store().await;
    assert!(store.purge_old_views(Duration::ZERO, 100).await.unwrap() >= 2);
    assert_eq!(outcomes(&site).await, expected);
    site.publish([purge("as-guest"), purge("theirs")]).await;
    assert!(site.sql("SELECT visitor FROM guest_comments").await.is_empty());

    let long = "x".repeat(257);
    let rejections = site.try_publish([like("c0", "bo").with_visitor(&long)]).await.rejections;
    assert_eq!(rejections[0].field, "visitor_id");
    let refused =
        site.server.rerank().list_comments(Request { visitor_id: long, ..request("") }).await;
    assert_eq!(refused.unwrap_err().code(), Code::InvalidArgument);
}

async fn each_act_counts_once_for_the_browser_that_it_came_from(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(8, |_| 0)).await;
    for seed in 0..4_i64 {
        let [user, phone, laptop] = ["user", "phone", "laptop"].map(|name| format!("{name}{seed}"));
        let start = now() - 1000 + 100 * seed;
        let events = [
            seen("", &page_at(&site, &phone, "").await).with_visitor(&phone),
            seen("", &page_at(&site, &laptop, "").await).with_visitor(&laptop),
            // The site's app has no cookie.
            seen(&user, &page_for(&site, &user).await),
            like("c0", &user),
            like("c1", &user).with_visitor(&phone),
            vote("c2", &user, -1).with_visitor(&laptop),
            like("c3", &user).with_visitor(&phone),
            like("c4", &user).with_visitor("in-no-experiment"),
        ];
        let mut events: Vec<_> = (start..).zip(events).map(|(at, event)| event.at(at)).collect();
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut events);
        for part in events.chunks(1 + seed as usize) {
            site.publish(part.to_vec()).await;
        }
        let expected = ["visitor likes=2", "visitor dislikes=1", &format!("{user} likes=2")];
        assert_eq!(outcomes(&site).await[3 * seed as usize..], expected, "seed {seed}");
    }
}

async fn a_ban_an_export_and_an_erasure_reach_a_users_visitors(site: Site) {
    site.publish([like("c0", "ann").with_visitor("own")]).await;
    assert!(site.sql("SELECT visitor FROM sign_ins").await.is_empty(), "no experiment runs");
    run(&site, &interleaved("newest")).await;
    site.publish(thread(4, |_| 0)).await;
    for (cookie, users) in [("own", &["ann"][..]), ("shared", &["ann", "bo"]), ("other", &["cy"])] {
        let page = page_at(&site, cookie, "").await;
        let likes = users.iter().map(|user| like("c1", user));
        let events = [viewed("", &page, 1.0), post(cookie)].into_iter().chain(likes);
        site.publish(events.map(|event| event.with_visitor(cookie))).await;
    }
    let export = site.run(&["export", "--user", "ann"]).await.stdout;
    let rows = |table: &str| export.matches(&format!("\"table\":\"{table}\"")).count();
    assert_eq!(["sign_ins", "enrolments", "guest_views", "guest_comments"].map(rows), [2, 1, 1, 1]);

    for (to, count) in [(Standing::Banned, 1), (Standing::Active, 3), (Standing::Erased, 1)] {
        site.publish([standing("ann", to)]).await;
        assert_eq!(outcomes(&site).await.len(), count);
    }
    let named = "SELECT user_id FROM enrolments UNION SELECT user_id FROM picks
        UNION SELECT visitor FROM guest_views UNION SELECT visitor FROM guest_comments
        UNION SELECT visitor FROM sign_ins WHERE user_id = 'ann'";
    eventually("only cy's visitor is left", async || site.sql(named).await.len() == 1).await;
}

async fn a_view_enrols_its_reader_from_the_start_of_the_visit(site: Site) {
    site.publish(thread(2, |_| 0).chain([like("c1", "ann")])).await;
    run(&site, &split(0.5)).await;
    let (ann, bo) = (page_for(&site, "ann").await, page_for(&site, "bo").await);
    site.publish([like("c0", "ann"), like("c0", "bo").at(now() - 5)]).await;
    site.publish([
        // The page was not bucketed by this cookie, so the reader is the user.
        viewed("ann", &ann, 60.0).with_visitor("cookie"),
        viewed("bo", &bo, 60.0).at(now() - 4),
        view("cy", "", 60.0),
    ])
    .await;
    let mut found = outcomes(&site).await;
    found.sort();
    assert_eq!(found, ["ann dwell_seconds=60 likes=1", "bo dwell_seconds=60"]);

    let page = page_at(&site, "dees", "dee").await;
    site.publish([like("c0", "dee")]).await;
    site.publish([viewed("dee", &page, 60.0).with_visitor("dees")]).await;
    // Without the cookie that was bucketed, it enrols nobody.
    site.publish([viewed("dee", &page, 5.0)]).await;
    let mut found = outcomes(&site).await;
    found.sort();
    assert_eq!(found[2..], ["visitor dwell_seconds=65 likes=1"]);
}

async fn interleaving_needs_neither_accounts_nor_exposures(site: Site) {
    run(&site, &interleaved("newest")).await;
    site.publish(thread(9, |_| 0)).await;
    let (mut events, mut leaders) = (Vec::new(), HashSet::new());
    for n in 0..120 {
        let (cookie, user) = (format!("cookie-{n}"), format!("u{n}"));
        let page = page_at(&site, &cookie, "").await;
        leaders.insert(page.comments[0].comment_id.clone());
        let acts = [
            viewed("", &page, 0.0),
            like("c8", &user),
            like("c4", &user),
            report("c7", &user, false),
        ];
        events.extend(acts.map(|event| event.with_visitor(&cookie)));
    }
    assert_eq!(leaders.len(), 2, "each visitor has a coin of their own");
    site.publish(events).await;

    for _ in 0..2 {
        let report = report_of(&site, 0).await;
        let (preference, verdict) = (report.preference.unwrap(), report.verdict.unwrap());
        assert_eq!((preference.for_control, preference.for_challenger), (0, 120));
        assert_eq!(verdict.warning, "newest has more reports per reader than oldest.");
        site.experiment_store().await.purge_old_picks(Duration::ZERO, 5000).await.unwrap();
    }
}

async fn a_like_is_explained_by_the_order_that_its_visitor_saw(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(2, |_| 0)).await;
    let mut pair = None;
    for n in 0..50 {
        let (cookie, user) = (format!("cookie-{n}"), format!("u{n}"));
        let page = page_at(&site, &cookie, &user).await;
        if page.strategy != page_for(&site, &user).await.strategy {
            pair = Some((like("c0", &user).with_visitor(&cookie), page));
            break;
        }
    }
    let (like, page) = pair.unwrap();
    site.publish([like]).await;
    site.counts_are_merged().await;
    let expected = async |place: usize| {
        site.explain(&page.comments[place].comment_id, "", "best").await.factors["expected_likes"]
    };
    assert!(expected(0).await > expected(1).await);
}
