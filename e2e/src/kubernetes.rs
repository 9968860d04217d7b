//! The lab's API server. Writes go through kubectl and Helm, as a user's do.

pub use json_patch::merge;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{
    Context, Result, eventually, setting,
    shell::{check, command, run},
    spool::{ACCESS_KEY, SECRET_KEY},
};

pub const OPERATOR: &str = "querycluster";
pub const POSTGRES_PASSWORD: &str = r#"it's "a" p\u0041ss\word ${HOME} #ö€"#;

/// A copy of a file that `make dist` wrote, outside the checkout. `pattern` is the end of its name.
pub fn released(pattern: &str) -> Result<(tempfile::TempDir, String)> {
    let (dist, folder) = (std::path::PathBuf::from(setting("QUERYCLUSTER_ARCHIVE")), tempfile::tempdir()?);
    let mut files = std::fs::read_dir(dist.parent().context("the archive is in a folder")?)?.flatten();
    let file = files.find(|file| file.file_name().to_string_lossy().ends_with(pattern)).context("run make dist")?;
    let copy = folder.path().join(file.file_name());
    std::fs::copy(file.path(), &copy)?;
    Ok((folder, copy.to_string_lossy().into()))
}

/// Installs the release, once: its chart, or with `INSTALL=kubectl` its manifests. A rebuilt image restarts the operator.
pub async fn install_operator() -> Result<()> {
    static INSTALLED: OnceCell<()> = OnceCell::const_new();
    let install = async || {
        if setting("INSTALL") == "kubectl" {
            let (_folder, manifests) = released("install.yaml")?;
            run(&format!("kubectl apply -f {manifests}")).await?;
            run(&format!("kubectl -n {OPERATOR} rollout status deployment/{OPERATOR} --timeout 2m")).await?;
        } else {
            let built = std::fs::metadata(setting("QUERYCLUSTER_ARCHIVE"))?.modified()?;
            let built = format!("podAnnotations.built={}", built.duration_since(std::time::UNIX_EPOCH)?.as_secs());
            let (_folder, chart) = released(".tgz")?;
            check(&mut command("kubectl apply -f -"), &restricted_namespace(OPERATOR).to_string()).await?;
            run(&format!(
                "helm upgrade --install {OPERATOR} {chart} -n {OPERATOR} --wait --timeout 2m --set-string {built}"
            ))
            .await?;
        }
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
        Self::create(stem).await
    }

    /// The same, under whichever operator is installed.
    pub async fn create(stem: &str) -> Result<Self> {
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

    /// One pod, and a Service of its name. Returns its address once it listens.
    pub async fn serve(
        &self,
        name: &str,
        port: u16,
        image: &str,
        user: u32,
        env: Value,
        folders: &[&str],
    ) -> Result<String> {
        let volume = |folder: &&str| folder.replace('/', "v");
        let env: Vec<_> =
            env.as_object().into_iter().flatten().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let container = json!({
            "name": name, "image": image, "env": env,
            "volumeMounts": Vec::from_iter(folders.iter().map(|folder| json!({"name": volume(folder), "mountPath": folder}))),
            "readinessProbe": {"tcpSocket": {"port": port}, "periodSeconds": 1},
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        });
        let spec = json!({
            "containers": [container], "terminationGracePeriodSeconds": 1,
            "volumes": Vec::from_iter(folders.iter().map(|folder| json!({"name": volume(folder), "emptyDir": {}}))),
            "securityContext": {"runAsUser": user, "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
        });
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec});
        eventually(30, "the namespace's service account", async || self.apply(&pod).await).await?;
        self.kubectl(&format!("expose pod {name} --port {port}")).await?;
        self.kubectl(&format!("wait pod/{name} --for condition=Ready --timeout 3m")).await?;
        Ok(format!("{name}.{}.svc:{port}", self.name))
    }

    /// A database of a user's own, whose login is in the Secret `database`. Returns its JDBC URL.
    pub async fn postgres(&self) -> Result<String> {
        self.secret("database", json!({"username": "owner", "password": POSTGRES_PASSWORD})).await?;
        let env = json!({"POSTGRES_USER": "owner", "POSTGRES_PASSWORD": POSTGRES_PASSWORD, "PGDATA": "/data/postgres"});
        let address = self.serve("postgres", 5432, "postgres:17", 999, env, &["/data", "/var/run/postgresql"]).await?;
        Ok(format!("jdbc:postgresql://{address}/owner"))
    }

    /// Has an admission policy patch every object of this resource, as a mutating webhook would.
    pub async fn mutate(&self, resource: &str, patch: &str) -> Result<()> {
        let operations = if resource == "pods" { json!(["CREATE"]) } else { json!(["CREATE", "UPDATE"]) };
        let policy = json!({
            "reinvocationPolicy": "Never",
            "matchConstraints": {
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}},
                "resourceRules": [{"apiGroups": ["*"], "apiVersions": ["v1"], "operations": operations, "resources": [resource]}],
            },
            "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}],
        });
        for (kind, spec) in
            [("MutatingAdmissionPolicy", policy), ("MutatingAdmissionPolicyBinding", json!({"policyName": self.name}))]
        {
            let version = "admissionregistration.k8s.io/v1beta1";
            self.apply(&json!({"apiVersion": version, "kind": kind, "metadata": {"name": self.name}, "spec": spec}))
                .await?;
        }
        // The server reads its policies once a second.
        crate::pause(2.0).await;
        Ok(())
    }

    pub async fn secret_value(&self, name: &str, key: &str) -> Result<String> {
        let mut kubectl = command(&format!("kubectl -n {} get secret {name} -o", self.name));
        check(kubectl.arg(format!("go-template={{{{index .data \"{key}\" | base64decode}}}}")), "").await
    }

    /// `path` is as in `pods/name` or `pods?labelSelector=a=b`. Null if there is no such object.
    pub async fn get(&self, path: &str) -> Result<Value> {
        let group = match path.split(['/', '?']).next() {
            Some("queryclusters") => "apis/querycluster.dev/v1alpha1",
            Some("deployments") => "apis/apps/v1",
            Some("ingresses" | "networkpolicies") => "apis/networking.k8s.io/v1",
            Some("jobs") => "apis/batch/v1",
            Some("rolebindings") => "apis/rbac.authorization.k8s.io/v1",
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
