//! A scope as it is asked for, and once it has been checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Files, HostFunctions};
use crate::redact::count_parts;
use crate::secret::check_name;
use crate::secrets::Vault;
use crate::slots::Tenant;
use crate::{BroughtSecret, Rejection, Tools, codes, echo, steers};

const MAX_TENANT_BYTES: usize = 128;
const MAX_SECRETS: usize = 64;
const MAX_SECRET_PARTS: usize = 256;
/// A secret's forms take about a hundred times its size.
const MAX_SECRET_BYTES: usize = 32 << 10;

/// What one request brings with it. [`Runner::scoped`](crate::Runner::scoped) makes a runner of it that shares all else.
#[derive(Clone, Default)]
#[must_use]
pub struct Scope {
    tenant: Option<String>,
    secrets: BTreeMap<String, BroughtSecret>,
    aliases: BTreeMap<String, String>,
    host_functions: HostFunctions,
    tools: Option<Arc<dyn Tools>>,
    files: Option<BTreeMap<String, Vec<u8>>>,
    collect: Vec<String>,
}

impl Scope {
    /// One that brings nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whose request it is. Tenants share the slots and the queue fairly, and the name labels each
    /// step's span.
    pub fn tenant(self, name: impl Into<String>) -> Self {
        Self { tenant: Some(name.into()), ..self }
    }

    /// Brings a secret, ahead of any of the runner's with that name. The policy need not admit it.
    pub fn secret(mut self, name: impl Into<String>, secret: BroughtSecret) -> Self {
        self.secrets.insert(name.into(), secret);
        self
    }

    /// Has `name` stand for one of the runner's own secrets, which the policy must admit.
    pub fn secret_named(mut self, name: impl Into<String>, own_name: impl Into<String>) -> Self {
        self.aliases.insert(name.into(), own_name.into());
        self
    }

    /// Adds a function to the runner's own, as
    /// [`RunnerBuilder::host_function`](crate::RunnerBuilder::host_function) does.
    pub fn host_function<A, R, E, F>(
        mut self,
        name: impl Into<String>,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        E: std::fmt::Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        self.host_functions.insert(name.into(), function);
        self
    }

    /// Sets the servers that tool steps and `allow.tools` reach.
    pub fn tools(self, tools: Arc<dyn Tools>) -> Self {
        Self { tools: Some(tools), ..self }
    }

    /// Has each script run in a private folder that holds these files, and that goes when the
    /// script ends.
    pub fn files<P: Into<String>, C: Into<Vec<u8>>>(
        mut self,
        files: impl IntoIterator<Item = (P, C)>,
    ) -> Self {
        let files = files.into_iter().map(|(path, content)| (path.into(), content.into()));
        self.files.get_or_insert_default().extend(files);
        self
    }

    /// Returns the files that a script wrote in its private folder, if they match: a file, a folder
    /// or a glob.
    pub fn collect(mut self, pattern: impl Into<String>) -> Self {
        self.files.get_or_insert_default();
        self.collect.push(pattern.into());
        self
    }
}

#[derive(Clone, Default)]
pub(crate) struct Scoped {
    pub tenant: Tenant,
    pub secrets: Option<Arc<Vault>>,
    pub aliases: BTreeMap<String, String>,
    pub host_functions: HostFunctions,
    pub tools: Option<Arc<dyn Tools>>,
    pub files: Option<Arc<Files>>,
}

impl Scoped {
    /// Checks what a request brings, and adds it.
    pub fn with(&self, scope: Scope) -> Result<Self, Rejection> {
        let mut scoped = self.clone();
        if let Some(tenant) = scope.tenant {
            scoped.tenant = Some(check_tenant(tenant)?);
        }
        if !scope.secrets.is_empty() || !scope.aliases.is_empty() {
            check_secrets(&scope.secrets, &scope.aliases)?;
            scoped.secrets = Some(Arc::new(Vault::brought(scope.secrets)?));
            scoped.aliases = scope.aliases;
        }
        if let Some(files) = scope.files {
            scoped.files = Some(Arc::new(Files::new(files, &scope.collect)?));
        }
        scoped.host_functions.extend(scope.host_functions);
        scoped.tools = scope.tools.or(scoped.tools);
        Ok(scoped)
    }
}

fn check_tenant(name: String) -> Result<Arc<str>, Rejection> {
    if (1..=MAX_TENANT_BYTES).contains(&name.len())
        && !name.contains(|each: char| each.is_control() || steers(each))
    {
        return Ok(name.into());
    }
    let rule = format!("1 to {MAX_TENANT_BYTES} bytes, with no control character");
    let rejection = Rejection::new(codes::INVALID_VALUE, format!("`tenant` must be {rule}"));
    Err(rejection.field("tenant").constraint(rule).given(name))
}

fn check_secrets(
    secrets: &BTreeMap<String, BroughtSecret>,
    aliases: &BTreeMap<String, String>,
) -> Result<(), Rejection> {
    let bytes: usize = secrets.values().map(|secret| secret.value.expose().len()).sum();
    let parts = || secrets.values().map(|secret| count_parts(secret.value.expose())).sum::<usize>();
    if secrets.len() + aliases.len() > MAX_SECRETS
        || bytes > MAX_SECRET_BYTES
        || parts() > MAX_SECRET_PARTS
    {
        let rule = format!(
            "at most {MAX_SECRETS} secrets, with {} KiB and {MAX_SECRET_PARTS} JSON values in all",
            MAX_SECRET_BYTES >> 10
        );
        let rejection = Rejection::new(codes::INVALID_VALUE, format!("a request may bring {rule}"));
        return Err(rejection.field("secrets").constraint(rule));
    }
    for name in secrets.keys().chain(aliases.keys()) {
        check_name(name).map_err(|rejection| rejection.field(echo(name)).within("secrets"))?;
    }
    Ok(())
}
