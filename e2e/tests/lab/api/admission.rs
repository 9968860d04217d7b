use e2e::{
    Result,
    cluster::Cluster,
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
        std::fs::read_dir(repository("examples"))?.count()
    );
    Ok(())
}

#[tokio::test]
async fn what_render_refuses_is_refused_or_stalls_until_it_is_mended() -> Result<()> {
    let namespace = Namespace::new("invalid").await?;
    let mut cluster = None;
    for case in read("tests/offline/invalid.yaml")?.as_array().unwrap() {
        let (mut manifest, field) = (read("examples/s3.yaml")?, text(&case["field"]));
        merge(&mut manifest["spec"], &case["spec"]);
        if case["admission"] == true {
            let error = namespace.apply(&manifest).await.expect_err(&field).to_string();
            assert!(error.contains(&field), "{field}: {error}");
        } else {
            namespace.apply(&manifest).await?;
            if cluster.is_none() {
                cluster = Some(Cluster::apply(&namespace, &manifest).await?);
            }
            let stalled = cluster.as_ref().unwrap().condition(30, "Stalled", "InvalidSpec").await?;
            let message = text(&stalled["message"]);
            assert!(
                stalled["status"] == "True" && message.starts_with(&field) && message.contains(&text(&case["says"])),
                "{stalled}"
            );
        }
    }
    assert!(namespace.list("deployments").await?.is_empty());
    namespace.apply(&e2e::cluster::without_engine(&namespace, json!({}))?).await?;
    let cluster = cluster.unwrap();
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
