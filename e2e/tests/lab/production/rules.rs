use e2e::{
    Result,
    cluster::{Cluster, example},
    kubernetes::Namespace,
    shell::run,
};
use serde_json::json;

#[tokio::test]
async fn broken_rules_are_not_serving_and_a_spill_folder_is_writable() -> Result<()> {
    let namespace = Namespace::new("rules").await?;
    let rules = json!({"rules.json": r#"{"catalogs": [{"allow": "everything"}]}"#});
    namespace
        .apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "rules"}, "data": rules}))
        .await?;
    let spec = json!({
        "workers": {"replicas": 1}, "retry": {"policy": "None"}, "exchange": null,
        "properties": {"spill-enabled": true, "spiller-spill-path": "/var/spill"},
        "trino": {"catalogs": null, "accessControl": [{"rulesConfigMap": {"name": "rules", "key": "rules.json"}}]},
    });
    let cluster = Cluster::apply(&namespace, &example("minio", spec)?).await?;
    assert_eq!(cluster.condition(300, "Available", "RulesBroken").await?["status"], "False");
    assert!(cluster.trino().query("SELECT 1").await.is_err());
    assert!(run(&format!("querycluster status -n {}", namespace.name)).await.is_err());
    // Trino does not start with a spill folder that it cannot write in.
    namespace.kubectl("rollout status deployment/analytics-worker --timeout 2m").await?;
    namespace.kubectl("exec deployment/analytics-worker -- touch /var/spill/probe").await.map(drop)
}
