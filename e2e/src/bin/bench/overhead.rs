//! What fault tolerance costs while nothing fails. The policies take turns on one cluster, so they share its JVMs.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use e2e::{
    NODE, Result,
    cluster::Cluster,
    ensure,
    faults::Fault,
    pause, setting,
    spool::MINIO,
    tpch::{self, Question},
    trino::Trino,
    warehouse,
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::mpsc,
};

use crate::median;

const DELAY: Duration = Duration::from_millis(25);
const ROUNDS: usize = 3;
const LONG_SECONDS: f64 = 60.0;
const KILLS: usize = 5;
/// Trino's defaults for what the operator changes about a task that does not fail.
const STOCK_TASK: &str =
    "retry_policy=TASK,fault_tolerant_execution_task_memory=5GB,fault_tolerant_execution_coordinator_task_memory=2GB";

/// Every byte reaches the store late, and none waits for the one before.
async fn relay(client: TcpStream) -> Result<()> {
    let store = TcpStream::connect(MINIO.trim_start_matches("http://")).await?;
    client.set_nodelay(true).and(store.set_nodelay(true))?;
    let ((mut requests, mut to_client), (mut replies, mut to_store)) = (client.into_split(), store.into_split());
    let (sent, mut under_way) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; 256 << 10];
        while let length @ 1.. = requests.read(&mut buffer).await? {
            sent.send((Instant::now() + DELAY, buffer[..length].to_vec()))?;
        }
        Result::<()>::Ok(())
    };
    let write = async move {
        while let Some((arrival, bytes)) = under_way.recv().await {
            tokio::time::sleep_until(arrival.into()).await;
            to_store.write_all(&bytes).await?;
        }
        Ok(())
    };
    let answer = async move { Ok(tokio::io::copy(&mut replies, &mut to_client).await?) };
    tokio::try_join!(read, write, answer).map(drop)
}

async fn distant_store() -> Result<String> {
    let listener = TcpListener::bind((NODE, 0)).await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client));
        }
    });
    Ok(url)
}

async fn seconds(trino: &Trino, question: &Question) -> Result<f64> {
    let query = trino.query(&question.sql).await?;
    question.check(&query.rows).map(|()| query.took.as_secs_f64())
}

/// The geometric mean of each query's median, for each client.
async fn short<const N: usize>(clients: [&Trino; N], questions: &[Question]) -> Result<[f64; N]> {
    let mut logarithms = [0.0; N];
    for question in questions {
        let mut times = [const { Vec::new() }; N];
        // The first round warms the JVMs.
        for round in 0..=ROUNDS {
            // Each policy goes first once.
            for index in (0..N).map(|index| (index + round) % N) {
                let milliseconds = seconds(clients[index], question).await? * 1000.0;
                times[index].extend((round > 0).then_some(milliseconds));
            }
        }
        let times = times.map(median);
        eprintln!("query {}: {times:?} ms", question.number);
        logarithms.iter_mut().zip(times).for_each(|(sum, time)| *sum += time.ln());
    }
    Ok(logarithms.map(|sum| (sum / questions.len() as f64).exp().round()))
}

/// The gateway has never seen this statement, so it pays for the start that it gives up.
async fn slow_seconds(trino: &Trino, factor: u32) -> Result<f64> {
    let alias: String = (0..12).map(|_| rand::random_range('a'..='z')).collect();
    let query = trino.query(&format!("SELECT * FROM ({}) {alias}", warehouse::slow(factor))).await?;
    eprintln!("a factor of {factor}: {:.1?}", query.took);
    warehouse::check(&query).map(|()| query.took.as_secs_f64())
}

/// Counts the right answers of each kind, and lists the failures.
async fn under_kills(cluster: &Cluster, trino: &Trino, questions: &[Question], factor: u32) -> Result<Value> {
    let is_over = Cell::new(false);
    let kill = async {
        for _ in 0..KILLS {
            pause(30.0).await;
            let workers = cluster.pods("worker").await?;
            cluster.inflict(Fault::Deleted, &workers[rand::random_range(0..workers.len())]).await?;
        }
        is_over.set(true);
        Result::<()>::Ok(())
    };
    let short = repeat_until(&is_over, async |turn| seconds(trino, &questions[turn % questions.len()]).await);
    let long = repeat_until(&is_over, async |_| slow_seconds(trino, factor).await);
    let (killed, short, long) = tokio::join!(kill, short, long);
    killed?;
    Ok(json!({"kills": KILLS, "short": short.0, "long": long.0, "failures": ([short.1, long.1].concat())}))
}

async fn repeat_until(is_over: &Cell<bool>, query: impl AsyncFn(usize) -> Result<f64>) -> (usize, Vec<String>) {
    let (mut right, mut failures) = (0, Vec::new());
    while !is_over.get() {
        match query(right + failures.len()).await {
            Ok(_) => right += 1,
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    (right, failures)
}

pub async fn run() -> Result<Value> {
    let (mut catalogs, exchange) = (warehouse::catalogs(), json!({"s3": {"endpoint": distant_store().await?}}));
    catalogs.as_array_mut().expect("it is a list").push(tpch::catalog());
    let spec = json!({"retry": {"policy": "Auto"}, "exchange": exchange, "trino": {"catalogs": catalogs}});
    let cluster = Cluster::start("overhead", spec).await?;
    let auto = cluster.trino().with_header("X-Trino-Catalog", "hive").with_header("X-Trino-Schema", "tiny");
    tpch::load(&auto, "hive.tiny").await?;
    let [none, stock, task] = ["retry_policy=NONE", STOCK_TASK, "retry_policy=TASK"]
        .map(|it| auto.clone().with_header("X-Trino-Session", it));
    let questions = tpch::questions().await?;
    let [no_retries, short_auto, short_stock] = short([&none, &auto, &stock], &questions).await?;

    let factor = (20.0 * LONG_SECONDS * 1.3 / slow_seconds(&task, 20).await?) as u32;
    let mut long = [const { Vec::new() }; 2];
    for index in [0, 1, 1, 0, 0, 1] {
        long[index].push(slow_seconds([&task, &auto][index], factor).await?);
    }
    let long = long.map(median);
    ensure!(long[0] >= LONG_SECONDS, "the long query took only {} s", long[0]);

    let mix = under_kills(&cluster, &auto, &questions, factor / 8).await?;
    let met = json!({
        "shortAgainstNoRetries": short_auto <= no_retries * 1.2, "shortAgainstStockTask": short_auto * 2.0 <= short_stock,
        "long": long[1] <= long[0] * 1.15, "mix": mix["failures"] == json!([]) && mix["short"] != 0 && mix["long"] != 0,
    });
    Ok(json!({
        "version": setting("TRINO"),
        "shortMilliseconds": {"noRetries": no_retries, "auto": short_auto, "stockTask": short_stock},
        "longSeconds": {"task": long[0], "auto": long[1]}, "mix": mix,
        "met": met.as_object().into_iter().flatten().all(|(_, it)| *it == true), "targets": met,
    }))
}
