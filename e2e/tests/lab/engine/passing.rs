//! A fault that passes by itself must fail nothing that stock Trino would survive.

use e2e::{
    Result,
    cluster::Cluster,
    faults::{Fault, end_silence, signal},
    holds,
    kubernetes::text,
    pause,
    spool::s5cmd,
    trino::Trino,
    warehouse::{self, SMALL, slow},
};
use serde_json::json;

/// The query has its right answer with no task retried, and the workers go on getting tasks.
async fn goes_unnoticed(trino: &Trino, trouble: impl AsyncFnOnce(&str) -> Result<()>) -> Result<()> {
    let (id, running) = trino.spawn(&slow(10)).await?;
    trouble(&trino.busy_worker(&id, &[]).await?).await?;
    let query = running.await??;
    println!("{:.1?}", query.took);
    warehouse::check(&query)?;
    let retries = trino.retries(&id).await?;
    holds(retries == 0, format!("{retries} retries"))?;
    // Trino would bar a worker for minutes.
    warehouse::check_small(&tokio::time::timeout(std::time::Duration::from_mins(1), trino.query(SMALL)).await??)
}

/// Every read of the table's one file fails at once, for as long as Trino's own retries would last.
async fn outlasts_a_broken_source(cluster: &Cluster) -> Result<()> {
    let (trino, table) = (cluster.trino(), format!("hive.lab.{}", cluster.namespace.name.replace('-', "_")));
    trino.query(&format!("CREATE TABLE {table} AS SELECT 7 n")).await?;
    let file = trino.query(&format!(r#"SELECT "$path", "$file_size" FROM {table}"#)).await?.rows.remove(0);
    let (path, size) = (text(&file[0]), file[1].as_u64().unwrap_or_default());
    let copy = format!("s3://warehouse/{table}");
    s5cmd(&format!("cp {path} {copy}"), "").await?;
    s5cmd(&format!("pipe {path}"), &"x".repeat(size as usize)).await?;
    let (id, running) = trino.spawn(&format!("SELECT sum(n) FROM {table}")).await?;
    pause(130.0).await;
    s5cmd(&format!("mv {copy} {path}"), "").await?;
    let query = running.await??;
    println!("{:.1?}", query.took);
    holds(query.rows == [json!([7])] && trino.retries(&id).await? > 0, query.rows)
}

#[tokio::test]
async fn a_cut_a_stall_and_a_broken_source() -> Result<()> {
    let cluster = &Cluster::start("passing", json!({})).await?;
    let (trino, coordinator) = (cluster.trino(), cluster.coordinator().await?);
    let without_retries = trino.clone().with_header("X-Trino-Session", "retry_policy=NONE");
    let cut = async |_: &str| {
        cluster.inflict(Fault::Silent, &coordinator).await?;
        pause(8.0).await;
        end_silence(&coordinator).await
    };
    let stall = async |worker: &str| {
        let worker = cluster.worker(worker).await?;
        signal(&worker, "STOP").await?;
        pause(9.0).await;
        signal(&worker, "CONT").await
    };
    goes_unnoticed(&trino, async |_| Ok(())).await?;
    let others = async {
        [
            ("a stall", goes_unnoticed(&trino, stall).await),
            ("a cut, with no retries", goes_unnoticed(&without_retries, cut).await),
            ("a cut", goes_unnoticed(&trino, cut).await),
        ]
    };
    let (source, others) = tokio::join!(outlasts_a_broken_source(cluster), others);
    let failures: Vec<_> = others.into_iter().chain([("a source", source)]).filter(|(_, it)| it.is_err()).collect();
    holds(failures.is_empty(), failures)
}
