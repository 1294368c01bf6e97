//! Gives an empty database the policy and the experiments of an export.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use tonic::Status;
use upthread_api::{Error, invalid};
use upthread_domain::TopicId;
use upthread_export::replace_phases;
use upthread_policy::PolicyFiles;
use upthread_proto::v1;
use upthread_store::Attribution;

use super::{Recording, StartError, files};
use crate::Admin;

const POLL: Duration = Duration::from_millis(20);
const INSTALL_DEADLINE: Duration = Duration::from_secs(60);

impl Admin {
    /// False, with nothing changed, if the database holds data from anywhere else.
    pub(crate) async fn adopt_policy(
        &self,
        source: &str,
        exported: v1::ExportedPolicy,
        author: String,
    ) -> Result<bool, Status> {
        TopicId::new(source).map_err(invalid("header.source"))?;
        let theirs = u32::try_from(exported.revision).map_err(invalid("header.policy.revision"))?;
        let own = self.store.latest_policy().await.map_err(Error::from)?;
        let (ours, in_force) =
            own.map_or((0, PolicyFiles::default()), |own| (own.revision, files(own)));
        let is_watched = self.store.policy_verdict().await.map_err(Error::from)?.is_some();
        let is_in_force = in_force.etag() == exported.etag;
        // A folder would take over again at once, and end the experiments.
        let may_adopt = is_in_force || !(is_watched || exported.files.is_empty());

        // Under a new number, so that every process loads it.
        let revision = ours.max(theirs) + 1;
        let policy = if is_in_force { in_force } else { exported.files.into_iter().collect() };
        let by = Attribution { author, note: "Imported with a whole site's export".into() };
        let recording = Recording::new(revision, policy, by).await;

        let mut transaction = self.store.begin().await.map_err(Error::from)?;
        if !transaction.claim_for_import(source).await.map_err(Error::from)? {
            return Ok(transaction.was_imported_from(source).await.map_err(Error::from)?);
        }
        if !may_adopt {
            return Err(Status::failed_precondition(match is_watched {
                true => {
                    "this server watches a policy folder that differs from the export's policy. \
                         Start it with the old server's folder, or with no --formulas"
                }
                false => {
                    "the policy was too large to export. Start this server with the old one's \
                          folder as --formulas"
                }
            }));
        }
        let recording = recording.map_err(|error| match error {
            StartError::Folder(error) => {
                invalid("header.policy")(format!("does not compile: {error}"))
            }
            other => Status::internal(other.to_string()),
        })?;
        transaction.forget_policies(theirs).await.map_err(Error::from)?;
        replace_phases(transaction.connection(), &exported.phases).await?;
        if !recording.save(&mut transaction).await.map_err(Error::from)? {
            return Err(Status::unavailable("the policy was edited meanwhile; try again"));
        }
        transaction.commit().await.map_err(Error::from)?;

        // The events that follow must meet this policy's boards.
        let installed = async {
            while self.policy.current().id.number < revision {
                sleep(POLL).await;
            }
        };
        let late = |_| Status::unavailable("the imported policy is not in force yet; try again");
        timeout(INSTALL_DEADLINE, installed).await.map(|()| true).map_err(late)
    }
}
