//! A promotion loses edits of the policy that running processes had put in force.

use crate::harness::{own_stores::PostgresServer, *};

/// A site with one comment, which `top` scores 1 in revision 2. Its standby gets nothing later.
struct Pair {
    site: Site,
    primary: PostgresServer,
    standby: PostgresServer,
}

impl Pair {
    async fn start() -> Self {
        let primary = PostgresServer::primary().await;
        let link = Proxy::to(&primary.address()).await;
        let standby = primary.standby(&link.address).await;
        let site = Site::on(Some(Stores::replicated(&primary, None).await)).await;
        site.publish([post("a").by("ann")]).await;
        site.set_score("top", "1").await;
        standby.catch_up_with(&primary).await;
        link.cut();
        Self { site, primary, standby }
    }

    async fn promote(&mut self) {
        self.primary.crash().await;
        self.standby.promote().await;
        self.site.stores.as_mut().unwrap().move_postgres(&self.standby);
    }
}

/// The page may come from the process's caches.
async fn comes_to_score(server: &Process, score: f64) {
    eventually(&format!("a score of {score}"), async || {
        let page = server.rerank().list_comments(Request { fresh: false, ..request("top") }).await;
        page.is_ok_and(|page| page.get_ref().comments[0].score == score)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn every_process_goes_back_and_then_takes_the_next_edit() {
    let mut pair = Pair::start().await;
    let (awake, asleep) = (pair.site.process("rerank").await, pair.site.process("rerank").await);
    pair.site.set_score("top", "2").await;
    comes_to_score(&awake, 2.0).await;
    comes_to_score(&asleep, 2.0).await;

    asleep.signal("STOP").await;
    pair.site.server.kill().await;
    pair.promote().await;
    comes_to_score(&awake, 1.0).await;

    // This edit gets the number of the lost one.
    pair.site.save("strategies/top.toml", "score = 3");
    pair.site.restart().await;
    assert_eq!(pair.site.policy_status().await.revision, 3);
    asleep.signal("CONT").await;
    comes_to_score(&awake, 3.0).await;
    comes_to_score(&asleep, 3.0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_watched_folder_is_recorded_again_and_leaves_no_gap() {
    let mut pair = Pair::start().await;
    pair.site.set_score("top", "2").await;
    pair.site.set_score("top", "3").await;

    pair.promote().await;
    comes_to_score(&pair.site.process("rerank").await, 3.0).await;
    let is_in_force = async || pair.site.server.metric("upthread_policy_revision").await == 3.0;
    eventually("the folder is revision 3", is_in_force).await;
    pair.site.set_score("top", "4").await;
    let numbers = Vec::from_iter(pair.site.revisions().await.iter().map(|one| one.revision));
    assert_eq!(numbers, [4, 3, 2, 1]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_standby_takes_the_policy_back_if_it_lost_a_revision_and_not_if_it_lags() {
    let Pair { site, primary, standby: behind } = Pair::start().await;
    site.set_score("top", "2").await;
    let ahead = primary.standby(&primary.address()).await;
    let name = Proxy::to(&ahead.address()).await;
    let replica_url = format!("--replica-url=postgres://upthread@{}/postgres", name.address);
    let alone = Process::start(&["serve", "--roles=rerank", &replica_url]).await;
    let replica_url = format!("--replica-url={}/postgres", behind.url());
    let beside = site.process_with(&["--roles=rerank", &replica_url]).await;
    comes_to_score(&alone, 2.0).await;

    primary.crash().await;
    eventually("the standby stands in", async || {
        let page = beside.rerank().list_comments(Request { fresh: false, ..request("top") }).await;
        page.is_ok_and(|page| page.get_ref().degraded == ["primary"])
    })
    .await;
    name.lead_to(&behind.address());
    ahead.crash().await;
    comes_to_score(&alone, 1.0).await;
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    comes_to_score(&beside, 2.0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn an_index_that_missed_an_authors_signal_while_its_formula_was_lost_is_rebuilt() {
    let mut pair = Pair::start().await;
    pair.site.set_score("top", "author.karma").await;
    comes_to_score(&pair.site.server, 0.0).await;

    pair.site.server.kill().await;
    pair.promote().await;
    pair.site.save("strategies/top.toml", "score = 1");
    pair.site.restart().await;
    pair.site.publish([user_signal("ann", "karma", 50.0)]).await;
    pair.site.set_score("top", "author.karma").await;
    comes_to_score(&pair.site.server, 50.0).await;
    pair.site.verify().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn verify_does_not_blame_an_index_for_what_a_promotion_lost() {
    let mut pair = Pair::start().await;
    pair.site.publish([post("lost")]).await;
    comes_to_score(&pair.site.server, 1.0).await;

    pair.site.server.kill().await;
    pair.promote().await;
    pair.site.restart().await;
    pair.site.verify().await;
}
