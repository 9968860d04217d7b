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
