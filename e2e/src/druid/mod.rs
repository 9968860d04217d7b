//! A Druid cluster in the lab, and a client that passes no context.

pub mod rows;
pub mod story;

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    Context, Result, bail,
    cluster::{Cluster, Pod, read_example},
    ensure, eventually, holds,
    kubernetes::{Namespace, merge, text},
    spool::MINIO,
};

/// The newest release whose multi-stage engine is on Maven Central.
pub const VERSION: &str = "27.0.0";

/// The example, pointed at the lab, with `spec` merged over it.
pub fn example(namespace: &Namespace, spec: Value) -> Result<Value> {
    let store = |bucket: &str| json!({"s3": {"bucket": bucket, "endpoint": MINIO, "region": null, "credentialsSecret": "minio-keys"}});
    // Without the second compiler and the verifier, a JVM starts in seconds on two cores.
    let quick = ["-XX:TieredStopAtLevel=1", "-Xverify:none", "-XX:+UseSerialGC"];
    let role = |memory: &str| json!({"resources": {"limits": {"memory": memory}}, "jvmOptions": quick});
    let lab = json!({
        "version": VERSION,
        "exchange": store("spool"),
        "coordinator": role("1Gi"),
        "workers": role("2560Mi"),
        "druid": {
            "deepStorage": store(&namespace.name),
            "controller": role("2560Mi"), "broker": role("1Gi"), "historical": role("1Gi"), "router": role("1Gi"),
        },
    });
    let mut manifest = read_example("druid")?;
    merge(&mut manifest["spec"], &lab);
    merge(&mut manifest["spec"], &spec);
    Ok(manifest)
}

pub struct Druid {
    pub cluster: Cluster,
    pub url: String,
    http: reqwest::Client,
}

impl Druid {
    pub async fn start(namespace: &Namespace, spec: Value) -> Result<Self> {
        let cluster = Cluster::apply(namespace, &example(namespace, spec)?).await?;
        let url = format!("http://{}.{}.svc.cluster.local:8888", cluster.name, namespace.name);
        let http = reqwest::Client::builder().timeout(Duration::from_secs(60)).pool_max_idle_per_host(0).build()?;
        let druid = Self { cluster, url, http };
        druid.ready().await?;
        Ok(druid)
    }

    pub async fn ready(&self) -> Result<()> {
        self.cluster.condition(600, "Ready", "Running").await.map(drop)
    }

    /// A GET, or with a body a POST.
    async fn call(&self, path: &str, body: Option<Value>) -> Result<Value> {
        Ok(serde_json::from_str(&self.text(path, body).await?)?)
    }

    async fn text(&self, path: &str, body: Option<Value>) -> Result<String> {
        let url = format!("{}/druid/{path}", self.url);
        let reply = body.map_or(self.http.get(&url), |body| self.http.post(&url).json(&body)).send().await?;
        let (status, body) = (reply.status(), reply.text().await?);
        ensure!(status.is_success(), "{path}: {status}: {body}");
        Ok(body)
    }

    /// Starts an INSERT, and returns the id of its controller.
    pub async fn ingest(&self, sql: &str) -> Result<String> {
        Ok(text(&self.call("v2/sql/task", Some(json!({"query": sql}))).await?["taskId"]))
    }

    /// Starts a query from deep storage.
    pub async fn select(&self, sql: &str) -> Result<String> {
        let statement = json!({"query": sql, "context": {"executionMode": "ASYNC"}});
        Ok(text(&self.call("v2/sql/statements", Some(statement)).await?["queryId"]))
    }

    /// Waits for the task to end, and fails unless it succeeded.
    pub async fn finish(&self, task: &str) -> Result<()> {
        let ended = async || {
            let status = self.call(&format!("indexer/v1/task/{task}/status"), None).await?["status"].take();
            holds(status["statusCode"] != "RUNNING", &status).map(|()| status)
        };
        match eventually(400, &format!("{task} to end"), ended).await? {
            status if status["statusCode"] == "SUCCESS" => Ok(()),
            status => bail!("{task} failed: {}", status["errorMsg"]),
        }
    }

    /// How many rows each page of a finished query has.
    pub async fn pages(&self, query: &str) -> Result<Vec<usize>> {
        let (status, mut sizes) = (self.call(&format!("v2/sql/statements/{query}"), None).await?, Vec::new());
        for page in status["result"]["pages"].as_array().with_context(|| format!("no pages in {status}"))? {
            let rows = self.text(&format!("v2/sql/statements/{query}/results?page={}", page["id"]), None).await?;
            sizes.push(rows.lines().filter(|row| !row.is_empty()).count());
        }
        Ok(sizes)
    }

    /// Waits until a Historical serves this many rows of the table.
    pub async fn expect_rows(&self, table: &str, rows: usize) -> Result<()> {
        let sql = json!({"query": format!("SELECT COUNT(*) n, COUNT(*) FILTER (WHERE id = 7) seven FROM {table}")});
        let counted = async || {
            self.call("v2/sql", Some(sql.clone()))
                .await
                .and_then(|it| holds(it == json!([{"n": rows, "seven": 1}]), it))
        };
        eventually(180, &format!("{rows} rows in {table}"), counted).await
    }

    /// The worker tasks of a query that are second or later attempts.
    pub async fn retries(&self, controller: &str) -> Result<usize> {
        let tasks = self.call("indexer/v1/tasks?type=query_worker", None).await?;
        let ids = tasks.as_array().into_iter().flatten().map(|task| text(&task["id"]));
        Ok(ids.filter(|id| id.starts_with(controller) && !id.ends_with("_0")).count())
    }

    pub async fn worker_at(&self, address: &str) -> Result<Pod> {
        let workers = self.cluster.pods("worker").await?;
        workers.into_iter().find(|pod| pod.address == address).context("a worker task ran on a pod that is no worker")
    }
}
