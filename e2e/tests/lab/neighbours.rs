use std::process::Stdio;

use e2e::{
    NODE, Result,
    bare::free_port,
    certificates::{self, issue},
    clients::Client,
    cluster::{Cluster, example, without_engine},
    eventually, holds,
    kubernetes::{Namespace, OPERATOR, text},
    repository, setting,
    shell::{command, run},
    trino::{PASSWORD, PASSWORD_HASH},
};
use serde_json::{Value, json};
use tokio::process::Child;

const POLICY: &str = r#"package trino
default allow := false
allow if not input.action.resource.table.tableName == "region"
"#;

async fn spawn(folder: &tempfile::TempDir, line: &str) -> Result<Child> {
    let mut program = command(&format!("{}/bin/{line}", run("lab neighbours").await?.trim()));
    Ok(program.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

#[tokio::test]
async fn traefik_opa_and_prometheus() -> Result<()> {
    let (namespace, folder) = (&Namespace::new("neighbours").await?, &issue("DNS:localhost").await?);
    let stalled = Namespace::new("stalled").await?;
    let _stalled =
        Cluster::apply(&stalled, &without_engine(&stalled, json!({"properties": {"node.environment": "mine"}}))?)
            .await?;
    run(&format!("kubectl apply --server-side -f {}/gateway-api", run("lab neighbours").await?.trim())).await?;
    let [edge, policy, monitor] = [free_port()?, free_port()?, free_port()?];
    std::fs::write(folder.path().join("trino.rego"), POLICY)?;
    let _opa =
        spawn(folder, &format!("opa run --server --skip-version-check --addr {NODE}:{policy} trino.rego")).await?;
    let providers = "--providers.kubernetesingress --providers.kubernetesgateway --global.checknewversion=false";
    let _traefik = spawn(folder, &format!("traefik {providers} --entrypoints.edge.address=127.0.0.1:{edge}")).await?;

    namespace.apply(&certificates::secret("tls", folder)?).await?;
    let users = json!({"passwords": format!("lab:{PASSWORD_HASH}\n"), "username": "lab", "password": PASSWORD});
    namespace.secret("users", users).await?;
    let trino = json!({
        "tls": {"secret": "tls", "endedAtProxy": true},
        "authentication": [{"passwordFile": {"name": "users", "key": "passwords"}}],
        "accessControl": [{"opa": {"url": format!("http://{NODE}:{policy}/v1/data/trino/allow")}}],
        "plugins": [{"name": "opa", "image": format!("lab.test/trino-plugins:{}", setting("TRINO")), "path": "/plugins/opa"}],
    });
    let annotations = json!({"traefik.ingress.kubernetes.io/router.tls": "true"});
    let ingress = json!({"host": "localhost", "tlsSecret": "tls", "annotations": annotations});
    let spec = json!({"trino": trino, "ingress": ingress, "workers": {"replicas": 1}, "cleaner": {"minAge": "0s"}});
    let mut cluster = Cluster::apply(namespace, &example("minio", spec)?).await?;
    cluster.has_passwords = true;
    cluster.ready().await?;
    std::fs::write(folder.path().join("prometheus.yml"), scrapes(&cluster).await?.to_string())?;
    let _prometheus = spawn(folder, &format!("prometheus --web.listen-address 127.0.0.1:{monitor}")).await?;

    let pages_through = async || {
        for library in ["python", "jdbc-484"] {
            let mut client =
                Client::trusting(library, &format!("https://localhost:{edge}"), &folder.path().join("ca.crt")).await?;
            eventually(60, "the route", async || client.run("SELECT 1").await).await?;
            assert_eq!(client.run("SELECT * FROM tpch.tiny.lineitem, (VALUES 1, 2)").await?, "120350 rows");
            assert!(client.run("TABLE tpch.tiny.region").await.unwrap_err().to_string().contains("Access Denied"));
        }
        Result::<()>::Ok(())
    };
    pages_through().await?;
    let listener =
        json!({"name": "edge", "port": edge, "protocol": "HTTPS", "tls": {"certificateRefs": [{"name": "tls"}]}});
    for (kind, spec) in [
        ("GatewayClass", json!({"controllerName": "traefik.io/gateway-controller"})),
        ("Gateway", json!({"gatewayClassName": "traefik", "listeners": [listener]})),
    ] {
        let version = "gateway.networking.k8s.io/v1";
        namespace
            .apply(&json!({"apiVersion": version, "kind": kind, "metadata": {"name": "traefik"}, "spec": spec}))
            .await?;
    }
    cluster.edit(json!({"ingress": {"gateway": {"name": "traefik"}, "tlsSecret": null, "annotations": null}})).await?;
    namespace.wait_until_gone(60, "ingresses/analytics").await?;
    pages_through().await?;
    assert_eq!(cluster.sweep().await?["error"], Value::Null);

    let ask = async |expression: &str| {
        let request = reqwest::Client::new().get(format!("http://127.0.0.1:{monitor}/api/v1/query"));
        let reply: Value = request.query(&[("query", expression)]).send().await?.json().await?;
        holds(reply["data"]["result"].as_array().is_some_and(|series| !series.is_empty()), (expression, &reply))
    };
    eventually(60, "each target", async || ask("count(up == 1) == 5").await).await?;
    for expression in panels()? {
        eventually(60, "a panel's data", async || ask(&expression).await).await?;
    }
    let worker = cluster.pods("worker").await?.remove(0);
    cluster.evict(&worker).await?;
    namespace.wait_until_gone(90, &format!("pods/{}", worker.name)).await?;
    let fires =
        format!(r#"ALERTS{{alertname="QueryClusterStalled", alertstate="firing", namespace="{}"}}"#, stalled.name);
    eventually(400, "an alert", async || ask(&fires).await).await
}

/// What the Prometheus Operator would make of the ServiceMonitors.
async fn scrapes(cluster: &Cluster) -> Result<Value> {
    let operator = text(&Namespace::open(OPERATOR).await?.list("pods").await?[0]["status"]["podIP"]);
    let mut jobs = vec![
        json!({"job_name": "operator", "honor_labels": true, "static_configs": [{"targets": [format!("{operator}:8080")]}]}),
    ];
    for (role, port, scheme, user, password) in [
        ("worker", 8080, "http", "prometheus", ""),
        ("gateway", 8081, "http", "prometheus", ""),
        ("coordinator", 8443, "https", "lab", PASSWORD),
    ] {
        let targets: Vec<_> = cluster.pods(role).await?.iter().map(|pod| format!("{}:{port}", pod.address)).collect();
        jobs.push(json!({
            "job_name": role, "scheme": scheme, "basic_auth": {"username": user, "password": password},
            "tls_config": {"insecure_skip_verify": true}, "static_configs": [{"targets": targets}],
        }));
    }
    let rules = [repository("charts/querycluster-operator/files/alerts.yaml")];
    Ok(
        json!({"global": {"scrape_interval": "10s", "evaluation_interval": "10s"}, "rule_files": rules, "scrape_configs": jobs}),
    )
}

/// The dashboard's queries. Those that show only what is wrong lose that filter.
fn panels() -> Result<Vec<String>> {
    let dashboard = std::fs::read_to_string(repository("charts/querycluster-operator/files/dashboard.json"))?;
    let filled = dashboard
        .replace("$namespace", ".*")
        .replace("$name", ".*")
        .replace("$__range", "5m")
        .replace("$__rate_interval", "5m");
    let filled = filled.replace(" > 0\"", "\"");
    let dashboard: Value = serde_json::from_str(&filled)?;
    let targets = dashboard["panels"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|panel| panel["targets"].as_array().into_iter().flatten());
    let all: Vec<_> = targets.map(|target| text(&target["expr"])).collect();
    holds(all.len() > 10, &all).map(|()| all)
}
