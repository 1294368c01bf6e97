#[path = "../../../crates/db/tests/both/citus.rs"]
mod citus;
mod clock;
mod events;
mod mid_step;
pub mod own_stores;
mod process;
mod proxy;
mod site;
mod sql;
mod storage;

use std::time::{Duration, Instant};

pub use citus::Citus;
pub use clock::Clock;
pub use events::*;
pub use process::{Printed, Process, upthread};
pub use proxy::Proxy;
pub use site::{Site, request, request_for};
pub use storage::{SetUp, Stores};
pub use upthread_proto::v1::{self, ListCommentsRequest as Request};

/// Makes a test of each function for each storage set-up, and one for Citus.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        mod embedded {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test(super::Site::start(super::SetUp::Embedded).await).await;
            }
        )+}
        mod production {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL and Redis; use tests/run"]
            async fn $test() {
                super::$test(super::Site::start(super::SetUp::Production).await).await;
            }
        )+}
        mod citus {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
            async fn $test() {
                super::$test(super::Site::start(super::SetUp::Citus).await).await;
            }
        )+}
    };
}

/// Waits for a condition. The patience is for a busy machine, and measures nothing.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let patience = Instant::now() + Duration::from_secs(30);
    while !holds().await {
        assert!(Instant::now() < patience, "never came true: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub fn ids(comments: &[v1::RankedComment]) -> Vec<&str> {
    comments.iter().map(|comment| comment.comment_id.as_str()).collect()
}
