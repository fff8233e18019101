//! The files that a request brings, and the form in which files travel as JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::collect::Wanted;
use crate::yaml::{Field, Node};
use crate::{Json, Protected, Rejection, codes, echo};

/// The most files that a request may bring, and the most that it may collect.
pub const MAX_FILES: usize = 4096;
/// The most bytes in the files that a request brings, and in those that it collects.
pub const MAX_FILES_BYTES: usize = 16 << 20;
const MAX_PATH_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_NAMES: usize = 32;

pub(crate) struct Files {
    /// By a relative path that has only plain names in it.
    pub(super) contents: BTreeMap<PathBuf, Vec<u8>>,
    pub(super) wanted: Wanted,
}

impl Files {
    pub(super) fn new(
        given: BTreeMap<String, Vec<u8>>,
        collect: &[String],
    ) -> Result<Self, Rejection> {
        if given.len() > MAX_FILES || given.values().map(Vec::len).sum::<usize>() > MAX_FILES_BYTES
        {
            let rule =
                format!("at most {MAX_FILES} files, with {} MiB in all", MAX_FILES_BYTES >> 20);
            let rejection =
                Rejection::new(codes::FILES_INVALID, format!("a request may bring {rule}"));
            return Err(rejection.field("files").constraint(rule));
        }
        let mut contents = BTreeMap::new();
        for (name, content) in given {
            let path = plain_path(&name).map_err(|problem| refuse("files", &name, problem))?;
            if path.as_os_str().is_empty() || name.ends_with('/') {
                return Err(refuse(
                    "files",
                    &name,
                    "names a folder; folders are made for the files in them",
                ));
            }
            if contents.insert(path, content).is_some() {
                return Err(refuse("files", &name, "is given twice"));
            }
        }
        // A path sorts just before those under it.
        if let Some((file, _)) =
            contents.keys().zip(contents.keys().skip(1)).find(|(one, next)| next.starts_with(one))
        {
            return Err(refuse("files", &file.to_string_lossy(), "is both a file and a folder"));
        }
        Ok(Self { contents, wanted: Wanted::new(collect)? })
    }

    pub(crate) fn contains(&self, path: &Path) -> bool {
        self.contents.contains_key(path.strip_prefix(".").unwrap_or(path))
    }
}

pub(super) fn refuse(key: &str, name: &str, problem: &str) -> Rejection {
    Rejection::new(codes::FILES_INVALID, format!("`{}` in `{key}` {problem}", echo(name)))
        .field(key)
        .given(name)
}

/// A path that stays within its folder, without its `.` parts.
pub(super) fn plain_path(text: &str) -> Result<PathBuf, &'static str> {
    if text.len() > MAX_PATH_BYTES || text.split('/').count() > MAX_PATH_NAMES {
        return Err("has over 1,024 bytes or over 32 names");
    }
    let mut path = PathBuf::new();
    for part in Path::new(text).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) if name.len() > MAX_NAME_BYTES => {
                return Err("has a name of over 255 bytes");
            }
            Component::Normal(name) if name.as_encoded_bytes().contains(&0) => {
                return Err("holds a NUL character");
            }
            Component::Normal(name) => path.push(name),
            _ => return Err("must be a relative path, without `..`"),
        }
    }
    if Protected::default().covers(&path) {
        return Err("has a name that no script may read: .env*, .git, .stepwell or .mcp.json");
    }
    Ok(path)
}

/// A file's bytes. As JSON it is a string if it is UTF-8, and otherwise `{ "base64": ... }`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileContent(pub Vec<u8>);

impl FileContent {
    /// Reads a string, `{ text }` or `{ base64 }`. A complaint does not quote the content.
    pub fn read(field: &Field<'_>) -> Result<Self, Rejection> {
        let refuse = |problem: &str| field.place(Rejection::new(codes::FILES_INVALID, problem));
        if let Some(text) = field.as_string() {
            return Ok(Self(text.into()));
        }
        if !field.is_map() {
            return Err(refuse("a file must be text, or a map with `base64`"));
        }
        let keys = field.fields(&["text", "base64"])?;
        match ["text", "base64"].map(|key| keys.get(key).and_then(|value| value.as_string())) {
            [Some(text), None] => Ok(Self(text.into())),
            [None, Some(encoded)] => {
                // The `base64` command and MIME encoders break their lines.
                let decoded = STANDARD.decode(encoded.replace(['\r', '\n'], ""));
                decoded
                    .map(Self)
                    .map_err(|error| refuse(&format!("the file is not base64: {error}")))
            }
            _ => Err(refuse("a file has exactly one of `text` and `base64`, as a string")),
        }
    }
}

impl Serialize for FileContent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match std::str::from_utf8(&self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_map([("base64", STANDARD.encode(&self.0))]),
        }
    }
}

impl<'de> Deserialize<'de> for FileContent {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Self::read(&Field::root(&Node::from_json(&Json::deserialize(source)?)))
            .map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for FileContent {
    fn schema_name() -> Cow<'static, str> {
        "FileContent".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A file's text, or its bytes in base64.",
            "anyOf": [
                { "type": "string" },
                { "type": "object", "properties": { "base64": { "type": "string" } }, "required": ["base64"] },
            ],
        })
    }
}
