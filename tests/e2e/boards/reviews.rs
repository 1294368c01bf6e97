//! Several reviewers, retries, and who may read what of an appeal.

use v1::{ledger_line::Reason, review_request::Decision, review_result::Outcome};

use super::*;

on_both!(
    a_decision_covers_what_its_reviewer_saw_and_can_be_changed_or_undone,
    of_reviewers_who_decide_at_once_one_wins_and_an_erased_user_fails_nobody,
    an_appeal_shows_its_case_and_its_answer_reaches_only_the_appellant,
    accepting_promises_what_it_then_pays,
);

const RULES: &str = "[rules]\ncomment.points = 3\nlike.points = 1\nlike_received.points = 2\n";

/// Has each user like ann's comment from one device, which holds all those likes.
async fn hold_likes(site: &Site, users: &[&str]) -> Vec<v1::LedgerLine> {
    site.set_boards(&format!("{PLAIN}{RULES}[fair_play]\naccounts_per_device = 1")).await;
    let likes = (1..).zip(users).map(|(at, user)| like("a", user).via("kiosk", "").at(at));
    site.publish([post("a").by("ann").saying("Hello").at(0)].into_iter().chain(likes)).await;
    eventually("all are held", async || waiting(site).await.len() == users.len()).await;
    waiting(site).await
}

async fn reviews(site: &Site, request: v1::ListReviewsRequest) -> v1::ListReviewsResponse {
    site.board_admin().list_reviews(request).await.unwrap().into_inner()
}

async fn waiting(site: &Site) -> Vec<v1::LedgerLine> {
    reviews(site, Default::default()).await.actions
}

fn details(line: &v1::LedgerLine) -> &v1::ReviewDetails {
    line.review.as_ref().unwrap()
}

/// The reviewer's name is their reason and their request's id.
async fn review(
    site: &Site,
    reviewer: &str,
    decision: Decision,
    seen: &[v1::LedgerLine],
) -> (Vec<Outcome>, Vec<v1::LedgerLine>) {
    let version = |line: &v1::LedgerLine| (line.action_id.clone(), details(line).version.clone());
    let request = v1::ReviewRequest {
        action_ids: seen.iter().map(|line| line.action_id.clone()).collect(),
        decision: decision.into(),
        reason: reviewer.into(),
        seen_versions: seen.iter().map(version).collect(),
        request_id: reviewer.into(),
    };
    let results = site.board_admin().review(request).await.unwrap().into_inner().results;
    let outcomes = results.iter().map(v1::ReviewResult::outcome).collect();
    (outcomes, results.into_iter().filter_map(|result| result.action).collect())
}

async fn a_decision_covers_what_its_reviewer_saw_and_can_be_changed_or_undone(site: Site) {
    let held = hold_likes(&site, &["p1", "p2"]).await;
    for _ in 0..2 {
        assert_eq!(review(&site, "first", Decision::Accept, &held[..1]).await.0, [Outcome::Done]);
    }
    let (outcomes, now) = review(&site, "second", Decision::Deny, &held).await;
    assert_eq!(outcomes, [Outcome::Changed, Outcome::Done]);
    assert_eq!(
        (details(&now[0]).decision(), &*details(&now[0]).reason),
        (Decision::Accept, "first")
    );
    assert_eq!(site.audit().await.len(), 2);
    site.server.shows("all", &[("ann", 5.0), ("p1", 1.0)]).await;

    let request = v1::ListReviewsRequest { decided: true, page_size: 1, ..Default::default() };
    let page = reviews(&site, request.clone()).await;
    let next =
        reviews(&site, v1::ListReviewsRequest { page_token: page.next_page_token, ..request });
    assert_eq!([next.await.actions, page.actions].concat(), now);

    let (_, denied) = review(&site, "second", Decision::Deny, &now[..1]).await;
    site.server.shows("all", &[("ann", 3.0)]).await;
    assert_eq!(review(&site, "second", Decision::Reopen, &denied).await.0, [Outcome::Done]);
    let late_retry = review(&site, "first", Decision::Accept, &held[..1]).await;
    assert_eq!(late_retry.0, [Outcome::Changed]);
    assert_eq!(site.lines("p1").await, ["like 0 SharedDevice"]);

    let seen = waiting(&site).await;
    site.publish([post("a").by("ann").saying("Buy pills")]).await;
    let (outcomes, now) = review(&site, "first", Decision::Accept, &seen).await;
    assert_eq!((outcomes, &*details(&now[0]).comment_text), (vec![Outcome::Changed], "Buy pills"));

    // What was reopened is released with its device, as if it had never been denied.
    site.set_boards(&format!("{PLAIN}{RULES}")).await;
    site.server.shows("all", &[("ann", 5.0), ("p1", 1.0)]).await;
}

