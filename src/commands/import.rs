use std::{
    io::{Write, stderr, stdout},
    mem,
    ops::ControlFlow,
    path::PathBuf,
    process::ExitCode,
    sync::atomic::Ordering,
    time::Duration,
};

use anyhow::{Context, Result};
use backon::{ExponentialBuilder, Retryable};
use indicatif::{ProgressBar, ProgressStyle};
use prost::Message;
use tonic::Code;
use upthread_import::{DateOrder, Encoding, Format, Item, Mapping, Options, Origin, Zone};
use upthread_proto::{
    MAX_PUBLISH_EVENTS, MAX_REQUEST_BYTES,
    v1::{PublishRequest, PublishResponse, rescore_service_client::RescoreServiceClient},
};

use crate::client::{Channel, Client, printable, refusal};

// Well under the server's limits, so that live traffic gets its turn between batches.
const BATCH_EVENTS: usize = MAX_PUBLISH_EVENTS / 2;
const BATCH_BYTES: usize = MAX_REQUEST_BYTES / 4;

/// Waits for 30 to 60 seconds in all.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_max_delay(Duration::from_secs(15))
    .with_max_times(5)
    .with_jitter();
const TRANSIENT: [Code; 4] =
    [Code::Unavailable, Code::ResourceExhausted, Code::Unknown, Code::Cancelled];

#[derive(clap::Args)]
pub struct Import {
    /// Files, or the folder of a Stack Exchange dump
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// events, table, reddit or stackexchange, where the name and content don't say
    #[arg(long, env = "UPTHREAD_FORMAT")]
    format: Option<Format>,
    /// Read a field from a column of another name (repeatable)
    #[arg(long, env = "UPTHREAD_MAP", value_name = "FIELD=COLUMN")]
    map: Vec<Mapping>,
    /// Put every comment in this topic
    #[arg(long, env = "UPTHREAD_TOPIC", value_name = "ID")]
    topic: Option<String>,
    /// The files' encoding, such as gbk or windows-1252 [default: utf-8]
    #[arg(long, env = "UPTHREAD_ENCODING")]
    encoding: Option<Encoding>,
    /// The zone of times that name none, such as Asia/Shanghai [default: UTC]
    #[arg(long, env = "UPTHREAD_TIME_ZONE", value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<Zone>,
    /// How to read a date such as 01/02/2024: dmy or mdy
    #[arg(long, env = "UPTHREAD_DATE_ORDER", value_name = "ORDER")]
    date_order: Option<DateOrder>,
    #[command(flatten)]
    client: Client,
}

#[derive(Default, serde::Serialize)]
struct Totals {
    rows: u64,
    events: u64,
    skipped: u64,
    superseded: u64,
}

impl Import {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { paths, format, map, topic, encoding, time_zone, date_order, client } = self;
        let options = Options {
            format,
            columns: map,
            topic,
            encoding,
            time_zone,
            date_order,
            examples: false,
        };
        let import = upthread_import::Import::new(&paths, options)?;
        let style =
            ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {msg}, {eta} left")?;
        let mut upload = Upload {
            server: RescoreServiceClient::new(client.connect().await?),
            progress: ProgressBar::new(import.total_bytes()).with_style(style),
            totals: Totals::default(),
        };

        // Reading goes on while the previous batch is being written.
        let bytes_read = import.bytes_read();
        let (batches, ready) = flume::bounded(1);
        let reader = tokio::task::spawn_blocking(move || read_batches(import, &batches));
        while let Ok(batch) = ready.recv_async().await {
            let sent = upload.send(batch).await.inspect_err(|_| upload.progress.finish_and_clear());
            sent.with_context(|| upload.stopped())?;
            upload.progress.set_position(bytes_read.load(Ordering::Relaxed));
        }
        upload.progress.finish_and_clear();
        reader.await?.with_context(|| upload.stopped())?;

        let Totals { rows, events, skipped, superseded } = upload.totals;
        if superseded > 0 {
            upload.tell(&format!("note: events that lost to a later fact: {superseded}"));
        }
        let summary = match client.json {
            true => serde_json::to_string(&upload.totals)?,
            false => format!("Rows imported: {rows} (events: {events}). Rows skipped: {skipped}."),
        };
        _ = writeln!(stdout(), "{summary}");
        Ok(if skipped == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn read_batches(import: upthread_import::Import, batches: &flume::Sender<Vec<Item>>) -> Result<()> {
    let (mut batch, mut count, mut bytes) = (Vec::new(), 0, 0);
    let result = import.run(&mut |item| {
        if let Item::Row { events, .. } = &item {
            count += events.len();
            bytes += events.iter().map(Message::encoded_len).sum::<usize>();
        }
        batch.push(item);
        if count.max(batch.len()) < BATCH_EVENTS && bytes < BATCH_BYTES {
            return ControlFlow::Continue(());
        }
        (count, bytes) = (0, 0);
        batches.send(mem::take(&mut batch)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    // Sent even after an error, so that everything before the faulty line is imported.
    _ = batches.send(batch);
    Ok(result?)
}

struct Upload {
    server: RescoreServiceClient<Channel>,
    progress: ProgressBar,
    totals: Totals,
}

impl Upload {
    async fn send(&mut self, batch: Vec<Item>) -> Result<()> {
        let (mut request, mut origins) = (PublishRequest::default(), Vec::new());
        let mut rows = 0;
        for item in batch {
            match item {
                Item::Note(note) => self.tell(&format!("note: {note}")),
                Item::Skipped { origin, reason } => self.skip(&origin, &reason),
                Item::Row { origin, events } => {
                    rows += 1;
                    origins.extend(events.iter().map(|_| (rows, origin.clone())));
                    request.events.extend(events);
                }
            }
        }

        let response = self.publish(request).await?;
        let rejections = response.rejections.iter();
        let mut rejected: Vec<_> =
            rejections.filter_map(|r| Some((origins.get(r.index as usize)?, &r.message))).collect();
        rejected.dedup_by_key(|((row, _), _)| *row);
        for ((_, origin), message) in &rejected {
            self.skip(origin, message);
        }
        self.totals.rows += rows - rejected.len() as u64;
        self.totals.events += response.accepted as u64;
        self.totals.superseded += response.superseded as u64;
        self.progress.set_message(format!("{} rows", self.totals.rows));
        Ok(())
    }

    /// Imported events are safe to send twice, so a busy or restarting server is waited for.
    async fn publish(&self, request: PublishRequest) -> Result<PublishResponse> {
        let attempt = || async { self.server.clone().publish(request.clone()).await };
        let retries = attempt.retry(BACKOFF).when(|status| TRANSIENT.contains(&status.code()));
        let response = retries.notify(|status, wait| {
            self.tell(&format!("note: trying again in {} s: {}", wait.as_secs(), status.message()));
        });
        Ok(response.await.map_err(refusal)?.into_inner())
    }

    fn skip(&mut self, origin: &Origin, reason: &str) {
        self.totals.skipped += 1;
        self.tell(&format!("{origin}: skipped: {reason}"));
    }

    fn tell(&self, line: &str) {
        self.progress.suspend(|| _ = writeln!(stderr(), "{}", printable(line)));
    }

    fn stopped(&self) -> String {
        match self.totals.rows {
            0 => "nothing was imported".to_owned(),
            rows => format!("the import stopped after {rows} rows, and is safe to run again"),
        }
    }
}
