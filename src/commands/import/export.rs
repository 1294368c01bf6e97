//! Sends the parts of Upthread's own exports that are not events.

use std::mem;

use anyhow::Result;
use upthread_proto::v1::{self, export_service_client::ExportServiceClient};

use super::Tracker;
use crate::client::{BACKOFF, Channel, refusal, with_retries};

/// Those of one batch. A header ends its batch, so these rows belong to the header before.
pub struct ExportParts {
    pub rows: Vec<v1::ExportRow>,
    pub header: Option<v1::ExportHeader>,
    source: String,
    moved_to: String,
}

impl ExportParts {
    pub fn new(moved_to: Option<String>) -> Self {
        let moved_to = moved_to.unwrap_or_default();
        Self { rows: Vec::new(), header: None, source: String::new(), moved_to }
    }

    pub async fn send(&mut self, server: &Channel, tracker: &mut Tracker) -> Result<()> {
        let client = || ExportServiceClient::new(server.clone());
        let (source, topic_id) = (self.source.clone(), self.moved_to.clone());
        let request = v1::ImportRowsRequest { source, rows: mem::take(&mut self.rows), topic_id };
        if !request.rows.is_empty() {
            let attempt = || async { client().import_rows(request.clone()).await };
            with_retries(attempt, BACKOFF, |note| tracker.tell(note)).await.map_err(refusal)?;
            tracker.totals.rows += request.rows.len() as u64;
        }

        let Some(header) = self.header.take() else { return Ok(()) };
        self.source.clone_from(&header.source);
        let request = v1::StartImportRequest { header: Some(header) };
        let attempt = || async { client().start_import(request.clone()).await };
        let started = with_retries(attempt, BACKOFF, |note| tracker.tell(note)).await;
        if started.map_err(refusal)?.merged {
            tracker.tell(
                "note: the server has data already, so it keeps its own policy and experiments",
            );
        }
        Ok(())
    }
}
