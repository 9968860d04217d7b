//! Druid's story, which is both the demo and a test.

use serde_json::json;

use super::{
    Druid,
    rows::{ROWS, Source},
};
use crate::{
    Context, Result, ensure, eventually,
    faults::Fault,
    kubernetes::{Namespace, install_operator, text},
    spool::MARKER,
    story::step,
};

const FOREIGN: &str = "controller_notes/readme.txt";

pub async fn tell() -> Result<Druid> {
    step("Install the chart", async || Ok((install_operator().await?, "the operator runs as a pod".into()))).await?;
    let (namespace, source) = (Namespace::new("druid").await?, Source::start().await?);
    let spec = json!({"cleaner": {"minAge": "5s", "suspend": true}, "druid": {"results": {"ttl": "90s"}}});
    let druid = step("Apply examples/druid.yaml", async || {
        Ok((Druid::start(&namespace, spec.clone()).await?, namespace.kubectl("get qc,pods").await?))
    })
    .await?;
    let (cluster, spool) = (&druid.cluster, druid.cluster.spool().await?);

    step("Kill a worker in the middle of an INSERT", async || {
        source.hold("events");
        let task = druid.ingest(&source.insert("events")).await?;
        let victim = druid.worker_at(&source.reader_of("events").await?).await?;
        cluster.inflict(Fault::Deleted, &victim).await?;
        source.release("events");
        druid.finish(&task).await?;
        let retries = druid.retries(&task).await?;
        ensure!(retries > 0, "no task was retried, so the fault missed");
        druid.expect_rows("events", ROWS).await?;
        Ok(((), format!("killed {}; tasks retried: {retries}; the table has all {ROWS} rows", victim.name)))
    })
    .await?;

    let query = step("Query from deep storage, and sweep", async || {
        let query = druid.select("SELECT id, digit FROM events").await?;
        druid.finish(&query).await?;
        // Only their time to live may protect them, and not their age.
        crate::pause(6.0).await;
        let kept = &cluster.sweep().await?["files"]["live"]["files"];
        let (pages, files) = (druid.pages(&query).await?, spool.of_query(&query).await?);
        ensure!(pages.iter().sum::<usize>() == ROWS, "the pages have {pages:?} rows");
        ensure!(!files.is_empty() && *kept == files.len(), "the sweep kept {kept} of {files:?}");
        Ok((query, format!("after the sweep, pages of {pages:?} rows come from\n{}", files[0])))
    })
    .await?;

    step("Kill a controller, and sweep while another job runs", async || {
        spool.plant(FOREIGN).await?;
        source.hold("doomed");
        let doomed = druid.ingest(&source.insert("doomed")).await?;
        source.reader_of("doomed").await?;
        let controller = cluster.pods("controller").await?.pop().context("there is no controller pod")?;
        cluster.inflict(Fault::Deleted, &controller).await?;
        ensure!(druid.finish(&doomed).await.is_err(), "the job outlived its controller");
        source.release("doomed");
        source.hold("living");
        let running = druid.ingest(&source.insert("living")).await?;
        source.reader_of("living").await?;
        crate::pause(6.0).await;
        let (left, live) = (spool.of_query(&doomed).await?, spool.of_query(&running).await?);
        ensure!(!left.is_empty() && !live.is_empty(), "no file was there, so the fault missed");
        cluster.sweep().await?;
        ensure!(spool.of_query(&doomed).await?.is_empty(), "the dead job's files are still there");
        ensure!(spool.of_query(&running).await? == live, "the running job's files have changed");
        source.release("living");
        druid.finish(&running).await?;
        Ok(((), text(&cluster.condition(0, "SpoolClean", "Swept").await?["message"]) + "\nthe other job then finished"))
    })
    .await?;

    step("Sweep once the results' time is up", async || {
        let emptied = async || cluster.sweep().await.and(spool.wait_for_keys(0, &[MARKER, FOREIGN]).await);
        eventually(120, "the results to go", emptied).await?;
        Ok(((), format!("nothing of {query} is left; the marker and {FOREIGN} are")))
    })
    .await?;

    cluster.delete("").await?;
    drop(druid);
    step("Delete the cluster, and apply it again", async || {
        let druid = Druid::start(&namespace, spec).await?;
        druid.expect_rows("events", ROWS).await?;
        Ok((druid, format!("the table still has all {ROWS} rows")))
    })
    .await
}
