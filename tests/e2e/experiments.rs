//! Reports, phases, exports and interleaving.

use std::{collections::HashSet, time::Duration};

use tonic::{Code, Status};

use v1::verdict::Kind;

use crate::harness::*;

mod changes;
mod guardrails;
mod visitors;

on_both!(
    a_report_counts_what_each_arms_readers_did_from_their_first_exposure,
    a_clear_lift_wins_and_lost_exposures_break_the_split,
    phases_are_reported_apart_and_outlive_the_experiment,
    an_interleaved_walk_is_exact_while_votes_move,
    interleaving_credits_each_like_to_the_side_that_picked_it,
    a_like_that_is_sent_again_stays_in_its_phase,
    a_banned_reader_leaves_the_report_until_the_ban_is_lifted,
    an_expired_view_still_counts_and_an_erased_reader_does_not,
);

async fn run(site: &Site, settings: &str) {
    site.edit("traffic.toml", &format!("default = 'best'\n[[experiments]]\nkey = 'x'\n{settings}"))
        .await;
}

fn split(control: f64) -> String {
    format!(
        "arms = [{{ strategy = 'oldest', weight = {control} }}, {{ strategy = 'newest', weight = {} }}]",
        1.0 - control
    )
}

fn interleaved(challenger: &str) -> String {
    format!(
        "kind = 'interleaving'\narms = [{{ strategy = 'oldest' }}, {{ strategy = '{challenger}' }}]"
    )
}

async fn try_report(
    site: &Site,
    phase: i32,
    metric: &str,
) -> Result<v1::GetReportResponse, Status> {
    let request = v1::GetReportRequest { experiment: "x".into(), phase, metric: metric.into() };
    site.server.experiments().get_report(request).await.map(|report| report.into_inner())
}

async fn report_of(site: &Site, phase: i32) -> v1::GetReportResponse {
    try_report(site, phase, "").await.unwrap()
}

/// Over all arms.
fn total(report: &v1::GetReportResponse, metric: &str) -> f64 {
    report.arms.iter().map(|arm| arm.metrics[metric].mean * f64::from(arm.users)).sum()
}

fn readers(report: &v1::GetReportResponse) -> i32 {
    report.arms.iter().map(|arm| arm.users).sum()
}

async fn page_for(site: &Site, reader: &str) -> v1::ListCommentsResponse {
    site.page(Request { page_size: 4, ..request_for(reader, "") }).await
}

async fn a_report_counts_what_each_arms_readers_did_from_their_first_exposure(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(4, |_| 0).chain([like("c0", "=ann").at(now() - 100)])).await;
    let (page, unexposed) = (page_for(&site, "=ann").await, page_for(&site, "bo").await);
    assert!(unexposed.assignment.is_some());
    let sorted = site.page(request_for("cy", "top")).await;

    // The exposure arrives after what it led to.
    let at = now() - 50;
    site.publish(
        [
            like("c1", "=ann"),
            like("c2", "=ann"),
            like("c3", "=ann"),
            vote("c3", "=ann", 0),
            like("c1", "bo"),
            post("mine").by("=ann"),
            view("=ann", "s", 12.5),
            view("=ann", "s", 10.0),
            award("=ann", "share", |_| ()),
            award("=ann", "share", |_| ()),
            award("=ann", "collect", |_| ()),
            award("=ann", "collect", |award| award.revoked = true),
        ]
        .map(|event| event.at(at + 1)),
    )
    .await;
    site.publish([seen("=ann", &page).at(at + 9), seen("=ann", &page).at(at), seen("cy", &sorted)])
        .await;

    let report = report_of(&site, 0).await;
    let arm = page.assignment.unwrap().arm as usize;
    assert_eq!((report.arms[arm].users, report.arms[1 - arm].users), (1, 0));
    let means: Vec<_> = report.arms[arm]
        .metrics
        .iter()
        .map(|(name, metric)| (name.as_str(), metric.mean))
        .collect();
    assert_eq!(
        means,
        [
            ("comments_per_user", 1.0),
            ("dislikes_per_user", 0.0),
            ("dwell_seconds_per_user", 22.5),
            ("likes_per_user", 2.0),
            ("removed_comments_per_user", 0.0),
            ("reports_per_user", 0.0),
            ("share_per_user", 1.0)
        ]
    );
    assert_eq!(report.verdict.unwrap().kind(), Kind::TooFewReaders);
    assert!(try_report(&site, 0, "lieks").await.unwrap_err().message().contains("share_per_user"));

    let csv = site.run(&["report", "x", "--export", "-"]).await.stdout;
    let [header, row] = csv.lines().collect::<Vec<_>>()[..] else { panic!("{csv}") };
    assert_eq!(
        header,
        "experiment,phase,user_id,arm,strategy,first_exposure_time,comments,dwell_seconds,likes,award_share,dislikes,removed_comments,reports"
    );
    assert!(
        row.starts_with(&format!("x,1,'=ann,{arm},{},", page.strategy))
            && row.ends_with("Z,1,22.5,2,1,0,0,0"),
        "{row}"
    );
}

