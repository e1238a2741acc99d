//! What a link asks of Temporal.

use std::time::{Duration, SystemTime};

use temporalio_client::{grpc::WorkflowService, tonic::Code};
use temporalio_common::protos::temporal::api::{
    common::v1::WorkflowType,
    enums::v1::{TaskQueueType, WorkflowIdReusePolicy},
    history::v1::history_event::Attributes,
    workflowservice::v1::{
        DescribeTaskQueueRequest, DescribeWorkflowExecutionRequest, GetWorkflowExecutionHistoryRequest,
        RequestCancelWorkflowExecutionRequest, StartWorkflowExecutionRequest, TerminateWorkflowExecutionRequest,
    },
};
use turnwise_flow::Fault;
use uuid::Uuid;

use super::{
    LINKS_QUEUE, Temporal, activities::PRESENT_EVERY, execution, json_in, named_queue, once, once_within, payloads,
    task_queue,
};
use crate::ticket::{Ticket, from_json};

/// How long a link that has died can hold up a workflow.
const WORKFLOW_TASK_WITHIN: Duration = Duration::from_secs(5);
/// The server answers a long poll after 20 seconds by default.
const LONG_POLL_WITHIN: Duration = Duration::from_secs(30);
const MAKING_ROOM: &str = "No worker began the job, so it is sent again";

/// What a job's history says, as far as it matters.
pub enum Event {
    Taken {
        worker: String,
    },
    /// With the JSON of a receipt.
    Answered(Vec<u8>),
    /// Through us, or by a person in Temporal's own tools.
    Cancelled,
    /// Temporal has given up on the worker.
    GivenUp,
    /// Temporal has no such job.
    Unknown,
}

/// A place in a job's history.
#[derive(Default)]
pub struct History {
    next_page: Vec<u8>,
}

impl Temporal {
    /// Does nothing if the job's workflow is open already.
    pub async fn start(&self, ticket: &Ticket) -> Result<(), Fault> {
        let request = StartWorkflowExecutionRequest {
            namespace: self.namespace(),
            workflow_id: ticket.id.clone(),
            workflow_type: Some(WorkflowType { name: "turnwise-job".to_owned() }),
            task_queue: named_queue(LINKS_QUEUE.to_owned()),
            input: payloads(ticket),
            workflow_task_timeout: WORKFLOW_TASK_WITHIN.try_into().ok(),
            // It is the job's claim that keeps it from running twice, also once Temporal has forgotten it.
            workflow_id_reuse_policy: WorkflowIdReusePolicy::AllowDuplicate.into(),
            // The first workflow task comes back with the answer, which spares it the server's queues.
            request_eager_execution: true,
            request_id: Uuid::new_v4().to_string(),
            identity: self.identity(),
            ..Default::default()
        };
        self.done_if(Code::AlreadyExists, self.service().start_workflow_execution(once(request)).await)
    }

    /// Closes the workflow of a delivery that came to nothing, so that the job can be started anew.
    pub async fn make_room(&self, job: &str) -> Result<(), Fault> {
        let request = TerminateWorkflowExecutionRequest {
            namespace: self.namespace(),
            workflow_execution: execution(job),
            reason: MAKING_ROOM.to_owned(),
            identity: self.identity(),
            ..Default::default()
        };
        self.done_if(Code::NotFound, self.service().terminate_workflow_execution(once(request)).await)
    }

    pub async fn cancel(&self, job: &str) -> Result<(), Fault> {
        let request = RequestCancelWorkflowExecutionRequest {
            namespace: self.namespace(),
            workflow_execution: execution(job),
            request_id: Uuid::new_v4().to_string(),
            identity: self.identity(),
            ..Default::default()
        };
        self.done_if(Code::NotFound, self.service().request_cancel_workflow_execution(once(request)).await)
    }

    /// Waits for the history to grow, and gives what is new in it. That may be nothing.
    pub async fn next_events(&self, job: &str, history: &mut History) -> Result<Vec<Event>, Fault> {
        let request = GetWorkflowExecutionHistoryRequest {
            namespace: self.namespace(),
            execution: execution(job),
            next_page_token: history.next_page.clone(),
            wait_new_event: true,
            skip_archival: true,
            ..Default::default()
        };
        let page = match self.service().get_workflow_execution_history(once_within(LONG_POLL_WITHIN, request)).await {
            Ok(page) => page.into_inner(),
            Err(status) if status.code() == Code::NotFound => return Ok(vec![Event::Unknown]),
            Err(status) => return Err(self.fault(&status)),
        };
        history.next_page = page.next_page_token;
        let events = page.history.unwrap_or_default().events.into_iter();
        let mut events: Vec<_> = events.filter_map(|event| event_of(event.attributes?)).collect();
        if history.next_page.is_empty() {
            // The workflow has closed.
            events.push(Event::GivenUp);
        }
        Ok(events)
    }

    /// The output that came with the job's latest heartbeat.
    pub async fn tail(&self, job: &str) -> Option<String> {
        let request = DescribeWorkflowExecutionRequest { namespace: self.namespace(), execution: execution(job) };
        let described = self.service().describe_workflow_execution(once(request)).await.ok()?.into_inner();
        from_json(&json_in(described.pending_activities.into_iter().next()?.heartbeat_details)).ok()
    }

    /// Whether a worker of the queue has been present lately. Temporal lists one for minutes after it has gone.
    pub async fn has_workers(&self, queue: &str) -> Result<bool, Fault> {
        let request = DescribeTaskQueueRequest {
            namespace: self.namespace(),
            task_queue: named_queue(task_queue(queue)),
            task_queue_type: TaskQueueType::Workflow.into(),
            ..Default::default()
        };
        let answer = self.service().describe_task_queue(once(request)).await;
        let pollers = answer.map_err(|status| self.fault(&status))?.into_inner().pollers;
        let lately = SystemTime::now() - 2 * PRESENT_EVERY;
        let mut seen = pollers.into_iter().filter_map(|poller| SystemTime::try_from(poller.last_access_time?).ok());
        Ok(seen.any(|seen| seen > lately))
    }
}

fn event_of(attributes: Attributes) -> Option<Event> {
    Some(match attributes {
        Attributes::WorkflowExecutionSignaledEventAttributes(signal) => Event::Taken { worker: signal.identity },
        Attributes::ActivityTaskCompletedEventAttributes(completed) => Event::Answered(json_in(completed.result)),
        Attributes::ActivityTaskTimedOutEventAttributes(_) | Attributes::ActivityTaskFailedEventAttributes(_) => {
            Event::GivenUp
        }
        Attributes::WorkflowExecutionTerminatedEventAttributes(terminated) if terminated.reason == MAKING_ROOM => {
            Event::GivenUp
        }
        Attributes::ActivityTaskCanceledEventAttributes(_)
        | Attributes::WorkflowExecutionCanceledEventAttributes(_)
        | Attributes::WorkflowExecutionTerminatedEventAttributes(_) => Event::Cancelled,
        _ => return None,
    })
}
