//! What a worker asks of Temporal. The SDK hands it its jobs, but would not say whether a heartbeat has arrived.

use std::time::Duration;

use temporalio_client::{
    grpc::WorkflowService,
    tonic::{Code, Request},
};
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    PollWorkflowTaskQueueRequest, RecordActivityTaskHeartbeatRequest, RespondActivityTaskCompletedRequest,
    SignalWorkflowExecutionRequest,
};
use turnwise_flow::Fault;

use super::{Temporal, execution, named_queue, once, once_within, payloads, task_queue};
use crate::ticket::Receipt;

/// How often a worker shows that it is there.
pub(super) const PRESENT_EVERY: Duration = Duration::from_secs(20);

impl Temporal {
    /// A busy worker asks for no job, so Temporal would not list it. This asks for a workflow task of the same queue,
    /// of which there never is one, and ends after `PRESENT_EVERY`.
    pub async fn be_present(&self, queue: &str) -> Result<(), Fault> {
        let request = PollWorkflowTaskQueueRequest {
            namespace: self.namespace(),
            task_queue: named_queue(task_queue(queue)),
            identity: self.identity(),
            ..Default::default()
        };
        let answer = self.service().poll_workflow_task_queue(once_within(PRESENT_EVERY, request)).await;
        self.done_if(Code::DeadlineExceeded, answer)
    }

    pub async fn say_taken(&self, job: &str) -> Result<(), Fault> {
        let request = SignalWorkflowExecutionRequest {
            namespace: self.namespace(),
            workflow_execution: execution(job),
            signal_name: "taken".to_owned(),
            input: payloads(&self.identity()),
            identity: self.identity(),
            ..Default::default()
        };
        self.done_if(Code::NotFound, self.service().signal_workflow_execution(once(request)).await)
    }

    /// Says whether the job is to be cancelled. It fails if Temporal has given the activity up.
    pub async fn heartbeat(&self, token: &[u8], tail: &str) -> Result<bool, Fault> {
        let request = RecordActivityTaskHeartbeatRequest {
            namespace: self.namespace(),
            task_token: token.to_vec(),
            details: payloads(&tail),
            identity: self.identity(),
            ..Default::default()
        };
        let answer = self.service().record_activity_task_heartbeat(once(request)).await;
        Ok(answer.map_err(|status| self.fault(&status))?.into_inner().cancel_requested)
    }

    /// The SDK repeats this request for some seconds if it fails.
    pub async fn complete(&self, token: &[u8], receipt: &Receipt) -> Result<(), Fault> {
        let request = RespondActivityTaskCompletedRequest {
            namespace: self.namespace(),
            task_token: token.to_vec(),
            result: payloads(receipt),
            identity: self.identity(),
            ..Default::default()
        };
        self.done_if(Code::NotFound, self.service().respond_activity_task_completed(Request::new(request)).await)
    }
}
