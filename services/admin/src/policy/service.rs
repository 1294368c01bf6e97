use tonic::{Request, Response, Status};
use upthread_api::{Caller, Error, invalid};
use upthread_policy::{Edits, Fault, PolicyFiles, REMOVAL_MODEL, REMOVAL_RISK};
use upthread_proto::v1::{self, policy_service_server::PolicyService};
use upthread_store::Attribution;

use super::{
    change::{Change, refused},
    merge::{Merged, merge},
    reference::reference,
    show_file,
};
use crate::Admin;

#[tonic::async_trait]
impl PolicyService for Admin {
    async fn get_policy_status(
        &self,
        _: Request<v1::GetPolicyStatusRequest>,
    ) -> Result<Response<v1::GetPolicyStatusResponse>, Status> {
        let rejection = self.store.policy_rejection().await.map_err(Error::from)?;
        let revision = self.policy.current();
        let strategies =
            revision.policy.strategies().map(|s| (s.name.to_string(), s.version.to_string()));
        Ok(Response::new(v1::GetPolicyStatusResponse {
            revision: revision.id.number as i32,
            strategies: strategies.collect(),
            rejection,
        }))
    }

    async fn get_policy(
        &self,
        request: Request<v1::GetPolicyRequest>,
    ) -> Result<Response<v1::GetPolicyResponse>, Status> {
        let v1::GetPolicyRequest { revision, include_word_lists, include_removal_model } =
            request.into_inner();
        let revision = number(revision)?;
        let files = self.files_of(revision).await?;
        let revision = match revision {
            0 => self.revision_of(&files).await?.unwrap_or(0),
            revision => revision,
        };
        let (wanted, omitted): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| match *path {
            REMOVAL_MODEL => include_removal_model,
            path => include_word_lists || !PolicyFiles::is_word_list(path),
        });
        let file = |(path, text): (&str, &str)| show_file((path.into(), Some(text.into())));
        Ok(Response::new(v1::GetPolicyResponse {
            files: wanted.into_iter().map(file).collect(),
            etag: files.etag(),
            revision: revision as i32,
            omitted_paths: omitted.into_iter().map(|(path, _)| path.into()).collect(),
        }))
    }

    async fn get_policy_file(
        &self,
        request: Request<v1::GetPolicyFileRequest>,
    ) -> Result<Response<v1::GetPolicyFileResponse>, Status> {
        let path = request.into_inner().path;
        let text = self.files().await?.get(&path).map(str::to_owned);
        Ok(Response::new(v1::GetPolicyFileResponse { file: Some(show_file((path, text))) }))
    }

    async fn merge_policy_file(
        &self,
        request: Request<v1::MergePolicyFileRequest>,
    ) -> Result<Response<v1::MergePolicyFileResponse>, Status> {
        let v1::MergePolicyFileRequest { edit, base } = request.into_inner();
        let edit = edit.ok_or_else(|| invalid("edit")("is required"))?;
        let base = base.filter(|base| base.path == edit.path);
        let base = base.ok_or_else(|| invalid("base")("is required, with the path of `edit`"))?;
        let (path, theirs) = (edit.path.clone(), self.files().await?);
        let work = move || {
            // This gives them the limits and the line ends of the folder's files.
            let read = |file| PolicyFiles::default().edited(edits(vec![file])?).map_err(refused);
            let versions = [read(base)?, read(edit)?, theirs];
            let Merged { text, conflicts } =
                merge(&path, versions.each_ref().map(|v| v.get(&path)));
            Ok(Response::new(v1::MergePolicyFileResponse {
                merged: Some(show_file((path, text))),
                conflict_lines: conflicts.into_iter().map(|line| line as i32).collect(),
            }))
        };
        self.compute(work).await?
    }

    async fn check_policy(
        &self,
        request: Request<v1::CheckPolicyRequest>,
    ) -> Result<Response<v1::CheckPolicyResponse>, Status> {
        let tried = self.try_edits(self.files().await?, edits(request.into_inner().edits)?).await?;
        let (faults, warnings) = match tried {
            Ok((_, policy)) => (Vec::new(), show(policy.warnings())),
            Err(error) => (show(error.faults()), Vec::new()),
        };
        Ok(Response::new(v1::CheckPolicyResponse { faults, warnings }))
    }

    async fn diff_policy(
        &self,
        request: Request<v1::DiffPolicyRequest>,
    ) -> Result<Response<v1::DiffPolicyResponse>, Status> {
        let request = request.into_inner();
        let from = u32::try_from(request.from_revision);
        let from = from.map_err(|_| invalid("from_revision")("may not be negative"))?;
        let revisions = [from, number(request.revision)?];
        self.diff(revisions, edits(request.edits)?, request.path).await.map(Response::new)
    }

    async fn get_formula_reference(
        &self,
        _: Request<v1::GetFormulaReferenceRequest>,
    ) -> Result<Response<v1::GetFormulaReferenceResponse>, Status> {
        Ok(Response::new(reference()))
    }

    async fn preview_strategy(
        &self,
        request: Request<v1::PreviewStrategyRequest>,
    ) -> Result<Response<v1::PreviewStrategyResponse>, Status> {
        let mut request = request.into_inner();
        let edits = edits(std::mem::take(&mut request.edits))?;
        Ok(Response::new(match self.try_edits(self.files().await?, edits).await? {
            Ok((_, policy)) => self.preview(request, policy).await?,
            Err(error) => {
                v1::PreviewStrategyResponse { faults: show(error.faults()), ..Default::default() }
            }
        }))
    }

    async fn preview_busiest_topics(
        &self,
        request: Request<v1::PreviewBusiestTopicsRequest>,
    ) -> Result<Response<v1::PreviewBusiestTopicsResponse>, Status> {
        let mut request = request.into_inner();
        let edits = edits(std::mem::take(&mut request.edits))?;
        Ok(Response::new(match self.try_edits(self.files().await?, edits).await? {
            Ok((_, policy)) => self.preview_busiest(request, policy).await?,
            Err(error) => v1::PreviewBusiestTopicsResponse {
                faults: show(error.faults()),
                ..Default::default()
            },
        }))
    }

    async fn save_policy(
        &self,
        request: Request<v1::SavePolicyRequest>,
    ) -> Result<Response<v1::SavePolicyResponse>, Status> {
        let by = attribution(&request, &request.get_ref().note)?;
        let request = request.into_inner();
        let edits = edits(request.edits)?;
        Ok(Response::new(v1::SavePolicyResponse {
            change: Some(self.change(&request.etag, Change::Save(edits), by).await?),
        }))
    }

    async fn list_revisions(
        &self,
        request: Request<v1::ListRevisionsRequest>,
    ) -> Result<Response<v1::ListRevisionsResponse>, Status> {
        self.revisions(request.into_inner()).await.map(Response::new)
    }

    async fn roll_back_policy(
        &self,
        request: Request<v1::RollBackPolicyRequest>,
    ) -> Result<Response<v1::RollBackPolicyResponse>, Status> {
        let v1::RollBackPolicyRequest { revision, etag, note } = request.get_ref();
        let earlier = self.files_at(number(*revision)?).await?;
        let plain = format!("Roll back to revision {revision}");
        let by = attribution(&request, if note.is_empty() { &plain } else { note })?;
        let change = self.change(etag, Change::RollBack(earlier), by).await?;
        Ok(Response::new(v1::RollBackPolicyResponse { change: Some(change) }))
    }

    async fn start_learning(
        &self,
        request: Request<v1::StartLearningRequest>,
    ) -> Result<Response<v1::StartLearningResponse>, Status> {
        let learning = self.begin_learning(request.into_inner().ignore_reasons)?;
        Ok(Response::new(v1::StartLearningResponse { learning: Some(learning) }))
    }

    async fn get_learning(
        &self,
        _: Request<v1::GetLearningRequest>,
    ) -> Result<Response<v1::GetLearningResponse>, Status> {
        let in_use = self.policy.current().policy.reads_any(&[REMOVAL_RISK]);
        Ok(Response::new(v1::GetLearningResponse { learning: Some(self.learning()), in_use }))
    }
}

fn number(revision: i32) -> Result<u32, Status> {
    revision.try_into().map_err(|_| invalid("revision")("may not be negative"))
}

fn attribution<T>(request: &Request<T>, note: &str) -> Result<Attribution, Status> {
    Ok(Attribution { author: Caller::of(request), note: upthread_api::note("note", note)? })
}

pub(crate) fn edits(files: Vec<v1::PolicyFile>) -> Result<Edits, Status> {
    let mut edits = Edits::new();
    for v1::PolicyFile { path, text, deleted } in files {
        if edits.insert(path.clone(), (!deleted).then_some(text)).is_some() {
            return Err(invalid("edits")(format!("name {:?} twice", format!("{path:.200}"))));
        }
    }
    Ok(edits)
}

fn show<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> Vec<v1::PolicyFault> {
    let show = |Fault { path, line, message }: &Fault| v1::PolicyFault {
        path: path.clone(),
        line: line.unwrap_or(0) as i32,
        message: message.clone(),
    };
    faults.into_iter().map(show).collect()
}
