use e2e::{
    Result,
    cluster::{Cluster, without_engine},
    kubernetes::{Namespace, OPERATOR},
    shell::run,
    spool::{Spool, dead_query, s5cmd, spool_key},
};
use serde_json::{Value, json};

async fn littered(namespace: &Namespace, spec: Value) -> Result<(Cluster, Spool)> {
    let cluster = Cluster::apply(namespace, &without_engine(namespace, spec)?).await?;
    cluster.condition(90, "StorageReady", "Provisioned").await?;
    let spool = cluster.spool().await?;
    spool.plant(&spool_key(&dead_query(1), 1, 0)).await?;
    Ok((cluster, spool))
}

async fn has_bucket(namespace: &Namespace) -> Result<bool> {
    Ok(s5cmd("ls", "").await?.contains(&namespace.name))
}

#[tokio::test]
async fn the_root_is_swept_and_a_bucket_that_was_there_before_stays() -> Result<()> {
    let namespace = Namespace::new("retain").await?;
    // The files are younger than this, and deletion waits for them.
    let (cluster, spool) = littered(&namespace, json!({"cleaner": {"minAge": "8s"}})).await?;
    cluster.delete("--cascade=background").await?;
    assert!(spool.keys().await?.is_empty() && has_bucket(&namespace).await?);

    let (cluster, spool) = littered(&namespace, json!({"exchange": {"deletionPolicy": "Delete"}})).await?;
    cluster.delete("--cascade=foreground").await?;
    assert!(spool.keys().await?.is_empty() && has_bucket(&namespace).await?);
    for kind in ["pods", "jobs", "deployments", "services", "configmaps", "secrets", "poddisruptionbudgets"] {
        namespace.wait_until_gone(60, &format!("{kind}?labelSelector=querycluster.dev/uid")).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_bucket_that_it_created_goes_only_if_nothing_else_is_in_it() -> Result<()> {
    for foreign in [false, true] {
        let namespace = Namespace::new("delete").await?;
        let (cluster, spool) = littered(&namespace, json!({"exchange": {"deletionPolicy": "Delete"}})).await?;
        if foreign {
            Spool::at(&format!("s3://{}", namespace.name)).plant("theirs").await?;
        }
        cluster.delete("").await?;
        assert!(spool.keys().await?.is_empty());
        assert_eq!(has_bucket(&namespace).await?, foreign);
    }
    Ok(())
}

#[tokio::test]
async fn a_claim_is_retained_and_reused_or_else_deleted() -> Result<()> {
    let volume = |policy| json!({"exchange": {"s3": null, "volume": {"size": "1Gi"}, "deletionPolicy": policy}});
    let claim = "persistentvolumeclaims/analytics-spool";
    let namespace = Namespace::new("reuse").await?;
    let mut uids = Vec::new();
    for policy in ["Retain", "Delete"] {
        let (cluster, spool) = littered(&namespace, volume(policy)).await?;
        cluster.delete("").await?;
        assert!(spool.keys().await?.is_empty());
        uids.push(namespace.get(claim).await?["metadata"]["uid"].take());
    }
    assert!(uids[0].is_string() && uids[0] == uids[1], "the second cluster did not create it, so it stays");

    let namespace = Namespace::new("unclaim").await?;
    littered(&namespace, volume("Delete")).await?.0.delete("").await?;
    namespace.wait_until_gone(60, claim).await
}

#[tokio::test]
async fn without_credentials_it_names_what_it_left_and_lets_go() -> Result<()> {
    let namespace = Namespace::new("keyless").await?;
    let (cluster, spool) = littered(&namespace, json!({})).await?;
    namespace.kubectl("delete secret minio-keys").await?;
    cluster.delete("").await?;
    let events = namespace.events("SpoolLeftBehind").await?;
    assert!(events[0].contains(&spool.url) && events[0].contains("minio-keys"), "{events:?}");

    // The Event's own remedy works.
    let remedy = events[0].split('`').nth(1).unwrap().to_owned() + " --min-age 0s";
    e2e::shell::check(e2e::shell::command(&remedy).envs(e2e::spool::s3_environment(e2e::spool::MINIO)), "").await?;
    spool.wait_for_keys(0, &[]).await
}

#[tokio::test]
async fn a_namespace_never_hangs() -> Result<()> {
    let namespace = Namespace::new("doomed").await?;
    let (_cluster, spool) = littered(&namespace, json!({})).await?;
    run(&format!("kubectl delete namespace {} --timeout 2m", namespace.name)).await?;
    assert!(
        run(&format!("kubectl -n {OPERATOR} logs deployment/{OPERATOR}"))
            .await?
            .contains(&format!("files may remain in {}", spool.url))
    );
    Ok(())
}
