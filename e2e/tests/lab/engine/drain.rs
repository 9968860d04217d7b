//! With retries off, a query fails unless every worker that leaves finishes its tasks first.

use e2e::{
    Result,
    cluster::{Cluster, Pod},
    eventually, holds,
    warehouse::{self, WIDE},
};
use serde_json::json;

use super::locked;

const GROUPS: &str = "SELECT orderkey, max(orderpriority) FROM hive.lab.orders WHERE orderkey <= 2400000 GROUP BY 1";

async fn is_told_to_leave(pod: &Pod) -> Result<()> {
    let state = reqwest::get(format!("http://{}:8080/v1/info/state", pod.address)).await?.text().await?;
    holds(state.contains("SHUTTING_DOWN"), &state)
}

/// The query's rows wait on the workers, so they have tasks until its client reads on.
async fn drains(cluster: &Cluster, cause: impl AsyncFnOnce(&[Pod]) -> Result<()>) -> Result<()> {
    cluster.ready().await?;
    let mut workers = cluster.pods("worker").await?;
    workers.retain(|pod| !pod.terminating);
    let query = cluster.trino().half_read(GROUPS).await?;
    cause(&workers).await?;
    let leaving = async || {
        let pods = cluster.pods("worker").await?;
        let pod = pods.into_iter().find(|pod| pod.terminating && workers.iter().any(|old| old.name == pod.name));
        let pod = e2e::Context::context(pod, "none is leaving")?;
        is_told_to_leave(&pod).await.map(|()| pod)
    };
    let pod = eventually(240, "a worker to start draining", leaving).await?;
    let tasks = cluster.trino().tasks(&query.id).await?;
    assert!(
        tasks.iter().any(|task| task.node == pod.name && task.state != "FINISHED"),
        "{} has no task: {tasks:?}",
        pod.name
    );
    // Longer than a worker with no task takes to leave.
    e2e::pause(25.0).await;
    is_told_to_leave(&pod).await?;
    assert_eq!(query.finish().await?.rows.len(), 600_000);
    cluster.namespace.wait_until_gone(90, &format!("pods/{}", pod.name)).await
}

#[tokio::test]
async fn workers_finish_their_tasks_under_passwords_and_rules_with_retries_off() -> Result<()> {
    let small_buffers = json!({"sink.max-buffer-size": "256kB", "exchange.max-buffer-size": "256kB"});
    let (cluster, _) =
        locked::start("drain", json!({"retry": {"policy": "None"}, "exchange": null, "properties": small_buffers}))
            .await?;
    let (namespace, worker) = (&cluster.namespace, cluster.pods("worker").await?.remove(0));
    let request =
        reqwest::Client::new().put(format!("http://{}:8080/v1/info/state", worker.address)).json("SHUTTING_DOWN");
    assert_eq!(
        request.header("X-Trino-User", "admin").send().await?.status(),
        403,
        "a stranger may not shut a worker down"
    );

    drains(&cluster, async |workers| {
        cluster.evict(&workers[0]).await?;
        assert!(cluster.evict(&workers[1]).await.unwrap_err().to_string().contains("disruption budget"));
        Ok(())
    })
    .await?;
    drains(&cluster, async |_| namespace.kubectl("scale qc/analytics --replicas 1").await.map(drop)).await?;
    // Here the old workers stay for as long as their coordinator has the query.
    let (query, coordinator) = (cluster.trino().half_read(GROUPS).await?, cluster.coordinator().await?);
    cluster.edit(json!({"workers": {"properties": {"task.max-worker-threads": 6}}})).await?;
    cluster.condition(300, "Ready", "RolloutHeld").await?;
    assert_eq!(query.finish().await?.rows.len(), 600_000);
    cluster.replaced(&coordinator).await?;
    warehouse::check(&cluster.trino().query(WIDE).await?)?;
    assert_eq!(cluster.coordinator().await?.restarts, 0);
    Ok(())
}

#[tokio::test]
async fn a_worker_that_is_told_to_leave_before_trino_runs_does_not_stay() -> Result<()> {
    let namespace = e2e::kubernetes::Namespace::new("unstarted").await?;
    // A launcher that is slow, as it is on a busy node.
    let command = ["bash", "-c", "sleep 10; exec /usr/lib/trino/bin/launcher run --etc-dir /etc/trino"];
    let template = json!({"spec": {"nodeSelector": null, "containers": [{"name": "trino", "command": command}]}});
    let spec = json!({"workers": {"replicas": 1, "podTemplate": template}});
    let cluster = Cluster::apply(&namespace, &e2e::cluster::without_engine(&namespace, spec)?).await?;
    let runs = async || {
        let pod = cluster.pods("worker").await?.into_iter().find(|pod| !pod.container.is_empty());
        e2e::Context::context(pod, "none runs")
    };
    let worker = eventually(120, "the worker's container", runs).await?;
    cluster.edit(json!({"stopped": true})).await?;
    namespace.wait_until_gone(90, &format!("pods/{}", worker.name)).await
}
