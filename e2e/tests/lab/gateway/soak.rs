use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use e2e::{
    Result,
    clients::{Client, LIBRARIES},
    cluster::Cluster,
    faults::Fault,
    pause,
    shell::{command, output},
    spool::{MINIO, s3_environment},
};
use futures::future::try_join_all;
use serde_json::{Value, json};

use super::table;

const LENGTH: Duration = Duration::from_mins(15);
const READ: &str = "SELECT count(*) + ? FROM hive.lab.orders WHERE orderkey <= 60000";

#[derive(Default)]
struct Record {
    reads: usize,
    written: Vec<usize>,
    failures: Vec<&'static str>,
}

/// The failures that the gateway cannot prevent. Any other ends the test.
fn excuse(library: &str, is_write: bool, error: anyhow::Error) -> Result<&'static str> {
    let text = error.to_string();
    let is_cut =
        ["socket hang up", "ECONNRE", "EOF", "connection re", "Connection reset", "Failed to connect", "end of stream"];
    match library {
        _ if is_write && text.contains("outcome is unknown") => Ok("a write had started on a killed coordinator"),
        // JDBC tries a poll again, but not a POST.
        "go" | "javascript" | "jdbc-434" | "jdbc-484"
            if is_cut.iter().any(|words| text.contains(words)) || text.contains("Error executing query") =>
        {
            Ok("a killed replica cut a request that the client does not retry")
        }
        _ => Err(error),
    }
}

async fn work(mut client: Client, table: &str, first: usize, end: Instant) -> Result<Record> {
    let mut record = Record::default();
    for number in (first..).take_while(|_| Instant::now() < end) {
        let is_write = number % 4 == 0;
        match client.run(&if is_write { format!("INSERT INTO {table} VALUES {number}") } else { READ.into() }).await {
            Ok(_) if is_write => record.written.push(number),
            Ok(answer) => (assert_eq!(answer, "15007"), record.reads += 1).1,
            Err(error) => record.failures.push(excuse(client.library, is_write, error)?),
        }
        pause(3.0).await;
    }
    Ok(record)
}

async fn trouble(cluster: &Cluster, end: Instant) -> Result<usize> {
    let targets = ["coordinator", "gateway", "worker"].into_iter();
    let events = targets.flat_map(|role| [(role, true), (role, false)]).chain([("spec", false)]).cycle();
    let mut count = 0;
    for (role, is_kill) in events.take_while(|_| Instant::now() < end) {
        count += 1;
        println!("{role}, {}", if is_kill { "killed" } else { "changed or evicted" });
        match cluster.pods(role).await?.into_iter().find(|pod| !pod.terminating) {
            Some(pod) if is_kill => cluster.inflict(Fault::Killed, &pod).await?,
            Some(pod) => cluster.evict(&pod).await?,
            None => cluster.edit(json!({"properties": {"query.max-history": 100 + count}})).await?,
        }
        pause(20.0).await;
        cluster.ready().await?;
    }
    Ok(count)
}

/// As the cleaner's Jobs do, but without pause and with no minimum age. Gives the sweeps that met live files.
async fn sweep(cluster: &Cluster, end: Instant) -> Result<usize> {
    let (root, namespace) = (cluster.spool().await?.url, &cluster.namespace);
    let secret = namespace.secret_value("analytics-internal", "shared-secret").await?;
    let lookup = format!("analytics-coordinators.{}.svc.cluster.local:8080", namespace.name);
    let mut met = 0;
    while Instant::now() < end {
        let pods = cluster.pods("coordinator").await?.into_iter().filter(|pod| !pod.address.is_empty());
        let urls: String = pods.map(|pod| format!(" --trino http://{}:8080", pod.address)).collect();
        let flags = format!("--owner {} --lookup {lookup} --min-age 0s --delete -o json", cluster.uid);
        let mut sweep = command(&format!("querycluster sweep --spool {root} {flags} {urls}"));
        // It refuses while a coordinator is away or starting.
        let report = output(sweep.envs(s3_environment(MINIO)).env("TRINO_SHARED_SECRET", &secret), "").await?.stdout;
        let report: Value = serde_json::from_slice(&report).unwrap_or_default();
        met += usize::from(report["files"]["live"]["files"].as_u64() > Some(0));
        pause(1.0).await;
    }
    Ok(met)
}

#[tokio::test]
async fn no_read_fails_and_no_row_is_written_twice() -> Result<()> {
    let cluster = Cluster::start("soak", json!({})).await?;
    let (trino, table, end) = (cluster.trino(), table(&cluster).await?, Instant::now() + LENGTH);
    let clients = try_join_all(LIBRARIES.map(|library| Client::start(library, &trino.url))).await?;
    let work = clients.into_iter().zip(0..).map(|(client, index)| work(client, &table, index * 1_000_001, end));
    let (records, events, sweeps) = tokio::try_join!(try_join_all(work), trouble(&cluster, end), sweep(&cluster, end))?;

    let rows = trino.query(&format!("SELECT n, count(*) FROM {table} GROUP BY 1")).await?.rows;
    assert!(rows.iter().all(|row| row[1] == 1), "a row was written twice");
    let written: Vec<_> = records.iter().flat_map(|record| &record.written).collect();
    assert!(written.iter().all(|number| rows.contains(&json!([number, 1]))), "a row was lost");
    let mut failures = BTreeMap::<_, usize>::new();
    records.iter().flat_map(|record| &record.failures).for_each(|cause| *failures.entry(cause).or_default() += 1);
    let reads: usize = records.iter().map(|record| record.reads).sum();
    println!("{events} events, {reads} reads, {} writes, and these failures: {failures:?}", written.len());
    println!("{sweeps} sweeps met live files");
    assert!(events >= 7 && reads > 100 && sweeps > 10);
    Ok(())
}
