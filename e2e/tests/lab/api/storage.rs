use e2e::{
    Result,
    cluster::{Cluster, without_engine},
    ensure, eventually,
    kubernetes::{Namespace, text},
    setting,
    spool::{ACCESS_KEY, MARKER, MINIO, SECRET_KEY, s3_call, s5cmd},
};
use serde_json::json;

async fn fault(cluster: &Cluster, reason: &str) -> Result<String> {
    let condition = cluster.condition(90, "StorageReady", reason).await?;
    assert_eq!(condition["status"], "False");
    assert_eq!(cluster.condition(10, "Stalled", reason).await?["status"], "False");
    Ok(text(&condition["message"]))
}

#[tokio::test]
async fn credentials_that_are_missing_or_wrong_heal_with_no_edit() -> Result<()> {
    let namespace = Namespace::new("keys").await?;
    let cluster = Cluster::apply(
        &namespace,
        &without_engine(&namespace, json!({"exchange": {"s3": {"credentialsSecret": "late"}}}))?,
    )
    .await?;
    assert!(fault(&cluster, "ReferenceMissing").await?.contains("Secret late does not exist"));
    namespace.secret("late", json!({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": "wrong"})).await?;
    assert!(fault(&cluster, "ProvisioningFailed").await?.contains("check the credentials"));
    namespace.secret("late", json!({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY})).await?;
    cluster.condition(60, "StorageReady", "Provisioned").await?;

    assert_eq!(cluster.get().await?["metadata"]["generation"], 1);
    assert_eq!(cluster.spool().await?.keys().await?, [MARKER]);
    let bucket = format!("{MINIO}/{}", namespace.name);
    assert!(s3_call("GET", &format!("{bucket}?tagging="), "").await?.contains(&cluster.uid));
    assert_eq!(reqwest::get(bucket).await?.status(), 403, "the bucket is private");
    Ok(())
}

#[tokio::test]
async fn a_bucket_that_may_not_be_created_is_waited_for() -> Result<()> {
    let namespace = Namespace::new("absent").await?;
    let cluster =
        Cluster::apply(&namespace, &without_engine(&namespace, json!({"exchange": {"s3": {"create": false}}}))?)
            .await?;
    assert!(fault(&cluster, "ProvisioningFailed").await?.contains("does not exist; create it"));
    s5cmd(&format!("mb s3://{}", namespace.name), "").await?;
    cluster.condition(90, "StorageReady", "Provisioned").await.map(drop)
}

#[tokio::test]
async fn a_job_that_a_quota_refuses_says_so() -> Result<()> {
    let namespace = Namespace::new("quota").await?;
    namespace.kubectl("create quota none --hard pods=0").await?;
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, json!({"stopped": true}))?).await?;
    let message = text(&cluster.condition(90, "StorageReady", "JobCannotStart").await?["message"]);
    assert!(message.contains("quota"), "{message}");
    namespace.kubectl("delete quota none").await?;
    cluster.condition(120, "StorageReady", "Provisioned").await.map(drop)
}

#[tokio::test]
async fn a_pending_claim_heals_and_then_grows() -> Result<()> {
    let namespace = Namespace::new("claim").await?;
    let (class, folder) = (&namespace.name, format!("{}/volumes/{}", setting("LAB_STATE"), namespace.name));
    let exchange = json!({"s3": null, "volume": {"size": "1Gi", "storageClassName": class}});
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, json!({"exchange": exchange}))?).await?;
    assert!(fault(&cluster, "ClaimPending").await?.contains("storage class"));

    e2e::shell::run(&format!("install -d -m 0777 {folder}")).await?;
    let metadata = json!({"name": class});
    let volume = json!({"storageClassName": class, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteMany"], "hostPath": {"path": folder}});
    namespace
        .apply(&json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": volume}))
        .await?;
    let class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata, "provisioner": "lab.test/none", "allowVolumeExpansion": true});
    namespace.apply(&class).await?;
    cluster.condition(120, "StorageReady", "Provisioned").await?;

    cluster.edit(json!({"exchange": {"volume": {"size": "2Gi"}}})).await?;
    let grown = async || {
        let claim = namespace.get("persistentvolumeclaims/analytics-spool").await?;
        ensure!(
            claim["spec"]["resources"]["requests"]["storage"] == "2Gi"
                && claim["metadata"]["ownerReferences"].is_null(),
            "{claim}"
        );
        Ok(())
    };
    eventually(30, "the claim to grow", grown).await?;
    cluster.edit(json!({"exchange": {"volume": {"accessMode": "ReadWriteOnce"}}})).await?;
    assert!(fault(&cluster, "ClaimMismatch").await?.contains("accessModes"));
    Ok(())
}

#[tokio::test]
async fn an_existing_claim_for_one_node_keeps_the_pods_together_and_is_never_deleted() -> Result<()> {
    let namespace = Namespace::new("existing").await?;
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    namespace
        .apply(
            &json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "mine"}, "spec": claim}),
        )
        .await?;
    let exchange = json!({"s3": null, "volume": {"claimName": "mine"}, "deletionPolicy": "Delete"});
    let cluster = Cluster::apply(&namespace, &without_engine(&namespace, json!({"exchange": exchange}))?).await?;
    cluster.condition(60, "StorageReady", "Provisioned").await?;
    assert_eq!(cluster.spool().await?.keys().await?, [MARKER]);
    assert!(
        namespace.get("deployments/analytics-worker").await?["spec"]["template"]["spec"]["affinity"]["podAffinity"]
            .is_object()
    );
    cluster.delete("").await?;
    assert!(namespace.get("persistentvolumeclaims/mine").await?["status"]["phase"] == "Bound");
    Ok(())
}
