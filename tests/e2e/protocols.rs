//! One port, many protocols.

use futures_util::{StreamExt, stream};
use prost::Message;
use serde_json::json;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::harness::*;

const LIST: &str = "RerankService/ListComments";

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
