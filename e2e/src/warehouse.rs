//! Real tables on MinIO, and queries whose answers are known.
//!
//! The tpch connector pins its splits to nodes, so a query on it does not survive a lost worker.

use serde_json::{Value, json};

use crate::{
    Result, ensure, setting,
    spool::{MINIO, s5cmd},
    trino::{Query, Trino},
};

/// Facts of TPC-H at scale factor 1.
const LINES: i64 = 6_001_215;
const QUANTITY: i64 = 153_078_795;
const PARTS: usize = 200_000;

/// Takes a few seconds, in several stages.
pub const JOIN: &str = "SELECT o.orderpriority, count(*), sum(l.quantity) \
    FROM hive.lab.lineitem l JOIN hive.lab.orders o ON l.orderkey = o.orderkey GROUP BY 1";
/// Has too many rows for one reply.
pub const WIDE: &str = "SELECT partkey, count(*), sum(quantity) FROM hive.lab.lineitem GROUP BY 1";
/// Takes a fraction of a second, and still spools.
pub const SMALL: &str = "SELECT orderpriority, count(*) FROM hive.lab.orders WHERE orderkey <= 60000 GROUP BY 1";

/// Has a few long tasks, whose time grows with `factor`.
pub fn slow(factor: u32) -> String {
    format!(
        "SELECT 1, count(*) / {factor}, sum(quantity) / {factor} FROM hive.lab.lineitem CROSS JOIN UNNEST(sequence(1, {factor})) t(n) \
         WHERE ln(n + orderkey) > 0"
    )
}

fn column_sum(query: &Query, column: usize) -> i64 {
    query.rows.iter().filter_map(|row| row[column].as_i64()).sum()
}

/// For all but [`SMALL`]: each line of the table was counted exactly once.
pub fn check(query: &Query) -> Result<()> {
    let found = (column_sum(query, 1), column_sum(query, 2));
    ensure!(
        found == (LINES, QUANTITY) && [1, 5, PARTS].contains(&query.rows.len()),
        "query {} has a wrong answer: {found:?}",
        query.id
    );
    Ok(())
}

pub fn check_small(query: &Query) -> Result<()> {
    ensure!(
        column_sum(query, 1) == 15_000 && query.rows.len() == 5,
        "query {} has a wrong answer: {:?}",
        query.id,
        query.rows
    );
    Ok(())
}

pub fn catalogs() -> Value {
    let key = |key: &str| json!({"name": "minio-keys", "key": key});
    let (s3, mut properties) = match setting("TRINO").as_str() {
        "434" => ("hive.s3", json!({})),
        _ => ("s3", json!({"fs.s3.enabled": true})),
    };
    let common = json!({
        "connector.name": "hive",
        "hive.metastore": "file",
        "hive.metastore.catalog.dir": format!("s3://warehouse/{}", setting("TRINO")),
        "hive.security": "allow-all",
        format!("{s3}.endpoint"): MINIO,
        format!("{s3}.region"): "us-east-1",
        format!("{s3}.path-style-access"): true,
    });
    crate::kubernetes::merge(&mut properties, &common);
    let secrets = json!({format!("{s3}.aws-access-key"): key("AWS_ACCESS_KEY_ID"), format!("{s3}.aws-secret-key"): key("AWS_SECRET_ACCESS_KEY")});
    json!([{"name": "tpch", "properties": {"connector.name": "tpch"}}, {"name": "hive", "properties": properties, "secretProperties": secrets}])
}

/// The tables outlast the cluster that loads them.
pub async fn load(trino: &Trino) -> Result<()> {
    static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = ONE_AT_A_TIME.lock().await;
    if !s5cmd("ls", "").await?.contains("s3://warehouse") {
        s5cmd("mb s3://warehouse", "").await?;
    }
    for sql in [
        "CREATE SCHEMA IF NOT EXISTS hive.lab",
        "CREATE TABLE IF NOT EXISTS hive.lab.orders AS SELECT orderkey, orderpriority FROM tpch.sf1.orders",
        "CREATE TABLE IF NOT EXISTS hive.lab.lineitem AS SELECT orderkey, partkey, CAST(quantity AS bigint) quantity FROM tpch.sf1.lineitem",
    ] {
        trino.query(sql).await?;
    }
    Ok(())
}
