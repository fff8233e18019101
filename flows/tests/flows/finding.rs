//! Flows by path, name and folder.

use std::path::{Path, PathBuf};

use stepwell_flows::{Checker, find, flow_path};
use stepwell_runner::Policy;

use crate::project::Project;

const FILES: &[(&str, &str)] = &[
    (".stepwell/flows/checkout.yaml", "steps: []"),
    (".stepwell/flows/v1.2.yaml", "steps: []"),
    ("suite/b.yml", "steps: []"),
    ("suite/a.yaml", "steps: []"),
    ("suite/._a.yaml", ""),
    ("suite/notes.txt", "private: words"),
    ("suite/shared/login.yaml", "steps: []"),
    ("twin.yaml", "steps: []"),
    ("twin/part.yaml", "steps: []"),
    ("../project.yaml", "steps: []"),
    ("../outside.yaml", "steps: []"),
];

#[test]
fn a_flow_is_found_by_path_name_or_folder() {
    let project = Project::with(FILES);
    let root = project.runner.project();
    let found = |given: &str| find(root, root, given.as_ref());
    let paths = |names: &[&str]| names.iter().map(|name| root.join(name)).collect::<Vec<PathBuf>>();
    assert_eq!(found("checkout").unwrap(), paths(&[".stepwell/flows/checkout.yaml"]));
    assert_eq!(found("v1.2").unwrap(), paths(&[".stepwell/flows/v1.2.yaml"]));
    assert_eq!(found("suite/b").unwrap(), paths(&["suite/b.yml"]));
    assert_eq!(found("suite").unwrap(), paths(&["suite/a.yaml", "suite/b.yml"]));
    assert_eq!(found("twin").unwrap(), paths(&["twin.yaml"]));
    assert_eq!(found("twin/").unwrap(), paths(&["twin/part.yaml"]));
    assert_eq!(found(".").unwrap(), paths(&["twin.yaml"]));
    assert_eq!(found("chekout").unwrap_err().detail.suggestion.as_deref(), Some("checkout"));
    assert_eq!(found(".stepwell").unwrap_err().error_code, "flow_not_found");
    assert_eq!(flow_path(root, root, "new".as_ref()), root.join(".stepwell/flows/new.yaml"));
    assert_eq!(flow_path(root, root, "suite/new".as_ref()), root.join("suite/new.yaml"));
}

#[test]
fn a_remote_caller_learns_nothing_of_what_lies_outside_the_roots() {
    let project = Project::under(Policy::from_yaml("roots: [suite]").unwrap(), FILES);
    let checker = Checker::new(&project.runner);
    let check = |given: &str| checker.find(Path::new(given)).and_then(|path| checker.file(&path));
    assert!(check("suite/a").is_ok());
    for given in ["../outside.yaml", "../absent.yaml", "checkout", "chekout"] {
        let rejection = check(given).unwrap_err();
        assert_eq!(
            (&*rejection.error_code, rejection.detail.suggestion),
            ("policy_denied", None),
            "{given}"
        );
    }
    assert!(!format!("{:?}", check("suite/notes.txt").unwrap_err()).contains("private"));
}
