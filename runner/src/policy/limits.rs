//! The `scripts` section of a policy or of the user's config.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

use crate::{Backend, ByteSize, MAX_OUTPUT_BYTES};

const DEFAULT_TIMEOUT_MS: u64 = 30_000;
const DEFAULT_MAX_TIMEOUT_MS: u64 = 600_000;
const DEFAULT_HEAP_LIMIT_MB: u64 = 512;
const DEFAULT_SANDBOX_SLOTS: u64 = 256;
const DEFAULT_QUEUE: u64 = 1024;

/// Asked once, since the answer comes from several files of the process's cgroup.
static CORES: LazyLock<u64> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64));

/// The largest values that the settings take.
const MOST_MS: u64 = i32::MAX as u64;
const MOST_MB: u64 = 1 << 24;
const MOST_SLOTS: u64 = 10_000;
const MOST_QUEUED: u64 = 1_000_000;
const MOST_REQUESTS: u64 = u32::MAX as u64;
const MOST_OUTPUT: u64 = 64 << 20;
const LEAST_OUTPUT: u64 = 1 << 10;

/// Each key of `scripts`, its range and its meaning, in the order of the fields of [`Limits`].
pub(super) const SETTINGS: [(&str, RangeInclusive<u64>, &str); 10] = [
    ("maxTimeoutMs", 1..=MOST_MS, "The longest timeout that a step may ask for."),
    ("heapLimitMb", 1..=MOST_MB, "A step's memory, and the most that it may ask for."),
    ("concurrency", 1..=MOST_SLOTS, "How many steps run at once on each backend."),
    (
        "nodeConcurrency",
        1..=MOST_SLOTS,
        "How many steps run at once on Node, in place of concurrency.",
    ),
    ("queue", 0..=MOST_QUEUED, "How many steps may wait for each backend."),
    ("queueTimeoutMs", 1..=MOST_MS, "How long a step may wait."),
    (
        "totalMemoryMb",
        1..=MOST_MB,
        "Steps wait while the memory of those running would add up to more than this.",
    ),
    ("maxCpuTimeMs", 1..=MOST_MS, "A step's cpuTime, and the most that it may ask for."),
    (
        "maxRequests",
        0..=MOST_REQUESTS,
        "A sandbox step's maxRequests, and the most that it may ask for.",
    ),
    ("maxOutputBytes", LEAST_OUTPUT..=MOST_OUTPUT, "The most bytes in a script's output, as JSON."),
];

/// Caps on time, memory and slots. A setting that is `None` has its default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// `maxTimeoutMs`: the longest `timeout` that a step may ask for.
    pub max_timeout_ms: Option<u64>,
    /// `heapLimitMb`: a step's `memory`, and the most that it may ask for.
    pub heap_limit_mb: Option<u64>,
    /// `concurrency`: how many steps run at once on each backend.
    pub concurrency: Option<u64>,
    /// `nodeConcurrency`: the same, for Node alone.
    pub node_concurrency: Option<u64>,
    /// `queue`: how many steps may wait for each backend.
    pub queue: Option<u64>,
    /// `queueTimeoutMs`: how long a step may wait.
    pub queue_timeout_ms: Option<u64>,
    /// `totalMemoryMb`: steps wait while the `memory` of those running would add up to more than
    /// this.
    pub total_memory_mb: Option<u64>,
    /// `maxCpuTimeMs`: a step's `cpuTime`, and the most that it may ask for.
    pub max_cpu_time_ms: Option<u64>,
    /// `maxRequests`: a sandbox step's `maxRequests`, and the most that it may ask for.
    pub max_requests: Option<u64>,
    /// `maxOutputBytes`: the most bytes in a script's `output`, as JSON.
    pub max_output_bytes: Option<u64>,
}

impl Limits {
    /// The longest `timeout`.
    pub fn max_timeout(&self) -> Duration {
        Duration::from_millis(
            self.max_timeout_ms.unwrap_or(DEFAULT_MAX_TIMEOUT_MS).clamp(1, MOST_MS),
        )
    }

    /// The `timeout` of a step that gives none.
    pub fn default_timeout(&self) -> Duration {
        self.max_timeout().min(Duration::from_millis(DEFAULT_TIMEOUT_MS))
    }

    /// The `memory` of a step that gives none, and the most that one may give.
    pub fn max_memory(&self) -> ByteSize {
        let heap = ByteSize::from_mib(
            self.heap_limit_mb.unwrap_or(DEFAULT_HEAP_LIMIT_MB).clamp(1, MOST_MB),
        );
        self.total_memory().map_or(heap, |total| heap.min(total))
    }

    /// The cap on the `memory` of all running steps together, if there is one.
    pub fn total_memory(&self) -> Option<ByteSize> {
        self.total_memory_mb.map(|mib| ByteSize::from_mib(mib.clamp(1, MOST_MB)))
    }

    /// The most bytes in a script's `output`, as JSON.
    pub fn max_output_bytes(&self) -> usize {
        self.max_output_bytes
            .map_or(MAX_OUTPUT_BYTES, |bytes| bytes.clamp(LEAST_OUTPUT, MOST_OUTPUT) as usize)
    }

    /// How many steps run at once on a backend.
    pub fn slots(&self, backend: Backend) -> usize {
        let slots = match backend {
            Backend::Sandbox => self.concurrency.unwrap_or(DEFAULT_SANDBOX_SLOTS),
            Backend::Node => {
                self.node_concurrency.or(self.concurrency).unwrap_or((2 * *CORES).max(8))
            }
        };
        slots.clamp(1, MOST_SLOTS) as usize
    }

    /// How many steps may wait for each backend.
    pub fn queue_length(&self) -> usize {
        self.queue.unwrap_or(DEFAULT_QUEUE).min(MOST_QUEUED) as usize
    }

    /// How long a step may wait: by default, as long as one step may run.
    pub fn queue_timeout(&self) -> Duration {
        self.queue_timeout_ms
            .map_or_else(|| self.max_timeout(), |ms| Duration::from_millis(ms.min(MOST_MS)))
    }

    pub(super) fn or(self, other: &Self) -> Self {
        Self {
            max_timeout_ms: self.max_timeout_ms.or(other.max_timeout_ms),
            heap_limit_mb: self.heap_limit_mb.or(other.heap_limit_mb),
            concurrency: self.concurrency.or(other.concurrency),
            node_concurrency: self
                .node_concurrency
                .or(other.node_concurrency.filter(|_| self.concurrency.is_none())),
            queue: self.queue.or(other.queue),
            queue_timeout_ms: self.queue_timeout_ms.or(other.queue_timeout_ms),
            total_memory_mb: self.total_memory_mb.or(other.total_memory_mb),
            max_cpu_time_ms: self.max_cpu_time_ms.or(other.max_cpu_time_ms),
            max_requests: self.max_requests.or(other.max_requests),
            max_output_bytes: self.max_output_bytes.or(other.max_output_bytes),
        }
    }
}
