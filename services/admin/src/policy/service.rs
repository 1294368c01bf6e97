use tonic::{Request, Response, Status};
use upthread_api::{Caller, Error, invalid};
use upthread_policy::{Edits, PolicyError, PolicyFiles, REMOVAL_MODEL};
use upthread_proto::v1::{self, policy_service_server::PolicyService};
use upthread_store::Attribution;

use super::{
    change::{Change, refused},
    reference::reference,
    revisions::differences,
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
            revision: revision.number as i32,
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
        let (files, revision) = match number(revision)? {
            0 => {
                let (files, in_force) = (self.files().await?, self.policy.current().number);
                let is_in_force = files == self.files_at(in_force).await?;
                (files, if is_in_force { in_force } else { 0 })
            }
            revision => (self.files_at(revision).await?, revision),
        };
        let wanted = files.iter().filter(|(path, _)| match *path {
            REMOVAL_MODEL => include_removal_model,
            path => include_word_lists || !PolicyFiles::is_word_list(path),
        });
        let file = |(path, text): (&str, &str)| v1::PolicyFile {
            path: path.into(),
            text: text.into(),
            deleted: false,
        };
        Ok(Response::new(v1::GetPolicyResponse {
            files: wanted.map(file).collect(),
            etag: files.etag(),
            revision: revision as i32,
        }))
    }

    async fn check_policy(
        &self,
        request: Request<v1::CheckPolicyRequest>,
    ) -> Result<Response<v1::CheckPolicyResponse>, Status> {
        let tried = self.try_edits(self.files().await?, edits(request.into_inner().edits)?).await?;
        Ok(Response::new(v1::CheckPolicyResponse {
            faults: tried.err().map(faults).unwrap_or_default(),
        }))
    }

    async fn diff_policy(
        &self,
        request: Request<v1::DiffPolicyRequest>,
    ) -> Result<Response<v1::DiffPolicyResponse>, Status> {
        let request = request.into_inner();
        let (before, edits) = (self.files().await?, edits(request.edits)?);
        let base = match number(request.revision)? {
            0 => before.clone(),
            revision => self.files_at(revision).await?,
        };
        let compare = move || {
            let differences = differences(&before, &base.edited(edits).map_err(refused)?);
            Ok(Response::new(v1::DiffPolicyResponse { differences, etag: before.etag() }))
        };
        self.compute(compare).await?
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
                v1::PreviewStrategyResponse { faults: faults(error), ..Default::default() }
            }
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

fn faults(error: PolicyError) -> Vec<v1::PolicyFault> {
    let faults = error.faults().iter().cloned();
    faults
        .map(|fault| v1::PolicyFault {
            path: fault.path,
            line: fault.line.unwrap_or(0) as i32,
            message: fault.message,
        })
        .collect()
}
