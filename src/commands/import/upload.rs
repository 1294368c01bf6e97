//! Sends rows to the server, and counts what came of them.

use anyhow::Result;
use upthread_proto::v1::{
    PublishRequest, PublishResponse, rescore_service_client::RescoreServiceClient,
};

use super::{Row, Tracker};
use crate::client::{BACKOFF, Channel, refusal, with_retries};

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
    with_retries(attempt, BACKOFF, |note| tracker.tell(note)).await.map_err(refusal)
}
