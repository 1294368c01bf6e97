//! The Kafka consumer, against librdkafka's mock cluster.

use std::time::Duration;

use prost::Message as _;
use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer, StreamConsumer},
    message::{Header, Headers, OwnedHeaders, OwnedMessage},
    mocking::MockCluster,
    producer::{DefaultProducerContext, FutureProducer, FutureRecord},
    types::{RDKafkaApiKey, RDKafkaRespErr},
};
use tokio::time::{sleep, timeout};
use upthread_proto::json;

use crate::harness::*;

const EVENTS: &str = "upthread-events";
const DEAD: &str = "upthread-events-dead";
const GROUP: &str = "upthread";
const PARTITIONS: i32 = 2;
const PATIENCE: Duration = Duration::from_secs(30);
const ACCEPTED: &str = r#"upthread_kafka_messages_total{outcome="accepted"}"#;
const DEAD_LETTERS: &str = r#"upthread_kafka_messages_total{outcome="dead_letter"}"#;
const LAG: &str = "upthread_kafka_lag_seconds";

/// Longer than two of the consumer's commit intervals.
const TIME_TO_COMMIT: Duration = Duration::from_millis(2500);

struct Kafka {
    cluster: MockCluster<'static, DefaultProducerContext>,
    producer: FutureProducer,
}

impl Kafka {
    fn start() -> Self {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic(EVENTS, PARTITIONS, 1).unwrap();
        cluster.create_topic(DEAD, 1, 1).unwrap();
        let producer = client(&cluster.bootstrap_servers()).create().unwrap();
        Self { cluster, producer }
    }

    fn client(&self) -> ClientConfig {
        client(&self.cluster.bootstrap_servers())
    }

    async fn consumer(&self, site: &Site, flags: &[&str]) -> Process {
        let brokers = format!("--kafka-brokers={}", self.cluster.bootstrap_servers());
        let usual = [
            "--roles=rescore",
            &brokers,
            // The mock takes about a session to rebalance.
            "--kafka-option=session.timeout.ms=4000",
            "--kafka-option=heartbeat.interval.ms=300",
        ];
        site.process_with(&[&usual[..], flags].concat()).await
    }

    async fn send(&self, record: FutureRecord<'_, str, [u8]>) {
        self.producer.send(record, PATIENCE).await.unwrap();
    }

    async fn publish(&self, partition: i32, events: impl IntoIterator<Item = v1::Event>) {
        for event in events {
            self.send(record(&event.encode_to_vec()).partition(partition)).await;
        }
    }

    /// How many messages the group has committed.
    fn committed(&self, group: &str) -> i64 {
        let consumer: BaseConsumer = self.client().set("group.id", group).create().unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(EVENTS, 0, PARTITIONS - 1);
        let offsets = consumer.committed_offsets(partitions, PATIENCE).unwrap();
        offsets.elements().iter().map(|entry| entry.offset().to_raw().unwrap().max(0)).sum()
    }

    async fn commits(&self, group: &str, count: i64) {
        eventually(&format!("{count} committed"), async || self.committed(group) == count).await;
    }

    async fn dead_letters(&self, count: usize) -> Vec<OwnedMessage> {
        let consumer: StreamConsumer = self.client().set("group.id", "test").create().unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_offset(DEAD, 0, Offset::Beginning).unwrap();
        consumer.assign(&partitions).unwrap();
        let mut letters = Vec::new();
        for _ in 0..count {
            letters.push(timeout(PATIENCE, consumer.recv()).await.unwrap().unwrap().detach());
        }
        assert_eq!(consumer.fetch_watermarks(DEAD, 0, PATIENCE).unwrap(), (0, count as i64));
        letters
    }
}

fn client(brokers: &str) -> ClientConfig {
    ClientConfig::new().set("bootstrap.servers", brokers).clone()
}

fn record(value: &[u8]) -> FutureRecord<'_, str, [u8]> {
    FutureRecord::to(EVENTS).key(TOPIC).partition(0).payload(value)
}

