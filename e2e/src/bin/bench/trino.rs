//! The time that a query loses to a lost worker: our defaults beside Trino's own.

use std::time::Instant;

use e2e::{
    Result,
    cluster::Cluster,
    ensure, eventually,
    faults::{Fault, NO_NOTICE, end_silence},
    pause, setting,
    warehouse::{self, JOIN},
};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{median, rounded};

const RUNS: usize = 5;
/// Our losses vary more, with the moment of Trino's next poll.
const OUR_RUNS: usize = 7;
const STOCK: &str = "stock";
/// Each fault, and how many times less than stock we mean to lose.
const TARGETS: [(Fault, &str, f64); 3] =
    [(Fault::Killed, "processKilled", 6.0), (Fault::Deleted, "podDeleted", 6.0), (Fault::Silent, "nodeSilent", 3.0)];
/// A retry within this long of a worker's end counts as at once.
const AT_ONCE_SECONDS: f64 = 3.0;

/// Puts back Trino's default for every property that our defaults change for the sake of recovery.
fn stock() -> Value {
    let old = setting("TRINO") == "434";
    let mut properties = json!({
        "task-retry-attempts-per-task": 4,
        "retry-initial-delay": "10s",
        "retry-max-delay": "1m",
        "fault-tolerant-execution-task-memory": "5GB",
        "fault-tolerant-execution-coordinator-task-memory": "2GB",
        "fault-tolerant-execution-task-runtime-memory-estimation-overhead": "1GB",
        "scheduler.http-client.request-timeout": if old { "10s" } else { "20s" },
        "node-manager.http-client.request-timeout": "10s",
    });
    if old {
        properties["failure-detector.http-client.connect-timeout"] = json!("5s");
        properties["failure-detector.http-client.request-timeout"] = json!("5m");
    }
    // Trino's own minute also gives its connect timeouts, heartbeats and poll, and a restart with no pause.
    json!({"retry": {"workerLostAfter": "1m"}, "coordinator": {"properties": properties}})
}

struct Subject {
    name: &'static str,
    cluster: Cluster,
}

/// The query's seconds with the fault, and just before it with none.
struct Run {
    took: f64,
    usual: f64,
}

impl Subject {
    async fn start(name: &'static str, spec: Value) -> Result<Self> {
        let cluster = Cluster::start(name, spec).await?;
        cluster.trino().query(JOIN).await?;
        Ok(Self { name, cluster })
    }

    /// `busy` keeps one cluster's queries and starting JVMs from slowing another's.
    async fn lose_worker(&self, fault: Fault, busy: &Mutex<()>) -> Result<Run> {
        let (cluster, trino) = (&self.cluster, self.cluster.trino());
        loop {
            cluster.ready().await?;
            // This varies the phase of Trino's polls.
            pause(rand::random_range(0.0..5.0)).await;
            let mut turn = busy.lock().await;
            // A fresh worker is slow at first, whatever the settings.
            trino.query(JOIN).await?;
            let usual = trino.query(JOIN).await?.took.as_secs_f64();
            let (id, running) = trino.spawn(JOIN).await?;
            let victim = cluster.worker(&trino.busy_worker(&id, &[]).await?).await?;
            cluster.inflict(fault, &victim).await?;
            if fault == Fault::Deleted {
                cluster.replaced(&victim).await?;
            }
            let query = if self.name == STOCK && fault != Fault::Killed {
                // It only waits, for more than a minute.
                drop(turn);
                let query = running.await??;
                turn = busy.lock().await;
                query
            } else {
                running.await??
            };
            warehouse::check(&query)?;
            let (took, retries) = (query.took.as_secs_f64(), trino.retries(&id).await?);
            eprintln!("{} {fault:?}: {took:.1} s, from {usual:.1} s, with {retries} retries", self.name);
            if fault == Fault::Silent {
                end_silence(&victim).await?;
            }
            // A second restart would be delayed, and a silent worker is distrusted for a while.
            if fault != Fault::Deleted {
                cluster.delete_pod(&victim, NO_NOTICE).await?;
                cluster.replaced(&victim).await?;
            }
            drop(turn);
            // Otherwise the task ended just before the fault, and there is nothing to measure.
            if retries > 0 {
                return Ok(Run { took, usual });
            }
        }
    }

    async fn runs(&self, count: usize, fault: Fault, busy: &Mutex<()>) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for _ in 0..count {
            runs.push(self.lose_worker(fault, busy).await?);
        }
        Ok(runs)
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
        let (mut runs, mut notices) = (Vec::new(), Vec::new());
        for (fault, ..) in TARGETS {
            runs.push(ours.runs(OUR_RUNS, fault, &busy).await?);
        }
        for _ in 0..RUNS {
            notices.push(ours.retry_after_notice(&busy).await?);
        }
        Ok((runs, notices))
    };
    let stock_runs =
        try_join_all(stocks.iter().zip(TARGETS).map(|(stock, (fault, ..))| stock.runs(RUNS, fault, &busy)));
    let ((our_runs, notices), stock_runs) = tokio::try_join!(our_runs, stock_runs)?;

    let notice = median(notices.clone());
    let mut met = notice <= AT_ONCE_SECONDS;
    let [our_usual, stock_usual] =
        [&our_runs, &stock_runs].map(|runs| median(runs.iter().flatten().map(|run| run.usual)));
    let mut result = json!({
        "version": setting("TRINO"),
        "usualSeconds": {"ours": our_usual, "stock": stock_usual},
        "shortNotice": {"retriedAfterSeconds": notice, "runs": notices, "met": met},
    });
    for (((_, name, target), ours), stock) in TARGETS.into_iter().zip(our_runs).zip(stock_runs) {
        let losses = |runs: Vec<Run>, usual: f64| runs.iter().map(|run| rounded(run.took - usual)).collect::<Vec<_>>();
        let (ours, stock) = (losses(ours, our_usual), losses(stock, stock_usual));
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
