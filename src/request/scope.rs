//! The keys by which a request brings its own tenant, secrets, application and files.

use stepwell_runner::yaml::{Field, Fields, Node};
use stepwell_runner::{BroughtSecret, FileContent, Object, Place, Rejection, Runner, Scope, codes};

use super::callback::Callback;

const KEYS: [&str; 5] = ["tenant", "secrets", "host", "files", "collect"];

/// Takes those keys out of a request, and gives the runner that they make.
pub(super) fn take(runner: &Runner, request: &mut Object) -> Result<Runner, Rejection> {
    let own: Object = KEYS.iter().filter_map(|key| request.shift_remove_entry(*key)).collect();
    if own.is_empty() {
        return Ok(runner.clone());
    }
    let tree = Node::from_json(&own.into());
    let root = Field::root(&tree);
    let (keys, mut scope) = (root.fields(&KEYS)?, Scope::new());
    let tenant = keys.get("tenant").map(|tenant| tenant.text()).transpose()?;
    if let Some(tenant) = tenant {
        scope = scope.tenant(tenant);
    }
    if let Some(secrets) = keys.get("secrets") {
        if !secrets.is_map() {
            return Err(unquoted(&secrets, "`secrets` must be a map"));
        }
        for (name, secret) in secrets.entries()? {
            scope = with_secret(scope, name, &secret)?;
        }
    }
    if let Some(host) = keys.get("host") {
        scope = Callback::add(scope, runner, &host, tenant)?;
    }
    if let Some(files) = keys.get("files") {
        let contents =
            files.entries()?.map(|(path, content)| Ok((path, FileContent::read(&content)?.0)));
        scope = scope.files(contents.collect::<Result<Vec<_>, Rejection>>()?);
    }
    for pattern in texts(&keys, "collect")?.unwrap_or_default() {
        scope = scope.collect(pattern);
    }
    runner.scoped(scope)
}

/// The key of a secret whose value is in the request itself.
#[cfg(feature = "temporal")]
pub fn brings_secret_value(request: &stepwell_runner::Json) -> Option<String> {
    request["secrets"].entries().find(|(_, secret)| !secret["value"].is_null()).map(|(key, _)| key)
}

fn with_secret(scope: Scope, key: &str, field: &Field<'_>) -> Result<Scope, Rejection> {
    let wrong = || {
        unquoted(
            field,
            "a secret must be `{ name }`, or `{ value }` with any `hosts`; both are text",
        )
    };
    if !field.is_map() {
        return Err(wrong());
    }
    let keys = field.fields(&["name", "value", "hosts", "in"])?;
    // `hosts: null` binds it to no host. Read as absent, it would hand out the real value.
    let hosts = keys
        .written("hosts")
        .map(|_| texts(&keys, "hosts"))
        .transpose()?
        .map(Option::unwrap_or_default);
    let places = texts(&keys, "in")?;
    let [name, value] =
        ["name", "value"].map(|key| keys.get(key).map(|text| text.as_string().ok_or_else(wrong)));
    match (name.transpose()?, value.transpose()?) {
        (Some(name), None) if hosts.is_none() && places.is_none() => {
            Ok(scope.secret_named(key, name))
        }
        (None, Some(value)) => {
            let mut secret = BroughtSecret::new(value);
            if let Some(hosts) = hosts {
                secret = secret
                    .hosts(hosts)
                    .map_err(|rejection| field.place(rejection.field("hosts")))?;
            }
            if let Some(places) = places {
                let places = places
                    .iter()
                    .map(|place| place.parse::<Place>())
                    .collect::<Result<Vec<_>, Rejection>>();
                let placed = places.and_then(|places| secret.places(places));
                secret = placed.map_err(|rejection| field.place(rejection.field("in")))?;
            }
            Ok(scope.secret(key, secret))
        }
        _ => Err(wrong()),
    }
}

pub(super) fn texts(keys: &Fields<'_>, key: &str) -> Result<Option<Vec<String>>, Rejection> {
    let Some(list) = keys.get(key) else { return Ok(None) };
    list.list()?.map(|item| item.text().map(str::to_owned)).collect::<Result<_, _>>().map(Some)
}

/// A complaint about a value that may be a credential.
pub(super) fn unquoted(field: &Field<'_>, rule: &str) -> Rejection {
    field.place(
        Rejection::new(codes::INVALID_VALUE, rule)
            .recovery("Change the value as the message says.")
            .constraint(rule),
    )
}
