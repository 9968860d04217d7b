//! A cluster on a bare API server, and what it leaves there.

use e2e::{
    Context, Result,
    bare::{Admin, clusters, manifest, node::CHILDREN, path},
    cluster::has_reason,
    ensure, eventually, holds,
    kubernetes::{merge, text},
};
use querycluster::resources::Kind;
use serde_json::{Value, json};

pub struct Life {
    pub admin: Admin,
    pub namespace: String,
    pub name: String,
}

/// Asks for a child of every kind but the HTTPRoute.
pub fn elaborate() -> Value {
    json!({
        "serviceAccount": {"annotations": {"role": "a"}},
        "service": {"annotations": {"a": "b"}},
        "ingress": {"host": "trino.example.com"},
        "allowAnonymous": true,
        "networkPolicy": {},
        "monitoring": {},
        "workerGroups": [{"name": "spot", "replicas": 1}],
        "podTemplate": {"spec": {"nodeSelector": {"a": "b"}}},
        "workers": {"properties": {"a": "b"}},
        "rollout": {"maxWait": "0s"},
    })
}

impl Life {
    pub async fn new(admin: &Admin, namespace: &str) -> Result<Self> {
        admin.create_namespace(namespace).await?;
        Ok(Self { admin: admin.clone(), namespace: namespace.into(), name: "analytics".into() })
    }

    pub fn path(&self) -> String {
        format!("{}/{}", clusters(&self.namespace), self.name)
    }

    /// `spec` replaces the one before.
    pub async fn apply(&self, spec: &Value) -> Result<()> {
        self.admin.apply(&clusters(&self.namespace), &manifest(&self.name, spec)?).await.map(drop)
    }

    /// A cluster that is running, in a namespace of its own.
    pub async fn running(admin: &Admin, namespace: &str, spec: &Value) -> Result<Self> {
        let life = Self::new(admin, namespace).await?;
        life.apply(spec).await?;
        life.until("Running").await.map(|_| life)
    }

    pub async fn annotate(&self, name: &str, value: &str) -> Result<()> {
        let annotations = json!({format!("querycluster.dev/{name}"): value});
        self.admin.patch(&self.path(), json!({"metadata": {"annotations": annotations}})).await
    }

    /// The path of the child whose name has this after the cluster's.
    pub fn child(&self, kind: Kind, suffix: &str) -> String {
        format!("{}/{}{suffix}", path(kind, &self.namespace), self.name)
    }

    pub async fn all(&self, kind: Kind) -> Result<Vec<Value>> {
        self.admin.list(&path(kind, &self.namespace)).await
    }

    pub async fn pod(&self, pool: &str) -> Result<Value> {
        let mut pods = self.all(Kind::Pod).await?.into_iter();
        pods.find(|pod| pod["metadata"]["labels"]["querycluster.dev/pool"] == pool).context("there is no such pod")
    }

    /// Waits for a child to have this at a JSON pointer. No pod moves meanwhile.
    pub async fn shows(&self, path: &str, pointer: &str, expected: Value) -> Result<()> {
        let reached = async || {
            let found = self.admin.get(path).await?.pointer(pointer).cloned().unwrap_or_default();
            holds(found == expected, found)
        };
        eventually(120, &format!("{path}{pointer} to be {expected}"), reached).await
    }

    /// Waits for a condition about the current spec to have this reason. No pod moves meanwhile.
    pub async fn condition(&self, seconds: u64, kind: &str, reason: &str) -> Result<Value> {
        let reached = async || has_reason(&self.admin.get(&self.path()).await?, kind, reason);
        eventually(seconds, &format!("{kind} of {} to be {reason}", self.namespace), reached).await
    }

    /// Runs pods until Ready has this reason.
    pub async fn until(&self, reason: &str) -> Result<Value> {
        let reached = async || {
            self.admin.run_pods(&self.namespace).await?;
            self.condition(0, "Ready", reason).await?;
            self.admin.get(&self.path()).await
        };
        eventually(180, &format!("{} to be {reason}", self.namespace), reached).await
    }

    pub async fn delete(&self) -> Result<()> {
        self.admin.delete(&self.path()).await?;
        let gone = async || {
            self.admin.run_pods(&self.namespace).await?;
            let cluster = self.admin.get(&self.path()).await?;
            holds(cluster.is_null(), &cluster["status"])
        };
        eventually(180, &format!("{} to go", self.namespace), gone).await
    }

    /// Its children and status once nothing old is left, without what differs between any two clusters.
    pub async fn snapshot(&self) -> Result<String> {
        let settled = async || {
            let cluster = self.until("Running").await?;
            let (mut state, mut counts) = (json!({"roots": cluster["status"]["roots"]}), Vec::new());
            for kind in CHILDREN.into_iter().chain([Kind::Job]) {
                let ours = format!("{}?labelSelector=querycluster.dev/uid", path(kind, &self.namespace));
                let mut children = self.admin.list(&ours).await?;
                // Like every Secret, it stays until the cluster goes.
                children.retain(|child| kind != Kind::Secret || child["metadata"]["name"] != "analytics-metrics");
                let volatile = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];
                let metadata: Value = volatile.into_iter().map(|field| (field, Value::Null)).collect();
                let mut strip =
                    json!({"metadata": metadata, "status": null, "spec": {"clusterIP": null, "clusterIPs": null}});
                if kind == Kind::Secret {
                    strip["data"] = Value::Null;
                }
                children.iter_mut().for_each(|child| merge(child, &strip));
                // Their names end with a hash, which would set their order.
                let label = |child: &Value, key| text(&child["metadata"]["labels"][key]);
                children.sort_by_key(|child| {
                    ["app.kubernetes.io/component", "querycluster.dev/pool"].map(|key| label(child, key))
                });
                counts.push(children.len());
                state[format!("{kind:?}")] = json!(children);
            }
            ensure!(counts[0] + 1 == counts[1] && counts.last() == Some(&0), "old config or a Job is left: {counts:?}");
            let uid = text(&cluster["metadata"]["uid"]);
            let state = format!("{state:#}").replace(&uid, "UID").replace(&uid.replace('-', ""), "UID");
            let state = state.replace(&self.namespace, "NAMESPACE");
            let is_hash = |word: &str| word.len() == 11 && word.bytes().take(10).all(|c| c.is_ascii_hexdigit());
            let words = state.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
            Ok(words.map(|word| if is_hash(word) { &word[10..] } else { word }).collect())
        };
        eventually(120, "old objects to go", settled).await
    }

    pub async fn expect(&self, snapshot: &str) -> Result<()> {
        let equal = async || {
            let own = self.snapshot().await?;
            let difference = own.lines().zip(snapshot.lines()).enumerate().find(|(_, (own, other))| own != other);
            holds(own == snapshot, difference)
        };
        eventually(60, &format!("{} to end as the other did", self.namespace), equal).await
    }
}
