//! The time that a query loses to a lost worker: our defaults beside Trino's own.

use std::time::Instant;

use e2e::{
    Result,
    cluster::Cluster,
    ensure, eventually,
    faults::{Fault, end_silence},
    pause, setting,
    warehouse::{self, JOIN},
};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{median, rounded};

const RUNS: usize = 5;
const STOCK: &str = "stock";
/// Each fault, and how many times less than stock we mean to lose.
const TARGETS: [(Fault, &str, f64); 3] =
    [(Fault::Deleted, "podDeleted", 6.0), (Fault::Killed, "processKilled", 6.0), (Fault::Silent, "nodeSilent", 3.0)];
/// A retry within this long of a worker's end counts as at once.
const AT_ONCE_SECONDS: f64 = 3.0;

/// Puts back Trino's default for every property that our defaults change for the sake of recovery.
fn stock() -> Value {
    let old = setting("TRINO") == "434";
    let mut properties = json!({
        "query.remote-task.max-error-duration": "1m",
        "task-retry-attempts-per-task": 4,
        "retry-initial-delay": "10s",
        "retry-max-delay": "1m",
        "fault-tolerant-execution-task-memory": "5GB",
        "fault-tolerant-execution-coordinator-task-memory": "2GB",
        "fault-tolerant-execution-task-runtime-memory-estimation-overhead": "1GB",
        "scheduler.http-client.connect-timeout": "5s",
        "scheduler.http-client.request-timeout": if old { "10s" } else { "20s" },
        "node-manager.http-client.connect-timeout": "5s",
        "node-manager.http-client.request-timeout": "10s",
    });
    if old {
        properties["failure-detector.threshold"] = json!(0.1);
        properties["failure-detector.http-client.connect-timeout"] = json!("5s");
        properties["failure-detector.http-client.request-timeout"] = json!("5m");
    }
    json!({"coordinator": {"properties": properties}})
}

struct Subject {
    name: &'static str,
    cluster: Cluster,
    /// The query's time when nothing goes wrong.
    usual: f64,
}

impl Subject {
    async fn start(name: &'static str, spec: Value) -> Result<Self> {
        let cluster = Cluster::start(name, spec).await?;
        let mut times = Vec::new();
        for _ in 0..4 {
            times.push(cluster.trino().query(JOIN).await?.took.as_secs_f64());
        }
        Ok(Self { name, cluster, usual: median(times.split_off(1)) })
    }

    /// `busy` is held while the run needs the CPU. Stock lets go while it waits out its timeouts.
    async fn lose_worker(&self, fault: Fault, busy: &Mutex<()>) -> Result<f64> {
        let (cluster, trino) = (&self.cluster, self.cluster.trino());
        loop {
            cluster.ready().await?;
            // This varies the phase of Trino's polls.
            pause(rand::random_range(0.0..5.0)).await;
            let turn = busy.lock().await;
            // A fresh worker is slow at first, whatever the settings.
            trino.query(JOIN).await?;
            let (id, running) = trino.spawn(JOIN).await?;
            let victim = cluster.worker(&trino.busy_worker(&id, &[]).await?).await?;
            cluster.inflict(fault, &victim).await?;
            if fault != Fault::Silent {
                cluster.replaced(&victim).await?;
            }
            let turn = (self.name != STOCK).then_some(turn);
            let query = running.await??;
            drop(turn);
            warehouse::check(&query)?;
            if fault == Fault::Silent {
                end_silence(&victim).await?;
            }
            let (lost, retries) = (query.took.as_secs_f64() - self.usual, trino.retries(&id).await?);
            eprintln!("{} {fault:?}: {:.1?} in all, {lost:.1} s lost, {retries} retries", self.name, query.took);
            // A second restart would be delayed, and a silent worker is distrusted for a while.
            if fault != Fault::Deleted {
                let _turn = busy.lock().await;
                cluster.inflict(Fault::Deleted, &cluster.worker(&victim.name).await?).await?;
                cluster.replaced(&victim).await?;
            }
            // Otherwise the task ended just before the fault, and there is nothing to measure.
            if retries > 0 {
                return Ok(lost);
            }
        }
    }

    async fn losses(&self, fault: Fault, busy: &Mutex<()>) -> Result<Vec<f64>> {
        let mut losses = Vec::new();
        for _ in 0..RUNS {
            losses.push(rounded(self.lose_worker(fault, busy).await?));
        }
        Ok(losses)
    }

    /// From the end of a worker whose notice was too short, to its task running on another.
    async fn retry_after_notice(&self, busy: &Mutex<()>) -> Result<f64> {
        let (cluster, trino) = (&self.cluster, self.cluster.trino());
        cluster.ready().await?;
        let _turn = busy.lock().await;
        let (id, running) = trino.spawn(&warehouse::slow(5000)).await?;
        let victim = cluster.worker(&trino.busy_worker(&id, &[]).await?).await?;
        cluster.inflict(Fault::ShortNotice, &victim).await?;
        while tokio::net::TcpStream::connect((&*victim.address, 8080)).await.is_ok() {
            pause(0.05).await;
        }
        let ended = Instant::now();
        let retried = async || {
            let tasks = trino.tasks(&id).await?;
            ensure!(
                tasks
                    .iter()
                    .any(|task| !task.id.ends_with(".0") && task.state == "RUNNING" && task.node != victim.name),
                "{tasks:?}"
            );
            Ok(ended.elapsed().as_secs_f64())
        };
        let delay = eventually(180, "the retry", retried).await?;
        trino.cancel(&id).await?;
        running.abort();
        eprintln!("{} ShortNotice: retried {delay:.1} s after the worker ended", self.name);
        Ok(rounded(delay))
    }
}

pub async fn run() -> Result<Value> {
    // Stock runs are nearly all waiting, so each fault gets a cluster, and the others use the time.
    let (busy, ours, mut stocks) = (Mutex::new(()), Subject::start("ours", json!({})).await?, Vec::new());
    for _ in TARGETS {
        stocks.push(Subject::start(STOCK, stock()).await?);
    }
    let our_runs = async {
        let (mut losses, mut notices) = (Vec::new(), Vec::new());
        for (fault, ..) in TARGETS {
            losses.push(ours.losses(fault, &busy).await?);
        }
        for _ in 0..RUNS {
            notices.push(ours.retry_after_notice(&busy).await?);
        }
        Ok((losses, notices))
    };
    let stock_runs = try_join_all(stocks.iter().zip(TARGETS).map(|(stock, (fault, ..))| stock.losses(fault, &busy)));
    let ((our_losses, notices), stock_losses) = tokio::try_join!(our_runs, stock_runs)?;

    let notice = median(notices.clone());
    let mut met = notice <= AT_ONCE_SECONDS;
    let mut result = json!({
        "version": setting("TRINO"),
        "usualSeconds": {"ours": ours.usual, "stock": median(stocks.iter().map(|stock| stock.usual))},
        "shortNotice": {"retriedAfterSeconds": notice, "runs": notices, "met": met},
    });
    for (((_, name, target), ours), stock) in TARGETS.into_iter().zip(our_losses).zip(stock_losses) {
        let (our_median, stock_median) = (median(ours.clone()), median(stock.clone()));
        let times_less = rounded(stock_median / our_median.max(0.1));
        met &= times_less >= target;
        result[name] = json!({
            "lostSeconds": {"ours": our_median, "stock": stock_median},
            "runs": {"ours": ours, "stock": stock},
            "timesLess": times_less,
            "met": times_less >= target,
        });
    }
    result["met"] = json!(met);
    Ok(result)
}
