//! One real cluster, as Helm, Argo CD, Prometheus and a person at a terminal see it.

use e2e::{
    Context, Result,
    cluster::{Cluster, example},
    eventually, holds,
    kubernetes::{Namespace, OPERATOR, merge, text},
    repository, setting,
    shell::{check, command, run},
    spool::{ACCESS_KEY, MARKER, SECRET_KEY, dead_query, spool_key},
};
use serde_json::{Value, json};

use super::checker;

const WAIT: &str = "--wait --timeout 10m";

fn lua(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            format!(
                "{{{}}}",
                fields.iter().map(|(name, field)| format!("[ [==[{name}]==] ]={},", lua(field))).collect::<String>()
            )
        }
        Value::Array(items) => format!("{{{}}}", items.iter().map(|item| lua(item) + ",").collect::<String>()),
        Value::String(text) => format!("[==[{text}]==]"),
        Value::Null => "nil".into(),
        other => other.to_string(),
    }
}

/// What Argo CD would show. Its scripts run with no standard library.
async fn health(namespace: &Namespace) -> Result<String> {
    let cluster = namespace.get("queryclusters/analytics").await?;
    let script = repository("examples/gitops/argocd/health.lua");
    let program = format!("io.write(setfenv(assert(loadfile([[{script}]])), {{obj = {}}})().status)", lua(&cluster));
    check(&mut command(&format!("{} -", checker("lua").await?)), &program).await
}

async fn helm(namespace: &Namespace, spec: &Value, flags: &str) -> Result<String> {
    let chart = repository("examples/gitops/chart");
    let upgrade = format!("helm upgrade --install analytics {chart} -n {} -f - {flags}", namespace.name);
    check(&mut command(&upgrade), &json!({"spec": spec}).to_string()).await
}

async fn plugin(namespace: &Namespace, arguments: &str) -> Result<String> {
    let path = format!("{}:{}", setting("QUERYCLUSTER").trim_end_matches("/querycluster"), setting("PATH"));
    check(command(&format!("kubectl querycluster {arguments} -n {}", namespace.name)).env("PATH", path), "").await
}

async fn every_metric_that_the_chart_names_exists(namespace: &Namespace) -> Result<()> {
    let pods = Namespace::open(OPERATOR).await?.list("pods").await?;
    let address = text(&pods.first().context("there is no operator")?["status"]["podIP"]);
    let metrics = reqwest::get(format!("http://{address}:8080/metrics")).await?.text().await?;
    for file in ["alerts.yaml", "dashboard.json"] {
        let content = std::fs::read_to_string(repository(&format!("charts/querycluster-operator/files/{file}")))?;
        let names: Vec<_> = content
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| word.starts_with("querycluster_"))
            .collect();
        let has = |name: &&str| metrics.lines().any(|line| line.split([' ', '{']).next() == Some(name));
        assert!(names.len() > 5 && names.iter().all(has), "{names:?}\n{metrics}");
    }
    let freed =
        format!("querycluster_spool_freed_bytes_total{{namespace=\"{}\",name=\"analytics\"}} 7\n", namespace.name);
    assert!(metrics.contains(&freed), "{metrics}");
    Ok(())
}

#[tokio::test]
async fn from_a_stalled_release_to_a_pruned_one() -> Result<()> {
    let namespace = Namespace::new("gitops").await?;
    let changes = json!({"workers": {"replicas": 1}, "cleaner": {"minAge": "0s"}, "trino": {"catalogs": null}, "exchange": {"s3": {"credentialsSecret": "late"}}});
    let spec = example("minio", changes)?["spec"].take();
    let mut stalled = spec.clone();
    merge(&mut stalled, &json!({"properties": {"node.environment": "mine"}}));
    let error = helm(&namespace, &stalled, WAIT).await.unwrap_err().to_string();
    assert!(error.contains("Failed") && !error.contains("deadline"), "{error}");
    assert_eq!(health(&namespace).await?, "Degraded");
    assert!(plugin(&namespace, "status").await.unwrap_err().to_string().contains("kubectl edit qc"));

    // On a busy API server, Helm's wait can begin by reading the old status.
    let cluster = Cluster::applied(&namespace, "analytics").await?;
    helm(&namespace, &spec, "").await?;
    cluster.condition(60, "Ready", "ReferenceMissing").await?;
    let arrives_late = async {
        e2e::pause(3.0).await;
        assert_eq!(health(&namespace).await?, "Progressing");
        namespace.secret("late", json!({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY})).await
    };
    tokio::try_join!(helm(&namespace, &spec, WAIT), arrives_late)?;
    cluster.trino().query("SHOW SESSION").await?;
    assert_eq!(health(&namespace).await?, "Healthy");
    let manifest = run(&format!("helm get manifest analytics -n {}", namespace.name)).await?;
    let diff = format!("kubectl -n {} diff --server-side --field-manager other -f -", namespace.name);
    assert_eq!(check(&mut command(&diff), &manifest).await?, "");

    let (spool, key) = (cluster.spool().await?, spool_key(&dead_query(1), 0, 0));
    spool.plant(&key).await?;
    assert!(plugin(&namespace, "clean --dry-run").await?.contains(&format!("{}  dead", dead_query(1))));
    spool.wait_for_keys(0, &[MARKER, &key]).await?;
    let report: Value = serde_json::from_str(&plugin(&namespace, "clean analytics -o json").await?)?;
    assert_eq!(report["files"]["deleted"], json!({"files": 1, "bytes": 7}));
    let screen = plugin(&namespace, "status").await?;
    println!("{screen}{}", namespace.kubectl("get qc").await?);
    assert!(screen.contains("Running: serving") && screen.contains("0 running") && screen.contains("deleted 1 file"));
    every_metric_that_the_chart_names_exists(&namespace).await?;
    let completer = setting("QUERYCLUSTER").replace("dist/querycluster", "dist/kubectl_complete-querycluster");
    assert_eq!(run(&format!("{completer} clean --dr")).await?, "--dry-run\n:4\n");

    // It lasts until its client reads on, and takes no CPU meanwhile.
    cluster.trino().half_read("SELECT * FROM TABLE(sequence(start => 1, stop => 1000000))").await?;
    let coordinator = cluster.coordinator().await?;
    plugin(&namespace, "restart").await?;
    let is_draining = async || {
        let pods = cluster.pods("coordinator").await?;
        holds(pods.iter().any(|pod| pod.terminating && pod.name == coordinator.name), pods)
    };
    eventually(240, "the old coordinator to wait for its query", is_draining).await?;
    plugin(&namespace, "restart --now").await?;
    namespace.wait_until_gone(60, &format!("pods/{}", coordinator.name)).await?;
    cluster.edit(json!({"reconcilePaused": true})).await?;
    eventually(30, "a pause", async || health(&namespace).await.and_then(|it| holds(it == "Suspended", it))).await?;

    run(&format!("helm uninstall analytics -n {} --wait --timeout 5m", namespace.name)).await?;
    helm(&namespace, &spec, WAIT).await?;
    let again = Cluster::applied(&namespace, "analytics").await?;
    assert!(again.uid != cluster.uid && spool.keys().await?.is_empty());
    again.trino().query("SHOW SESSION").await.map(drop)
}
