//! The policy's history, with what each revision changed.

use std::{borrow::Cow, time::Duration};

use similar::TextDiff;
use tonic::Status;
use upthread_api::{Error, paging, show};
use upthread_learning::RemovalModel;
use upthread_policy::{PolicyFiles, REMOVAL_MODEL};
use upthread_proto::v1;

use super::files;
use crate::Admin;

const LIST: &str = "revisions";
const MOST_DIFF_BYTES: usize = 64 << 10;

/// Past this, a file's difference is still right, but not the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

impl Admin {
    pub(super) async fn revisions(
        &self,
        request: v1::ListRevisionsRequest,
    ) -> Result<v1::ListRevisionsResponse, Status> {
        let (store, size) = (&self.store, paging::page_size(request.page_size, 10, 50)?);
        let mut next = match paging::last_in::<u32>(&request.page_token, LIST)? {
            Some(last) => store.policy_at(last.saturating_sub(1)).await,
            None => store.policy_after(0).await,
        }
        .map_err(Error::from)?;

        let mut response = v1::ListRevisionsResponse::default();
        while let Some(stored) = next.take() {
            let mut revision = v1::PolicyRevision {
                revision: stored.revision as i32,
                accept_time: show::time(stored.accepted),
                author: stored.by.author.clone(),
                note: stored.by.note.clone(),
                differences: Vec::new(),
            };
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

pub(super) fn differences(before: &PolicyFiles, after: &PolicyFiles) -> Vec<v1::FileDifference> {
    let mut room = MOST_DIFF_BYTES;
    let difference = |(path, text): (String, Option<String>)| {
        let [old, new] = [before.get(&path), text.as_deref()]
            .map(|text| readable(&path, text.unwrap_or_default()));
        let mut diff = TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_lines(&*old, &*new)
            .unified_diff()
            .to_string();
        if diff.len() > room {
            diff.truncate(diff.floor_char_boundary(room));
            diff += "\n\\ Cut short\n";
        }
        room = room.saturating_sub(diff.len());
        v1::FileDifference { path, diff }
    };
    before.edits_to(after).into_iter().map(difference).collect()
}

/// A model's weights would tell a reader nothing, so one line stands for them.
fn readable<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let model = (path == REMOVAL_MODEL).then(|| RemovalModel::parse(text).ok()).flatten();
    model.map_or(text.into(), |model| (model.summary() + "\n").into())
}
