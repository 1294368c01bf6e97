use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use super::*;

async fn deliver(server: &Process, secret: &str, event: &str, mut payload: Value) -> (u16, String) {
    payload["repository"] = json!({ "id": 42 });
    let body = payload.to_string();
    let signature = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes())
        .unwrap()
        .chain_update(&body)
        .finalize()
        .into_bytes();
    let headers = format!(
        "host: example.org\r\nx-github-event: {event}\r\nx-hub-signature-256: sha256={}",
        hex::encode(signature)
    );
    let (status, answer) =
        server.http_with("POST /webhooks/github", &headers, body.as_bytes()).await;
    (status, String::from_utf8(answer).unwrap())
}

#[tokio::test]
async fn signed_deliveries_become_awards_once() {
    let site = Site::start(SetUp::Embedded).await;
    let rules = "[rules.pull_request_merged]\npoints = '10 + signal.additions'\n[rules.code_review]\npoints = 5\n[rules.issue_closed]\npoints = 2";
    site.set_boards(&format!("{PLAIN}{rules}\n[github.users]\nAnn-Codes = 'ann'")).await;
    let server = site.process_with(&["--roles=rescore", "--github-secret=s3cret"]).await;
    let kind = |login: &str| match login {
        "updater[bot]" => "Bot",
        "imported" => "Mannequin",
        _ => "User",
    };
    let account = |login: &str| json!({ "login": login, "type": kind(login) });
    let pull = |number: u32, by, merged: bool| json!({ "number": number, "user": account(by), "merged": merged, "additions": 3, "closed_at": "2026-03-03T10:00:00Z" });
    let closed = |pull| json!({ "action": "closed", "pull_request": pull });
    let review = |by| json!({ "action": "submitted", "pull_request": pull(1, "ann-codes", false), "review": { "user": account(by) } });
    let issue = |number: u32, reason: &str| json!({ "action": "closed", "sender": account("cy"), "issue": { "number": number, "assignee": null, "state_reason": reason } });

    assert_eq!(
        deliver(&server, "wrong", "pull_request", closed(pull(9, "forger", true))).await.0,
        401
    );
    assert_eq!(
        deliver(&site.server, "", "pull_request", closed(pull(9, "forger", true))).await.0,
        404
    );
    assert_eq!(deliver(&server, "s3cret", "issues", json!({ "action": 7 })).await.0, 400);
    for _ in 0..2 {
        for (event, payload, awarded) in [
            ("ping", json!({}), "nothing"),
            ("pull_request", closed(pull(1, "ann-codes", true)), "pull_request_merged"),
            ("pull_request", closed(pull(2, "ann-codes", false)), "nothing"),
            ("pull_request", closed(pull(3, "updater[bot]", true)), "nothing"),
            ("pull_request", closed(pull(7, "ghost", true)), "nothing"),
            ("pull_request", closed(pull(8, "imported", true)), "nothing"),
            ("pull_request_review", review("ghost"), "nothing"),
            ("pull_request_review", review("imported"), "nothing"),
            (
                "issues",
                json!({ "action": "closed", "sender": account("ghost"), "issue": { "number": 10 } }),
                "nothing",
            ),
            (
                "issues",
                json!({ "action": "closed", "sender": account("cy"), "issue": { "number": 11, "assignee": account("imported") } }),
                "nothing",
            ),
            ("pull_request_review", review("bo"), "code_review"),
            ("pull_request_review", review("ann-codes"), "nothing"),
            ("issues", issue(4, "completed"), "issue_closed"),
            ("issues", issue(5, "not_planned"), "nothing"),
            (
                "issues",
                json!({ "action": "closed", "sender": account("cy"), "issue": { "number": 6, "user": account("cy") } }),
                "nothing",
            ),
        ] {
            assert_eq!(
                deliver(&server, "s3cret", event, payload).await,
                (200, format!("Awarded: {awarded}\n"))
            );
        }
    }
    site.settle().await;
    site.server.shows("all", &[("ann", 13.0), ("bo", 5.0), ("cy", 2.0)]).await;
    assert_eq!(site.ledger("ann").await[0].time.unwrap().seconds, time("2026-03-03T10:00Z"));
}

/// The example in GitHub's "Validating webhook deliveries".
#[tokio::test]
async fn githubs_own_example_passes_the_check() {
    let site = Site::start(SetUp::Embedded).await;
    let server = site.process_with(&["--github-secret=It's a Secret to Everybody"]).await;
    let header = "x-hub-signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert_eq!(server.http_with("POST /webhooks/github", header, b"Hello, World!").await.0, 200);
    assert_eq!(server.http_with("POST /webhooks/github", header, b"Hello, World?").await.0, 401);
}