async fn of_reviewers_who_decide_at_once_one_wins_and_an_erased_user_fails_nobody(site: Site) {
    let held = hold_likes(&site, &["p1", "p2", "p3", "p4"]).await;
    let attempts = ["a", "b", "c", "d"].map(|name| review(&site, name, Decision::Deny, &held[..1]));
    let results = futures_util::future::join_all(attempts).await;
    assert_eq!(results.iter().filter(|(outcomes, _)| *outcomes == [Outcome::Done]).count(), 1);
    assert_eq!(site.audit().await.len(), 1);

    site.publish([standing("p2", Standing::Erased)]).await;
    let (outcomes, _) = review(&site, "a", Decision::Accept, &held[1..]).await;
    assert_eq!(outcomes, [Outcome::Gone, Outcome::Done, Outcome::Done]);

    // A call that names no version replaces any decision, and its repeat changes nothing.
    let blind = v1::ReviewRequest {
        action_ids: held[..2].iter().map(|line| line.action_id.clone()).collect(),
        decision: Decision::Accept.into(),
        ..Default::default()
    };
    for _ in 0..2 {
        site.board_admin().review(blind.clone()).await.unwrap();
    }
    site.server.shows("all", &[("ann", 9.0), ("p1", 1.0), ("p3", 1.0), ("p4", 1.0)]).await;
    let audit = site.audit().await;
    assert!(audit.len() == 4 && !audit.concat().contains("p2"), "{audit:?}");
}

async fn appeal(site: &Site, user: &str, action_id: &str) {
    let (user_id, action_id) = (user.into(), action_id.into());
    let request = v1::AppealRequest { user_id, action_id, text: "My plea".into() };
    site.ledgers().appeal(request).await.unwrap();
}

async fn an_appeal_shows_its_case_and_its_answer_reaches_only_the_appellant(site: Site) {
    // Which of the texts are in the user's ledger. Their export must have the same.
    let reaches = async |user: &str| {
        let ledger = format!("{:?}", site.ledger(user).await);
        let export = site.run(&["export", "--user", user]).await.stdout;
        let found = |all: &str| ["My plea", "For ann"].map(|text| all.contains(text));
        assert_eq!(found(&ledger), found(&export), "{user}");
        assert!(user != "ann" || !(ledger + &export).contains("For p1"));
        found(&export)
    };
    let held = hold_likes(&site, &["p1", "p2"]).await;
    review(&site, "For p1", Decision::Deny, &held[..1]).await;
    assert!(site.ledger("p1").await[0].explanation.ends_with("denied it. For p1"));
    assert_eq!(reaches("ann").await, [false; 2]);

    appeal(&site, "ann", &held[0].action_id).await;
    let appealed = waiting(&site).await;
    let case = details(&appealed[0]);
    assert_eq!(
        [&case.appellant_id, &case.addressee_id, &case.comment_text],
        ["ann", "ann", "Hello"]
    );
    assert_eq!(Vec::from_iter(case.appealed_against()), [Reason::SharedDevice]);
    assert_eq!(reaches("ann").await, [true, false]);

    site.set_boards(&format!("{PLAIN}{RULES}")).await;
    site.reads("p1", &["like 0 StillHeld Appealed"]).await;
    site.settle().await;
    review(&site, "For ann", Decision::Accept, &waiting(&site).await).await;
    assert_eq!([reaches("ann").await, reaches("p1").await], [[true; 2], [false; 2]]);

    site.publish([standing("ann", Standing::Erased)]).await;
    site.settle().await;
    assert_eq!(reaches("p1").await, [false; 2]);
    assert!(site.sql("SELECT action FROM deeds WHERE appellant <> ''").await.is_empty());
}

async fn accepting_promises_what_it_then_pays(site: Site) {
    let fair_play = "[fair_play]\naccounts_per_device = 1\nring = { likes = 1, keeps = 0.5 }";
    site.set_boards(&format!("{PLAIN}{RULES}{fair_play}")).await;
    let long = "é".repeat(5001);
    let events = [
        post("a").by("ann").saying(&long),
        post("b").by("bo"),
        like("a", "bo"),
        like("b", "ann").via("kiosk", ""),
        like("b", "cy").via("kiosk", ""),
    ];
    site.publish((1..).zip(events).map(|(at, event)| event.at(at))).await;
    site.reads("ann", &["comment 3", "like_received 1 Ring", "like 0 SharedDevice"]).await;
    appeal(&site, "ann", &site.ledger("ann").await[1].action_id).await;

    let queue = waiting(&site).await;
    let (ring, hold) = (details(&queue[0]), details(&queue[1]));
    assert_eq!(Vec::from_iter(ring.appealed_against().chain(ring.lifts())), [Reason::Ring; 2]);
    assert_eq!(Vec::from_iter(hold.lifts()), [Reason::SharedDevice]);
    assert_eq!([ring.keeps_ring_discount, hold.keeps_ring_discount], [false, true]);
    let pays = Vec::from_iter(ring.pays.iter().map(|pay| (&*pay.user_id, pay.points)));
    assert_eq!(pays, [("bo", 1.0), ("ann", 2.0)]);

    let action_id = queue[0].action_id.clone();
    let whole = reviews(&site, v1::ListReviewsRequest { action_id, ..Default::default() }).await;
    let whole = details(&whole.actions[0]);
    assert!(ring.comment_is_cut && whole.comment_text == long && whole.version == ring.version);

    review(&site, "", Decision::Accept, &queue[..2]).await;
    assert_eq!(
        site.lines("ann").await[1..],
        ["like_received 2 Accepted", "like 0.5 Ring SharedDevice Accepted"]
    );
}
