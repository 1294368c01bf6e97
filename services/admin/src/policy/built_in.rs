//! Keeps a database that runs the untouched built-in policy on that of the latest release.

use upthread_policy::{PolicyFiles, REMOVAL_MODEL};
use upthread_store::{Attribution, Store};

use super::{StartError, files, record, watch::is_any_folder_watched};

/// Marks the revisions that are a built-in policy, so that any later release knows them.
const AUTHOR: &str = "(built-in)";

/// The etag of version 0.1.0's built-in policy, which it stored with no mark.
const UNMARKED: &str = "3500abf065f55d8208f56abd9a84f437";

pub(super) fn attribution() -> Attribution {
    let note = format!("The built-in policy of Upthread {}", env!("CARGO_PKG_VERSION"));
    Attribution { author: AUTHOR.into(), note }
}

/// Records `built_in` as a new revision if another release's is in force. A learned model stays.
pub(super) async fn upgrade(store: &Store, built_in: &PolicyFiles) -> Result<(), StartError> {
    let Some(latest) = store.latest_policy().await? else { return Ok(()) };
    let (revision, model) = (latest.revision, latest.files.get(REMOVAL_MODEL).cloned());
    let in_force = files(latest).without_removal_model();
    if in_force == *built_in
        || !is_untouched(store, revision, &in_force).await?
        || is_any_folder_watched(store).await?
    {
        return Ok(());
    }
    let upgraded =
        built_in.edited([(REMOVAL_MODEL.into(), model)].into()).map_err(StartError::Folder)?;
    if record(store, revision + 1, upgraded, attribution()).await? {
        tracing::info!(
            "moved to the new built-in policy; `upthread rollback {revision}` undoes it"
        );
    }
    Ok(())
}

/// Whether Upthread itself put these files in force. If someone rolled back to them, they stay.
async fn is_untouched(
    store: &Store,
    latest: u32,
    in_force: &PolicyFiles,
) -> Result<bool, StartError> {
    let mut author = String::new();
    // The revisions since may have changed the model, and nothing else.
    for revision in (1..=latest).rev() {
        let Some(stored) = store.policy_at(revision).await? else { break };
        let by = stored.by.author.clone();
        if files(stored).without_removal_model() != *in_force {
            break;
        }
        author = by;
    }
    Ok(author == AUTHOR || (author.is_empty() && in_force.etag() == UNMARKED))
}
