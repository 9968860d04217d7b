use e2e::{
    Result,
    cluster::{Cluster, without_engine},
    ensure, eventually,
    kubernetes::{Namespace, OPERATOR, text},
    pause,
    shell::run,
    spool::SECRET_KEY,
};
use serde_json::{Value, json};

async fn settled(stem: &str, spec: Value) -> Result<Cluster> {
    let namespace = Namespace::new(stem).await?;
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, spec)?).await?;
    cluster.condition(60, "StorageReady", "Provisioned").await?;
    namespace.wait_until_gone(30, "jobs").await?;
    Ok(cluster)
}

async fn expect(namespace: &Namespace, path: &str, pointer: &str, expected: Value) -> Result<()> {
    let reached = async || {
        let found = namespace.get(path).await?.pointer(pointer).cloned().unwrap_or_default();
        ensure!(found == expected, "it is {found}");
        Ok(())
    };
    eventually(60, &format!("{path}{pointer} to be {expected}"), reached).await
}

/// The operator logs every write to a child.
async fn writes(namespace: &Namespace) -> Result<usize> {
    Ok(run(&format!("kubectl -n {OPERATOR} logs deployment/{OPERATOR}")).await?.matches(&namespace.name).count())
}

#[tokio::test]
async fn a_converged_pass_writes_nothing() -> Result<()> {
    // The server respells these, which must not look like drift.
    let cluster =
        settled("quiet", json!({"workers": {"resources": {"requests": {"cpu": 0.5, "memory": "2048Mi"}}}})).await?;
    let namespace = &cluster.namespace;
    cluster.condition(30, "Ready", "PodFailing").await?;
    pause(2.0).await;
    let before = (writes(namespace).await?, cluster.get().await?["metadata"]["resourceVersion"].take());
    assert!(before.0 >= 8, "the log shows the first writes");
    for round in 0..3 {
        namespace.kubectl(&format!("annotate --overwrite service/analytics poke={round}")).await?;
        pause(0.5).await;
    }
    assert_eq!((writes(namespace).await?, cluster.get().await?["metadata"]["resourceVersion"].take()), before);
    Ok(())
}

#[tokio::test]
async fn drift_is_repaired_and_the_unwanted_is_pruned() -> Result<()> {
    let cluster = settled("drift", json!({"workerGroups": [{"name": "spot", "replicas": 1}]})).await?;
    let namespace = &cluster.namespace;
    let secret = namespace.get("secrets/analytics-internal").await?["data"].take();
    let image = "/spec/template/spec/containers/0/image";
    let wanted = namespace.get("deployments/analytics-worker").await?.pointer(image).cloned().unwrap();

    namespace.kubectl("set image deployment/analytics-worker trino=other").await?;
    expect(namespace, "deployments/analytics-worker", image, wanted).await?;
    namespace.kubectl("scale deployment/analytics-coordinator --replicas 0").await?;
    expect(namespace, "deployments/analytics-coordinator", "/spec/replicas", json!(1)).await?;
    namespace.kubectl("delete service/analytics pdb/analytics-worker").await?;
    expect(namespace, "services/analytics", "/spec/ports/0/port", json!(8080)).await?;
    expect(namespace, "poddisruptionbudgets/analytics-worker", "/spec/maxUnavailable", json!("25%")).await?;
    namespace.patch("service/analytics", json!({"spec": {"selector": {"stray": "label"}}})).await?;
    expect(namespace, "services/analytics", "/spec/selector/stray", Value::Null).await?;
    namespace.kubectl("label --overwrite service/analytics app.kubernetes.io/instance=other").await?;
    expect(namespace, "services/analytics", "/metadata/labels/app.kubernetes.io~1instance", json!("analytics")).await?;
    let mut subjects = namespace.get("rolebindings/analytics-gateway").await?["subjects"].take();
    subjects = json!([subjects[0], {"kind": "ServiceAccount", "name": "stranger"}]);
    namespace.patch("rolebinding/analytics-gateway", json!({"subjects": subjects})).await?;
    expect(namespace, "rolebindings/analytics-gateway", "/subjects/1", Value::Null).await?;
    namespace.kubectl("label service,configmap --all app.kubernetes.io/managed-by-").await?;
    expect(namespace, "services/analytics", "/metadata/labels/app.kubernetes.io~1managed-by", json!("querycluster"))
        .await?;

    cluster.edit(json!({"workerGroups": null, "properties": {"query.max-history": 7}})).await?;
    namespace.wait_until_gone(30, "deployments/analytics-worker-spot").await?;
    let pruned = async || {
        let maps = namespace.list("configmaps?labelSelector=app.kubernetes.io/instance").await?;
        ensure!(
            maps.len() == 2 && maps.iter().all(|map| text(&map["data"]["config.properties"]).contains("max-history=7")),
            "{}",
            maps.len()
        );
        Ok(())
    };
    eventually(60, "old config to go", pruned).await?;
    assert_eq!(namespace.get("secrets/analytics-internal").await?["data"], secret);
    Ok(())
}

