//! What to read, and the librdkafka properties that follow from it.

use rdkafka::{
    ClientConfig, config::FromClientConfigAndContext, error::KafkaError, types::RDKafkaConfRes,
};

use super::{Format, client_log::ClientLog};

const MAX_TOPIC_BYTES: usize = 249;

/// The properties that keep messages from being lost or that have a flag, under all their names.
const RESERVED: [&str; 12] = [
    "acks",
    "auto.commit.enable",
    "auto.commit.interval.ms",
    "bootstrap.servers",
    "delivery.report.only.error",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "group.id",
    "metadata.broker.list",
    "offset.store.method",
    "request.required.acks",
    "transactional.id",
];

/// Not `Debug`, since the options may hold passwords.
pub struct Config {
    pub brokers: String,
    pub topic: String,
    pub group: String,
    pub dead_letter_topic: String,
    pub format: Format,
    /// librdkafka properties, for both the consumer and the producer of dead letters.
    pub options: Vec<(String, String)>,
}

/// Never holds an option's value.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{0} is empty")]
    Empty(&'static str),
    #[error("the topic {0:?} must be 1 to {MAX_TOPIC_BYTES} letters, digits, `.`, `_` or `-`")]
    TopicName(String),
    #[error("the dead-letter topic must differ from the topic that is read")]
    SameTopic,
    #[error("the option `{0}` is set by Upthread, and can't be overridden")]
    Reserved(String),
    #[error("there is no option `{0}`")]
    Unknown(String),
    #[error(
        "the option `{0}` has a bad value, or one that this build lacks \
         (TLS and SCRAM need the feature kafka-tls)"
    )]
    Value(String),
    #[error("{0}")]
    Client(String),
}

impl Config {
    pub(super) fn check(&self) -> Result<(), ConfigError> {
        for (name, value) in [("the list of brokers", &self.brokers), ("the group", &self.group)] {
            if value.trim().is_empty() {
                return Err(ConfigError::Empty(name));
            }
        }
        for topic in [&self.topic, &self.dead_letter_topic] {
            let is_plain = topic.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
            if !is_plain || !(1..=MAX_TOPIC_BYTES).contains(&topic.len()) {
                return Err(ConfigError::TopicName(topic.clone()));
            }
        }
        if self.topic == self.dead_letter_topic {
            return Err(ConfigError::SameTopic);
        }
        // librdkafka also takes a topic's properties with this prefix.
        let is_reserved = |key: &str| RESERVED.contains(&key.trim_start_matches("topic."));
        match self.options.iter().find(|(key, _)| is_reserved(key)) {
            Some((key, _)) => Err(ConfigError::Reserved(key.clone())),
            None => Ok(()),
        }
    }

    /// A client with these properties, and then the options.
    pub(super) fn client<C: FromClientConfigAndContext<ClientLog>>(
        &self,
        properties: &[(&str, &str)],
    ) -> Result<C, ConfigError> {
        let mut client = ClientConfig::new();
        client.set("bootstrap.servers", &self.brokers).set("client.id", "upthread");
        let options = self.options.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        for (key, value) in properties.iter().copied().chain(options) {
            client.set(key, value);
        }
        client.create_with_context(ClientLog::default()).map_err(|error| self.without_values(error))
    }

    /// librdkafka's own messages quote them.
    fn without_values(&self, error: KafkaError) -> ConfigError {
        match error {
            KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, _, key, _) => {
                ConfigError::Unknown(key)
            }
            KafkaError::ClientConfig(_, _, key, _) => ConfigError::Value(key),
            other => {
                let mut values: Vec<_> = self.options.iter().map(|(_, value)| value).collect();
                // Longest first, as one may hold another.
                values.sort_by_key(|value| value.len());
                let values = values.into_iter().rev().filter(|value| !value.is_empty());
                ConfigError::Client(values.fold(other.to_string(), |text, v| text.replace(v, "…")))
            }
        }
    }
}
