//! `querycluster sweep` beside s5cmd and rm.

use std::{path::Path, time::Instant};

use e2e::{
    Context, Result, ensure, pause,
    proxy::{Call, Proxy},
    setting,
    shell::{check, command, run as shell},
    spool::{MINIO, Spool, dead_query, s3_environment, s5cmd, spool_key},
    trino::fake_coordinator,
};
use serde_json::{Value, json};

use crate::{median, rounded};

const RUNS: usize = 3;
const OBJECTS: usize = 20_000;
const FILES_PER_TASK: usize = 20;
const FILES_PER_QUERY: usize = 1000;
const DELAY_SECONDS: f64 = 0.15;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    cpu: f64,
    mebibytes: f64,
}

fn medians(costs: &[Cost]) -> Cost {
    let of = |field: fn(&Cost) -> f64| median(costs.iter().map(field));
    Cost { seconds: of(|cost| cost.seconds), cpu: of(|cost| cost.cpu), mebibytes: of(|cost| cost.mebibytes) }
}

impl From<Cost> for Value {
    fn from(cost: Cost) -> Self {
        json!({"seconds": rounded(cost.seconds), "cpuSeconds": rounded(cost.cpu), "mebibytes": rounded(cost.mebibytes)})
    }
}

/// Runs a program under GNU time, and returns its output too.
async fn measure(line: &str, endpoint: &str) -> Result<(Cost, String)> {
    let figures = tempfile::NamedTempFile::new()?;
    let line = line.replace("querycluster ", &format!("{} ", setting("QUERYCLUSTER")));
    let mut timed = command(&format!("/usr/bin/time -f %U,%S,%M -o {} {line}", figures.path().display()));
    let started = Instant::now();
    let output = check(timed.envs(s3_environment(endpoint)), "").await?;
    let seconds = started.elapsed().as_secs_f64();
    let figures: Vec<f64> =
        std::fs::read_to_string(figures.path())?.trim().split(',').map(str::parse).collect::<Result<_, _>>()?;
    let cost = Cost { seconds, cpu: figures[0] + figures[1], mebibytes: figures[2] / 1024.0 };
    eprintln!("{line:.100}: {}", Value::from(cost));
    Ok((cost, output))
}

/// Checks that the sweep really met every file.
async fn sweep(url: &str, coordinator: &Proxy, endpoint: &str, delete: bool, files: usize) -> Result<Cost> {
    let (flags, fate) = if delete { ("--delete --sole-owner", "deleted") } else { ("", "dead") };
    let line = format!(
        "querycluster sweep --spool {url} --trino {} --former-coordinator dead2 --min-age 0s -o json {flags}",
        coordinator.url
    );
    let (cost, report) = measure(&line, endpoint).await?;
    let report: Value = serde_json::from_str(&report)?;
    ensure!(report["files"][fate]["files"] == files, "{}", report["files"]);
    Ok(cost)
}

fn fill_folder(folder: &Path, files: usize, content: &str) -> Result<()> {
    for file in 0..files {
        let path =
            folder.join(spool_key(&dead_query(file / FILES_PER_QUERY), file / FILES_PER_TASK, file % FILES_PER_TASK));
        if file % FILES_PER_TASK == 0 {
            std::fs::create_dir_all(path.parent().context("a key has a folder")?)?;
        }
        std::fs::write(path, content)?;
    }
    Ok(())
}

/// Lets the disk settle, and the store's clock pass the last write.
async fn settle() -> Result<()> {
    shell("sync").await?;
    pause(1.5).await;
    Ok(())
}

