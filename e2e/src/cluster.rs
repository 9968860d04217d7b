//! A `QueryCluster` in the lab.

use serde_json::{Value, json};

use crate::{
    Context, Result, ensure, eventually,
    kubernetes::{Namespace, merge, text},
    repository, setting,
    spool::{MINIO, Spool},
    trino::Trino,
    warehouse,
};

pub fn read_example(name: &str) -> Result<Value> {
    let documents: Vec<Value> =
        serde_saphyr::from_multiple(&std::fs::read_to_string(repository(&format!("examples/{name}.yaml")))?)?;
    documents.into_iter().find(|document| document["kind"] == "QueryCluster").context("no cluster in the example")
}

/// An example, pointed at the lab, with `spec` merged over it.
pub fn example(name: &str, spec: Value) -> Result<Value> {
    let mut manifest = read_example(name)?;
    if name == "minio" {
        manifest["spec"]["exchange"]["s3"]["endpoint"] = json!(MINIO);
    }
    // Without the second compiler and the verifier, three JVMs start in seconds on two cores.
    let role =
        json!({"resources": {"limits": {"memory": "3Gi"}}, "jvmOptions": ["-XX:TieredStopAtLevel=1", "-Xverify:none"]});
    let lab = json!({"version": setting("TRINO"), "coordinator": role, "workers": role, "trino": {"catalogs": warehouse::catalogs()}});
    merge(&mut manifest["spec"], &lab);
    // Most scenarios are about the spool and retried tasks, which the lab's short queries have only under this policy.
    manifest["spec"]["retry"]["policy"] = json!("Task");
    merge(&mut manifest["spec"], &spec);
    Ok(manifest)
}

/// The MinIO example on a bucket of the namespace's name. Its Jobs run, but its other pods find no node.
pub fn without_engine(namespace: &Namespace, spec: Value) -> Result<Value> {
    let nowhere = json!({"podTemplate": {"spec": {"nodeSelector": {"lab": "nowhere"}}}});
    let mut base = json!({"coordinator": nowhere, "workers": nowhere, "gateway": nowhere, "exchange": {"s3": {"bucket": namespace.name}}, "cleaner": {"minAge": "0s"}});
    let mut manifest = example("minio", base.take())?;
    merge(&mut manifest["spec"], &spec);
    Ok(manifest)
}

/// The condition, if it is about the current spec and has this reason.
pub fn has_reason(cluster: &Value, kind: &str, reason: &str) -> Result<Value> {
    let mut conditions = cluster["status"]["conditions"].as_array().into_iter().flatten();
    let condition = conditions.find(|condition| condition["type"] == kind).context("there is no such condition")?;
    let is_current = condition["observedGeneration"] == cluster["metadata"]["generation"];
    ensure!(condition["reason"] == reason && is_current, "{condition}");
    Ok(condition.clone())
}

pub struct Cluster {
    pub namespace: Namespace,
    pub name: String,
    pub uid: String,
    pub has_passwords: bool,
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub name: String,
    pub node: String,
    pub address: String,
    pub container: String,
    pub restarts: u64,
    pub ready: bool,
    pub terminating: bool,
}

/// Even a scenario that fails leaves no engine running under the next.
impl Drop for Cluster {
    fn drop(&mut self) {
        let delete = ["-n", &self.namespace.name, "delete", "qc", &self.name, "--wait=false", "--ignore-not-found"];
        let _ = std::process::Command::new("kubectl").args(delete).output();
    }
}

impl Cluster {
    pub async fn apply(namespace: &Namespace, manifest: &Value) -> Result<Self> {
        namespace.apply(manifest).await?;
        Self::applied(namespace, &text(&manifest["metadata"]["name"])).await
    }

    /// One that another tool has applied.
    pub async fn applied(namespace: &Namespace, name: &str) -> Result<Self> {
        let uid = text(&namespace.get(&format!("queryclusters/{name}")).await?["metadata"]["uid"]);
        Ok(Self { namespace: namespace.clone(), name: name.into(), uid, has_passwords: false })
    }

    /// The MinIO example in a new namespace, ready for queries on the warehouse's tables.
    pub async fn start(stem: &str, spec: Value) -> Result<Self> {
        let namespace = Namespace::new(stem).await?;
        let cluster = Self::apply(&namespace, &example("minio", spec)?).await?;
        cluster.ready().await?;
        warehouse::load(&cluster.trino()).await?;
        Ok(cluster)
    }

