//! gzip, on each protocol of the port.

use std::io::{Read, Write};

use axum::http::{self, HeaderMap, HeaderName, HeaderValue};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use http_body_util::{BodyExt, Full};
use prost::{Message, Name, bytes::Bytes};
use tonic::{Code, Status, body::Body};
use tonic_health::pb::HealthCheckRequest;
use tower::ServiceExt;
use upthread_proto::{MAX_REQUEST_BYTES, json};

use crate::harness::*;

const LIST: &str = "/upthread.v1.RerankService/ListComments";
const PUBLISH: &str = "/upthread.v1.RescoreService/Publish";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Protocol {
    Grpc,
    GrpcWeb,
    Json,
    Proto,
}

use Protocol::*;

const PROTOCOLS: [Protocol; 4] = [Grpc, GrpcWeb, Json, Proto];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

#[derive(Debug)]
struct Answer {
    was_compressed: bool,
    message: Vec<u8>,
}

impl Protocol {
    fn encode<M: Name>(self, message: &M) -> Vec<u8> {
        if self == Json {
            json::to_string(message).unwrap().into()
        } else {
            message.encode_to_vec()
        }
    }

    fn decode<M: Name + Default>(self, Answer { message, .. }: &Answer) -> M {
        match self {
            Json => json::deserialize(&mut serde_json::Deserializer::from_slice(message)).unwrap(),
            _ => M::decode(&message[..]).unwrap(),
        }
    }

    /// Sends a message that is said to be in `coding`, from a client that accepts `accepted`.
    async fn call(
        self,
        site: &Site,
        path: &str,
        [coding, accepted]: [&str; 2],
        message: &[u8],
    ) -> Result<Answer, Code> {
        let content_type = match self {
            Grpc => "application/grpc",
            GrpcWeb => "application/grpc-web+proto",
            Json => "application/json",
            Proto => "application/proto",
        };
        let request = http::Request::post(path).header("content-type", content_type);
        let (request, body) = match self {
            Grpc | GrpcWeb => (
                request.header("grpc-encoding", coding).header("grpc-accept-encoding", accepted),
                [
                    &[(coding != "identity").into()],
                    &(message.len() as u32).to_be_bytes()[..],
                    message,
                ]
                .concat(),
            ),
            Json | Proto => (
                request.header("content-encoding", coding).header("accept-encoding", accepted),
                message.to_vec(),
            ),
        };
        let request = request.body(Body::new(Full::new(Bytes::from(body)))).unwrap();
        let (head, body) = site.server.channel.clone().oneshot(request).await.unwrap().into_parts();
        let body = body.collect().await.unwrap();
        let trailers = body.trailers().cloned();
        let (was_compressed, message) = match self {
            Grpc | GrpcWeb => unframe(head.headers, trailers, &body.to_bytes())?,
            Json | Proto => match head.status.as_u16() {
                200 => (head.headers.contains_key("content-encoding"), body.to_bytes().into()),
                400 => return Err(Code::InvalidArgument),
                429 => return Err(Code::ResourceExhausted),
                501 => return Err(Code::Unimplemented),
                other => panic!("HTTP {other}"),
            },
        };
        let message = if was_compressed { gunzip(&message) } else { message };
        Ok(Answer { was_compressed, message })
    }
}

fn unframe(
    mut headers: HeaderMap,
    trailers: Option<HeaderMap>,
    body: &[u8],
) -> Result<(bool, Vec<u8>), Code> {
    if let Some(failure) = Status::from_header_map(&headers) {
        return Err(failure.code());
    }
    let length = u32::from_be_bytes(body[1..5].try_into().unwrap()) as usize;
    let (message, web_trailers) = body[5..].split_at(length);
    headers.extend(trailers.unwrap_or_default());
    for line in str::from_utf8(web_trailers.get(5..).unwrap_or_default()).unwrap().lines() {
        let (name, value) = line.split_once(':').unwrap();
        headers.insert(name.parse::<HeaderName>().unwrap(), value.parse::<HeaderValue>().unwrap());
    }
    assert_eq!(headers["grpc-status"], "0");
    assert!(body[0] == 0 || headers["grpc-encoding"] == "gzip");
    Ok((body[0] == 1, message.to_vec()))
}

