//! What the commands that call a running server share.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow};
use backon::{ExponentialBuilder, Retryable};
use tonic::{
    Code, Request, Response, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{self, Certificate, ClientTlsConfig, Endpoint},
};

/// A connection to the server that sends the key with each call.
pub type Channel = InterceptedService<transport::Channel, Key>;

#[derive(Clone)]
pub struct Key(Option<AsciiMetadataValue>);

impl Interceptor for Key {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(bearer) = &self.0 {
            request.metadata_mut().insert("authorization", bearer.clone());
        }
        Ok(request)
    }
}

/// A page of long comments, or a policy, is larger than tonic allows by default.
pub const LARGEST_ANSWER: usize = 64 << 20;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);

/// Generous, because one call may wait for an index of a million comments to be built.
const CALL_DEADLINE: Duration = Duration::from_secs(300);

/// For a call that is safe to repeat. It waits for 30 to 60 seconds in all.
pub const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_max_delay(Duration::from_secs(15))
    .with_max_times(5)
    .with_jitter();

#[derive(clap::Args, Default)]
pub struct Client {
    /// The running server
    #[arg(
        long,
        env = "UPTHREAD_SERVER",
        value_name = "URL",
        default_value = "http://127.0.0.1:7700"
    )]
    pub server: String,
    /// The secret of an API key. The variable keeps it out of the list of processes
    #[arg(long, env = "UPTHREAD_KEY", value_name = "SECRET", hide_env_values = true)]
    pub key: Option<String>,
    /// Trust this certificate authority, in PEM, and not the system's, for an https:// server
    #[arg(long, env = "UPTHREAD_CA", value_name = "FILE")]
    pub ca: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, env = "UPTHREAD_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    pub json: bool,
}

impl Client {
    pub async fn connect(&self) -> Result<Channel> {
        let server = &self.server;
        let url = if server.contains("://") { server.clone() } else { format!("http://{server}") };
        let endpoint =
            Endpoint::from_shared(url).with_context(|| format!("--server {server:?}"))?;
        let mut endpoint = endpoint.connect_timeout(CONNECT_DEADLINE).timeout(CALL_DEADLINE);
        if endpoint.uri().scheme_str() == Some("https") {
            endpoint = endpoint.tls_config(self.tls()?)?;
        }
        let key = self.key.as_ref().map(|secret| format!("Bearer {}", secret.trim()).parse());
        let key =
            Key(key.transpose().ok().context("--key may hold only visible ASCII characters")?);
        let channel = endpoint.connect().await.map_err(|error| {
            let error = anyhow!(error);
            let cause = error.root_cause();
            anyhow!(
                "no server at {server}: {cause}. Start one with `upthread serve`, or set --server"
            )
        })?;
        Ok(InterceptedService::new(channel, key))
    }

    fn tls(&self) -> Result<ClientTlsConfig> {
        let Some(path) = &self.ca else { return Ok(ClientTlsConfig::new().with_native_roots()) };
        let pem = fs::read(path).with_context(|| format!("--ca {}", path.display()))?;
        Ok(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)))
    }
}

/// Calls `read` with each page's token. It returns the next token, which is empty at the end.
pub async fn each_page(mut read: impl AsyncFnMut(String) -> Result<String>) -> Result<()> {
    let mut token = read(String::new()).await?;
    while !token.is_empty() {
        token = read(token).await?;
    }
    Ok(())
}

/// The first `limit` items of a list, as one page. `fetch` takes a page size and a token, and
/// `parts` picks out a page's items and its next token.
pub async fn first_items<Page: Default, Item>(
    limit: usize,
    mut fetch: impl AsyncFnMut(i32, String) -> Result<Response<Page>, Status>,
    parts: fn(&mut Page) -> (&mut Vec<Item>, &str),
) -> Result<Page> {
    let (mut page, mut all) = (Page::default(), Vec::new());
    each_page(async |token| {
        let size = (limit - all.len()).try_into().unwrap_or(i32::MAX);
        page = fetch(size, token).await.map_err(refusal)?.into_inner();
        let (items, next) = parts(&mut page);
        all.append(items);
        Ok(if all.len() < limit { next.to_owned() } else { String::new() })
    })
    .await?;
    *parts(&mut page).0 = all;
    Ok(page)
}

/// Tries a call again while the server is busy or restarting, and tells the user each time.
pub async fn with_retries<T, F: Future<Output = Result<Response<T>, Status>>>(
    attempt: impl FnMut() -> F,
    backoff: ExponentialBuilder,
    tell: impl Fn(&str),
) -> Result<T, Status> {
    use Code::*;
    let is_transient = |status: &Status| {
        matches!(status.code(), Unavailable | ResourceExhausted | Unknown | Cancelled)
    };
    let answer = attempt.retry(backoff).when(is_transient).notify(|status, wait| {
        tell(&format!("note: trying again in {} s: {}", wait.as_secs(), status.message()));
    });
    answer.await.map(Response::into_inner)
}

pub fn refusal(status: Status) -> anyhow::Error {
    match status.code() {
        Code::InvalidArgument | Code::NotFound | Code::Unimplemented | Code::FailedPrecondition => {
            anyhow!("{}", status.message())
        }
        Code::Unauthenticated => anyhow!("{}; set --key or UPTHREAD_KEY", status.message()),
        code => anyhow!("{} ({code:?})", status.message()),
    }
}

/// One line that is safe to print: text from a file or a comment must not steer the terminal.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || reorders(c), " ")
}
