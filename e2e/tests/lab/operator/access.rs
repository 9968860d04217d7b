//! Access narrows first and widens last, and a refusal in one group of writes stops no other.

use e2e::{
    Result,
    bare::{Admin, Bare, REPLICAS, node::path_of, path},
    kubernetes::{merge, text},
};
use querycluster::resources::Kind;
use serde_json::{Value, json};

use super::life::Life;

#[tokio::test]
async fn groups_of_writes_are_independent_and_in_order() -> Result<()> {
    let bare = Bare::start("").await?;
    let (_operator, admin) = (bare.operator(REPLICAS[0], "--image operator")?, &bare.admin);
    tokio::try_join!(
        a_refused_ingress_stops_no_scaling_pruning_or_stop(admin),
        a_refused_sweep_leaves_it_ready(admin),
        it_is_exposed_only_while_its_pods_have_the_login(admin),
        it_is_not_exposed_with_no_login_by_accident(admin),
    )
    .map(drop)
}

async fn a_refused_ingress_stops_no_scaling_pruning_or_stop(admin: &Admin) -> Result<()> {
    let life = Life::new(admin, "ingress").await?;
    admin.forbid(Kind::Ingress, "ingress").await?;
    let groups = json!([{"name": "spot", "replicas": 1}]);
    let mut spec = json!({"ingress": {"host": "sql.plum.test"}, "allowAnonymous": true, "workerGroups": groups});
    life.apply(&spec).await?;
    life.until("ApiError").await?;
    assert!(text(&life.condition(60, "AccessReady", "ApiError").await?["message"]).contains("house rules"));

    merge(&mut spec, &json!({"workerGroups": null, "workers": {"replicas": 5}}));
    life.apply(&spec).await?;
    life.shows(&life.child(Kind::Deployment, "-worker"), "/spec/replicas", json!(5)).await?;
    life.shows(&life.child(Kind::Deployment, "-worker-spot"), "/kind", Value::Null).await?;
    spec["stopped"] = json!(true);
    life.apply(&spec).await?;
    life.shows(&life.child(Kind::Deployment, "-coordinator"), "/spec/replicas", json!(0)).await
}

async fn a_refused_sweep_leaves_it_ready(admin: &Admin) -> Result<()> {
    let life = Life::running(admin, "sweep", &json!({})).await?;
    let status = path_of(Kind::Pod, &life.pod("coordinator").await?) + "/status";
    admin.patch(&status, json!({"status": {"podIP": "127.0.0.78"}})).await?;
    admin.forbid(Kind::Job, "sweep").await?;
    life.annotate("sweep", "1").await?;
    assert!(text(&life.condition(60, "SpoolClean", "ApiError").await?["message"]).contains("house rules"));
    life.condition(0, "Ready", "Running").await.map(drop)
}

async fn it_is_exposed_only_while_its_pods_have_the_login(admin: &Admin) -> Result<()> {
    // The change then waits, for a coordinator that never says that it is idle.
    let rollout = json!({"strategy": "InPlace"});
    let life = Life::running(admin, "login", &json!({"rollout": rollout})).await?;
    let (service, ingress) = (life.child(Kind::Service, ""), life.child(Kind::Ingress, ""));
    let users = json!({"metadata": {"name": "users"}, "stringData": {"passwords": ""}});
    admin.create(&path(Kind::Secret, "login"), &users).await?;
    let trino = json!({"tls": {"endedAtProxy": true}, "authentication": [{"passwordFile": {"name": "users", "key": "passwords"}}]});
    life.apply(&json!({"rollout": rollout, "trino": trino, "ingress": {"host": "sql.plum.test"}, "service": {"type": "LoadBalancer"}}))
        .await?;
    life.until("RolloutHeld").await?;
    life.condition(0, "AccessReady", "WaitingForRollout").await?;
    assert!(admin.get(&ingress).await?.is_null() && admin.get(&service).await?["spec"]["type"] == "ClusterIP");
    life.annotate("roll-now", "1").await?;
    life.until("Running").await?;
    life.shows(&ingress, "/kind", json!("Ingress")).await?;
    life.shows(&service, "/spec/type", json!("LoadBalancer")).await?;

    life.apply(&json!({"rollout": rollout})).await?;
    life.shows(&ingress, "/kind", Value::Null).await?;
    life.shows(&service, "/spec/type", json!("ClusterIP")).await?;
    life.until("RolloutHeld").await.map(drop)
}

async fn it_is_not_exposed_with_no_login_by_accident(admin: &Admin) -> Result<()> {
    let life = Life::running(admin, "open", &json!({})).await?;
    let mut spec = json!({"service": {"type": "NodePort"}});
    life.apply(&spec).await?;
    assert!(text(&life.condition(60, "Stalled", "InvalidSpec").await?["message"]).contains("allowAnonymous"));
    assert_eq!(admin.get(&life.child(Kind::Service, "")).await?["spec"]["type"], "ClusterIP");

    spec["allowAnonymous"] = json!(true);
    life.apply(&spec).await?;
    life.shows(&life.child(Kind::Service, ""), "/spec/type", json!("NodePort")).await?;
    // It now is as a released cluster that was open.
    life.apply(&json!({"service": spec["service"]})).await?;
    assert!(life.until("Running").await?["status"]["warnings"].to_string().contains("allowAnonymous"));
    Ok(())
}
