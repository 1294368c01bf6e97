//! What a winner must not harm.

use super::*;

on_both!(guardrails_count_what_stands, a_winner_that_harms_one_comes_with_a_warning);

async fn guardrails_count_what_stands(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(4, |_| 0).chain([vote("c3", "ann", -1), report("c3", "ann", false)])).await;
    let own = v1::StatusEvent {
        comment_id: "regretted".into(),
        status: v1::Status::Deleted.into(),
        actor_id: "ann".into(),
        ..Default::default()
    };
    site.publish([
        seen("ann", &page_for(&site, "ann").await),
        vote("c0", "ann", -1),
        vote("c1", "ann", -1),
        vote("c2", "ann", -1),
        vote("c2", "ann", 0),
        report("c0", "ann", false),
        report("c1", "ann", false),
        report("c1", "ann", true),
        post("spam").by("ann"),
        delete("spam"),
        post("regretted").by("ann"),
        event(v1::event::Kind::Status(own)),
        award("ann", "reports", |award| award.source_id = "a".into()),
        award("ann", "reports", |award| award.source_id = "b".into()),
    ])
    .await;
    let report = report_of(&site, 0).await;
    let totals = ["dislikes", "reports", "removed_comments", "comments", "award_reports"]
        .map(|metric| total(&report, &format!("{metric}_per_user")));
    assert_eq!(totals, [2.0, 1.0, 1.0, 0.0, 2.0]);
}

async fn a_winner_that_harms_one_comes_with_a_warning(site: Site) {
    run(&site, &split(0.5)).await;
    site.publish(thread(2, |_| 0)).await;
    let mut events = Vec::new();
    for n in 0..300 {
        let reader = format!("u{n}");
        let page = site.page(Request { fresh: false, ..request_for(&reader, "") }).await;
        events.push(seen(&reader, &page));
        if page.strategy == "newest" || n % 4 == 0 {
            events.extend([like("c0", &reader), vote("c1", &reader, -1)]);
        }
    }
    site.publish(events).await;
    let verdict = report_of(&site, 0).await.verdict.unwrap();
    assert_eq!((verdict.winner, verdict.harmed_guardrails), (1, vec!["dislikes_per_user".into()]));
    assert!(site.run(&["report", "x"]).await.stdout.contains("Warning: newest has "));
}