async fn a_clear_lift_wins_and_lost_exposures_break_the_split(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(2, |_| 0)).await;
    let (mut events, mut only_control) = (Vec::new(), Vec::new());
    for n in 0..1500 {
        let reader = format!("u{n}");
        let page = site.page(Request { fresh: false, ..request_for(&reader, "") }).await;
        let arm = page.assignment.as_ref().unwrap().arm;
        if n < 1100 {
            events.push(seen(&reader, &page));
            events.extend((n % 10 < 3 + 3 * arm).then(|| like("c0", &reader)));
        } else if arm == 0 {
            only_control.push(seen(&reader, &page));
        }
    }
    site.publish(events).await;
    let report = report_of(&site, 0).await;
    let (likes, verdict) =
        (report.arms[1].metrics["likes_per_user"], report.verdict.clone().unwrap());
    assert_eq!((readers(&report), verdict.kind(), verdict.winner), (1100, Kind::Winner, 1));
    assert!(
        0.0 < likes.lift_low
            && likes.lift_low < likes.single_look_low
            && likes.lift_low < 1.0
            && 1.0 < likes.lift_high,
        "{likes:?}"
    );
    assert_eq!(report.history.last().unwrap().arms[1].metrics["likes_per_user"], likes);
    assert!(report.history.is_sorted_by_key(|snapshot| snapshot.arms[0].users));
    assert!(site.run(&["report", "x"]).await.stdout.contains("newest wins, with "));
    assert_eq!(site.run(&["report", "x", "--export=-"]).await.stdout.lines().count(), 1101);

    site.publish(only_control).await;
    let report = report_of(&site, 0).await;
    assert!(report.sample_ratio_p < 0.001);
    assert_eq!(report.verdict.unwrap().kind(), Kind::BrokenSplit);
}

async fn phases_are_reported_apart_and_outlive_the_experiment(mut site: Site) {
    assert_eq!(try_report(&site, 0, "").await.unwrap_err().code(), Code::NotFound);
    site.publish(thread(2, |_| 0)).await;
    run(&site, &split(0.5)).await;
    let (early, late) = (page_for(&site, "ann").await, page_for(&site, "bo").await);
    site.publish([seen("ann", &early), like("c0", "ann")]).await;

    run(&site, &format!("coverage = 0.999\n{}", split(0.5))).await;
    site.set_score("hot", "likes").await;
    assert_eq!(report_of(&site, 0).await.phase, 1);
    run(&site, &split(0.25)).await;
    site.publish([
        // Both arrive after their phase has ended, and only the first was seen within it.
        seen("bo", &late).at(now() - 60),
        seen("cy", &late),
        seen("ann", &page_for(&site, "ann").await),
        like("c1", "ann"),
    ])
    .await;
    site.set_score("newest", "created + 1").await;
    site.edit("traffic.toml", "default = 'best'").await;
    site.restart().await;

    let mut phases = Vec::new();
    for phase in 1..=3 {
        let report = report_of(&site, phase).await;
        phases.push((readers(&report), total(&report, "likes_per_user")));
    }
    assert_eq!(phases, [(2, 1.0), (1, 1.0), (0, 0.0)]);
    assert_eq!(try_report(&site, 4, "").await.unwrap_err().code(), Code::NotFound);
    let listed = site
        .server
        .experiments()
        .list_experiments(v1::ListExperimentsRequest {})
        .await
        .unwrap()
        .into_inner();
    let [v1::Experiment { running: false, phases, .. }] = &listed.experiments[..] else {
        panic!("{listed:?}")
    };
    assert_eq!(
        (phases[0].end_time, phases[0].arms[0].weight, phases[1].arms[0].weight),
        (phases[1].start_time, 0.5, 0.25)
    );
    assert!(
        phases[2].end_time.is_some()
            && phases[1].arms[1].strategy_version != phases[2].arms[1].strategy_version
    );
}

async fn an_interleaved_walk_is_exact_while_votes_move(site: Site) {
    const SIZE: u32 = 700;
    run(&site, &interleaved("top")).await;
    site.publish(thread(SIZE, |n| n * 37 % 101).chain([pin("c350", true)])).await;
    let (mut request, mut served, mut random) = (
        Request { page_size: 30, ..request_for("ann", "") },
        Vec::new(),
        fastrand::Rng::with_seed(6),
    );
    loop {
        let page = site.page(request.clone()).await;
        assert_eq!(page.assignment.unwrap().interleaved_with, "top");
        served.extend(page.comments.into_iter().map(|comment| comment.comment_id));
        if page.next_page_token.is_empty() {
            break;
        }
        request.page_token = page.next_page_token;
        site.publish(
            (0..40).map(|_| tally(&format!("c{}", random.u32(..SIZE)), random.u32(..300), 0)),
        )
        .await;
    }
    assert_eq!(served[0], "c350");
    assert_eq!(
        (served.len(), HashSet::<_>::from_iter(&served).len()),
        (SIZE as usize, SIZE as usize)
    );
}

