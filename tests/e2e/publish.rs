//! What `Publish` and `RescoreComment` accept and refuse.

use tonic::Code;

use crate::harness::*;

on_both!(
    an_invalid_event_is_rejected_alone_with_its_index_and_field,
    a_request_past_a_limit_is_refused_whole,
    a_repeated_event_id_is_ignored_unless_its_event_was_rejected,
    a_retried_exposure_counts_once_in_the_metrics,
    rescore_comment_reports_each_strategys_score,
);

async fn an_invalid_event_is_rejected_alone_with_its_index_and_field(site: Site) {
    let signals = (0..65).map(|n| (format!("s{n}"), 1.0)).collect();
    let too_many = event(v1::event::Kind::Signals(v1::SignalsEvent {
        comment_id: "a".into(),
        values: signals,
    }));
    let cases = [
        (reply("a", "b").saying("NUL \0 is text"), ""),
        (reply("b", "a"), "comment.parent_id"),
        (reply("c", "c"), "comment.parent_id"),
        (post(""), "comment.comment_id"),
        (post(&"x".repeat(257)), "comment.comment_id"),
        (post("d").saying(&"x".repeat((256 << 10) + 1)), "comment.text"),
        (post("d").in_topic("a\0b"), "topic_id"),
        (like("a", ""), "vote.user_id"),
        (vote("a", "u", 2), "vote.value"),
        (status("a", v1::Status::Unspecified), "status.status"),
        (signal("a", "quality", f64::NAN), "signals.values"),
        (signal("a", "two words", 1.0), "signals.values"),
        (too_many, "signals.values"),
        (exposure("e", &["a"; 10_001]), "exposure.comment_ids"),
        (v1::Event { kind: None, ..post("d") }, "kind"),
        (
            v1::Event { time: Some(prost_types::Timestamp { seconds: -1, nanos: 0 }), ..post("d") },
            "time",
        ),
        (like("a", "u"), ""),
    ];
    let response = site.try_publish(cases.iter().map(|(event, _)| event.clone())).await;
    let expected: Vec<_> =
        (0..).zip(cases.map(|(_, field)| field)).filter(|(_, field)| !field.is_empty()).collect();
    assert_eq!(
        response.rejections.iter().map(|r| (r.index, &*r.field)).collect::<Vec<_>>(),
        expected
    );
    assert_eq!(response.accepted, 2);
    assert!(response.rejections[3].message.ends_with("has 257 bytes; the limit is 256"));

    let listed = site.replies("b").await;
    assert_eq!((listed[0].likes, &*listed[0].text), (1, "NUL \0 is text"));
}

async fn a_request_past_a_limit_is_refused_whole(site: Site) {
    let refusal = async |events| {
        site.server.rescore().publish(v1::PublishRequest { events }).await.unwrap_err()
    };
    let too_many = refusal(vec![post("a"); 10_001]).await;
    assert_eq!(
        (too_many.code(), too_many.message()),
        (Code::InvalidArgument, "events has 10001; the limit is 10000")
    );
    let too_large = refusal(vec![post("a").saying(&"x".repeat(200_000)); 100]).await;
    assert_eq!(too_large.code(), Code::ResourceExhausted, "{too_large}");
    assert!(site.order("top").await.is_empty());
}

async fn a_repeated_event_id_is_ignored_unless_its_event_was_rejected(site: Site) {
    let liked = like("a", "u").with_id("1");
    site.publish([
        post("a"),
        reply("b", "a"),
        liked.clone(),
        vote("a", "u", 0).with_id("2"),
        liked.clone(),
    ])
    .await;
    site.publish([liked]).await;
    assert_eq!(site.page(request("")).await.comments[0].likes, 0);

    assert_eq!(site.try_publish([reply("a", "b").at(1).with_id("3")]).await.accepted, 0);
    site.publish([post("c").with_id("3")]).await;
    assert_eq!(site.order("oldest").await, ["a", "c"]);
}

async fn rescore_comment_reports_each_strategys_score(site: Site) {
    site.publish([post("a").at(1000), tally("a", 7, 2), like("never posted", "u")]).await;
    let rescore = async |id: &str| {
        let request = v1::RescoreCommentRequest { topic_id: TOPIC.into(), comment_id: id.into() };
        site.server.rescore().rescore_comment(request).await
    };
    let scores = rescore("a").await.unwrap().into_inner().scores;
    assert_eq!((scores["top"], scores["newest"], scores.len()), (5.0, 1000.0, 9));
    for unknown in ["b", "never posted"] {
        assert_eq!(rescore(unknown).await.unwrap_err().code(), Code::NotFound);
    }
}

async fn a_retried_exposure_counts_once_in_the_metrics(site: Site) {
    let seen = exposure("e", &["a"]);
    site.publish([seen.clone(), seen.clone()]).await;
    site.publish([seen]).await;
    assert_eq!(site.server.metric("upthread_exposures_total").await, 1.0);
}
