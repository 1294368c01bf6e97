use prost::Message;
use upthread_inference::{Client, InferenceError, Rows};

use crate::server::{echo, start};

#[tokio::test]
async fn texts_are_marked_and_cut_between_characters() {
    let (mock, mut endpoint) = start(echo);
    endpoint.version = "7".into();
    let long = "好".repeat(6000);
    let lengths = Client::default().predict(&endpoint, Rows::Texts(&["hi", "", &long])).await;
    assert_eq!(lengths.unwrap(), [2.0, 0.0, 16383.0]);

    let request = &mock.requests.lock()[0];
    assert_eq!((&*request.model_name, &*request.model_version), ("model", "7"));
    assert_eq!(request.outputs[0].name, "score");
    let input = &request.inputs[0];
    assert_eq!((&*input.name, &*input.datatype), ("input", "BYTES"));
    assert_eq!(input.shape, [3, 1]);
    assert_eq!(input.parameters["content_type"].string_param.as_deref(), Some("str"));
}

#[tokio::test]
async fn numbers_go_row_by_row_and_finite() {
    let (mock, mut endpoint) = start(echo);
    let columns = [vec![1.0, f64::NAN, 1e300], vec![2.0, 4.0, f64::NEG_INFINITY]];
    for single_precision in [false, true] {
        endpoint.single_precision = single_precision;
        Client::default().predict(&endpoint, Rows::Columns(&columns)).await.unwrap();
    }
    let requests = mock.requests.lock();
    let (double, single) = (&requests[0].inputs[0], &requests[1].inputs[0]);
    assert_eq!((&*double.datatype, &*single.datatype), ("FP64", "FP32"));
    assert_eq!(double.shape, [3, 2]);
    assert_eq!(double.contents.as_ref().unwrap().fp64, [1.0, 2.0, 0.0, 4.0, 1e300, 0.0]);
    assert_eq!(single.contents.as_ref().unwrap().fp32, [1.0, 2.0, 0.0, 4.0, f32::MAX, 0.0]);
}

#[tokio::test]
async fn many_rows_are_split_and_stay_in_order() {
    let (mock, endpoint) = start(echo);
    let columns = [(0..600).map(f64::from).collect::<Vec<_>>()];
    let values = Client::default().predict(&endpoint, Rows::Columns(&columns)).await;
    assert_eq!(values.unwrap(), columns[0]);
    let rows: Vec<_> = mock.requests.lock().iter().map(|call| call.inputs[0].shape[0]).collect();
    assert_eq!(rows, [256, 256, 88]);
}

#[tokio::test]
async fn no_call_is_larger_than_the_batch_size() {
    let (mock, mut endpoint) = start(echo);
    endpoint.batch_size = 32;
    let lengths = Client::default().predict(&endpoint, Rows::Texts(&["text"; 70])).await;
    assert_eq!(lengths.unwrap(), [4.0; 70]);
    let rows: Vec<_> = mock.requests.lock().iter().map(|call| call.inputs[0].shape[0]).collect();
    assert_eq!(rows, [32, 32, 6]);
}

#[tokio::test]
async fn large_rows_are_split_by_size() {
    let (mock, endpoint) = start(echo);
    let (client, long) = (Client::default(), "x".repeat(20_000));
    let lengths = client.predict(&endpoint, Rows::Texts(&[long.as_str(); 256])).await;
    assert_eq!(lengths.unwrap(), [16384.0; 256]);
    let values = client.predict(&endpoint, Rows::Columns(&vec![vec![1.0; 256]; 1100])).await;
    assert_eq!(values.unwrap(), [1.0; 256]);

    let requests = mock.requests.lock();
    assert_eq!(requests.len(), 3 + 2);
    assert!(requests.iter().all(|request| request.encoded_len() <= 2 << 20));
}

#[tokio::test]
async fn empty_and_uneven_batches_make_no_call() {
    let (mock, endpoint) = start(echo);
    let client = Client::default();
    for rows in [Rows::Texts(&[]), Rows::Columns(&[]), Rows::Columns(&[vec![], vec![]])] {
        assert!(client.predict(&endpoint, rows).await.unwrap().is_empty());
    }
    let uneven = client.predict(&endpoint, Rows::Columns(&[vec![1.0], vec![]])).await;
    assert!(matches!(uneven, Err(InferenceError::UnevenColumns)));
    assert!(mock.requests.lock().is_empty());
}
