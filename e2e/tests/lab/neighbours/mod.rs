//! Each program runs on the lab's node, for as long as its test.

mod flux;
mod keda;
mod keycloak;
mod network_policy;
mod prometheus;
mod traefik;

use e2e::{
    NODE, Result,
    bare::free_port,
    certificates::{self, issue},
    clients::Client,
    cluster::{Cluster, example, without_engine},
    eventually,
    kubernetes::Namespace,
    setting,
    shell::{command, run},
    traffic::Traffic,
    trino::{PASSWORD, PASSWORD_HASH},
};
use keycloak::Keycloak;
use prometheus::Prometheus;
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use traefik::Traefik;

const POLICY: &str = r#"package trino
default allow := false
allow if not input.action.resource.table.tableName == "region"
"#;

async fn installed(path: &str) -> Result<String> {
    Ok(format!("{}/{path}", run("lab neighbours").await?.trim()))
}

async fn program(line: &str) -> Result<Command> {
    Ok(command(&installed(&format!("bin/{line}")).await?))
}

/// Its output goes to the lab's logs.
fn spawn(program: &mut Command) -> Result<Child> {
    let name = std::path::Path::new(program.as_std().get_program()).file_name().unwrap_or_default();
    let log = std::fs::File::create(format!("{}/log/{}", setting("LAB_STATE"), name.display()))?;
    Ok(program.stdout(log.try_clone()?).stderr(log).spawn()?)
}

async fn apply_crds(of: &str) -> Result<()> {
    let folder = installed(&format!("crds/{of}")).await?;
    run(&format!("kubectl apply --server-side -f {folder}")).await?;
    run("kubectl wait --for condition=Established crd --all").await.map(drop)
}

/// The cleaner and the drain must work under whatever guards the cluster.
async fn sweeps_and_drains(cluster: &Cluster) -> Result<()> {
    assert_eq!(cluster.sweep().await?["error"], Value::Null);
    let worker = cluster.pods("worker").await?.remove(0);
    cluster.evict(&worker).await?;
    cluster.namespace.wait_until_gone(90, &format!("pods/{}", worker.name)).await
}

#[tokio::test]
async fn behind_traefik_with_keycloak_opa_and_prometheus() -> Result<()> {
    let (namespace, folder) = (&Namespace::new("neighbours").await?, &issue("DNS:localhost").await?);
    let (stalled, mistake) = (Namespace::new("stalled").await?, json!({"properties": {"node.environment": "mine"}}));
    let _stalled = Cluster::apply(&stalled, &without_engine(&stalled, mistake)?).await?;
    let (prometheus, traefik) = (Prometheus::start().await?, Traefik::start().await?);
    let (keycloak, agent) = (Keycloak::start(&traefik.url()).await?, format!("{NODE}:{}", free_port()?));
    std::fs::write(folder.path().join("trino.rego"), POLICY)?;
    let opa = format!("opa run --server --skip-version-check --addr {agent} trino.rego");
    let _opa = spawn(program(&opa).await?.current_dir(folder))?;

    namespace.apply(&certificates::secret("tls", folder)?).await?;
    namespace.secret("users", json!({"passwords": format!("lab:{PASSWORD_HASH}\n")})).await?;
    let [jwt, oauth2] = keycloak.authentication(namespace).await?;
    let trino = json!({
        "tls": {"secret": "tls", "endedAtProxy": true},
        "authentication": [{"passwordFile": {"name": "users", "key": "passwords"}}, jwt, oauth2],
        "accessControl": [{"opa": {"url": format!("http://{agent}/v1/data/trino/allow")}}],
        "plugins": [{"name": "opa", "image": format!("lab.test/trino-plugins:{}", setting("TRINO")), "path": "/plugins/opa"}],
    });
    let workers = json!({"autoscaling": {"maxReplicas": 1}});
    let spec = json!({"trino": trino, "ingress": traefik::ingress(), "workers": workers, "retry": null, "cleaner": {"minAge": "0s"}});
    let mut cluster = Cluster::apply(namespace, &example("minio", spec)?).await?;
    cluster.has_passwords = true;
    cluster.ready().await?;

    let authority = folder.path().join("ca.crt");
    let pages_through = async || {
        for library in ["python", "jdbc-484"] {
            let mut client = Client::trusting(library, &traefik.url(), &authority).await?;
            eventually(60, "the route", async || client.run("SELECT 1").await).await?;
            assert_eq!(client.run("SELECT * FROM tpch.tiny.lineitem, (VALUES 1, 2)").await?, "120350 rows");
            assert!(client.run("TABLE tpch.tiny.region").await.unwrap_err().to_string().contains("Access Denied"));
        }
        Result::<()>::Ok(())
    };
    pages_through().await?;
    prometheus.scrape(&cluster, Some(PASSWORD)).await?;
    traefik.move_to_a_route(&cluster).await?;
    pages_through().await?;

    let mut outside = e2e::trino::Trino::at(&traefik.url());
    outside.trust(&[folder])?;
    let user = async |token: &str| outside.clone().with_token(token).query("SELECT current_user").await;
    assert_eq!(user(&keycloak.token_of_a_job().await?).await?.rows, [json!(["service-account-jobs"])]);
    assert_eq!(user(&keycloak.log_in(&traefik.url(), &authority).await?).await?.rows, [json!(["ada"])]);
    assert!(user("forged").await.is_err_and(|error| error.to_string().contains("401")));

    sweeps_and_drains(&cluster).await?;
    prometheus.fills_every_panel().await?;
    let alert = r#"alertname="QueryClusterStalled", alertstate="firing""#;
    prometheus.finds(400, &format!(r#"ALERTS{{{alert}, namespace="{}"}}"#, stalled.name)).await
}

#[tokio::test]
async fn scaled_by_keda_under_network_policies() -> Result<()> {
    let enforcer = network_policy::Enforcer::start().await?;
    let spec = json!({"workers": {"replicas": null}, "retry": null, "networkPolicy": enforcer.policy(), "cleaner": {"minAge": "0s"}});
    let namespace = Namespace::new("scaled").await?;
    let cluster = Cluster::apply(&namespace, &example("minio", spec)?).await?;
    cluster.ready().await?;
    enforcer.admits_only_those_named(&cluster).await?;

    let prometheus = Prometheus::start().await?;
    prometheus.scrape(&cluster, None).await?;
    let traffic = Traffic::start(cluster.trino());
    keda::follows_running_queries(&cluster, &prometheus).await?;
    sweeps_and_drains(&cluster).await?;
    let coordinator = cluster.coordinator().await?;
    cluster.evict(&coordinator).await?;
    namespace.wait_until_gone(240, &format!("pods/{}", coordinator.name)).await?;
    traffic.expect_no_failure().await?;
    // The enforcer's rules would outlast it.
    cluster.delete("--cascade=foreground").await
}
