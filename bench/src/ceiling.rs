//! The most that the transport allows: plain tonic, returning a prebuilt reply.

use std::{env, fs, path::Path};

use anyhow::Result;
use prost::{Message, Name};
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};
use upthread_proto::v1::{
    self,
    board_service_server::{BoardService, BoardServiceServer},
    rerank_service_server::{RerankService, RerankServiceServer},
};

use crate::process::{Process, command};

struct Ceiling<Reply>(Reply);

/// Starts it in a process of its own, as the real server has.
pub async fn start<Reply: Name>(reply: &Reply) -> Result<Process> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, reply.encode_to_vec())?;
    let entries = (Reply::NAME == v1::ListEntriesResponse::NAME).then_some("--entries");
    Process::start(command(&env::current_exe()?).arg("ceiling").arg(file.path()).args(entries))
        .await
}

pub async fn serve(reply: &Path, entries: bool) -> Result<()> {
    let reply = &*fs::read(reply)?;
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into())?.with_nodelay(Some(true));
    println!("Listening on http://{}", incoming.local_addr()?);
    let server = Server::builder();
    if entries {
        let service = BoardServiceServer::new(Ceiling(Message::decode(reply)?));
        Ok(server.serve_with_incoming(service, incoming).await?)
    } else {
        let service = RerankServiceServer::new(Ceiling(Message::decode(reply)?));
        Ok(server.serve_with_incoming(service, incoming).await?)
    }
}

#[tonic::async_trait]
impl BoardService for Ceiling<v1::ListEntriesResponse> {
    async fn list_entries(
        &self,
        _: Request<v1::ListEntriesRequest>,
    ) -> Result<Response<v1::ListEntriesResponse>, Status> {
        Ok(Response::new(self.0.clone()))
    }

    async fn list_boards(
        &self,
        _: Request<v1::ListBoardsRequest>,
    ) -> Result<Response<v1::ListBoardsResponse>, Status> {
        Err(Status::unimplemented("the ceiling only lists entries"))
    }

    async fn explain_entry(
        &self,
        _: Request<v1::ExplainEntryRequest>,
    ) -> Result<Response<v1::ExplainEntryResponse>, Status> {
        Err(Status::unimplemented("the ceiling only lists entries"))
    }
}

#[tonic::async_trait]
impl RerankService for Ceiling<v1::ListCommentsResponse> {
    async fn list_comments(
        &self,
        _: Request<v1::ListCommentsRequest>,
    ) -> Result<Response<v1::ListCommentsResponse>, Status> {
        Ok(Response::new(self.0.clone()))
    }

    async fn get_comments(
        &self,
        _: Request<v1::GetCommentsRequest>,
    ) -> Result<Response<v1::GetCommentsResponse>, Status> {
        Err(Status::unimplemented("the ceiling only lists comments"))
    }

    async fn batch_get_topics(
        &self,
        _: Request<v1::BatchGetTopicsRequest>,
    ) -> Result<Response<v1::BatchGetTopicsResponse>, Status> {
        Err(Status::unimplemented("the ceiling only lists comments"))
    }

    async fn explain_comment(
        &self,
        _: Request<v1::ExplainCommentRequest>,
    ) -> Result<Response<v1::ExplainCommentResponse>, Status> {
        Err(Status::unimplemented("the ceiling only lists comments"))
    }
}