async fn on_minio(coordinator: &Proxy, scratch: &Path) -> Result<Value> {
    let (source, bucket) = (scratch.join("source"), format!("s3://bench-{:x}", rand::random::<u32>()));
    let url = format!("{bucket}/spool");
    fill_folder(&source, OBJECTS, "x")?;
    s5cmd(&format!("mb {bucket}"), "").await?;
    let slow = Proxy::start(MINIO, async |call: Call| {
        pause(DELAY_SECONDS).await;
        call.forward().await
    })
    .await?;

    let [mut our_scans, mut their_scans, mut our_deletes, mut their_deletes] = [const { Vec::new() }; 4];
    for run in 0..2 * RUNS {
        s5cmd(&format!("--log error --numworkers 16 cp {}/ {url}/", source.display()), "").await?;
        settle().await?;
        if run % 2 == 0 {
            their_scans.push(measure(&format!("s5cmd ls {url}/*"), &slow.url).await?.0);
            their_deletes.push(measure(&format!("s5cmd --log error rm {url}/*"), MINIO).await?.0);
        } else {
            our_scans.push(sweep(&url, coordinator, &slow.url, false, OBJECTS).await?);
            our_deletes.push(sweep(&url, coordinator, MINIO, true, OBJECTS).await?);
        }
        Spool::at(&url).wait_for_keys(0, &[]).await?;
    }
    let [our_scan, their_scan, ours, theirs] =
        [our_scans, their_scans, our_deletes, their_deletes].map(|costs| medians(&costs));
    let times_faster = rounded(their_scan.seconds / our_scan.seconds);
    let delete_met =
        ours.seconds <= theirs.seconds && ours.cpu <= theirs.cpu / 2.0 && ours.mebibytes <= theirs.mebibytes / 2.0;
    Ok(json!({
        "scan": {"ours": Value::from(our_scan), "s5cmd": Value::from(their_scan), "timesFaster": times_faster, "met": times_faster >= 2.0},
        "deleteOnMinio": {"ours": Value::from(ours), "s5cmd": Value::from(theirs), "met": delete_met},
        "smallSpool": small_spool(coordinator, &url).await?,
    }))
}

async fn small_spool(coordinator: &Proxy, url: &str) -> Result<Value> {
    let counter = Proxy::start(MINIO, Call::forward).await?;
    sweep(url, coordinator, &counter.url, true, 0).await?;
    let when_empty = counter.take_calls().len();
    for task in 0..12 {
        Spool::at(url).plant(&spool_key(&dead_query(task % 3), task, 0)).await?;
    }
    settle().await?;
    coordinator.take_calls();
    sweep(url, coordinator, &counter.url, true, 12).await?;
    let (requests, questions) = (
        counter.take_calls().len(),
        coordinator.take_calls().iter().filter(|call| call.contains("/v1/query/")).count(),
    );
    // One question for each query, and the control questions.
    let met = requests <= 6 && questions == 3 + 16;
    Ok(json!({"requestsWhenEmpty": when_empty, "requests": requests, "queries": 3, "questions": questions, "met": met}))
}

async fn on_volume(coordinator: &Proxy, scratch: &Path) -> Result<Value> {
    let folder = scratch.join("spool");
    let url = format!("file://{}", folder.display());
    let filled = async |files| fill_folder(&folder, files, "").and(settle().await);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        filled(100_000).await?;
        theirs.push(measure(&format!("rm -rf {}", folder.display()), "").await?.0);
        filled(100_000).await?;
        ours.push(sweep(&url, coordinator, "", true, 100_000).await?);
        ensure!(std::fs::read_dir(&folder)?.next().is_none(), "the sweep left folders");
    }
    filled(1_000_000).await?;
    let large = sweep(&url, coordinator, "", true, 1_000_000).await?;
    let (ours, theirs) = (medians(&ours), medians(&theirs));
    let growth = rounded(large.seconds / ours.seconds);
    Ok(json!({
        "deleteOnVolume": {"ours": Value::from(ours), "rm": Value::from(theirs), "met": ours.seconds <= theirs.seconds},
        "million": {"ours": Value::from(large), "timesLongerThan100k": growth, "met": growth <= 13.0 && large.mebibytes < 32.0},
    }))
}

pub async fn run() -> Result<Value> {
    let (coordinator, scratch) = (fake_coordinator("lab").await?, tempfile::tempdir_in(setting("LAB_STATE"))?);
    let mut result = on_volume(&coordinator, scratch.path()).await?;
    e2e::kubernetes::merge(&mut result, &on_minio(&coordinator, scratch.path()).await?);
    result["met"] = json!(result.as_object().into_iter().flatten().all(|(_, part)| part["met"] == true));
    Ok(result)
}
