//! What a ledger must not show, and what an erasure must not leave.

use super::*;

on_both!(
    a_ledger_has_no_line_or_week_for_what_its_user_cannot_see,
    a_ledger_names_nobody_whom_its_users_pages_hide,
    an_erasure_leaves_nothing_of_the_user_in_the_boards_tables,
    an_erasure_reaches_boards_that_are_turned_off,
);

const RULES: &str = "[rules]\ntopic.points = 1\ncomment.points = 1\ncomment_received.points = 1\nlike.points = 1\nlike_received.points = 1\n";
const ALL: &str = "[boards.all]\nof = 'users'\n";

async fn a_ledger_has_no_line_or_week_for_what_its_user_cannot_see(site: Site) {
    site.set_boards(&format!("{ALL}{RULES}")).await;
    let later = [
        reply("waiting", "b").by("pending").pending(),
        reply("gone", "b").by("deleted"),
        reply("spam", "b").by("banned"),
        like("b", "banned"),
        reply("past", "b").by("erased"),
        like("b", "erased"),
    ];
    site.publish(later.map(|event| event.at(time("2026-03-10T00:00Z")))).await;
    site.publish([post("b").by("bo").at(time("2026-03-03T00:00Z"))]).await;
    site.server
        .shows("all", &[("bo", 6.0), ("banned", 2.0), ("erased", 2.0), ("deleted", 1.0)])
        .await;
    site.publish([
        delete("gone"),
        standing("banned", Standing::Banned),
        standing("erased", Standing::Erased),
    ])
    .await;
    site.server.shows("all", &[("bo", 1.0)]).await;
    site.settle().await;

    let ledger = async |week: &str| {
        let request =
            v1::GetLedgerRequest { user_id: "bo".into(), week: week.into(), ..Default::default() };
        site.ledgers().get_ledger(request).await.unwrap().into_inner()
    };
    assert_eq!(ledger("").await.weeks, ["2026-W10"]);
    assert_eq!(ledger("2026-W11").await.lines, []);
    site.publish([status("waiting", v1::Status::Visible)]).await;
    site.reads("bo", &["comment_received 1"]).await;
    assert_eq!(site.ledger("bo").await[0].other_id, "pending");
}

async fn a_ledger_names_nobody_whom_its_users_pages_hide(site: Site) {
    site.set_boards(&format!("{ALL}{RULES}")).await;
    let events = [
        post("b").by("bo"),
        reply("rude", "b").by("blocked"),
        like("b", "blocked"),
        post("gone").by("cy"),
        like("gone", "bo"),
        reply("kind", "b").by("dee"),
    ];
    site.publish((1..).zip(events).map(|(at, event)| event.at(at))).await;
    let names = async || {
        let name = |line: v1::LedgerLine| {
            let id = if line.action_id.is_empty() { "no id" } else { "id" };
            format!(
                "{} {} [{}] [{}] {id}",
                line.action, line.points, line.other_id, line.comment_id
            )
        };
        Vec::from_iter(site.ledger("bo").await.into_iter().skip(1).map(name))
    };
    site.publish([tie("bo", Tie::Block, "blocked"), delete("gone")]).await;
    site.settle().await;
    assert_eq!(
        names().await,
        [
            "comment_received 1 [] [] no id",
            "like_received 1 [] [b] no id",
            "like 0 [] [gone] id",
            "comment_received 1 [dee] [kind] id"
        ]
    );
    site.publish([relation("bo", Tie::Block, "blocked", true)]).await;
    assert_eq!(names().await[0], "comment_received 1 [blocked] [rude] id");
    site.publish([delete("")]).await;
    assert_eq!(names().await[3], "comment_received 1 [] [] no id");
}

