//! The time that an INSERT on Druid loses to a worker whose pod is deleted.

use std::time::Instant;

use e2e::{
    Result,
    druid::{
        Druid, VERSION,
        rows::{ROWS, Source},
    },
    ensure,
    faults::Fault,
    kubernetes::Namespace,
};
use serde_json::{Value, json};

use crate::{median, rounded};

const RUNS: usize = 5;
const MOST_SECONDS: f64 = 90.0;

/// From the moment that a task starts to read, to the end of the job.
async fn insert(druid: &Druid, source: &Source, table: &str, with_fault: bool) -> Result<f64> {
    druid.ready().await?;
    source.hold(table);
    let task = druid.ingest(&source.insert(table)).await?;
    let reader = druid.worker_at(&source.reader_of(table).await?).await?;
    let started = Instant::now();
    if with_fault {
        druid.cluster.inflict(Fault::Deleted, &reader).await?;
    }
    source.release(table);
    druid.finish(&task).await?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!((druid.retries(&task).await? > 0) == with_fault, "the fault missed, or there was another");
    eprintln!("druid {table}: {seconds:.1} s");
    Ok(seconds)
}

pub async fn run() -> Result<Value> {
    let (druid, source) = (Druid::start(&Namespace::new("bench").await?, json!({})).await?, Source::start().await?);
    let (usual, mut losses) = (insert(&druid, &source, "usual", false).await?, Vec::new());
    for run in 0..RUNS {
        losses.push(rounded(insert(&druid, &source, &format!("lost{run}"), true).await? - usual));
    }
    for run in 0..RUNS {
        druid.expect_rows(&format!("lost{run}"), ROWS).await?;
    }
    let met = losses.iter().all(|lost| *lost <= MOST_SECONDS);
    Ok(
        json!({"version": VERSION, "usualSeconds": rounded(usual), "lostSeconds": median(losses.clone()), "runs": losses, "met": met}),
    )
}
