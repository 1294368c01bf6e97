//! Drafts changes to the traffic rules, and says what any change would do to the experiments.

use tonic::Status;
use upthread_api::{Error, invalid};
use upthread_experiment::preview_endings;
use upthread_policy::{
    BOARDS, Edits, Plan, PolicyError, PolicyFiles, TRAFFIC, TrafficEdit, copy_hot_list,
};
use upthread_proto::v1::{self, draft_traffic_request::Change};

use super::running;
use crate::{Admin, policy::edits};

impl Admin {
    pub(super) async fn endings(
        &self,
        request: v1::PreviewPhasesRequest,
    ) -> Result<Vec<v1::PhaseEnding>, Status> {
        let revision = u32::try_from(request.revision);
        let revision = revision.map_err(|_| invalid("revision")("may not be negative"))?;
        let edits = edits(request.edits)?;
        let open = self.experiments.open_phases().await.map_err(Error::from)?;
        // With long word lists, compiling is slow.
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let base =
            if revision == 0 { self.files().await? } else { self.files_at(revision).await? };
        let edited = self.try_edits(base, edits).await?;
        Ok(edited.map(|(_, policy)| preview_endings(&open, &policy.designs())).unwrap_or_default())
    }

    pub(super) async fn draft(
        &self,
        v1::DraftTrafficRequest { experiment: key, change }: v1::DraftTrafficRequest,
    ) -> Result<v1::DraftTrafficResponse, Status> {
        let change = change.ok_or_else(|| invalid("change")("is required"))?;
        let tried = self.try_edits(self.files().await?, Edits::new()).await?;
        let (files, policy) = tried.map_err(|error| {
            Status::failed_precondition(format!("mend the policy folder first: {}", brief(&error)))
        })?;
        let plan = policy.experiments().into_iter().find(|plan| plan.key == key);
        let has_run =
            !self.experiments.phases(Some(&key), 1).await.map_err(Error::from)?.is_empty();
        let control = plan.as_ref().filter(|plan| plan.design.of_hot_lists);
        let control = control.and_then(|plan| Some(plan.design.arms.first()?.strategy.clone()));
        let (edit, boards_edit) = match (checked(change, &key, plan, has_run)?, control) {
            // A site asks for the control by name, so that board takes on the winner's settings.
            (TrafficEdit::Ship(winner), Some(control)) => {
                let copy = || edited(&files, BOARDS, |text| copy_hot_list(text, &winner, &control));
                (TrafficEdit::Stop, (winner != control).then(copy).transpose()?)
            }
            (edit, _) => (edit, None),
        };
        let edit = edited(&files, TRAFFIC, |text| edit.apply(text, &key))?;

        let etag = files.etag();
        let edits = boards_edit.iter().chain([&edit]);
        let edits = edits.map(|file| (file.path.clone(), Some(file.text.clone()))).collect();
        let tried = self.try_edits(files, edits).await?;
        let (_, policy) = tried.map_err(|error| Status::invalid_argument(brief(&error)))?;
        let experiments = running(&policy);
        Ok(v1::DraftTrafficResponse { edit: Some(edit), boards_edit, etag, experiments })
    }
}

fn edited(
    files: &PolicyFiles,
    path: &str,
    edit: impl FnOnce(&str) -> Option<String>,
) -> Result<v1::PolicyFile, Status> {
    let text = files.get(path).and_then(edit);
    let text = text.ok_or_else(|| Status::failed_precondition(format!("edit {path} by hand")))?;
    Ok(v1::PolicyFile { path: path.into(), text, ..Default::default() })
}

/// `plan` is the experiment as the folder has it.
fn checked(
    change: Change,
    key: &str,
    plan: Option<Plan>,
    has_run: bool,
) -> Result<TrafficEdit, Status> {
    let name = format!("{:?}", format!("{key:.64}"));
    let share = |field, share: f64| {
        let share = (0.0..=1.0).contains(&share).then_some(share.abs());
        share.ok_or_else(|| invalid(field)("must be from 0 to 1"))
    };
    match (change, plan) {
        (Change::Start(start), None) if !has_run => Ok(TrafficEdit::Start {
            coverage: share("start.coverage", start.coverage)?,
            arms: [start.control, start.challenger],
            interleaved: start.interleaved,
            of_hot_lists: start.of_hot_lists,
        }),
        (Change::Start(_), _) => {
            Err(invalid("experiment")(format!("{name} has been used; choose another name")))
        }
        (_, None) => Err(Status::not_found(format!("traffic.toml has no experiment {name}"))),
        (Change::Coverage(coverage), _) => share("coverage", coverage).map(TrafficEdit::Ramp),
        (Change::Stop(_), _) => Ok(TrafficEdit::Stop),
        (Change::Ship(strategy), Some(plan)) => {
            let is_an_arm = plan.design.arms.iter().any(|arm| arm.strategy == strategy);
            let edit = is_an_arm.then_some(TrafficEdit::Ship(strategy));
            edit.ok_or_else(|| invalid("ship")(format!("must name an arm of {name}")))
        }
    }
}

fn brief(error: &PolicyError) -> String {
    format!("{:.2000}", error.to_string())
}
