mod crowd;
mod sample;

use std::{
    fs::OpenOptions,
    io::{Write, stdout},
    net::SocketAddr,
};

use anyhow::{Result, ensure};
use crowd::Crowd;
use upthread_proto::v1::{
    ListCommentsRequest, PublishRequest, rescore_service_client::RescoreServiceClient,
};

use super::list::print_thread;
use crate::{
    built_in,
    client::{Client, refusal},
    server::{DEFAULT_ADDRESS, Server, Settings},
};

const TOPIC: &str = "noodles";

#[derive(clap::Args)]
pub struct Demo {
    /// The address to serve on
    #[arg(long, env = "UPTHREAD_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: SocketAddr,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let scratch = tempfile::Builder::new().prefix("upthread-demo-").tempdir()?;
        let formulas = scratch.path().join("formulas");
        built_in::write_to(&formulas)?;
        OpenOptions::new()
            .append(true)
            .open(formulas.join("traffic.toml"))?
            .write_all(crowd::EXPERIMENTS.as_bytes())?;
        let settings =
            Settings::embedded(self.listen, scratch.path().join("data"), formulas.clone());
        let server = Server::start(settings).await?;

        let url = server.url();
        let channel = Client { server: url.clone(), ..Client::default() }.connect().await?;
        let request = PublishRequest { events: sample::events(TOPIC)? };
        let mut rescore = RescoreServiceClient::new(channel.clone());
        let rejections = rescore.publish(request).await.map_err(refusal)?.into_inner().rejections;
        ensure!(rejections.is_empty(), "the sample was rejected: {rejections:?}");

        writeln!(stdout(), "\nA made-up thread under the video \"{}\"", sample::TITLE)?;
        for strategy in ["best", "hot"] {
            writeln!(stdout())?;
            let request = ListCommentsRequest {
                topic_id: TOPIC.into(),
                strategy: strategy.into(),
                ..Default::default()
            };
            print_thread(&channel, request, 6).await?;
        }
        drop(rescore);
        let crowd = tokio::spawn(Crowd::gather(channel).await?.browse());

        let program = std::env::args().next().unwrap_or_else(|| "upthread".to_owned());
        let hot = formulas.join("strategies/hot.toml");
        let hot = hot.display();
        writeln!(
            stdout(),
            r#"
Listening on {url}
The console is at {url}/#/thread?topic={TOPIC}
Simulated readers are browsing four other topics.
Nothing is kept after Ctrl-C. In another terminal, try:

  Sort it another way
    {program} list {TOPIC} --strategy controversial --server {url}

  Like a comment
    curl {url}/upthread.v1.RescoreService/Publish -H 'content-type: application/json' \
      -d '{{"events": [{{"topicId": "{TOPIC}", "vote": {{"commentId": "c9", "userId": "me", "value": 1}}}}]}}'

  Edit a formula, save it, and see the order change
    $EDITOR {hot}
    {program} list {TOPIC} --strategy hot --server {url}

  Read the verdict on a simulated experiment
    {program} report simulated-best-vs-top --server {url}

  See what the simulated readers make hot, and who earns most
    {program} board trending --server {url}
    {program} board weekly --server {url}
"#
        )?;
        let ended = server.run_until_signal().await;
        crowd.abort();
        ended
    }
}
