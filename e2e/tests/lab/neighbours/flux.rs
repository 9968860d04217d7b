//! The examples of examples/gitops/flux, from a git repository and a registry on loopback.

use axum::response::IntoResponse;
use e2e::{
    Result,
    bare::free_port,
    cluster::{Cluster, example},
    eventually, holds,
    kubernetes::{Namespace, OPERATOR, merge, released, text},
    proxy::{Call, Proxy},
    repository,
    shell::{check, command, run},
};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Child};

use super::{apply_crds, program, spawn};

/// The two requests of a fetch over HTTP.
async fn serve_git(folder: String, call: Call) -> Result<axum::response::Response> {
    let (kind, option, preamble) = match call.target.contains("/info/refs") {
        true => ("advertisement", "--advertise-refs", "001e# service=git-upload-pack\n0000"),
        false => ("result", "", ""),
    };
    let mut git = command(&format!("git upload-pack --stateless-rpc {option} {folder}"));
    let mut git = git.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn()?;
    git.stdin.take().expect("it is piped").write_all(&call.body).await?;
    let body = [preamble.as_bytes(), &git.wait_with_output().await?.stdout].concat();
    Ok(([("content-type", format!("application/x-git-upload-pack-{kind}"))], body).into_response())
}

async fn controllers(storage: &tempfile::TempDir) -> Result<Vec<Child>> {
    apply_crds("flux").await?;
    let (address, path) = (format!("127.0.0.1:{}", free_port()?), storage.path().display());
    let source =
        format!("source-controller --storage-path {path} --storage-addr {address} --storage-adv-addr {address}");
    let mut all = Vec::new();
    for line in [&source, "kustomize-controller --requeue-dependency 2s", "helm-controller"] {
        all.push(spawn(&mut program(&format!("{line} --metrics-addr 0 --health-addr 0")).await?)?);
    }
    Ok(all)
}

struct Repository {
    folder: String,
    flux: Namespace,
}

impl Repository {
    /// Gives the commit's id.
    async fn commit(&self, file: &str, content: &str) -> Result<String> {
        let path = std::path::Path::new(&self.folder).join(file);
        std::fs::create_dir_all(path.with_file_name(""))?;
        std::fs::write(path, content)?;
        let git = async |line| run(&format!("git -C {} -c user.name=lab -c user.email=lab {line}", self.folder)).await;
        git("add --all").await?;
        git("commit --allow-empty --message change").await?;
        Ok(git("rev-parse HEAD").await?.trim().into())
    }

    /// Commits the cluster, and gives the message with which Flux ends its work on that commit.
    async fn deploy(&self, cluster: &Value, reason: &str) -> Result<String> {
        let commit = self.commit("analytics/cluster.yaml", &cluster.to_string()).await?;
        let request = format!("reconcile.fluxcd.io/requestedAt={commit}");
        self.flux.kubectl(&format!("annotate --overwrite gitrepository/platform {request}")).await?;
        let has_ended = async || {
            let status =
                &serde_json::from_str::<Value>(&self.flux.kubectl("get ks analytics -o json").await?)?["status"];
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            let ready = conditions.find(|it| it["type"] == "Ready").unwrap_or(&Value::Null);
            holds(text(&status["lastAttemptedRevision"]).ends_with(&commit) && ready["reason"] == reason, status)?;
            Ok(text(&ready["message"]))
        };
        eventually(300, &format!("Flux to report {reason}"), async || {
            e2e::pause(1.0).await;
            has_ended().await
        })
        .await
    }
}

#[tokio::test]
async fn installs_the_operator_and_a_cluster_from_git() -> Result<()> {
    run(&format!("helm uninstall {OPERATOR} -n {OPERATOR} --ignore-not-found --wait")).await?;
    let (namespace, flux) = (Namespace::create("flux").await?, Namespace::create("flux-system").await?);
    let (storage, work) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let (_controllers, registry) = (controllers(&storage).await?, format!("127.0.0.1:{}", free_port()?));
    let _registry = spawn(&mut program(&format!("crane registry serve --address {registry}")).await?)?;
    let (_folder, chart) = released(".tgz")?;
    let push = format!("helm push --plain-http {chart} oci://{registry}/charts");
    eventually(30, "the registry", async || run(&push).await).await?;

    let git = Repository { folder: work.path().display().to_string(), flux };
    run(&format!("git init --initial-branch main {}", git.folder)).await?;
    let folder = git.folder.clone();
    let server = Proxy::start("", move |call| {
        let reply = serve_git(folder.clone(), call);
        async { reply.await.expect("git runs") }
    })
    .await?;
    let adapted = |file: &str| {
        let example = std::fs::read_to_string(repository(&format!("examples/gitops/flux/{file}.yaml")))?;
        Result::<String>::Ok(
            example
                .replace("oci://registry.example.com", &format!("oci://{registry}"))
                .replace("registry.example.com", "localhost")
                .replace("https://git.example.com", &server.url)
                .replace("flux-system", &git.flux.name)
                .replace("targetNamespace: analytics", &format!("targetNamespace: {}", namespace.name)),
        )
    };
    git.commit("operator/operator.yaml", &adapted("operator")?).await?;
    check(&mut command("kubectl apply -f -"), &adapted("kustomizations")?).await?;

    const DONE: &str = "ReconciliationSucceeded";
    let good = example(
        "minio",
        json!({"workers": {"replicas": null}, "cleaner": {"minAge": "0s"}, "trino": {"catalogs": null}}),
    )?;
    let changed = |spec: Value| {
        let mut cluster = good.clone();
        merge(&mut cluster["spec"], &spec);
        cluster
    };
    git.deploy(&good, DONE).await?;
    let cluster = Cluster::applied(&namespace, "analytics").await?;
    cluster.condition(0, "Ready", "Running").await?;

    let refused = git.deploy(&changed(json!({"wrokers": {}})), "ReconciliationFailed").await?;
    let stalled =
        git.deploy(&changed(json!({"properties": {"node.environment": "mine"}})), "HealthCheckFailed").await?;
    println!("{refused}\n{stalled}");
    assert!(refused.contains("wrokers") && stalled.contains("QueryCluster") && !stalled.contains("timeout"));
    cluster.trino().query("SHOW SESSION").await?;
    git.deploy(&good, DONE).await?;

    let makes_no_drift = async |manifest: &Value| {
        let before = cluster.get().await?;
        git.deploy(manifest, DONE).await?;
        let after = cluster.get().await?;
        holds(after["metadata"]["generation"] == before["metadata"]["generation"], (before, after))
    };
    makes_no_drift(&good).await?;
    namespace.kubectl("scale qc/analytics --replicas 1").await?;
    makes_no_drift(&good).await?;
    let autoscaled = changed(json!({"workers": {"autoscaling": {"maxReplicas": 1}}}));
    git.deploy(&autoscaled, DONE).await?;
    cluster.trino().query("SELECT count(*) FROM TABLE(sequence(start => 1, stop => 9))").await?;
    makes_no_drift(&autoscaled).await?;

    let spool = cluster.spool().await?;
    git.flux.kubectl("delete ks analytics --timeout 3m").await?;
    namespace.wait_until_gone(180, "queryclusters/analytics").await?;
    spool.wait_for_keys(0, &[]).await?;
    git.flux.kubectl("delete ks,gitrepository --all --timeout 3m").await?;
    run(&format!("kubectl wait --for delete namespace/{OPERATOR} --timeout 3m")).await.map(drop)
}
