use std::{fs, path::PathBuf};

use tempfile::TempDir;
use upthread_boards::BoardStore;
use upthread_db::{Database, HashSecret, PostgresSettings};
use upthread_experiment::ExperimentStore;
use upthread_jobs::Queue;
use upthread_proto::{MAX_PUBLISH_EVENTS, v1};
use upthread_store::Store;

use super::{
    Clock, Printed, Process, Request, SetUp, TOPIC, eventually,
    storage::{self, Stores},
    upthread,
};

/// A server with storage and a policy folder of its own.
pub struct Site {
    pub server: Process,
    /// `None` when embedded.
    pub stores: Option<Stores>,
    folder: TempDir,
}

/// A fresh first page of the topic `t`.
pub fn request(strategy: &str) -> Request {
    Request { topic_id: TOPIC.into(), strategy: strategy.into(), fresh: true, ..Request::default() }
}

/// The same, for a reader, and with texts.
pub fn request_for(viewer: &str, strategy: &str) -> Request {
    Request { viewer_id: viewer.into(), include_text: true, ..request(strategy) }
}

impl Site {
    pub async fn start(set_up: SetUp) -> Self {
        Self::on(match set_up {
            SetUp::Embedded => None,
            SetUp::Production => Some(Stores::create().await),
            SetUp::Citus => Some(Stores::on_citus(None).await),
        })
        .await
    }

    /// With the built-in policy in a folder.
    pub async fn on(stores: Option<Stores>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        assert!(upthread(&["init".into(), folder.path().join("formulas")]).await.succeeded);
        Self::open(folder, stores).await
    }

