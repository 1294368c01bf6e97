//! What turns one set of the policy's files into another.

use std::{borrow::Cow, time::Duration};

use similar::{DiffTag, TextDiff};
use tonic::Status;
use upthread_api::Error;
use upthread_learning::RemovalModel;
use upthread_policy::{Edits, PolicyFiles, REMOVAL_MODEL};
use upthread_proto::v1;

use super::{change::refused, revisions::show_revision};
use crate::Admin;

const MOST_DIFF_BYTES: usize = 64 << 10;
const MOST_UNDONE_NAMED: u32 = 20;

/// Past this, a file's difference is still right, but not the shortest.
const DIFF_TIME: Duration = Duration::from_secs(2);

impl Admin {
    /// From one revision to another with `edits` made to it. Revision 0 is the folder as it stands.
    pub(super) async fn diff(
        &self,
        [from, to]: [u32; 2],
        edits: Edits,
        only_path: String,
    ) -> Result<v1::DiffPolicyResponse, Status> {
        let before = self.files_of(from).await?;
        let base = if to == from { before.clone() } else { self.files_of(to).await? };
        let mut response = v1::DiffPolicyResponse::default();
        if from == 0 && to > 0 {
            let undone = self.store.policy_notes_after(to, MOST_UNDONE_NAMED).await;
            response.undone = undone.map_err(Error::from)?.into_iter().map(show_revision).collect();
            response.loses_unrecorded_edits = self.revision_of(&before).await?.is_none();
        }
        let compare = move || {
            let after = base.edited(edits).map_err(refused)?;
            let differences = match only_path.as_str() {
                "" => differences(&before, &after),
                path if before.get(path) == after.get(path) => Vec::new(),
                path => vec![difference(path, &before, &after)],
            };
            Ok(v1::DiffPolicyResponse { differences, etag: before.etag(), ..response })
        };
        self.compute(compare).await?
    }
}

/// The shortest get their room first, so that a long word list hides no edit of a formula.
pub(super) fn differences(before: &PolicyFiles, after: &PolicyFiles) -> Vec<v1::FileDifference> {
    let paths = before.edits_to(after).into_keys();
    let mut all: Vec<_> = paths.map(|path| difference(&path, before, after)).collect();
    all.sort_by_key(|file| file.diff.len());
    let (mut room, count) = (MOST_DIFF_BYTES, all.len());
    for (done, file) in all.iter_mut().enumerate() {
        let share = room / (count - done);
        if file.diff.len() > share {
            let kept = &file.diff[..file.diff.floor_char_boundary(share)];
            let kept = kept.rfind('\n').map_or("", |end| &kept[..=end]);
            (file.diff, file.cut_short) = (format!("{kept}\\ Cut short\n"), true);
        }
        room = room.saturating_sub(file.diff.len());
    }
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all
}

fn difference(path: &str, before: &PolicyFiles, after: &PolicyFiles) -> v1::FileDifference {
    let (old, new) = (before.get(path), after.get(path));
    let texts = [old, new].map(|text| readable(path, text.unwrap_or_default()));
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*texts[0], &*texts[1]);
    let changes = || diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    v1::FileDifference {
        path: path.into(),
        diff: diff.unified_diff().to_string(),
        cut_short: false,
        lines_added: changes().map(|op| op.new_range().len() as i32).sum(),
        lines_removed: changes().map(|op| op.old_range().len() as i32).sum(),
        created: old.is_none(),
        deleted: new.is_none(),
    }
}

/// A model's weights would tell a reader nothing, so one line stands for them.
fn readable<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let model = (path == REMOVAL_MODEL).then(|| RemovalModel::parse(text).ok()).flatten();
    model.map_or(text.into(), |model| (model.summary() + "\n").into())
}
