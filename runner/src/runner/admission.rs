//! The checks that can be made before anything runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Admitted, Ask, Terms};
use crate::paths::relative_to;
use crate::policy::{Hosts, check_tool_entry};
use crate::secrets::Vault;
use crate::{
    Allow, Backend, ByteSize, NetGrants, Rejection, Runner, Script, codes, echo, entry_reaches,
    resolve_path,
};

/// The endings of a script's file name.
pub const SCRIPT_EXTENSIONS: [&str; 5] = ["mjs", "js", "cjs", "ts", "mts"];
const MAX_GRANTS: usize = 256;

impl Runner {
    /// Checks a script step against the policy. A rejection's `field` is the step's own key, such
    /// as `allow.read[0]`.
    pub fn admit(&self, ask: Ask) -> Result<Admitted, Rejection> {
        let Ask { script, backend, timeout_ms, cpu_time_ms, memory_mib, max_requests, allow } = ask;
        self.check_backend(backend)?;
        let (timeout, memory) = (self.check_timeout(timeout_ms)?, self.check_memory(memory_mib)?);
        let limits = self.policy().limits();
        let cpu_time =
            within_cap("cpuTime", cpu_time_ms, 1, "maxCpuTimeMs", limits.max_cpu_time_ms)?;
        let cpu_time = cpu_time.map(Duration::from_millis);
        let max_requests =
            within_cap("maxRequests", max_requests, 0, "maxRequests", limits.max_requests)?;
        let ((net, connect), tool_servers) = (self.net_grants(&allow)?, self.tool_servers(&allow)?);
        self.file_grants(&allow)?;
        let (script, import_roots) = match script {
            Script::File(path) if self.brings_file(&path) => {
                check_extension(&path, &path.to_string_lossy())?;
                (Script::File(path), Vec::new())
            }
            Script::File(path) => {
                let path = self.check_script(&path)?;
                let own_folder =
                    path.parent().filter(|_| self.policy().is_local()).map(Path::to_owned);
                (
                    Script::File(path),
                    self.shared.ceiling.roots.iter().cloned().chain(own_folder).collect(),
                )
            }
            inline => (inline, Vec::new()),
        };
        Ok(Admitted(Arc::new(Terms {
            script,
            backend,
            timeout,
            cpu_time,
            memory,
            max_requests,
            tool_servers,
            allow,
            net,
            connect,
            import_roots,
        })))
    }

    /// Whether the policy admits a backend.
    pub fn check_backend(&self, backend: Backend) -> Result<(), Rejection> {
        self.shared.ceiling.backend(backend).map_err(|rejection| rejection.field("backend"))
    }

    /// A step's deadline. One over the cap is rejected, never clamped.
    pub fn check_timeout(&self, milliseconds: Option<u64>) -> Result<Duration, Rejection> {
        let limits = self.policy().limits();
        let Some(given) = milliseconds else { return Ok(limits.default_timeout()) };
        let max = limits.max_timeout().as_millis() as u64;
        let (code, message) = match given {
            0 => (codes::TIMEOUT_INVALID, "the timeout must be at least 1 ms".to_owned()),
            _ if given > max => (
                codes::TIMEOUT_OVER_CAP,
                format!("the timeout of {given} ms is over the cap of {max} ms"),
            ),
            _ => return Ok(Duration::from_millis(given)),
        };
        Err(Rejection::new(code, message)
            .field("timeout")
            .constraint(format!("1 to {max} ms"))
            .max(max)
            .given(given))
    }

    /// A step's memory limit. One over the cap is rejected, never clamped.
    pub fn check_memory(&self, mib: Option<u64>) -> Result<ByteSize, Rejection> {
        let max = self.policy().limits().max_memory().mib();
        let given = mib.unwrap_or(max);
        let (code, message) = match given {
            0 => (codes::MEMORY_INVALID, "the memory limit must be at least 1 MiB".to_owned()),
            _ if given > max => (
                codes::MEMORY_OVER_CAP,
                format!("{given} MiB of memory is over the cap of {max} MiB"),
            ),
            _ => return Ok(ByteSize::from_mib(given)),
        };
        Err(Rejection::new(code, message)
            .field("memory")
            .constraint(format!("1 to {max} MiB"))
            .max(max)
            .given(given))
    }

    /// Whether the policy admits these grants.
    pub fn check_allow(&self, allow: &Allow) -> Result<(), Rejection> {
        self.net_grants(allow)?;
        self.file_grants(allow).map(drop)
    }

    /// Resolves the path of a flow, a script or a recording, which need not exist, if it lies in
    /// the policy's `roots`. Call it before looking for the file, so that a refusal does not tell
    /// what exists.
    pub fn check_root(&self, path: &Path) -> Result<PathBuf, Rejection> {
        let resolved = self.resolve(path)?;
        self.shared.ceiling.root(&resolved, path)?;
        Ok(resolved)
    }

