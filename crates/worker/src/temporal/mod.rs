//! The connection to Temporal, and the requests that are made on it. Each is tried once, so that its caller knows
//! when the server is away.

mod activities;
mod jobs;

use std::{error::Error, time::Duration};

pub use jobs::{Event, History};
use serde::Serialize;
use temporalio_client::{
    Client, ClientOptions, ConnectionOptions, NamespacedClient, RetryOptions,
    errors::ClientConnectError,
    grpc::WorkflowService,
    request_extensions::RetryConfigForCall,
    tonic::{Code, Request, Status},
};
use temporalio_common::{
    envconfig::{LoadClientConfigProfileOptions, load_client_config_profile},
    protos::{
        coresdk::AsJsonPayloadExt,
        temporal::api::{
            common::v1::{Payloads, WorkflowExecution},
            enums::v1::TaskQueueKind,
            taskqueue::v1::TaskQueue,
            workflowservice::v1::DescribeNamespaceRequest,
        },
    },
    worker::WorkerDeploymentOptions,
};
use temporalio_sdk::{Runtime, runtime::RuntimeOptions};
use tokio::time::timeout;
use turnwise_engine::jobs::settings::{temporal_address, unavailable};
use turnwise_flow::{Fault, Words, words};

/// The task queue of every job's workflow.
pub const LINKS_QUEUE: &str = "turnwise";
const CONNECT_WITHIN: Duration = Duration::from_secs(5);
const ANSWER_WITHIN: Duration = Duration::from_secs(10);

/// The task queue of a job's activity. Its prefix keeps it apart from those of other programs in the namespace.
pub fn task_queue(queue: &str) -> String {
    format!("turnwise-{queue}")
}

pub fn runtime() -> Runtime {
    let options = RuntimeOptions::builder().heartbeat_interval(None).build().expect("no interval is a valid one");
    Runtime::from_current_tokio(options).expect("this runs on Tokio, and has no telemetry to set up")
}

/// By default the SDK reads the whole program, to make an id of its checksum.
pub fn build_id() -> WorkerDeploymentOptions {
    WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").to_owned())
}

/// Where Temporal is, and how to be let in.
#[derive(Clone)]
pub struct Server {
    address: String,
    namespace: String,
    options: ConnectionOptions,
}

#[derive(Clone)]
pub struct Temporal {
    pub client: Client,
    address: String,
}

impl Server {
    /// `TURNWISE_TEMPORAL` is the address. All else is read as Temporal's own programs read it.
    pub fn from_environment(identity: &str) -> Result<Self, Fault> {
        let address = temporal_address()?;
        let wrong =
            |error: &(dyn Error + 'static)| unavailable(words!(workers.wrong_temporal, address, error = cause(error)));
        let mut profile = load_client_config_profile(LoadClientConfigProfileOptions::default(), None)
            .map_err(|error| wrong(&error))?;
        profile.address = Some(address.clone());
        let namespace = profile.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let mut options = ConnectionOptions::try_from(profile).map_err(|error| wrong(&error))?;
        options.identity = identity.to_owned();
        options.connect_timeout = Some(CONNECT_WITHIN);
        Ok(Self { address, namespace, options })
    }

    /// Also makes sure that the namespace is there, and open to us.
    pub async fn connect(&self) -> Result<Temporal, Fault> {
        let address = &self.address;
        let connecting = Client::connect(self.options.clone(), ClientOptions::new(&self.namespace).build());
        let client = match timeout(ANSWER_WITHIN, connecting).await {
            Ok(Ok(client)) => client,
            Ok(Err(ClientConnectError::SystemInfoCallError(status))) => return Err(fault_of(address, &status)),
            Ok(Err(
                error @ (ClientConnectError::TonicTransportError(_) | ClientConnectError::DnsResolutionError { .. }),
            )) => {
                return Err(unreachable(address, Words::verbatim(cause(&error))));
            }
            Ok(Err(error)) => {
                return Err(unavailable(words!(workers.wrong_temporal, address, error = cause(&error))));
            }
            Err(_) => return Err(unreachable(address, words!(workers.no_answer))),
        };
        let temporal = Temporal { client, address: address.clone() };
        let request = DescribeNamespaceRequest { namespace: self.namespace.clone(), ..Default::default() };
        match temporal.service().describe_namespace(once(request)).await {
            Ok(_) => Ok(temporal),
            Err(status) if status.code() == Code::NotFound => {
                Err(unavailable(words!(workers.no_namespace, address, namespace = self.namespace)))
            }
            Err(status) => Err(temporal.fault(&status)),
        }
    }
}

impl Temporal {
    /// For an error that has ended one of the SDK's workers.
    pub fn failure(&self, error: &(dyn Error + 'static)) -> Fault {
        let mut chain = std::iter::successors(Some(error), |error| (*error).source());
        match chain.find_map(|error| error.downcast_ref::<Status>()) {
            Some(status) => self.fault(status),
            None => unreachable(&self.address, Words::verbatim(cause(error))),
        }
    }

    fn service(&self) -> impl WorkflowService + use<> {
        self.client.clone()
    }

    fn namespace(&self) -> String {
        self.client.namespace()
    }

    fn identity(&self) -> String {
        self.client.identity()
    }

    fn fault(&self, status: &Status) -> Fault {
        fault_of(&self.address, status)
    }

    /// For a request that has nothing left to do if it is answered with this code.
    fn done_if<T>(&self, code: Code, answer: Result<T, Status>) -> Result<(), Fault> {
        match answer {
            Err(status) if status.code() != code => Err(self.fault(&status)),
            _ => Ok(()),
        }
    }
}

fn fault_of(address: &str, status: &Status) -> Fault {
    let why = Words::verbatim(status.source().map_or_else(|| status.message().to_owned(), cause));
    match status.code() {
        Code::InvalidArgument | Code::PermissionDenied | Code::Unauthenticated | Code::Unimplemented => {
            Fault::new("temporal-refused", words!(workers.temporal_refused, address, why))
        }
        _ => unreachable(address, why),
    }
}

fn unreachable(address: &str, why: Words) -> Fault {
    Fault::new("temporal-unreachable", words!(workers.temporal_unreachable, address, why))
}

/// The last of a chain of errors, which says what really went wrong.
fn cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

fn once<T>(message: T) -> Request<T> {
    once_within(ANSWER_WITHIN, message)
}

fn once_within<T>(limit: Duration, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(limit);
    request.extensions_mut().insert(RetryConfigForCall(RetryOptions::no_retries()));
    request
}

/// The latest run of the job's workflow.
fn execution(job: &str) -> Option<WorkflowExecution> {
    Some(WorkflowExecution { workflow_id: job.to_owned(), run_id: String::new() })
}

fn named_queue(name: String) -> Option<TaskQueue> {
    Some(TaskQueue { name, kind: TaskQueueKind::Normal.into(), ..Default::default() })
}

fn payloads(value: &impl Serialize) -> Option<Payloads> {
    Some(Payloads { payloads: vec![value.as_json_payload().ok()?] })
}

fn json_in(payloads: Option<Payloads>) -> Vec<u8> {
    payloads.and_then(|all| all.payloads.into_iter().next()).map(|payload| payload.data).unwrap_or_default()
}
