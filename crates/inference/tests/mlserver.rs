//! The client against MLServer, serving the example in `deploy/models`.
#![cfg(test)]

use std::time::Duration;

use upthread_inference::{Client, Endpoint, Rows};

fn model(name: &str) -> Endpoint {
    Endpoint {
        address: std::env::var("UPTHREAD_TEST_MODELS_URL").expect("set by tests/run"),
        model: name.into(),
        version: String::new(),
        input: "input".into(),
        single_precision: false,
        output: "predict_proba".into(),
        column: 1,
        batch_size: 256,
        deadline: Duration::from_secs(60),
    }
}

#[tokio::test]
#[ignore = "needs MLServer; use tests/run"]
async fn spam_is_told_from_comments_in_both_languages() {
    let texts = [
        "Please subscribe to my channel for free gifts",
        "快来加微信领红包",
        "I think the second half explained it well",
        "这个视频讲得很清楚，谢谢",
    ];
    let (client, spam) = (Client::default(), model("spam"));
    let odds = client.predict(&spam, Rows::Texts(&texts)).await.unwrap();
    assert!(odds[0] > 0.7 && odds[1] > 0.7 && odds[2] < 0.3 && odds[3] < 0.3, "{odds:?}");
    assert_eq!(client.predict(&spam, Rows::Texts(&texts[..1])).await.unwrap(), odds[..1]);

    let labels = Endpoint { output: String::new(), column: 0, ..spam };
    assert_eq!(client.predict(&labels, Rows::Texts(&texts)).await.unwrap(), [1.0, 1.0, 0.0, 0.0]);
}

#[tokio::test]
#[ignore = "needs MLServer; use tests/run"]
async fn affinity_for_length_depends_on_the_reader() {
    let (short, long) = (21f64.ln(), 601f64.ln());
    let columns =
        [vec![1.0, 1.0, 0.0, 0.0], vec![long, short, long, short], vec![0.0; 4], vec![0.0; 4]];
    for single_precision in [false, true] {
        let affinity = Endpoint { single_precision, ..model("affinity") };
        let odds = Client::default().predict(&affinity, Rows::Columns(&columns)).await.unwrap();
        assert!(odds[0] > 0.7 && odds[1] < 0.3 && odds[2] < 0.3 && odds[3] > 0.7, "{odds:?}");
    }
}

#[tokio::test]
#[ignore = "needs MLServer; use tests/run"]
async fn awkward_batches_are_scored() {
    let client = Client::default();
    // More than the 4 MiB that one message may hold. Spaces are cheap for the model.
    let long = " ".repeat(16_382) + "好好";
    let mut texts = vec![long.as_str(); 270];
    texts.extend(["", "\0", "🎉"]);
    assert_eq!(client.predict(&model("spam"), Rows::Texts(&texts)).await.unwrap().len(), 273);

    let columns = vec![[f64::NAN, f64::INFINITY, 1.0].repeat(200); 4];
    let odds = client.predict(&model("affinity"), Rows::Columns(&columns)).await.unwrap();
    assert_eq!(odds.iter().filter(|odds| odds.is_finite()).count(), 600);
}

#[tokio::test]
#[ignore = "needs MLServer; use tests/run"]
async fn mistakes_in_the_settings_are_explained() {
    for (endpoint, expected) in [
        (model("missing"), "Model missing"),
        (Endpoint { output: "odds".into(), ..model("spam") }, "odds was received"),
        (Endpoint { column: 2, ..model("spam") }, "no column 2"),
    ] {
        let error = Client::default().predict(&endpoint, Rows::Texts(&["hi"])).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
