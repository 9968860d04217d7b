//! The whole story, which is both the demo and a test.

use std::time::Instant;

use serde_json::{Value, json};

use crate::{
    Result,
    cluster::{Cluster, example},
    ensure, eventually,
    faults::Fault,
    kubernetes::{Namespace, install_operator, merge},
    spool::MARKER,
    warehouse::{self, JOIN, WIDE},
};

/// Prints a step, then what it found and how long it took.
pub async fn step<T>(title: &str, work: impl AsyncFnOnce() -> Result<(T, String)>) -> Result<T> {
    println!("==> {title}");
    let started = Instant::now();
    let (value, found) = work().await?;
    println!("    {} ({:.0} s)", found.trim_end().replace('\n', "\n    "), started.elapsed().as_secs_f64());
    Ok(value)
}

/// `name` is that of an example, and `spec` is merged over it.
pub async fn tell(name: &str, spec: Value) -> Result<Cluster> {
    step("Install the chart", async || Ok((install_operator().await?, "the operator runs as a pod".into()))).await?;

    let cluster = step(&format!("Apply examples/{name}.yaml"), async || {
        // The cleaner is held back at first, so that what a crash leaves can be seen.
        let mut changes = json!({"cleaner": {"minAge": "5s", "suspend": true}});
        merge(&mut changes, &spec);
        let cluster = Cluster::apply(&Namespace::new("story").await?, &example(name, changes)?).await?;
        cluster.ready().await?;
        let table = cluster.namespace.kubectl("get qc").await?;
        Ok((cluster, table))
    })
    .await?;
    let (trino, spool) = (cluster.trino(), cluster.spool().await?);

    step("Load tables", async || {
        warehouse::load(&trino).await?;
        let query = trino.query(JOIN).await?;
        warehouse::check(&query)?;
        Ok(((), format!("a join of 6 million rows with 1.5 million takes {:.1?} undisturbed", query.took)))
    })
    .await?;

    step("Kill a worker in the middle of a query", async || {
        let (id, running) = trino.spawn(&warehouse::slow(4)).await?;
        let victim = cluster.worker(&trino.busy_worker(&id, &[]).await?).await?;
        cluster.inflict(Fault::Deleted, &victim).await?;
        let query = running.await??;
        warehouse::check(&query)?;
        let retries = trino.retries(&id).await?;
        ensure!(retries > 0, "no task was retried, so the fault missed");
        Ok(((), format!("killed {}; tasks retried: {retries}; the answer is right: {}", victim.name, query.rows[0])))
    })
    .await?;

    let dead = step("Kill the coordinator in the middle of another", async || {
        // This one has delivered rows, so it cannot be run again, and it leaves its files behind.
        let cut = trino.half_read(WIDE).await?;
        let ((id, running), coordinator) = (trino.spawn(&warehouse::slow(2)).await?, cluster.coordinator().await?);
        trino.busy_worker(&id, &[]).await?;
        cluster.inflict(Fault::Killed, &coordinator).await?;
        let query = running.await??;
        warehouse::check(&query)?;
        ensure!(query.last_id != id, "the query was not run again, so the fault missed");
        cluster.ready().await?;
        let left = spool.of_query(&cut.id).await?;
        ensure!(!left.is_empty(), "no file was left, so the fault missed");
        let answer = format!("the gateway ran it again, and the client got the right answer: {}", query.rows[0]);
        Ok((
            cut.id,
            format!("{answer}\nthe dead coordinator has left {} files for good, such as\n{}", left.len(), left[0]),
        ))
    })
    .await?;

    step("Let the cleaner run while a third query does", async || {
        let query = trino.half_read(WIDE).await?;
        // Only its being alive may protect its files, and not their age.
        crate::pause(7.0).await;
        let live = spool.of_query(&query.id).await?;
        cluster.edit(json!({"cleaner": {"suspend": false}})).await?;
        let swept = cluster.condition(120, "SpoolClean", "Swept").await?;
        let files = &cluster.status().await?["cleaner"]["lastSweep"]["files"];
        ensure!(spool.of_query(&dead).await?.is_empty(), "the dead query's files are still there: {files}");
        ensure!(!live.is_empty() && spool.of_query(&query.id).await? == live, "the live query's files have changed");
        ensure!(
            files["live"]["files"].as_u64() >= Some(live.len() as u64),
            "the sweep did not see the live query: {files}"
        );
        warehouse::check(&query.finish().await?)?;
        Ok((
            (),
            format!(
                "{}\nthe third query read the rest of its rows from the spool, and its answer is right",
                crate::kubernetes::text(&swept["message"])
            ),
        ))
    })
    .await?;

    step("Sweep once more, on demand", async || {
        let emptied = async || {
            cluster.sweep().await?;
            spool.wait_for_keys(0, &[MARKER]).await
        };
        eventually(60, "an empty spool", emptied).await?;
        Ok(((), format!("only the marker is left\n{}", cluster.namespace.kubectl("get qc").await?)))
    })
    .await?;
    Ok(cluster)
}
