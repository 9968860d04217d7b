use e2e::{
    Result,
    cluster::{Cluster, Pod, example},
    eventually,
    faults::Fault,
    holds,
    kubernetes::{Namespace, text},
    setting,
};
use serde_json::{Value, json};

/// Needs no tables, which the two releases cannot share.
const ROWS: &str = "SELECT orderkey, comment FROM tpch.tiny.lineitem";

async fn start(spec: Value) -> Result<Cluster> {
    let namespace = Namespace::new("rollout").await?;
    namespace.secret("settings", json!({"SETTING": "old"})).await?;
    let template =
        json!({"spec": {"containers": [{"name": "trino", "envFrom": [{"secretRef": {"name": "settings"}}]}]}});
    let catalogs = json!([{"name": "tpch", "properties": {"connector.name": "tpch"}}]);
    let mut manifest = example(
        "minio",
        json!({"workers": {"replicas": 1}, "podTemplate": template, "trino": {"catalogs": catalogs}}),
    )?;
    e2e::kubernetes::merge(&mut manifest["spec"], &spec);
    let cluster = Cluster::apply(&namespace, &manifest).await?;
    cluster.ready().await.map(|()| cluster)
}

#[tokio::test]
async fn a_restart_of_the_coordinator_waits_for_queries() -> Result<()> {
    let cluster = start(json!({})).await?;
    let (namespace, coordinator) = (&cluster.namespace, cluster.coordinator().await?);
    let query = cluster.trino().half_read(ROWS).await?;
    let config = async || namespace.get("deployments/analytics-worker").await.map(|it| it["spec"]["template"].clone());
    let old_config = config().await?;

    // Trino would not start with this, so only a worker with the old config can become ready.
    cluster.edit(json!({"properties": {"no-such-property": 1}})).await?;
    let message = text(&cluster.condition(30, "Reconciling", "RolloutHeld").await?["message"]);
    assert!(
        message.contains("1 query") && message.contains(&text(&cluster.status().await?["rollout"]["until"])),
        "{message}"
    );
    let worker = cluster.pods("worker").await?.remove(0);
    cluster.inflict(Fault::Deleted, &worker).await?;
    let is_back = |pods: Vec<Pod>| holds(pods.iter().any(|pod| pod.ready && pod.name != worker.name), &pods);
    eventually(240, "a new worker", async || is_back(cluster.pods("worker").await?)).await?;
    assert_eq!(config().await?, old_config);
    cluster.edit(json!({"properties": null})).await?;
    cluster.ready().await?;

    namespace.secret("settings", json!({"SETTING": "new"})).await?;
    cluster.condition(30, "Reconciling", "RolloutHeld").await?;
    assert_eq!(cluster.coordinator().await?.container, coordinator.container);
    assert_eq!(query.finish().await?.rows.len(), 60_175);
    cluster.replaced(&coordinator).await?;
    cluster.ready().await?;

    // Told to go, a bad change takes the coordinator down. Reverting it waits for nothing.
    let _doomed = cluster.trino().half_read(ROWS).await?;
    cluster.edit(json!({"coordinator": {"properties": {"no-such-property": 1}}})).await?;
    cluster.condition(30, "Reconciling", "RolloutHeld").await?;
    cluster.annotate("roll-now", "1").await?;
    cluster.condition(180, "Stalled", "ConfigRefused").await?;
    cluster.edit(json!({"coordinator": {"properties": null}})).await?;
    cluster.ready().await
}

/// From 434 to `TRINO`.
#[tokio::test]
async fn an_upgrade_goes_ahead_when_max_wait_is_over() -> Result<()> {
    let cluster = start(json!({"version": 434, "rollout": {"maxWait": "10s"}})).await?;
    let (coordinator, version) = (cluster.coordinator().await?, setting("TRINO"));
    let query = cluster.trino().half_read(ROWS).await?;
    cluster.edit(json!({"version": version})).await?;
    cluster.condition(30, "Reconciling", "RolloutHeld").await?;
    cluster.replaced(&coordinator).await?;
    assert!(query.finish().await.is_err());
    cluster.ready().await?;
    let versions = cluster
        .trino()
        .query("SELECT DISTINCT substr(node_version, 1, 3) FROM system.runtime.nodes WHERE state = 'active'")
        .await?;
    assert_eq!(versions.rows, [json!([version])]);
    Ok(())
}
