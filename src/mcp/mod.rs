//! `stepwell mcp`: the recorder and the replayer as tools for an agent, over stdin and stdout.

mod call;
mod phases;
mod progress;
mod recording;
mod repeats;
mod running;
mod server;
mod tool;
mod tool_servers;

pub use server::serve;

use tool::Tool;

/// Every tool, in the order in which they are listed.
fn tools() -> Vec<Tool> {
    [recording::tools(), running::tools(), phases::tools()].into_iter().flatten().collect()
}
