//! Models, served by a real MLServer behind a line that the tests can cut.

use tonic::transport::server::TcpIncoming;

use crate::harness::*;

/// MLServer is needed on either set-up.
macro_rules! with_mlserver {
    ($($test:ident),+ $(,)?) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        #[ignore = "needs MLServer, PostgreSQL and Redis; use tests/run"]
        async fn $test() {
            for set_up in [SetUp::Embedded, SetUp::Production] {
                let (site, url) = (Site::start(set_up).await, std::env::var("UPTHREAD_TEST_MODELS_URL").unwrap());
                let line = Proxy::to(url.trim_start_matches("http://")).await;
                // A busy machine must not pass for a slow model.
                let example = include_str!("../../deploy/models/models.toml").replace("50ms", "5s");
                site.edit("models.toml", &example.replace("127.0.0.1:8081", &line.address)).await;
                cases::$test(site, line).await;
            }
        }
    )+};
}

with_mlserver!(
    a_stored_model_covers_old_new_and_edited_comments,
    a_dead_model_holds_up_nothing_and_is_filled_in_later,
    a_stored_model_follows_its_inputs,
    a_model_of_the_reader_orders_each_readers_page,
    a_hung_model_costs_a_page_only_its_deadline,
);

const SPAM: &str = "Check out my channel and subscribe for free money, click the link";
const HAM: &str = "I tried the recipe yesterday and the bread came out really well";

mod cases {
    use super::*;

    async fn settles_as(site: &Site, request: Request, order: &[&str]) {
        eventually(&format!("{order:?}, with nothing degraded"), async || {
            let page = site.page(request.clone()).await;
            ids(&page.comments) == order && page.degraded.is_empty()
        })
        .await;
    }

    pub async fn a_stored_model_covers_old_new_and_edited_comments(site: Site, _line: Proxy) {
        site.publish(
            (0..600).map(|n| post(&format!("c{n}")).saying(if n < 599 { SPAM } else { HAM })),
        )
        .await;
        site.publish([reply("r1", "c0").saying(SPAM), reply("r2", "c0").saying(HAM)]).await;
        site.set_score("s", "1 - model.spam").await;
        let best = Request { page_size: 1, ..request("s") };
        settles_as(&site, best.clone(), &["c599"]).await;
        settles_as(&site, Request { parent_id: "c0".into(), ..request("s") }, &["r2", "r1"]).await;

        site.publish([post("new").saying(HAM), post("c599").saying(SPAM)]).await;
        settles_as(&site, best, &["new"]).await;
        site.verify().await;
    }

    pub async fn a_dead_model_holds_up_nothing_and_is_filled_in_later(mut site: Site, line: Proxy) {
        site.set_score("s", "1 - model.spam").await;
        line.cut();
        site.publish([post("spam").saying(SPAM), post("ham").saying(HAM)]).await;
        let page = site.page(request("s")).await;
        assert_eq!((ids(&page.comments), page.comments[0].score), (vec!["spam", "ham"], 1.0));
        assert_eq!(page.degraded, ["model"]);
        assert!(site.page(request("top")).await.degraded.is_empty());

        site.restart().await;
        line.mend();
        settles_as(&site, request("s"), &["ham", "spam"]).await;
        line.cut();
        site.lose_indexes().await;
        settles_as(&site, request("s"), &["ham", "spam"]).await;
    }

    pub async fn a_stored_model_follows_its_inputs(site: Site, line: Proxy) {
        let model = format!(
            "[models.m]\naddress = 'http://{}'\nmodel = 'affinity'\noutput = 'predict_proba'\n\
             column = 1\ninputs = ['1', 'likes', '0', '0']",
            line.address
        );
        site.edit("models.toml", &model).await;
        site.set_score("s", "model.m").await;
        site.publish([post("a"), post("b"), tally("a", 3, 0), tally("b", 5, 0)]).await;
        settles_as(&site, request("s"), &["b", "a"]).await;
        site.publish([tally("a", 6, 0)]).await;
        settles_as(&site, request("s"), &["a", "b"]).await;
    }

    pub async fn a_model_of_the_reader_orders_each_readers_page(site: Site, line: Proxy) {
        site.edit("strategies/s.toml", "score = 'likes'\nrerank = 'model.affinity'").await;
        site.publish([
            post("mid").saying(HAM),
            post("short").saying("Nice"),
            post("long").saying(&HAM.repeat(12)),
        ])
        .await;
        site.publish([user_signal("ann", "long_reads", 1.0)]).await;
        settles_as(&site, request_for("ann", "s"), &["long", "mid", "short"]).await;
        settles_as(&site, request_for("bo", "s"), &["short", "mid", "long"]).await;
        assert!(site.explain("long", "ann", "s").await.factors["model.affinity"] > 0.5);

        line.cut();
        let page = site.page(request_for("ann", "s")).await;
        assert_eq!(
            (ids(&page.comments), page.degraded.clone()),
            (vec!["mid", "short", "long"], vec!["model".into()])
        );
    }

    pub async fn a_hung_model_costs_a_page_only_its_deadline(site: Site, _line: Proxy) {
        let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let model = format!(
            "[models.m]\naddress = 'http://{}'\ninputs = ['rank']",
            silent.local_addr().unwrap()
        );
        site.edit("models.toml", &model).await;
        site.edit("strategies/s.toml", "score = 'likes'\nrerank = 'model.m'").await;
        site.publish(thread(2, |n| n)).await;
        let page = site.page(request_for("ann", "s")).await;
        assert_eq!(
            (ids(&page.comments), page.degraded.clone()),
            (vec!["c1", "c0"], vec!["model".into()])
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_model_server_is_called_over_tls() {
    // It has no models. That its answer says so shows that the call got through.
    let authority = own_stores::Authority::create();
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = format!("https://{}", incoming.local_addr().unwrap());
    let server = tonic::transport::Server::builder().tls_config(authority.for_tonic()).unwrap();
    tokio::spawn(server.serve_with_incoming(tonic::service::Routes::default(), incoming));

    let mut site = Site::start(SetUp::Embedded).await;
    let spam = format!("[models.spam]\naddress = {address:?}\ninputs = 'text'\nbatch_size = 32");
    site.edit("models.toml", &spam).await;
    site.set_score("s", "model.spam").await;
    site.server.kill().await;
    let flags = ["serve".into(), "--data".into(), site.path("data")];
    site.server = Process::start_with(("SSL_CERT_FILE", &authority.ca()), &flags).await;
    site.publish([post("a").saying(HAM)]).await;
    eventually("its answer", async || site.server.log().contains("Unimplemented")).await;
}
