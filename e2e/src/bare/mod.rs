//! A real API server of a test's own, on loopback, with no controller and no kubelet.

pub mod layer;
pub mod node;

use std::{collections::BTreeSet, process::Stdio};

use http::Method;
use kube::{Client, config::Kubeconfig};
use querycluster::resources::Kind;
use serde_json::{Value, json};
use tokio::process::Child;

use crate::{
    NODE, Result, eventually,
    kubernetes::{OPERATOR, text},
    repository, setting,
    shell::{check, command},
};

pub const CLUSTERS: &str = "queryclusters";
const ADMIN: &str = "admin";
/// Tokens of the chart's service account. The audit log tells them apart.
pub const REPLICAS: [&str; 2] = ["first", "second"];

pub struct Bare {
    folder: tempfile::TempDir,
    ports: [u16; 3],
    _etcd: Child,
    server: Child,
    pub admin: Admin,
}

/// Requests as the cluster's administrator. A kubectl for each would take the CPU.
#[derive(Clone)]
pub struct Admin(pub Client);

/// A request of the operator's, from the audit log.
#[derive(Clone, Debug)]
pub struct Request {
    pub replica: String,
    pub verb: String,
    pub group: String,
    /// With its subresource, as in `pods/log`.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub code: u64,
}

impl Request {
    pub fn is_write(&self) -> bool {
        !["get", "list", "watch"].contains(&&*self.verb) && self.resource != "leases"
    }
}

pub fn free_port() -> Result<u16> {
    Ok(std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

impl Bare {
    /// With nothing installed.
    pub async fn empty() -> Result<Self> {
        let (folder, ports) = (tempfile::tempdir()?, [free_port()?, free_port()?, free_port()?]);
        let [api, etcd, peer] = ports;
        let account = format!("system:serviceaccount:{OPERATOR}:{OPERATOR}");
        let tokens = REPLICAS.map(|replica| format!("{replica},{account},{replica}\n")).concat();
        std::fs::write(folder.path().join("tokens"), format!("{ADMIN},{ADMIN},{ADMIN},system:masters\n{tokens}"))?;
        let rules = json!([{"level": "Metadata", "users": [account]}]);
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules});
        std::fs::write(folder.path().join("policy"), policy.to_string())?;
        for token in REPLICAS.into_iter().chain([ADMIN]) {
            let config = json!({
                "apiVersion": "v1", "kind": "Config", "current-context": "bare",
                "clusters": [{"name": "bare", "cluster": {"server": format!("https://127.0.0.1:{api}"), "insecure-skip-tls-verify": true}}],
                "users": [{"name": "bare", "user": {"token": token}}],
                "contexts": [{"name": "bare", "context": {"cluster": "bare", "user": "bare", "namespace": OPERATOR}}],
            });
            std::fs::write(folder.path().join(token), config.to_string())?;
        }
        let urls =
            format!("--listen-client-urls http://127.0.0.1:{etcd} --advertise-client-urls http://127.0.0.1:{etcd}");
        let etcd =
            spawn(&folder, &format!("etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:{peer} {urls}"))?;
        let admin = Admin(connect(&folder.path().join(ADMIN).to_string_lossy()).await?);
        let bare = Self { server: serve(&folder, ports)?, _etcd: etcd, folder, ports, admin };
        bare.wait_until_ready().await?;
        bare.admin.create_namespace(OPERATOR).await?;
        Ok(bare)
    }

    /// With the chart's CRD and rights. `values` are flags for Helm.
    pub async fn start(values: &str) -> Result<Self> {
        let bare = Self::empty().await?;
        bare.run(&format!("helm install {OPERATOR} {} {values}", repository("charts/querycluster-operator"))).await?;
        bare.run("kubectl wait --for condition=Established crd/queryclusters.querycluster.dev").await?;
        Ok(bare)
    }

    async fn wait_until_ready(&self) -> Result<()> {
        let ready = async || Ok(self.admin.0.request_text(http::Request::get("/readyz").body(Vec::new())?).await?);
        eventually(120, "the API server", ready).await.map(drop)
    }

    pub async fn restart(&mut self) -> Result<()> {
        self.server.kill().await?;
        self.server = serve(&self.folder, self.ports)?;
        self.wait_until_ready().await
    }

    pub fn kubeconfig(&self, token: &str) -> String {
        self.folder.path().join(token).to_string_lossy().into()
    }

    /// kubectl or Helm, as the administrator.
    pub async fn run(&self, line: &str) -> Result<String> {
        check(command(line).env("KUBECONFIG", self.kubeconfig(ADMIN)), "").await
    }

    /// The real program.
    pub fn operator(&self, replica: &str, flags: &str) -> Result<Child> {
        let line =
            format!("querycluster operator --kubeconfig {} --identity {replica} {flags}", self.kubeconfig(replica));
        Ok(command(&line).stderr(std::fs::File::create(self.folder.path().join(format!("{replica}.log")))?).spawn()?)
    }

    pub fn log_of(&self, replica: &str) -> Result<String> {
        Ok(std::fs::read_to_string(self.folder.path().join(format!("{replica}.log")))?)
    }

    /// In the order in which they were answered.
    pub fn requests(&self) -> Result<Vec<Request>> {
        let log = std::fs::read_to_string(self.folder.path().join("audit"))?;
        let mut seen = BTreeSet::new();
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let request = |entry: Value| {
            let object = &entry["objectRef"];
            let resource = [&object["resource"], &object["subresource"]].map(text).join("/");
            Request {
                replica: text(&entry["user"]["uid"]),
                verb: text(&entry["verb"]),
                group: text(&object["apiGroup"]),
                resource: resource.trim_end_matches('/').into(),
                namespace: text(&object["namespace"]),
                name: text(&object["name"]),
                code: entry["responseStatus"]["code"].as_u64().unwrap_or(0),
            }
        };
        // A watch is logged when it starts, and again when it ends.
        Ok(entries.filter(|entry| seen.insert(text(&entry["auditID"]))).map(request).collect())
    }
}