#[tokio::test]
async fn requests_and_answers_may_be_in_gzip() {
    let site = Site::start(SetUp::Embedded).await;
    for protocol in PROTOCOLS {
        // Too random to shrink to one part of an answer.
        let text: String = std::iter::repeat_with(fastrand::alphanumeric).take(100_000).collect();
        let publication = v1::PublishRequest { events: vec![post("a").saying(&text)] };
        let sent = gzip(&protocol.encode(&publication));
        let answer = protocol.call(&site, PUBLISH, ["gzip", "gzip"], &sent).await.unwrap();
        assert_eq!(protocol.decode::<v1::PublishResponse>(&answer).accepted, 1);
        assert!(!answer.was_compressed, "{protocol:?} compressed a tiny answer");

        let list = protocol.encode(&request_for("", "top"));
        for (codings, sent, is_compressed) in [
            (["gzip", "br,gzip"], gzip(&list), true),
            (["gzip", "identity"], gzip(&list), false),
            (["identity", "gzip"], list.clone(), matches!(protocol, Json | Proto)),
        ] {
            let answer = protocol.call(&site, LIST, codings, &sent).await.unwrap();
            assert_eq!(answer.was_compressed, is_compressed, "{protocol:?} {codings:?}");
            assert!(protocol.decode::<v1::ListCommentsResponse>(&answer).comments[0].text == text);
        }
    }
}

#[tokio::test]
async fn limits_apply_to_the_decompressed_bytes() {
    let site = Site::start(SetUp::Embedded).await;
    // Each member of a gzip file adds to the one before.
    let spaces = |mebibytes| gzip(&[b' '; 1 << 20]).repeat(mebibytes);
    let gigabyte = spaces(1024);
    assert!(gigabyte.len() < MAX_REQUEST_BYTES);
    for protocol in PROTOCOLS {
        let refused = protocol.call(&site, PUBLISH, ["gzip", "gzip"], &gigabyte).await;
        assert_eq!(refused.unwrap_err(), Code::ResourceExhausted, "{protocol:?}");

        let long = gzip(&protocol.encode(&request(&"x".repeat(5 << 20))));
        let refused = protocol.call(&site, LIST, ["gzip", "gzip"], &long).await;
        assert_eq!(refused.unwrap_err(), Code::ResourceExhausted, "{protocol:?}");
    }
    assert!(site.server.peak_megabytes() < 512);

    let health = async |service: String| {
        let sent = gzip(&HealthCheckRequest { service }.encode_to_vec());
        Grpc.call(&site, "/grpc.health.v1.Health/Check", ["gzip", "gzip"], &sent).await
    };
    assert!(health(String::new()).await.is_ok());
    assert_eq!(health("x".repeat(5000)).await.unwrap_err(), Code::ResourceExhausted);
}

#[tokio::test]
async fn damaged_gzip_and_other_compressions_are_refused() {
    let site = Site::start(SetUp::Embedded).await;
    for protocol in PROTOCOLS {
        let plain = protocol.encode(&v1::PublishRequest { events: vec![post("a")] });
        let whole = gzip(&plain);
        for (coding, sent, code) in [
            ("gzip", &plain[..], Code::InvalidArgument),
            ("gzip", &whole[..whole.len() - 1], Code::InvalidArgument),
            ("br", &whole, Code::Unimplemented),
        ] {
            let refused = protocol.call(&site, PUBLISH, [coding, "gzip"], sent).await;
            assert_eq!(refused.unwrap_err(), code, "{protocol:?}");
        }
    }
    assert!(site.order("top").await.is_empty());
    assert!(Proto.call(&site, PUBLISH, ["gzip", "gzip"], b"").await.is_ok());
}