fn header<'a>(message: &'a OwnedMessage, key: &str) -> &'a str {
    let header = message.headers().unwrap().iter().find(|header| header.key == key).unwrap();
    str::from_utf8(header.value.unwrap()).unwrap()
}

/// An exposure with no id.
fn seen(comment: &str) -> v1::Event {
    exposure("", &[comment])
}

on_both!(a_redelivery_counts_once);

async fn a_redelivery_counts_once(site: Site) {
    let kafka = Kafka::start();
    site.set_score("s", "impressions").await;
    kafka.publish(0, [post("a"), seen("a"), seen("a")]).await;
    kafka.publish(1, [seen("a"), exposure("x", &["a"]), exposure("x", &["a"])]).await;
    let mut first = kafka.consumer(&site, &[]).await;
    site.comes_to(request("s"), &[("a", 4.0)]).await;
    first.kill().await;

    // A new group reads everything again, whatever the first had committed.
    kafka.publish(0, [seen("a")]).await;
    let mut second = kafka.consumer(&site, &["--kafka-group=other"]).await;
    eventually("all are read", async || second.metric(ACCEPTED).await == 7.0).await;
    assert!(second.terminate().await);
    assert_eq!(kafka.committed("other"), 7);
    site.counts_are_merged().await;
    assert_eq!(site.scores(request("s")).await, [("a".into(), 5.0)]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn json_is_read_in_any_compression_and_dated_by_its_timestamp() {
    let (site, mut kafka) = (Site::start(SetUp::Embedded).await, Kafka::start());
    site.set_score("s", "created").await;
    let (start, text) = (now() - HOUR, "compressible ".repeat(100));
    for (age, codec) in (0..).zip(["none", "gzip", "snappy", "lz4", "zstd"]) {
        kafka.producer = kafka.client().set("compression.codec", codec).create().unwrap();
        let value = json::to_string(&post(codec).saying(&text)).unwrap();
        kafka.send(record(value.as_bytes()).timestamp((start - age) * 1000)).await;
    }
    let dated = json::to_string(&post("dated").at(start - 60)).unwrap();
    kafka.send(record(dated.as_bytes())).await;
    kafka.publish(0, [post("protobuf")]).await;
    kafka.send(record(format!("{dated} {dated}").as_bytes())).await;

    let _consumer = kafka.consumer(&site, &["--kafka-format=json"]).await;
    kafka.commits(GROUP, 8).await;
    assert_eq!(site.order("s").await, ["none", "gzip", "snappy", "lz4", "zstd", "dated"]);
    for letter in kafka.dead_letters(2).await {
        assert!(header(&letter, "upthread-cause").starts_with("value is not an Event in JSON"));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn bad_messages_become_dead_letters_before_they_are_committed() {
    let (site, kafka) = (Site::start(SetUp::Embedded).await, Kafka::start());
    let trace = OwnedHeaders::new().insert(Header { key: "trace", value: Some("7") });
    kafka.publish(0, [post("a")]).await;
    kafka.send(record(b"\xff\xff").headers(trace).timestamp(1_700_000_000_000)).await;
    kafka.publish(0, [vote("a", "ann", 2)]).await;
    kafka.send(record(b"\0\0")).await;
    kafka.publish(0, [post("b")]).await;

    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    kafka.cluster.request_errors(RDKafkaApiKey::Produce, &[refusal; 1000]);
    let consumer = kafka.consumer(&site, &[]).await;
    eventually("the first is written", async || consumer.metric(ACCEPTED).await > 0.0).await;
    eventually("a refusal", async || consumer.log().contains("sending dead letters failed")).await;
    sleep(TIME_TO_COMMIT).await;
    assert!(kafka.committed(GROUP) <= 1);

    kafka.cluster.clear_request_errors(RDKafkaApiKey::Produce);
    kafka.commits(GROUP, 5).await;
    assert_eq!(site.order("top").await.len(), 2);
    assert_eq!((consumer.metric(ACCEPTED).await, consumer.metric(DEAD_LETTERS).await), (2.0, 3.0));

    let mut letters = kafka.dead_letters(3).await;
    letters.sort_by_key(|letter| header(letter, "upthread-origin").to_owned());
    let [garbled, rejected, cut] = &letters[..] else { panic!() };
    assert_eq!((garbled.key(), garbled.payload()), (Some(&b"t"[..]), Some(&b"\xff\xff"[..])));
    assert_eq!(garbled.timestamp().to_millis(), Some(1_700_000_000_000));
    assert_eq!((header(garbled, "trace"), header(garbled, "upthread-field")), ("7", "value"));
    assert_eq!(rejected.payload().unwrap(), vote("a", "ann", 2).encode_to_vec());
    assert_eq!(header(rejected, "upthread-cause"), "vote.value must be 1, -1 or 0");
    assert_eq!(header(rejected, "upthread-field"), "vote.value");
    assert_eq!(header(rejected, "upthread-origin"), "upthread-events:0:2");
    assert!(header(cut, "upthread-cause").contains("prefix that is cut short"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_dead_letter_that_is_refused_for_good_goes_without_its_message() {
    let (site, kafka) = (Site::start(SetUp::Embedded).await, Kafka::start());
    kafka.send(record(b"\xff\xff")).await;
    kafka.publish(0, [post("a")]).await;
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    kafka.cluster.request_errors(RDKafkaApiKey::Produce, &[refusal; 2]);

    let _consumer = kafka.consumer(&site, &[]).await;
    kafka.commits(GROUP, 2).await;
    let letter = &kafka.dead_letters(1).await[0];
    assert_eq!(letter.payload().unwrap_or_default(), b"");
    assert_eq!(header(letter, "upthread-origin"), "upthread-events:0:0");
    assert!(header(letter, "upthread-cause").starts_with("value is not an Event"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn another_clusters_offsets_are_new_and_prefixes_and_tombstones_are_passed_over() {
    let site = Site::start(SetUp::Embedded).await;
    for (age, comment) in [(2, "old"), (1, "new")] {
        let kafka = Kafka::start();
        let framed = [b"\0\0\0\0\x07\0", &post(comment).encode_to_vec()[..]].concat();
        kafka.send(record(&framed).timestamp((now() - age * HOUR) * 1000)).await;
        kafka.send(FutureRecord::to(EVENTS).key(TOPIC).partition(0)).await;
        let consumer = kafka.consumer(&site, &[]).await;
        kafka.commits(GROUP, 2).await;
        assert_eq!(consumer.metric(DEAD_LETTERS).await, 0.0);
    }
    assert_eq!(site.order("top").await.len(), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_broker_that_is_out_of_reach_shows_in_the_metrics() {
    let (site, kafka) = (Site::start(SetUp::Embedded).await, Kafka::start());
    let consumer = kafka.consumer(&site, &[]).await;
    let is_up = async || consumer.metric("upthread_kafka_up").await == 1.0;
    eventually("it is up", is_up).await;
    kafka.cluster.broker_down(1).unwrap();
    eventually("it is down", async || !is_up().await).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn nothing_is_committed_while_postgres_is_cut() {
    let (site, kafka) = (Site::start(SetUp::Production).await, Kafka::start());
    let postgres = &site.stores.as_ref().unwrap().to_postgres;
    site.set_score("s", "impressions").await;
    kafka.publish(0, [post("a")]).await;
    let consumer = kafka.consumer(&site, &[]).await;
    kafka.commits(GROUP, 1).await;

    postgres.cut();
    for partition in 0..PARTITIONS {
        kafka.publish(partition, vec![seen("a"); 10]).await;
    }
    let stalled = TIME_TO_COMMIT.as_secs_f64();
    eventually("the lag climbs", async || consumer.metric(LAG).await > stalled).await;
    assert_eq!(kafka.committed(GROUP), 1);

    postgres.mend();
    kafka.commits(GROUP, 21).await;
    site.comes_to(request("s"), &[("a", 20.0)]).await;
    eventually("the lag is gone", async || consumer.metric(LAG).await == 0.0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_batch_that_one_member_leaves_unwritten_goes_to_another() {
    let (site, kafka) = (Site::start(SetUp::Production).await, Kafka::start());
    let postgres = &site.stores.as_ref().unwrap().to_postgres;
    site.set_score("s", "impressions").await;
    kafka.publish(0, [post("a")]).await;
    let (mut leaving, _staying) =
        tokio::join!(kafka.consumer(&site, &[]), kafka.consumer(&site, &[]));
    kafka.commits(GROUP, 1).await;

    postgres.cut();
    for partition in 0..PARTITIONS {
        kafka.publish(partition, vec![seen("a"); 10]).await;
    }
    eventually("it holds a batch", async || leaving.metric(LAG).await > 1.0).await;
    assert!(leaving.terminate().await);
    assert_eq!(kafka.committed(GROUP), 1);

    postgres.mend();
    kafka.commits(GROUP, 21).await;
    site.comes_to(request("s"), &[("a", 20.0)]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn bad_flags_are_refused_without_quoting_an_option() {
    let (folder, kafka) = (tempfile::tempdir().unwrap(), Kafka::start());
    let data = format!("--data={}", folder.path().display());
    let brokers = format!("--kafka-brokers={}", kafka.cluster.bootstrap_servers());
    for (flag, expected) in [
        ("--kafka-option=enable.auto.offset.store=true", "can't be overridden"),
        ("--kafka-option=topic.acks=0", "can't be overridden"),
        ("--kafka-option=hunter2", "must be KEY=VALUE"),
        ("--kafka-option=sasl.pasword=hunter2", "no option `sasl.pasword`"),
        ("--kafka-option=security.protocol=hunter2", "`security.protocol` has a bad value"),
        ("--kafka-dead-letter-topic=upthread-events", "must differ"),
        ("--kafka-topic=^.*", "letters, digits"),
    ] {
        let arguments = ["serve", "--listen=127.0.0.1:0", &data, &brokers, flag];
        let Printed { succeeded, stderr, .. } =
            timeout(PATIENCE, upthread(&arguments)).await.unwrap();
        assert!(!succeeded && stderr.contains(expected), "{flag}: {stderr}");
        assert!(!stderr.contains("hunter2"), "{stderr}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn events_that_can_never_be_written_hold_up_no_other() {
    let (site, kafka) = (Site::start(SetUp::Production).await, Kafka::start());
    site.set_score("s", "likes + impressions").await;
    site.publish([post("a"), post("a").in_topic("damaged")]).await;
    let damage = "UPDATE comments SET facts = '\\xff' WHERE topic_id = 'damaged';
                  ALTER TABLE votes ADD CHECK (user_id <> 'refused')";
    site.stores.as_ref().unwrap().execute(damage).await;
    let damaged = || like("a", "ann").in_topic("damaged");
    let bad = [damaged(), like("a", "refused"), damaged()];
    for (n, bad) in bad.into_iter().enumerate() {
        kafka.publish(0, [seen("a"), bad, like("a", &n.to_string())]).await;
    }

    let _consumer = kafka.consumer(&site, &[]).await;
    kafka.commits(GROUP, 9).await;
    site.comes_to(request("s"), &[("a", 6.0)]).await;
    let letters = kafka.dead_letters(3).await;
    let mut origins: Vec<_> = letters.iter().map(|one| header(one, "upthread-origin")).collect();
    origins.sort();
    assert_eq!(origins, [1, 4, 7].map(|offset| format!("{EVENTS}:0:{offset}")));
    assert!(header(&letters[0], "upthread-cause").starts_with("value could not be written"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_database_that_answers_but_takes_no_writes_is_waited_for() {
    let (site, kafka) = (Site::start(SetUp::Production).await, Kafka::start());
    let stores = site.stores.as_ref().unwrap();
    let fill =
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER no_room BEFORE INSERT ON event_ids EXECUTE FUNCTION fail()";
    stores.execute(fill).await;
    kafka.publish(0, [post("a")]).await;
    let consumer = kafka.consumer(&site, &[]).await;
    eventually("it keeps trying", async || consumer.log().matches("tried again").count() > 5).await;

    stores.execute("DROP TRIGGER no_room ON event_ids").await;
    kafka.commits(GROUP, 1).await;
    assert_eq!(site.order("top").await, ["a"]);
}
