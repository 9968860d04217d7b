use e2e::{
    Result,
    cluster::{Cluster, Pod, example},
    eventually,
    faults::Fault,
    holds,
    kubernetes::{Namespace, text},
    setting,
    traffic::Traffic,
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

async fn serving(cluster: &Cluster) -> Result<Vec<String>> {
    let pods = [cluster.pods("coordinator").await?, cluster.pods("worker").await?].concat();
    Ok(pods.into_iter().map(|pod| pod.container).collect())
}

#[tokio::test]
async fn a_bad_change_fails_no_query_and_its_revert_restarts_nothing() -> Result<()> {
    let cluster = start(json!({"rollout": {"maxWait": "5s"}})).await?;
    let (good, before) = (cluster.get().await?["spec"].take(), serving(&cluster).await?);
    let keys = json!({"AWS_ACCESS_KEY_ID": "wrong-access-key", "AWS_SECRET_ACCESS_KEY": "wrong-secret-key"});
    cluster.namespace.secret("wrong", keys).await?;
    let catalog = json!({"name": "lake", "properties": {"connector.name": "hive", "hive.metastore.uri": "thrift://localhost:1", "hive.max-split-siz": "1MB"}});
    let plugin = json!({"name": "absent", "image": format!("trinodb/trino:{}", setting("TRINO")), "path": "/absent"});
    let traffic = Traffic::start(cluster.trino());
    for (change, reason, says) in [
        (json!({"image": "lab.test/no-such-image:1"}), "PodFailing", "no-such-image"),
        (json!({"trino": {"catalogs": [catalog]}}), "ConfigRefused", "max-split-siz"),
        (json!({"workers": {"jvmOptions": ["-XX:+NoSuchFlag"]}}), "PodFailing", "NoSuchFlag"),
        (json!({"trino": {"plugins": [plugin]}}), "PodFailing", "plugin-absent"),
        (
            json!({"exchange": {"s3": {"bucket": "no-such-bucket", "create": false}}}),
            "ProvisioningFailed",
            "no-such-bucket",
        ),
        (json!({"exchange": {"s3": {"credentialsSecret": "wrong"}}}), "ProvisioningFailed", "credentials"),
    ] {
        cluster.edit(change).await?;
        let message = text(&cluster.condition(240, "Ready", reason).await?["message"]);
        println!("{reason}: {message}");
        assert!(message.contains(says), "{message}");
        // Past maxWait, and told to go, it is still not forced in.
        cluster.annotate("roll-now", says).await?;
        e2e::pause(6.0).await;
        assert_eq!(cluster.condition(0, "Available", "Running").await?["status"], "True");
        let revert = json!([{"op": "replace", "path": "/spec", "value": good}]);
        cluster.namespace.kubectl_with("patch qc/analytics --type json --patch-file /dev/stdin", &revert).await?;
        cluster.condition(120, "Ready", "Running").await?;
        assert_eq!(serving(&cluster).await?, before);
    }
    traffic.expect_no_failure().await
}

#[tokio::test]
async fn with_no_gateway_a_restart_of_the_coordinator_waits_for_queries() -> Result<()> {
    let cluster = start(json!({"gateway": {"enabled": false}})).await?;
    let coordinator = cluster.coordinator().await?;
    let query = cluster.trino().half_read(ROWS).await?;

    cluster.namespace.secret("settings", json!({"SETTING": "new"})).await?;
    let message = text(&cluster.condition(240, "Reconciling", "RolloutHeld").await?["message"]);
    let until = text(&cluster.status().await?["rollout"]["until"]);
    assert!(message.contains("1 query") && message.contains(&until), "{message}");
    let worker = cluster.pods("worker").await?.remove(0);
    cluster.inflict(Fault::Deleted, &worker).await?;
    let is_back = |pods: Vec<Pod>| holds(pods.iter().any(|pod| pod.ready && pod.name != worker.name), &pods);
    eventually(240, "a new worker", async || is_back(cluster.pods("worker").await?)).await?;
    assert_eq!(cluster.coordinator().await?.container, coordinator.container);
    assert_eq!(query.finish().await?.rows.len(), 60_175);
    cluster.replaced(&coordinator).await?;
    cluster.ready().await
}

/// From 434 to `TRINO`.
#[tokio::test]
async fn an_upgrade_goes_ahead_when_max_wait_is_over() -> Result<()> {
    let cluster = start(json!({"version": 434, "rollout": {"maxWait": "40s"}})).await?;
    let (coordinator, version) = (cluster.coordinator().await?, setting("TRINO"));
    let query = cluster.trino().half_read(ROWS).await?;
    cluster.edit(json!({"version": version})).await?;
    let traffic = Traffic::start(cluster.trino());
    cluster.replaced(&coordinator).await?;
    traffic.expect_no_failure().await?;
    assert!(query.finish().await.is_err());
    cluster.ready().await?;
    let versions = cluster
        .trino()
        .query("SELECT DISTINCT substr(node_version, 1, 3) FROM system.runtime.nodes WHERE state = 'active'")
        .await?;
    assert_eq!(versions.rows, [json!([version])]);
    Ok(())
}
