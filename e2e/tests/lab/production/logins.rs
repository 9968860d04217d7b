use e2e::{
    NODE, Result,
    certificates::{self, issue},
    cluster::Cluster,
    eventually, holds,
    kubernetes::Namespace,
    setting,
    shell::run,
    trino::{PASSWORD, PASSWORD_HASH},
};
use serde_json::{Value, json};

use super::{cli, start, token};

/// The kubelet would otherwise take a minute to bring the pod's Secrets up to date.
async fn nudge(cluster: &Cluster) -> Result<()> {
    cluster
        .namespace
        .kubectl(&format!("annotate --overwrite pods --all nudge={}", rand::random::<u32>()))
        .await
        .map(drop)
}

#[tokio::test]
async fn passwords_ldap_and_tokens_over_tls_that_is_renewed_under_a_query() -> Result<()> {
    let namespace = Namespace::new("logins").await?;
    run("lab store ldap").await?;
    let host = format!("analytics.{}.svc.cluster.local", namespace.name);
    let (old, new) = (issue(&format!("DNS:{host}")).await?, issue(&format!("DNS:{host}")).await?);
    let (key, good_token) = token("bot", "trino")?;
    let ldap_authority = std::fs::read_to_string(format!("{}/stores/ldap/state/ca.crt", setting("LAB_STATE")))?;
    namespace.apply(&certificates::secret("tls", &old)?).await?;
    namespace.secret("users", json!({"passwords": format!("lab:{PASSWORD_HASH}\n")})).await?;
    let reader = json!({"username": "cn=reader,dc=lab,dc=test", "password": "reader-password", "ca.crt": ldap_authority, "jwt": key});
    namespace.secret("reader", reader).await?;
    let ldap = json!({
        "url": format!("ldaps://{NODE}:1636"), "caBundle": {"secret": "reader"},
        "bindSecret": "reader", "userBaseDn": "ou=people,dc=lab,dc=test", "userFilter": "(uid=${USER})",
    });
    let trino = json!({
        "tls": {"secret": "tls", "internal": true},
        "authentication": [
            {"passwordFile": {"name": "users", "key": "passwords"}},
            {"ldap": ldap},
            {"jwt": {"keySecret": {"name": "reader", "key": "jwt"}, "audience": "trino"}},
        ],
        "accessControl": [{"rules": {"catalogs": [{"user": "bot", "catalog": "tpch", "allow": "none"}, {"allow": "all"}]}}, {"properties": {"access-control.name": "read-only"}}],
    });
    let cluster = start(&namespace, json!({"trino": trino})).await?;
    let server = |authority: &tempfile::TempDir| {
        format!("--server https://{host}:8443 --truststore-path {}/ca.crt", authority.path().display())
    };
    const WHO: &str = "SELECT current_user, n FROM (SELECT count(*) n FROM tpch.tiny.nation)";
    let as_user =
        async |user: &str, password| cli(&format!("{} --user {user} --password", server(&old)), password, WHO).await;
    let with_token =
        async |token: &str, sql| cli(&format!("{} --user bot --access-token {token}", server(&old)), "", sql).await;

    assert_eq!(as_user("lab", PASSWORD).await?, "lab\t25\n");
    assert_eq!(as_user("ada", "ada-password").await?, "ada\t25\n");
    assert!(as_user("ada", "wrong").await.unwrap_err().to_string().contains("Authentication failed"));
    let nodes = with_token(&good_token, "SELECT http_uri FROM system.runtime.nodes").await?;
    assert!(nodes.lines().count() == 2 && nodes.lines().all(|uri| uri.starts_with("https://")), "{nodes}");
    assert!(with_token(&good_token, WHO).await.unwrap_err().to_string().contains("Access Denied"));
    assert!(
        with_token(&token("bot", "other")?.1, "SELECT 1")
            .await
            .unwrap_err()
            .to_string()
            .contains("Authentication failed")
    );
    let forged = reqwest::Client::new()
        .post(format!("http://{host}:8080/v1/statement"))
        .header("X-Trino-User", "lab")
        .body("SELECT 1");
    assert_eq!(forged.send().await?.status(), 403);

    let coordinator = cluster.coordinator().await?;
    let mut lasting = e2e::trino::Trino::at(&format!("https://{host}:8443"));
    lasting.has_password = true;
    lasting.trust(&[&old, &new])?;
    let query = lasting.half_read("SELECT orderkey, comment FROM tpch.tiny.lineitem").await?;
    namespace.apply(&certificates::secret("tls", &new)?).await?;
    namespace.secret("users", json!({"passwords": format!("lab:{PASSWORD_HASH}\nnewcomer:{PASSWORD_HASH}\n")})).await?;
    nudge(&cluster).await?;
    let renewed = async || cli(&format!("{} --user newcomer --password", server(&new)), PASSWORD, WHO).await;
    assert_eq!(eventually(180, "the new certificate and the new user", renewed).await?, "newcomer\t25\n");
    assert_eq!(query.finish().await?.rows.len(), 60_175);
    cluster.condition(0, "Ready", "Running").await?;
    assert_eq!(cluster.coordinator().await?.container, coordinator.container);

    assert_eq!(cluster.sweep().await?["error"], Value::Null);
    let counted = async || cluster.status().await.and_then(|status| holds(status["queries"].is_i64(), status));
    eventually(90, "a count of queries", counted).await?;
    let worker = cluster.pods("worker").await?.remove(0);
    cluster.evict(&worker).await?;
    namespace.wait_until_gone(90, &format!("pods/{}", worker.name)).await
}
