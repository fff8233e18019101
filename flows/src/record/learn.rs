//! From what a script used to the narrowest grants that cover it.

use std::collections::BTreeSet;
use std::path::Path;

use stepwell_runner::{Access, Allow, HostPattern, Json, Rejection, Runner, codes};

use super::text::Written;

/// Gives a script step the ceiling that it will learn under. It says whether that is the default
/// one, which nobody asked for, and which must therefore not let the script change a file that
/// exists.
pub(super) fn set_ceiling(step: &mut Written, runner: &Runner) -> Result<bool, Rejection> {
    let Some(script) = step.get_mut("script") else {
        return Err(Rejection::new(codes::INVALID_VALUE, "only a script step has grants to learn")
            .field("learn"));
    };
    if script.get("backend").is_some_and(|backend| *backend != Written::Text("sandbox".into())) {
        let message =
            "grants are learned in the sandbox, since Node does not report what a script uses";
        return Err(Rejection::new(codes::INVALID_VALUE, message)
            .field("backend")
            .admitted(["sandbox"]));
    }
    if script.get("allow").is_some() {
        return Ok(false);
    }
    let mut ceiling = runner.offer().allow;
    if runner.policy().is_local() {
        let loopback = ["localhost", "127.0.0.1", "[::1]"].map(String::from);
        (ceiling.net, ceiling.connect) = (loopback.clone().into(), loopback.into());
    }
    // A tool can do anything, so it is never granted unasked.
    ceiling.tools.clear();
    set_allow(step, &ceiling);
    Ok(true)
}

/// Replaces a script step's `allow`, or removes it if it grants nothing.
pub(super) fn set_allow(step: &mut Written, allow: &Allow) {
    if let Some(script) = step.get_mut("script") {
        script.set("allow", (!allow.is_empty()).then(|| Written::from_json(&Json::of(allow))));
    }
}

/// A step's own `allow.tools`, which learning leaves as it is.
pub(super) fn granted_tools(step: &Written) -> Vec<String> {
    let Some(Written::List(tools)) =
        step.get("script").and_then(|script| script.get("allow")?.get("tools"))
    else {
        return Vec::new();
    };
    tools
        .iter()
        .filter_map(|tool| if let Written::Text(name) = tool { Some(name.clone()) } else { None })
        .collect()
}

/// `can_write` says whether a path may be spelled out in a flow. If not, its folder is granted in
/// its place.
pub(super) fn narrowest(
    project: &Path,
    used: &[Access],
    mut can_write: impl FnMut(&str) -> bool,
) -> Allow {
    let (mut net, mut read, mut write) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut connect = BTreeSet::new();
    for access in used {
        let (paths, path) = match access {
            Access::Read(path) => (&mut read, path),
            Access::Write(path) => (&mut write, path),
            Access::Net { host, port } => {
                net.insert(HostPattern::entry(host, Some(*port)));
                continue;
            }
            Access::Connect { host, port } => {
                // A grant on any port lets the name be looked up.
                let is_connected = |other: &Access| matches!(other, Access::Connect { host: own, port: Some(_) } if own == host);
                if port.is_some() || !used.iter().any(is_connected) {
                    connect.insert(HostPattern::entry(host, *port));
                }
                continue;
            }
        };
        let mut is_plain = |path: &&Path| {
            spell(project, path).is_some_and(|text| !text.contains("{{") && can_write(text))
        };
        paths.extend(path.ancestors().find(&mut is_plain));
    }
    // A write grant also reads, and a folder's grant covers what lies in it.
    read.retain(|path| !path.ancestors().any(|above| write.contains(above)));
    let tops = |paths: &BTreeSet<&Path>| {
        let uncovered = paths
            .iter()
            .filter(|path| !path.ancestors().skip(1).any(|above| paths.contains(above)));
        uncovered.filter_map(|path| spell(project, path).map(str::to_owned)).collect()
    };
    connect
        .into_iter()
        .fold(Allow::new(net.into_iter().collect(), tops(&read), tops(&write)), Allow::connect)
}

fn spell<'a>(project: &Path, path: &'a Path) -> Option<&'a str> {
    if path == project { Some(".") } else { path.strip_prefix(project).unwrap_or(path).to_str() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covered_and_unwritable_paths_give_way_to_their_folders() {
        let reads = [
            "/p/data",
            "/p/data/a",
            "/p/database",
            "/p/out/log",
            "/p/odd/{{env:X}}",
            "/p/keys/hush",
            "/etc/hosts",
        ];
        let mut used = Vec::from(reads.map(|path| Access::Read(path.into())));
        used.extend(
            ["/p/out", "/p/out/a/b", "/p/data/cache"].map(|path| Access::Write(path.into())),
        );
        used.extend(["::1", "localhost"].map(|host| Access::Net { host: host.into(), port: 80 }));
        let allow = narrowest("/p".as_ref(), &used, |path| !path.contains("hush"));
        assert_eq!(allow.net, ["[::1]:80", "localhost:80"]);
        assert_eq!(allow.read, ["/etc/hosts", "data", "database", "keys", "odd"]);
        assert_eq!(allow.write, ["data/cache", "out"]);
    }
}
