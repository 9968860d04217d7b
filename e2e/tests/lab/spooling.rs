//! Trino spooling to each kind of store, and the cleaner's Jobs on it.

use e2e::{
    NODE, Result, certificates,
    cluster::{Cluster, example},
    eventually,
    faults::Fault,
    kubernetes::{Namespace, merge},
    setting,
    shell::{command, run},
    spool::{ACCESS_KEY, SECRET_KEY},
    warehouse::{self, WIDE},
};
use serde_json::{Value, json};

use crate::stores::backends::{AZURITE, start};

async fn spools_and_is_cleaned(namespace: &Namespace, name: &str, spec: Value) -> Result<Cluster> {
    let mut small = json!({"workers": {"replicas": 1}, "cleaner": {"minAge": "0s", "suspend": true}});
    merge(&mut small, &spec);
    let cluster = Cluster::apply(namespace, &example(name, small)?).await?;
    cluster.ready().await?;
    let trino = cluster.trino();
    warehouse::load(&trino).await?;

    let query = trino.half_read(WIDE).await?;
    let sweep = cluster.sweep().await?;
    assert!(sweep["files"]["live"]["files"].as_u64() > Some(0) && sweep["files"]["foreign"]["files"] == 0, "{sweep}");
    warehouse::check(&query.finish().await?)?;

    let _doomed = trino.half_read(WIDE).await?;
    let coordinator = cluster.coordinator().await?;
    cluster.inflict(Fault::Killed, &coordinator).await?;
    cluster.replaced(&coordinator).await?;
    let sweep = cluster.sweep().await?;
    assert!(sweep["files"]["deleted"]["files"].as_u64() > Some(0) && sweep["error"].is_null(), "{sweep}");
    let sweep = cluster.sweep().await?;
    assert!(sweep["files"].as_object().unwrap().values().all(|tally| tally["files"] == 0), "{sweep}");
    cluster.delete("").await?;
    assert_eq!(namespace.events("SpoolLeftBehind").await?, [""; 0]);
    Ok(cluster)
}

async fn hadoop_config(namespace: &Namespace, store: &str) -> Result<()> {
    start(store).await?;
    namespace
        .kubectl(&format!("create configmap site --from-file {}/stores/{store}/client", setting("LAB_STATE")))
        .await
        .map(drop)
}

#[tokio::test]
async fn to_azurite() -> Result<()> {
    start("azurite").await?;
    let namespace = Namespace::new("azure").await?;
    namespace.secret("azure-keys", json!({"AZURE_STORAGE_CONNECTION_STRING": AZURITE})).await?;
    spools_and_is_cleaned(&namespace, "azure", json!({"exchange": {"azure": {"account": "devstoreaccount1"}}}))
        .await
        .map(drop)
}

#[tokio::test]
async fn to_hdfs() -> Result<()> {
    let namespace = Namespace::new("hdfs").await?;
    hadoop_config(&namespace, "hdfs").await?;
    spools_and_is_cleaned(&namespace, "hdfs", json!({"exchange": {"hadoop": {"configMap": "site"}}})).await.map(drop)
}

#[tokio::test]
async fn to_seaweedfs() -> Result<()> {
    start("seaweedfs").await?;
    let s3 = json!({"endpoint": format!("http://{NODE}:8333")});
    spools_and_is_cleaned(&Namespace::new("seaweed").await?, "minio", json!({"exchange": {"s3": s3}})).await.map(drop)
}

#[tokio::test]
async fn to_ozone() -> Result<()> {
    let namespace = Namespace::new("ozone").await?;
    hadoop_config(&namespace, "ozone").await?;
    run("lab ozone-client").await?;
    let ozone = json!({"httpfs": format!("http://{NODE}:14000"), "clientImage": "lab.test/ozone-client:1"});
    spools_and_is_cleaned(&namespace, "ozone", json!({"exchange": {"hadoop": {"configMap": "site", "ozone": ozone}}}))
        .await
        .map(drop)
}

#[tokio::test]
async fn to_several_buckets_behind_a_private_ca_with_the_identity_of_the_pod() -> Result<()> {
    let (namespace, folder) = (Namespace::new("tls").await?, certificates::issue(&format!("IP:{NODE}")).await?);
    let settings = [
        ("MINIO_ROOT_USER", ACCESS_KEY),
        ("MINIO_ROOT_PASSWORD", SECRET_KEY),
        ("MINIO_UPDATE", "off"),
        ("MINIO_BROWSER", "off"),
    ];
    let _minio = command(&format!("minio server data --quiet --address {NODE}:9443 --certs-dir ."))
        .current_dir(&folder)
        .envs(settings)
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()?;
    eventually(60, "MinIO", async || Ok(tokio::net::TcpStream::connect((NODE, 9443)).await?)).await?;

    namespace.kubectl(&format!("create configmap ca --from-file {}/ca.crt", folder.path().display())).await?;
    namespace.secret("identity", json!({"credentials": format!("[default]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n")})).await?;
    let env = json!([{"name": "AWS_SHARED_CREDENTIALS_FILE", "value": "/identity/credentials"}, {"name": "AWS_EC2_METADATA_DISABLED", "value": "true"}]);
    let container =
        json!({"name": "trino", "env": env, "volumeMounts": [{"name": "identity", "mountPath": "/identity"}]});
    let spec = json!({
        "podTemplate": {"spec": {"containers": [container], "volumes": [{"name": "identity", "secret": {"secretName": "identity"}}]}},
        "exchange": {
            "deletionPolicy": "Delete",
            "s3": {"endpoint": format!("https://{NODE}:9443"), "additionalBuckets": ["second"], "caBundle": {"configMap": "ca"}, "credentialsSecret": null},
        },
    });
    spools_and_is_cleaned(&namespace, "minio", spec).await?;
    assert_eq!(namespace.events("RootRetired").await?.len(), 2);
    assert!(!folder.path().join("data/spool").exists() && !folder.path().join("data/second").exists());
    Ok(())
}
