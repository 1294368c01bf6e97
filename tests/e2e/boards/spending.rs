//! Points that are spent, tipped and refunded.

use futures_util::future::join_all;
use serde_json::json;
use tonic::Code;
use tonic_types::StatusExt;

use super::*;

on_both!(
    a_spend_counts_once_and_lowers_no_rank,
    a_bad_request_names_its_field,
    concurrent_spends_and_refunds_never_make_points,
    tips_in_both_directions_at_once_all_go_through,
    points_that_are_taken_back_leave_a_debt,
    a_tip_is_refunded_only_while_its_recipient_has_it,
    a_ban_voids_tips_without_showing_to_their_giver,
    an_erasure_takes_a_users_tips_and_leaves_no_trace,
    a_history_pages_through_spends_and_tips_and_hides_whom_its_user_blocks,
    an_import_brings_balances_and_a_repeat_changes_nothing,
);

fn spend(user: &str, points: f64, id: &str) -> v1::SpendRequest {
    let (user_id, request_id, reason) = (user.into(), id.into(), format!("For {id}"));
    v1::SpendRequest { user_id, points, reason, request_id, recipient_id: String::new() }
}

fn tip(user: &str, recipient: &str, points: f64, id: &str) -> v1::SpendRequest {
    v1::SpendRequest { recipient_id: recipient.into(), ..spend(user, points, id) }
}

fn is_too_low(status: &Status) -> bool {
    let reason = status.get_details_error_info().map(|info| info.reason);
    status.code() == Code::FailedPrecondition
        && reason.as_deref() == Some("ERROR_REASON_BALANCE_TOO_LOW")
}

impl Process {
    async fn spend(&self, request: v1::SpendRequest) -> Result<v1::SpendResponse, Status> {
        Ok(LedgerServiceClient::new(self.channel.clone()).spend(request).await?.into_inner())
    }

    async fn refund(&self, user: &str, id: &str) -> Result<v1::RefundResponse, Status> {
        let request = v1::RefundRequest {
            user_id: user.into(),
            request_id: id.into(),
            reason: "Sold out".into(),
        };
        Ok(LedgerServiceClient::new(self.channel.clone()).refund(request).await?.into_inner())
    }
}

impl Site {
    pub(super) async fn account(&self, user: &str) -> v1::GetAccountResponse {
        let request = v1::GetAccountRequest { user_id: user.into() };
        self.ledgers().get_account(request).await.unwrap().into_inner()
    }

    /// Waits until they have earned, received and spent these.
    async fn has(&self, user: &str, expected: [f64; 3]) {
        eventually(&format!("{user} has {expected:?}"), async || {
            let account = self.account(user).await;
            [account.earned, account.received, account.spent] == expected
        })
        .await;
    }

    async fn fund(&self, users: &[&str], points: f64) {
        self.set_boards(PLAIN).await;
        self.publish(users.iter().map(|user| win(user, "first", points))).await;
        for user in users {
            self.has(user, [points, 0.0, 0.0]).await;
        }
    }

    /// Each line as its points, the other user and the reason.
    async fn history(&self, user: &str) -> Vec<String> {
        let request = json!({"userId": user, "pageSize": 2});
        let line = |spend: serde_json::Value| {
            let text = |field: &str| spend[field].as_str().unwrap_or("-").to_owned();
            let sign = if spend["received"] == true { '+' } else { '-' };
            format!(
                "{sign}{} {} {}",
                spend["points"].as_f64().unwrap(),
                text("otherId"),
                text("reason")
            )
        };
        self.all("LedgerService/ListSpends", request, "spends")
            .await
            .into_iter()
            .map(line)
            .collect()
    }
}

