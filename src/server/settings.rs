use std::{net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use upthread_board_service::ListIndexes;
use upthread_db::{Database, Standby};
use upthread_index::{
    IDLE_LIFE, Indexes, MemoryBoards, MemoryIndexes, RedisIndexes, RedisSettings,
};
use upthread_indexer::Indexer;
use upthread_policy::LivePolicy;
use upthread_rescore::Retention;
use upthread_scoring::Scorer;
use upthread_store::Store;

use super::{
    databases::{Databases, Reading},
    listener::Security,
};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7700";
const DEFAULT_WORKERS: u16 = 4;
const DEFAULT_INDEX_MEGABYTES: u32 = 512;
const DEFAULT_BOARD_MEGABYTES: u32 = 512;
const DEFAULT_EVENT_ID_DAYS: f64 = 7.0;
const DEFAULT_VIEW_DAYS: f64 = 30.0;
const DEFAULT_CHANGE_DAYS: f64 = 7.0;
const DAY: Duration = Duration::from_secs(86_400);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Role {
    Rescore,
    Resort,
    Rerank,
    Boards,
    Admin,
}

#[derive(clap::Args)]
pub struct Settings {
    /// The one port for gRPC, gRPC-Web, JSON, health and the console
    #[arg(long, env = "UPTHREAD_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub security: Security,
    /// After SIGTERM, how long /readyz fails before the port closes, for load balancers to notice
    #[arg(long, env = "UPTHREAD_DRAIN_SECONDS", value_name = "N", default_value_t = 0)]
    pub drain_seconds: u16,
    #[command(flatten)]
    databases: Databases,
    /// A policy folder to watch. Without one, the last policy stays: at first, the built-in one
    #[arg(long, env = "UPTHREAD_FORMULAS", value_name = "DIR")]
    pub formulas: Option<PathBuf>,
    /// Keep the indexes in Redis: redis://:PASSWORD@HOST:PORT, or rediss:// for TLS
    #[arg(long, env = "UPTHREAD_REDIS_URL", value_name = "URL", hide_env_values = true)]
    redis_url: Option<String>,
    /// It is a Redis Cluster, and --redis-url may be several of its nodes' URLs, separated by commas
    #[arg(long, env = "UPTHREAD_REDIS_CLUSTER", value_parser = clap::builder::BoolishValueParser::new())]
    redis_cluster: bool,
    /// Find the master through Sentinels: their URLs, separated by commas. The host in --redis-url is then the master's name
    #[arg(
        long,
        env = "UPTHREAD_REDIS_SENTINELS",
        value_name = "URLS",
        hide_env_values = true,
        requires = "redis_url"
    )]
    redis_sentinels: Option<String>,
    /// The CA of a rediss:// server, as PEM [default: the system's roots]
    #[arg(long, env = "UPTHREAD_REDIS_CA", value_name = "FILE", requires = "redis_url")]
    redis_ca: Option<PathBuf>,
    /// What this process does [default: all]
    #[arg(long, env = "UPTHREAD_ROLES", value_delimiter = ',')]
    roles: Vec<Role>,
    /// How many topics the resort role rebuilds at once
    #[arg(long, env = "UPTHREAD_RESORT_WORKERS", value_name = "N", default_value_t = DEFAULT_WORKERS, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub resort_workers: u16,
    /// Memory for indexes in the process. With Redis, it holds the lists that are being personalised, and any that are read while Redis is out of reach
    #[arg(long, env = "UPTHREAD_INDEX_MEGABYTES", value_name = "N", default_value_t = DEFAULT_INDEX_MEGABYTES)]
    index_megabytes: u32,
    /// Memory for the boards' lists, without Redis or while it is out of reach
    #[arg(long, env = "UPTHREAD_BOARD_MEGABYTES", value_name = "N", default_value_t = DEFAULT_BOARD_MEGABYTES)]
    board_megabytes: u32,
    /// Take GitHub's webhook at /webhooks/github, signed with this. The variable keeps it out of the list of processes
    #[arg(long, env = "UPTHREAD_GITHUB_SECRET", value_name = "SECRET", hide_env_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub github_secret: Option<String>,
    /// How long a repeat of an event's id is ignored
    #[arg(long, env = "UPTHREAD_EVENT_ID_DAYS", value_name = "N", default_value_t = DEFAULT_EVENT_ID_DAYS, value_parser = days)]
    event_id_days: f64,
    /// How long each view is kept before it is folded into totals
    #[arg(long, env = "UPTHREAD_VIEW_DAYS", value_name = "N", default_value_t = DEFAULT_VIEW_DAYS, value_parser = days)]
    view_days: f64,
    /// How long a follower of the change feed may stay away
    #[arg(long, env = "UPTHREAD_CHANGE_DAYS", value_name = "N", default_value_t = DEFAULT_CHANGE_DAYS, value_parser = days)]
    change_days: f64,
    /// Purge comments and topics, for good, once they have been deleted for this long [default: never]
    #[arg(long, env = "UPTHREAD_DELETED_DAYS", value_name = "N", value_parser = days)]
    deleted_days: Option<f64>,
    #[command(flatten)]
    pub kafka: super::kafka::Kafka,
}

