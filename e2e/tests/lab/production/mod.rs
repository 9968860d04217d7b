//! Trino as teams run it, through its own command-line client.

mod catalogs;
mod logins;
mod results;
mod rules;

use e2e::{
    Result,
    cluster::{Cluster, example},
    kubernetes::{Namespace, merge},
    setting,
    shell::{check, command, run},
};
use serde_json::{Value, json};

fn plugins(names: &[&str]) -> Value {
    let image = format!("lab.test/trino-plugins:{}", setting("TRINO"));
    names.iter().map(|name| json!({"name": name, "image": image, "path": format!("/plugins/{name}")})).collect()
}

/// With one worker, and no table but TPC-H's own.
async fn start(namespace: &Namespace, spec: Value) -> Result<Cluster> {
    let mut all = json!({"workers": {"replicas": 1}, "retry": null, "trino": {"catalogs": [{"name": "tpch", "properties": {"connector.name": "tpch"}}]}});
    merge(&mut all, &spec);
    let cluster = Cluster::apply(namespace, &example("minio", all)?).await?;
    cluster.condition(400, "Ready", "Running").await?;
    Ok(cluster)
}

/// Returns the rows, a line each.
async fn cli(flags: &str, password: &str, sql: &str) -> Result<String> {
    let mut trino = command(&format!("{} {flags} --output-format TSV --execute", run("lab trino-client").await?));
    check(trino.arg(sql).env("TRINO_PASSWORD", password), "").await
}

/// An HS256 key, as Trino reads it, and a token for this user that it signs.
fn token(user: &str, audience: &str) -> Result<(&'static str, String)> {
    let claims = json!({"sub": user, "aud": audience, "exp": 4_000_000_000u64});
    let key = jsonwebtoken::EncodingKey::from_secret(&[0; 33])?;
    Ok(("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", jsonwebtoken::encode(&Default::default(), &claims, &key)?))
}