    pub async fn get(&self) -> Result<Value> {
        self.namespace.get(&format!("queryclusters/{}", self.name)).await
    }

    pub async fn status(&self) -> Result<Value> {
        Ok(self.get().await?["status"].take())
    }

    pub async fn edit(&self, spec: Value) -> Result<()> {
        self.namespace.patch(&format!("qc/{}", self.name), json!({"spec": spec})).await
    }

    pub async fn annotate(&self, name: &str, value: &str) -> Result<()> {
        self.namespace
            .kubectl(&format!("annotate --overwrite qc/{} querycluster.dev/{name}={value}", self.name))
            .await
            .map(drop)
    }

    /// Waits for a condition about the current spec to have this reason, and returns it.
    pub async fn condition(&self, seconds: u64, kind: &str, reason: &str) -> Result<Value> {
        let reached = async || has_reason(&self.get().await?, kind, reason);
        eventually(seconds, &format!("{kind} of {} to be {reason}", self.namespace.name), reached).await
    }

    /// Also waits for the coordinator to see every worker, which takes it some seconds more.
    pub async fn ready(&self) -> Result<()> {
        let ready = async || {
            self.condition(0, "Ready", "Running").await?;
            let mut workers = self.pods("worker").await?;
            workers.retain(|pod| !pod.terminating);
            ensure!(self.pods("coordinator").await?.iter().chain(&workers).all(|pod| pod.ready), "a pod is not ready");
            if !workers.is_empty() {
                let active =
                    self.trino().query("SELECT node_id FROM system.runtime.nodes WHERE state = 'active'").await?.rows;
                ensure!(workers.iter().all(|pod| active.contains(&json!([pod.name]))), "only {active:?} are active");
            }
            Ok(())
        };
        eventually(300, "the cluster to serve", ready).await
    }

    pub async fn pods(&self, component: &str) -> Result<Vec<Pod>> {
        let selector = format!("querycluster.dev/uid={},app.kubernetes.io/component={component}", self.uid);
        let pod = |pod: &Value| {
            let container = &pod["status"]["containerStatuses"][0];
            Pod {
                name: text(&pod["metadata"]["name"]),
                node: text(&pod["spec"]["nodeName"]),
                address: text(&pod["status"]["podIP"]),
                container: text(&container["containerID"]).replace("containerd://", ""),
                restarts: container["restartCount"].as_u64().unwrap_or(0),
                ready: container["ready"] == true,
                terminating: !pod["metadata"]["deletionTimestamp"].is_null(),
            }
        };
        Ok(self.namespace.list(&format!("pods?labelSelector={selector}")).await?.iter().map(pod).collect())
    }

    pub async fn coordinator(&self) -> Result<Pod> {
        self.pods("coordinator").await?.into_iter().find(|pod| !pod.terminating).context("there is no coordinator")
    }

    pub fn trino(&self) -> Trino {
        let mut trino = Trino::at(&format!("http://{}.{}.svc.cluster.local:8080", self.name, self.namespace.name));
        trino.has_password = self.has_passwords;
        trino
    }

    /// The last root that status has recorded.
    pub async fn spool(&self) -> Result<Spool> {
        let status = self.status().await?;
        let root = status["roots"].as_array().and_then(|roots| roots.last()).context("status has no root")?;
        if root["store"]["volume"].is_null() {
            return Ok(Spool::at(&text(&root["url"])));
        }
        let claim = root["store"]["volume"]["claimName"].as_str().map_or(format!("{}-spool", self.name), String::from);
        let volume = text(&self.namespace.get(&format!("persistentvolumeclaims/{claim}")).await?["spec"]["volumeName"]);
        Ok(Spool::at(&format!("file://{}/volumes/{volume}/{}", setting("LAB_STATE"), self.uid)))
    }

    /// Asks for a sweep, and returns `status.cleaner.lastSweep`.
    pub async fn sweep(&self) -> Result<Value> {
        let request = format!("{:x}", rand::random::<u32>());
        self.annotate("sweep", &request).await?;
        let served = async || {
            let status = self.status().await?;
            ensure!(status["cleaner"]["lastRequest"] == request, "{status}");
            Ok(status["cleaner"]["lastSweep"].clone())
        };
        eventually(120, "the sweep", served).await
    }

    pub async fn delete(&self, options: &str) -> Result<()> {
        self.namespace.kubectl(&format!("delete qc {} --wait=false {options}", self.name)).await?;
        self.namespace.wait_until_gone(180, &format!("queryclusters/{}", self.name)).await
    }
}
