//! The flags that make the rescore role read events from Kafka.

use anyhow::Result;
use clap::ValueEnum;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_rescore::Rescore;

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Protobuf,
    Json,
}

/// By default no brokers are set, and nothing is read from Kafka.
#[derive(clap::Args, Default)]
pub struct Kafka {
    /// Have the rescore role read events from Kafka: HOST:PORT,HOST:PORT
    #[arg(long, env = "UPTHREAD_KAFKA_BROKERS", value_name = "LIST", help_heading = "Kafka")]
    kafka_brokers: Option<String>,
    /// The Kafka topic that holds the events
    #[arg(
        long,
        env = "UPTHREAD_KAFKA_TOPIC",
        value_name = "TOPIC",
        default_value = "upthread-events",
        help_heading = "Kafka"
    )]
    kafka_topic: String,
    /// The consumer group, whose processes share the partitions
    #[arg(
        long,
        env = "UPTHREAD_KAFKA_GROUP",
        value_name = "NAME",
        default_value = "upthread",
        help_heading = "Kafka"
    )]
    kafka_group: String,
    /// Where messages go that can't be decoded or are rejected [default: TOPIC-dead]
    #[arg(
        long,
        env = "UPTHREAD_KAFKA_DEAD_LETTER_TOPIC",
        value_name = "TOPIC",
        help_heading = "Kafka"
    )]
    kafka_dead_letter_topic: Option<String>,
    /// How each message's Event is encoded
    #[arg(
        long,
        env = "UPTHREAD_KAFKA_FORMAT",
        value_name = "FORMAT",
        default_value = "protobuf",
        help_heading = "Kafka"
    )]
    kafka_format: Format,
    /// A librdkafka property. Repeat the flag for more, or put one on each line of the variable
    // Not parsed by clap, whose errors would quote a password.
    #[arg(
        long,
        env = "UPTHREAD_KAFKA_OPTION",
        value_name = "KEY=VALUE",
        value_delimiter = '\n',
        hide_env_values = true,
        help_heading = "Kafka"
    )]
    kafka_option: Vec<String>,
}

impl Kafka {
    #[cfg(feature = "kafka")]
    pub fn start(
        &self,
        rescore: &Rescore,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Result<()> {
        use anyhow::Context;
        use upthread_rescore::kafka;

        let Some(brokers) = self.kafka_brokers.clone() else { return Ok(()) };
        let options = self.kafka_option.iter().filter(|line| !line.trim().is_empty()).map(|line| {
            let (key, value) = line.split_once('=').context("--kafka-option must be KEY=VALUE")?;
            Ok((key.trim().to_owned(), value.to_owned()))
        });
        let (topic, dead) = (self.kafka_topic.clone(), self.kafka_dead_letter_topic.clone());
        let config = kafka::Config {
            brokers,
            group: self.kafka_group.clone(),
            dead_letter_topic: dead.unwrap_or_else(|| format!("{topic}-dead")),
            topic,
            format: match self.kafka_format {
                Format::Protobuf => kafka::Format::Protobuf,
                Format::Json => kafka::Format::Json,
            },
            options: options.collect::<Result<_>>()?,
        };
        kafka::start(config, rescore.clone(), tasks, stop).context("can't read from Kafka")
    }

    #[cfg(not(feature = "kafka"))]
    pub fn start(&self, _: &Rescore, _: &TaskTracker, _: &CancellationToken) -> Result<()> {
        anyhow::ensure!(
            self.kafka_brokers.is_none(),
            "--kafka-brokers needs Kafka support, which this build lacks; build with --features kafka"
        );
        Ok(())
    }
}
