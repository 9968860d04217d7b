//! A cluster that asks for passwords, lets nobody manage it, and hides one user's queries from all others.

use e2e::{
    Result,
    cluster::{Cluster, example},
    kubernetes::{Namespace, merge},
    trino::PASSWORD_HASH,
    warehouse,
};
use serde_json::{Value, json};

pub const SECRETIVE: &str = "secretive";

pub fn https_host(namespace: &Namespace) -> String {
    format!("analytics-coordinators.{}.svc.cluster.local", namespace.name)
}

/// Also returns the folder with the authority of its certificate.
pub async fn start(stem: &str, spec: Value) -> Result<(Cluster, tempfile::TempDir)> {
    let namespace = Namespace::new(stem).await?;
    let certificates = e2e::certificates::issue(&format!("DNS:{}", https_host(&namespace))).await?;
    namespace.apply(&e2e::certificates::secret("tls", &certificates)?).await?;
    namespace
        .secret("users", json!({"passwords": format!("lab:{PASSWORD_HASH}\n{SECRETIVE}:{PASSWORD_HASH}\n")}))
        .await?;
    let queries = json!([{"user": SECRETIVE, "allow": ["execute", "view"]}, {"queryOwner": SECRETIVE, "allow": []}, {"allow": ["execute", "view", "kill"]}]);
    let rules = json!({"queries": queries, "system_information": []}).to_string();
    namespace.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "rules"}, "data": {"rules.json": rules}})).await?;
    let mut locked = json!({"trino": {
        "tls": {"secret": "tls", "endedAtProxy": true},
        "authentication": [{"passwordFile": {"name": "users", "key": "passwords"}}],
        "accessControl": [{"rulesConfigMap": {"name": "rules", "key": "rules.json"}}],
    }});
    merge(&mut locked, &spec);
    let mut cluster = Cluster::apply(&namespace, &example("minio", locked)?).await?;
    cluster.has_passwords = true;
    cluster.ready().await?;
    let refusal = e2e::trino::Trino::at(&cluster.trino().url).query("SELECT 1").await.err();
    assert!(refusal.is_some_and(|error| error.to_string().contains("403")), "the cluster is not locked");
    warehouse::load(&cluster.trino()).await?;
    Ok((cluster, certificates))
}