    /// Serves the policy in the folder's `formulas`, from these stores or else from its `data`.
    pub async fn open(folder: TempDir, stores: Option<Stores>) -> Self {
        let server = Process::start(&serve(stores.as_ref(), &folder, true)).await;
        Self { server, stores, folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Another process on the same storage, which follows the policy in SQL.
    pub async fn process(&self, roles: &str) -> Process {
        self.process_with(&[format!("--roles={roles}")]).await
    }

    pub async fn process_with(&self, flags: &[impl AsRef<str>]) -> Process {
        let mut arguments = serve(self.stores.as_ref(), &self.folder, false);
        arguments.extend(flags.iter().map(|flag| flag.as_ref().to_owned()));
        Process::start(&arguments).await
    }

    /// Another process with every role, whose clock the test can step.
    pub async fn process_by(&self, clock: &Clock) -> Process {
        Process::start_by(Some(clock), &serve(self.stores.as_ref(), &self.folder, false)).await
    }

    /// After a `kill -9`.
    pub async fn restart(&mut self) {
        self.server.kill().await;
        self.server = Process::start(&serve(self.stores.as_ref(), &self.folder, true)).await;
    }

    /// The same, but the new server is given no policy folder.
    pub async fn restart_without_folder(&mut self) {
        self.server.kill().await;
        self.server = Process::start(&serve(self.stores.as_ref(), &self.folder, false)).await;
    }

    /// Restarts the server with this value of `UPTHREAD_LOG`.
    pub async fn restart_logging(&mut self, level: &str) {
        self.server.kill().await;
        let arguments = serve(self.stores.as_ref(), &self.folder, true);
        self.server = Process::start_with(("UPTHREAD_LOG", level), &arguments).await;
    }

    /// To bring on at once what would take the server days, or luck.
    pub async fn database(&self) -> Database {
        let secret = HashSecret::default();
        match &self.stores {
            Some(stores) => {
                Database::postgres(PostgresSettings::new(&stores.database_url()), secret)
                    .await
                    .unwrap()
            }
            None => Database::sqlite(&self.path("data"), secret).await.unwrap(),
        }
    }

    pub async fn jobs(&self) -> Queue {
        Queue::new(self.database().await)
    }

    pub async fn board_store(&self) -> BoardStore {
        BoardStore::new(Store::new(self.database().await))
    }

    pub async fn experiment_store(&self) -> ExperimentStore {
        ExperimentStore::new(Store::new(self.database().await))
    }

    pub async fn lose_indexes(&mut self) {
        match &self.stores {
            Some(stores) => stores.command(&["FLUSHDB"]).await,
            None => self.restart().await,
        }
    }

    pub async fn try_publish(
        &self,
        events: impl IntoIterator<Item = v1::Event>,
    ) -> v1::PublishResponse {
        self.server.publish(events).await
    }

    pub async fn publish(&self, events: impl IntoIterator<Item = v1::Event>) {
        for part in events.into_iter().collect::<Vec<_>>().chunks(MAX_PUBLISH_EVENTS) {
            let response = self.try_publish(part.to_vec()).await;
            assert_eq!((response.accepted as usize, response.rejections), (part.len(), vec![]));
        }
    }

    pub async fn page(&self, request: Request) -> v1::ListCommentsResponse {
        self.server.rerank().list_comments(request).await.unwrap().into_inner()
    }

    pub async fn get_comments(&self, request: v1::GetCommentsRequest) -> v1::GetCommentsResponse {
        self.server.rerank().get_comments(request).await.unwrap().into_inner()
    }

    /// Every page from this request on.
    pub async fn walk(&self, mut request: Request) -> Vec<v1::RankedComment> {
        let mut comments = Vec::new();
        loop {
            let page = self.page(request.clone()).await;
            comments.extend(page.comments);
            if page.next_page_token.is_empty() {
                return comments;
            }
            request.page_token = page.next_page_token;
        }
    }

    /// The ids of the top level of `t`.
    pub async fn order(&self, strategy: &str) -> Vec<String> {
        let comments = self.walk(Request { page_size: 200, ..request(strategy) }).await;
        comments.into_iter().map(|comment| comment.comment_id).collect()
    }

    pub async fn replies(&self, parent: &str) -> Vec<v1::RankedComment> {
        self.walk(Request { parent_id: parent.into(), include_text: true, ..request("top") }).await
    }

    pub async fn explain(
        &self,
        comment: &str,
        viewer: &str,
        strategy: &str,
    ) -> v1::ExplainCommentResponse {
        let request = v1::ExplainCommentRequest {
            topic_id: TOPIC.into(),
            comment_id: comment.into(),
            viewer_id: viewer.into(),
            strategy: strategy.into(),
            ..Default::default()
        };
        self.server.rerank().explain_comment(request).await.unwrap().into_inner()
    }

    /// Waits until all exposures and likes so far have had their effect on expected likes and impressions.
    pub async fn counts_are_merged(&self) {
        eventually("the counts are merged", async || self.server.queue("counts").await.queued == 0)
            .await;
    }

    /// Each comment's id and score, in order.
    pub async fn scores(&self, request: Request) -> Vec<(String, f64)> {
        self.walk(request).await.into_iter().map(|entry| (entry.comment_id, entry.score)).collect()
    }

    /// Waits until the list is these ids with these scores.
    pub async fn comes_to(&self, request: Request, expected: &[(&str, f64)]) {
        eventually(&format!("{expected:?}"), async || {
            let scores = self.scores(request.clone()).await;
            scores.iter().map(|(id, score)| (id.as_str(), *score)).eq(expected.iter().copied())
        })
        .await;
    }

    pub async fn policy_status(&self) -> v1::GetPolicyStatusResponse {
        self.server
            .policy()
            .get_policy_status(v1::GetPolicyStatusRequest {})
            .await
            .unwrap()
            .into_inner()
    }

    /// The latest ten, latest first.
    pub async fn revisions(&self) -> Vec<v1::PolicyRevision> {
        let request = v1::ListRevisionsRequest::default();
        self.server.policy().list_revisions(request).await.unwrap().into_inner().revisions
    }

    /// Writes a file of the policy folder, without waiting for it to take effect.
    pub fn save(&self, path: &str, text: &str) {
        let path = self.path("formulas").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Returns once the change is in force.
    pub async fn edit(&self, path: &str, text: &str) {
        let before = self.policy_status().await.revision;
        self.save(path, text);
        let mut status = v1::GetPolicyStatusResponse::default();
        eventually("a verdict on the edit", async || {
            status = self.policy_status().await;
            status.revision > before
        })
        .await;
        assert_eq!(status.rejection, "");
    }

    pub async fn set_score(&self, strategy: &str, formula: &str) {
        self.edit(&format!("strategies/{strategy}.toml"), &format!("score = {formula:?}")).await;
    }

    /// Runs a client command against this site.
    pub async fn run(&self, arguments: &[&str]) -> Printed {
        upthread(&[arguments, &["--server", &self.server.address]].concat()).await
    }

    /// Asserts that there are live indexes, and that each equals a recompute from SQL.
    pub async fn verify(&self) {
        let printed = self.run(&["verify"]).await;
        assert!(
            printed.succeeded && printed.stdout.contains("All equal"),
            "{}{}",
            printed.stdout,
            printed.stderr
        );
    }
}

fn serve(stores: Option<&Stores>, folder: &TempDir, watching: bool) -> Vec<String> {
    let formulas =
        watching.then(|| format!("--formulas={}", folder.path().join("formulas").display()));
    ["serve".to_owned()]
        .into_iter()
        .chain(storage::flags(stores, folder.path()))
        .chain(formulas)
        .collect()
}
