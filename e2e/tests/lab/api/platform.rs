use e2e::{
    Result,
    cluster::{Cluster, without_engine},
    eventually, holds,
    kubernetes::Namespace,
    spool::{dead_query, spool_key},
};
use serde_json::json;

#[tokio::test]
async fn its_own_account_lasts_through_the_last_sweep_of_a_foreground_deletion() -> Result<()> {
    let namespace = Namespace::new("account").await?;
    let spec = json!({
        "serviceAccount": {"annotations": {"example.com/role": "trino"}},
        "allowAnonymous": true,
        "imagePullSecrets": [{"name": "minio-keys"}],
        "service": {"type": "LoadBalancer", "annotations": {"internal": true}, "loadBalancerSourceRanges": ["10.0.0.0/8"]},
        "ingress": {"host": "trino.example.com", "className": "nginx", "tlsSecret": "tls"},
        "networkPolicy": {"monitors": [{"namespaceSelector": {}}]},
    });
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, spec)?).await?;
    cluster.condition(60, "StorageReady", "Provisioned").await?;
    let (service, pod) = (
        namespace.get("services/analytics").await?,
        namespace.list("pods?labelSelector=querycluster.dev/pool").await?.remove(0),
    );
    assert_eq!([&service["spec"]["type"], &service["metadata"]["annotations"]["internal"]], ["LoadBalancer", "true"]);
    assert_eq!(
        [&pod["spec"]["serviceAccountName"], &pod["spec"]["imagePullSecrets"][0]["name"]],
        ["analytics", "minio-keys"]
    );
    assert_eq!(namespace.get("ingresses/analytics").await?["spec"]["tls"][0]["secretName"], "tls");
    assert_eq!(namespace.list("networkpolicies").await?.len(), 3);

    cluster.edit(json!({"service": null, "ingress": null})).await?;
    namespace.wait_until_gone(30, "ingresses/analytics").await?;
    assert_eq!(namespace.get("services/analytics").await?["spec"]["type"], "ClusterIP");
    let spool = cluster.spool().await?;
    spool.plant(&spool_key(&dead_query(1), 0, 0)).await?;
    cluster.delete("--cascade=foreground").await?;
    spool.wait_for_keys(0, &[]).await?;
    namespace.wait_until_gone(10, "serviceaccounts/analytics").await
}

#[tokio::test]
async fn jobs_run_under_a_quota_and_beside_a_sidecar_that_never_ends() -> Result<()> {
    let namespace = Namespace::new("mesh").await?;
    namespace
        .kubectl("create quota limits --hard limits.cpu=8,limits.memory=8Gi,requests.cpu=8,requests.memory=8Gi")
        .await?;
    let sidecar = r#"Object.spec.containers{name: "mesh", image: "lab.test/pause:1",
        resources: Object.spec.containers.resources{limits: {"cpu": "10m", "memory": "32Mi"}},
        securityContext: Object.spec.containers.securityContext{allowPrivilegeEscalation: false,
            capabilities: Object.spec.containers.securityContext.capabilities{drop: ["ALL"]}}}"#;
    namespace
        .mutate("pods", &format!(r#"[JSONPatch{{op: "add", path: "/spec/containers/0", value: {sidecar}}}]"#))
        .await?;
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, json!({"stopped": true}))?).await?;
    cluster.condition(90, "StorageReady", "Provisioned").await?;
    let spool = cluster.spool().await?;
    for query in [1, 2] {
        spool.plant(&spool_key(&dead_query(query), 0, 0)).await?;
        assert_eq!(cluster.sweep().await?["files"]["deleted"]["files"], 1);
    }
    let has_sidecar = async || {
        let pods = namespace.list("pods?fieldSelector=status.phase=Running").await?;
        holds(pods.iter().any(|pod| pod["spec"]["containers"][0]["name"] == "mesh"), pods.len())
    };
    eventually(10, "a sidecar that still runs", has_sidecar).await?;
    cluster.delete("").await
}

#[tokio::test]
async fn the_engine_cannot_change() -> Result<()> {
    let namespace = Namespace::new("engine").await?;
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, json!({"reconcilePaused": true}))?).await?;
    let druid = json!({"engine": "Druid", "trino": null, "druid": {"deepStorage": {"volume": {"size": "1Gi"}}}});
    assert!(cluster.edit(druid).await.unwrap_err().to_string().contains("engine cannot change"));
    cluster.edit(json!({"engine": "TRINO"})).await
}
