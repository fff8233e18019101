//! Where two backends' documents differ, apart from what differs between runs on one.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;
use stepwell_runner::{Json, Shape};

const ROOT: &str = "output";
const KEY_ORDER: &str = " (key order)";

/// One backend's documents for one step: the first, and where later ones differed from it.
#[derive(Default)]
pub struct Documents {
    first: Option<Json>,
    varying: BTreeMap<String, Variation>,
}

#[derive(Clone, Copy, PartialEq)]
enum Variation {
    Value,
    Type,
}

/// One place where the backends differ. A side that has nothing there is left out.
#[derive(Debug, PartialEq, Serialize)]
pub struct Difference {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Json>,
}

impl Documents {
    pub fn add(&mut self, document: &Json) {
        let Some(first) = &self.first else { return self.first = Some(document.clone()) };
        walk(
            &mut ROOT.to_owned(),
            Some(first),
            Some(document),
            &|_| false,
            &mut |path, first, later| {
                let variation = self.varying.entry(path.to_owned()).or_insert(Variation::Value);
                if !same_type(first, later) {
                    *variation = Variation::Type;
                }
            },
        );
    }

    pub fn varying(&self) -> impl Iterator<Item = &str> {
        self.varying.keys().map(String::as_str)
    }

    /// `None` unless both backends gave a document. A varying value still counts if its type
    /// differs in every run.
    pub fn differences(sandbox: &Self, node: &Self) -> Option<Vec<Difference>> {
        let variations = |path: &str| [sandbox, node].map(|side| side.varying.get(path).copied());
        let varies = |path: &str| variations(path) != [None, None];
        let mut found = Vec::new();
        let (left, right) = (sandbox.first.as_ref()?, node.first.as_ref()?);
        walk(&mut ROOT.to_owned(), Some(left), Some(right), &varies, &mut |path, left, right| {
            if !varies(path)
                || !(same_type(left, right) || variations(path).contains(&Some(Variation::Type)))
            {
                found.push(Difference {
                    path: path.to_owned(),
                    sandbox: left.cloned(),
                    node: right.cloned(),
                });
            }
        });
        Some(found)
    }
}

fn same_type(left: Option<&Json>, right: Option<&Json>) -> bool {
    let type_of = |value: &Json| std::mem::discriminant(value.shape());
    left.map(type_of) == right.map(type_of)
}

/// Calls `differ` at each place where two values part. Lists of unlike length, and places that are
/// `whole`, are not entered.
fn walk(
    path: &mut String,
    left: Option<&Json>,
    right: Option<&Json>,
    whole: &impl Fn(&str) -> bool,
    differ: &mut impl FnMut(&str, Option<&Json>, Option<&Json>),
) {
    if left.map(Json::as_json) == right.map(Json::as_json) {
        return;
    }
    let length = path.len();
    match (left.map(Json::shape), right.map(Json::shape)) {
        (Some(Shape::Map(left)), Some(Shape::Map(right))) if !whole(path) => {
            for key in left.keys().chain(right.keys().filter(|key| !left.contains_key(*key))) {
                let is_name = !key.is_empty()
                    && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'));
                let _ = if is_name {
                    write!(path, ".{key}")
                } else {
                    write!(path, "[{}]", Json::from(key.as_str()))
                };
                walk(path, left.get(key), right.get(key), whole, differ);
                path.truncate(length);
            }
            let shared = [(left, right), (right, left)]
                .map(|(own, other)| own.keys().filter(|key| other.contains_key(*key)));
            let [left, right] = shared;
            if left.clone().ne(right.clone()) {
                differ(
                    &format!("{path}{KEY_ORDER}"),
                    Some(&Json::list(left)),
                    Some(&Json::list(right)),
                );
            }
        }
        (Some(Shape::List(left)), Some(Shape::List(right)))
            if left.len() == right.len() && !whole(path) =>
        {
            for (index, (left, right)) in left.iter().zip(right).enumerate() {
                let _ = write!(path, "[{index}]");
                walk(path, Some(left), Some(right), whole, differ);
                path.truncate(length);
            }
        }
        _ if left != right => differ(path, left, right),
        _ => {}
    }
}
