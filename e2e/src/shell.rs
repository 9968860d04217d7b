//! Running the programs that a user would.

use std::process::{Output, Stdio};

use tokio::{io::AsyncWriteExt, process::Command};

use crate::{Context, Result, ensure, repository, setting};

/// `line` is split at spaces. Add what holds spaces with `arg`.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = match words.next().unwrap_or_default() {
        "querycluster" => Command::new(setting("QUERYCLUSTER")),
        "lab" => Command::new(repository("e2e/lab/lab")),
        program => Command::new(program),
    };
    command.args(words).kill_on_drop(true);
    command
}

pub async fn output(command: &mut Command, input: &str) -> Result<Output> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot start {:?}", command.as_std().get_program()))?;
    let mut stdin = child.stdin.take().context("stdin is piped")?;
    // A program that ends without reading its input says why in its output.
    let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
    Ok(tokio::join!(feed, child.wait_with_output()).1?)
}

/// Returns standard output, or fails with all that the program wrote.
pub async fn check(command: &mut Command, input: &str) -> Result<String> {
    let output = output(command, input).await?;
    let words: Vec<_> = command.as_std().get_args().collect();
    let said = [&*output.stderr, &output.stdout].concat();
    ensure!(output.status.success(), "{words:?}: {}: {}", output.status, String::from_utf8_lossy(&said));
    Ok(String::from_utf8(output.stdout)?)
}

pub async fn run(line: &str) -> Result<String> {
    check(&mut command(line), "").await
}
