mod auto;
mod classifier;
mod crash;
mod planned;
mod soak;

use e2e::{Result, cluster::Cluster, trino::Trino};
use serde_json::{Value, json};

async fn start(stem: &str, mut spec: Value) -> Result<Cluster> {
    spec["workers"]["replicas"] = json!(1);
    spec["retry"]["policy"] = json!("Auto");
    // A half-read query waits through rollouts.
    spec["properties"]["query.client.timeout"] = json!("30m");
    Cluster::start(stem, spec).await
}

/// An empty table of this cluster's own, with one column of numbers.
async fn table(cluster: &Cluster) -> Result<String> {
    let name = format!("hive.lab.{}", cluster.namespace.name.replace('-', "_"));
    cluster.trino().query(&format!("CREATE TABLE {name} (n bigint)")).await.map(|_| name)
}

async fn value(trino: &Trino, sql: &str) -> Result<Value> {
    Ok(trino.query(sql).await?.rows[0][0].clone())
}
