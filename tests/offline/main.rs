//! Tests that need no cluster and no root. They talk only to loopback.

mod drain;
mod druid;
mod gateway;
mod import;
mod model;
mod parsers;
mod render;
mod sweep_command;
mod sweep_proof;

use std::{
    io::Write,
    process::{Command, Output, Stdio},
};

fn querycluster(arguments: &[&str], input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_querycluster"));
    command.args(arguments).env("AWS_EC2_METADATA_DISABLED", "true");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

/// Serves until the test's runtime ends.
async fn serve(routes: axum::Router) -> url::Url {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url.parse().unwrap()
}
