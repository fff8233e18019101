//! What a script step asks for, and what it has once it is admitted.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::{Allow, Backend, ByteSize, NetGrants, Script};

/// What a script step asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ask {
    /// A file's path may be relative to the project here, and may hold links.
    pub script: Script,
    /// Where it is to run.
    pub backend: Backend,
    /// The deadline. A limit that is `None` takes its default.
    pub timeout_ms: Option<u64>,
    /// The most CPU time.
    pub cpu_time_ms: Option<u64>,
    /// The most memory above the idle runtime.
    pub memory_mib: Option<u64>,
    /// The most network requests, in the sandbox.
    pub max_requests: Option<u64>,
    /// What it may reach.
    pub allow: Allow,
}

impl Ask {
    /// The sandbox, with the default limits and no grants.
    pub fn new(script: Script) -> Self {
        Self {
            script,
            backend: Backend::default(),
            timeout_ms: None,
            cpu_time_ms: None,
            memory_mib: None,
            max_requests: None,
            allow: Allow::default(),
        }
    }
}

/// An [`Ask`] that the policy has admitted. It is cheap to clone, and may be run many times.
#[derive(Clone, Debug)]
pub struct Admitted(pub(crate) Arc<Terms>);

#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) script: Script,
    pub(crate) backend: Backend,
    pub(crate) timeout: Duration,
    pub(crate) cpu_time: Option<Duration>,
    pub(crate) memory: ByteSize,
    pub(crate) max_requests: Option<u64>,
    pub(crate) tool_servers: Arc<[String]>,
    /// Its paths are resolved again for each run, since an earlier step may have moved a link.
    pub(crate) allow: Allow,
    pub(crate) net: NetGrants,
    pub(crate) connect: NetGrants,
    pub(crate) import_roots: Vec<PathBuf>,
}

impl Admitted {
    /// The script, with a file's path resolved.
    pub fn script(&self) -> &Script {
        &self.0.script
    }

    /// Where it runs.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// Its deadline, with the default filled in.
    pub fn timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Its memory limit, with the default filled in.
    pub fn memory(&self) -> ByteSize {
        self.0.memory
    }
}
