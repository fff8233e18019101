//! `stepwell mcp`: the recorder and the replayer as tools for an agent, over stdin and stdout.

mod call;
mod code_mode;
mod phases;
mod progress;
mod recording;
mod repeats;
mod running;
mod server;
mod tool;
mod tool_servers;

pub use server::{Mode, serve};

use tool::Tool;

/// The tools for flows, in the order in which they are listed.
fn flow_tools() -> Vec<Tool> {
    [recording::tools(), running::tools(), phases::tools()].into_iter().flatten().collect()
}
