//! Hot lists and leaderboards.

mod badges;
mod bans;
mod cases;
mod costs;
mod damage;
mod experiments;
mod explanations;
mod fair_play;
mod github;
mod hot_lists;
mod ledgers;
mod lists;
mod model;
mod plans;
mod points;
mod privacy;
mod real_data;
mod recovery;
mod reviews;
mod spending;
mod views;
mod workers;

use tonic::{Status, transport::Channel};
use v1::{
    board_admin_service_client::BoardAdminServiceClient, board_service_client::BoardServiceClient,
    ledger_service_client::LedgerServiceClient,
};

use crate::harness::*;

/// An all-time board named `all`, and an award named `win` that is worth its signal.
const PLAIN: &str =
    "[boards.all]\nof = 'users'\nperiod = 'all'\n[rules.win]\npoints = 'signal.points'\n";

fn win(user: &str, source: &str, points: f64) -> v1::Event {
    award(user, "win", |award| {
        (award.source_id, award.signals) = (source.into(), [("points".into(), points)].into())
    })
    .in_topic("")
}

fn time(text: &str) -> i64 {
    text.parse::<jiff::Timestamp>().unwrap().as_second()
}

/// A board, and then optionally a period and a channel, between slashes.
fn list(path: &str) -> v1::ListEntriesRequest {
    let mut parts = path.split('/').map(String::from);
    let mut next = || parts.next().unwrap_or_default();
    v1::ListEntriesRequest { board: next(), period: next(), channel: next(), ..Default::default() }
}

fn members(page: &v1::ListEntriesResponse) -> Vec<(i32, &str)> {
    page.entries.iter().map(|entry| (entry.rank, entry.member_id.as_str())).collect()
}

impl Process {
    async fn entries(
        &self,
        request: v1::ListEntriesRequest,
    ) -> Result<v1::ListEntriesResponse, Status> {
        BoardServiceClient::new(self.channel.clone())
            .list_entries(request)
            .await
            .map(|page| page.into_inner())
    }

    /// Every page of a list.
    async fn board(&self, path: &str) -> Vec<(String, f64)> {
        let (mut request, mut all) =
            (v1::ListEntriesRequest { page_size: 7, ..list(path) }, Vec::new());
        loop {
            let page = self.entries(request.clone()).await.unwrap();
            all.extend(page.entries.into_iter().map(|entry| (entry.member_id, entry.score)));
            if page.next_page_token.is_empty() {
                return all;
            }
            request.page_token = page.next_page_token;
        }
    }

    /// Waits until the list is these members with these scores.
    async fn shows(&self, path: &str, expected: &[(impl AsRef<str>, f64)]) {
        let expected: Vec<_> =
            expected.iter().map(|(member, score)| (member.as_ref().to_owned(), *score)).collect();
        let mut last = None;
        eventually(&format!("{path} is {expected:?}"), async || {
            let board = self.board(path).await;
            if last.replace(board.clone()).as_ref() != Some(&board) {
                println!("{path} is {board:?}");
            }
            board == expected
        })
        .await;
    }
}

const NOBODY: &[(&str, f64)] = &[];

impl Site {
    async fn set_boards(&self, text: &str) {
        self.edit("boards.toml", text).await;
    }

    /// Waits until all that was published has had its effect, for a test that it has none.
    async fn settle(&self) {
        let mut calm = 0;
        eventually("no work for the boards", async || {
            let health =
                self.server.admin().get_health(v1::GetHealthRequest {}).await.unwrap().into_inner();
            calm = if health.queues.iter().all(|queue| queue.queued + queue.running == 0) {
                calm + 1
            } else {
                0
            };
            // Longer than a list is trusted.
            calm > 15
        })
        .await;
    }

    /// Also waits for the scans that follow a first start or an edit.
    async fn settle_scans(&self) {
        let (store, revision) = (self.board_store().await, self.policy_status().await.revision);
        eventually("no scan", async || {
            store.board_state().await.unwrap().revision as i32 == revision
                && self.sql("SELECT chore FROM chores WHERE kind = 1").await.is_empty()
        })
        .await;
        self.settle().await;
    }

    fn ledgers(&self) -> LedgerServiceClient<Channel> {
        LedgerServiceClient::new(self.server.channel.clone())
    }

    fn board_admin(&self) -> BoardAdminServiceClient<Channel> {
        BoardAdminServiceClient::new(self.server.channel.clone())
    }

    async fn audit(&self) -> Vec<String> {
        let log = self.board_admin().list_audit(v1::ListAuditRequest::default()).await.unwrap();
        let line = |one: v1::AuditRecord| format!("{}: {}: {}", one.author, one.change, one.reason);
        log.into_inner().records.into_iter().map(line).collect()
    }

    /// Their latest week.
    async fn ledger(&self, user: &str) -> Vec<v1::LedgerLine> {
        let (mut request, mut lines) = (
            v1::GetLedgerRequest { user_id: user.into(), page_size: 3, ..Default::default() },
            Vec::new(),
        );
        loop {
            let page = self.ledgers().get_ledger(request.clone()).await.unwrap().into_inner();
            lines.extend(page.lines);
            if page.next_page_token.is_empty() {
                return lines;
            }
            request.page_token = page.next_page_token;
        }
    }

    /// Waits until their ledger has these lines.
    async fn reads(&self, user: &str, expected: &[&str]) {
        let what = format!("{user}'s ledger is {expected:?}");
        eventually(&what, async || self.lines(user).await == expected).await;
    }

    /// Each line as its action, its points and its reasons.
    async fn lines(&self, user: &str) -> Vec<String> {
        let line = |line: &v1::LedgerLine| {
            format!("{} {}", line.action, line.points)
                + &String::from_iter(line.reasons().map(|reason| format!(" {reason:?}")))
        };
        self.ledger(user).await.iter().map(line).collect()
    }
}
