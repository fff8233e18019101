//! Sends a request to the workers, and waits for its report.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use stepwell_flows::{Interrupt, Report};
use stepwell_runner::{Json, Rejection, codes};
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_client::{
    Client, NamespacedClient, WorkflowCancelOptions, WorkflowGetResultOptions, WorkflowStartOptions,
};
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeTaskQueueRequest, DescribeWorkflowExecutionRequest,
};
use tokio::sync::watch;

use super::lost;
use super::payload::JsonPayload;
use super::workflows::{Execute, RunFlow};
use crate::request::RequestKind;

/// The workflow's start, and the scheduling of its first task.
const EVENTS_AT_START: i64 = 2;

#[derive(Clone)]
pub struct Dispatcher {
    client: Client,
    task_queue: String,
    /// The id of the workflow that was started last.
    last_sent: watch::Sender<String>,
}

impl Dispatcher {
    pub fn new(client: Client, task_queue: &str) -> Self {
        Self { client, task_queue: task_queue.to_owned(), last_sent: watch::Sender::default() }
    }

    /// When each worker that the server lists last polled for workflow tasks, which a full worker
    /// still does.
    pub(super) async fn last_polls(&self) -> Option<Vec<SystemTime>> {
        let task_queue = Some(TaskQueue { name: self.task_queue.clone(), ..TaskQueue::default() });
        let request = DescribeTaskQueueRequest {
            namespace: self.client.namespace(),
            task_queue,
            ..Default::default()
        };
        let described =
            WorkflowService::describe_task_queue(&mut self.client.clone(), request.into_request())
                .await;
        let pollers = described.ok()?.into_inner().pollers;
        Some(
            pollers
                .into_iter()
                .filter_map(|poller| poller.last_access_time?.try_into().ok())
                .collect(),
        )
    }

    /// Whether no worker has so much as looked at the workflow that was started last.
    pub(super) async fn last_sent_is_untouched(&self) -> bool {
        let execution = Some(WorkflowExecution {
            workflow_id: self.last_sent.borrow().clone(),
            ..Default::default()
        });
        let request =
            DescribeWorkflowExecutionRequest { namespace: self.client.namespace(), execution };
        let described = WorkflowService::describe_workflow_execution(
            &mut self.client.clone(),
            request.into_request(),
        )
        .await;
        let info =
            described.ok().and_then(|described| described.into_inner().workflow_execution_info);
        info.is_some_and(|info| info.history_length <= EVENTS_AT_START)
    }

    /// A rejection means that nothing ran.
    pub async fn run(
        &self,
        kind: RequestKind,
        request: &Json,
        interrupt: &Interrupt,
    ) -> Result<Report, Rejection> {
        let request = JsonPayload::of(request);
        let random = || RandomState::new().hash_one(());
        let id = format!("stepwell-{:016x}{:016x}", random(), random());
        let unknown = |why: String| {
            lost::report(
                &request,
                codes::RESULT_LOST,
                format!("the workflow {id} gave no report: {why}"),
            )
        };

        let options = WorkflowStartOptions::new(&self.task_queue, &id).build();
        let started = match kind {
            RequestKind::Execute => {
                self.client.start_workflow(Execute::run, request.clone(), options).await.map(drop)
            }
            RequestKind::Flow => {
                self.client.start_workflow(RunFlow::run, request.clone(), options).await.map(drop)
            }
        };
        match started {
            Ok(()) | Err(WorkflowStartError::AlreadyStarted { .. }) => {}
            Err(WorkflowStartError::Rpc(status)) if is_refusal(status.code()) => {
                return Err(Rejection::new(
                    codes::TEMPORAL_REFUSED,
                    format!("Temporal refused the run: {}", status.message()),
                ));
            }
            Err(error) => return Ok(unknown(error.to_string())),
        }

        self.last_sent.send_replace(id.clone());

        // Both workflows give the same kind of result.
        let workflow = self.client.get_workflow_handle::<RunFlow>(&id);
        let cancel = async {
            interrupt.raised().await;
            // If it has ended meanwhile, its result says so.
            _ = workflow.cancel(WorkflowCancelOptions::default()).await;
            std::future::pending().await
        };
        let result = tokio::select! {
            result = workflow.get_result(WorkflowGetResultOptions::default()) => result,
            never = cancel => never,
        };
        match result {
            Ok(JsonPayload(text)) => {
                match serde_json::from_str::<Rejection>(&text) {
                    Ok(rejection) => Err(rejection),
                    Err(_) => Ok(serde_json::from_str(&text)
                        .unwrap_or_else(|error| unknown(error.to_string()))),
                }
            }
            Err(error) => Ok(unknown(error.to_string())),
        }
    }
}

/// Whether the server said no, as opposed to saying nothing.
fn is_refusal(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        InvalidArgument
            | NotFound
            | PermissionDenied
            | Unauthenticated
            | FailedPrecondition
            | ResourceExhausted
            | OutOfRange
    )
}
