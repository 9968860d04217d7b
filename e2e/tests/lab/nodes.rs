use std::{collections::BTreeSet, time::Instant};

use e2e::{
    Result,
    cluster::{Cluster, Pod, example},
    eventually,
    faults::{end_node_silence, silence_node},
    holds,
    kubernetes::{Namespace, install_operator, text},
    setting,
    shell::run,
    traffic::Traffic,
    warehouse::{self, WIDE},
};
use serde_json::{Value, json};

fn anywhere() -> Value {
    json!({"spec": {"tolerations": [{"key": "lab.test/extra", "operator": "Exists"}]}})
}

fn prefers(node: &str) -> Value {
    let term =
        json!({"matchExpressions": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": [node]}]});
    let preferred = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": term}]});
    json!({"spec": {"affinity": {"nodeAffinity": preferred}}})
}

async fn nodes_of(cluster: &Cluster, component: &str) -> Result<BTreeSet<String>> {
    Ok(cluster.pods(component).await?.into_iter().map(|pod| pod.node).collect())
}

#[tokio::test]
async fn a_drain_a_silent_node_and_a_lost_one() -> Result<()> {
    install_operator().await?;
    for number in [2, 3] {
        let trino = format!("{}/images/trino-{}/image.tar", setting("LAB_CACHE"), setting("TRINO"));
        run(&format!("lab add-node {number} {trino} {}", setting("QUERYCLUSTER_ARCHIVE"))).await?;
    }
    a_volume_for_one_node_keeps_its_pods_together().await?;
    let mut spec = json!({
        "coordinator": {"podTemplate": prefers("lab-3")}, "workers": {"replicas": 3, "podTemplate": anywhere()},
        "cleaner": {"minAge": "0s"},
    });
    e2e::kubernetes::merge(&mut spec["coordinator"]["podTemplate"], &anywhere());
    let cluster = &Cluster::start("nodes", spec).await?;
    let (trino, old) = (cluster.trino(), cluster.coordinator().await?);
    assert!(old.node == "lab-3" && nodes_of(cluster, "worker").await?.len() == 3);

    let (traffic, (id, long)) = (Traffic::start(trino.clone()), trino.spawn(&warehouse::slow(12)).await?);
    trino.busy_worker(&id, &[]).await?;
    run("kubectl drain lab-2 --delete-emptydir-data --timeout 5m").await?;
    warehouse::check(&long.await??)?;
    run("kubectl uncordon lab-2").await?;
    cluster.ready().await?;
    traffic.expect_no_failure().await?;

    let (cut, (id, long)) = (trino.half_read(WIDE).await?, trino.spawn(&warehouse::slow(4)).await?);
    trino.busy_worker(&id, &[]).await?;
    silence_node("lab-3").await?;
    let silenced = Instant::now();
    let first = trino.query("SELECT count(*) FROM tpch.tiny.nation").await?;
    println!("with its coordinator's node silent, it served again after {:.0?}", silenced.elapsed());
    let times = trino.info(&first.last_id).await?["queryStats"].take();
    println!("that query waited {} for workers, and ran for {}", times["resourceWaitingTime"], times["executionTime"]);
    warehouse::check(&long.await??)?;
    cluster.annotate("sweep", "silent").await?;
    let waits = async || {
        let message = text(&cluster.condition(0, "SpoolClean", "WaitingForCoordinator").await?["message"]);
        holds(message.contains("kubectl delete node lab-3"), message)
    };
    eventually(120, "the sweep to wait for the silent coordinator", waits).await?;
    assert!(!cluster.spool().await?.of_query(&cut.id).await?.is_empty());

    let (new, traffic) = (cluster.coordinator().await?, Traffic::start(trino.clone()));
    end_node_silence("lab-3").await?;
    let has_gone = async || {
        let serving = trino.query("SELECT node_id FROM system.runtime.nodes WHERE coordinator").await?.rows;
        assert_eq!(serving, [json!([new.name])]);
        cluster.namespace.wait_until_gone(0, &format!("pods/{}", old.name)).await
    };
    eventually(120, "the old coordinator to go", has_gone).await?;
    cluster.ready().await?;
    cluster.sweep().await?;
    assert!(cluster.spool().await?.of_query(&cut.id).await?.is_empty());

    // Nothing moves back to a node that has returned, until a worker is made.
    let lost = if new.node == "lab-3" { "lab-2" } else { "lab-3" };
    let workers = cluster.pods("worker").await?;
    let shares_its_node = |pod: &&Pod| workers.iter().filter(|other| other.node == pod.node).count() > 1;
    if let Some(crowded) = workers.iter().find(shares_its_node) {
        cluster.evict(crowded).await?;
        cluster.namespace.wait_until_gone(90, &format!("pods/{}", crowded.name)).await?;
        cluster.ready().await?;
    }
    assert!(nodes_of(cluster, "worker").await?.contains(lost));
    let (id, long) = trino.spawn(&warehouse::slow(4)).await?;
    trino.busy_worker(&id, &[]).await?;
    silence_node(lost).await?;
    warehouse::check(&long.await??)?;
    let is_named = async || holds(cluster.status().await?["warnings"].to_string().contains("is stuck"), "no warning");
    eventually(240, "the lost worker to be named", is_named).await?;
    cluster.edit(json!({"workers": {"properties": {"task.max-worker-threads": 6}}})).await?;
    cluster.condition(400, "Ready", "Running").await?;
    assert_eq!(cluster.sweep().await?["error"], Value::Null);
    traffic.expect_no_failure().await?;
    let spool = cluster.spool().await?;
    cluster.delete("").await?;
    end_node_silence(lost).await?;
    spool.wait_for_keys(0, &[]).await
}

async fn a_volume_for_one_node_keeps_its_pods_together() -> Result<()> {
    // The pods need only be placed.
    let mut idle = anywhere();
    idle["spec"]["containers"] = json!([{"name": "trino", "command": ["sleep", "999"]}]);
    idle["spec"]["terminationGracePeriodSeconds"] = json!(0);
    let spec = json!({"coordinator": {"podTemplate": idle}, "workers": {"replicas": 3, "podTemplate": idle}});
    let cluster = Cluster::apply(&Namespace::new("together").await?, &example("volume", spec)?).await?;
    cluster.condition(90, "StorageReady", "Provisioned").await?;
    let nodes = &nodes_of(&cluster, "worker").await? | &nodes_of(&cluster, "coordinator").await?;
    assert_eq!(nodes.len(), 1, "{nodes:?}");
    let node = nodes.first().unwrap();
    run(&format!("kubectl cordon {node}")).await?;
    cluster.edit(json!({"workers": {"replicas": 4}})).await?;
    let unplaced = cluster.condition(60, "Ready", "PodFailing").await;
    run(&format!("kubectl uncordon {node}")).await?;
    let message = text(&unplaced?["message"]);
    holds(message.contains("ReadWriteOnce"), message)
}
