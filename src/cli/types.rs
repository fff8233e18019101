//! `stepwell types`.

use stepwell_runner::Rejection;

use super::args::ProjectArgs;
use super::exit::Exit;
use super::{diagnostic, print};
use stepwell::tools::{Catalogue, GLOBALS, McpTools, declare};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let runner = args.project.runner()?;
    let servers = McpTools::new(runner.project());
    let catalogue = Catalogue::of(&runner, &servers).await;
    servers.close().await;
    let Catalogue { tools, faults } = catalogue?;
    print::raw(format!("{GLOBALS}{}", declare(&tools)).as_bytes());
    faults.iter().for_each(diagnostic::print);
    Ok(Exit::passed_if(faults.is_empty()))
}
