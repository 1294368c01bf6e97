//! The first line of an export.

use std::collections::HashSet;

use upthread_api::show;
use upthread_db::{Result, now, table::Scope};
use upthread_experiment::tables::PHASES;
use upthread_policy::PolicyFiles;
use upthread_proto::{EXPORT_FORMAT, v1};

use crate::{Exporter, rows};

/// The header is one line of a file, and part of one call.
const POLICY_BYTES: usize = 3 << 20;

impl Exporter {
    pub(crate) async fn header(&self, scope: &Scope) -> Result<v1::ExportHeader> {
        // Taken before anything is read, so that the feed has whatever the export misses.
        let cursor = self.write_cursor(self.store.end_of_log().await?);
        let mut header = v1::ExportHeader {
            format: EXPORT_FORMAT,
            source: self.store.database().identity().into(),
            time: show::time(now()),
            cursor,
            ..Default::default()
        };
        match scope {
            Scope::Topic(topic) => header.topic_id = topic.to_string(),
            Scope::User(user) => header.user_id = user.to_string(),
            Scope::Site => header.policy = self.policy_and_phases().await?,
        }
        if let Some(policy) = &header.policy {
            header.source += &format!("/{}", policy.revision);
        }
        Ok(header)
    }

    async fn policy_and_phases(&self) -> Result<Option<v1::ExportedPolicy>> {
        loop {
            let Some(latest) = self.store.latest_policy().await? else { return Ok(None) };
            let phases = PHASES.page(self.store.database(), &Scope::Site, Vec::new()).await?;
            // Phases change only with a revision, and must be those of this one.
            if self.store.latest_revision().await? != latest.id() {
                continue;
            }
            let fits = latest.files.values().map(String::len).sum::<usize>() <= POLICY_BYTES;
            return Ok(Some(v1::ExportedPolicy {
                revision: latest.revision as i32,
                etag: PolicyFiles::from_iter(latest.files.clone()).etag(),
                files: if fits { latest.files } else { Default::default() },
                phases: phases
                    .iter()
                    .map(|row| rows::write(&PHASES, row, &HashSet::new()))
                    .collect(),
            }));
        }
    }
}
