//! Arguments and output.

mod connection;
mod gateway;
mod import;
mod input;
mod operator;
mod output;
mod plugin;
mod provision;
mod render;
mod signals;
mod spool;
mod sweep;

use std::{ffi::OsString, io::IsTerminal, path::Path, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use tracing_subscriber::EnvFilter;

use crate::api::{crd, published};

/// A Kubernetes operator for fault-tolerant query clusters. Also runs as `kubectl querycluster`.
#[derive(Parser)]
#[command(name = "querycluster", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show a cluster's health, workers, queries, storage and sweeps
    Status(plugin::status::Arguments),
    /// Start a sweep of a cluster's spool, and print its report
    Clean(plugin::clean::Arguments),
    /// Restart a cluster's pods, once its queries have finished
    Restart(plugin::restart::Arguments),
    /// Check manifests offline, and print the objects that they would become
    Render(render::Arguments),
    /// Turn the values of Trino's official Helm chart into a QueryCluster
    Import(import::Arguments),
    /// Report, or delete, the spool files of dead queries, with no Kubernetes
    #[command(after_help = sweep::HELP)]
    Sweep(Box<sweep::Arguments>),
    /// Create spool storage, and prove that it works
    Provision(provision::Arguments),
    /// Run the reconcilers, on the cluster that kubectl would use
    Operator(operator::Arguments),
    /// Carry Trino's clients across the loss of a coordinator. The operator runs this for each cluster
    Gateway(gateway::Arguments),
    /// Print the CustomResourceDefinition
    Crd {
        /// The form to print it in
        #[arg(short, long, value_enum, default_value = "yaml")]
        output: CrdFormat,
    },
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
enum CrdFormat {
    Yaml,
    JsonSchema,
    Markdown,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let is_completer = words.first().is_some_and(|name| Path::new(name).ends_with("kubectl_complete-querycluster"));
    let result = if is_completer { complete_for_kubectl(words) } else { run(Cli::parse().command) };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    start_log(&command);
    // The work is waiting on servers, so one thread does, and keeps memory small.
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match command {
        Command::Status(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Clean(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Restart(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Render(arguments) => arguments.run()?,
        Command::Import(arguments) => arguments.run()?,
        Command::Sweep(arguments) => return runtime()?.block_on(arguments.run()),
        Command::Provision(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Operator(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Gateway(arguments) => runtime()?.block_on(arguments.run())?,
        Command::Crd { output: CrdFormat::Yaml } => output::documents(std::slice::from_ref(crd::definition()))?,
        Command::Crd { output: CrdFormat::JsonSchema } => output::json(&published::json_schema())?,
        Command::Crd { output: CrdFormat::Markdown } => output::print(&published::reference())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "querycluster", &mut script);
            output::print(&String::from_utf8(script)?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn start_log(command: &Command) {
    let is_terminal = std::io::stderr().is_terminal();
    // On a terminal, a sweep has its progress bar and its table.
    let level = if is_terminal && matches!(command, Command::Sweep(_)) { "warn" } else { "info" };
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(format!("error,querycluster={level}")));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    match command {
        Command::Operator(operator::Arguments { log_format: LogFormat::Json, .. }) => {
            log.json().flatten_event(true).init()
        }
        _ => log.with_ansi(is_terminal).init(),
    }
}

/// kubectl passes the words so far, and reads one candidate a line, then a directive.
fn complete_for_kubectl(words: Vec<OsString>) -> anyhow::Result<ExitCode> {
    const NO_FILES: &str = ":4\n";
    let last = words.len() - 1;
    let candidates = clap_complete::engine::complete(&mut Cli::command(), words, last, None).unwrap_or_default();
    let lines: String = candidates.iter().map(|candidate| format!("{}\n", candidate.get_value().display())).collect();
    output::print(&(lines + NO_FILES))?;
    Ok(ExitCode::SUCCESS)
}