    /// Resolves the path of a script file, if it is one and the policy admits it.
    pub fn check_script(&self, path: &Path) -> Result<PathBuf, Rejection> {
        let resolved = self.check_root(path).map_err(|rejection| rejection.field("path"))?;
        let given = relative_to(&self.project, path).to_string_lossy();
        if !resolved.is_file() {
            let problem = if resolved.exists() { "is not a file" } else { "does not exist" };
            let rejection =
                Rejection::new(codes::SCRIPT_NOT_FOUND, format!("`{}` {problem}", echo(&given)));
            return Err(rejection.field("path").given(&*given));
        }
        check_extension(&resolved, &given).map(|()| resolved)
    }

    /// Resolves a path that Stepwell is asked to read on a flow's behalf, if it is admitted and not
    /// protected.
    pub fn check_read(&self, path: &Path) -> Result<PathBuf, Rejection> {
        let resolved = self.unprotected(path)?;
        self.shared.ceiling.read(&resolved, path).map(|()| resolved)
    }

    /// The same as [`Runner::check_read`], for writing or deleting.
    pub fn check_write(&self, path: &Path) -> Result<PathBuf, Rejection> {
        let resolved = self.unprotected(path)?;
        self.shared.ceiling.write(&resolved, path).map(|()| resolved)
    }

    /// Whether the policy admits `SERVER/TOOL`.
    pub fn check_tool(&self, name: &str) -> Result<(), Rejection> {
        self.shared.ceiling.tool(name)
    }

    /// Whether the policy admits callbacks to a host, and if so whether it may lie at an address
    /// that is not public.
    pub fn check_callback(&self, host: &str, port: u16) -> Result<bool, Rejection> {
        self.shared.ceiling.callback(host, port)
    }

    /// The value of `{{env:NAME}}`.
    pub fn host_variable(&self, name: &str) -> Result<String, Rejection> {
        self.shared.ceiling.variable(name)?;
        std::env::var(name).map_err(|error| {
            let (code, problem) = match error {
                std::env::VarError::NotPresent => (codes::ENV_NOT_FOUND, "is not set"),
                std::env::VarError::NotUnicode(_) => (codes::ENV_INVALID, "is not UTF-8"),
            };
            Rejection::new(code, format!("the variable `{}` {problem}", echo(name))).given(name)
        })
    }

    /// Whether `{{secret:NAME}}` is admitted and set, for a script on `backend`, or for a tool if
    /// that is `None`.
    pub fn check_secret(&self, name: &str, backend: Option<Backend>) -> Result<(), Rejection> {
        self.find_secret(name, backend).map(drop)
    }

    /// The vault that has the secret, and its name there. What the request brought comes first.
    pub(crate) fn find_secret<'a>(
        &'a self,
        name: &'a str,
        backend: Option<Backend>,
    ) -> Result<(&'a Vault, &'a str), Rejection> {
        let (vault, name, is_bound) =
            match self.scope.secrets.as_deref().filter(|brought| brought.has(name)) {
                Some(brought) => (brought, name, brought.is_bound(name)),
                None => {
                    let name = self.scope.aliases.get(name).map_or(name, String::as_str);
                    self.shared.ceiling.secret(name)?;
                    (&*self.vault, name, self.policy().binding_of_secret(name).is_some())
                }
            };
        if is_bound && backend != Some(Backend::Sandbox) {
            let message =
                format!("the secret `{name}` is bound to hosts, so only a sandbox step can use it");
            return Err(Rejection::new(codes::SECRET_BOUND, message).given(name));
        }
        vault.get(name).map(|_| (vault, name))
    }

    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf, Rejection> {
        resolve_path(&self.project.join(path)).map_err(|error| {
            let given = path.to_string_lossy();
            Rejection::new(
                codes::INVALID_VALUE,
                format!("cannot use the path `{}`: {error}", echo(&given)),
            )
            .constraint("a path that can be resolved")
            .given(given)
        })
    }

    fn unprotected(&self, path: &Path) -> Result<PathBuf, Rejection> {
        let resolved = self.resolve(path)?;
        if !self.protected().covers(&resolved) {
            return Ok(resolved);
        }
        let given = relative_to(&self.project, path).to_string_lossy();
        Err(Rejection::new(
            codes::POLICY_DENIED,
            format!("`{}` is protected, under every policy", echo(&given)),
        )
        .recovery(
            "Use a path outside .stepwell/, .git/, .env*, .mcp.json and Stepwell's own files.",
        )
        .given(given))
    }

    /// The grants for HTTP, and those for raw sockets.
    fn net_grants(&self, allow: &Allow) -> Result<(NetGrants, NetGrants), Rejection> {
        let grants = |key, entries: &[String], hosts: Hosts<'_>| {
            each_entry(key, entries, |entry| hosts.admit(entry))
                .map(|admitted| hosts.grants(admitted))
        };
        let ceiling = &self.shared.ceiling;
        Ok((
            grants("net", &allow.net, ceiling.net())?,
            grants("connect", &allow.connect, ceiling.connect())?,
        ))
    }

    /// The servers that `allow.tools` reaches.
    fn tool_servers(&self, allow: &Allow) -> Result<Arc<[String]>, Rejection> {
        if allow.tools.is_empty() {
            return Ok(Arc::default());
        }
        each_entry("tools", &allow.tools, |entry| {
            check_tool_entry(entry).and_then(|_| self.check_tool(entry))
        })?;
        let tools = self.tools().map_err(|rejection| rejection.field("allow.tools"))?;
        let mut servers = tools.servers()?;
        each_entry("tools", &allow.tools, |entry| match entry.split_once('/') {
            Some((server, _)) if !servers.iter().any(|known| known == server) => {
                tools.check(server)
            }
            _ => Ok(()),
        })?;
        servers.retain(|server| allow.tools.iter().any(|entry| entry_reaches(entry, server)));
        Ok(servers.into())
    }

    /// The resolved paths to read, and those to write.
    pub(crate) fn file_grants(
        &self,
        allow: &Allow,
    ) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Rejection> {
        let ceiling = &self.shared.ceiling;
        let resolve = |entry: &str| match entry {
            "" => Err(Rejection::new(
                codes::ALLOW_INVALID,
                "a path is empty; the project itself is `.`",
            )),
            _ if entry.contains('*') && !self.project.join(entry).exists() => {
                let message =
                    format!("`{}` has a wildcard; name a folder, or one file", echo(entry));
                Err(Rejection::new(codes::ALLOW_INVALID, message).given(entry))
            }
            _ => self.resolve(entry.as_ref()),
        };
        let read = each_entry("read", &allow.read, |entry| {
            resolve(entry).and_then(|path| ceiling.read(&path, entry.as_ref()).map(|()| path))
        })?;
        let write = each_entry("write", &allow.write, |entry| {
            resolve(entry).and_then(|path| ceiling.write(&path, entry.as_ref()).map(|()| path))
        })?;
        Ok((read, write))
    }
}

