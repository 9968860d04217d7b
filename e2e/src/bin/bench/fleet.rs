//! The operator with hundreds of clusters on a bare API server, beside a client that only applies their children.

use std::time::Instant;

use e2e::{
    Context, Result,
    bare::{Admin, Bare, REPLICAS, clusters, connect, free_port, manifest, path},
    eventually, holds,
    kubernetes::OPERATOR,
    pause, repository,
    shell::run as shell,
};
use futures::{StreamExt, TryStreamExt, stream};
use kube::{
    Api,
    api::DynamicObject,
    core::PartialObjectMeta,
    runtime::{WatchStreamExt, watcher},
};
use querycluster::resources::{Blueprint, Kind};
use serde_json::{Value, json};
use tokio::process::Child;

use crate::{
    median,
    process::{cpu_seconds, peak_mebibytes},
    rounded,
};

const RUNS: usize = 3;
const AT_ONCE: usize = 16;
const PER_NAMESPACE: usize = 10;
const UNRELATED: usize = 10_000;
/// Stackable's Trino operator at 200 clusters on two cores: seconds, CPU seconds, MiB, and requests for each.
const STACKABLE: [f64; 4] = [37.0, 7.7, 177.0, 76.0];

fn place(index: usize) -> (String, String) {
    (format!("team-{}", index / PER_NAMESPACE), format!("cluster-{index}"))
}

async fn for_each(count: usize, work: impl AsyncFn(usize) -> Result<()>) -> Result<()> {
    stream::iter(0..count).map(|index| work(index)).buffer_unordered(AT_ONCE).try_collect().await
}

async fn server(count: usize) -> Result<Bare> {
    let bare = Bare::start("").await?;
    for_each(count / PER_NAMESPACE, async |index| bare.admin.create_namespace(&place(index * PER_NAMESPACE).0).await)
        .await?;
    // The server is busy with itself for a moment after it is ready.
    pause(3.0).await;
    Ok(bare)
}

/// Creates the clusters, doing `then` after each, and gives the time until all their Deployments exist.
async fn create(bare: &Bare, count: usize, then: impl AsyncFn(usize) -> Result<()>) -> Result<f64> {
    let (template, started) = (manifest("", &json!({}))?, Instant::now());
    let make = for_each(count, async |index| {
        let ((namespace, name), mut cluster) = (place(index), template.clone());
        cluster["metadata"]["name"] = json!(name);
        bare.admin.create(&clusters(&namespace), &cluster).await?;
        then(index).await
    });
    let api = Api::<PartialObjectMeta<DynamicObject>>::all_with(bare.admin.0.clone(), &Kind::Deployment.resource());
    let all_exist =
        watcher(api, watcher::Config::default()).applied_objects().take(3 * count).try_for_each(async |_| Ok(()));
    let (made, exist) = tokio::join!(make, all_exist);
    made.and(exist.map_err(Into::into))?;
    Ok(started.elapsed().as_secs_f64())
}

async fn baseline(count: usize) -> Result<f64> {
    let bare = server(count).await?;
    let children = |index| {
        let (namespace, name) = place(index);
        Ok(Blueprint::of_manifest(&mut manifest(&name, &json!({}))?, &namespace, |_| None)?.children())
    };
    let children: Vec<_> = (0..count).map(children).collect::<Result<_>>()?;
    // As the operator's account, so that it pays for the same authorization and audit.
    let client = Admin(connect(&bare.kubeconfig(REPLICAS[0])).await?);
    let apply = async |index: usize| {
        for child in &children[index] {
            match (child.kind, path(child.kind, &place(index).0)) {
                (Kind::Secret, path) => client.create(&path, &child.body).await?,
                (_, path) => client.apply(&path, &child.body).await?,
            };
        }
        Ok(())
    };
    create(&bare, count, apply).await
}

struct Operator(Child, u16);

impl Operator {
    async fn start(bare: &Bare) -> Result<Self> {
        let port = free_port()?;
        let operator = Self(
            bare.operator(REPLICAS[0], &format!("--image operator --lease {OPERATOR} --listen 127.0.0.1:{port}"))?,
            port,
        );
        eventually(120, "the operator", async || holds(bare.log_of(REPLICAS[0])?.contains("watching for"), "no watch"))
            .await?;
        Ok(operator)
    }

    async fn passes(&self) -> Result<usize> {
        let metrics = reqwest::get(format!("http://127.0.0.1:{}/metrics", self.1)).await?.text().await?;
        let count =
            metrics.lines().find_map(|line| line.strip_prefix("querycluster_reconcile_duration_seconds_count "));
        Ok(count.context("there is no count of passes")?.parse()?)
    }
}

/// The figures are in the order of [`STACKABLE`].
async fn ours(count: usize) -> Result<(Bare, Operator, [f64; 4])> {
    let bare = server(count).await?;
    let operator = Operator::start(&bare).await?;
    let seconds = create(&bare, count, async |_| Ok(())).await?;
    // What follows the last Deployment counts too.
    pause(2.0).await;
    let figures = [
        seconds,
        cpu_seconds(&operator.0)?,
        peak_mebibytes(&operator.0)?,
        bare.requests()?.len() as f64 / count as f64,
    ];
    eprintln!("{count} clusters: {figures:.1?}, {} passes", operator.passes().await?);
    Ok((bare, operator, figures.map(rounded)))
}

