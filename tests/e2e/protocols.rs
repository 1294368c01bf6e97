//! One port, many protocols.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use futures_util::{StreamExt, stream};
use prost::Message;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_types::pb::BadRequest;

use crate::harness::*;

const LIST: &str = "RerankService/ListComments";

async fn proto(site: &Site, method: &str, body: &[u8]) -> (String, Vec<u8>) {
    let call = format!("POST /upthread.v1.{method}");
    site.server.exchange(&call, "content-type: application/proto", body).await
}

#[tokio::test]
async fn json_calls_use_the_proto3_mapping() {
    let site = Site::start(SetUp::Embedded).await;
    let events = r#"{"events": [{"topicId": "t", "time": "2024-01-01T00:00:00Z", "comment": {"comment_id": "a", "text": "你好"}}]}"#;
    assert_eq!(
        site.server.json("RescoreService/Publish", events).await,
        (200, json!({"accepted": 1}))
    );

    let (_, page) =
        site.server.json(LIST, r#"{"topicId": "t", "strategy": "top", "includeText": true}"#).await;
    assert_eq!(
        page["comments"],
        json!([{"commentId": "a", "createTime": "2024-01-01T00:00:00Z", "text": "你好"}])
    );
    let (status, unknown_topic) = site.server.json(LIST, r#"{"topicId": "nothing"}"#).await;
    assert_eq!((status, unknown_topic.get("comments")), (200, None));
}

#[tokio::test]
async fn json_errors_have_connects_status_and_name_the_cause() {
    let site = Site::start(SetUp::Embedded).await;
    for (method, body, status, code, cause) in [
        (LIST, r#"{"topicId": "t", "pageSise": 5}"#, 400, "invalid_argument", "pageSise"),
        (LIST, r#"{"topicId": "t""#, 400, "invalid_argument", "EOF"),
        (LIST, "{}", 400, "invalid_argument", "topic_id is required"),
        (LIST, r#"{"topicId": "t", "strategy": "最好"}"#, 400, "invalid_argument", "最好"),
        (
            "RescoreService/RescoreComment",
            r#"{"topicId": "t", "commentId": "a"}"#,
            404,
            "not_found",
            "no comment",
        ),
        ("RerankService/List", "{}", 404, "unimplemented", "no call"),
    ] {
        let (answered, error) = site.server.json(method, body).await;
        assert_eq!((answered, &error["code"]), (status, &json!(code)), "{body}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(
        site.server.http(&format!("POST /upthread.v1.{LIST}"), "text/plain", b"{}").await.0,
        415
    );
}

#[tokio::test]
async fn connect_calls_may_be_in_protobuf() {
    let site = Site::start(SetUp::Embedded).await;
    let publication = v1::PublishRequest { events: vec![post("a").saying("你好")] }.encode_to_vec();
    let (head, reply) = proto(&site, "RescoreService/Publish", &publication).await;
    assert!(head.contains(" 200 ") && head.contains("content-type: application/proto"), "{head}");
    assert_eq!(v1::PublishResponse::decode(&reply[..]).unwrap().accepted, 1);

    let (_, page) = proto(&site, LIST, &request_for("", "top").encode_to_vec()).await;
    assert_eq!(v1::ListCommentsResponse::decode(&page[..]).unwrap().comments[0].text, "你好");
    let (head, _) = proto(&site, "AdminService/GetHealth", b"").await;
    assert!(head.contains(" 200 "), "{head}");
}

#[tokio::test]
async fn errors_are_json_with_details_in_either_form() {
    let site = Site::start(SetUp::Embedded).await;
    let (head, error) = proto(&site, LIST, b"").await;
    assert!(head.contains(" 400 ") && head.contains("content-type: application/json"), "{head}");
    let error: Value = serde_json::from_slice(&error).unwrap();
    assert_eq!(error, site.server.json(LIST, "{}").await.1);

    let detail = &error["details"][0];
    let value = BASE64_STANDARD_NO_PAD.decode(detail["value"].as_str().unwrap()).unwrap();
    assert_eq!(detail["type"], "google.rpc.BadRequest");
    assert_eq!(BadRequest::decode(&value[..]).unwrap().field_violations[0].field, "topic_id");
    assert_eq!(
        detail["debug"],
        json!({"fieldViolations": [{"field": "topic_id", "description": "is required"}]})
    );
}

#[tokio::test]
async fn a_malformed_or_oversized_request_is_the_callers_fault() {
    let site = Site::start(SetUp::Embedded).await;
    for method in [LIST, "RescoreService/Publish"] {
        let (head, _) = proto(&site, method, br#"{"topicId": "t"}"#).await;
        assert!(head.contains(" 400 "), "{head}");
    }
    let (status, error) =
        site.server.json(LIST, &json!({"topicId": "x".repeat(5 << 20)}).to_string()).await;
    assert_eq!(
        (status, &error["details"][0]["debug"]["reason"]),
        (429, &json!("ERROR_REASON_TOO_LARGE"))
    );
}

#[tokio::test]
async fn a_connection_outlives_a_refusal_that_came_before_the_body() {
    let site = Site::start(SetUp::Embedded).await;
    let mut stream = BufReader::new(TcpStream::connect(&site.server.address).await.unwrap());
    let head = format!(
        "POST /upthread.v1.{LIST} HTTP/1.1\r\nhost: localhost\r\norigin: null\r\n\
         content-type: application/proto\r\ncontent-length: 100000\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut answers = String::new();
    stream.read_line(&mut answers).await.unwrap();
    assert!(answers.contains(" 403 "), "{answers}");

    let next = b"GET /healthz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n";
    stream.write_all(&[&[0; 100_000][..], next].concat()).await.unwrap();
    stream.read_to_string(&mut answers).await.unwrap();
    assert!(answers.ends_with("ok\n"), "{answers}");
}

#[tokio::test]
async fn grpc_web_is_served_over_http_1() {
    let site = Site::start(SetUp::Embedded).await;
    site.publish([post("a")]).await;
    let message = request("top").encode_to_vec();
    let frame = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let (status, body) = site
        .server
        .http(&format!("POST /upthread.v1.{LIST}"), "application/grpc-web+proto", &frame)
        .await;

    let (reply, trailers) =
        body[5..].split_at(u32::from_be_bytes(body[1..5].try_into().unwrap()) as usize);
    assert_eq!(
        (status, ids(&v1::ListCommentsResponse::decode(reply).unwrap().comments)),
        (200, vec!["a"])
    );
    assert!(String::from_utf8_lossy(trailers).contains("grpc-status:0"));
}

#[tokio::test]
async fn health_and_reflection_tell_of_the_roles_that_run() {
    let site = Site::start(SetUp::Embedded).await;
    let reader = site.process("rerank").await;
    for path in ["/healthz", "/readyz", "/metrics"] {
        assert_eq!(reader.http(&format!("GET {path}"), "text/plain", b"").await.0, 200, "{path}");
    }
    let check = async |service: &str| {
        let answer = HealthClient::new(reader.channel.clone())
            .check(HealthCheckRequest { service: service.into() })
            .await;
        answer.ok().map(|answer| answer.get_ref().status())
    };
    assert_eq!(check("").await, Some(ServingStatus::Serving));
    assert_eq!(check("upthread.v1.RerankService").await, Some(ServingStatus::Serving));
    assert_eq!(check("upthread.v1.RescoreService").await, None);

    let long = HealthCheckRequest { service: "x".repeat(5000) };
    let refused = HealthClient::new(reader.channel.clone()).check(long).await.unwrap_err();
    assert_eq!(refused.code(), tonic::Code::ResourceExhausted);

    macro_rules! services {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::*;
            let message_request =
                Some(server_reflection_request::MessageRequest::ListServices(String::new()));
            let ask =
                stream::iter([ServerReflectionRequest { message_request, ..Default::default() }]);
            let mut client =
                server_reflection_client::ServerReflectionClient::new(reader.channel.clone());
            format!(
                "{:?}",
                client.server_reflection_info(ask).await.unwrap().into_inner().next().await
            )
        }};
    }
    for listed in [services!(v1), services!(v1alpha)] {
        assert!(
            listed.contains("upthread.v1.RerankService") && !listed.contains("RescoreService"),
            "{listed}"
        );
    }
}
