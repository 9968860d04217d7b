use axum::response::IntoResponse;
use e2e::{
    Result, eventually, holds,
    kubernetes::{Namespace, text},
    proxy::{Call, Proxy},
};
use serde_json::json;

use super::{cli, plugins, start};

#[tokio::test]
async fn secrets_dynamic_catalogs_and_the_rest_under_an_assigned_user() -> Result<()> {
    let namespace = Namespace::new("catalogs").await?;
    let (url, listener) = (namespace.postgres().await?, Proxy::for_pods(async |_: Call| ().into_response()).await?);
    let login = ["user", "password"].into_iter().zip(["username", "password"]);
    let login: serde_json::Value =
        login.map(|(name, key)| (format!("connection-{name}"), json!({"name": "database", "key": key}))).collect();
    let sales = json!({"name": "sales", "properties": {"connector.name": "postgresql", "connection-url": url}, "secretProperties": login});
    let listens = json!({"event-listener.name": "http", "http-event-listener.connect-ingest-uri": listener.url, "http-event-listener.log-completed": true});
    let restricted = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    let spec = json!({
        // The sidecar ignores SIGTERM, so its pod stays for this long.
        "workers": {"drainTimeout": "5s"},
        // As OpenShift would fill it in.
        "assignedUserIds": true,
        "podTemplate": {"spec": {
            "securityContext": {"runAsUser": 1_000_680_000, "fsGroup": 1_000_680_000},
            "initContainers": [{"name": "first", "image": plugins(&["any"])[0]["image"], "command": ["sh", "-c", "true"], "securityContext": restricted}],
            "containers": [{"name": "sidecar", "image": "lab.test/pause:1", "securityContext": restricted}],
        }},
        "trino": {
            "catalogManagement": "Dynamic",
            "catalogs": [sales, {"name": "retired", "properties": {"connector.name": "tpch"}}],
            "plugins": plugins(&["postgresql", "http-event-listener"]),
            "eventListeners": [{"name": "audit", "properties": listens}],
            "resourceGroups": {
                "rootGroups": [{"name": "everyone", "softMemoryLimit": "90%", "hardConcurrencyLimit": 5, "maxQueued": 5}],
                "selectors": [{"group": "everyone"}],
            },
            "files": [{"name": "keys/service.keytab", "secret": {"name": "database", "key": "username"}}],
        },
    });
    let cluster = start(&namespace, spec).await?;
    let sql = async |sql| cli(&format!("--server {} --user lab", cluster.trino().url), "", sql).await;
    let written = "CREATE CATALOG made USING tpch; CREATE TABLE sales.public.nation AS SELECT * FROM made.tiny.nation; \
                   SELECT resource_group_id[1] FROM system.runtime.queries WHERE state = 'FINISHED' LIMIT 1";
    assert_eq!(sql(written).await?, "everyone\n");
    eventually(30, "an event", async || holds(!listener.take_calls().is_empty(), "none")).await?;
    let worker = cluster.pods("worker").await?.remove(0);
    assert_eq!(
        namespace.kubectl(&format!("exec {} -c trino -- cat /etc/trino/keys/service.keytab", worker.name)).await?,
        "owner"
    );
    // As the ServiceMonitor has Prometheus ask.
    for pod in [&worker, &cluster.coordinator().await?] {
        let scrape = reqwest::Client::new()
            .get(format!("http://{}:8080/metrics", pod.address))
            .basic_auth("prometheus", Some(""));
        assert!(scrape.send().await?.text().await?.contains("trino_execution"));
    }

    let coordinator = cluster.coordinator().await?;
    cluster
        .edit(json!({"trino": {"catalogs": [sales]}, "coordinator": {"properties": {"no-such-property": 1}}}))
        .await?;
    let refusal = text(&cluster.condition(300, "Stalled", "ConfigRefused").await?["message"]);
    assert!(refusal.contains("'no-such-property' was not used"), "{refusal}");
    cluster.edit(json!({"coordinator": {"properties": null}})).await?;
    cluster.ready().await?;
    assert_ne!(cluster.coordinator().await?.name, coordinator.name);
    let read = "SHOW CATALOGS; SELECT count(*) FROM sales.public.nation JOIN made.tiny.nation USING (nationkey)";
    assert_eq!(sql(read).await?, "made\nsales\nsystem\n25\n");
    Ok(())
}