/// How long the operator takes to answer `cause`, until `path` is as it should be. The median of five.
async fn reaction(
    bare: &Bare,
    cause: impl AsyncFn(&str, &str) -> Result<()>,
    shows: (Kind, &str, &str, Value),
) -> Result<f64> {
    let (mut times, (kind, suffix, pointer, expected)) = (Vec::new(), shows);
    for (namespace, name) in (0..5).map(|index| place(index * 37)) {
        let started = Instant::now();
        cause(&namespace, &name).await?;
        while bare.admin.get(&format!("{}/{name}{suffix}", path(kind, &namespace))).await?.pointer(pointer)
            != Some(&expected)
        {
            pause(0.005).await;
        }
        times.push(started.elapsed().as_secs_f64());
    }
    Ok(median(times))
}

/// What a fleet costs once its storage has been checked.
async fn at_rest(bare: &Bare, mut operator: Operator, count: usize) -> Result<Value> {
    let writes = || Result::<_>::Ok(bare.requests()?.iter().filter(|request| request.is_write()).count());
    let checked = async || {
        for _ in 0..50 {
            bare.admin.complete_jobs().await?;
            pause(0.05).await;
        }
        let deleted = bare.requests()?.iter().filter(|request| request.verb == "delete" && request.code < 300).count();
        holds(deleted >= count, deleted)
    };
    eventually(900, "every check of storage", checked).await?;
    pause(3.0).await;
    let (before, cpu) = (writes()?, cpu_seconds(&operator.0)?);
    pause(20.0).await;
    let (idle_writes, idle_cpu, peak) =
        (writes()? - before, cpu_seconds(&operator.0)? - cpu, peak_mebibytes(&operator.0)?);

    let restart = async |operator: &mut Operator| {
        operator.0.kill().await?;
        *operator = Operator::start(bare).await?;
        eventually(300, "a pass over each", async || holds(operator.passes().await? >= count, "too few")).await?;
        peak_mebibytes(&operator.0)
    };
    let alone = restart(&mut operator).await?;
    let unrelated = async |index: usize| {
        let kind = [Kind::Secret, Kind::ConfigMap][index % 2];
        let object = json!({"metadata": {"name": format!("unrelated-{index}")}, "data": {"key": "abcd".repeat(256)}});
        bare.admin.create(&path(kind, &place(index % count).0), &object).await.map(drop)
    };
    for_each(UNRELATED, unrelated).await?;
    let crowded = peak_mebibytes(&operator.0)?.max(restart(&mut operator).await?);
    let restart_writes = writes()? - before - idle_writes;

    let scale = async |namespace: &str, name: &str| {
        bare.admin
            .patch(&format!("{}/{name}", clusters(namespace)), json!({"spec": {"workers": {"replicas": 7}}}))
            .await
    };
    let edit = reaction(bare, scale, (Kind::Deployment, "-worker", "/spec/replicas", json!(7))).await?;
    let delete = async |namespace: &str, name: &str| {
        bare.admin.delete(&format!("{}/{name}", path(Kind::Service, namespace))).await
    };
    let repair = reaction(bare, delete, (Kind::Service, "", "/kind", json!("Service"))).await?;
    Ok(json!({
        "peakMebibytes": peak, "idleWrites": idle_writes, "idleCpuSeconds": rounded(idle_cpu), "writesAfterRestart": restart_writes,
        "mebibytesForUnrelated": rounded(crowded - alone), "editSeconds": edit, "repairSeconds": repair,
        "met": peak < 128.0 && idle_writes + restart_writes == 0 && crowded - alone < 5.0 && edit.max(repair) < 1.0,
    }))
}

async fn render_milliseconds() -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..9 {
        let started = Instant::now();
        shell(&format!("querycluster render -f {}", repository("examples/s3.yaml"))).await?;
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(median(times))
}

pub async fn run() -> Result<Value> {
    let describe = |[seconds, cpu, memory, requests]: [f64; 4], bare: f64, met: bool| {
        let ratio = rounded(seconds / bare);
        json!({
            "seconds": seconds, "bareClientSeconds": rounded(bare), "timesBareClient": ratio, "cpuSeconds": cpu,
            "peakMebibytes": memory, "requestsPerCluster": requests, "met": met && ratio <= 1.5,
        })
    };
    let (mut runs, mut bare_runs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        bare_runs.push(baseline(200).await?);
        eprintln!("200 clusters, bare client: {:.1?}", bare_runs.last());
        runs.push(ours(200).await?.2);
    }
    let small = [0, 1, 2, 3].map(|figure| median(runs.iter().map(|run| run[figure])));
    let beats =
        small.iter().zip(STACKABLE).zip([2.0, 3.0, 4.0, 3.0]).all(|((ours, theirs), times)| ours * times <= theirs);
    let mut result = json!({"clusters200": describe(small, median(bare_runs), beats)});
    eprintln!("{result}");

    let bare_large = baseline(1000).await?;
    let (bare, operator, large) = ours(1000).await?;
    // A fifth more allows for noise, in a single run.
    let is_linear = [1, 3].iter().zip([5.0, 1.0]).all(|(figure, times)| large[*figure] <= small[*figure] * times * 1.2);
    result["clusters1000"] = describe(large, bare_large, is_linear);
    eprintln!("{result}");
    result["atRest"] = at_rest(&bare, operator, 1000).await?;
    let render = render_milliseconds().await?;
    result["met"] = json!(
        render < 50.0 && ["clusters200", "clusters1000", "atRest"].iter().all(|part| result[part]["met"] == true)
    );
    result["renderMilliseconds"] = json!(render);
    Ok(result)
}
