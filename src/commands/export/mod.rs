//! `upthread export`: everything, what has changed since, or a table of comments.

mod cursor_file;
mod table;

use std::{
    io::{BufWriter, Stdout, Write, stderr, stdout},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, ensure};
use backon::ExponentialBuilder;
use clap::builder::NonEmptyStringValueParser;
use cursor_file::CursorFile;
use tonic::{Response, Status};
use upthread_proto::{
    json,
    v1::{self, export_line::Kind, export_service_client::ExportServiceClient},
};

use crate::client::{BACKOFF, Channel, Client, LARGEST_ANSWER, each_page, refusal, with_retries};

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Export {
    /// Only this topic
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new(), group = "narrowed")]
    topic: Option<String>,
    /// Only what is held about this user
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new(), group = "narrowed")]
    user: Option<String>,
    /// Go on printing changes as they come
    #[arg(long, conflicts_with_all = ["narrowed", "csv"])]
    follow: bool,
    /// Keep the place in this file. Once it exists, only the changes since are printed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["narrowed", "csv"])]
    cursor_file: Option<PathBuf>,
    /// Print no export, and of the changes only moderators' decisions
    #[arg(long, conflicts_with_all = ["narrowed", "csv"])]
    decisions: bool,
    /// Print comments with their counts as a table
    #[arg(long)]
    csv: bool,
    /// For a database: put no ' before a cell that a spreadsheet would run as a formula
    #[arg(long, requires = "csv")]
    verbatim: bool,
    #[command(flatten)]
    client: Client,
}

/// The server's calls, each tried again while the server is busy or restarting.
struct Source {
    server: ExportServiceClient<Channel>,
    backoff: ExponentialBuilder,
}

impl Source {
    async fn call<T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        attempt: impl Fn(ExportServiceClient<Channel>) -> F,
    ) -> Result<T, Status> {
        let tell = |note: &str| _ = writeln!(stderr(), "{note}");
        with_retries(|| attempt(self.server.clone()), self.backoff, tell).await
    }
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let file = self.cursor_file.as_deref().map(CursorFile::open).transpose()?;
        let server = ExportServiceClient::new(self.client.connect().await?);
        let source = Source {
            server: server.max_decoding_message_size(LARGEST_ANSWER),
            backoff: if self.follow { BACKOFF.without_max_times() } else { BACKOFF },
        };
        let request = v1::ExportRequest {
            topic_id: self.topic.clone().unwrap_or_default(),
            user_id: self.user.clone().unwrap_or_default(),
            page_token: String::new(),
        };
        if self.csv {
            return table::print(&source, request, self.verbatim).await;
        }

        let mut out = BufWriter::new(stdout());
        let cursor = match file.as_ref().and_then(CursorFile::cursor) {
            Some(cursor) => cursor.to_owned(),
            None if self.decisions => String::new(),
            None => {
                let cursor = print_export(&source, request, &mut out).await?;
                file.as_ref().map_or(Ok(()), |file| file.save(&cursor))?;
                if !self.follow {
                    return Ok(());
                }
                cursor
            }
        };
        self.print_changes(&source, cursor, file.as_ref(), &mut out).await
    }

    async fn print_changes(
        &self,
        source: &Source,
        mut cursor: String,
        file: Option<&CursorFile>,
        out: &mut BufWriter<Stdout>,
    ) -> Result<()> {
        loop {
            let request = &v1::ListChangesRequest { cursor, decisions_only: self.decisions };
            let page =
                source.call(|mut server| async move { server.list_changes(request.clone()).await });
            let page = page.await.map_err(|status| match file {
                Some(file) => file.explain(status),
                None => refusal(status),
            })?;
            for event in &page.events {
                writeln!(out, "{}", json::to_string(event)?)?;
            }
            // The cursor is saved after the lines, so a crash repeats some and loses none.
            out.flush()?;
            if let Some(file) = file.filter(|_| page.cursor != request.cursor) {
                file.save(&page.cursor)?;
            }
            cursor = page.cursor;
            match (page.has_more, self.follow) {
                (true, _) => {}
                (false, true) => tokio::time::sleep(POLL).await,
                (false, false) => return Ok(()),
            }
        }
    }
}

/// Returns the cursor that goes on from it.
async fn print_export(
    source: &Source,
    request: v1::ExportRequest,
    out: &mut BufWriter<Stdout>,
) -> Result<String> {
    let (mut cursor, mut is_empty) = (String::new(), true);
    each_page(async |page_token| {
        let request = &v1::ExportRequest { page_token, ..request.clone() };
        let page = source.call(|mut server| async move { server.export(request.clone()).await });
        let page = page.await.map_err(refusal)?;
        for line in &page.lines {
            if let Some(Kind::Export(header)) = &line.kind {
                cursor.clone_from(&header.cursor);
            }
            is_empty &= matches!(line.kind, Some(Kind::Export(_) | Kind::End(_)));
            let text = match &line.kind {
                Some(Kind::Event(event)) => json::to_string(event)?,
                _ => json::to_string(line)?,
            };
            writeln!(out, "{text}")?;
        }
        Ok(page.next_page_token)
    })
    .await?;
    out.flush()?;
    // A purge of the old id may come next.
    ensure!(!is_empty || request.topic_id.is_empty(), "there is no topic {:?}", request.topic_id);
    if is_empty && !request.user_id.is_empty() {
        _ = writeln!(stderr(), "note: nothing is held about the user {:?}", request.user_id);
    }
    Ok(cursor)
}
