//! The ways out: exports, the change feed and purges.

mod feed;
mod follow;
mod narrowed;
mod purge;
mod round_trip;

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

impl Site {
    pub async fn call(&self, method: &str, request: Value) -> Value {
        let (status, answer) = self.server.json(method, &request.to_string()).await;
        assert_eq!(status, 200, "{method}: {answer}");
        answer
    }

    /// The items of every page.
    pub async fn all(&self, method: &str, mut request: Value, field: &str) -> Vec<Value> {
        let mut items = Vec::new();
        loop {
            let page = self.call(method, request.clone()).await;
            items.extend(page[field].as_array().into_iter().flatten().cloned());
            let Some(token) = page.get("nextPageToken") else { return items };
            request["pageToken"] = token.clone();
        }
    }

    pub async fn export(&self, flags: &[&str]) -> String {
        let printed = self.run(&[&["export"], flags].concat()).await;
        assert!(printed.succeeded, "{}", printed.stderr);
        printed.stdout
    }

    async fn try_import(&self, text: &str, flags: &[&str]) -> Printed {
        let path = self.path("export.jsonl");
        fs::write(&path, text).unwrap();
        self.run(&[&["import", path.to_str().unwrap()], flags].concat()).await
    }

    /// Returns its notes.
    pub async fn import_text(&self, text: &str, flags: &[&str]) -> String {
        let printed = self.try_import(text, flags).await;
        assert!(printed.succeeded, "{}{}", printed.stdout, printed.stderr);
        printed.stderr
    }

    /// Waits until no job or board work is left, and a list has had time to show it.
    async fn comes_to_rest(&self) {
        let (store, mut calm) = (self.board_store().await, 0);
        // A few thousand comments take a debug build longer than `eventually` waits.
        for _ in 0..10_000 {
            let health = self.server.admin().get_health(v1::GetHealthRequest {}).await.unwrap();
            let mut queues = health.into_inner().queues.into_iter();
            let is_idle = queues.all(|queue| queue.queued + queue.running + queue.failing == 0);
            let scans = self.sql("SELECT chore FROM chores WHERE kind = 1").await;
            let is_adopted = store.board_state().await.unwrap().versions.actions != 0;
            calm = if is_idle && is_adopted && scans.is_empty() { calm + 1 } else { 0 };
            if calm > 10 {
                return;
            }
            tokio::time::sleep(std::time::Duration::from_millis(30)).await;
        }
        panic!("the site never came to rest");
    }

    /// Each member and score of a board's list.
    async fn standings(&self, board: &str, period: &str) -> Vec<(String, f64)> {
        let request = json!({"board": board, "period": period, "pageSize": 100});
        let entries = self.all("BoardService/ListEntries", request, "entries").await;
        let pair = |entry: Value| {
            (entry["memberId"].as_str().unwrap().into(), entry["score"].as_f64().unwrap_or(0.0))
        };
        entries.into_iter().map(pair).collect()
    }

    /// Every list of a topic, without what differs from one server to the next.
    async fn tree(&self, topic: &str, viewer: &str, strategy: &str) -> Vec<v1::RankedComment> {
        let (mut parents, mut all) = (vec![String::new()], Vec::new());
        while let Some(parent_id) = parents.pop() {
            let topic_id = topic.into();
            let request =
                Request { topic_id, parent_id, page_size: 200, ..request_for(viewer, strategy) };
            for mut comment in self.walk(request).await {
                if !std::mem::take(&mut comment.replies_page_token).is_empty() {
                    parents.push(comment.comment_id.clone());
                }
                all.push(comment);
            }
        }
        all
    }
}

/// A server that watches no folder, as one that is to take an export does.
async fn empty_site(set_up: SetUp) -> Site {
    let mut site = Site::start(set_up).await;
    site.restart_without_folder().await;
    let store = upthread_store::Store::new(site.database().await);
    eventually("the folder's lease ends", async || store.policy_verdict().await.unwrap().is_none())
        .await;
    site
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(left: &[T], right: &[T], what: &str) {
    let at = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    assert_eq!(left.get(at), right.get(at), "{what}, at {at} of {}", left.len());
}
