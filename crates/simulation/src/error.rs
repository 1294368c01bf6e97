pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Scoring(#[from] upthread_scoring::ScoringError),
    #[error(transparent)]
    Policy(#[from] upthread_policy::PolicyError),
    #[error("a simulated id {0}")]
    Id(#[from] upthread_domain::IdError),
    #[error(transparent)]
    Distribution(#[from] rand_distr::BetaError),
    #[error(transparent)]
    Task(#[from] tokio::task::JoinError),
}
