//! The policy's history, with what each revision changed.

use tonic::Status;
use upthread_api::{Error, paging, show};
use upthread_domain::Time;
use upthread_proto::v1;
use upthread_store::Attribution;

use super::{differences::differences, files};
use crate::Admin;

const LIST: &str = "revisions";

impl Admin {
    pub(super) async fn revisions(
        &self,
        request: v1::ListRevisionsRequest,
    ) -> Result<v1::ListRevisionsResponse, Status> {
        let (store, size) = (&self.store, paging::page_size(request.page_size, 10, 50)?);
        let mut next = match paging::last_in::<u32>(&request.page_token, LIST)? {
            Some(last) => store.policy_at(last.saturating_sub(1)).await,
            None => store.latest_policy().await,
        }
        .map_err(Error::from)?;

        let mut response = v1::ListRevisionsResponse::default();
        while let Some(stored) = next.take() {
            let mut revision = show_revision((stored.revision, stored.accepted, stored.by.clone()));
            next = store.policy_at(stored.revision.saturating_sub(1)).await.map_err(Error::from)?;
            if let Some(earlier) = &next {
                let (before, after) = (earlier.files.clone().into_iter().collect(), files(stored));
                revision.differences = self.compute(move || differences(&before, &after)).await?;
            }
            if response.revisions.len() + 1 == size && next.take().is_some() {
                response.next_page_token = paging::token(LIST, revision.revision);
            }
            response.revisions.push(revision);
        }
        Ok(response)
    }
}

pub(super) fn show_revision(
    (revision, accepted, by): (u32, Time, Attribution),
) -> v1::PolicyRevision {
    v1::PolicyRevision {
        revision: revision as i32,
        accept_time: show::time(accepted),
        author: by.author,
        note: by.note,
        differences: Vec::new(),
    }
}
