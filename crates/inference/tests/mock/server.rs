use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::TcpSocket;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::{Grpc, NamedService, UnaryService};
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};
use tonic_prost::ProstCodec;
use upthread_inference::Endpoint;

use crate::wire::{Contents, InferRequest, InferResponse, Tensor};

type Answer = dyn Fn(&InferRequest) -> Result<InferResponse, Status> + Send + Sync;

#[derive(Clone)]
pub struct Mock {
    answer: Arc<Answer>,
    pub delay: Arc<Mutex<Duration>>,
    pub requests: Arc<Mutex<Vec<InferRequest>>>,
}

/// A port that refuses connections until a mock serves on it.
pub fn reserve() -> (TcpSocket, Endpoint) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let endpoint = Endpoint {
        address: format!("http://{}", socket.local_addr().unwrap()),
        model: "model".into(),
        version: String::new(),
        input: "input".into(),
        single_precision: false,
        output: "score".into(),
        column: 0,
        batch_size: 256,
        deadline: Duration::from_secs(10),
    };
    (socket, endpoint)
}

pub fn start(
    answer: impl Fn(&InferRequest) -> Result<InferResponse, Status> + Send + Sync + 'static,
) -> (Mock, Endpoint) {
    let (socket, endpoint) = reserve();
    (serve(socket, answer), endpoint)
}

pub fn serve(
    socket: TcpSocket,
    answer: impl Fn(&InferRequest) -> Result<InferResponse, Status> + Send + Sync + 'static,
) -> Mock {
    let mock = Mock { answer: Arc::new(answer), delay: Arc::default(), requests: Arc::default() };
    let incoming = TcpIncoming::from(socket.listen(16).unwrap()).with_nodelay(Some(true));
    tokio::spawn(Server::builder().add_service(mock.clone()).serve_with_incoming(incoming));
    mock
}

pub fn score(datatype: &str, shape: &[i64], contents: Option<Contents>) -> Tensor {
    let (name, datatype, shape) = ("score".into(), datatype.into(), shape.into());
    Tensor { name, datatype, shape, contents, ..Tensor::default() }
}

/// Answers with the numbers that were sent, or with the length of each text.
pub fn echo(request: &InferRequest) -> Result<InferResponse, Status> {
    let input = &request.inputs[0];
    let sent = input.contents.as_ref().unwrap();
    let mut fp64 = sent.fp64.clone();
    fp64.extend(sent.fp32.iter().map(|&value| f64::from(value)));
    fp64.extend(sent.bytes.iter().map(|text| str::from_utf8(text).unwrap().len() as f64));
    let output = score("FP64", &input.shape, Some(Contents { fp64, ..Contents::default() }));
    Ok(InferResponse { outputs: vec![output], ..InferResponse::default() })
}

impl NamedService for Mock {
    const NAME: &str = "inference.GRPCInferenceService";
}

impl Service<http::Request<Body>> for Mock {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let infer = Infer(self.clone());
        Box::pin(async move { Ok(Grpc::new(ProstCodec::default()).unary(infer, request).await) })
    }
}

struct Infer(Mock);

impl UnaryService<InferRequest> for Infer {
    type Response = InferResponse;
    type Future = BoxFuture<Response<InferResponse>, Status>;

    fn call(&mut self, request: Request<InferRequest>) -> Self::Future {
        let answer = (self.0.answer)(request.get_ref());
        self.0.requests.lock().push(request.into_inner());
        let delay = *self.0.delay.lock();
        Box::pin(async move {
            tokio::time::sleep(delay).await;
            answer.map(Response::new)
        })
    }
}
