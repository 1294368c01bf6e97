//! Experiments, their phases and their readers.

mod changes;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid, paging, show};
use upthread_domain::{UserId, board::MemberKind, experiment::Phase};
use upthread_experiment::{Enrolled, Slots, present_phase};
use upthread_policy::{Policy, Reach};
use upthread_proto::v1::{self, experiment_service_server::ExperimentService};

use crate::{Admin, turn};

const MOST_PHASES: u32 = 10_000;
const READERS_PER_READ: usize = 1000;

#[tonic::async_trait]
impl ExperimentService for Admin {
    async fn list_experiments(
        &self,
        _: Request<v1::ListExperimentsRequest>,
    ) -> Result<Response<v1::ListExperimentsResponse>, Status> {
        let policy = &self.policy.current().policy;
        let mut experiments = running(policy);
        for phase in self.experiments.phases(None, MOST_PHASES).await.map_err(Error::from)? {
            match experiments.iter_mut().find(|known| known.key == phase.experiment) {
                Some(known) => known.phases.insert(0, present_phase(&phase)),
                None => experiments.push(v1::Experiment {
                    phases: vec![present_phase(&phase)],
                    key: phase.experiment,
                    ..Default::default()
                }),
            }
        }
        let (default, channels) = policy.defaults();
        let boards = policy.boards().into_iter().flat_map(|boards| &boards.all);
        let hot_lists = boards.filter(|board| board.of() == MemberKind::Topics);
        Ok(Response::new(v1::ListExperimentsResponse {
            experiments,
            hot_lists: hot_lists.map(|board| board.name.to_string()).collect(),
            default_strategy: default.into(),
            channel_strategies: channels
                .map(|(channel, strategy)| (channel.into(), strategy.into()))
                .collect(),
        }))
    }

    async fn get_report(
        &self,
        request: Request<v1::GetReportRequest>,
    ) -> Result<Response<v1::GetReportResponse>, Status> {
        let request = request.into_inner();
        let phase = self.phase(&request.experiment, request.phase).await?;
        let _turn = turn(&self.scans).await?;
        self.experiments.report(&phase, &request.metric).await.map(Response::new)
    }

    async fn list_readers(
        &self,
        request: Request<v1::ListReadersRequest>,
    ) -> Result<Response<v1::ListReadersResponse>, Status> {
        let request = request.into_inner();
        let list = format!("readers of {}", request.experiment);
        // A phase that begins during the walk must not take it over.
        let (number, after) =
            paging::last_in(&request.page_token, &list)?.unwrap_or((request.phase, String::new()));
        let after = UserId::optional(&after).map_err(|_| paging::foreign_token())?;
        let phase = self.phase(&request.experiment, number).await?;
        let readers = self.experiments.enrolled(
            &phase,
            Slots { each: Duration::MAX },
            &after,
            READERS_PER_READ as u32 + 1,
        );
        let mut readers = readers.await.map_err(Error::from)?;
        let next_page_token = paging::cut(&mut readers, READERS_PER_READ, &list, |last| {
            (phase.number, last.id.to_string())
        });
        Ok(Response::new(v1::ListReadersResponse {
            readers: readers.into_iter().map(outcome).collect(),
            next_page_token,
        }))
    }

    async fn preview_phases(
        &self,
        request: Request<v1::PreviewPhasesRequest>,
    ) -> Result<Response<v1::PreviewPhasesResponse>, Status> {
        let endings = self.endings(request.into_inner()).await?;
        Ok(Response::new(v1::PreviewPhasesResponse { endings }))
    }

    async fn draft_traffic(
        &self,
        request: Request<v1::DraftTrafficRequest>,
    ) -> Result<Response<v1::DraftTrafficResponse>, Status> {
        self.draft(request.into_inner()).await.map(Response::new)
    }
}

impl Admin {
    async fn phase(&self, experiment: &str, number: i32) -> Result<Phase, Status> {
        let number = u32::try_from(number).map_err(|_| invalid("phase")("may not be negative"))?;
        let phases =
            self.experiments.phases(Some(experiment), MOST_PHASES).await.map_err(Error::from)?;
        let Some(latest) = phases.first().map(|phase| phase.number) else {
            let recent = self.experiments.phases(None, 20).await.map_err(Error::from)?;
            let keys: BTreeSet<_> = recent.into_iter().map(|phase| phase.experiment).collect();
            let known = if keys.is_empty() {
                "none has run yet".into()
            } else {
                format!("the latest are {}", Vec::from_iter(keys).join(", "))
            };
            return Err(Status::not_found(format!(
                "unknown experiment {:?}; {known}",
                format!("{experiment:.64}")
            )));
        };
        let phase = phases.into_iter().find(|phase| number == 0 || phase.number == number);
        phase.ok_or_else(|| {
            Status::not_found(format!("there is no phase {number}; they run from 1 to {latest}"))
        })
    }
}

/// Without their phases.
fn running(policy: &Policy) -> Vec<v1::Experiment> {
    let present = |Reach { channels, arms, behind }| v1::Reach {
        channels,
        share: arms.iter().sum(),
        arm_shares: arms,
        behind,
    };
    let plans = policy.experiments().into_iter().zip(policy.reach());
    let experiments = plans.map(|(plan, reach)| v1::Experiment {
        key: plan.key,
        running: true,
        coverage: plan.coverage,
        channels: plan.channels,
        phases: Vec::new(),
        reach: reach.into_iter().map(present).collect(),
    });
    experiments.collect()
}

fn outcome(reader: Enrolled) -> v1::ReaderOutcome {
    let mut outcomes = BTreeMap::new();
    for gain in reader.gains.into_iter().filter(|gain| gain.amount != 0.0) {
        *outcomes.entry(gain.metric).or_default() += gain.amount;
    }
    v1::ReaderOutcome {
        user_id: reader.id.to_string(),
        arm: reader.arm as i32,
        first_exposure_time: show::time(reader.first_exposure),
        outcomes,
    }
}
