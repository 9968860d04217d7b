//! Our gateway, Trino Gateway and no proxy, taking turns before one coordinator.

use std::{
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use axum::response::IntoResponse;
use e2e::{
    Result,
    bare::free_port,
    cluster::{Cluster, example},
    eventually, holds,
    kubernetes::{Namespace, POSTGRES_PASSWORD},
    pause,
    proxy::{Call, Proxy},
    shell::{command, run as shell},
};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::process::Child;

use crate::{
    median,
    process::{cpu_seconds, peak_mebibytes},
    rounded,
};

/// About 1 GB as JSON.
const LARGE: &str = "SELECT n, rpad(CAST(n * m AS varchar), 1000, 'x') FROM TABLE(sequence(start => 1, stop => 1000)) a(n), UNNEST(sequence(1, 1000)) b(m)";

struct Peer {
    url: String,
    process: Child,
}

#[derive(Clone)]
struct Client(reqwest::Client);

impl Client {
    async fn send(&self, request: reqwest::RequestBuilder) -> Result<(Option<String>, usize)> {
        let body = request.header("X-Trino-User", "lab").send().await?.error_for_status()?.bytes().await?;
        // To parse the rows would make the client the bottleneck. All else comes before or after them.
        let ends = [&body[..body.len().min(4096)], &body[body.len().saturating_sub(16_384)..]].concat();
        let ends = String::from_utf8_lossy(&ends);
        holds(!ends.contains(r#""errorName""#), &ends)?;
        let next = ends.split_once(r#""nextUri":""#).and_then(|(_, rest)| rest.split('"').next());
        Ok((next.map(String::from), body.len()))
    }

    async fn post(&self, url: &str, sql: &'static str) -> Result<Option<String>> {
        Ok(self.send(self.0.post(format!("{url}/v1/statement")).body(sql)).await?.0)
    }

    /// Gives the requests and the bytes.
    async fn query(&self, url: &str, sql: &'static str) -> Result<(usize, usize)> {
        let (mut next, mut requests, mut bytes) = (self.post(url, sql).await?, 1, 0);
        while let Some(uri) = next {
            let (uri, size) = self.send(self.0.get(uri)).await?;
            (next, requests, bytes) = (uri, requests + 1, bytes + size);
        }
        Ok((requests, bytes))
    }
}

async fn serving(url: String, process: Child, client: &Client) -> Result<Peer> {
    eventually(180, &format!("{url} to serve"), async || client.query(&url, "SELECT 1").await).await?;
    Ok(Peer { url, process })
}

async fn ours(coordinator: &str, client: &Client) -> Result<Peer> {
    let (port, address) = (free_port()?, coordinator.trim_start_matches("http://"));
    let line =
        format!("querycluster gateway --listen 127.0.0.1:{port} --listen-internal 127.0.0.1:0 --coordinator {address}");
    serving(
        format!("http://127.0.0.1:{port}"),
        command(&line).env("QUERYCLUSTER_TICKET_KEY", "k".repeat(32)).spawn()?,
        client,
    )
    .await
}

/// With its defaults, but for the check of health, which a fake could not pass.
async fn theirs(database: &str, coordinator: &str, client: &Client) -> Result<Peer> {
    let (home, port, file) = (shell("lab trino-gateway").await?, free_port()?, tempfile::NamedTempFile::new()?);
    let config = json!({
        "serverConfig": {"node.environment": "lab", "http-server.http.port": port, "http-server.log.enabled": false},
        "dataStore": {"jdbcUrl": database, "user": "owner", "password": POSTGRES_PASSWORD, "driver": "org.postgresql.Driver"},
        "clusterStatsConfiguration": {"monitorType": "NOOP"},
    });
    std::fs::write(&file, serde_saphyr::to_string(&config)?)?;
    let mut java = command(&format!("java -jar {}/gateway.jar {}", home.trim(), file.path().display()));
    let (process, url) =
        (java.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, format!("http://127.0.0.1:{port}"));
    let backend = json!({"name": "only", "proxyTo": coordinator, "active": true, "routingGroup": "adhoc"});
    let register = async || {
        Ok(client
            .0
            .post(format!("{url}/entity?entityType=GATEWAY_BACKEND"))
            .json(&backend)
            .send()
            .await?
            .error_for_status()?)
    };
    eventually(180, "Trino Gateway to start", register).await?;
    serving(url, process, client).await
}

/// The median time of a query's first poll, over and over. Trino answers it at once when the query has started.
async fn milliseconds(urls: [&str; 3], client: &Client) -> Result<[f64; 3]> {
    let (mut polls, mut times) = (Vec::new(), [const { Vec::new() }; 3]);
    for url in urls {
        polls.push(client.post(url, "SELECT 1").await?.unwrap_or_default());
    }
    // The first half warms the JVMs.
    for round in 0..4000 {
        for (uri, times) in polls.iter().zip(&mut times) {
            let began = Instant::now();
            client.send(client.0.get(uri)).await?;
            times.extend((round >= 2000).then(|| began.elapsed().as_secs_f64() * 1000.0));
        }
    }
    Ok(times.map(median))
}

async fn megabytes_a_second(urls: [&str; 3], client: &Client) -> Result<[f64; 3]> {
    let mut rates = [const { Vec::new() }; 3];
    // The first round warms the JVMs.
    for round in 0..4 {
        for (url, rates) in urls.iter().zip(&mut rates) {
            let (began, (_, bytes)) = (Instant::now(), client.query(url, LARGE).await?);
            holds(bytes > 1_000_000_000, bytes)?;
            rates.extend((round > 0).then(|| bytes as f64 / 1e6 / began.elapsed().as_secs_f64()));
        }
    }
    Ok(rates.map(median))
}

/// A query takes a POST and four polls. One whose SQL says so is held for a second at each poll, and never ends.
async fn fake_coordinator() -> Result<Proxy> {
    static QUERIES: AtomicUsize = AtomicUsize::new(0);
    Proxy::start("", async |call: Call| {
        let (id, page) = match call.target.split('/').collect::<Vec<_>>()[..] {
            [_, _, "statement"] => {
                let number = QUERIES.fetch_add(1, Relaxed);
                (format!("20270101_{:06}_{:05}_bench", number / 100_000, number % 100_000), if call.body.ends_with(b"held") { 9 } else { 0 })
            }
            [_, _, "statement", _, id, _, page] => (id.to_owned(), page.parse().unwrap_or(0)),
            _ => return r#"{"starting":false}"#.into_response(),
        };
        if page > 9 {
            pause(1.0).await;
        }
        let host = call.headers.get("x-forwarded-host").unwrap_or(&call.headers["host"]).to_str().unwrap_or_default();
        let port = call.headers.get("x-forwarded-port").map(|port| format!(":{}", port.to_str().unwrap_or_default()));
        let next = (page != 4).then(|| format!("http://{host}{}/v1/statement/executing/{id}/slug/{}", port.unwrap_or_default(), page + 1));
        let columns = (page > 1).then(|| json!([{"name": "n", "type": "integer"}]));
        let reply = json!({"id": id, "nextUri": next, "columns": columns, "data": (page == 3).then_some([[1]]), "stats": {"state": "RUNNING"}});
        ([("content-type", "application/json")], reply.to_string()).into_response()
    })
    .await
}

/// Of the proxy's own CPU. PostgreSQL's is not counted.
async fn requests_a_cpu_second(peer: &Peer, client: &Client, warm_up: u64) -> Result<f64> {
    let load = async |seconds| {
        let end = Instant::now() + Duration::from_secs(seconds);
        let one = async || {
            let mut requests = 0;
            while Instant::now() < end {
                requests += client.query(&peer.url, "SELECT 1").await?.0;
            }
            Result::<usize>::Ok(requests)
        };
        Result::<usize>::Ok(try_join_all((0..16).map(|_| one())).await?.iter().sum())
    };
    load(warm_up).await?;
    let before = cpu_seconds(&peer.process)?;
    let requests = load(15).await?;
    Ok((requests as f64 / (cpu_seconds(&peer.process)? - before)).round())
}

pub async fn run() -> Result<Value> {
    let (namespace, client) = (Namespace::new("bench").await?, Client(reqwest::Client::new()));
    let database = namespace.postgres().await?;
    let full_speed = json!({"jvmOptions": [], "replicas": 1});
    let spec = json!({"retry": {"policy": "None"}, "coordinator": {"jvmOptions": []}, "workers": full_speed, "trino": {"catalogs": null}});
    let cluster = Cluster::apply(&namespace, &example("minio", spec)?).await?;
    cluster.ready().await?;
    let direct = format!("http://{}:8080", cluster.coordinator().await?.address);
    let (own, other) = (ours(&direct, &client).await?, theirs(&database, &direct, &client).await?);
    let urls = [&*direct, &own.url, &other.url];
    let [direct_time, own_time, other_time] = milliseconds(urls, &client).await?;
    let added = [own_time, other_time].map(|time| rounded(time - direct_time));
    let small_peak = peak_mebibytes(&own.process)?;
    eprintln!("milliseconds added to {direct_time}: {added:?}");
    let rates = megabytes_a_second(urls, &client).await?;
    let large_peak = peak_mebibytes(&own.process)?;
    eprintln!("MB a second: {rates:?}");
    drop((own, other, cluster));

    let fake = fake_coordinator().await?;
    let (own, other) = (ours(&fake.url, &client).await?, theirs(&database, &fake.url, &client).await?);
    let requests = [requests_a_cpu_second(&own, &client, 5).await?, requests_a_cpu_second(&other, &client, 60).await?];
    let held = try_join_all((0..1000).map(|_| client.query(&own.url, "SELECT 1 held")));
    holds(tokio::time::timeout(Duration::from_secs(10), held).await.is_err(), "a held query ended")?;
    let peaks = [peak_mebibytes(&own.process)?, peak_mebibytes(&other.process)?];
    let met = json!({
        "latency": added[0] < 1.0 && added[0] * 4.0 <= added[1], "requests": requests[0] >= requests[1] * 5.0,
        "download": rates[1] >= rates[0] * 0.95, "memory": peaks[0] < 32.0 && large_peak < 32.0,
    });
    Ok(json!({
        "addedMilliseconds": {"ours": added[0], "theirs": added[1], "direct": direct_time},
        "requestsPerCpuSecond": {"ours": requests[0], "theirs": requests[1]},
        "megabytesPerSecond": {"direct": rates[0], "ours": rates[1], "theirs": rates[2]},
        "peakMebibytes": {"beforeDownloads": small_peak, "afterDownloads": large_peak, "with1000Queries": peaks[0], "theirs": peaks[1]},
        "met": met.as_object().into_iter().flatten().all(|(_, it)| *it == true), "targets": met,
    }))
}
