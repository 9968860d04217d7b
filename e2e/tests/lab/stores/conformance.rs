//! What every backend must do.

use e2e::{
    NODE, Result,
    shell::{check, command},
    spool::{MARKER, dead_query, spool_key},
    trino::LIVE_QUERY,
};
use serde_json::{Value, json};

use super::backends::{Backend, UID};

const NEIGHBOUR: &str = "bbbbbbbb-0000-0000-0000-000000000002";

fn counts(report: &Value) -> [u64; 5] {
    assert_eq!(report["errors"], json!([]));
    ["deleted", "dead", "live", "young", "foreign"].map(|fate| report["files"][fate]["files"].as_u64().unwrap())
}

/// `dead` is more than a page where the store is quick enough.
async fn conforms(name: &str, dead: u64) -> Result<Backend> {
    let backend = Backend::new(name).await?;
    let (root, lookalike) = (backend.root(), format!("{}-copy", backend.root()));
    for uid in [UID, UID, NEIGHBOUR] {
        backend.provision(uid).await?;
    }
    let theft = format!("querycluster provision --spool {root} --owner {NEIGHBOUR}");
    assert!(
        check(command(&theft).envs(backend.environment.clone()), "")
            .await
            .unwrap_err()
            .to_string()
            .contains("another cluster")
    );

    let dead_keys: Vec<_> = (0..dead as usize).map(|task| spool_key(&dead_query(task % 3), task, 0)).collect();
    // Before, between and after the hex digits, and beside a dead file.
    let foreign = [
        "#first é",
        "Notes & plans.txt",
        "zebra/0/0_0.data",
        &format!("{}.bak", dead_keys[1]),
        &format!("old/{}", dead_keys[0]),
    ];
    let mut kept: Vec<_> = foreign.iter().map(ToString::to_string).chain([spool_key(LIVE_QUERY, 0, 0)]).collect();
    backend.files(&root, &[dead_keys.clone(), kept.clone()].concat()).await?;
    let neighbours = [format!("{}/{NEIGHBOUR}", backend.base), lookalike];
    for url in &neighbours {
        backend.files(url, &dead_keys[..1]).await?;
    }

    assert_eq!(counts(&backend.sweep("--min-age 0s").await?), [0, dead, 1, 0, 5]);
    assert_eq!(counts(&backend.sweep("--min-age 1h --delete").await?), [0, 0, 1, dead, 5]);
    let report = backend.sweep("--min-age 0s --delete --retire --release-bucket --neighbours=").await?;
    assert_eq!((counts(&report), &report["files"]["deleted"]["bytes"]), ([dead, 0, 1, 0, 5], &json!(4 * dead)));
    assert_eq!(report["abandonedRoots"], json!([NEIGHBOUR]));
    kept.push(MARKER.into());
    kept.sort();
    // SeaweedFS lists too little until it has dropped the folders that the sweep emptied.
    let all_kept = async || backend.files(&root, &[]).await.and_then(|found| e2e::holds(found == kept, &found));
    e2e::eventually(if name == "seaweedfs" { 300 } else { 0 }, "the right files to be left", all_kept).await?;

    let remove = format!("querycluster sweep --spool {} --abandoned {NEIGHBOUR} --min-age 0s --delete", neighbours[0]);
    check(command(&remove).envs(backend.environment.clone()), "").await?;
    assert_eq!(
        (backend.files(&neighbours[0], &[]).await?.len(), backend.files(&neighbours[1], &[]).await?.len()),
        (0, 1)
    );

    // A root with nothing else in it goes whole, and takes along a bucket that was made for it.
    // The GCS emulator drops labels, so there no bucket is known to be ours.
    let alone = Backend::new(name).await?;
    alone.provision(UID).await?;
    alone.files(&alone.root(), &dead_keys[..2]).await?;
    assert_eq!(counts(&alone.sweep("--min-age 0s --delete --retire --release-bucket").await?), [2, 0, 0, 0, 0]);
    assert_eq!(alone.sweep("").await?["errors"].to_string().contains("does not exist"), name != "gcs");
    Ok(backend)
}

#[tokio::test]
async fn minio() -> Result<()> {
    conforms("minio", 2500).await.map(drop)
}

#[tokio::test]
async fn seaweedfs() -> Result<()> {
    conforms("seaweedfs", 2500).await.map(drop)
}

#[tokio::test]
async fn folder() -> Result<()> {
    conforms("folder", 2500).await.map(drop)
}

#[tokio::test]
async fn azurite() -> Result<()> {
    conforms("azurite", 300).await.map(drop)
}

#[tokio::test]
async fn gcs() -> Result<()> {
    conforms("gcs", 300).await.map(drop)
}

#[tokio::test]
async fn hdfs() -> Result<()> {
    let root = conforms("hdfs", 30).await?.root().replace(&format!("hdfs://{NODE}:8020"), "");
    let status: Value = reqwest::get(format!("http://{NODE}:9870/webhdfs/v1{root}?op=GETFILESTATUS&user.name=trino"))
        .await?
        .json()
        .await?;
    assert_eq!((&status["FileStatus"]["permission"], &status["FileStatus"]["owner"]), (&json!("770"), &json!("trino")));
    Ok(())
}

#[tokio::test]
async fn ozone() -> Result<()> {
    conforms("ozone", 10).await.map(drop)
}
