//! A SQL client that can stop half way through a query.

use std::time::{Duration, Instant};

use axum::response::IntoResponse;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::{
    Context, Result, bail, ensure, eventually,
    kubernetes::text,
    pause,
    proxy::{Call, Proxy},
};

pub const PASSWORD: &str = "password";
/// [`PASSWORD`] as Trino's password file holds it.
pub const PASSWORD_HASH: &str = "$2y$08$abcdefghijklmnopqrstuub/LlVfC1A62K0uqLz37ReP6nxxZrYNe";

#[derive(Clone)]
pub struct Trino {
    pub url: String,
    http: reqwest::Client,
    user: String,
    /// Logs in as if through a proxy that has ended TLS.
    pub has_password: bool,
    token: Option<String>,
    headers: Vec<(&'static str, String)>,
}

pub struct Query {
    /// The first that the client was given.
    pub id: String,
    pub last_id: String,
    pub rows: Vec<Value>,
    pub started_transaction: Option<String>,
    /// From submission to the last reply.
    pub took: Duration,
    started: Instant,
    next: Option<String>,
    trino: Trino,
}

/// One attempt at a task.
#[derive(Debug)]
pub struct Task {
    pub id: String,
    pub node: String,
    pub state: String,
}

impl Trino {
    pub fn at(url: &str) -> Self {
        let http = Self::client().build().expect("the settings are valid");
        Self { url: url.into(), http, user: "lab".into(), has_password: false, token: None, headers: Vec::new() }
    }

    /// A connection to a coordinator that has been killed must not be used again.
    fn client() -> reqwest::ClientBuilder {
        let builder = reqwest::Client::builder().pool_max_idle_per_host(0);
        builder.timeout(Duration::from_secs(90)).connect_timeout(Duration::from_secs(45))
    }

