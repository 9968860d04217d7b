//! Trino's own client libraries, each in a program of e2e/clients.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout},
};

use crate::{
    Context, Result,
    shell::{command, run},
};

pub const LIBRARIES: [&str; 5] = ["python", "go", "javascript", "jdbc-434", "jdbc-484"];

pub async fn program(name: &str) -> Result<String> {
    Ok(format!("{}/{name}", run("lab clients").await?.trim()))
}

pub struct Client {
    pub library: &'static str,
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Client {
    pub async fn start(library: &'static str, url: &str) -> Result<Self> {
        Self::trusting(library, url, std::path::Path::new("")).await
    }

    pub async fn trusting(library: &'static str, url: &str, authority: &std::path::Path) -> Result<Self> {
        let mut program = command(&format!("{} {url}", program(library).await?));
        // Python's client would prefer these to the file that it is given.
        program.env("AUTHORITY", authority).env_remove("REQUESTS_CA_BUNDLE").env_remove("CURL_CA_BUNDLE");
        let mut process = program.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("it is piped")?).lines();
        Ok(Self { library, process, answers })
    }

    /// The first value of the result, or the client's error. A `?` is a parameter, whose value is 7.
    pub async fn run(&mut self, sql: &str) -> Result<String> {
        self.process.stdin.as_mut().context("it is piped")?.write_all(format!("{sql}\n").as_bytes()).await?;
        let answer = self.answers.next_line().await?.with_context(|| format!("{} has ended", self.library))?;
        answer.strip_prefix("ok ").map(String::from).with_context(|| format!("{}: {answer}", self.library))
    }
}
