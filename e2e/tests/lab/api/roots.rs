//! These clusters are stopped, so their sweeps ask nobody: the root alone keeps them apart.

use e2e::{
    Result,
    cluster::{Cluster, without_engine},
    eventually, holds,
    kubernetes::{Namespace, text},
    spool::{MARKER, Spool, dead_query, spool_key},
};
use serde_json::{Value, json};

async fn stopped(namespace: &Namespace, name: &str, mut spec: Value) -> Result<(Cluster, Spool)> {
    spec["stopped"] = json!(true);
    let mut manifest = without_engine(namespace, spec)?;
    manifest["metadata"]["name"] = json!(name);
    let cluster = Cluster::apply(namespace, &manifest).await?;
    let spool = littered(&cluster).await?;
    Ok((cluster, spool))
}

fn litter() -> String {
    spool_key(&dead_query(1), 1, 0)
}

async fn littered(cluster: &Cluster) -> Result<Spool> {
    cluster.condition(90, "StorageReady", "Provisioned").await?;
    let spool = cluster.spool().await?;
    spool.plant(&litter()).await?;
    Ok(spool)
}

#[tokio::test]
async fn a_change_of_prefix_bucket_or_backend_strands_nothing() -> Result<()> {
    let namespace = Namespace::new("move").await?;
    let (cluster, mut spool) = stopped(&namespace, "analytics", json!({})).await?;
    for exchange in [
        json!({"s3": {"prefix": "a/b"}}),
        json!({"s3": {"bucket": format!("{}-2", namespace.name)}}),
        json!({"s3": null, "volume": {"size": "1Gi"}}),
    ] {
        cluster.edit(json!({"exchange": exchange})).await?;
        spool.wait_for_keys(90, &[]).await?;
        spool = littered(&cluster).await?;
    }
    let retired =
        async || cluster.status().await.and_then(|status| holds(status["roots"][1].is_null(), &status["roots"]));
    eventually(30, "one root on record", retired).await
}

#[tokio::test]
async fn sweeps_follow_the_schedule_and_a_dry_run_deletes_nothing() -> Result<()> {
    let namespace = Namespace::new("schedule").await?;
    let (cluster, spool) =
        stopped(&namespace, "analytics", json!({"cleaner": {"dryRun": true, "timeZone": "Asia/Tokyo"}})).await?;
    let sweep = cluster.sweep().await?;
    assert!(sweep["files"]["dead"]["files"] == 1 && spool.keys().await?.len() == 2, "{sweep}");
    cluster.edit(json!({"cleaner": {"dryRun": false, "schedule": "* * * * *"}})).await?;
    spool.wait_for_keys(120, &[MARKER]).await?;
    cluster.condition(30, "SpoolClean", "Swept").await?;

    let cleaner = cluster.status().await?["cleaner"].take();
    assert!(
        cleaner["totalFreed"] == json!({"files": 1, "bytes": 7}) && cleaner["nextSweepTime"].is_string(),
        "{cleaner}"
    );
    let log = namespace.kubectl(&format!("logs job/{}", text(&cleaner["lastSweep"]["job"]))).await?;
    assert!(
        log.lines()
            .any(|line| line.contains(&dead_query(1)) && line.contains("deleted") && line.contains("has no pod")),
        "{log}"
    );
    Ok(())
}

#[tokio::test]
async fn a_neighbour_is_left_alone_and_a_vanished_one_goes_only_when_named() -> Result<()> {
    let namespace = Namespace::new("shared").await?;
    let (ours, our_spool) = stopped(&namespace, "ours", json!({})).await?;
    let (theirs, their_spool) = stopped(&namespace, "theirs", json!({"cleaner": {"suspend": true}})).await?;
    ours.sweep().await?;
    assert_eq!((our_spool.keys().await?.len(), their_spool.keys().await?.len()), (1, 2));
    assert_eq!(ours.status().await?["cleaner"]["abandonedRoots"], json!([]));

    // A dry run leaves the root behind, as a lost control plane would.
    theirs.edit(json!({"cleaner": {"dryRun": true}})).await?;
    theirs.delete("").await?;
    ours.sweep().await?;
    assert_eq!(ours.status().await?["cleaner"]["abandonedRoots"], json!([theirs.uid]));
    assert_eq!(their_spool.keys().await?.len(), 2);
    let plugin =
        async |arguments: &str| e2e::shell::run(&format!("querycluster {arguments} ours -n {}", namespace.name)).await;
    let removal = format!("clean --abandoned {}", theirs.uid);
    assert!(plugin("status").await.unwrap_or_else(|unhealthy| unhealthy.to_string()).contains(&removal));
    plugin(&removal).await?;
    their_spool.wait_for_keys(0, &[]).await
}

#[tokio::test]
async fn a_restored_copy_with_its_old_status_leaves_the_original_alone() -> Result<()> {
    let (namespace, elsewhere) = (Namespace::new("original").await?, Namespace::new("restored").await?);
    let (original, spool) = stopped(&namespace, "analytics", json!({"cleaner": {"suspend": true}})).await?;
    let mut backup = original.get().await?;
    backup["metadata"] = json!({"name": "analytics"});
    backup["spec"]["reconcilePaused"] = json!(true);
    backup["spec"]["cleaner"]["suspend"] = json!(false);
    backup["spec"]["exchange"]["deletionPolicy"] = json!("Delete");
    let copy = Cluster::apply(&elsewhere, &backup).await?;
    elsewhere.patch("qc/analytics --subresource status", json!({"status": backup["status"]})).await?;
    assert_eq!(copy.spool().await?.url, spool.url);

    copy.edit(json!({"reconcilePaused": false})).await?;
    copy.sweep().await?;
    assert!(elsewhere.events("ForeignRoot").await?[0].contains(&spool.url));
    copy.delete("").await?;
    assert_eq!(spool.keys().await?, [MARKER.into(), litter()]);
    Ok(())
}
