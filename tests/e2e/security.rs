//! Keys, TLS, and what keeps web pages away from a server that has no keys.

mod hashes;

use std::fs;

use tonic::{Code, IntoRequest};
use tonic_types::StatusExt;

use crate::harness::*;

const CALLS: [&str; 4] = [
    "RerankService/BatchGetTopics",
    "RescoreService/Publish",
    "PolicyService/GetPolicy",
    "ModerationService/Decide",
];

fn keys(reader: &str) -> String {
    let key = |secret, scope| {
        format!("[[keys]]\r\nname = '{scope}'\r\nsecret = '{secret}'\r\nscope = '{scope}'\r\n")
    };
    format!(
        "\u{feff}{}{}{}{}",
        key(reader, "read"),
        key("s3cret-w", "write"),
        key("s3cret-m", "moderate"),
        key("s3cret-a", "admin")
    )
}

async fn keyed() -> (Site, Process) {
    let site = Site::start(SetUp::Embedded).await;
    fs::write(site.path("keys.toml"), keys("s3cret-r")).unwrap();
    let server = site.process_with(&["--keys", site.path("keys.toml").to_str().unwrap()]).await;
    (site, server)
}

async fn post_json(server: &Process, call: &str, headers: &str) -> u16 {
    let headers = format!("content-type: application/json\r\n{headers}");
    server.http_with(&format!("POST /upthread.v1.{call}"), &headers, b"{}").await.0
}

async fn statuses(server: &Process, secret: &str) -> Vec<u16> {
    let header = format!("authorization: Bearer {secret}");
    futures_util::future::join_all(CALLS.map(|call| post_json(server, call, &header))).await
}

#[tokio::test]
async fn each_scope_covers_its_calls_on_every_protocol() {
    let (_site, server) = keyed().await;
    assert_eq!(statuses(&server, "s3cret-").await, [401; 4]);
    assert_eq!(statuses(&server, "s3cret-r").await, [200, 403, 403, 403]);
    assert_eq!(statuses(&server, "s3cret-w").await, [200, 200, 403, 403]);
    assert_eq!(statuses(&server, "s3cret-m").await, [200, 403, 403, 200]);
    assert_eq!(statuses(&server, "s3cret-a").await, [200; 4]);

    let publish = async |secret: &str| {
        let mut request = v1::PublishRequest::default().into_request();
        request.metadata_mut().insert("authorization", format!("Bearer {secret}").parse().unwrap());
        server.rescore().publish(request).await
    };
    assert_eq!(publish("").await.unwrap_err().code(), Code::Unauthenticated);
    let narrow = publish("s3cret-r").await.unwrap_err();
    assert_eq!(narrow.get_details_error_info().unwrap().reason, "ERROR_REASON_SCOPE_TOO_NARROW");
    publish("s3cret-w").await.unwrap();

    // Over gRPC-Web, a refusal is an answer with no frames.
    let web = async |secret: &str| {
        let headers =
            format!("content-type: application/grpc-web+proto\r\nauthorization: Bearer {secret}");
        server.http_with(&format!("POST /upthread.v1.{}", CALLS[2]), &headers, &[0; 5]).await.1
    };
    assert!(web("s3cret-w").await.is_empty() && !web("s3cret-a").await.is_empty());

    for (path, expected) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 401)] {
        assert_eq!(server.http(&format!("GET {path}"), "text/plain", b"").await.0, expected);
    }
    let list =
        async |key| upthread(&["list", "t", "--server", &server.address, "--key", key]).await;
    assert!(list("s3cret-r").await.succeeded && list("wrong").await.stderr.contains("--key"));
}

#[tokio::test]
async fn a_moderator_can_read_an_account_and_only_the_site_can_spend() {
    let (_site, server) = keyed().await;
    for (call, allowed) in
        [("GetAccount", "wma"), ("ListSpends", "wma"), ("Spend", "wa"), ("Refund", "wa")]
    {
        for scope in "rwma".chars() {
            let key = format!("authorization: Bearer s3cret-{scope}");
            let status = post_json(&server, &format!("LedgerService/{call}"), &key).await;
            // An empty request gets as far as being found invalid.
            assert_eq!(status, if allowed.contains(scope) { 400 } else { 403 }, "{call} {scope}");
        }
    }
}

#[tokio::test]
async fn keys_are_reloaded_and_never_logged() {
    let (site, server) = keyed().await;
    fs::write(site.path("keys.toml"), "[[keys]]\nname = 'n'\nscope = 's3cret-misplaced'").unwrap();
    eventually("the refusal", async || server.log().contains("keeping the last keys")).await;
    assert_eq!(statuses(&server, "s3cret-r").await[0], 200);

    fs::write(site.path("keys.toml"), keys("s3cret-new")).unwrap();
    eventually("the new key", async || statuses(&server, "s3cret-new").await[0] == 200).await;
    assert_eq!(statuses(&server, "s3cret-r").await[0], 401);
    assert!(server.log().contains("line 3") && !server.log().contains("s3cret"));
}

/// The address is never bound: the refusal comes first.
#[tokio::test]
async fn listening_beyond_loopback_needs_keys_or_a_flag() {
    let printed = upthread(&["serve", "--listen=192.0.2.1:7700"]).await;
    assert!(!printed.succeeded && printed.stderr.contains("--allow-no-keys"), "{}", printed.stderr);
}

#[tokio::test]
async fn without_keys_a_page_of_another_origin_is_turned_away() {
    let site = Site::start(SetUp::Embedded).await;
    let open = site.process_with(&["--allow-no-keys"]).await;
    for (headers, local, by_choice) in [
        ("host: localhost:7700\r\norigin: http://localhost:7700", 200, 200),
        ("host: [::1]:7700", 200, 200),
        ("host: localhost:7700\r\norigin: http://localhost:8080", 403, 403),
        ("host: 127.0.0.1:7700\r\norigin: null", 403, 403),
        ("host: rebound.example\r\norigin: http://rebound.example", 403, 200),
    ] {
        assert_eq!(post_json(&site.server, CALLS[1], headers).await, local, "{headers}");
        assert_eq!(post_json(&open, CALLS[1], headers).await, by_choice, "{headers}");
    }
    let form =
        site.server.http(&format!("POST /upthread.v1.{}", CALLS[1]), "text/plain", b"{}").await;
    assert_eq!(form.0, 415);
}

#[tokio::test]
async fn tls_is_served_and_checked() {
    let site = Site::start(SetUp::Embedded).await;
    let path = |name| site.path(name).display().to_string();
    for name in ["own", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        fs::write(site.path(&format!("{name}.pem")), made.cert.pem()).unwrap();
        fs::write(site.path(&format!("{name}.key")), made.signing_key.serialize_pem()).unwrap();
    }
    let server =
        site.process_with(&["--tls-cert", &path("own.pem"), "--tls-key", &path("own.key")]).await;
    let _stalled = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    let list = async |scheme, ca| {
        upthread(&[
            "list",
            "t",
            "--server",
            &format!("{scheme}://{}", server.address),
            "--ca",
            &path(ca),
        ])
        .await
        .succeeded
    };
    assert!(!list("https", "other.pem").await && !list("http", "own.pem").await);
    assert!(list("https", "own.pem").await);

    fs::copy(path("other.pem"), path("own.pem")).unwrap();
    eventually("half a renewal is refused", async || {
        server.log().contains("keeping the last certificate")
    })
    .await;
    assert!(!list("https", "other.pem").await);
    fs::copy(path("other.key"), path("own.key")).unwrap();
    eventually("the new certificate", async || list("https", "other.pem").await).await;
}
