//! The most that the transport allows: plain tonic, returning a prebuilt reply.

use std::{env, fs, path::Path};

use anyhow::Result;
use prost::Message;
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};
use upthread_proto::v1::{
    self,
    rerank_service_server::{RerankService, RerankServiceServer},
};

use crate::process::{Process, command};

struct Ceiling(v1::ListCommentsResponse);

/// In a process of its own, as the server is.
pub async fn start(reply: &v1::ListCommentsResponse) -> Result<Process> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, reply.encode_to_vec())?;
    Process::start(command(&env::current_exe()?).arg("ceiling").arg(file.path())).await
}

pub async fn serve(reply: &Path) -> Result<()> {
    let service = RerankServiceServer::new(Ceiling(Message::decode(&*fs::read(reply)?)?));
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into())?.with_nodelay(Some(true));
    println!("Listening on http://{}", incoming.local_addr()?);
    Ok(Server::builder().serve_with_incoming(service, incoming).await?)
}

#[tonic::async_trait]
impl RerankService for Ceiling {
    async fn list_comments(
        &self,
        _: Request<v1::ListCommentsRequest>,
    ) -> Result<Response<v1::ListCommentsResponse>, Status> {
        Ok(Response::new(self.0.clone()))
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
