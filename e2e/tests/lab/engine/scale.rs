use std::time::Instant;

use e2e::{
    Result,
    cluster::Cluster,
    eventually, holds, pause,
    spool::MARKER,
    warehouse::{self, SMALL, WIDE},
};
use serde_json::json;

async fn asked_for(cluster: &Cluster, replicas: i64) -> Result<()> {
    let found = cluster.namespace.get("deployments/analytics-worker").await?["spec"]["replicas"].take();
    holds(found == replicas, &found)
}

#[tokio::test]
async fn workers_follow_the_queries_down_to_zero_and_back() -> Result<()> {
    let autoscaling = json!({"maxReplicas": 1, "scaleDownAfter": "8s"});
    let cluster =
        Cluster::start("autoscale", json!({"workers": {"autoscaling": autoscaling}, "cleaner": {"minAge": "0s"}}))
            .await?;
    let (trino, coordinator, spec) =
        (cluster.trino(), cluster.coordinator().await?, cluster.get().await?["spec"].take());
    let workers = format!("pods?labelSelector={}", e2e::kubernetes::text(&cluster.status().await?["selector"]));

    let query = trino.half_read(WIDE).await?;
    pause(15.0).await;
    asked_for(&cluster, 1).await?;
    warehouse::check(&query.finish().await?)?;
    eventually(60, "zero workers", async || asked_for(&cluster, 0).await).await?;
    let told = Instant::now();
    // Far below the drain timeout.
    cluster.namespace.wait_until_gone(90, &workers).await?;
    println!("an idle worker left in {:.1?}", told.elapsed());

    let (arrived, (_, waiting)) = (Instant::now(), trino.spawn(SMALL).await?);
    eventually(60, "a worker to be asked for", async || asked_for(&cluster, 1).await).await?;
    println!("a worker was asked for {:.1?} after the query arrived", arrived.elapsed());
    warehouse::check_small(&waiting.await??)?;
    assert_eq!(cluster.get().await?["spec"], spec);

    cluster
        .edit(
            json!({"workers": {"autoscaling": null, "replicas": 0}, "workerGroups": [{"name": "spot", "replicas": 1}]}),
        )
        .await?;
    cluster.ready().await?;
    cluster.namespace.wait_until_gone(90, &workers).await?;
    let query = trino.half_read(WIDE).await?;
    assert!(trino.tasks(&query.id).await?.iter().any(|task| task.node.starts_with("analytics-worker-spot-")));
    assert_eq!(cluster.coordinator().await?.container, coordinator.container, "scaling restarts nothing");

    // Stopping kills that query, and a sweep follows with nobody to ask.
    cluster.edit(json!({"stopped": true})).await?;
    cluster.condition(120, "Ready", "Stopped").await?;
    cluster.spool().await?.wait_for_keys(90, &[MARKER]).await?;
    cluster.edit(json!({"stopped": false})).await?;
    warehouse::check_small(&eventually(240, "a query", async || trino.query(SMALL).await).await?)
}

#[tokio::test]
async fn on_the_newest_one_large_query_grows_the_pool_and_fifty_trivial_ones_do_not() -> Result<()> {
    // With so little CPU for each, more workers are faster even on one machine.
    let workers =
        json!({"autoscaling": {"minReplicas": 1, "maxReplicas": 4}, "resources": {"limits": {"cpu": "450m"}}});
    let cluster = Cluster::start("by-work", json!({"retry": null, "workers": workers})).await?;
    let table = format!("hive.lab.{}", cluster.namespace.name.replace('-', "_"));
    let rows = "SELECT n, n % 64 part FROM TABLE(sequence(start => 1, stop => 32000)) t(n)";
    cluster.trino().query(&format!("CREATE TABLE {table} WITH (partitioned_by = ARRAY['part']) AS {rows}")).await?;
    // A task for each file, in place of each half gigabyte.
    let session = "retry_policy=TASK,fault_tolerant_execution_max_task_split_count=1";
    let trino = cluster.trino().with_header("X-Trino-Session", session);
    let count = async |parts: u64| {
        let rows = format!("{table}, UNNEST(sequence(1, 10000)) t(m) WHERE ln(n + m) > 0 AND part < {parts}");
        let query = trino.query(&format!("SELECT count(*) FROM {rows}")).await?;
        holds(query.rows == [json!([parts * 5_000_000])], &query.rows).map(|()| query)
    };
    let plain = cluster.trino();
    for _ in 0..3 {
        futures::future::try_join_all((0..50).map(|_| plain.query("SELECT 1"))).await?;
        pause(5.0).await;
    }
    count(1).await?;
    println!("a sixteenth of the work on one worker: {:.1?}", count(4).await?.took);
    asked_for(&cluster, 1).await?;
    let grown = count(64).await?;
    let mut nodes: Vec<_> = trino.tasks(&grown.last_id).await?.into_iter().map(|task| task.node).collect();
    nodes.sort();
    nodes.dedup();
    println!("{:.1?}, on {nodes:?}", grown.took);
    asked_for(&cluster, 4).await?;
    holds(nodes.iter().filter(|node| node.contains("-worker-")).count() > 1, nodes)
}
