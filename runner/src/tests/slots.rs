//! The queue.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::task::JoinHandle;

use super::scripted::*;
use crate::*;

/// A runner whose scripts note their code as they start, and run until they are stopped.
struct Held {
    runner: Runner,
    started: Arc<Mutex<String>>,
    _project: Project,
}

impl Held {
    fn new(limits: &str) -> Self {
        let (project, started) = (Project::with(&[]), Arc::new(Mutex::new(String::new())));
        let notes = started.clone();
        let behave = move |job: Arc<Job>, link: Arc<dyn Link>| {
            let Script::Inline(name, _) = &job.script else { unreachable!() };
            notes.lock().unwrap().push_str(name);
            link.started();
            async move {
                link.stopped().await;
                Ending::Stopped
            }
        };
        let policy = policy(&format!("{{ backends: [sandbox, node], scripts: {{ {limits} }} }}"));
        Self {
            runner: project.builder(policy, behave).build().unwrap(),
            started,
            _project: project,
        }
    }

    async fn start(&self, ask: Ask) -> Started {
        Self::start_in(&self.runner, ask).await
    }

    /// Starts a step for each letter, of the tenant that the letter names.
    async fn start_for(&self, tenants: &str) -> Vec<Started> {
        let mut started = Vec::new();
        for name in tenants.chars().map(String::from) {
            let runner = self.runner.scoped(Scope::new().tenant(&name)).unwrap();
            started.push(Self::start_in(&runner, inline(&name)).await);
        }
        started
    }

    async fn start_in(runner: &Runner, ask: Ask) -> Started {
        let token = CancellationToken::new();
        let task = tokio::spawn(run(runner.begin(token.clone()), ask));
        tokio::task::yield_now().await;
        Started(token, task)
    }

    async fn started(&self) -> String {
        tokio::task::yield_now().await;
        self.started.lock().unwrap().clone()
    }
}

struct Started(CancellationToken, JoinHandle<Outcome>);

impl Started {
    async fn cancel(self) -> Outcome {
        self.0.cancel();
        self.1.await.unwrap()
    }
}

#[tokio::test]
async fn steps_start_in_order_and_a_full_queue_refuses_at_once() {
    let held = Held::new("concurrency: 1, queue: 2");
    let (a, b, c) = (
        held.start(inline("a")).await,
        held.start(inline("b")).await,
        held.start(inline("c")).await,
    );
    let refused = run(begin(&held.runner), inline("d")).await.failure.unwrap();
    assert_eq!(
        (&*refused.error_code, refused.disposition, refused.ran),
        ("queue_full", Disposition::Retry, Ran::No)
    );

    let _node = held.start(Ask { backend: Backend::Node, ..inline("N") }).await;
    assert_eq!(code_of(&b.cancel().await), "cancelled_before_start");
    let _e = held.start(inline("e")).await;
    assert_eq!(held.runner.load(Backend::Sandbox), Load { running: 1, queued: 2, slots: 1 });

    assert_eq!(code_of(&a.cancel().await), "cancelled");
    assert_eq!(held.started().await, "aNc");
    c.cancel().await;
    assert_eq!(held.started().await, "aNce");
}

#[tokio::test]
async fn a_dropped_step_gives_back_its_place_and_its_slot() {
    let held = Held::new("concurrency: 1");
    let (a, b) = (held.start(inline("a")).await, held.start(inline("b")).await);
    for Started(_, task) in [b, a] {
        task.abort();
        assert!(task.await.is_err());
    }
    assert_eq!(held.runner.load(Backend::Sandbox), Load { running: 0, queued: 0, slots: 1 });
}

#[tokio::test]
async fn the_memory_cap_queues_steps_of_both_backends_in_order() {
    let held = Held::new("totalMemoryMb: 100");
    let ask = |name, backend, mib| Ask { backend, memory_mib: Some(mib), ..inline(name) };
    let a = held.start(ask("a", Backend::Sandbox, 60)).await;
    let _b = held.start(ask("b", Backend::Node, 60)).await;
    let _c = held.start(ask("c", Backend::Sandbox, 10)).await;
    assert_eq!(held.started().await, "a");
    a.cancel().await;
    assert_eq!(held.started().await, "abc");
}

