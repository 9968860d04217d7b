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
    let set_rules = async |allow: &str| {
        let rules = json!({"rules.json": json!({"catalogs": [{"allow": allow}]}).to_string()});
        namespace
            .apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "rules"}, "data": rules}))
            .await
    };
    set_rules("all").await?;
    let spec = json!({
        "workers": {"autoscaling": {"minReplicas": 1, "maxReplicas": 1}}, "retry": {"policy": "None"}, "exchange": null,
        "properties": {"spill-enabled": true, "spiller-spill-path": "/var/spill"},
        "trino": {"catalogs": null, "accessControl": [{"rulesConfigMap": {"name": "rules", "key": "rules.json"}}]},
    });
    let cluster = Cluster::apply(&namespace, &example("minio", spec)?).await?;
    cluster.condition(300, "Ready", "Running").await?;
    set_rules("everything").await?;
    // The kubelet would otherwise take a minute to bring the file up to date.
    namespace.kubectl("annotate pods --all nudge=1").await?;
    assert_eq!(cluster.condition(300, "Available", "RulesBroken").await?["status"], "False");
    assert!(cluster.trino().query("SELECT 1").await.is_err());
    assert!(run(&format!("querycluster status -n {}", namespace.name)).await.is_err());
    // Trino does not start with a spill folder that it cannot write in.
    namespace.kubectl("rollout status deployment/analytics-worker --timeout 2m").await?;
    namespace.kubectl("exec deployment/analytics-worker -- touch /var/spill/probe").await.map(drop)
}