impl Settings {
    /// Takes nothing from the environment, so that a demo can't reach a real database.
    pub fn embedded(listen: SocketAddr, data: PathBuf, formulas: PathBuf) -> Self {
        Self {
            listen,
            security: Security::default(),
            drain_seconds: 0,
            databases: Databases::embedded(data),
            formulas: Some(formulas),
            redis_url: None,
            redis_cluster: false,
            redis_sentinels: None,
            redis_ca: None,
            roles: Vec::new(),
            resort_workers: DEFAULT_WORKERS,
            index_megabytes: DEFAULT_INDEX_MEGABYTES,
            board_megabytes: DEFAULT_BOARD_MEGABYTES,
            github_secret: None,
            event_id_days: DEFAULT_EVENT_ID_DAYS,
            view_days: DEFAULT_VIEW_DAYS,
            change_days: DEFAULT_CHANGE_DAYS,
            deleted_days: None,
            kafka: Default::default(),
        }
    }

    pub fn runs(&self, role: Role) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }

    pub fn retention(&self) -> Retention {
        let days = |count| DAY.mul_f64(count);
        Retention {
            event_ids: days(self.event_id_days),
            views: days(self.view_days),
            change_log: days(self.change_days),
            deleted: self.deleted_days.map(days),
        }
    }

    pub async fn open_databases(&self) -> Result<(Database, Option<Standby>)> {
        let reading = match &self.roles[..] {
            [Role::Rerank] => Reading::OnlyPages,
            _ if self.runs(Role::Rerank) => Reading::Pages,
            _ => Reading::Nothing,
        };
        self.databases.open(reading).await
    }

    pub async fn open_indexes(
        &self,
        store: Store,
        policy: LivePolicy,
        scorer: Scorer,
    ) -> Result<(Indexer, ListIndexes)> {
        let bytes = |megabytes| (megabytes as usize).saturating_mul(1 << 20);
        let memory = MemoryIndexes::new(bytes(self.index_megabytes), IDLE_LIFE);
        let boards = Arc::new(MemoryBoards::new(bytes(self.board_megabytes), IDLE_LIFE));
        let Some(url) = &self.redis_url else {
            ensure!(!self.redis_cluster, "--redis-cluster needs --redis-url");
            if !self.runs(Role::Rerank) {
                tracing::warn!("without --redis-url, no other process sees this one's indexes");
            }
            let lists = ListIndexes { shared: None, memory: boards };
            return Ok((Indexer::new(store, policy, scorer, memory), lists));
        };

        let redis = RedisSettings {
            url,
            cluster: self.redis_cluster,
            sentinels: self.redis_sentinels.as_deref(),
            ca: self.redis_ca.as_deref(),
        };
        let redis = RedisIndexes::new(&redis, store.database().identity(), IDLE_LIFE)
            .context("--redis-url")?;
        if let Err(error) = redis.epoch().await {
            ensure!(!error.is_distrust(), "check --redis-url and --redis-ca: {error}");
            tracing::error!(%error, "starting without the index at --redis-url; pages are ranked from SQL");
        }
        let redis = Arc::new(redis);
        let lists = ListIndexes { shared: Some(redis.clone()), memory: boards };
        Ok((Indexer::new(store, policy, scorer, memory).sharing(redis), lists))
    }
}

fn days(text: &str) -> Result<f64, String> {
    let days = text.parse().ok().filter(|days| (0.001..=65_535.0).contains(days));
    days.ok_or_else(|| "give a number of days from 0.001 to 65535".into())
}