/// Has `ann` do one of everything, in a week that is closed by the time it returns.
async fn be_active(site: &Site) -> String {
    let boards = |closing| {
        format!("{ALL}[boards.weekly]\nof = 'users'\nperiod = 'week'\n{closing}\n{RULES}")
    };
    site.set_boards(&boards("")).await;
    let events = [
        topic_author("ann"),
        post("b").by("bo"),
        reply("a", "b").by("ann"),
        like("b", "ann"),
        like("a", "bo"),
    ];
    site.publish(
        (1..)
            .zip(events)
            .map(|(at, event)| event.at(at).via(if at == 1 { "phone" } else { "" }, "")),
    )
    .await;
    site.server.shows("weekly/1970-W01", &[("ann", 5.0), ("bo", 4.0)]).await;
    site.set_boards(&boards("close_after = '1h'")).await;

    let like = site.ledger("ann").await.into_iter().find(|line| line.action == "like").unwrap();
    let review = v1::ReviewRequest {
        action_ids: vec![like.action_id],
        decision: 1,
        reason: "ann is fine".into(),
        ..Default::default()
    };
    site.board_admin().review(review).await.unwrap();
    site.board_admin().adjust_points(adjustment("ann")).await.unwrap();
    site.board_admin().adjust_points(adjustment("bo")).await.unwrap();
    site.settle().await;
    assert_eq!(traces(site).await.len(), 8);
    boards("close_after = '1h'")
}

fn adjustment(user: &str) -> v1::AdjustPointsRequest {
    v1::AdjustPointsRequest {
        user_id: user.into(),
        points: 10.0,
        reason: format!("For {user}"),
        ..Default::default()
    }
}

/// The places that tell of `ann`.
async fn traces(site: &Site) -> Vec<String> {
    let mut places = site
        .sql(
            "SELECT 'deeds' FROM deeds WHERE 'ann' IN (user_id, actor, receiver, appellant)
             UNION SELECT 'a device' FROM deeds WHERE device <> 0
             UNION SELECT 'devices' FROM device_users WHERE user_id = 'ann'
             UNION SELECT 'earnings' FROM earnings WHERE user_id = 'ann'
             UNION SELECT 'sightings' FROM change_log WHERE sightings LIKE '%\"ann\"%'
             UNION SELECT 'weeks' FROM weeks WHERE user_id = 'ann'
             UNION SELECT 'entries' FROM entries WHERE member = 'ann'
             UNION SELECT 'chores' FROM chores WHERE chore LIKE '%\"ann\"%'
             UNION SELECT 'feed' FROM board_inbox WHERE notes LIKE '%\"ann\"%'",
        )
        .await;
    let log =
        site.board_admin().list_audit(v1::ListAuditRequest::default()).await.unwrap().into_inner();
    let log = String::from_iter(log.records.into_iter().map(|one| one.change + &one.reason));
    assert!(log.contains("Adjusted bo by +10For bo"));
    places.extend(log.contains("ann").then(|| "audit".into()));
    places
}

async fn an_erasure_leaves_nothing_of_the_user_in_the_boards_tables(site: Site) {
    be_active(&site).await;
    site.server.shows("weekly/1970-W01", &[("ann", 5.0), ("bo", 4.0)]).await;
    site.publish([standing("ann", Standing::Erased)]).await;
    site.settle().await;
    site.publish([post("late").by("ann").via("phone", "wifi")]).await;
    site.settle().await;
    assert_eq!(traces(&site).await, [""; 0]);
    // These lists had indexes before their entries were deleted.
    site.server.shows("weekly/1970-W01", &[("bo", 4.0)]).await;
    site.server.shows("all", &[("bo", 11.0)]).await;
    let refusal = site.board_admin().adjust_points(adjustment("ann")).await.unwrap_err();
    assert_eq!(refusal.code(), tonic::Code::FailedPrecondition);
}

async fn an_erasure_reaches_boards_that_are_turned_off(site: Site) {
    let boards = be_active(&site).await;
    site.server.shows("all", &[("ann", 15.0), ("bo", 14.0)]).await;
    site.set_boards("").await;
    site.publish([standing("ann", Standing::Erased)]).await;
    eventually("no trace", async || traces(&site).await.is_empty()).await;
    site.set_boards(&boards).await;
    site.server.shows("all", &[("bo", 11.0)]).await;
}
