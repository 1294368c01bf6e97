//! Starts the roles that this process runs, and gathers their gRPC services and their webhooks.

use anyhow::Result;
use axum::{Router, http::Uri, response::Response};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Status, service::Routes};
use tonic_health::ServingStatus;
use upthread_admin::{Admin, Folder};
use upthread_board_service::BoardKeeper;
use upthread_experiment::ExperimentStore;
use upthread_proto::{
    DESCRIPTORS, MAX_REQUEST_BYTES, json,
    served::{rerank_service_server, rescore_service_server},
    v1::{
        admin_service_server, board_admin_service_server, board_service_server,
        experiment_service_server, export_service_server, ledger_service_server,
        moderation_service_server, policy_service_server, resort_service_server,
    },
};
use upthread_rerank::Rerank;
use upthread_rescore::Rescore;
use upthread_resort::Resort;

use super::{
    Shared,
    gate::MAX_NAME_BYTES,
    github,
    settings::{Role, Settings},
};

pub async fn start(
    settings: &Settings,
    Shared { store, standby, queue, boards, policy, scorer, indexer, lists }: Shared,
    folder: Option<Folder>,
    tasks: &TaskTracker,
    stop: &CancellationToken,
    draining: CancellationToken,
) -> Result<(Router, Router)> {
    let (mut routes, mut names) = (Routes::builder(), Vec::new());
    let mut webhooks = Router::new();
    if settings.runs(Role::Rescore) {
        let dependencies = upthread_rescore::Dependencies {
            store: store.clone(),
            queue: queue.clone(),
            boards: boards.clone(),
            experiments: ExperimentStore::new(store.clone()),
            policy: policy.clone(),
            scorer: scorer.clone(),
            indexer: indexer.clone(),
        };
        let rescore = Rescore::start(dependencies, settings.retention(), tasks, stop);
        settings.kafka.start(&rescore, tasks, stop)?;
        if let Some(secret) = &settings.github_secret {
            webhooks = github::routes(rescore.clone(), secret.clone());
        }
        routes
            .add_service(moderation_service_server::ModerationServiceServer::new(rescore.clone()));
        let service = rescore_service_server::RescoreServiceServer::new(rescore);
        routes.add_service(service.max_decoding_message_size(MAX_REQUEST_BYTES));
        names.extend([
            rescore_service_server::SERVICE_NAME,
            moderation_service_server::SERVICE_NAME,
        ]);
    }
    if settings.runs(Role::Resort) {
        let workers = settings.resort_workers.into();
        let resort = Resort::start(indexer.clone(), queue.clone(), workers, tasks, stop);
        routes.add_service(resort_service_server::ResortServiceServer::new(resort));
        names.push(resort_service_server::SERVICE_NAME);
    }
    if settings.runs(Role::Rerank) {
        let dependencies = upthread_rerank::Dependencies {
            store: store.clone(),
            queue,
            policy: policy.clone(),
            scorer: scorer.clone(),
            indexer: indexer.clone(),
        };
        let rerank = Rerank::start(dependencies, standby, tasks, stop);
        routes.add_service(rerank_service_server::RerankServiceServer::new(rerank));
        names.push(rerank_service_server::SERVICE_NAME);
    }
    if settings.runs(Role::Boards) {
        let boards = BoardKeeper::start(
            boards,
            policy.clone(),
            scorer.clone(),
            lists,
            indexer.clone(),
            tasks,
            stop,
        );
        routes.add_service(board_service_server::BoardServiceServer::new(boards.clone()));
        routes.add_service(ledger_service_server::LedgerServiceServer::new(boards.clone()));
        routes.add_service(board_admin_service_server::BoardAdminServiceServer::new(boards));
        names.extend([
            board_service_server::SERVICE_NAME,
            ledger_service_server::SERVICE_NAME,
            board_admin_service_server::SERVICE_NAME,
        ]);
    }
    if settings.runs(Role::Admin) {
        let admin = Admin::new(store, policy, scorer, indexer, folder);
        let policy = policy_service_server::PolicyServiceServer::new(admin.clone());
        routes.add_service(policy.max_decoding_message_size(MAX_REQUEST_BYTES));
        routes.add_service(experiment_service_server::ExperimentServiceServer::new(admin.clone()));
        let export = export_service_server::ExportServiceServer::new(admin.clone());
        routes.add_service(export.max_decoding_message_size(MAX_REQUEST_BYTES));
        routes.add_service(admin_service_server::AdminServiceServer::new(admin));
        names.extend([
            policy_service_server::SERVICE_NAME,
            experiment_service_server::SERVICE_NAME,
            export_service_server::SERVICE_NAME,
            admin_service_server::SERVICE_NAME,
        ]);
    }

    let (health, health_service) = tonic_health::server::health_reporter();
    for name in &names {
        health.set_service_status(name, ServingStatus::Serving).await;
    }
    let served = names.clone();
    tokio::spawn(async move {
        draining.cancelled().await;
        for name in served.into_iter().chain([""]) {
            health.set_service_status(name, ServingStatus::NotServing).await;
        }
    });
    names.push(tonic_health::pb::health_server::SERVICE_NAME);
    let reflection = || {
        let described = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
        names.iter().fold(described, |builder, name| builder.with_service_name(*name))
    };
    routes.add_service(health_service.max_decoding_message_size(MAX_NAME_BYTES));
    routes.add_service(reflection().build_v1()?.max_decoding_message_size(MAX_NAME_BYTES));
    routes.add_service(reflection().build_v1alpha()?.max_decoding_message_size(MAX_NAME_BYTES));

    Ok((routes.routes().into_axum_router().fallback(not_served), webhooks))
}

async fn not_served(uri: Uri) -> Response {
    let path = uri.path();
    let message = match json::method(path) {
        Some(_) => format!("this process does not serve {path}; see its --roles"),
        None => format!("there is no call {path:.200}"),
    };
    Status::unimplemented(message).into_http()
}
