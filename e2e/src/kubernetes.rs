//! The lab's API server. Writes go through kubectl and Helm, as a user's do.

use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{
    Context, Result, eventually, repository, setting,
    shell::{check, command, run},
    spool::{ACCESS_KEY, SECRET_KEY},
};

pub const OPERATOR: &str = "querycluster";

/// Installs the chart, once. A rebuilt image restarts the operator.
pub async fn install_operator() -> Result<()> {
    static INSTALLED: OnceCell<()> = OnceCell::const_new();
    let install = async || {
        let image = setting("QUERYCLUSTER_IMAGE");
        let (name, tag) = image.rsplit_once(':').context("the image has no tag")?;
        let built = std::fs::metadata(setting("QUERYCLUSTER_ARCHIVE"))?
            .modified()?
            .duration_since(std::time::UNIX_EPOCH)?
            .as_secs();
        check(&mut command("kubectl apply -f -"), &restricted_namespace(OPERATOR).to_string()).await?;
        let values = format!("image.repository={name},image.tag={tag},podAnnotations.built={built}");
        let mut helm = command(&format!(
            "helm upgrade --install {OPERATOR} -n {OPERATOR} --wait --timeout 2m --set-string {values}"
        ));
        check(helm.arg(repository("charts/querycluster-operator")), "").await?;
        run("kubectl wait --for condition=Established crd/queryclusters.querycluster.dev").await.map(drop)
    };
    INSTALLED.get_or_try_init(install).await.copied()
}

/// The API server refuses any pod in it that is below the `restricted` level.
fn restricted_namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})
}

#[derive(Clone)]
pub struct Namespace {
    pub name: String,
    /// Reads are polled, and a kubectl for each would take the CPU from the engine.
    client: kube::Client,
}

impl Namespace {
    /// A fresh namespace, with MinIO's keys in the Secret `minio-keys`.
    pub async fn new(stem: &str) -> Result<Self> {
        install_operator().await?;
        let namespace = Self::open(&format!("{stem}-{:04x}", rand::random::<u16>())).await?;
        namespace.apply(&restricted_namespace(&namespace.name)).await?;
        namespace
            .secret("minio-keys", json!({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}))
            .await?;
        Ok(namespace)
    }

    pub async fn open(name: &str) -> Result<Self> {
        Ok(Self { name: name.into(), client: kube::Client::try_default().await? })
    }

    pub async fn kubectl(&self, arguments: &str) -> Result<String> {
        self.kubectl_with(arguments, &Value::Null).await
    }

    pub async fn kubectl_with(&self, arguments: &str, input: &Value) -> Result<String> {
        check(&mut command(&format!("kubectl -n {} {arguments}", self.name)), &input.to_string()).await
    }

    pub async fn apply(&self, manifest: &Value) -> Result<()> {
        self.kubectl_with("apply -f -", manifest).await.map(drop)
    }

    /// `object` is as in `deployment/name`.
    pub async fn patch(&self, object: &str, patch: Value) -> Result<()> {
        self.kubectl_with(&format!("patch {object} --type merge --patch-file /dev/stdin"), &patch).await.map(drop)
    }

    pub async fn secret(&self, name: &str, data: Value) -> Result<()> {
        self.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})).await
    }

    /// A Secret's values, in the order of their keys.
    pub async fn secret_values(&self, name: &str) -> Result<Vec<String>> {
        let mut kubectl = command(&format!("kubectl -n {} get secret {name} -o", self.name));
        let values = check(kubectl.arg("go-template={{range .data}}{{base64decode . | println}}{{end}}"), "").await?;
        Ok(values.lines().map(String::from).collect())
    }

    /// `path` is as in `pods/name` or `pods?labelSelector=a=b`. Null if there is no such object.
    pub async fn get(&self, path: &str) -> Result<Value> {
        let group = match path.split(['/', '?']).next() {
            Some("queryclusters") => "apis/querycluster.dev/v1alpha1",
            Some("deployments") => "apis/apps/v1",
            Some("jobs") => "apis/batch/v1",
            Some("poddisruptionbudgets") => "apis/policy/v1",
            _ => "api/v1",
        };
        match self
            .client
            .request(http::Request::get(format!("/{group}/namespaces/{}/{path}", self.name)).body(Vec::new())?)
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Value::Null),
            other => Ok(other?),
        }
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(self.get(path).await?["items"].as_array().cloned().unwrap_or_default())
    }

    pub async fn wait_until_gone(&self, seconds: u64, path: &str) -> Result<()> {
        let gone = async || {
            let left = self.get(path).await?;
            let is_gone = left.is_null() || left["items"].as_array().is_some_and(Vec::is_empty);
            anyhow::ensure!(is_gone, "{} {}", left["status"], left["items"][0]["metadata"]["name"]);
            Ok(())
        };
        eventually(seconds, &format!("{path} to go"), gone).await
    }

    /// The messages of the Events with this reason.
    pub async fn events(&self, reason: &str) -> Result<Vec<String>> {
        Ok(self
            .list(&format!("events?fieldSelector=reason={reason}"))
            .await?
            .iter()
            .map(|event| text(&event["message"]))
            .collect())
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// A JSON merge patch.
pub fn merge(base: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return *base = patch.clone() };
    if !base.is_object() {
        *base = json!({});
    }
    for (name, field) in fields {
        merge(&mut base[name], field);
    }
    base.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
}
