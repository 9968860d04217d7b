use e2e::{
    Result,
    druid::{
        Druid, VERSION,
        rows::{ROWS, Source},
    },
    eventually, holds,
    kubernetes::{Namespace, text},
    shell::{command, output, run},
};
use serde_json::{Value, json};

#[tokio::test]
async fn story() -> Result<()> {
    e2e::druid::story::tell().await.map(drop)
}

/// As its owner would, who has no operator.
async fn sweep_by_hand(druid: &Druid, spool: &str, flags: &str) -> Result<Value> {
    let sweep =
        format!("querycluster sweep --spool {spool} --druid {} --delete --min-age 0s -o json {flags}", druid.url);
    Ok(serde_json::from_slice(&output(&mut command(&sweep), "").await?.stdout)?)
}

/// When each role's newest pod was made.
async fn births(druid: &Druid, roles: &[&str]) -> Result<Vec<String>> {
    let mut times = Vec::new();
    for role in roles {
        let pods =
            druid.cluster.namespace.list(&format!("pods?labelSelector=app.kubernetes.io/component={role}")).await?;
        times.extend(pods.iter().map(|pod| text(&pod["metadata"]["creationTimestamp"])).max());
    }
    Ok(times)
}

#[tokio::test]
async fn on_volumes_and_its_own_database_it_wakes_drains_and_upgrades() -> Result<()> {
    let (namespace, source) = (Namespace::new("druid-own").await?, Source::start().await?);
    let zookeeper =
        namespace.serve("zookeeper", 2181, "zookeeper:3.9", 1000, json!({}), &["/conf", "/data", "/datalog", "/logs"]);
    let (database, zookeeper) = tokio::try_join!(namespace.postgres(), zookeeper)?;
    let volume = json!({"s3": null, "volume": {"size": "1Gi"}});
    let spec = json!({
        "retry": {"policy": "None"},
        "exchange": volume,
        "cleaner": {"suspend": true},
        "workers": {"autoscaling": {"maxReplicas": 1}},
        "druid": {
            "deepStorage": volume, "results": {},
            "metadataStore": {"url": database, "credentialsSecret": "database"}, "zookeeper": {"hosts": [zookeeper]},
        },
    });
    let druid = Druid::start(&namespace, spec).await?;
    let (cluster, spool) = (&druid.cluster, druid.cluster.spool().await?);
    assert!(cluster.pods("worker").await?.is_empty() && cluster.pods("metadata").await?.is_empty());

    // With no retries, the job fails unless its worker stays.
    source.hold("events");
    let task = druid.ingest(&source.insert("events")).await?;
    let worker = druid.worker_at(&source.reader_of("events").await?).await?;
    cluster.evict(&worker).await?;
    run(&format!("ctr -n k8s.io images tag --force docker.io/apache/druid:{VERSION} docker.io/apache/druid:27.0.1"))
        .await?;
    cluster.edit(json!({"version": "27.0.1"})).await?;
    assert!(text(&cluster.condition(400, "Ready", "RolloutHeld").await?["message"]).contains("1 query"));
    e2e::pause(10.0).await;
    assert!(spool.of_query(&task).await?.is_empty(), "it shuffles through the spool");
    source.release("events");
    druid.finish(&task).await?;
    namespace.wait_until_gone(60, &format!("pods/{}", worker.name)).await?;

    druid.ready().await?;
    let order = births(&druid, &["historical", "controller", "broker", "router", "coordinator"]).await?;
    assert!(order.len() == 5 && order.is_sorted_by(|earlier, later| earlier < later), "{order:?}");
    druid.expect_rows("events", ROWS).await?;

    let containers = async || {
        let pods = namespace.list("pods?labelSelector=querycluster.dev/pool").await?;
        Result::<Vec<_>>::Ok(
            pods.iter().map(|pod| text(&pod["status"]["containerStatuses"][0]["containerID"])).collect(),
        )
    };
    let before = eventually(120, "old pods to go", async || {
        containers().await.and_then(|all| holds(all.len() <= 6, &all).map(|()| all))
    })
    .await?;
    cluster.edit(json!({"image": "lab.test/no-such-image:1"})).await?;
    assert!(text(&cluster.condition(120, "Ready", "PodFailing").await?["message"]).contains("no-such-image"));
    druid.expect_rows("events", ROWS).await?;
    cluster.edit(json!({"image": null})).await?;
    druid.ready().await?;
    let after = containers().await?;
    assert!(before.iter().all(|container| after.contains(container)), "{before:?} became {after:?}");

    let query = druid.select("SELECT digit, COUNT(*) FROM events GROUP BY 1").await?;
    druid.finish(&query).await?;
    let unknown = "query-results/controller_query-unknown/stage_0/worker_0/__success";
    spool.plant(unknown).await?;
    let report = sweep_by_hand(&druid, &spool.url, "").await?;
    assert!(report["files"]["deleted"]["files"] == 1 && spool.of_query("unknown").await?.is_empty(), "{report}");
    assert_eq!(druid.pages(&query).await?.iter().sum::<usize>(), 10);

    // While the coordinator is frozen, nobody leads.
    let coordinator = cluster.coordinator().await?;
    e2e::faults::signal(&coordinator, "STOP").await?;
    let report = sweep_by_hand(&druid, &spool.url, "--results-ttl 0s").await?;
    e2e::faults::signal(&coordinator, "CONT").await?;
    assert!(report["files"]["deleted"]["files"] == 0 && report["errors"][0].is_string(), "{report}");
    let swept = async || {
        let report = sweep_by_hand(&druid, &spool.url, "--results-ttl 0s").await?;
        holds(spool.of_query(&query).await?.is_empty(), report)
    };
    eventually(120, "the results to go", swept).await?;

    let changes = json!({
        "workers": {"autoscaling": null, "replicas": 0},
        "workerGroups": [{"name": "spot", "replicas": 1}],
        "druid": {"durableShuffleStorage": true},
    });
    cluster.edit(changes).await?;
    druid.ready().await?;
    source.hold("shuffled");
    let task = druid.ingest(&source.insert("shuffled")).await?;
    assert!(druid.worker_at(&source.reader_of("shuffled").await?).await?.name.contains("-spot-"));
    assert!(!spool.of_query(&task).await?.is_empty(), "it does not shuffle through the spool");
    source.release("shuffled");
    druid.finish(&task).await
}