async fn a_spend_counts_once_and_lowers_no_rank(mut site: Site) {
    site.fund(&["ann"], 10.0).await;
    let first = site.server.spend(spend("ann", 4.0, "hat")).await.unwrap();
    assert_eq!((first.balance, first.repeated), (6.0, false));
    site.restart().await;
    let server = &site.server;
    let again = server.spend(spend("ann", 4.0, "hat")).await.unwrap();
    assert_eq!(again, v1::SpendResponse { repeated: true, ..first });
    for (changed, field) in [
        (spend("ann", 5.0, "hat"), "points"),
        (v1::SpendRequest { reason: "Other".into(), ..spend("ann", 4.0, "hat") }, "reason"),
        (tip("ann", "bo", 4.0, "hat"), "recipient_id"),
    ] {
        let refused = server.spend(changed).await.unwrap_err();
        assert!(refused.code() == Code::AlreadyExists && refused.message().ends_with(field));
    }

    // A refusal does not use up its id, and each user has ids of their own.
    assert!(is_too_low(&server.spend(tip("ann", "bo", 6.000001, "tip")).await.unwrap_err()));
    assert_eq!(server.spend(tip("ann", "bo", 6.0, "tip")).await.unwrap().balance, 0.0);
    assert_eq!(server.spend(spend("bo", 0.1, "hat")).await.unwrap().balance, 5.9);
    site.settle().await;
    server.shows("all", &[("ann", 10.0)]).await;

    // A late retry must not buy again what was refunded.
    assert_eq!(server.refund("ann", "hat").await.unwrap().balance, 4.0);
    let late = server.spend(spend("ann", 4.0, "hat")).await.unwrap();
    assert_eq!((late.balance, late.spend.unwrap().refund_reason.as_str()), (4.0, "Sold out"));
    assert_eq!(server.refund("ann", "coat").await.unwrap_err().code(), Code::NotFound);
}

async fn a_bad_request_names_its_field(site: Site) {
    site.fund(&["ann"], 10.0).await;
    let with_reason = |reason: String| v1::SpendRequest { reason, ..spend("ann", 1.0, "a") };
    let amounts = [0.0, -1.0, 1e-9, 2e9, f64::NAN, f64::INFINITY];
    let amounts = amounts.map(|points| (spend("ann", points, "a"), "points"));
    for (request, field) in amounts.into_iter().chain([
        (spend("", 1.0, "a"), "user_id"),
        (spend("ann", 1.0, ""), "request_id"),
        (spend("ann", 1.0, "a\0"), "request_id"),
        (tip("ann", "ann", 1.0, "a"), "recipient_id"),
        (with_reason(" ".into()), "reason"),
        (with_reason("x".repeat(2001)), "reason"),
    ]) {
        let refused = site.server.spend(request).await.unwrap_err();
        assert!(
            refused.code() == Code::InvalidArgument && refused.message().starts_with(field),
            "{refused}"
        );
    }
    site.server.spend(with_reason("<b>\0'".into())).await.unwrap();
    assert_eq!(site.history("ann").await, ["-1 - <b>\0'"]);
    assert_eq!(site.account("nobody").await, Default::default());
}

async fn concurrent_spends_and_refunds_never_make_points(site: Site) {
    site.fund(&["ann"], 10.0).await;
    let other = site.process("boards").await;
    let server = |n: usize| [&site.server, &other][n % 2];
    // Each is sent to both processes.
    let calls = (0..60).map(|n| server(n).spend(spend("ann", 1.0, &format!("s{}", n / 2))));
    let (mut made, mut repeats) = (Vec::new(), 0);
    for answer in join_all(calls).await {
        match answer {
            Ok(done) if done.repeated => repeats += 1,
            Ok(done) => made.push(done.spend.unwrap().request_id),
            Err(status) => assert!(is_too_low(&status), "{status}"),
        }
    }
    assert_eq!((made.len(), repeats, site.account("ann").await.balance), (10, 10, 0.0));

    let refunds = join_all((0..20).map(|n| server(n).refund("ann", &made[0]))).await;
    assert_eq!(refunds.into_iter().filter(|done| !done.as_ref().unwrap().repeated).count(), 1);
    assert_eq!(site.account("ann").await.balance, 1.0);
}

async fn tips_in_both_directions_at_once_all_go_through(site: Site) {
    let users = ["ann", "bo", "cy"];
    site.fund(&users, 100.0).await;
    let other = site.process("boards").await;
    let calls = (0..90).map(|n| {
        let request = tip(users[n % 3], users[(n + 1 + n / 3 % 2) % 3], 1.0, &format!("t{n}"));
        [&site.server, &other][n % 2].spend(request)
    });
    join_all(calls).await.into_iter().for_each(|answer| _ = answer.unwrap());
    for user in users {
        site.has(user, [100.0, 30.0, 30.0]).await;
    }
}

