//! Quick failure detection must cost no query.

use e2e::{
    Result,
    cluster::{Cluster, Pod},
    faults::{Fault, signal},
    pause,
    warehouse::{self, slow},
};
use serde_json::json;

async fn freeze(pod: &Pod) -> Result<()> {
    signal(pod, "STOP").await?;
    pause(30.0).await;
    signal(pod, "CONT").await
}

/// Returns how many tasks were retried.
async fn survives(cluster: &Cluster, trouble: impl AsyncFnOnce(&str, Pod) -> Result<()>) -> Result<usize> {
    let trino = cluster.trino();
    let (id, running) = trino.spawn(&slow(4)).await?;
    trouble(&id, cluster.worker(&trino.busy_worker(&id, &[]).await?).await?).await?;
    warehouse::check(&running.await??)?;
    trino.retries(&id).await
}

async fn lose_all(cluster: &Cluster) -> Result<()> {
    let workers = cluster.pods("worker").await?;
    futures::future::try_join_all(
        workers.iter().filter(|pod| pod.ready).map(|pod| cluster.inflict(Fault::Deleted, pod)),
    )
    .await
    .map(drop)
}

#[tokio::test]
async fn with_task_retries() -> Result<()> {
    let cluster = Cluster::start("limits", json!({})).await?;
    survives(&cluster, async |_, _| freeze(&cluster.coordinator().await?).await).await?;
    assert!(survives(&cluster, async |_, worker| freeze(&worker).await).await? > 0);
    let kill = async |_: &str, worker: Pod| {
        cluster.inflict(Fault::Killed, &worker).await?;
        cluster.replaced(&worker).await
    };
    assert!(survives(&cluster, kill).await? > 0);
    assert!(survives(&cluster, async |_, _| lose_all(&cluster).await).await? > 0);
    let three_in_a_row = async |id: &str, first: Pod| {
        let mut victims = vec![first.name];
        loop {
            cluster.inflict(Fault::Deleted, &cluster.worker(victims.last().unwrap()).await?).await?;
            if victims.len() == 3 {
                return Ok(());
            }
            victims.push(cluster.trino().busy_worker(id, &victims).await?);
        }
    };
    assert!(survives(&cluster, three_in_a_row).await? >= 3);
    Ok(())
}

#[tokio::test]
async fn a_task_that_outlasts_the_drain_timeout_is_cut_off_and_retried() -> Result<()> {
    let cluster = Cluster::start("cut-off", json!({"workers": {"replicas": 1, "drainTimeout": "1s"}})).await?;
    let trino = cluster.trino();
    let (id, _endless) = trino.spawn(&slow(5000)).await?;
    let worker = cluster.worker(&trino.busy_worker(&id, &[]).await?).await?;
    cluster.evict(&worker).await?;
    cluster.namespace.wait_until_gone(60, &format!("pods/{}", worker.name)).await?;
    trino.busy_worker(&id, &[worker.name]).await?;
    assert!(trino.retries(&id).await? > 0);
    trino.cancel(&id).await
}

#[tokio::test]
async fn with_query_retries() -> Result<()> {
    let cluster =
        Cluster::start("query", json!({"retry": {"policy": "Query"}, "exchange": {"compression": true}})).await?;
    assert!(survives(&cluster, async |_, worker| cluster.inflict(Fault::Deleted, &worker).await).await? > 0);
    survives(&cluster, async |_, _| freeze(&cluster.coordinator().await?).await).await?;
    Ok(())
}
