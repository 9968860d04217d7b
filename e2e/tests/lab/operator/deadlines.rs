//! What hangs or cannot be read ends in a failure that shows.

use std::time::Duration;

use e2e::{
    Result,
    bare::{
        Bare, REPLICAS,
        layer::{Supervisor, Trouble},
        manifest,
    },
    eventually, holds,
    kubernetes::{OPERATOR, text},
    shell::{command, output},
};
use serde_json::json;

use super::life::Life;

#[tokio::test]
async fn a_list_a_pass_and_the_plugin_each_give_up() -> Result<()> {
    let bare = Bare::start("--set watchNamespaces={default}").await?;
    tokio::try_join!(
        a_forbidden_list_gives_up_the_lease(&bare),
        a_pass_that_hangs_says_so(&bare),
        the_plugin_times_out()
    )
    .map(drop)
}

async fn a_forbidden_list_gives_up_the_lease(bare: &Bare) -> Result<()> {
    let mut operator = bare.operator(REPLICAS[1], &format!("--image operator --lease {OPERATOR}"))?;
    assert!(!tokio::time::timeout(Duration::from_secs(150), operator.wait()).await??.success());
    assert!(bare.log_of(REPLICAS[1])?.contains("could not list"));
    let lease =
        bare.admin.get(&format!("/apis/coordination.k8s.io/v1/namespaces/{OPERATOR}/leases/{OPERATOR}")).await?;
    holds(lease.is_object() && lease["spec"]["holderIdentity"].is_null(), lease)
}

async fn a_pass_that_hangs_says_so(bare: &Bare) -> Result<()> {
    let life = Life::new(&bare.admin, "default").await?;
    let _operator = Supervisor::start(bare, "default", Trouble::Hang);
    life.apply(&json!({})).await?;
    assert!(text(&life.condition(150, "Ready", "ApiError").await?["message"]).contains("took too long"));
    Ok(())
}

async fn the_plugin_times_out() -> Result<()> {
    let (silent, kubeconfig) = (std::net::TcpListener::bind("127.0.0.1:0")?, tempfile::NamedTempFile::new()?);
    let config = json!({
        "current-context": "silent", "contexts": [{"name": "silent", "context": {"cluster": "silent"}}],
        "clusters": [{"name": "silent", "cluster": {"server": format!("http://{}", silent.local_addr()?)}}],
    });
    std::fs::write(&kubeconfig, config.to_string())?;
    let mut status = command("querycluster status");
    let ended = tokio::time::timeout(Duration::from_secs(150), output(status.env("KUBECONFIG", kubeconfig.path()), ""));
    let ended = ended.await??;
    holds(!ended.status.success() && String::from_utf8_lossy(&ended.stderr).contains("time"), ended)
}

#[tokio::test]
async fn a_spec_that_is_nested_too_deep_stops_no_other() -> Result<()> {
    let bare = Bare::start("").await?;
    bare.admin.create_namespace("deep").await?;
    let nested = (0..130).fold(json!(1), |inner, _| json!({"a": inner}));
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(
        &file,
        manifest("deep", &json!({"trino": {"resourceGroups": {"rootGroups": nested}}}))?.to_string(),
    )?;
    bare.run(&format!("kubectl -n deep create -f {}", file.path().display())).await?;

    let _operator = bare.operator(REPLICAS[0], "--image operator")?;
    Life::running(&bare.admin, "healthy", &json!({})).await?;
    let has_stalled = async || {
        let conditions = bare.run("kubectl -n deep get qc deep -o jsonpath={.status.conditions}").await?;
        holds(conditions.contains("InvalidSpec") && conditions.contains("spec.trino: is nested"), conditions)
    };
    eventually(60, "the deep one to stall", has_stalled).await
}
