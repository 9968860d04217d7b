use std::mem::ManuallyDrop;

use e2e::{
    Result,
    cluster::{Cluster, read_example},
    kubernetes::{Namespace, merge, text},
    repository,
    shell::{check, command},
};
use serde_json::{Value, json};

fn read(path: &str) -> Result<Value> {
    Ok(serde_saphyr::from_str(&std::fs::read_to_string(repository(path))?)?)
}

#[tokio::test]
async fn the_crd_and_every_example_go_in_with_plain_apply() -> Result<()> {
    let namespace = Namespace::new("examples").await?;
    // Under another group, since the chart has installed this one.
    let crd = std::fs::read_to_string(repository("crds/queryclusters.yaml"))?.replace("querycluster.dev", "plain.test");
    check(&mut command("kubectl apply --dry-run=server -f -"), &crd).await?;
    let accepted = namespace.kubectl(&format!("apply --dry-run=server -f {}", repository("examples"))).await?;
    assert_eq!(
        accepted.matches("querycluster.querycluster.dev/").count(),
        std::fs::read_dir(repository("examples"))?.flatten().filter(|entry| entry.path().is_file()).count()
    );
    Ok(())
}

#[tokio::test]
async fn what_render_refuses_is_refused_or_stalls_until_it_is_mended() -> Result<()> {
    let (trino, druid) = (Namespace::new("invalid").await?, Namespace::new("invalid").await?);
    for case in read("tests/offline/invalid.yaml")?.as_array().unwrap() {
        let (namespace, example) = if case["example"] == "druid" { (&druid, "druid") } else { (&trino, "s3") };
        let (mut manifest, field) = (read_example(example)?, text(&case["field"]));
        merge(&mut manifest["spec"], &case["spec"]);
        if case["admission"] == true {
            let error = namespace.apply(&manifest).await.expect_err(&field).to_string();
            assert!(error.contains(&field), "{field}: {error}");
        } else {
            // It stays for the next case.
            let cluster = ManuallyDrop::new(Cluster::apply(namespace, &manifest).await?);
            let stalled = cluster.condition(30, "Stalled", "InvalidSpec").await?;
            let message = text(&stalled["message"]);
            assert!(
                stalled["status"] == "True" && message.starts_with(&field) && message.contains(&text(&case["says"])),
                "{stalled}"
            );
        }
    }
    assert!(trino.list("deployments").await?.is_empty() && druid.list("deployments").await?.is_empty());
    let cluster = Cluster::apply(&trino, &e2e::cluster::without_engine(&trino, json!({}))?).await?;
    cluster.condition(60, "StorageReady", "Provisioned").await?;
    assert_eq!(cluster.condition(30, "Stalled", "PodFailing").await?["status"], "False");
    Ok(())
}

#[tokio::test]
async fn what_only_the_api_server_can_see_in_a_pod_template_stalls() -> Result<()> {
    let namespace = Namespace::new("template").await?;
    let spec = json!({"workers": {"podTemplate": {"spec": {"dnsPolicy": "Sometimes"}}}});
    let cluster = Cluster::apply(&namespace, &e2e::cluster::without_engine(&namespace, spec)?).await?;
    assert!(text(&cluster.condition(30, "Stalled", "InvalidSpec").await?["message"]).contains("dnsPolicy"));
    Ok(())
}
