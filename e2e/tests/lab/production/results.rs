use axum::response::IntoResponse;
use e2e::{
    Result,
    kubernetes::Namespace,
    proxy::{Call, Proxy},
    spool::{MARKER, Spool},
};
use serde_json::{Value, json};

use super::{cli, plugins, start};

#[tokio::test]
async fn on_the_newest_a_client_fetches_results_that_the_cleaner_leaves() -> Result<()> {
    let namespace = Namespace::new("results").await?;
    // The client would otherwise have each one deleted as soon as it has read it.
    let results = json!({"ttl": "2h", "properties": {"fs.segment.explicit-ack": false}});
    let trino = json!({"results": results, "plugins": plugins(&["spooling-filesystem"])});
    let cluster = start(&namespace, json!({"trino": trino, "cleaner": {"minAge": "0s"}})).await?;
    let rows = cli(
        &format!("--server {} --user lab", cluster.trino().url),
        "",
        "SELECT * FROM tpch.tiny.lineitem, (VALUES 1, 2, 3)",
    )
    .await?;
    assert_eq!(rows.lines().count(), 3 * 60_175);

    let (root, results) =
        (cluster.spool().await?, Spool::at(&format!("s3://spool/results/{}/analytics", namespace.name)));
    let segments = results.keys().await?;
    assert_eq!(cluster.sweep().await?["error"], Value::Null);
    assert!(!segments.is_empty() && results.keys().await? == segments, "{segments:?}");
    root.wait_for_keys(30, &[MARKER]).await?;
    cluster.delete("").await?;
    results.wait_for_keys(0, &[]).await
}

/// Plays an OpenID provider that knows one token, and a policy agent that hides one table.
async fn answer(call: Call) -> axum::response::Response {
    let issuer = format!("http://{}", call.headers["host"].to_str().unwrap());
    let at = |path: &str| format!("{issuer}/{path}");
    let reply = match &*call.target {
        "/.well-known/openid-configuration" => json!({
            "issuer": issuer, "authorization_endpoint": at("login"), "token_endpoint": at("token"), "jwks_uri": at("keys"),
            "userinfo_endpoint": at("user"), "response_types_supported": ["code"], "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }),
        "/user" if call.headers["authorization"] == "Bearer good" => json!({"sub": "1", "email": "ada@example.com"}),
        "/allow" => json!({"result": !String::from_utf8_lossy(&call.body).contains(r#""region""#)}),
        _ => return http::StatusCode::UNAUTHORIZED.into_response(),
    };
    ([("content-type", "application/json")], reply.to_string()).into_response()
}

#[tokio::test]
async fn on_the_newest_oauth2_and_opa_work_behind_a_proxy() -> Result<()> {
    let (namespace, provider) = (Namespace::new("oauth").await?, Proxy::for_pods(answer).await?);
    namespace.secret("client", json!({"client-id": "trino", "client-secret": "secret"})).await?;
    let trino = json!({
        "tls": {"endedAtProxy": true},
        "authentication": [{"oauth2": {"issuer": provider.url, "clientSecret": "client", "principalField": "email"}}],
        "accessControl": [{"opa": {"url": format!("{}/allow", provider.url)}}],
        "plugins": plugins(&["opa"]),
    });
    let cluster = start(&namespace, json!({"trino": trino, "workers": {"autoscaling": {"maxReplicas": 1}}})).await?;
    let query =
        async |token: &str, sql| cluster.trino().with_token(token).query(sql).await.map_err(|error| error.to_string());
    assert_eq!(
        query("good", "SELECT current_user FROM tpch.tiny.nation LIMIT 1").await.unwrap().rows,
        [json!(["ada@example.com"])]
    );
    assert!(query("good", "SELECT * FROM tpch.tiny.region").await.is_err_and(|error| error.contains("Access Denied")));
    assert!(query("bad", "SELECT 1").await.is_err_and(|error| error.contains("401")));
    // A client with no token is told where to log in, and that must be where it can reach.
    let url = cluster.trino().url;
    let post = reqwest::Client::new().post(format!("{url}/v1/statement")).header("X-Forwarded-Proto", "https");
    let refusal = post.header("X-Forwarded-Host", "sql.test").body("SELECT 1").send().await?;
    let challenge = refusal.headers()["www-authenticate"].to_str()?;
    let login =
        challenge.split_once("x_redirect_server=\"https://sql.test").and_then(|(_, rest)| rest.split('"').next());
    let browser = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
    let visit = browser.get(format!("{url}{}", login.expect(challenge))).header("X-Forwarded-Proto", "https");
    let sent_on = visit.header("X-Forwarded-Host", "sql.test").send().await?;
    let location = sent_on.headers()["location"].to_str()?;
    assert!(location.starts_with(&provider.url) && location.contains("sql.test%2Foauth2%2Fcallback"), "{location}");
    assert_eq!(cluster.sweep().await?["error"], Value::Null);
    let worker = cluster.pods("worker").await?.remove(0);
    cluster.evict(&worker).await?;
    namespace.wait_until_gone(90, &format!("pods/{}", worker.name)).await
}
