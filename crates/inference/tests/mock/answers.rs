use parking_lot::Mutex;
use upthread_inference::{Client, InferenceError, Rows};

use crate::server::{score, start};
use crate::wire::{Contents, InferResponse, Tensor};

/// What the client makes of `answer` to a batch of two rows.
async fn read(
    answer: InferResponse,
    output: &str,
    column: usize,
) -> Result<Vec<f64>, InferenceError> {
    let answer = Mutex::new(answer);
    let (_, mut endpoint) = start(move |_| Ok(std::mem::take(&mut answer.lock())));
    (endpoint.output, endpoint.column) = (output.into(), column);
    Client::default().predict(&endpoint, Rows::Texts(&["a", "b"])).await
}

fn raw(datatype: &str, shape: &[i64], bytes: &[u8]) -> InferResponse {
    let outputs = vec![score(datatype, shape, None)];
    InferResponse { outputs, raw_output_contents: vec![bytes.into()] }
}

fn typed(datatype: &str, shape: &[i64], fill: fn(&mut Contents)) -> InferResponse {
    let mut contents = Contents::default();
    fill(&mut contents);
    let outputs = vec![score(datatype, shape, Some(contents))];
    InferResponse { outputs, ..InferResponse::default() }
}

#[tokio::test]
async fn every_type_is_read_raw_and_typed() {
    for (answer, expected) in [
        (raw("FP64", &[2], &[0.5, -2.0].map(f64::to_le_bytes).concat()), [0.5, -2.0]),
        (raw("FP32", &[2], &[0.5, -2.0].map(f32::to_le_bytes).concat()), [0.5, -2.0]),
        (raw("FP16", &[2], &[0x00, 0x38, 0x00, 0xc0]), [0.5, -2.0]),
        (raw("INT64", &[2], &[5, -2].map(i64::to_le_bytes).concat()), [5.0, -2.0]),
        (raw("INT32", &[2], &[5, -2].map(i32::to_le_bytes).concat()), [5.0, -2.0]),
        (raw("BOOL", &[2], &[1, 0]), [1.0, 0.0]),
        (typed("FP64", &[2, 1], |to| to.fp64 = vec![0.5, -2.0]), [0.5, -2.0]),
        (typed("FP32", &[2, 1], |to| to.fp32 = vec![0.5, -2.0]), [0.5, -2.0]),
        (typed("INT64", &[2, 1], |to| to.int64 = vec![5, -2]), [5.0, -2.0]),
        (typed("INT32", &[2, 1], |to| to.int32 = vec![5, -2]), [5.0, -2.0]),
        (typed("BOOL", &[2, 1], |to| to.bools = vec![true, false]), [1.0, 0.0]),
    ] {
        assert_eq!(read(answer, "score", 0).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn the_output_and_the_column_are_chosen() {
    let answer = || {
        let mut answer = raw("INT32", &[2, 3], &[1, 2, 3, 4, 5, 6].map(i32::to_le_bytes).concat());
        answer.outputs.insert(0, Tensor { name: "label".into(), ..score("BOOL", &[2], None) });
        answer.raw_output_contents.insert(0, vec![0, 1]);
        answer
    };
    assert_eq!(read(answer(), "score", 1).await.unwrap(), [2.0, 5.0]);
    assert_eq!(read(answer(), "", 0).await.unwrap(), [0.0, 1.0]);
    let error = read(answer(), "odds", 0).await.unwrap_err().to_string();
    assert!(error.contains(r#"no output `odds`, only ["label", "score"]"#), "{error}");
}

#[tokio::test]
async fn a_malformed_answer_is_explained() {
    for (answer, column, expected) in [
        (InferResponse::default(), 0, "no outputs"),
        (raw("BOOL", &[3], &[0; 3]), 0, "shape [3], and not [2]"),
        (raw("BOOL", &[], &[0]), 0, "shape []"),
        (raw("BOOL", &[2, -1], &[0; 2]), 0, "shape [2, -1]"),
        (raw("BOOL", &[2, 1, 1], &[0; 2]), 0, "shape [2, 1, 1]"),
        (raw("BOOL", &[2, 0], &[]), 0, "no column 0"),
        (raw("BOOL", &[2, 2], &[0; 4]), 2, "no column 2"),
        (raw("BOOL", &[2, i64::MAX], &[0; 2]), 0, "but 2 values"),
        (raw("FP64", &[2], &[0; 17]), 0, "17 bytes"),
        (raw("BF16", &[2], &[0; 4]), 0, "the type BF16"),
        (typed("BYTES", &[2], |_| ()), 0, "the type BYTES"),
        (typed("FP64", &[2], |to| to.fp32 = vec![0.0; 2]), 0, "but 0 values"),
    ] {
        let error = read(answer, "score", column).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