async fn interleaving_credits_each_like_to_the_side_that_picked_it(site: Site) {
    run(&site, &interleaved("newest")).await;
    site.publish(thread(9, |_| 0).chain([pin("c4", true)])).await;
    let (mut events, mut leaders) = (Vec::new(), HashSet::new());
    for n in 0..200 {
        let reader = format!("u{n}");
        let page = page_for(&site, &reader).await;
        leaders.insert(ids(&page.comments)[..3].join(" "));
        // Both sides want the pin, and nobody was shown c5.
        events.extend([seen(&reader, &page), like("c4", &reader), like("c5", &reader)]);
        events.extend(["c0", "c8", "c8", "c8"].get(n % 5).map(|liked| like(liked, &reader)));
    }
    assert_eq!(leaders, ["c4 c0 c8", "c4 c8 c0"].map(String::from).into());
    site.publish(events).await;

    let report = report_of(&site, 0).await;
    let preference = report.preference.unwrap();
    assert_eq!(
        (preference.for_control, preference.for_challenger, preference.share),
        (40, 120, 0.75)
    );
    assert_eq!(
        Vec::from_iter(
            report.arms.iter().map(|arm| (arm.users, arm.metrics["likes_per_user"].mean))
        ),
        [(200, 0.2), (200, 0.6)]
    );
    assert!(report.verdict.unwrap().summary.starts_with("Readers prefer newest"));

    // Neither a like from before a pick, nor one of a comment first seen by its link, says which side is better.
    let linked = site
        .page(Request { focus_comment_id: "c8".into(), page_size: 1, ..request_for("late", "") })
        .await;
    site.publish([
        seen("late", &linked),
        like("c0", "late"),
        seen("late", &page_for(&site, "late").await),
        like("c8", "late"),
    ])
    .await;
    let report = report_of(&site, 0).await;
    assert_eq!(
        (report.arms[0].users, report.arms[0].metrics["likes_per_user"].mean),
        (201, 40.0 / 201.0)
    );
    let preference = report.preference.unwrap();
    assert_eq!((preference.for_control, preference.for_challenger), (40, 120));

    // Only the picks that were liked are kept for good.
    assert_eq!(
        site.experiment_store().await.purge_old_picks(Duration::ZERO, 5000).await.unwrap(),
        804
    );
    assert_eq!(report_of(&site, 0).await.preference, Some(preference));
}

async fn an_expired_view_still_counts_and_an_erased_reader_does_not(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(1, |_| 0).chain([view("ann", "before", 500.0)])).await;
    for reader in ["ann", "bo"] {
        site.publish([
            seen(reader, &page_for(&site, reader).await),
            view(reader, "s", 30.0),
            view(reader, "s", 2.0),
        ])
        .await;
    }
    assert_eq!(
        site.experiment_store().await.purge_old_views(Duration::ZERO, 100).await.unwrap(),
        5
    );
    site.publish([view("bo", "s", 8.0), award("bo", "share", |_| ())]).await;
    assert_eq!(total(&report_of(&site, 0).await, "dwell_seconds_per_user"), 72.0);

    site.publish([standing("bo", Standing::Erased)]).await;
    eventually("one reader", async || readers(&report_of(&site, 0).await) == 1).await;
    assert_eq!(total(&report_of(&site, 0).await, "dwell_seconds_per_user"), 32.0);
}

async fn a_like_that_is_sent_again_stays_in_its_phase(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(2, |_| 0)).await;
    let page = page_for(&site, "ann").await;
    site.publish([seen("ann", &page), like("c0", "ann"), like("c1", "ann")]).await;
    site.edit("traffic.toml", "default = 'best'").await;
    site.publish([like("c0", "ann"), like("c1", "ann").at(now() + 5)]).await;
    assert_eq!(total(&report_of(&site, 0).await, "likes_per_user"), 2.0);
}

async fn a_banned_reader_leaves_the_report_until_the_ban_is_lifted(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(2, |_| 0)).await;
    for reader in ["ann", "bo"] {
        site.publish([seen(reader, &page_for(&site, reader).await), view(reader, "", 10.0)]).await;
    }
    for (to, count) in [(Standing::Banned, 1), (Standing::Active, 2)] {
        site.publish([standing("ann", to)]).await;
        let report = report_of(&site, 0).await;
        let dwell = total(&report, "dwell_seconds_per_user");
        assert_eq!((readers(&report), dwell), (count, 10.0 * f64::from(count)));
    }
}
