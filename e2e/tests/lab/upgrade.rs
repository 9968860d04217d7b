use e2e::{
    Result,
    cluster::{Cluster, example, without_engine},
    eventually, holds,
    kubernetes::{Namespace, OPERATOR, install_operator},
    repository,
    shell::run,
    spool::{MARKER, dead_query, spool_key},
    traffic::Traffic,
};
use serde_json::{Value, json};

async fn stored(cluster: &Cluster) -> Result<[Value; 3]> {
    let (secret, status) = (cluster.namespace.get("secrets/analytics-internal").await?, cluster.status().await?);
    Ok([secret["data"].clone(), status["roots"].clone(), status["cleaner"]["totalFreed"].clone()])
}

#[tokio::test]
async fn what_the_release_stored_opens_and_its_clusters_roll() -> Result<()> {
    let release = repository("dist/released");
    run(&format!("lab load {release}/querycluster-image.tar")).await?;
    let chart = format!("{release}/querycluster-operator-0.1.0.tgz");
    run(&format!("helm upgrade --install {OPERATOR} {chart} -n {OPERATOR} --create-namespace --wait --timeout 2m"))
        .await?;

    let (namespace, other) = (Namespace::create("upgrade").await?, Namespace::create("upgrade").await?);
    let open = json!({"workers": {"replicas": 1}, "cleaner": {"minAge": "0s"}, "service": {"type": "NodePort"}});
    let cluster = Cluster::apply(&namespace, &example("minio", open)?).await?;
    let stopped = Cluster::apply(&other, &without_engine(&other, json!({"stopped": true, "gateway": null}))?).await?;
    cluster.ready().await?;
    for cluster in [&cluster, &stopped] {
        cluster.spool().await?.plant(&spool_key(&dead_query(1), 0, 0)).await?;
        assert_eq!(cluster.sweep().await?["files"]["deleted"]["files"], 1);
    }
    let (before, coordinator) = ([stored(&cluster).await?, stored(&stopped).await?], cluster.coordinator().await?);
    let (jobs, traffic) = (other.list("jobs").await?, Traffic::start(cluster.trino()));
    let long = cluster.trino().half_read("SELECT orderkey, comment FROM tpch.tiny.lineitem").await?;

    install_operator().await?;
    cluster.condition(120, "Ready", "Proving").await?;
    assert_eq!([stored(&cluster).await?, stored(&stopped).await?], before);
    assert_eq!(other.list("jobs").await?.len(), jobs.len());
    assert_eq!(cluster.status().await?["revisions"][1]["upgrade"], "UnderWay");
    cluster.condition(240, "Ready", "RolloutHeld").await?;
    assert_eq!(long.finish().await?.rows.len(), 60_175);
    cluster.replaced(&coordinator).await?;
    traffic.expect_no_failure().await?;
    cluster.ready().await?;
    assert!(cluster.status().await?["warnings"].to_string().contains("allowAnonymous"));

    for cluster in [&cluster, &stopped] {
        let spool = cluster.spool().await?;
        spool.plant(&spool_key(&dead_query(2), 0, 0)).await?;
        let swept = async || holds(cluster.sweep().await?["error"].is_null(), spool.wait_for_keys(0, &[MARKER]).await?);
        eventually(120, "the released marker to be accepted", swept).await?;
        cluster.delete("").await?;
        spool.wait_for_keys(0, &[]).await?;
    }
    Ok(())
}
