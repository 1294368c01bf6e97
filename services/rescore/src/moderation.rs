//! Moderators' decisions. Each call has a transaction of its own, in which it is checked and written.

use tonic::{Request, Response, Status};
use upthread_api::{Caller, Result};
use upthread_moderation::{Decisions, Verdict, decide};
use upthread_proto::v1::{self, moderation_service_server::ModerationService};

use crate::{Rescore, transaction};

#[tonic::async_trait]
impl ModerationService for Rescore {
    async fn decide(
        &self,
        request: Request<v1::DecideRequest>,
    ) -> Result<Response<v1::DecideResponse>, Status> {
        let key = Caller::of(&request);
        let decisions = Decisions::new(request.into_inner(), key)?;
        let written = Box::pin(self.write_decisions(&decisions));
        let verdicts = self.deps.store.database().unless_hung(written).await?;
        let results = self.deps.moderation().results(&decisions, verdicts).await?;
        Ok(Response::new(v1::DecideResponse { results }))
    }

    async fn list_decisions(
        &self,
        request: Request<v1::ListDecisionsRequest>,
    ) -> Result<Response<v1::ListDecisionsResponse>, Status> {
        self.deps.moderation().list_decisions(request.into_inner()).await.map(Response::new)
    }
}

impl Rescore {
    async fn write_decisions(&self, decisions: &Decisions) -> Result<Vec<Verdict>> {
        let (deps, revision) = (&self.deps, self.deps.policy.current());
        let mut transaction = deps.store.begin().await?;
        let (verdicts, events) = decide(&mut transaction, decisions).await?;
        // The events have no ids to remember.
        let written =
            transaction::write(deps, transaction, &revision.policy, &events, Default::default());
        self.ingest.follow_up.after(written.await?);
        Ok(verdicts)
    }
}
