//! Logs and traces.

use std::{
    collections::HashMap,
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{Context, Result};
use axum::http::HeaderMap;
use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithTonicConfig};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tonic::transport::ClientTlsConfig;
use tracing::{Level, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{EnvFilter, filter::Targets, prelude::*};

const NAME: &str = "upthread";
const EXPORT_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Telemetry {
    /// How the log on stderr is written. UPTHREAD_LOG sets its level
    #[arg(
        long,
        global = true,
        env = "UPTHREAD_LOG_FORMAT",
        default_value = "text",
        help_heading = "Logs and traces"
    )]
    log_format: LogFormat,
    /// Send traces to this OpenTelemetry collector, over gRPC
    #[arg(
        long,
        global = true,
        env = "UPTHREAD_OTLP_ENDPOINT",
        value_name = "URL",
        help_heading = "Logs and traces",
        hide_env_values = true
    )]
    otlp_endpoint: Option<String>,
}

impl Telemetry {
    /// Shut the provider down at the end, to send the last spans.
    pub fn start(&self) -> Result<Option<SdkTracerProvider>> {
        let level =
            EnvFilter::try_from_env("UPTHREAD_LOG").unwrap_or_else(|_| "info,sqlx=warn".into());
        let log = tracing_subscriber::fmt::layer().with_target(false).with_writer(io::stderr);
        let log = match self.log_format {
            LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).boxed(),
            LogFormat::Json => log.json().flatten_event(true).boxed(),
        };
        let provider = self.otlp_endpoint.as_deref().map(provider).transpose()?;
        let traces = provider.as_ref().map(|provider| {
            let ours = Targets::new().with_target(NAME, Level::DEBUG);
            tracing_opentelemetry::layer().with_tracer(provider.tracer(NAME)).with_filter(ours)
        });
        tracing_subscriber::registry().with(log.with_filter(level)).with(traces).init();
        Ok(provider)
    }
}

/// It goes on from the caller's `traceparent`, and costs nothing while no traces are sent.
pub fn call_span(method: &str, headers: &HeaderMap) -> Span {
    let span = tracing::debug_span!("call", otel.name = method, otel.kind = "server");
    if !span.is_disabled() {
        let header =
            |name: &str| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()));
        let carried: HashMap<_, _> =
            ["traceparent", "tracestate"].into_iter().filter_map(header).collect();
        _ = span.set_parent(TraceContextPropagator::new().extract(&carried));
    }
    span
}

fn provider(endpoint: &str) -> Result<SdkTracerProvider> {
    let mut exporter = SpanExporter::builder().with_tonic();
    if endpoint.starts_with("https://") {
        exporter = exporter.with_tls_config(ClientTlsConfig::new().with_native_roots());
    }
    let exporter = exporter.with_endpoint(endpoint).with_timeout(EXPORT_DEADLINE).build();
    let exporter =
        exporter.ok().context("--otlp-endpoint must be a URL such as http://127.0.0.1:4317, or https:// with system roots to trust")?;
    let resource = Resource::builder().with_service_name(NAME).build();
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build())
}
