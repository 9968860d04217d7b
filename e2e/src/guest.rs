//! The story as a guest in someone's own cluster: through kubectl and Helm alone, in a namespace that goes afterwards.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::process::Child;

use crate::{
    Result,
    bare::free_port,
    cluster::read_example,
    ensure, eventually,
    faults::NO_NOTICE,
    holds,
    kubernetes::{merge, text},
    repository, setting,
    shell::{check, command, run},
    story::step,
    trino::Trino,
};

const CRD: &str = "crd/queryclusters.querycluster.dev";
/// Takes some seconds, in several stages, and needs no table.
const SQL: &str = "SELECT count(DISTINCT n) FROM TABLE(sequence(start => 1, stop => 1000)) a(n), \
    UNNEST(sequence(1, 9999)) b(m), UNNEST(sequence(1, 10)) c(k) WHERE ln(n + m + k) > 0";
/// Has too many rows for one reply, so its spool stays while they are unread.
const WIDE: &str = "SELECT n, count(*) FROM TABLE(sequence(start => 1, stop => 300000)) t(n) GROUP BY 1";

struct Guest {
    context: String,
    namespace: String,
}

pub async fn tell(context: &str, image: &str) -> Result<()> {
    let contexts = run("kubectl config get-contexts -o name").await?;
    ensure!(
        contexts.lines().any(|name| name == context),
        "kubectl has no context {context:?}; set CONTEXT to one of:\n{contexts}"
    );
    let guest =
        Guest { context: context.into(), namespace: format!("querycluster-demo-{:04x}", rand::random::<u16>()) };
    let had_crd = !guest.kubectl(&format!("get {CRD} --ignore-not-found"), "").await?.is_empty();
    guest.kubectl(&format!("create namespace {}", guest.namespace), "").await?;
    let told = tokio::select! {
        told = guest.story(image, had_crd) => told,
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("interrupted")),
    };
    let removed = step("Remove what the demo made", async || {
        // The cluster's finalizer needs the operator, which goes with the namespace.
        if !guest.kubectl(&format!("get {CRD} --ignore-not-found"), "").await?.is_empty() {
            guest.kubectl("delete queryclusters --all --timeout 5m", "").await?;
        }
        let crd = if had_crd { "" } else { CRD };
        Ok((
            (),
            guest
                .kubectl(&format!("delete namespace/{} {crd} --ignore-not-found --timeout 5m", guest.namespace), "")
                .await?,
        ))
    });
    told.and(removed.await)
}

impl Guest {
    fn command(&self, arguments: &str) -> tokio::process::Command {
        let mut kubectl = command("kubectl --context");
        kubectl.args([&self.context, "--namespace", &self.namespace]).args(arguments.split_whitespace());
        kubectl
    }

    async fn kubectl(&self, arguments: &str, input: &str) -> Result<String> {
        check(&mut self.command(arguments), input).await
    }

    async fn install(&self, image: &str, had_crd: bool) -> Result<((), String)> {
        let others = "get deployments --all-namespaces -l app.kubernetes.io/name=querycluster-operator -o name";
        if !self.kubectl(others, "").await?.is_empty() {
            return Ok(((), "this cluster has the operator already".into()));
        }
        let ((name, tag), namespace) = (image.rsplit_once(':').unwrap_or((image, "")), &self.namespace);
        let values = json!({"image": {"repository": name, "tag": tag}, "watchNamespaces": [namespace], "crds": {"install": !had_crd}});
        let mut helm = command(&format!("helm install querycluster --namespace {namespace} --wait --timeout 3m -f -"));
        let installed = check(
            helm.args([&repository("charts/querycluster-operator"), "--kube-context", &self.context]),
            &values.to_string(),
        )
        .await;
        installed.map_err(|error| {
            error.context(format!("the operator did not start; can the cluster's nodes get {image}?"))
        })?;
        Ok(((), format!("the operator runs in {namespace}, and watches nothing else")))
    }

    async fn connect(&self) -> Result<(Child, Trino)> {
        let port = free_port()?;
        let forward =
            self.command(&format!("port-forward service/analytics {port}:8080")).stdout(Stdio::null()).spawn()?;
        let trino = Trino::at(&format!("http://127.0.0.1:{port}"));
        eventually(60, "a first query", async || trino.query("SELECT 1").await).await?;
        Ok((forward, trino))
    }

    async fn story(&self, image: &str, had_crd: bool) -> Result<()> {
        step("Install the chart", async || self.install(image, had_crd).await).await?;
        step("Apply examples/volume.yaml", async || {
            let mut manifest = read_example("volume")?;
            merge(
                &mut manifest["spec"],
                &json!({"version": setting("TRINO"), "cleaner": {"minAge": "0s", "suspend": true}}),
            );
            // The story is about retried tasks, which its short queries have only under this policy.
            manifest["spec"]["retry"]["policy"] = json!("Task");
            self.kubectl("apply -f -", &manifest.to_string()).await?;
            self.kubectl("wait qc/analytics --for condition=Ready --timeout 15m", "").await?;
            Ok(((), self.kubectl("get qc", "").await?))
        })
        .await?;
        let (_forward, trino) = self.connect().await?;

        step("Kill a worker in the middle of a query", async || {
            let (id, running) = trino.spawn(SQL).await?;
            let victim = trino.busy_worker(&id, &[]).await?;
            self.kubectl(&format!("delete pod {victim} {NO_NOTICE}"), "").await?;
            holds(running.await??.rows == [json!([1000])], "a wrong answer")?;
            Ok(((), format!("killed {victim}; tasks retried: {}; the answer is right", trino.retries(&id).await?)))
        })
        .await?;
        step("Kill the coordinator in the middle of another", async || {
            let (_cut, (id, running)) = (trino.half_read(WIDE).await?, trino.spawn(SQL).await?);
            trino.busy_worker(&id, &[]).await?;
            self.kubectl(&format!("delete pod -l app.kubernetes.io/component=coordinator {NO_NOTICE}"), "").await?;
            let query = running.await??;
            holds(query.rows == [json!([1000])], "a wrong answer")?;
            Ok(((), format!("the gateway ran {id} again as {}, and the answer is right", query.last_id)))
        })
        .await?;
        step("Let the cleaner run while a third query does", async || {
            let live = trino.half_read(WIDE).await?;
            self.kubectl("annotate qc/analytics querycluster.dev/sweep=1", "").await?;
            self.kubectl("wait qc/analytics --for jsonpath={.status.cleaner.lastRequest}=1 --timeout 5m", "").await?;
            let cluster: Value = serde_json::from_str(&self.kubectl("get qc/analytics -o json", "").await?)?;
            let swept = text(&crate::cluster::has_reason(&cluster, "SpoolClean", "Swept")?["message"]);
            holds(live.finish().await?.rows.len() == 300_000, "a wrong answer")?;
            Ok(((), format!("{swept}\nthe third query read the rest of its rows from the spool")))
        })
        .await
    }
}
