use std::time::Duration;

use tokio::time::sleep;
use tonic::Status;
use upthread_inference::InferenceError::{Address, Call, Deadline, Resting};
use upthread_inference::{Client, Endpoint, Rows};

use crate::server::{echo, reserve, serve, start};

const ROW: Rows<'_> = Rows::Texts(&["text"]);
const PAST_THE_REST: Duration = Duration::from_millis(1100);
const SHORT: Duration = Duration::from_millis(50);

async fn open_breaker(client: &Client, endpoint: &Endpoint) {
    for _ in 0..3 {
        assert!(matches!(client.predict(endpoint, ROW).await, Err(Call(_))));
    }
    assert!(matches!(client.predict(endpoint, ROW).await, Err(Resting)));
}

#[tokio::test]
async fn a_slow_server_misses_the_deadline_and_opens_the_breaker() {
    let (mock, mut endpoint) = start(echo);
    *mock.delay.lock() = Duration::from_secs(60);
    endpoint.deadline = SHORT;
    let client = Client::default();
    for _ in 0..3 {
        assert!(matches!(client.predict(&endpoint, ROW).await, Err(Deadline(SHORT))));
    }
    assert!(matches!(client.predict(&endpoint, ROW).await, Err(Resting)));
}

#[tokio::test]
async fn the_deadline_covers_a_server_that_never_accepts() {
    let (socket, mut endpoint) = reserve();
    let _listener = socket.listen(1).unwrap();
    endpoint.deadline = SHORT;
    assert!(matches!(Client::default().predict(&endpoint, ROW).await, Err(Deadline(SHORT))));
}

#[tokio::test]
async fn a_dead_server_is_tried_once_a_second_until_it_is_back() {
    let (socket, endpoint) = reserve();
    let client = Client::default();
    open_breaker(&client, &endpoint).await;

    sleep(PAST_THE_REST).await;
    let error = client.predict(&endpoint, ROW).await.unwrap_err().to_string();
    assert!(error.contains("refused"), "{error}");
    let mock = serve(socket, echo);
    assert!(matches!(client.predict(&endpoint, ROW).await, Err(Resting)));

    sleep(PAST_THE_REST).await;
    let both =
        || async { tokio::join!(client.predict(&endpoint, ROW), client.predict(&endpoint, ROW)) };
    assert!(matches!(both().await, (Ok(_), Err(Resting))));
    assert!(matches!(both().await, (Ok(_), Ok(_))));
    assert_eq!(mock.requests.lock().len(), 3);
}

#[tokio::test]
async fn a_dropped_trial_call_does_not_leave_the_breaker_open() {
    let (socket, endpoint) = reserve();
    let client = Client::default();
    open_breaker(&client, &endpoint).await;
    let mock = serve(socket, echo);
    *mock.delay.lock() = Duration::from_secs(60);

    sleep(PAST_THE_REST).await;
    let hasty = Endpoint { deadline: SHORT, ..endpoint.clone() };
    tokio::select! {
        biased;
        result = client.predict(&hasty, ROW) => panic!("ended at once: {result:?}"),
        () = async {} => (),
    }
    sleep(SHORT + PAST_THE_REST).await;
    *mock.delay.lock() = Duration::ZERO;
    // Spawned, to show that the future is `Send`.
    tokio::spawn(async move { client.predict(&endpoint, ROW).await }).await.unwrap().unwrap();
}

#[tokio::test]
async fn only_failures_in_a_row_of_one_model_count() {
    let (_, good) = start(|request| match (&*request.model_name, &*request.model_version) {
        ("model", "") => echo(request),
        _ => Err(Status::not_found("no such model")),
    });
    let client = Client::default();
    open_breaker(&client, &Endpoint { model: "other".into(), ..good.clone() }).await;

    let bad = Endpoint { version: "2".into(), ..good.clone() };
    for _ in 0..4 {
        let error = client.predict(&bad, ROW).await.unwrap_err().to_string();
        assert!(error.contains("no such model"), "{error}");
        client.predict(&good, ROW).await.unwrap();
    }
}

#[tokio::test]
async fn an_address_must_be_an_http_url() {
    let (_, good) = start(echo);
    for scheme in ["", "grpc://", "not a url "] {
        let bad = Endpoint { address: good.address.replace("http://", scheme), ..good.clone() };
        assert!(matches!(Client::default().predict(&bad, ROW).await, Err(Address(_))));
    }
}
