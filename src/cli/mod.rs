//! Arguments and output.

mod operator;
mod output;
mod provision;
mod render;
mod spool;
mod sweep;

use std::{io::IsTerminal, process::ExitCode};

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

/// A Kubernetes operator for fault-tolerant query clusters.
#[derive(Parser)]
#[command(name = "querycluster", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the reconcilers, on the cluster that kubectl would use
    Operator(operator::Arguments),
    /// Check manifests offline, and print the objects that they would become
    Render(render::Arguments),
    /// Create spool storage, and prove that it works
    Provision(provision::Arguments),
    /// Report, or delete, the spool files of dead queries
    #[command(after_help = sweep::HELP)]
    Sweep(Box<sweep::Arguments>),
    /// Print the CustomResourceDefinition
    Crd,
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    // On a terminal, a sweep has its progress bar and its table.
    let level = if std::io::stderr().is_terminal() && matches!(command, Command::Sweep(_)) { "warn" } else { "info" };
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(format!("error,querycluster={level}")));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
    run(command).unwrap_or_else(|error| {
        // A reader such as `head` has had enough.
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // The work is waiting on servers, so one thread does, and keeps memory small.
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match command {
        Command::Operator(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Render(arguments) => arguments.run()?,
        Command::Provision(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Sweep(arguments) => return runtime()?.block_on(arguments.run()),
        Command::Crd => output::print(&output::yaml(crate::api::crd::definition())?)?,
    }
    Ok(ExitCode::SUCCESS)
}
