//! Clocks that step or disagree: the servers' and the site's.

use crate::harness::*;

on_both!(an_event_with_no_time_beats_one_that_the_site_dated_ahead);

async fn an_event_with_no_time_beats_one_that_the_site_dated_ahead(site: Site) {
    let ahead = [
        post("b").saying("Dated"),
        status("a", v1::Status::Pending),
        like("a", "cy"),
        standing("ann", Standing::Active),
        report("a", "", true),
    ]
    .map(|event| event.at(now() + 30));
    site.set_score("s", "likes + 10 * reports").await;
    site.publish([post("a"), post("c").by("ann")].into_iter().chain(ahead.clone())).await;

    let undated = [
        post("b").saying("Undated"),
        status("a", v1::Status::Visible),
        vote("a", "cy", 0),
        standing("ann", Standing::Banned),
        report("a", "cy", false),
    ];
    assert_eq!(site.try_publish(undated).await.superseded, 0);
    let redelivered = site.try_publish(ahead).await;
    assert_eq!((redelivered.accepted, redelivered.superseded), (5, 4));
    assert_eq!(site.server.metric("upthread_superseded_events_total").await, 4.0);
    site.comes_to(request("s"), &[("a", 10.0), ("b", 0.0)]).await;
    assert_eq!(site.page(request_for("", "s")).await.comments[1].text, "Undated");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL, Redis and libfaketime; use tests/run"]
async fn a_clock_that_ran_ahead_for_one_call_outranks_nothing() {
    for set_up in [SetUp::Embedded, SetUp::Production] {
        let (mut site, clock) = (Site::start(set_up).await, Clock::new());
        site.publish([post("a").at(1), post("b").by("ann").at(2), post("c").at(3)]).await;
        site.server.kill().await;
        site.server = site.process_by(&clock).await;

        clock.set_ahead(HOUR);
        site.publish([
            like("a", "cy"),
            like("a", "dee"),
            status("c", v1::Status::Visible),
            standing("ann", Standing::Active),
            post("ahead").in_topic("elsewhere"),
        ])
        .await;
        clock.set_ahead(0);
        let ahead = site.page(Request { topic_id: "elsewhere".into(), ..request("") }).await;
        assert!(ahead.comments[0].create_time.unwrap().seconds > now() + HOUR / 2);

        site.publish([
            vote("a", "cy", 0),
            vote("a", "dee", 0).at(now()),
            delete("c"),
            standing("ann", Standing::Banned),
            post("later"),
        ])
        .await;
        site.comes_to(request("top"), &[("a", 0.0), ("later", 0.0)]).await;
        let later = &site.page(request("newest")).await.comments[0];
        assert!(later.create_time.unwrap().seconds <= now());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL, Redis and libfaketime; use tests/run"]
async fn a_server_that_is_behind_another_still_takes_effect_and_runs_its_jobs() {
    for set_up in [SetUp::Embedded, SetUp::Production] {
        let (site, clock) = (Site::start(set_up).await, Clock::new());
        clock.set_ahead(2);
        let mut ahead = site.process_by(&clock).await;
        ahead.publish([post("a"), post("b").by("ann"), like("a", "cy")]).await;
        site.publish([vote("a", "cy", 0)]).await;
        assert_eq!(site.page(request("top")).await.comments[0].likes, 0);

        // Its job is left to the other process, queued or leased.
        clock.set_ahead(HOUR);
        ahead.publish([standing("ann", Standing::Banned)]).await;
        ahead.kill().await;
        site.comes_to(request("top"), &[("a", 0.0)]).await;
    }
}
