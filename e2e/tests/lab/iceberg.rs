use e2e::{
    Result,
    clients::program,
    cluster::{Cluster, example, read_example},
    faults::Fault,
    holds,
    kubernetes::{Namespace, merge},
    pause, repository, setting,
    shell::{check, command},
    spool::{ACCESS_KEY, MINIO, SECRET_KEY, s5cmd},
    tpch,
};
use serde_json::{Value, json};

/// The example's catalog, on the lab's PostgreSQL and MinIO.
async fn catalog(namespace: &Namespace) -> Result<Value> {
    let url = namespace.postgres().await?;
    let mut psql =
        command(&format!("kubectl -n {} exec -i postgres -- psql -U owner -v ON_ERROR_STOP=1", namespace.name));
    let tables = std::fs::read_to_string(repository("examples/iceberg/catalog.sql"))?;
    check(&mut psql, &tables).await?;
    namespace.secret("s3-keys", json!({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY})).await?;
    s5cmd(&format!("mb s3://{}", namespace.name), "").await?;
    let mut catalog = read_example("iceberg")?["spec"]["trino"]["catalogs"][0].take();
    let lab = json!({
        "iceberg.jdbc-catalog.connection-url": url, "iceberg.jdbc-catalog.default-warehouse-dir": format!("s3://{}/tables", namespace.name),
        "s3.endpoint": MINIO, "s3.path-style-access": true,
    });
    merge(&mut catalog["properties"], &lab);
    if setting("TRINO") == "434" {
        catalog["properties"].as_object_mut().unwrap().remove("fs.s3.enabled");
        catalog = serde_json::from_str(&catalog.to_string().replace(r#""s3."#, r#""hive.s3."#))?;
    }
    Ok(catalog)
}

/// Kills a worker that is running one of its tasks.
async fn under_a_kill(cluster: &Cluster, sql: &str) -> Result<()> {
    let trino = cluster.trino();
    let (id, running) = trino.spawn(sql).await?;
    let victim = cluster.worker(&trino.busy_worker(&id, &[]).await?).await?;
    cluster.inflict(Fault::Deleted, &victim).await?;
    running.await??;
    holds(trino.retries(&id).await? > 0, format!("no retry in {sql}"))?;
    cluster.ready().await
}

#[tokio::test]
async fn each_write_commits_once_and_each_answer_is_right_under_kills() -> Result<()> {
    let namespace = Namespace::new("iceberg").await?;
    let manifest = example("minio", json!({"trino": {"catalogs": [tpch::catalog(), catalog(&namespace).await?]}}))?;
    let cluster = &Cluster::apply(&namespace, &manifest).await?;
    cluster.ready().await?;
    let trino = cluster.trino().with_header("X-Trino-Catalog", "lake").with_header("X-Trino-Schema", "tiny");
    tpch::load(&trino, "lake.tiny").await?;

    // Each of the 15,000 orders 200 times.
    let numbers =
        "SELECT o_orderkey * 200 + n - 1 id, 1 v FROM lake.tiny.orders CROSS JOIN UNNEST(sequence(1, 200)) t(n)";
    let merge = "MERGE INTO lake.tiny.t USING lake.tiny.orders ON id / 200 = o_orderkey AND id % 10 = 0 WHEN MATCHED THEN UPDATE SET v = v + 1";
    for (index, (sql, count, sum)) in [
        (format!("CREATE TABLE lake.tiny.t AS {numbers}"), 3_000_000, 3_000_000),
        (format!("INSERT INTO lake.tiny.t {numbers}"), 6_000_000, 6_000_000),
        (merge.into(), 6_000_000, 6_600_000),
        ("DELETE FROM lake.tiny.t WHERE id % 10 = 1".into(), 5_400_000, 6_000_000),
        ("ALTER TABLE lake.tiny.t EXECUTE optimize".into(), 5_400_000, 6_000_000),
    ]
    .into_iter()
    .enumerate()
    {
        under_a_kill(cluster, &sql).await?;
        let state = r#"SELECT count(*), sum(v), (SELECT count(*) FROM "t$snapshots") FROM t"#;
        assert_eq!(trino.query(state).await?.rows, [json!([count, sum, index + 1])], "{sql}");
    }

    let answers = async {
        let mut retries = 0;
        for question in tpch::questions().await? {
            let query = trino.query(&question.sql).await?;
            question.check(&query.rows)?;
            retries += trino.retries(&query.id).await?;
        }
        Result::<_>::Ok(retries)
    };
    let kills = async {
        loop {
            pause(5.0).await;
            cluster.inflict(Fault::Deleted, &cluster.pods("worker").await?[0]).await?;
            cluster.ready().await?;
        }
    };
    let retries = tokio::select! { retries = answers => retries?, failed = kills => return failed };
    println!("22 right answers, with {retries} tasks retried");
    assert!(retries > 0);

    let (folder, project) = (tempfile::tempdir()?, repository("e2e/dbt"));
    let paths = format!(
        "--project-dir {project} --profiles-dir {project} --target-path {0} --log-path {0}",
        folder.path().display()
    );
    // The second run merges into what the first has made.
    for _ in 0..2 {
        let mut dbt = command(&format!("{} build --no-send-anonymous-usage-stats {paths}", program("dbt").await?));
        check(dbt.env("TRINO_HOST", format!("analytics.{}.svc.cluster.local", namespace.name)), "").await?;
    }
    assert_eq!(
        trino.query("SELECT count(*), sum(orders) FROM lake.shop.regulars").await?.rows,
        [json!([1000, 15_000])]
    );
    Ok(())
}
