use e2e::{
    Result,
    cluster::Cluster,
    eventually,
    faults::Fault,
    holds,
    kubernetes::text,
    trino::{Query, Trino},
    warehouse::{self, JOIN, SMALL, WIDE},
};
use serde_json::json;

/// The policy under which the answer was worked out, and whether that was a second run.
async fn outcome(trino: &Trino, query: &Query) -> Result<(String, bool)> {
    Ok((text(&trino.info(&query.last_id).await?["retryPolicy"]), query.id != query.last_id))
}

#[tokio::test]
async fn short_reads_do_not_spool_and_all_else_has_task_retries() -> Result<()> {
    let rules = json!({
        "system_session_properties": [{"user": "limited", "allow": false}, {"allow": true}],
        "procedures": [{"privileges": ["EXECUTE"]}],
    });
    // Each replica learns by itself.
    let spec = json!({"retry": null, "gateway": {"replicas": 1}, "trino": {"accessControl": [{"rules": rules}]}});
    let cluster = Cluster::start("auto", spec).await?;
    let trino = cluster.trino();
    let with = |session| trino.clone().with_header("X-Trino-Session", session);
    let limited = trino.clone().as_user("limited");
    let slow = warehouse::slow(30);
    // The first queries of new JVMs are slow under any policy.
    trino.query(&JOIN.replace("count(*)", "count(1)")).await?;
    for (client, sql, policy, has_moved) in [
        (&trino, SMALL, "NONE", false),
        (&with("query_max_run_time=1h"), SMALL, "NONE", false),
        (&with("query_max_run_time=1h,retry_policy=QUERY"), SMALL, "QUERY", false),
        (&limited, SMALL, "TASK", true),
        (&limited, SMALL, "TASK", false),
        (&with("query_max_memory_per_node=1MB"), JOIN, "TASK", true),
        (&trino, WIDE, "TASK", true),
        (&trino, &slow, "TASK", true),
        (&trino, &warehouse::slow(1), "TASK", false),
        (&trino, &warehouse::slow(1), "NONE", false),
    ] {
        let query = client.query(sql).await?;
        println!("{policy} in {:.1?}: {sql}", query.took);
        if sql == SMALL {
            warehouse::check_small(&query)?
        } else {
            warehouse::check(&query)?
        }
        assert_eq!(outcome(&trino, &query).await?, (policy.into(), has_moved), "{sql}");
        let has_ended =
            async || trino.info(&query.id).await.and_then(|it| holds(it["state"] == "FAILED", &it["state"]));
        if has_moved {
            eventually(10, "the first run to end", has_ended).await?;
        }
    }
    let write = trino.query(&format!("INSERT INTO {} VALUES 1", super::table(&cluster).await?)).await?;
    assert_eq!(outcome(&trino, &write).await?, ("TASK".into(), false));

    // Tools stop a query by the first id that they saw.
    for (alias, error) in [("cancelled", "USER_CANCELED"), ("killed", "ADMINISTRATIVELY_KILLED")] {
        let (id, running) = trino.spawn(&format!("SELECT * FROM ({}) {alias}", warehouse::slow(5000))).await?;
        let has_moved = async || trino.info(&id).await.and_then(|it| holds(it["state"] == "FAILED", &it["state"]));
        eventually(30, "the read to move", has_moved).await?;
        e2e::pause(1.0).await;
        match alias {
            "killed" => drop(trino.query(&format!("CALL system.runtime.kill_query(query_id => '{id}')")).await?),
            _ => trino.cancel(&id).await?,
        }
        assert!(running.await?.is_err_and(|found| found.to_string().contains(error)));
    }

    for (victims, alias) in [(1, "one"), (2, "both")] {
        cluster.ready().await?;
        let (id, running) = trino.spawn(&format!("SELECT * FROM ({}) {alias}", warehouse::slow(4))).await?;
        trino.busy_worker(&id, &[]).await?;
        for worker in &cluster.pods("worker").await?[..victims] {
            cluster.inflict(Fault::Deleted, worker).await?;
        }
        let query = running.await??;
        warehouse::check(&query)?;
        println!("{victims} lost: {:.1?}", query.took);
        assert_eq!(outcome(&trino, &query).await?, ("TASK".into(), true));
    }
    Ok(())
}
