//! The modules of each crate use one another in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::{files_under, repository};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// For each top-level module, the others that it names, directly or by what `lib.rs` exports.
fn uses(root: &str) -> BTreeMap<String, BTreeSet<String>> {
    let root = repository(root);
    let mut owners = BTreeMap::new();
    let roots = ["lib.rs", "main.rs"].map(|name| fs::read_to_string(root.join(name)));
    for statement in roots.iter().flatten().flat_map(|source| source.split(';')) {
        if let Some((_, name)) = statement.rsplit_once("mod ") {
            owners.insert(name.to_owned(), name.to_owned());
        } else if let Some((_, path)) = statement.rsplit_once("pub use ") {
            let module = words(path).next().unwrap();
            owners.extend(words(path).skip(1).map(|name| (name.to_owned(), module.to_owned())));
        }
    }
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in files_under(&root) {
        let inner = file.strip_prefix(&root).unwrap().to_str().unwrap();
        if !inner.ends_with(".rs") || inner.contains("tests") {
            continue;
        }
        let module = words(inner).next().unwrap();
        let source = fs::read_to_string(&file).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let code: String = code.take_while(|line| *line != "mod tests {").collect();
        for path in code.split("crate::").skip(1) {
            let count = if path.starts_with('{') { usize::MAX } else { 1 };
            let names = words(path.split(';').next().unwrap()).take(count);
            let used = names.filter_map(|name| owners.get(name)).filter(|used| *used != module);
            uses.entry(module.to_owned()).or_default().extend(used.cloned());
        }
    }
    uses
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for root in ["runner/src", "flows/src", "host/src", "src"] {
        let mut left = uses(root);
        assert!(left.len() > 3, "{root}: {left:?}");
        while let Some((leaf, _)) =
            left.iter().find(|(_, used)| used.iter().all(|used| !left.contains_key(used)))
        {
            left.remove(&leaf.clone());
        }
        assert!(left.is_empty(), "{root} has a circle among these: {left:#?}");
    }
}