#[tokio::test]
async fn a_wait_for_a_slot_is_bounded() {
    let held = Held::new("concurrency: 1, queueTimeoutMs: 5");
    let _a = held.start(inline("a")).await;
    assert_eq!(code_of(&run(begin(&held.runner), inline("b")).await), "queue_timeout");
}

#[tokio::test]
async fn a_flood_loses_its_places_in_the_queue_and_its_turn_to_a_quiet_tenant() {
    let held = Held::new("concurrency: 1, queue: 3");
    let mut flood = held.start_for("fffff").await;
    let quiet = held.start_for("q").await.remove(0);
    for refused in flood.drain(3..) {
        assert_eq!(code_of(&refused.1.await.unwrap()), "queue_full");
    }
    flood.remove(0).cancel().await;
    assert_eq!(held.started().await, "fq");
    quiet.cancel().await;
    assert_eq!(held.started().await, "fqf");
    assert_eq!(held.runner.load(Backend::Sandbox), Load { running: 1, queued: 1, slots: 1 });
}

#[tokio::test]
async fn a_flood_leaves_room_for_a_quiet_tenant_to_start_at_once() {
    for limits in ["concurrency: 8", "totalMemoryMb: 80, heapLimitMb: 10"] {
        let held = Held::new(limits);
        let _steps = held.start_for("ffffffffffq").await;
        assert_eq!(held.started().await, "fffffffq", "{limits}");
    }
}

#[tokio::test]
async fn work_that_outlasts_its_step_keeps_the_slot_and_the_memory() {
    let (project, leftover) = (Project::with(&[]), Arc::new(Mutex::new(Vec::new())));
    let links = leftover.clone();
    let behave = move |_, link| {
        links.lock().unwrap().push(link);
        async { output("{}") }
    };
    let limits = policy(
        "{ backends: [sandbox, node], scripts: { concurrency: 1, totalMemoryMb: 100, queueTimeoutMs: 5 } }",
    );
    let runner = project.builder(limits, behave).build().unwrap();
    let ask =
        |backend, mib| run(begin(&runner), Ask { backend, memory_mib: Some(mib), ..inline("") });
    assert_eq!(code_of(&ask(Backend::Sandbox, 60).await), "none");
    assert_eq!(code_of(&ask(Backend::Sandbox, 1).await), "queue_timeout");
    assert_eq!(code_of(&ask(Backend::Node, 60).await), "queue_timeout");
    leftover.lock().unwrap().clear();
    assert_eq!(code_of(&ask(Backend::Sandbox, 100).await), "none");
}

#[tokio::test]
async fn a_pause_counts_towards_neither_the_deadline_nor_the_duration() {
    const TIMEOUT_MS: u64 = 150;
    async fn pause(link: &dyn Link) {
        link.pause_clock();
        tokio::time::sleep(Duration::from_millis(2 * TIMEOUT_MS)).await;
        link.resume_clock();
    }
    let behave = move |_, link: Arc<dyn Link>| async move {
        pause(&*link).await;
        link.started();
        pause(&*link).await;
        link.stopped().await;
        Ending::Stopped
    };
    let project = Project::with(&[]);
    let runner = project.builder(Policy::strict(), behave).build().unwrap();
    let began = Instant::now();
    let outcome = run(begin(&runner), Ask { timeout_ms: Some(TIMEOUT_MS), ..inline("") }).await;
    assert_eq!(code_of(&outcome), "timed_out");
    assert!(outcome.duration >= Duration::from_millis(TIMEOUT_MS), "{:?}", outcome.duration);
    assert!(outcome.duration + Duration::from_millis(4 * TIMEOUT_MS) <= began.elapsed());
}
