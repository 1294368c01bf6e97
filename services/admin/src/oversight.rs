//! What moderators and operators look at.

use tonic::{Request, Response, Status};
use upthread_api::invalid;
use upthread_domain::{TopicId, UserId};
use upthread_proto::v1::{self, admin_service_server::AdminService};

use crate::{Admin, turn};

#[tonic::async_trait]
impl AdminService for Admin {
    async fn find_topics(
        &self,
        request: Request<v1::FindTopicsRequest>,
    ) -> Result<Response<v1::FindTopicsResponse>, Status> {
        let query = request.into_inner().query;
        TopicId::optional(&query).map_err(invalid("query"))?;
        let _turn = turn(&self.scans).await?;
        Ok(Response::new(self.moderation.find_topics(&query).await?))
    }

    async fn find_users(
        &self,
        request: Request<v1::FindUsersRequest>,
    ) -> Result<Response<v1::FindUsersResponse>, Status> {
        let query = request.into_inner().query;
        UserId::new(&query).map_err(invalid("query"))?;
        let _turn = turn(&self.scans).await?;
        Ok(Response::new(self.moderation.find_users(&query).await?))
    }

    async fn find_comments(
        &self,
        request: Request<v1::FindCommentsRequest>,
    ) -> Result<Response<v1::FindCommentsResponse>, Status> {
        let request = request.into_inner();
        let reads_texts = request.by_risk || !request.query.is_empty();
        let _turn = if reads_texts { Some(turn(&self.scans).await?) } else { None };
        self.moderation.find_comments(request).await.map(Response::new)
    }

    async fn list_examples(
        &self,
        request: Request<v1::ListExamplesRequest>,
    ) -> Result<Response<v1::ListExamplesResponse>, Status> {
        self.examples(&request.get_ref().page_token).await.map(Response::new)
    }

    async fn get_health(
        &self,
        _: Request<v1::GetHealthRequest>,
    ) -> Result<Response<v1::GetHealthResponse>, Status> {
        Ok(Response::new(self.health().await))
    }
}
