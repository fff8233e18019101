//! What a child is started with. Any step with an equal launch can use a child that was started
//! ahead of need.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{ByteSize, Job};

use super::memory;

/// What a child takes from the host's environment, with `LC_*`. None of it injects code or holds a
/// registry's token.
const INHERITED: &[&[&str]] = &[
    &["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TMP", "TEMP"],
    &["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"],
    &["LANG", "LANGUAGE", "TZ", "TZDIR"],
    &[
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "ALL_PROXY",
        "NO_PROXY",
        "http_proxy",
        "https_proxy",
        "all_proxy",
        "no_proxy",
    ],
    &[
        "NODE_USE_ENV_PROXY",
        "NODE_EXTRA_CA_CERTS",
        "NODE_USE_SYSTEM_CA",
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
    ],
    &[
        "NVM_DIR",
        "NVM_BIN",
        "FNM_DIR",
        "FNM_MULTISHELL_PATH",
        "VOLTA_HOME",
        "N_PREFIX",
        "NODENV_ROOT",
        "NODENV_VERSION",
    ],
    &[
        "ASDF_DIR",
        "ASDF_DATA_DIR",
        "ASDF_NODEJS_VERSION",
        "MISE_DATA_DIR",
        "MISE_CONFIG_DIR",
        "MISE_NODE_VERSION",
    ],
];

/// Prefixes of the further variables that Node, its libraries or the dynamic loader read once, as
/// they start.
const READ_AT_START: &[&str] = &[
    "NODE",
    "UV_",
    "V8_",
    "ICU_",
    "OPENSSL_",
    "SSL_",
    "LD_",
    "DYLD_",
    "MALLOC_",
    "GLIBC_",
    "RES_",
    "FORCE_COLOR",
    "NO_COLOR",
];

/// The bootstrap travels in a variable, which it deletes, so that the command line stays short
/// enough to read.
const BOOTSTRAP_VARIABLE: &str = "STEPWELL_CHILD";
const RUN_BOOTSTRAP: &str = "Function('require', process.env.STEPWELL_CHILD)(require)";

/// It may hold secrets, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct Launch {
    pub program: PathBuf,
    pub folder: Arc<Path>,
    memory: ByteSize,
    env: BTreeMap<OsString, OsString>,
}

impl Launch {
    /// The launch for a job, and those of the job's variables that are left for the child to set.
    pub fn for_job(program: PathBuf, job: &Job) -> (Self, Vec<&(String, String)>) {
        let preloads = job.env.iter().any(|(name, _)| name == "NODE_OPTIONS");
        let (early, late): (Vec<_>, Vec<_>) = job.env.iter().partition(|(name, _)| {
            preloads
                || is_inherited(name)
                || READ_AT_START.iter().any(|prefix| name.starts_with(prefix))
        });
        let env = inherited()
            .chain(early.into_iter().map(|(name, value)| (name.into(), value.into())))
            .collect();
        (Self { program, folder: job.project.clone(), memory: job.memory, env }, late)
    }

    /// False if starting the child would already run the step's code, or read its files.
    pub fn can_start_ahead(&self) -> bool {
        let names_a_file = |name: &str| {
            let own = self.env.get(OsStr::new(name));
            own.is_some() && own != std::env::var_os(name).as_ref()
        };
        !self.env.contains_key(OsStr::new("NODE_OPTIONS"))
            && !["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "OPENSSL_CONF", "LD_PRELOAD"]
                .into_iter()
                .any(names_a_file)
    }

    /// The reaper's arguments.
    pub fn arguments(&self, ahead: bool) -> Vec<OsString> {
        let mut arguments = vec![self.folder.as_os_str().into(), self.program.clone().into()];
        arguments.extend(memory::heap_flags(self.memory).map(OsString::from));
        arguments.extend(["--expose-internals", "--eval", RUN_BOOTSTRAP].map(OsString::from));
        arguments.extend(
            [self.memory.bytes(), memory::with_garbage(self.memory)]
                .map(|bytes| bytes.to_string().into()),
        );
        arguments.extend(ahead.then(|| "ahead".into()));
        arguments
    }

    pub fn environment(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let own = self.env.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()));
        own.filter(|(name, _)| *name != BOOTSTRAP_VARIABLE)
            .chain([(OsStr::new(BOOTSTRAP_VARIABLE), OsStr::new(stepwell_guest_shims::CHILD_JS))])
    }
}

pub fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited))
}

fn is_inherited(name: &str) -> bool {
    name.starts_with("LC_") || INHERITED.iter().any(|group| group.contains(&name))
}
