//! What a change may touch, and when.

use e2e::{
    Result,
    bare::{Admin, Bare, REPLICAS, clusters, node::path_of, path},
    cluster::read_example,
    eventually, holds,
    kubernetes::text,
    pause,
};
use querycluster::resources::{Kind, labels};
use serde_json::{Value, json};

use super::life::Life;

#[tokio::test]
async fn each_waits_for_its_proof_and_its_turn() -> Result<()> {
    let bare = Bare::start("").await?;
    let (_operator, admin) = (bare.operator(REPLICAS[0], "--image operator")?, &bare.admin);
    tokio::try_join!(
        an_edit_that_is_refused_for_the_coordinator_changes_nothing(admin),
        no_pod_names_the_claim_of_someone_else(admin),
        a_stuck_coordinator_holds_up_only_the_sweep(admin),
        a_druid_downgrade_keeps_its_order_with_no_coordinator(admin),
        nine_of_ten_workers_are_available(admin),
        with_no_retries_a_change_for_workers_waits(admin),
        an_old_crash_says_nothing_of_a_mended_spec(admin),
    )
    .map(drop)
}

async fn generations(life: &Life) -> Result<Vec<Value>> {
    Ok(life.all(Kind::Deployment).await?.iter().map(|it| it["metadata"]["generation"].clone()).collect())
}

async fn an_edit_that_is_refused_for_the_coordinator_changes_nothing(admin: &Admin) -> Result<()> {
    for strategy in ["SideBySide", "InPlace"] {
        let rollout = json!({"strategy": strategy, "maxWait": "0s"});
        let life =
            Life::running(admin, &format!("refused-{}", strategy.to_lowercase()), &json!({"rollout": rollout})).await?;
        let before = (generations(&life).await?, life.all(Kind::ConfigMap).await?);
        let refused = json!({"podTemplate": {"spec": {"dnsPolicy": "Sometimes"}}});
        life.apply(&json!({"rollout": rollout, "properties": {"a": "b"}, "coordinator": refused})).await?;
        assert!(text(&life.condition(60, "Stalled", "InvalidSpec").await?["message"]).contains("dnsPolicy"));
        assert_eq!((generations(&life).await?, life.all(Kind::ConfigMap).await?), before);
    }
    Ok(())
}

async fn no_pod_names_the_claim_of_someone_else(admin: &Admin) -> Result<()> {
    let life = Life::new(admin, "claimed").await?;
    let spec = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = json!({"metadata": {"name": "analytics-spool"}, "spec": spec});
    admin.create(&path(Kind::PersistentVolumeClaim, "claimed"), &claim).await?;
    life.apply(&json!({"exchange": {"s3": null, "volume": {"size": "1Gi"}}})).await?;
    life.until("NameTaken").await?;
    pause(2.0).await;
    assert!(
        !json!([life.all(Kind::Deployment).await?, life.all(Kind::Job).await?]).to_string().contains("analytics-spool")
    );
    Ok(())
}

async fn a_stuck_coordinator_holds_up_only_the_sweep(admin: &Admin) -> Result<()> {
    let life = Life::running(admin, "stuck", &json!({"gateway": {"enabled": false}})).await?;
    let mut stuck = life.pod("coordinator").await?;
    stuck["spec"]["nodeName"] = json!("lost");
    // With no kubelet to end it, it stays as it would on a silent node.
    let metadata = json!({"name": "stuck", "labels": stuck["metadata"]["labels"], "finalizers": ["lab.test/silent"]});
    let made = admin.create(&path(Kind::Pod, "stuck"), &json!({"metadata": metadata, "spec": stuck["spec"]})).await?;
    admin.patch(&(path_of(Kind::Pod, &made) + "/status"), json!({"status": stuck["status"]})).await?;
    admin.delete(&path_of(Kind::Pod, &made)).await?;

    life.shows(&life.child(Kind::Deployment, "-coordinator"), "/spec/strategy/type", json!("RollingUpdate")).await?;
    life.annotate("sweep", "1").await?;
    let waiting = text(&life.condition(60, "SpoolClean", "WaitingForCoordinator").await?["message"]);
    assert!(waiting.contains("pod stuck") && waiting.contains("kubectl delete node lost"), "{waiting}");
    life.apply(&json!({"stopped": true})).await?;
    life.until("Stopped").await?;
    pause(2.0).await;
    assert!(life.all(Kind::Job).await?.is_empty(), "a sweep began while a coordinator may be alive");

    admin.patch(&path_of(Kind::Pod, &made), json!({"metadata": {"finalizers": null}})).await?;
    let is_swept = async || holds(life.until("Stopped").await?["status"]["cleaner"]["lastRequest"] == "1", "no sweep");
    eventually(60, "the sweep", is_swept).await
}

