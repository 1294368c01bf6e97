//! What the console needs of the server. Its pages are tested in a browser, by `console/run`.

use crate::harness::*;

#[tokio::test]
async fn its_files_are_served() {
    let site = Site::start(SetUp::Embedded).await;
    let get = async |path: &str| {
        let (status, body) = site.server.http(&format!("GET {path}"), "text/plain", b"").await;
        (status, String::from_utf8(body).unwrap())
    };
    assert!(get("/").await.1.contains("console/main.js"));
    assert_eq!(get("/console/../Cargo.toml").await.0, 404);
}
