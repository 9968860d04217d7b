use std::time::{Duration, Instant};

use e2e::{
    Result,
    cluster::Cluster,
    eventually,
    faults::Fault,
    pause,
    spool::MARKER,
    warehouse::{self, JOIN, SMALL},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

const LENGTH: Duration = Duration::from_mins(15);

async fn disturb(cluster: &Cluster, round: u32, random: &mut StdRng) -> Result<()> {
    let any_worker = async || {
        let mut workers = cluster.pods("worker").await?;
        workers.retain(|pod| pod.ready && !pod.terminating);
        e2e::ensure!(!workers.is_empty());
        Ok(workers)
    };
    let workers = eventually(240, "a worker", any_worker).await?;
    let (worker, namespace) = (&workers[random.random_range(0..workers.len())], &cluster.namespace);
    match round % 5 {
        0 => cluster.inflict(Fault::Deleted, worker).await,
        1 => eventually(240, "the budget to allow an eviction", async || cluster.evict(worker).await).await,
        2 => namespace.kubectl(&format!("scale qc/analytics --replicas {}", 1 + round / 5 % 2)).await.map(drop),
        3 => cluster.inflict(Fault::Killed, worker).await,
        _ => {
            cluster
                .edit(json!({"workers": {"podTemplate": {"metadata": {"annotations": {"round": round.to_string()}}}}}))
                .await
        }
    }
}

#[tokio::test]
async fn fifteen_minutes_of_queries_under_kills_evictions_scaling_and_rollouts() -> Result<()> {
    let cluster = Cluster::start("soak", json!({"cleaner": {"schedule": "* * * * *", "minAge": "0s"}})).await?;
    let (trino, coordinator, end) = (cluster.trino(), cluster.coordinator().await?, Instant::now() + LENGTH);
    let client = async |sql: &str, check: fn(&_) -> Result<()>| {
        let (mut queries, mut retried) = (0, 0);
        while Instant::now() < end {
            let query = trino.query(sql).await?;
            check(&query)?;
            (queries, retried) = (queries + 1, retried + usize::from(trino.retries(&query.id).await? > 0));
            pause(3.0).await;
        }
        Ok((queries, retried))
    };
    let trouble = async {
        let (mut random, mut rounds) = (StdRng::seed_from_u64(1), 0);
        while Instant::now() < end {
            pause(random.random_range(30.0..60.0)).await;
            disturb(&cluster, rounds, &mut random).await?;
            rounds += 1;
        }
        anyhow::Ok(rounds)
    };
    let (large, small, other, rounds) = tokio::try_join!(
        client(JOIN, warehouse::check),
        client(SMALL, warehouse::check_small),
        client(SMALL, warehouse::check_small),
        trouble
    )?;

    let (queries, retried, cleaner) =
        (large.0 + small.0 + other.0, large.1 + small.1 + other.1, cluster.status().await?["cleaner"].take());
    println!(
        "{queries} queries, {retried} with retries, {rounds} disturbances, {} sweeps that freed {}",
        cleaner["sweeps"], cleaner["totalFreed"]
    );
    assert!(retried > 0 && rounds >= 10 && cleaner["sweeps"].as_u64() >= Some(10), "the faults missed");
    assert_eq!(cluster.coordinator().await?.container, coordinator.container);
    cluster.spool().await?.wait_for_keys(180, &[MARKER]).await
}