async fn a_druid_downgrade_keeps_its_order_with_no_coordinator(admin: &Admin) -> Result<()> {
    let (life, mut manifest) = (Life::new(admin, "downgrade").await?, read_example("druid")?);
    manifest["spec"]["rollout"] = json!({"strategy": "InPlace", "maxWait": "0s"});
    admin.apply(&clusters("downgrade"), &manifest).await?;
    life.until("Running").await?;
    admin.delete(&path_of(Kind::Pod, &life.pod("coordinator").await?)).await?;
    admin.patch(&life.path(), json!({"spec": {"version": "36.0.0"}})).await?;
    let version = format!("/metadata/annotations/{}", labels::VERSION.replace('/', "~1"));
    life.shows(&life.child(Kind::Deployment, "-coordinator"), &version, json!("36.0.0")).await?;
    pause(3.0).await;
    for role in ["router", "broker", "controller", "worker", "historical"] {
        let deployment = admin.get(&life.child(Kind::Deployment, &format!("-{role}"))).await?;
        assert_eq!(deployment.pointer(&version), Some(&json!("37.0.0")), "{role}");
    }
    life.until("Running").await.map(drop)
}

async fn nine_of_ten_workers_are_available(admin: &Admin) -> Result<()> {
    let life = Life::running(admin, "nine", &json!({"workers": {"replicas": 10}})).await?;
    let status = life.child(Kind::Deployment, "-worker/status");
    admin.patch(&status, json!({"status": {"readyReplicas": 9, "availableReplicas": 9}})).await?;
    life.condition(60, "Ready", "Starting").await?;
    assert_eq!(life.condition(0, "Available", "Running").await?["status"], "True");
    admin.patch(&status, json!({"status": {"readyReplicas": 0, "availableReplicas": 0}})).await?;
    assert_eq!(life.condition(60, "Available", "Starting").await?["status"], "False");
    Ok(())
}

async fn with_no_retries_a_change_for_workers_waits(admin: &Admin) -> Result<()> {
    let life =
        Life::running(admin, "none", &json!({"gateway": {"enabled": false}, "retry": {"policy": "None"}})).await?;
    let mut spec =
        json!({"gateway": {"enabled": false}, "retry": {"policy": "None"}, "workers": {"properties": {"a": "b"}}});
    life.apply(&spec).await?;
    let held = life.until("RolloutHeld").await?;
    assert_eq!(admin.get(&life.child(Kind::Deployment, "-worker")).await?["metadata"]["generation"], 1);

    spec["reconcilePaused"] = json!(true);
    life.apply(&spec).await?;
    life.until("Paused").await?;
    pause(2.0).await;
    spec["reconcilePaused"] = json!(false);
    life.apply(&spec).await?;
    let again = life.until("RolloutHeld").await?;
    assert!(text(&again["status"]["rollout"]["until"]) > text(&held["status"]["rollout"]["until"]));
    Ok(())
}

async fn an_old_crash_says_nothing_of_a_mended_spec(admin: &Admin) -> Result<()> {
    let life = Life::running(admin, "mended", &json!({"rollout": {"strategy": "InPlace"}})).await?;
    let crashed = json!({
        "name": "trino", "image": "", "imageID": "", "ready": false, "started": false, "restartCount": 1,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 100}},
    });
    let status = path_of(Kind::Pod, &life.pod("coordinator").await?) + "/status";
    admin.patch(&status, json!({"status": {"containerStatuses": [crashed]}})).await?;
    life.condition(60, "Ready", "PodFailing").await?;
    life.apply(&json!({"rollout": {"strategy": "InPlace"}, "properties": {"a": "b"}})).await?;
    life.condition(60, "Ready", "Starting").await.map(drop)
}
