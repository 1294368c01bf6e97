pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot make a temporary folder: {0}")]
    Folder(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] upthread_store::StoreError),
    #[error(transparent)]
    Scoring(#[from] upthread_scoring::Error),
    #[error("a simulated id {0}")]
    Id(#[from] upthread_domain::IdError),
    #[error(transparent)]
    Distribution(#[from] rand_distr::BetaError),
    #[error(transparent)]
    Task(#[from] tokio::task::JoinError),
}