fn spawn(folder: &tempfile::TempDir, line: &str) -> Result<Child> {
    Ok(command(line).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

fn serve(folder: &tempfile::TempDir, [api, etcd, _]: [u16; 3]) -> Result<Child> {
    let key = format!("{}/pki/sa.key", setting("LAB_STATE"));
    spawn(
        folder,
        &format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:{etcd} --bind-address 127.0.0.1 --secure-port {api} --cert-dir . \
             --advertise-address {NODE} --endpoint-reconciler-type none --service-cluster-ip-range 10.128.0.0/16 \
             --token-auth-file tokens --authorization-mode RBAC --disable-admission-plugins ServiceAccount \
             --service-account-issuer bare --service-account-key-file {key} --service-account-signing-key-file {key} \
             --audit-policy-file policy --audit-log-path audit --audit-log-maxsize 4000"
        ),
    )
}

pub async fn connect(kubeconfig: &str) -> Result<Client> {
    Ok(kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(kubeconfig)?, &Default::default())
        .await?
        .try_into()?)
}

/// The collection of a kind, in a namespace or, if that is empty, in all.
pub fn path(kind: Kind, namespace: &str) -> String {
    let resource = kind.resource();
    collection(&resource.api_version, namespace, &resource.plural)
}

pub fn clusters(namespace: &str) -> String {
    collection(querycluster::api::API_VERSION, namespace, CLUSTERS)
}

fn collection(api_version: &str, namespace: &str, plural: &str) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let scope = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
    format!("/{root}/{api_version}{scope}/{plural}")
}

impl Admin {
    /// Null if there is no such object.
    async fn call(&self, method: Method, path: &str, content_type: &str, body: &Value) -> Result<Value> {
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request =
            http::Request::builder().method(method).uri(path).header("content-type", content_type).body(body)?;
        match self.0.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Value::Null),
            other => Ok(other?),
        }
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, "application/json", &Value::Null).await
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.get(path).await?["items"].take()).unwrap_or_default())
    }

    pub async fn create(&self, collection: &str, object: &Value) -> Result<Value> {
        self.call(Method::POST, collection, "application/json", object).await
    }

    pub async fn apply(&self, collection: &str, object: &Value) -> Result<Value> {
        let path = format!("{collection}/{}?fieldManager=test&force=true", text(&object["metadata"]["name"]));
        self.call(Method::PATCH, &path, "application/apply-patch+yaml", object).await
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Result<()> {
        self.call(Method::PATCH, path, "application/merge-patch+json", &patch).await.map(drop)
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        let options = json!({"propagationPolicy": "Background", "gracePeriodSeconds": 0});
        self.call(Method::DELETE, path, "application/json", &options).await.map(drop)
    }

    /// With the Secret that examples/s3.yaml names.
    pub async fn create_namespace(&self, name: &str) -> Result<()> {
        self.apply("/api/v1/namespaces", &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))
            .await?;
        let keys = json!({"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key"});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s3-keys"}, "stringData": keys});
        self.apply(&path(Kind::Secret, name), &secret).await.map(drop)
    }

    /// Has an admission policy refuse every new object of this kind in the namespace.
    pub async fn forbid(&self, kind: Kind, namespace: &str) -> Result<()> {
        const GROUP: &str = "admissionregistration.k8s.io/v1";
        let resource = kind.resource();
        let name = format!("no-{}-in-{namespace}", resource.plural);
        let rule = json!({"apiGroups": [resource.group], "apiVersions": ["*"], "operations": ["CREATE"], "resources": [resource.plural]});
        let policy = json!({
            "matchConstraints": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}, "resourceRules": [rule]},
            "validations": [{"expression": "false", "message": "against the house rules", "reason": "Forbidden"}],
        });
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        for (plural, spec) in [("validatingadmissionpolicies", policy), ("validatingadmissionpolicybindings", binding)]
        {
            self.create(&collection(GROUP, "", plural), &json!({"metadata": {"name": name}, "spec": spec})).await?;
        }
        // The server reads its policies once a second.
        crate::pause(3.0).await;
        Ok(())
    }

    /// CRDs with the names of those that other projects bring, and no schema.
    pub async fn add_optional_kinds(&self) -> Result<()> {
        for resource in [Kind::HTTPRoute, Kind::ServiceMonitor].map(Kind::resource) {
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let crd = json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("{}.{}", resource.plural, resource.group), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
                "spec": {
                    "group": resource.group, "scope": "Namespaced", "names": {"kind": resource.kind, "plural": resource.plural},
                    "versions": [{"name": resource.version, "served": true, "storage": true, "schema": schema}],
                },
            });
            self.apply("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).await?;
        }
        Ok(())
    }
}

/// examples/s3.yaml under another name, with `spec` merged over it. No sweep comes due.
pub fn manifest(name: &str, spec: &Value) -> Result<Value> {
    let mut manifest = crate::cluster::read_example("s3")?;
    json_patch::merge(&mut manifest, &json!({"metadata": {"name": name}, "spec": {"cleaner": {"suspend": true}}}));
    json_patch::merge(&mut manifest["spec"], spec);
    Ok(manifest)
}
