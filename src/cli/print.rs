//! Writing to stdout and stderr. Unlike `println!` it never panics, so a run goes on to its cleanup
//! when its reader leaves.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use serde::Serialize;
use stepwell_runner::Json;

use super::text;

static LOST: OnceLock<io::Error> = OnceLock::new();

/// Writes to stdout. Styles are dropped unless it is a terminal. Pass other people's text through
/// [`text::safe`] first.
pub fn out(styled: &str) {
    static COLOUR: OnceLock<bool> = OnceLock::new();
    if *COLOUR
        .get_or_init(|| anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never)
    {
        raw(styled.as_bytes());
    } else {
        raw(anstream::adapter::strip_str(styled).to_string().as_bytes());
    }
}

/// Writes to stderr, as [`out`] writes to stdout.
pub fn err(styled: &str) {
    let _ = anstream::stderr().write_all(styled.as_bytes());
}

/// Writes one JSON document to stdout, indented if that is a terminal.
pub fn json(document: &impl Serialize) {
    if io::stdout().is_terminal() {
        json_text(Ok(Json::of(document).pretty()))
    } else {
        json_line(document)
    }
}

/// Writes JSON to stdout as one line.
pub fn json_line(document: &impl Serialize) {
    json_text(serde_json::to_string(document));
}

fn json_text(serialised: serde_json::Result<String>) {
    match serialised {
        Ok(json) => raw((text::safe_json(json) + "\n").as_bytes()),
        Err(error) => drop(LOST.set(error.into())),
    }
}

/// Writes bytes to stdout as they are.
pub fn raw(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_all(bytes).and_then(|()| stdout.flush())
        && error.kind() != ErrorKind::BrokenPipe
    {
        let _ = LOST.set(error);
    }
}

/// Why output was lost, such as a full disk. A reader that left has lost nothing that it wanted.
pub fn lost() -> Option<&'static io::Error> {
    LOST.get()
}