fn check_extension(path: &Path, given: &str) -> Result<(), Rejection> {
    if path.extension().is_some_and(|ending| SCRIPT_EXTENSIONS.iter().any(|known| ending == *known))
    {
        return Ok(());
    }
    let rejection =
        Rejection::new(codes::SCRIPT_TYPE_INVALID, format!("`{}` is not a script", echo(given)));
    Err(rejection
        .field("path")
        .given(given)
        .admitted(SCRIPT_EXTENSIONS.map(|ending| format!(".{ending}"))))
}

/// A limit whose cap, if there is one, is also its default. One over the cap is rejected, never
/// clamped.
fn within_cap(
    key: &str,
    asked: Option<u64>,
    least: u64,
    setting: &str,
    cap: Option<u64>,
) -> Result<Option<u64>, Rejection> {
    let rejection = match (asked, cap) {
        (Some(asked), _) if asked < least => {
            Rejection::new(codes::INVALID_VALUE, format!("`{key}` must be at least {least}"))
                .constraint(format!("a whole number, from {least}"))
        }
        (Some(asked), Some(cap)) if asked > cap => Rejection::new(
            codes::LIMIT_OVER_CAP,
            format!("`{key}` of {asked} is over the cap of {cap}"),
        )
        .recovery(format!("Lower `{key}`, or have the operator raise `scripts.{setting}`."))
        .max(cap),
        _ => return Ok(asked.or(cap)),
    };
    Err(rejection.field(key).given(asked.unwrap_or_default()))
}

fn each_entry<T>(
    key: &str,
    entries: &[String],
    check: impl Fn(&str) -> Result<T, Rejection>,
) -> Result<Vec<T>, Rejection> {
    if entries.len() > MAX_GRANTS {
        return Err(Rejection::new(
            codes::ALLOW_INVALID,
            format!("`allow.{key}` has over {MAX_GRANTS} entries"),
        )
        .recovery("Grant a folder or a domain in place of its members.")
        .field(format!("allow.{key}"))
        .max(MAX_GRANTS as u64)
        .given(entries.len()));
    }
    let placed = |(index, entry): (usize, &String)| {
        check(entry).map_err(|no| no.field(format!("allow.{key}[{index}]")))
    };
    entries.iter().enumerate().map(placed).collect()
}

/// Whether a step may set this variable. The value is never echoed, since it may be a secret.
pub fn check_variable(name: &str, value: &str) -> Result<(), Rejection> {
    let problem = match () {
        () if name.is_empty() || name.contains(['=', '\0']) => "cannot be the name of a variable",
        () if value.contains('\0') => "has a NUL character in its value",
        // Linux starts no process with a longer entry, and the backends must agree.
        () if name.len() + value.len() + 2 > 128 << 10 => "is over 128 KiB; pass it in `input`",
        () => return Ok(()),
    };
    Err(Rejection::new(codes::ENV_INVALID, format!("`{}` {problem}", echo(name)))
        .field(format!("env.{}", echo(name))))
}
