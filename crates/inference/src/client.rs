//! Makes the calls, and keeps a channel for each server and a breaker for each model.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, ClientTlsConfig};
use tonic_prost::ProstCodec;

use crate::breaker::Breaker;
use crate::wire::MODEL_INFER;
use crate::{Endpoint, InferenceError, Rows, request, response};

/// Reloads can name ever more servers and models, so the least recently used are forgotten.
const REMEMBERED: NonZeroUsize = NonZeroUsize::MIN.saturating_add(255);
/// Connecting outlives a call that gives up on it, so that a later call finds it done.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Pings find a connection whose server has gone without closing it.
const PING_INTERVAL: Duration = Duration::from_secs(30);

type SharedBreaker = Arc<Mutex<Breaker>>;

/// Share one among all callers, so that they share connections and breakers.
pub struct Client {
    channels: Mutex<LruCache<String, Channel>>,
    breakers: Mutex<LruCache<(String, String), SharedBreaker>>,
}

impl Default for Client {
    fn default() -> Self {
        Self {
            channels: Mutex::new(LruCache::new(REMEMBERED)),
            breakers: Mutex::new(LruCache::new(REMEMBERED)),
        }
    }
}

impl Client {
    /// One value for each row, which may be NaN if the model says so.
    pub async fn predict(
        &self,
        endpoint: &Endpoint,
        rows: Rows<'_>,
    ) -> Result<Vec<f64>, InferenceError> {
        let key = (endpoint.address.clone(), endpoint.model.clone());
        let breaker = self.breakers.lock().get_or_insert(key, Arc::default).clone();
        let mut values = Vec::new();
        for range in request::split(rows, endpoint.batch_size)? {
            if !breaker.lock().admit(endpoint.deadline) {
                return Err(InferenceError::Resting);
            }
            let result = tokio::time::timeout(endpoint.deadline, self.call(endpoint, rows, range))
                .await
                .unwrap_or(Err(InferenceError::Deadline(endpoint.deadline)));
            record(endpoint, &breaker, result.as_ref().err());
            values.extend(result?);
        }
        Ok(values)
    }

    async fn call(
        &self,
        endpoint: &Endpoint,
        rows: Rows<'_>,
        range: Range<usize>,
    ) -> Result<Vec<f64>, InferenceError> {
        let count = range.len();
        let mut grpc = Grpc::new(self.channel(&endpoint.address)?);
        grpc.ready().await.map_err(|error| InferenceError::transport(&error))?;
        let request = tonic::Request::new(request::build(endpoint, rows, range));
        let answer = grpc
            .unary(request, PathAndQuery::from_static(MODEL_INFER), ProstCodec::default())
            .await
            .map_err(|status| InferenceError::status(&status))?;
        response::read(endpoint, answer.get_ref(), count).map_err(InferenceError::Answer)
    }

    fn channel(&self, address: &str) -> Result<Channel, InferenceError> {
        self.channels.lock().try_get_or_insert_ref(address, || open(address)).cloned()
    }
}

fn open(address: &str) -> Result<Channel, InferenceError> {
    let malformed = || InferenceError::Address(address.to_owned());
    let server = Channel::from_shared(address.to_owned()).map_err(|_| malformed())?;
    let server = match server.uri().scheme_str() {
        Some("http") => server,
        Some("https") => server
            .tls_config(ClientTlsConfig::new().with_native_roots())
            .map_err(|error| InferenceError::transport(&error))?,
        _ => return Err(malformed()),
    };
    Ok(server
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .connect_lazy())
}

fn record(endpoint: &Endpoint, breaker: &SharedBreaker, failure: Option<&InferenceError>) {
    let Endpoint { address, model, .. } = endpoint;
    if let Some(error) = failure {
        metrics::counter!("upthread_model_failures_total", "model" => model.clone()).increment(1);
        if breaker.lock().fail() {
            tracing::warn!(%address, %model, %error, "a model keeps failing, so calls are paused");
        }
    } else if breaker.lock().succeed() {
        tracing::info!(%address, %model, "a model answers again");
    }
}
