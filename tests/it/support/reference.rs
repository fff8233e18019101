//! The one release of Node that the sandbox follows, and whether the tests have it.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

pub const REFERENCE_NODE: &str = include_str!("../../../.node-version").trim_ascii();

/// The release of the `node` on PATH, such as `20.20.2`.
pub fn installed_node() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let asked =
            Command::new("node").arg("--version").output().expect("these tests need node on PATH");
        String::from_utf8_lossy(&asked.stdout).trim().trim_start_matches('v').to_owned()
    });
    &VERSION
}

pub fn is_reference_node() -> bool {
    installed_node() == REFERENCE_NODE
}

/// Whether the running test may compare with live Node. If not, that is printed even though the
/// test passes.
pub fn may_compare_with_node() -> bool {
    if !is_reference_node() {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let notice = format!("{test} skipped its Node side: it needs Node {REFERENCE_NODE}\n");
        // The harness captures `eprintln!`, and not this.
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    is_reference_node()
}

/// Whether the tests are to record what Node gives, in place of checking it.
pub fn is_blessing() -> bool {
    std::env::var_os("STEPWELL_BLESS").is_some() && is_reference_node()
}