    /// `issued` are folders from [`crate::certificates::issue`].
    pub fn trust(&mut self, issued: &[&tempfile::TempDir]) -> Result<()> {
        let read = |folder: &&tempfile::TempDir| {
            Ok(reqwest::Certificate::from_pem(&std::fs::read(folder.path().join("ca.crt"))?)?)
        };
        self.http = Self::client().tls_certs_only(issued.iter().map(read).collect::<Result<Vec<_>>>()?).build()?;
        Ok(())
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn as_user(self, user: &str) -> Self {
        Self { user: user.into(), ..self }
    }

    async fn send(&self, mut request: reqwest::RequestBuilder) -> Result<Value> {
        const PROXIED: &str = "X-Forwarded-Proto";
        request = match &self.token {
            Some(token) => request.bearer_auth(token).header(PROXIED, "https"),
            None if !self.has_password => request.header("X-Trino-User", &self.user),
            None if self.url.starts_with("https:") => request.basic_auth(&self.user, Some(PASSWORD)),
            None => request.basic_auth(&self.user, Some(PASSWORD)).header(PROXIED, "https"),
        };
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = request.send().await?.error_for_status()?;
        let started = response.headers().get("X-Trino-Started-Transaction-Id").cloned();
        let mut reply: Value = response.json().await?;
        if let Some(id) = started {
            reply["startedTransaction"] = json!(id.to_str()?);
        }
        Ok(reply)
    }

    pub async fn submit(&self, sql: &str) -> Result<Query> {
        let started = Instant::now();
        let reply = self.send(self.http.post(format!("{}/v1/statement", self.url)).body(sql.to_owned())).await?;
        let (id, next) = (text(&reply["id"]), Some(text(&reply["nextUri"])));
        Ok(Query {
            last_id: id.clone(),
            id,
            started_transaction: None,
            next,
            rows: Vec::new(),
            took: Duration::ZERO,
            started,
            trino: self.clone(),
        })
    }

    pub async fn query(&self, sql: &str) -> Result<Query> {
        self.submit(sql).await?.finish().await
    }

    /// Returns the query's id at once, and reads its results in the background.
    pub async fn spawn(&self, sql: &str) -> Result<(String, JoinHandle<Result<Query>>)> {
        let query = self.submit(sql).await?;
        Ok((query.id.clone(), tokio::spawn(query.finish())))
    }

    /// Reads only the first rows. The query then lives on, and needs its spool for the rest.
    pub async fn half_read(&self, sql: &str) -> Result<Query> {
        let mut query = self.submit(sql).await?;
        while query.rows.is_empty() {
            ensure!(query.advance().await?, "the query has no rows");
        }
        Ok(query)
    }

    pub async fn info(&self, id: &str) -> Result<Value> {
        self.send(self.http.get(format!("{}/v1/query/{id}", self.url))).await
    }

    pub async fn cancel(&self, id: &str) -> Result<()> {
        self.http
            .delete(format!("{}/v1/query/{id}", self.url))
            .header("X-Trino-User", &self.user)
            .send()
            .await?
            .error_for_status()?;
        Ok(())
    }

    pub async fn tasks(&self, id: &str) -> Result<Vec<Task>> {
        // Releases differ in how they nest the stages.
        fn collect(value: &Value, tasks: &mut Vec<Task>) {
            match value {
                Value::Object(fields) if let Some(status) = fields.get("taskStatus") => {
                    tasks.push(Task {
                        id: text(&status["taskId"]),
                        node: text(&status["nodeId"]),
                        state: text(&status["state"]),
                    });
                }
                Value::Object(fields) => fields.values().for_each(|field| collect(field, tasks)),
                Value::Array(items) => items.iter().for_each(|item| collect(item, tasks)),
                _ => {}
            }
        }
        let mut tasks = Vec::new();
        collect(&self.info(id).await?, &mut tasks);
        Ok(tasks)
    }

    /// The tasks that are second or later attempts.
    pub async fn retries(&self, id: &str) -> Result<usize> {
        Ok(self.tasks(id).await?.iter().filter(|task| !task.id.ends_with(".0")).count())
    }

    /// Waits until a worker is running a task of the query, and names it.
    pub async fn busy_worker(&self, id: &str, but_for: &[String]) -> Result<String> {
        let busy = async || {
            let mut tasks = self.tasks(id).await?.into_iter();
            let task = tasks.find(|task| {
                task.state == "RUNNING" && task.node.contains("-worker-") && !but_for.contains(&task.node)
            });
            Ok(task.context("none is running")?.node)
        };
        eventually(180, "a task to run", busy).await
    }
}

impl Query {
    /// Tells whether there is more.
    async fn advance(&mut self) -> Result<bool> {
        let Some((_, path)) = self.next.as_ref().and_then(|next| next.split_once("/v1/")) else { return Ok(false) };
        let next = format!("{}/v1/{path}", self.trino.url);
        // As real clients do, try again for a while when the coordinator does not answer.
        let mut attempts = 0;
        let mut reply = loop {
            match self.trino.send(self.trino.http.get(&next)).await {
                Err(_) if attempts < 5 => attempts += 1,
                reply => break reply?,
            }
            pause(0.5).await;
        };
        if !reply["error"].is_null() {
            bail!("query {} failed with {}: {}", self.id, reply["error"]["errorName"], reply["error"]["message"]);
        }
        self.last_id = text(&reply["id"]);
        self.started_transaction =
            reply["startedTransaction"].as_str().map(String::from).or(self.started_transaction.take());
        self.rows.append(reply["data"].as_array_mut().unwrap_or(&mut Vec::new()));
        (self.next, self.took) = (reply["nextUri"].as_str().map(String::from), self.started.elapsed());
        Ok(self.next.is_some())
    }

    pub async fn finish(mut self) -> Result<Self> {
        while self.advance().await? {}
        Ok(self)
    }
}

/// The one query that [`fake_coordinator`] knows.
pub const LIVE_QUERY: &str = "20260101_000000_00001_alive";

/// Answers as a Trino that has just started. For work on stores, where a JVM would only take the CPU.
pub async fn fake_coordinator(environment: &str) -> Result<Proxy> {
    let info = json!({"environment": environment, "coordinator": true, "starting": false, "nodeVersion": {"version": "434"}, "uptime": "0.00s"});
    Proxy::start("", move |call: Call| {
        std::future::ready(match call.target.as_str() {
            "/v1/info" => info.to_string().into_response(),
            "/v1/query" => "[]".into_response(),
            query if query.contains(LIVE_QUERY) => {
                json!({"queryId": LIVE_QUERY, "state": "RUNNING"}).to_string().into_response()
            }
            _ => http::StatusCode::GONE.into_response(),
        })
    })
    .await
}
