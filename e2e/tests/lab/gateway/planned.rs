use e2e::{
    Result,
    cluster::Cluster,
    eventually, holds, pause,
    spool::{MARKER, dead_query, spool_key},
    traffic::Traffic,
    warehouse::{self, WIDE},
};
use serde_json::json;

use super::{start, table, value};

/// With reads and writes going on without pause, and a half-read query and a transaction open until `then` returns.
async fn fails_nothing(
    cluster: &Cluster,
    table: &str,
    cause: impl AsyncFnOnce() -> Result<()>,
    then: impl AsyncFnOnce() -> Result<()>,
) -> Result<()> {
    let (trino, old) = (cluster.trino(), cluster.coordinator().await?);
    let count = format!("SELECT count(*) FROM {table}");
    let (before, long) = (value(&trino, &count).await?.as_u64().unwrap(), trino.half_read(WIDE).await?);
    let started = trino.clone().with_header("X-Trino-Transaction-Id", "NONE").query("START TRANSACTION").await?;
    let transaction = trino.clone().with_header("X-Trino-Transaction-Id", &started.started_transaction.unwrap());
    let (reads, writes) = (Traffic::start(trino.clone()), Traffic::writing(trino.clone(), table));
    cause().await?;
    then().await?;
    // A sweep meanwhile must ask the old coordinator too.
    assert!(cluster.sweep().await?["files"]["live"]["files"].as_u64() > Some(0));
    warehouse::check(&long.finish().await?)?;
    pause(15.0).await;
    assert_eq!(value(&transaction, "SELECT count(*) FROM tpch.tiny.nation").await?, 25);
    transaction.query("COMMIT").await?;
    cluster.replaced(&old).await?;
    reads.expect_no_failure().await?;
    let written = writes.finish().await?;
    holds(written.failures.is_empty() && value(&trino, &count).await? == before + written.right as u64, written)
}

async fn successor_takes_queries(cluster: &Cluster, old: &str) -> Result<()> {
    let has_moved = async || {
        let serving = value(&cluster.trino(), "SELECT node_id FROM system.runtime.nodes WHERE coordinator").await?;
        holds(serving != old, serving)
    };
    eventually(300, "the new coordinator to take queries", has_moved).await
}

#[tokio::test]
async fn a_change_and_evictions_fail_no_read_write_or_transaction() -> Result<()> {
    let cluster = &start("planned", json!({"cleaner": {"minAge": "0s"}})).await?;
    let (table, old) = (table(cluster).await?, cluster.coordinator().await?);
    let change = async || cluster.edit(json!({"properties": {"query.max-history": 77}})).await;
    fails_nothing(cluster, &table, change, async || successor_takes_queries(cluster, &old.name).await).await?;

    let (old, replicas) = (cluster.coordinator().await?, cluster.pods("gateway").await?);
    let evict = async || {
        cluster.evict(&replicas[0]).await?;
        cluster.evict(&old).await
    };
    fails_nothing(cluster, &table, evict, async || successor_takes_queries(cluster, &old.name).await).await
}

#[tokio::test]
async fn in_place_new_queries_wait_and_an_idle_cluster_sleeps_until_the_next() -> Result<()> {
    let cluster = &start("in-place", json!({"rollout": {"strategy": "InPlace"}, "cleaner": {"minAge": "0s"}})).await?;
    let change = async || cluster.edit(json!({"properties": {"query.max-history": 77}})).await;
    let is_held = async || cluster.condition(60, "Ready", "RolloutHeld").await.map(drop);
    let table = table(cluster).await?;
    fails_nothing(cluster, &table, change, is_held).await?;

    cluster.edit(json!({"suspendWhenIdleFor": "10s"})).await?;
    cluster.condition(90, "Ready", "Suspended").await?;
    cluster.namespace.wait_until_gone(90, "pods?labelSelector=querycluster.dev/pool").await?;
    let spool = cluster.spool().await?;
    spool.plant(&spool_key(&dead_query(1), 0, 0)).await?;
    cluster.sweep().await?;
    spool.wait_for_keys(0, &[MARKER]).await?;
    let woken = cluster.trino().query(&format!("INSERT INTO {table} VALUES -1")).await?;
    println!("the query that woke it took {:.1?}", woken.took);
    assert_eq!(value(&cluster.trino(), &format!("SELECT count(*) FROM {table} WHERE n = -1")).await?, 1);
    Ok(())
}
