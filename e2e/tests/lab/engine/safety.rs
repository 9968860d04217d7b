//! The cleaner beside real queries, with no minimum age to hide behind.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use e2e::{
    Result,
    cluster::Cluster,
    eventually,
    faults::{Fault, signal},
    shell::{check, command, output},
    spool::{MARKER, MINIO, Spool, dead_query, s3_environment, spool_key},
    trino::PASSWORD,
    warehouse::{self, SMALL, WIDE},
};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::locked::{self, SECRETIVE};

/// Runs what a Job runs, but as often as we like.
struct Sweeper {
    root: String,
    address: String,
    secret: String,
}

impl Sweeper {
    async fn sweep(&self) -> Result<Value> {
        let (root, uid) = (&self.root, self.root.rsplit('/').next().unwrap());
        let sweep = format!(
            "querycluster sweep --spool {root} --owner {uid} --trino http://{}:8080 --min-age 0s --delete -o json",
            self.address
        );
        Ok(serde_json::from_slice(
            &output(command(&sweep).envs(s3_environment(MINIO)).env("TRINO_SHARED_SECRET", &self.secret), "")
                .await?
                .stdout,
        )?)
    }

    async fn expect_refusal(&self, words: &str) -> Result<()> {
        let report = self.sweep().await?;
        assert_eq!(report["files"]["deleted"]["files"], 0, "{report}");
        e2e::ensure!(
            report["errors"][0].to_string().contains(words) && report["files"]["unknown"]["files"] != 0,
            "{report}"
        );
        Ok(())
    }
}

/// As somebody who runs the command without the operator: over TLS, with a password.
async fn by_hand(cluster: &Cluster, password: &str, flags: &str) -> Result<Value> {
    let (root, host) = (cluster.spool().await?.url, locked::https_host(&cluster.namespace));
    let sweep = format!(
        "querycluster sweep --spool {root} --trino https://{host}:8443 --user {SECRETIVE} --min-age 0s --delete -o json {flags}"
    );
    Ok(serde_json::from_slice(
        &output(command(&sweep).envs(s3_environment(MINIO)).env("TRINO_PASSWORD", password), "").await?.stdout,
    )?)
}

async fn tight_loop(cluster: &Cluster, sweeper: &Sweeper) -> Result<()> {
    let (trino, done) = (cluster.trino(), AtomicBool::new(false));
    let queries = async {
        let query = async |_| warehouse::check_small(&trino.query(SMALL).await?);
        let result = stream::iter(0..100).map(query).buffer_unordered(4).try_collect::<()>().await;
        done.store(true, SeqCst);
        result
    };
    let sweeps = async {
        let (mut sweeps, mut live) = (0, 0);
        while !done.load(SeqCst) {
            let report = sweeper.sweep().await?;
            assert!(report["errors"] == json!([]) && report["files"]["foreign"]["files"] == 0, "{report}");
            (sweeps, live) = (sweeps + 1, live + report["files"]["live"]["files"].as_u64().unwrap());
        }
        Ok((sweeps, live))
    };
    let ((), (sweeps, live)) = tokio::try_join!(queries, sweeps)?;
    println!("{sweeps} sweeps met {live} live files beside 100 queries");
    assert!(sweeps >= 10 && live > 0, "the sweeps never met a live query");
    Ok(())
}

#[tokio::test]
async fn no_sweep_harms_a_query() -> Result<()> {
    let (cluster, certificates) =
        locked::start("safety", json!({"workers": {"replicas": 1}, "cleaner": {"minAge": "0s", "suspend": true}}))
            .await?;
    let (spool, coordinator) = (cluster.spool().await?, cluster.coordinator().await?);
    let secret = cluster.namespace.secret_value("analytics-internal", "shared-secret").await?;
    let sweeper = Sweeper { root: spool.url.clone(), address: coordinator.address.clone(), secret };
    tight_loop(&cluster, &sweeper).await?;

    // Access control hides this query from the cleaner.
    let hidden = cluster.trino().as_user(SECRETIVE).half_read(WIDE).await?;
    let files = cluster.sweep().await?["files"].take();
    assert!(files["unknown"]["files"] != 0 && files["live"]["files"] == 0, "{files}");

    let trust = format!("--ca-file {}/ca.crt", certificates.path().display());
    for (password, flags, refusal) in [(PASSWORD, "", "certificate"), ("wrong", &*trust, "refused the login")] {
        let errors = by_hand(&cluster, password, flags).await?["errors"].to_string();
        assert!(errors.contains(refusal), "{errors}");
    }
    let report = by_hand(&cluster, PASSWORD, &trust).await?;
    assert!(report["errors"] == json!([]) && report["files"]["live"]["files"] != 0, "{report}");

    // This coordinator now has the address that another cluster's had.
    let other = Spool::at("s3://spool/00000000-0000-0000-0000-00000000beef");
    check(
        command(&format!("querycluster provision --spool {} --owner {}", other.url, &other.url[11..]))
            .envs(s3_environment(MINIO)),
        "",
    )
    .await?;
    other.plant(&spool_key(&dead_query(1), 0, 0)).await?;
    Sweeper { root: other.url, address: coordinator.address.clone(), secret: String::new() }
        .expect_refusal("another cluster")
        .await?;

    spool.plant(&spool_key(&dead_query(1), 0, 0)).await?;
    signal(&coordinator, "STOP").await?;
    let silent = sweeper.expect_refusal("did not answer").await;
    signal(&coordinator, "CONT").await.and(silent)?;
    warehouse::check(&hidden.finish().await?)?;

    cluster.inflict(Fault::Killed, &coordinator).await?;
    let starting = async || {
        let info: Value = reqwest::get(format!("http://{}:8080/v1/info", coordinator.address)).await?.json().await?;
        e2e::holds(info["starting"] == true, &info)
    };
    eventually(180, "a coordinator that is starting", starting).await?;
    sweeper.expect_refusal("still starting").await?;
    cluster.replaced(&coordinator).await?;
    cluster.sweep().await?;
    spool.wait_for_keys(0, &[MARKER]).await
}
