//! Reads the examples to learn from: the site's own comments, and files of labelled texts.

use std::{
    io::{Write, stderr},
    ops::ControlFlow,
    path::PathBuf,
    sync::atomic::Ordering,
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use upthread_admin::{add_example, add_page};
use upthread_import::{Example, Format, Import, Item, Options};
use upthread_learning::Examples;
use upthread_proto::v1::{ListExamplesRequest, admin_service_client::AdminServiceClient};

use crate::{
    client::{Client, LARGEST_ANSWER, each_page, printable, refusal},
    commands::import::FileFlags,
};

/// A file with the wrong kind of label would otherwise print a line for each row.
const SKIPS_TOLD: u64 = 10;

#[derive(clap::Args)]
pub struct Sources {
    /// Also learn from this table of texts and labels, as CSV, JSON or .xlsx (repeatable)
    #[arg(long, env = "UPTHREAD_EXAMPLES", value_name = "FILE")]
    examples: Vec<PathBuf>,
    /// Leave out the site's own comments. Training then needs no server
    #[arg(long, env = "UPTHREAD_ONLY_EXAMPLES", requires = "examples", value_parser = clap::builder::BoolishValueParser::new())]
    only_examples: bool,
    #[command(flatten)]
    files: FileFlags,
    /// Pass over comments that were removed for this reason, such as "duplicate" (repeatable)
    #[arg(long, env = "UPTHREAD_IGNORE_REASON", value_name = "REASON")]
    ignore_reason: Vec<String>,
}

impl Sources {
    /// Also returns how many rows of the files were skipped.
    pub async fn gather(&self, client: &Client) -> Result<(Examples, u64)> {
        let mut examples = Examples::default();
        let skipped = self.read_files(&mut examples)?;
        if !self.only_examples {
            self.read_site(client, &mut examples).await?;
        }
        Ok((examples, skipped))
    }

    fn read_files(&self, examples: &mut Examples) -> Result<u64> {
        let options =
            Options { examples: true, format: Some(Format::Table), ..self.files.options() };
        let files = Import::new(&self.examples, options)?;
        let (bar, bytes_read) = (progress("Reading files")?, files.bytes_read());
        bar.set_length(files.total_bytes());
        let tell = |line: String| bar.suspend(|| _ = writeln!(stderr(), "{}", printable(&line)));
        let mut skipped = 0;
        files.run(&mut |item| {
            match item {
                Item::Row { events, .. } => {
                    let Example { text, removed } = Example::from_row(events);
                    add_example(examples, &text, removed);
                }
                Item::Skipped { origin, reason } => {
                    skipped += 1;
                    if skipped <= SKIPS_TOLD {
                        tell(format!("{origin}: skipped: {reason}"));
                    }
                }
                Item::Note(note) => tell(format!("note: {note}")),
                Item::Layout(_) | Item::ExportHeader(_) | Item::ExportRow(_) => {}
            }
            bar.set_position(bytes_read.load(Ordering::Relaxed));
            ControlFlow::Continue(())
        })?;
        Ok(skipped)
    }

    async fn read_site(&self, client: &Client, examples: &mut Examples) -> Result<()> {
        let mut admin = AdminServiceClient::new(client.connect().await?)
            .max_decoding_message_size(LARGEST_ANSWER);
        let bar = progress("Reading comments")?;
        each_page(async |page_token| {
            let page = admin.list_examples(ListExamplesRequest { page_token }).await;
            let page = page.map_err(refusal)?.into_inner();
            add_page(examples, &page, &self.ignore_reason);
            bar.inc_length(page.total_size.unsigned_abs());
            bar.inc(page.scanned.unsigned_abs().into());
            Ok(page.next_page_token)
        })
        .await
    }
}

/// It is drawn only on a terminal, and cleared when it is dropped.
pub fn progress(stage: &'static str) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::new(0).with_style(style);
    Ok(bar.with_message(stage).with_finish(ProgressFinish::AndClear))
}
