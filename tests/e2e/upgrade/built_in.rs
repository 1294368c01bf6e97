//! What becomes of a policy that an earlier release shipped.

use std::fs;

use upthread_policy::PolicyFiles;
use upthread_store::{Attribution, Store, StoredPolicy};

use super::fixture;
use crate::harness::*;

on_both!(
    an_untouched_built_in_policy_moves_to_the_new_one_until_it_is_rolled_back,
    a_later_releases_policy_moves_too_and_keeps_its_model,
    an_edited_policy_or_a_watched_folder_stays,
);

/// The built-in policy of 0.1.0. The fixtures' own policy is an edit of it.
fn released() -> PolicyFiles {
    let edits = PolicyFiles::read(&fixture("built-in")).unwrap();
    let edits = edits.iter().map(|(path, text)| (path.into(), Some(text.into())));
    let additions = ["models.toml", "strategies/house.toml", "strategies/spare.toml"];
    let edits = edits.chain(additions.map(|path| (path.into(), None)));
    PolicyFiles::read(&fixture("policy")).unwrap().edited(edits.collect()).unwrap()
}

fn with(files: PolicyFiles, path: &str, text: &str) -> PolicyFiles {
    files.edited([(path.into(), Some(text.into()))].into()).unwrap()
}

/// Stops the server, and records a revision as an earlier one would have.
async fn record(site: &mut Site, revision: u32, files: &PolicyFiles, author: &str) {
    site.server.kill().await;
    let stored = StoredPolicy {
        revision,
        files: files.iter().map(|(path, text)| (path.into(), text.into())).collect(),
        accepted: upthread_db::now(),
        by: Attribution { author: author.into(), note: String::new() },
    };
    let mut transaction = Store::new(site.database().await).begin().await.unwrap();
    assert!(transaction.record_policy(&stored).await.unwrap());
    transaction.commit().await.unwrap();
}

async fn an_untouched_built_in_policy_moves_to_the_new_one_until_it_is_rolled_back(mut site: Site) {
    let todays = site.policy_status().await.strategies;
    record(&mut site, 2, &released(), "").await;
    site.restart_without_folder().await;
    let status = site.policy_status().await;
    assert_eq!((status.revision, status.strategies), (3, todays));
    let upgrade = site.revisions().await.remove(0);
    assert_eq!(upgrade.author, "(built-in)");
    assert!(upgrade.differences.iter().any(|one| one.path == "strategies/best.toml"));

    site.restart_without_folder().await;
    assert_eq!(site.run(&["rollback", "2"]).await.stdout, "Revision 4 is in force.\n");
    site.restart_without_folder().await;
    assert_eq!(site.policy_status().await.revision, 4);
}

async fn a_later_releases_policy_moves_too_and_keeps_its_model(mut site: Site) {
    let later = with(released(), "strategies/best.toml", "score = 'likes - removal_risk'");
    let weights = "A".repeat(174_763) + "=";
    let model = format!(
        "format = 1\ntexts = {{ removed = 1, kept = 1 }}\nscale = 1.0\nweights = '{weights}'"
    );
    record(&mut site, 2, &later, "(built-in)").await;
    record(&mut site, 3, &with(later, "removal.model", &model), "a key").await;
    site.restart_without_folder().await;
    site.publish([post("c").saying("hello")]).await;
    let factors = site.explain("c", "", "best").await.factors;
    assert!(factors["removal_risk"] == 0.5 && factors.contains_key("expected_likes"));
}

async fn an_edited_policy_or_a_watched_folder_stays(mut site: Site) {
    record(&mut site, 2, &with(released(), "words/boost.txt", "ours"), "").await;
    site.restart_without_folder().await;
    assert_eq!(site.policy_status().await.revision, 2);

    fs::remove_dir_all(site.path("formulas")).unwrap();
    released().iter().for_each(|(path, text)| site.save(path, text));
    site.restart().await;
    let _without_folder = site.process("admin").await;
    site.server.kill().await;
    let _before_the_admin_is_back = site.process("rerank").await;
    site.restart().await;
    assert_eq!(site.revisions().await[0].revision, 3);
}

#[tokio::test]
async fn check_points_out_an_unedited_older_best() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, best) = (scratch.path().to_str().unwrap(), "strategies/best.toml");
    upthread(&["init", folder]).await;
    let (todays, old) = (fs::read_to_string(scratch.path().join(best)).unwrap(), released());
    let old = old.get(best).unwrap();
    for (text, is_outdated) in [
        (todays, false),
        (old.into(), true),
        (old.replace('\n', "\r\n"), true),
        (old.replace("audience + 20", "audience + 50"), false),
    ] {
        fs::write(scratch.path().join(best), text).unwrap();
        let printed = upthread(&["check", folder]).await;
        assert!(printed.succeeded, "{}", printed.stderr);
        assert_eq!(printed.stdout.contains("upthread init NEW"), is_outdated);
    }
}