async fn points_that_are_taken_back_leave_a_debt(site: Site) {
    site.fund(&["ann"], 10.0).await;
    site.server.spend(spend("ann", 8.0, "hat")).await.unwrap();
    site.publish([win("ann", "first", 3.0)]).await;
    site.has("ann", [3.0, 0.0, 8.0]).await;
    let refused = site.server.spend(spend("ann", 1.0, "pin")).await.unwrap_err();
    assert!(is_too_low(&refused) && refused.message().ends_with("-5"), "{refused}");
    assert!(site.server.spend(spend("ann", 8.0, "hat")).await.unwrap().repeated);

    site.publish([win("ann", "second", 6.0)]).await;
    site.has("ann", [9.0, 0.0, 8.0]).await;
    assert_eq!(site.server.spend(spend("ann", 1.0, "pin")).await.unwrap().balance, 0.0);
}

async fn a_tip_is_refunded_only_while_its_recipient_has_it(site: Site) {
    site.fund(&["ann"], 10.0).await;
    site.server.spend(tip("ann", "bo", 10.0, "tip")).await.unwrap();
    site.server.spend(spend("bo", 1.0, "pin")).await.unwrap();
    assert!(is_too_low(&site.server.refund("ann", "tip").await.unwrap_err()));
    site.server.refund("bo", "pin").await.unwrap();
    assert_eq!(site.server.refund("ann", "tip").await.unwrap().balance, 10.0);
    assert!(site.server.refund("ann", "tip").await.unwrap().repeated);
    site.has("bo", [0.0; 3]).await;
}

async fn a_ban_voids_tips_without_showing_to_their_giver(site: Site) {
    site.fund(&["ann", "cy"], 10.0).await;
    site.server.spend(tip("ann", "bo", 1.0, "before")).await.unwrap();
    let before = (site.account("ann").await, site.history("ann").await);
    site.publish([standing("ann", Standing::Banned)]).await;
    site.has("bo", [0.0; 3]).await;
    assert_eq!((site.account("ann").await, site.history("ann").await), before);

    assert_eq!(site.server.spend(tip("ann", "bo", 2.0, "during")).await.unwrap().balance, 7.0);
    assert_eq!((site.account("bo").await.balance, site.history("bo").await.len()), (0.0, 0));
    assert!(!site.export(&["--user", "bo"]).await.contains("tips_received"));
    site.server.spend(tip("ann", "bo", 4.0, "regretted")).await.unwrap();
    site.server.refund("ann", "regretted").await.unwrap();
    site.server.spend(tip("cy", "ann", 5.0, "kind")).await.unwrap();
    site.has("ann", [10.0, 5.0, 3.0]).await;

    site.publish([standing("ann", Standing::Active)]).await;
    site.has("bo", [0.0, 3.0, 0.0]).await;

    site.server.spend(spend("bo", 3.0, "all")).await.unwrap();
    site.publish([standing("ann", Standing::Banned)]).await;
    site.has("bo", [0.0, 0.0, 3.0]).await;
    assert!(is_too_low(&site.server.refund("ann", "before").await.unwrap_err()));
}

async fn an_erasure_takes_a_users_tips_and_leaves_no_trace(site: Site) {
    site.fund(&["leaver", "bo"], 1000.0).await;
    // More than one write takes.
    for n in 0..210 {
        site.server.spend(tip("leaver", "bo", 1.0, &format!("secret{n}"))).await.unwrap();
    }
    site.server.spend(tip("bo", "leaver", 7.0, "gift")).await.unwrap();
    site.publish([standing("leaver", Standing::Erased)]).await;
    for request in [spend("leaver", 1.0, "late"), tip("bo", "leaver", 1.0, "late")] {
        let refused = site.server.spend(request).await.unwrap_err();
        assert!(
            refused.code() == Code::FailedPrecondition && refused.message().ends_with("erased")
        );
    }

    site.has("leaver", [0.0; 3]).await;
    site.has("bo", [1000.0, 0.0, 7.0]).await;
    assert_eq!(site.history("bo").await, ["-7 - For gift"]);
    assert!(site.server.spend(tip("bo", "leaver", 7.0, "gift")).await.unwrap().repeated);
    assert!(site.server.refund("bo", "gift").await.unwrap_err().message().ends_with("erased"));
    let named = "SELECT user_id || recipient FROM spends UNION SELECT user_id FROM accounts";
    assert_eq!(site.sql(named).await, ["bo"]);
}

