//! Two replicas of the real program, with a Lease.

use e2e::{
    Context, Result,
    bare::{Bare, REPLICAS, clusters, manifest, path},
    eventually, holds,
    kubernetes::OPERATOR,
    pause,
    shell::run,
};
use querycluster::resources::Kind;
use serde_json::{Value, json};
use tokio::process::Child;

use super::life::Life;

async fn leads(bare: &Bare, seconds: u64, replica: &str) -> Result<()> {
    let lease = format!("/apis/coordination.k8s.io/v1/namespaces/{OPERATOR}/leases/{OPERATOR}");
    let held = async || {
        bare.admin.get(&lease).await.and_then(|lease| holds(lease["spec"]["holderIdentity"] == replica, &lease))
    };
    eventually(seconds, &format!("{replica} to lead"), held).await
}

async fn signal(process: &Child, signal: &str) -> Result<()> {
    run(&format!("kill -{signal} {}", process.id().context("it has ended")?)).await.map(drop)
}

#[tokio::test]
async fn one_writes_at_a_time_and_a_new_one_changes_only_the_gateway() -> Result<()> {
    let bare = Bare::start("").await?;
    let [first, second] = REPLICAS;
    let start =
        |replica, image| bare.operator(replica, &format!("--lease {OPERATOR} --image {image} --log-format json"));
    let writes = || Result::<Vec<_>>::Ok(bare.requests()?.into_iter().filter(|request| request.is_write()).collect());
    let mut killed = start(first, "old")?;
    leads(&bare, 45, first).await?;
    let mut frozen = start(second, "upgraded")?;
    let life = Life::new(&bare.admin, "tenant").await?;
    life.apply(&json!({})).await?;
    life.snapshot().await?;
    pause(1.0).await;
    let before = writes()?;
    assert!(before.iter().all(|write| write.replica == first));

    killed.kill().await?;
    leads(&bare, 20, second).await?;
    let last = start(first, "old")?;
    pause(3.0).await;
    let upgraded = writes()?;
    assert_eq!(Vec::from_iter(upgraded[before.len()..].iter().map(|write| &*write.name)), ["analytics-gateway"]);

    // It will wake with work in its queue, and no idea of the time.
    signal(&frozen, "STOP").await?;
    life.apply(&json!({"workers": {"replicas": 5}})).await?;
    leads(&bare, 20, first).await?;
    life.until("Running").await?;
    bare.admin.delete(&format!("{}/analytics", path(Kind::Service, "tenant"))).await?;
    signal(&frozen, "CONT").await?;
    assert!(!frozen.wait().await?.success());
    assert!(writes()?[upgraded.len()..].iter().all(|write| write.replica == first));

    let _standby = start(second, "upgraded")?;
    signal(&last, "TERM").await?;
    leads(&bare, 8, second).await?;
    let entries: Vec<Value> = bare.log_of(first)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    assert!(entries.iter().any(|entry| entry["message"] == "leading" && entry["level"] == "INFO"));
    Ok(())
}

#[tokio::test]
async fn a_lease_that_is_deleted_as_a_replica_starts_gives_one_writer() -> Result<()> {
    let (bare, [first, second]) = (Bare::start("").await?, REPLICAS);
    let flags = format!("--lease {OPERATOR} --image operator");
    let leader = bare.operator(first, &flags)?;
    leads(&bare, 45, first).await?;
    // Frozen, it cannot put the Lease back before the other looks. It believes that it leads for seconds yet.
    signal(&leader, "STOP").await?;
    bare.admin.delete(&format!("/apis/coordination.k8s.io/v1/namespaces/{OPERATOR}/leases/{OPERATOR}")).await?;
    let _starting = bare.operator(second, &flags)?;
    let has_looked = async || holds(bare.requests()?.iter().any(|it| it.replica == second), "no request");
    eventually(30, "the other to look", has_looked).await?;
    pause(1.0).await;
    signal(&leader, "CONT").await?;
    Life::running(&bare.admin, "tenant", &json!({})).await?;
    assert!(bare.requests()?.iter().all(|request| !request.is_write() || request.replica == first));
    Ok(())
}

#[tokio::test]
async fn what_changed_while_the_watch_was_down_gets_a_pass() -> Result<()> {
    let mut bare = Bare::start("").await?;
    let operator = bare.operator(REPLICAS[0], "--image operator")?;
    Life::running(&bare.admin, "tenant", &json!({})).await?;
    signal(&operator, "STOP").await?;
    bare.restart().await?;
    // More than a page of them. Paused, they cost little.
    for index in 0..250 {
        let cluster = manifest(&format!("paused-{index}"), &json!({"reconcilePaused": true}))?;
        bare.admin.create(&clusters("tenant"), &cluster).await?;
    }
    // The server forgets its history, so the operator has to list again.
    bare.restart().await?;
    signal(&operator, "CONT").await?;
    let are_all_seen = async || {
        let all = bare.admin.list(&clusters("tenant")).await?;
        let unseen = all.iter().filter(|it| it["status"]["observedGeneration"] != it["metadata"]["generation"]).count();
        holds(unseen == 0, unseen)
    };
    eventually(90, "a pass over each cluster", are_all_seen).await
}
