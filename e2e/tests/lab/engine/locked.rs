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
    let read = |name| std::fs::read_to_string(certificates.path().join(name));
    let queries = json!([{"user": SECRETIVE, "allow": ["execute", "view"]}, {"queryOwner": SECRETIVE, "allow": []}, {"allow": ["execute", "view", "kill"]}]);
    let files = json!({
        "passwords": format!("lab:{PASSWORD_HASH}\n{SECRETIVE}:{PASSWORD_HASH}\n"),
        "tls.pem": read("private.key")? + &read("public.crt")?,
        "login.properties": "password-authenticator.name=file\nfile.password-file=/lock/passwords\n",
        "rules.json": json!({"queries": queries, "system_information": []}).to_string(),
        "access.properties": "access-control.name=file\nsecurity.config-file=/lock/rules.json\n",
    });
    namespace.secret("lock", files).await?;
    let container = json!({"name": "trino", "volumeMounts": [{"name": "lock", "mountPath": "/lock"}]});
    let mut locked = json!({
        "podTemplate": {"spec": {"containers": [container], "volumes": [{"name": "lock", "secret": {"secretName": "lock"}}]}},
        "properties": {"access-control.config-files": "/lock/access.properties"},
        "coordinator": {"properties": {
            "http-server.authentication.type": "PASSWORD",
            "http-server.process-forwarded": true,
            "http-server.https.enabled": true,
            "http-server.https.keystore.path": "/lock/tls.pem",
            "password-authenticator.config-files": "/lock/login.properties",
        }},
    });
    merge(&mut locked, &spec);
    let mut cluster = Cluster::apply(&namespace, &example("minio", locked)?).await?;
    cluster.has_passwords = true;
    cluster.ready().await?;
    let refusal = e2e::trino::Trino::at(&cluster.trino().url).query("SELECT 1").await.err();
    assert!(refusal.is_some_and(|error| error.to_string().contains("403")), "the cluster is not locked");
    warehouse::load(&cluster.trino()).await?;
    Ok((cluster, certificates))
}
