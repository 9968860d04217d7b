//! One cluster's trouble is no other's.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use e2e::{
    Result,
    bare::{Bare, REPLICAS, node::path_of, path},
    eventually, holds, pause,
};
use querycluster::resources::Kind;
use serde_json::json;
use tokio::io::AsyncReadExt;

use super::life::Life;

const HANGING: &str = "127.0.0.77";

#[tokio::test]
async fn hanging_unreadable_and_failing_clusters_hold_up_no_other() -> Result<()> {
    let bare = Bare::start("").await?;
    let _operator = bare.operator(REPLICAS[0], "--image operator --concurrency 1")?;
    let (listener, waiting) = (tokio::net::TcpListener::bind((HANGING, 8080)).await?, Arc::new(AtomicUsize::new(0)));
    let count = waiting.clone();
    tokio::spawn(async move {
        while let Ok((mut caller, _)) = listener.accept().await {
            let count = count.clone();
            tokio::spawn(async move {
                count.fetch_add(1, SeqCst);
                let _ = caller.read_to_end(&mut Vec::new()).await;
                count.fetch_sub(1, SeqCst);
            });
        }
    });
    for namespace in ["hanging-1", "hanging-2", "hanging-3"] {
        let life = Life::new(&bare.admin, namespace).await?;
        life.apply(&json!({"workers": {"autoscaling": {"maxReplicas": 1}}})).await?;
        life.until("Running").await?;
        for pod in bare.admin.list(&path(Kind::Pod, namespace)).await? {
            bare.admin.patch(&(path_of(Kind::Pod, &pod) + "/status"), json!({"status": {"podIP": HANGING}})).await?;
        }
    }
    // With one pass at a time, this can only be if a pass gives up its place while it waits.
    // Each rests between questions, so all three may never overlap.
    eventually(60, "two to be asked at once", async || holds(waiting.load(SeqCst) >= 2, &waiting)).await?;

    let unreadable = Life::new(&bare.admin, "unreadable").await?;
    unreadable.apply(&json!({"properties": {"a": {"b": [1]}}})).await?;
    let roots = json!([{"url": "s3://a", "store": {"tape": {}}}]);
    bare.admin.patch(&(unreadable.path() + "/status"), json!({"status": {"roots": roots}})).await?;
    unreadable.until("InvalidSpec").await?;

    let failing = Life::new(&bare.admin, "failing").await?;
    let service = json!({"metadata": {"name": "analytics"}, "spec": {"ports": [{"port": 1}]}});
    bare.admin.create(&path(Kind::Service, "failing"), &service).await?;
    failing.apply(&json!({})).await?;
    failing.until("NameTaken").await?;

    let healthy = Life::new(&bare.admin, "healthy").await?;
    healthy.apply(&json!({})).await?;
    healthy.until("Running").await?;
    let attempts = || {
        let requests = bare.requests()?.into_iter();
        Result::<_>::Ok(
            requests.filter(|it| it.namespace == "failing" && it.resource == "services" && it.verb == "get").count(),
        )
    };
    // By now its pauses are seconds long, where they began at a fifth of one.
    eventually(60, "eight attempts", async || holds(attempts()? >= 8, attempts()?)).await?;
    let before = attempts()?;
    pause(5.0).await;
    assert!(attempts()? - before <= 1);
    Ok(())
}

#[tokio::test]
async fn a_job_that_ends_lets_in_the_cluster_that_has_waited_longest() -> Result<()> {
    let bare = Bare::start("").await?;
    let _operator = bare.operator(REPLICAS[0], "--image operator --max-jobs 1")?;
    let mut lives = Vec::new();
    for namespace in ["first", "second", "third"] {
        let life = Life::new(&bare.admin, namespace).await?;
        life.apply(&json!({})).await?;
        life.shows(&life.child(Kind::Deployment, "-coordinator"), "/kind", json!("Deployment")).await?;
        // A pass that is still under way would take any room that it finds.
        pause(3.0).await;
        lives.push(life);
    }
    for life in lives {
        let is_alone = async || {
            let jobs = bare.admin.list(&path(Kind::Job, "")).await?;
            holds(jobs.len() == 1 && jobs[0]["metadata"]["namespace"] == life.namespace, jobs.len())
        };
        // Left to itself, a cluster looks again after half a minute or more.
        eventually(20, &format!("the Job of {}", life.namespace), is_alone).await?;
        bare.admin.complete_jobs().await?;
    }
    Ok(())
}
