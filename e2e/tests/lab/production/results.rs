use e2e::{
    Result,
    kubernetes::Namespace,
    spool::{MARKER, Spool},
};
use serde_json::{Value, json};

use super::{cli, plugins, start};

#[tokio::test]
async fn on_the_newest_a_client_fetches_results_that_the_cleaner_leaves() -> Result<()> {
    let namespace = Namespace::new("results").await?;
    // The client would otherwise have each one deleted as soon as it has read it.
    let results = json!({"ttl": "2h", "properties": {"fs.segment.explicit-ack": false}});
    let trino = json!({"results": results, "plugins": plugins(&["spooling-filesystem"])});
    // Beside a root that another test has left, a deletion would keep the results.
    let exchange = json!({"s3": {"bucket": namespace.name}});
    let cluster = start(&namespace, json!({"trino": trino, "exchange": exchange, "cleaner": {"minAge": "0s"}})).await?;
    let rows = cli(
        &format!("--server {} --user lab", cluster.trino().url),
        "",
        "SELECT * FROM tpch.tiny.lineitem, (VALUES 1, 2, 3)",
    )
    .await?;
    assert_eq!(rows.lines().count(), 3 * 60_175);

    let (root, results) =
        (cluster.spool().await?, Spool::at(&format!("s3://{0}/results/{0}/analytics", namespace.name)));
    let segments = results.keys().await?;
    assert_eq!(cluster.sweep().await?["error"], Value::Null);
    assert!(!segments.is_empty() && results.keys().await? == segments, "{segments:?}");
    root.wait_for_keys(30, &[MARKER]).await?;
    cluster.delete("").await?;
    results.wait_for_keys(0, &[]).await
}
