//! `upthread migrate`, and a server that may not change the schema.

use crate::harness::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_user_with_no_right_to_the_schema_serves_once_it_is_migrated() {
    let stores = Stores::create().await;
    let (owner, role) = (stores.database_url(), format!("app_{}", fastrand::u32(..)));
    stores
        .execute(&format!("CREATE ROLE {role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC"))
        .await;
    let rights = "GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES";
    stores.execute(&format!("ALTER DEFAULT PRIVILEGES {rights} TO {role}")).await;
    let serve = ["serve", "--database-url", &owner.replace("upthread@", &format!("{role}@"))];

    let refused = upthread(&[&serve[..], &["--listen=127.0.0.1:0"]].concat()).await;
    assert!(!refused.succeeded && refused.stderr.contains("run `upthread migrate`"));
    assert!(refused.stderr.contains("permission denied for schema public)"), "{}", refused.stderr);

    for is_first in [true, false] {
        let migrated = upthread(&["migrate", "--database-url", &owner]).await;
        assert!(migrated.succeeded, "{}", migrated.stderr);
        assert_eq!(migrated.stdout.contains("applied now: 0."), !is_first, "{}", migrated.stdout);
    }
    let server = Process::start(&serve).await;
    assert_eq!(
        server
            .publish([post("a").saying("A text of some length, which others may copy")])
            .await
            .accepted,
        1
    );
    let page = server.rerank().list_comments(request("")).await.unwrap().into_inner();
    assert_eq!(ids(&page.comments), ["a"]);

    let plain = upthread(&["migrate", "--distribute", "--database-url", &owner]).await;
    assert!(!plain.succeeded && plain.stderr.contains("CREATE EXTENSION citus"));
}
