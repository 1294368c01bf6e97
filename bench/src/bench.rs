//! What the scenarios share: one server, and data that is loaded when it is first needed.

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, atomic::Ordering},
};

use anyhow::Result;

use crate::{
    api::Api,
    baseline::{self, Baseline},
    corpus::Corpus,
    load,
    options::Options,
    process::Process,
    report::Report,
    stores::Stores,
    topic::Topic,
};

pub struct Bench {
    pub options: Options,
    pub stores: Stores,
    pub server: Process,
    pub report: Report,
    loaded: HashMap<&'static str, Arc<Corpus>>,
    /// The peak memory of the servers that were stopped since the peak was last read.
    stopped_peak: f64,
}

impl Bench {
    pub async fn start(options: Options) -> Result<Self> {
        let stores = Stores::open(&options).await?;
        let server = Process::upthread(&options.server_binary()?, &stores.server_flags()).await?;
        let report = Report::new(&options, &stores.versions().await?);
        Ok(Self { options, stores, server, report, loaded: HashMap::new(), stopped_peak: 0.0 })
    }

    pub fn api(&self) -> Api {
        self.server.api.clone()
    }

    pub async fn corpus(&mut self) -> Result<Arc<Corpus>> {
        self.load("the main data set", Corpus::skewed).await
    }

    /// A topic outside the main data set.
    pub async fn topic(&mut self, id: &'static str, size: usize) -> Result<Arc<Topic>> {
        let alone = |_: &Options, epoch| Corpus::of(vec![Topic::new(id.to_owned(), size, epoch)]);
        Ok(self.load(id, alone).await?.big())
    }

    pub async fn small_topic(&mut self) -> Result<Arc<Topic>> {
        self.topic("small-topic", 100).await
    }

    /// A topic a tenth of the size of the big one.
    pub async fn medium_topic(&mut self) -> Result<Arc<Topic>> {
        self.topic("medium-topic", self.options.scaled(10_000, 100)).await
    }

    pub async fn huge_topic(&mut self) -> Result<Arc<Topic>> {
        self.topic("huge-topic", self.options.scaled(1_000_000, 10_000)).await
    }

    /// Returns how many readers there are.
    pub async fn readers(&mut self) -> Result<usize> {
        let readers = self.options.scaled(10_000, 100);
        if !self.stores.is_loaded("readers").await? {
            let rate = load::follows(&self.api(), readers).await?;
            self.report.figure("Loading readers, with 200 follows each", rate, "/s");
            load::own_likes(&self.api(), self.corpus().await?.big(), readers).await?;
            self.finish_loading("readers").await?;
        }
        Ok(readers)
    }

    pub async fn baseline(&mut self) -> Result<Baseline> {
        let corpus = self.corpus().await?;
        if !self.stores.is_loaded("baseline").await? {
            baseline::load(&self.stores.baseline_url(), &corpus).await?;
            self.stores.finish_loading("baseline").await?;
        }
        Baseline::connect(self.stores.baseline_url()).await
    }

    /// Leaves no index in Redis or in the server.
    pub async fn restart_cold(&mut self) -> Result<()> {
        self.stopped_peak = self.take_peak_megabytes()?;
        self.server.kill().await?;
        self.stores.flush_redis().await?;
        let (program, flags) = (self.options.server_binary()?, self.stores.server_flags());
        self.server = Process::upthread(&program, &flags).await?;
        Ok(())
    }

    pub fn end_phase(&mut self, name: &str) -> Result<()> {
        let peak = self.take_peak_megabytes()?;
        self.report.phase(name, peak);
        Ok(())
    }

    pub async fn finish(mut self) -> Result<()> {
        self.server.kill().await?;
        if self.options.reuse { Ok(()) } else { self.stores.drop_databases().await }
    }

    async fn load(
        &mut self,
        name: &'static str,
        make: impl FnOnce(&Options, i64) -> Arc<Corpus>,
    ) -> Result<Arc<Corpus>> {
        if let Some(corpus) = self.loaded.get(name) {
            return Ok(corpus.clone());
        }
        let corpus = make(&self.options, self.stores.epoch);
        if self.stores.is_loaded(name).await? {
            corpus.topics.iter().for_each(|topic| topic.reused.store(true, Ordering::Relaxed));
        } else {
            let rate = load::comments(&self.api(), corpus.clone()).await?;
            self.report.figure(format!("Loading {name}, {} comments", corpus.comments), rate, "/s");
            self.finish_loading(name).await?;
        }
        self.loaded.insert(name, corpus.clone());
        Ok(corpus)
    }

    async fn finish_loading(&mut self, name: &str) -> Result<()> {
        self.api().await_queues().await?;
        self.stores.finish_loading(name).await?;
        self.end_phase(&format!("loading {name}"))
    }

    fn take_peak_megabytes(&mut self) -> Result<f64> {
        Ok(self.server.take_peak_megabytes()?.max(mem::take(&mut self.stopped_peak)))
    }
}
