//! A job as Temporal has it: a workflow with one activity. Links host the workflow, and workers the activity.
//!
//! Links of every version share the workflow's task queue, so what the workflow does must never change.

use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityCancellationType, ActivityOptions, SyncWorkflowContext, WorkflowContext, WorkflowResult};

use crate::{temporal::task_queue, ticket::Ticket, work::Commands};

/// Temporal demands a limit. The worker keeps the step's own.
const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

#[workflow]
#[derive(Default)]
pub struct JobWorkflow;

#[workflow_methods]
impl JobWorkflow {
    /// A link reads the activity's result from the history, and does not wait for the workflow to end.
    #[run(name = "turnwise-job")]
    pub async fn run(context: &mut WorkflowContext<Self>, ticket: Ticket) -> WorkflowResult<()> {
        let options = ActivityOptions::with_start_to_close_timeout(TEN_YEARS)
            .task_queue(task_queue(&ticket.queue))
            .heartbeat_timeout(Duration::from_millis(ticket.heartbeat.millis))
            .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .do_not_eagerly_execute(true)
            .build();
        context.execute_activity(Commands::run, ticket, options).await?;
        Ok(())
    }

    /// A history shows an activity's start only after its end, so a worker says by this signal that it has the job.
    #[signal]
    pub fn taken(&mut self, _context: &mut SyncWorkflowContext<Self>, _worker: String) {}
}
