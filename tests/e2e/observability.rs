//! Metrics, logs, traces and the details of errors.

use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTraceServiceRequest, ExportTraceServiceResponse,
        trace_service_server::{TraceService, TraceServiceServer},
    },
    trace::v1::Span,
};
use tonic::{IntoRequest, Response, Status, transport::server::TcpIncoming};
use tonic_types::StatusExt;

use crate::harness::{own_stores::Authority, *};

#[tokio::test]
async fn metrics_tell_of_calls_caches_and_the_policy_with_no_id_as_a_label() {
    let site = Site::start(SetUp::Embedded).await;
    site.try_publish([post("an-id").in_topic("an-id"), post("")]).await;
    for _ in 0..2 {
        site.page(Request { topic_id: "an-id".into(), fresh: false, ..request_for("an-id", "") })
            .await;
    }
    site.server.json("RerankService/ListComments", "{}").await;
    site.server.json("RerankService/an-id", "{}").await;
    site.save("traffic.toml", "default = 'an-id'");
    eventually("the rejection", async || {
        site.server.metric("upthread_policy_rejected").await == 1.0
    })
    .await;

    for (name, expected) in [
        (r#"upthread_calls_total{method="ListComments",code="ok"}"#, 2.0),
        (r#"upthread_calls_total{method="ListComments",code="invalid_argument"}"#, 1.0),
        (r#"upthread_call_seconds_count{method="ListComments"}"#, 3.0),
        (r#"upthread_cache_requests_total{cache="first_pages",outcome="hit"}"#, 1.0),
        (r#"upthread_events_total{outcome="rejected"}"#, 1.0),
        ("upthread_ingest_lag_seconds_count", 1.0),
        ("upthread_policy_revision", 1.0),
        ("upthread_store_up", 1.0),
    ] {
        assert_eq!(site.server.metric(name).await, expected, "{name}");
    }
    let all =
        String::from_utf8(site.server.http("GET /metrics", "text/plain", b"").await.1).unwrap();
    assert!(all.contains("upthread_jobs{") && !all.contains("an-id"));
}

#[tokio::test]
async fn an_invalid_argument_names_its_field_in_the_details() {
    let site = Site::start(SetUp::Embedded).await;
    let refused =
        site.server.rerank().list_comments(Request { page_size: -1, ..request("") }).await;
    let violations = refused.unwrap_err().get_details_bad_request().unwrap().field_violations;
    assert_eq!(violations[0].field, "page_size");
}

struct Collector(flume::Sender<Span>);

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: tonic::Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        let scopes =
            request.into_inner().resource_spans.into_iter().flat_map(|all| all.scope_spans);
        scopes.flat_map(|scope| scope.spans).for_each(|span| self.0.send(span).unwrap());
        Ok(Response::new(Default::default()))
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_pages_steps_join_the_callers_trace_and_the_log_is_json() {
    let (site, (spans, collected)) = (Site::start(SetUp::Embedded).await, flume::unbounded());
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let endpoint = format!("--otlp-endpoint=http://{}", incoming.local_addr().unwrap());
    tokio::spawn(
        tonic::transport::Server::builder()
            .serve_with_incoming(TraceServiceServer::new(Collector(spans)), incoming),
    );
    site.publish(thread(3, |n| n)).await;

    let mut server = site.process_with(&[&endpoint, "--log-format=json"]).await;
    let mut traced = request("best").into_request();
    let parent = format!("00-{}-{}-01", "07".repeat(16), "09".repeat(8));
    traced.metadata_mut().insert("traceparent", parent.parse().unwrap());
    server.rerank().list_comments(traced).await.unwrap();
    assert!(server.terminate().await);

    let mut names: Vec<_> =
        collected.drain().filter(|span| span.trace_id == [7; 16]).map(|span| span.name).collect();
    names.sort();
    assert_eq!(
        names,
        ["ListComments", "assign", "attach", "gather", "load_head", "present", "select"]
    );
    let first: serde_json::Value =
        serde_json::from_str(server.log().lines().next().unwrap()).unwrap();
    assert_eq!((&first["message"], &first["revision"]), (&"policy in force".into(), &1.into()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn traces_go_over_tls_to_a_collector_that_is_trusted() {
    let (authority, (spans, collected)) = (Authority::create(), flume::unbounded());
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let endpoint = format!("--otlp-endpoint=https://{}", incoming.local_addr().unwrap());
    let collector = tonic::transport::Server::builder().tls_config(authority.for_tonic()).unwrap();
    tokio::spawn(
        collector.serve_with_incoming(TraceServiceServer::new(Collector(spans)), incoming),
    );

    let folder = tempfile::tempdir().unwrap();
    let flags = ["serve", "--data", folder.path().to_str().unwrap(), &endpoint];
    for (ca, is_trusted) in [(&Authority::create(), false), (&authority, true)] {
        let mut server = Process::start_with(("SSL_CERT_FILE", &ca.ca()), &flags).await;
        server.rerank().list_comments(request("best")).await.unwrap();
        assert!(server.terminate().await);
        assert_eq!(collected.drain().any(|span| span.name == "ListComments"), is_trusted);
    }
}
