use e2e::{
    Result,
    bare::free_port,
    cluster::Cluster,
    eventually, holds,
    kubernetes::{Namespace, OPERATOR, text},
    repository,
};
use serde_json::{Value, json};
use tokio::process::Child;

use super::{program, spawn};

pub struct Prometheus {
    pub url: String,
    _process: Child,
    folder: tempfile::TempDir,
}

/// With the chart's alerts, and the operator among the targets.
async fn configure(folder: &tempfile::TempDir, mut jobs: Vec<Value>) -> Result<()> {
    let operator = text(&Namespace::open(OPERATOR).await?.list("pods").await?[0]["status"]["podIP"]);
    let targets = json!([{"targets": [format!("{operator}:8080")]}]);
    jobs.push(json!({"job_name": "operator", "honor_labels": true, "static_configs": targets}));
    let rules = [repository("charts/querycluster-operator/files/alerts.yaml")];
    let global = json!({"scrape_interval": "5s", "evaluation_interval": "5s"});
    let config = json!({"global": global, "rule_files": rules, "scrape_configs": jobs});
    Ok(std::fs::write(folder.path().join("prometheus.yml"), config.to_string())?)
}

impl Prometheus {
    pub async fn start() -> Result<Self> {
        let (folder, address) = (tempfile::tempdir()?, format!("127.0.0.1:{}", free_port()?));
        configure(&folder, Vec::new()).await?;
        let mut server = program(&format!("prometheus --web.enable-lifecycle --web.listen-address {address}")).await?;
        let prometheus =
            Self { url: format!("http://{address}"), _process: spawn(server.current_dir(&folder))?, folder };
        prometheus.finds(60, "querycluster_leader").await.map(|()| prometheus)
    }

    /// As the Prometheus Operator would by the ServiceMonitor, until every pod has answered.
    pub async fn scrape(&self, cluster: &Cluster, password: Option<&str>) -> Result<()> {
        let (mut jobs, mut count) = (Vec::new(), 1);
        for (role, port, password) in [("worker", 8080, None), ("gateway", 8081, None), ("coordinator", 8080, password)]
        {
            let (scheme, port) = if password.is_some() { ("https", 8443) } else { ("http", port) };
            let targets: Vec<_> =
                cluster.pods(role).await?.iter().map(|pod| format!("{}:{port}", pod.address)).collect();
            count += targets.len();
            jobs.push(json!({
                "job_name": role, "scheme": scheme, "basic_auth": {"username": "lab", "password": password.unwrap_or_default()},
                "tls_config": {"insecure_skip_verify": true},
                "static_configs": [{"targets": targets, "labels": {"namespace": cluster.namespace.name}}],
            }));
        }
        configure(&self.folder, jobs).await?;
        reqwest::Client::new().post(format!("{}/-/reload", self.url)).send().await?.error_for_status()?;
        self.finds(60, &format!("count(up == 1) == {count}")).await
    }

    pub async fn finds(&self, seconds: u64, expression: &str) -> Result<()> {
        let has_data = async || {
            let request = reqwest::Client::new().get(format!("{}/api/v1/query", self.url));
            let reply: Value = request.query(&[("query", expression)]).send().await?.json().await?;
            holds(reply["data"]["result"].as_array().is_some_and(|series| !series.is_empty()), &reply)
        };
        eventually(seconds, expression, has_data).await
    }

    /// Those that show only what is wrong lose that filter.
    pub async fn fills_every_panel(&self) -> Result<()> {
        let mut dashboard = std::fs::read_to_string(repository("charts/querycluster-operator/files/dashboard.json"))?;
        for (variable, value) in
            [("$namespace", ".*"), ("$name", ".*"), ("$__range", "5m"), ("$__rate_interval", "5m"), (" > 0\"", "\"")]
        {
            dashboard = dashboard.replace(variable, value);
        }
        let dashboard: Value = serde_json::from_str(&dashboard)?;
        let panels = dashboard["panels"].as_array().into_iter().flatten();
        let targets: Vec<_> = panels.flat_map(|panel| panel["targets"].as_array().into_iter().flatten()).collect();
        for target in &targets {
            self.finds(60, &text(&target["expr"])).await?;
        }
        holds(targets.len() > 10, targets)
    }
}
