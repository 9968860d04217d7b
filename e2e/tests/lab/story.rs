use e2e::{Result, story::tell};
use serde_json::{Value, json};

async fn tell_and_delete(example: &str, spec: Value) -> Result<()> {
    let cluster = tell(example, spec).await?;
    let (spool, query) = (cluster.spool().await?, cluster.trino().half_read(e2e::warehouse::WIDE).await?);
    assert!(!spool.of_query(&query.id).await?.is_empty());
    cluster.delete("").await?;
    spool.wait_for_keys(0, &[]).await
}

#[tokio::test]
async fn on_s3() -> Result<()> {
    tell_and_delete("minio", json!({})).await
}

#[tokio::test]
async fn on_a_volume() -> Result<()> {
    tell_and_delete("volume", json!({})).await
}

#[tokio::test]
async fn as_a_guest_it_leaves_nothing_behind() -> e2e::Result<()> {
    let (image, objects) = ("localhost/querycluster:0.1.0", "kubectl get namespaces,crds,clusterroles -o name");
    assert!(e2e::guest::tell("", image).await.is_err_and(|error| error.to_string().contains("set CONTEXT")));
    let before = e2e::shell::run(objects).await?;
    e2e::guest::tell(e2e::shell::run("kubectl config current-context").await?.trim(), image).await?;
    e2e::holds(e2e::shell::run(objects).await? == before, "something new")
}
