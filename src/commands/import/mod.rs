mod dry_run;
mod export;
mod flags;
mod upload;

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
use dry_run::DryRun;
use export::ExportParts;
use flags::CommentFlags;
pub use flags::FileFlags;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use prost::Message;
use tokio::time::timeout;
use upthread_import::{Item, Origin};
use upthread_proto::{MAX_PUBLISH_EVENTS, MAX_REQUEST_BYTES, v1::Event};

use crate::client::{Client, printable};

// Well under the server's limits, so that live traffic gets its turn between batches.
const BATCH_EVENTS: usize = MAX_PUBLISH_EVENTS / 2;
const BATCH_BYTES: usize = MAX_REQUEST_BYTES / 4;

/// The first pass over a table gives no batches, so the bar can't wait for them.
const PROGRESS_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Import {
    /// Files, or the folder of a Stack Exchange dump
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Send nothing, and show the counts, the mapping and the first rows. It needs no server
    #[arg(long, env = "UPTHREAD_DRY_RUN", value_parser = clap::builder::BoolishValueParser::new())]
    dry_run: bool,
    #[command(flatten)]
    files: FileFlags,
    #[command(flatten)]
    comments: CommentFlags,
    #[command(flatten)]
    client: Client,
}

struct Row {
    origin: Origin,
    events: Vec<Event>,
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
        let Self { paths, dry_run, files, comments, client } = self;
        let options = comments.add_to(files.options());
        let mut export = ExportParts::new(options.topic.clone());
        let import = upthread_import::Import::new(&paths, options)?;
        let server = if dry_run { None } else { Some(client.connect().await?) };
        let (mut tracker, mut preview) = (Tracker::new(import.total_bytes())?, DryRun::default());

        // Reading goes on while the previous batch is being written.
        let bytes_read = import.bytes_read();
        let (batches, ready) = flume::bounded(1);
        let reader = tokio::task::spawn_blocking(move || read_batches(import, &batches));
        loop {
            tracker.progress.set_position(bytes_read.load(Ordering::Relaxed));
            let Ok(batch) = timeout(PROGRESS_EVERY, ready.recv_async()).await else { continue };
            let Ok(batch) = batch else { break };
            let mut rows = Vec::new();
            for item in batch {
                match item {
                    Item::Row { origin, events } => rows.push(Row { origin, events }),
                    Item::ExportHeader(header) => export.header = Some(*header),
                    Item::ExportRow(row) => export.rows.push(row),
                    Item::Skipped { origin, reason } => tracker.skip(&origin, &reason),
                    Item::Note(note) => tracker.tell(&format!("note: {note}")),
                    Item::Layout(layout) => preview.layouts.push(layout),
                }
            }
            match &server {
                Some(server) => {
                    let sent = upload::send(server, rows, &mut tracker).await;
                    sent.with_context(|| tracker.stopped(false))?;
                    let sent = export.send(server, &mut tracker).await;
                    sent.with_context(|| tracker.stopped(false))?;
                }
                None => {
                    rows.into_iter().for_each(|row| preview.add(row, &mut tracker.totals));
                    tracker.totals.rows += export.rows.drain(..).len() as u64;
                }
            }
            tracker.progress.set_message(format!("{} rows", tracker.totals.rows));
        }
        tracker.progress.finish_and_clear();
        reader.await?.with_context(|| tracker.stopped(dry_run))?;

        let Totals { rows, events, skipped, superseded } = tracker.totals;
        if superseded > 0 {
            tracker.tell(&format!("note: events that lost to a later fact: {superseded}"));
        }
        if dry_run {
            preview.print(&tracker.totals, client.json)?;
        } else if client.json {
            _ = writeln!(stdout(), "{}", serde_json::to_string(&tracker.totals)?);
        } else {
            _ = writeln!(
                stdout(),
                "Rows imported: {rows} (events: {events}). Rows skipped: {skipped}."
            );
        }
        Ok(if skipped == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn read_batches(import: upthread_import::Import, batches: &flume::Sender<Vec<Item>>) -> Result<()> {
    let (mut batch, mut count, mut bytes) = (Vec::new(), 0, 0);
    let result = import.run(&mut |item| {
        if let Item::Row { events, .. } = &item {
            count += events.len();
            bytes += events.iter().map(Message::encoded_len).sum::<usize>();
        } else if let Item::ExportRow(row) = &item {
            bytes += row.encoded_len();
        }
        let is_header = matches!(item, Item::ExportHeader(_));
        batch.push(item);
        if count.max(batch.len()) < BATCH_EVENTS && bytes < BATCH_BYTES && !is_header {
            return ControlFlow::Continue(());
        }
        (count, bytes) = (0, 0);
        batches.send(mem::take(&mut batch)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    // Sent even after an error, so that everything before the faulty line is imported.
    _ = batches.send(batch);
    Ok(result?)
}

/// Keeps the user informed.
struct Tracker {
    progress: ProgressBar,
    totals: Totals,
}

impl Tracker {
    fn new(bytes: u64) -> Result<Self> {
        let style =
            ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {msg}, {eta} left")?;
        let progress = ProgressBar::new(bytes).with_style(style).with_message("checking");
        Ok(Self {
            progress: progress.with_finish(ProgressFinish::AndClear),
            totals: Totals::default(),
        })
    }

    fn skip(&mut self, origin: &Origin, reason: &str) {
        self.totals.skipped += 1;
        self.tell(&format!("{origin}: skipped: {reason}"));
    }

    fn tell(&self, line: &str) {
        self.progress.suspend(|| _ = writeln!(stderr(), "{}", printable(line)));
    }

    fn stopped(&self, is_dry_run: bool) -> String {
        match self.totals.rows {
            rows if rows == 0 || is_dry_run => "nothing was imported".to_owned(),
            rows => format!("the import stopped after {rows} rows, and is safe to run again"),
        }
    }
}
