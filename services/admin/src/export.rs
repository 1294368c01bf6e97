//! The calls that give data out, and take an export back.

use tonic::{Request, Response, Status};
use upthread_api::{Caller, invalid};
use upthread_proto::{
    EXPORT_FORMAT,
    v1::{self, export_service_server::ExportService},
};

use crate::Admin;

#[tonic::async_trait]
impl ExportService for Admin {
    async fn list_changes(
        &self,
        request: Request<v1::ListChangesRequest>,
    ) -> Result<Response<v1::ListChangesResponse>, Status> {
        self.exporter.list_changes(request.into_inner()).await.map(Response::new)
    }

    async fn export(
        &self,
        request: Request<v1::ExportRequest>,
    ) -> Result<Response<v1::ExportResponse>, Status> {
        self.exporter.export(request.into_inner()).await.map(Response::new)
    }

    async fn list_comment_rows(
        &self,
        request: Request<v1::ListCommentRowsRequest>,
    ) -> Result<Response<v1::ListCommentRowsResponse>, Status> {
        self.exporter.list_comment_rows(request.into_inner()).await.map(Response::new)
    }

    async fn start_import(
        &self,
        request: Request<v1::StartImportRequest>,
    ) -> Result<Response<v1::StartImportResponse>, Status> {
        let caller = Caller::of(&request);
        let header = request.into_inner().header.unwrap_or_default();
        if header.format != EXPORT_FORMAT {
            let cause =
                format!("is of format {}, and this server reads {EXPORT_FORMAT}", header.format);
            return Err(invalid("header")(cause));
        }
        let merged = match header.policy {
            Some(policy) => !self.adopt_policy(&header.source, policy, caller).await?,
            None => false,
        };
        Ok(Response::new(v1::StartImportResponse { merged }))
    }

    async fn import_rows(
        &self,
        request: Request<v1::ImportRowsRequest>,
    ) -> Result<Response<v1::ImportRowsResponse>, Status> {
        self.exporter.import_rows(request.into_inner()).await?;
        Ok(Response::new(v1::ImportRowsResponse {}))
    }
}
