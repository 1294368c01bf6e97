//! Sends rows to the server, and counts what came of them.

use std::time::Duration;

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use tonic::Code;
use upthread_proto::v1::{
    PublishRequest, PublishResponse, rescore_service_client::RescoreServiceClient,
};

use super::{Row, Tracker};
use crate::client::{Channel, refusal};

/// Waits for 30 to 60 seconds in all.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_max_delay(Duration::from_secs(15))
    .with_max_times(5)
    .with_jitter();
const TRANSIENT: [Code; 4] =
    [Code::Unavailable, Code::ResourceExhausted, Code::Unknown, Code::Cancelled];

pub async fn send(server: &Channel, rows: Vec<Row>, tracker: &mut Tracker) -> Result<()> {
    let (mut request, mut origins, count) = (PublishRequest::default(), Vec::new(), rows.len());
    for (row, Row { origin, events }) in rows.into_iter().enumerate() {
        origins.extend(events.iter().map(|_| (row, origin.clone())));
        request.events.extend(events);
    }

    let response = publish(server, request, tracker).await?;
    let rejections = response.rejections.iter();
    let mut rejected: Vec<_> =
        rejections.filter_map(|r| Some((origins.get(r.index as usize)?, &r.message))).collect();
    rejected.dedup_by_key(|((row, _), _)| *row);
    for ((_, origin), message) in &rejected {
        tracker.skip(origin, message);
    }
    tracker.totals.rows += (count - rejected.len()) as u64;
    tracker.totals.events += response.accepted as u64;
    tracker.totals.superseded += response.superseded as u64;
    Ok(())
}

/// Imported events are safe to send twice, so a busy or restarting server is waited for.
async fn publish(
    server: &Channel,
    request: PublishRequest,
    tracker: &Tracker,
) -> Result<PublishResponse> {
    let attempt =
        || async { RescoreServiceClient::new(server.clone()).publish(request.clone()).await };
    let retries = attempt.retry(BACKOFF).when(|status| TRANSIENT.contains(&status.code()));
    let response = retries.notify(|status, wait| {
        tracker.tell(&format!("note: trying again in {} s: {}", wait.as_secs(), status.message()));
    });
    Ok(response.await.map_err(refusal)?.into_inner())
}
