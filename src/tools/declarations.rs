//! TypeScript declarations of tools, from their JSON Schemas.

use std::fmt::Write;

use stepwell_runner::Json;

/// Deeper parts of a schema, and the later turns of one that refers to itself, are `any`.
const MAX_DEPTH: usize = 8;
/// The most parts of one schema that are written out, since references can stand for any number.
const MAX_PARTS: usize = 2000;

/// A tool as its server lists it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub server: String,
    pub name: String,
    pub description: String,
    pub input: Json,
    /// `null` if the tool does not say.
    pub output: Json,
}

/// The declaration of the global `tools`. The tools of one server must be next to each other.
pub fn declare(tools: &[Listed]) -> String {
    let mut text = String::from("declare const tools: {\n");
    for of_server in tools.chunk_by(|one, next| one.server == next.server) {
        _ = writeln!(text, "  {}: {{", property(&of_server[0].server));
        for tool in of_server {
            let optional = if tool.input["required"].as_list().unwrap_or_default().is_empty() {
                "?"
            } else {
                ""
            };
            let [input, output] =
                [&tool.input, &tool.output].map(|root| Writer { root, parts: 0 }.type_of(root, 2));
            let (about, name) = (comment(&tool.description, 2), property(&tool.name));
            // `new(...)` would declare a constructor.
            let name = if name == "new" { "\"new\"".to_owned() } else { name };
            _ = writeln!(text, "{about}    {name}(args{optional}: {input}): Promise<{output}>;");
        }
        text.push_str("  };\n");
    }
    text + "};\n"
}

struct Writer<'a> {
    root: &'a Json,
    parts: usize,
}

impl<'a> Writer<'a> {
    /// `level` is the indentation of the line that the type starts on.
    fn type_of(&mut self, schema: &'a Json, level: usize) -> String {
        self.within(schema, level, 0)
    }

    fn within(&mut self, schema: &'a Json, level: usize, depth: usize) -> String {
        self.parts += 1;
        if depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return "any".to_owned();
        }
        if let Some(pointer) = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#')) {
            let keys =
                pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
            return self.within(keys.fold(self.root, |found, key| &found[&*key]), level, depth + 1);
        }
        if let Some(only) = schema.get("const") {
            return literal(only);
        }
        if let Some(values @ [_, ..]) = schema["enum"].as_list() {
            return values.iter().map(literal).collect::<Vec<_>>().join(" | ");
        }
        let kinds = schema["type"].as_list().unwrap_or(std::slice::from_ref(&schema["type"]));
        let own: Vec<_> =
            kinds.iter().map(|kind| self.of_kind(kind.as_str(), schema, level, depth)).collect();
        let mut factors = vec![own.join(" | ")];
        for (key, joint) in [("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")] {
            let parts = schema[key].as_list().unwrap_or_default().iter();
            factors.push(
                parts
                    .map(|part| self.within(part, level, depth + 1))
                    .collect::<Vec<_>>()
                    .join(joint),
            );
        }
        factors
            .retain(|factor| !factor.is_empty() && factor.split(" | ").any(|part| part != "any"));
        match &factors[..] {
            [] => "any".to_owned(),
            [only] => only.clone(),
            several => format!("({})", several.join(") & (")),
        }
    }

    fn of_kind(
        &mut self,
        kind: Option<&str>,
        schema: &'a Json,
        level: usize,
        depth: usize,
    ) -> String {
        match kind {
            Some(plain @ ("string" | "boolean" | "null" | "number")) => plain.to_owned(),
            Some("integer") => "number".to_owned(),
            Some("array") => format!("Array<{}>", self.within(&schema["items"], level, depth + 1)),
            Some("object") => self.object(schema, level, depth),
            _ if schema["properties"].is_map() => self.object(schema, level, depth),
            _ => "any".to_owned(),
        }
    }

    fn object(&mut self, schema: &'a Json, level: usize, depth: usize) -> String {
        let Some(properties) =
            schema["properties"].as_map().filter(|properties| !properties.is_empty())
        else {
            return format!(
                "Record<string, {}>",
                self.within(&schema["additionalProperties"], level, depth + 1)
            );
        };
        let (required, indent) =
            (schema["required"].as_list().unwrap_or_default(), "  ".repeat(level));
        let mut text = String::from("{\n");
        for (name, value) in properties {
            let optional =
                if required.iter().any(|key| key.as_str() == Some(name)) { "" } else { "?" };
            let about = comment(value["description"].as_str().unwrap_or_default(), level + 1);
            _ = writeln!(
                text,
                "{about}{indent}  {}{optional}: {};",
                property(name),
                self.within(value, level + 1, depth + 1)
            );
        }
        text + &indent + "}"
    }
}

fn literal(value: &Json) -> String {
    if value.is_map() || value.is_list() { "any".to_owned() } else { on_one_line(value.as_json()) }
}

fn property(name: &str) -> String {
    let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|each| each.is_ascii_alphanumeric() || matches!(each, '_' | '$'));
    if is_identifier { name.to_owned() } else { on_one_line(Json::from(name).as_json()) }
}

/// JSON may hold characters that end a line of TypeScript, or steer a terminal.
fn on_one_line(json: &str) -> String {
    let escape = |each: char| {
        if stepwell_runner::steers(each) {
            format!("\\u{:04x}", u32::from(each))
        } else {
            each.into()
        }
    };
    json.chars().map(escape).collect()
}

/// A server's words, which stay a comment whatever they are.
fn comment(text: &str, level: usize) -> String {
    let words = stepwell_runner::defuse(text.split_whitespace().collect::<Vec<_>>().join(" "))
        .replace("*/", "*\\/");
    if words.is_empty() { words } else { format!("{}/** {words} */\n", "  ".repeat(level)) }
}