async fn a_history_pages_through_spends_and_tips_and_hides_whom_its_user_blocks(site: Site) {
    site.fund(&["ann", "bo", "cy"], 10.0).await;
    for request in [
        spend("ann", 1.0, "a"),
        tip("bo", "ann", 2.0, "b"),
        tip("ann", "cy", 3.0, "c"),
        tip("cy", "ann", 4.0, "d"),
        tip("bo", "cy", 5.0, "e"),
        spend("ann", 0.5, "f"),
    ] {
        site.server.spend(request).await.unwrap();
    }
    site.publish([tie("ann", Tie::Block, "cy")]).await;
    let expected = ["-0.5 - For f", "+4 - -", "-3 cy For c", "+2 bo For b", "-1 - For a"];
    assert_eq!(site.history("ann").await, expected);

    let export = site.export(&["--user", "ann"]).await;
    let count = |table| export.matches(&format!("\"table\":\"{table}\"")).count();
    assert_eq!((count("spends"), count("tips_received")), (3, 2));
    assert!(!export.contains("\"bo\"") && !export.contains("For d"));
}

async fn an_import_brings_balances_and_a_repeat_changes_nothing(old: Site) {
    old.fund(&["ann", "bo"], 10.0).await;
    for request in
        [spend("ann", 1.5, "hat"), tip("ann", "cy", 2.0, "tip"), tip("bo", "cy", 4.0, "void")]
    {
        old.server.spend(request).await.unwrap();
    }
    old.publish([standing("bo", Standing::Banned)]).await;
    let early = old.export(&[]).await;
    old.server.refund("ann", "hat").await.unwrap();
    let late = old.export(&[]).await;

    let new = Site::start(SetUp::Embedded).await;
    new.set_boards(PLAIN).await;
    new.publish([post("own")]).await;
    for (site, export, spent) in
        [(&new, &early, 3.5), (&new, &late, 2.0), (&new, &early, 2.0), (&old, &early, 2.0)]
    {
        site.import_text(export, &[]).await;
        site.has("ann", [10.0, 0.0, spent]).await;
        site.has("bo", [10.0, 0.0, 4.0]).await;
        site.has("cy", [0.0, 2.0, 0.0]).await;
    }
    assert_eq!(new.history("ann").await, old.history("ann").await);
    assert!(new.server.spend(tip("ann", "cy", 2.0, "tip")).await.unwrap().repeated);

    let values = json!({"user_id": "ann", "request_id": "mint", "millionths": "-5"});
    let request = json!({"source": "x", "rows": [{"table": "spends", "values": values}]});
    let (status, _) = old.server.json("ExportService/ImportRows", &request.to_string()).await;
    assert_eq!((status, old.account("ann").await.spent), (400, 2.0));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_command_spends_tips_and_refunds() {
    let site = Site::start(SetUp::Embedded).await;
    site.fund(&["ann"], 10.0).await;
    let run = async |flags: &str| site.run(&Vec::from_iter(flags.split(' '))).await;
    let tip = "account ann --spend 2.5 --to bo --reason Thanks --request-id r1";
    assert!(
        run(tip)
            .await
            .stdout
            .starts_with("Spent.\nann has 7.5: earned 10, received 0, spent 2.5\n")
    );
    assert!(run(tip).await.stdout.starts_with("That was spent before.\nann has 7.5"));
    assert!(run("account bo").await.stdout.contains("+2.5    (from ann) Thanks"));
    let refunded = run("account ann --refund r1 --reason Oops").await.stdout;
    assert!(
        refunded.contains("ann has 10") && refunded.contains("r1  (refunded) (to bo) Thanks"),
        "{refunded}"
    );
    let printed: serde_json::Value =
        serde_json::from_str(&run("account ann --json").await.stdout).unwrap();
    assert_eq!(printed["history"]["spends"][0]["refundReason"], "Oops");

    assert!(
        run("account ann --spend 11 --reason R --request-id r2").await.stderr.contains("only 10")
    );
    assert!(run("account ann --spend 1 --reason R").await.stderr.contains("--request-id"));
}