#[tokio::test]
async fn what_a_person_adds_is_undone_and_what_a_webhook_adds_is_kept() -> Result<()> {
    let namespace = &Namespace::new("webhook").await?;
    let patch = r#"[JSONPatch{op: "add", path: "/spec/template/spec/priorityClassName", value: "system-cluster-critical"},
        JSONPatch{op: "replace", path: "/spec/template/spec/containers/0/image", value: "mirror.test/trino:1"}]"#;
    namespace.mutate("deployments", patch).await?;
    let cluster = Cluster::apply(namespace, &without_engine(namespace, json!({}))?).await?;
    cluster.condition(60, "StorageReady", "Provisioned").await?;
    let (workers, container) = ("deployments/analytics-worker", "/spec/template/spec/containers/0");

    namespace.kubectl("set resources deployment/analytics-worker --limits cpu=3").await?;
    expect(namespace, workers, &format!("{container}/resources/limits/cpu"), Value::Null).await?;
    cluster.edit(json!({"properties": {"query.max-history": 7}})).await?;
    let pruned = async || {
        let maps = namespace.list("configmaps?labelSelector=app.kubernetes.io/instance").await?;
        e2e::holds(maps.iter().all(|map| map["data"].to_string().contains("max-history=7")), maps.len())
    };
    eventually(60, "old config to go", pruned).await?;
    expect(namespace, workers, &format!("{container}/image"), json!("mirror.test/trino:1")).await?;
    expect(namespace, workers, "/spec/template/spec/priorityClassName", json!("system-cluster-critical")).await?;

    namespace.wait_until_gone(30, "jobs").await?;
    pause(3.0).await;
    let before = writes(namespace).await?;
    namespace.kubectl("annotate service/analytics poke=1").await?;
    pause(2.0).await;
    assert_eq!(writes(namespace).await?, before);
    Ok(())
}

#[tokio::test]
async fn an_object_of_someone_else_is_reported_and_left_alone() -> Result<()> {
    let namespace = Namespace::new("taken").await?;
    namespace.kubectl("create service clusterip analytics --tcp 80").await?;
    let theirs = namespace.get("services/analytics").await?;
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, json!({}))?).await?;
    assert!(text(&cluster.condition(30, "Ready", "NameTaken").await?["message"]).contains("Service analytics"));
    assert_eq!(namespace.get("services/analytics").await?, theirs);
    namespace.kubectl("delete service analytics").await?;
    expect(&namespace, "services/analytics", "/spec/ports/0/port", json!(8080)).await
}

#[tokio::test]
async fn kubectl_and_an_hpa_scale_it_and_restart_nothing() -> Result<()> {
    let cluster = settled("scale", json!({})).await?;
    let namespace = &cluster.namespace;
    namespace.kubectl("scale qc/analytics --replicas 3").await?;
    expect(namespace, "queryclusters/analytics/scale", "/status/replicas", json!(3)).await?;
    let selector = text(&namespace.get("queryclusters/analytics/scale").await?["status"]["selector"]);
    assert_eq!(namespace.list(&format!("pods?labelSelector={selector}")).await?.len(), 3);

    namespace.kubectl("autoscale qc/analytics --min 4 --max 5").await?;
    expect(namespace, "deployments/analytics-worker", "/spec/replicas", json!(4)).await?;
    for deployment in namespace.list("deployments").await? {
        assert_eq!(deployment["metadata"]["annotations"]["deployment.kubernetes.io/revision"], "1");
    }
    Ok(())
}

#[tokio::test]
async fn a_paused_cluster_keeps_its_drift() -> Result<()> {
    let cluster = settled("paused", json!({})).await?;
    let namespace = &cluster.namespace;
    cluster.edit(json!({"reconcilePaused": true})).await?;
    cluster.condition(30, "Reconciling", "Paused").await?;
    namespace.kubectl("scale deployment/analytics-worker --replicas 0").await?;
    cluster.edit(json!({"workers": {"replicas": 1}})).await?;
    cluster.condition(30, "Reconciling", "Paused").await?;
    assert_eq!(namespace.get("deployments/analytics-worker").await?["spec"]["replicas"], 0);
    cluster.edit(json!({"reconcilePaused": false})).await?;
    expect(namespace, "deployments/analytics-worker", "/spec/replicas", json!(1)).await
}

#[tokio::test]
async fn no_secret_shows_outside_its_secret() -> Result<()> {
    let cluster = settled("leaks", json!({"stopped": true})).await?;
    let namespace = &cluster.namespace;
    let job = text(&cluster.sweep().await?["job"]);
    let mut visible = namespace.kubectl(&format!("logs job/{job}")).await?;
    let wrong = "wrong-secret-key";
    namespace
        .secret("minio-keys", json!({"AWS_ACCESS_KEY_ID": "wrong-access-key", "AWS_SECRET_ACCESS_KEY": wrong}))
        .await?;
    cluster.condition(60, "StorageReady", "ProvisioningFailed").await?;

    visible += &namespace.kubectl("get qc,all,configmaps,events -o yaml").await?;
    visible += &run(&format!("kubectl -n {OPERATOR} logs deployment/{OPERATOR}")).await?;
    let keys = ["shared-secret", "token-sha256", "token-hkdf", "results-key"];
    let generated =
        futures::future::try_join_all(keys.map(|key| namespace.secret_value("analytics-internal", key))).await?;
    assert!(visible.contains("ProvisioningFailed"));
    for secret in generated.iter().map(String::as_str).chain([SECRET_KEY, wrong, "wrong-access-key"]) {
        assert!(!visible.contains(secret), "{secret} has leaked");
    }
    Ok(())
}
