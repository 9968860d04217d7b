use std::time::Instant;

use e2e::{
    NODE, Result,
    clients::{Client, LIBRARIES},
    cluster::Cluster,
    eventually,
    faults::Fault,
    holds,
    kubernetes::text,
    pause,
    shell::{check, command, run},
    traffic::Traffic,
    trino::Trino,
};
use futures::future::try_join_all;
use serde_json::{Value, json};

use super::{start, table, value};

/// Gives 7, and runs until the time that it is told.
fn until(seconds: i64) -> String {
    let end = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 + seconds;
    format!(
        "SELECT ? + 0 * count(*) FROM TABLE(sequence(start => 1, stop => IF(to_unixtime(now()) < {end}, 1000000000000, 10))) t(n) WHERE ln(n) < 0"
    )
}

async fn running(trino: &Trino, count: u64) -> Result<()> {
    let sql = "SELECT count(*) FROM system.runtime.queries WHERE state = 'RUNNING' AND query NOT LIKE '%runtime%'";
    eventually(90, "queries to run", async || value(trino, sql).await.and_then(|found| holds(found == count, found)))
        .await
}

async fn live_tasks(cluster: &Cluster) -> Result<usize> {
    let key = if e2e::setting("TRINO") == "434" { "token-sha256" } else { "token-hkdf" };
    let (token, worker) =
        (cluster.namespace.secret_value("analytics-internal", key).await?, cluster.pods("worker").await?.remove(0));
    let request = reqwest::Client::new().get(format!("http://{}:8080/v1/task?summarize", worker.address));
    let tasks: Vec<Value> = request.header("X-Trino-Internal-Bearer", token).send().await?.json().await?;
    Ok(tasks.iter().filter(|task| task["taskStatus"]["state"] == "RUNNING").count())
}

#[tokio::test]
async fn every_client_gets_its_answer_and_no_write_runs_twice() -> Result<()> {
    let cluster = start("crash", json!({})).await?;
    let (trino, table) = (cluster.trino(), table(&cluster).await?);
    let mut clients = try_join_all(LIBRARIES.map(|library| Client::start(library, &trino.url))).await?;
    for client in &mut clients {
        assert_eq!(client.run("SELECT ?").await?, "7");
    }
    let mut cli = command(&format!("{} --server {} --user lab --execute", run("lab trino-client").await?, trino.url));
    let (sql, endless) = (until(25), until(9999).replace('?', "7"));
    cli.arg(sql.replace('?', "7"));

    let crash = async {
        let began = Instant::now();
        let (write_id, write) = trino.spawn(&format!("INSERT INTO {table} {endless}")).await?;
        let (cancelled_id, cancelled) = trino.spawn(&endless).await?;
        running(&trino, 8).await?;
        pause((27.0 - began.elapsed().as_secs_f64()).max(0.0)).await;
        assert!(live_tasks(&cluster).await? > 0);
        cluster.inflict(Fault::Killed, &cluster.coordinator().await?).await?;
        let error = write.await?.err().unwrap().to_string();
        assert!(error.contains("outcome is unknown") && error.contains(&write_id), "{error}");
        eventually(5, "the worker to be freed", async || holds(live_tasks(&cluster).await? == 0, "tasks")).await?;
        trino.query(&format!("INSERT INTO {table} VALUES 1")).await?;
        Result::<_>::Ok((cancelled_id, cancelled))
    };
    let answers = try_join_all(clients.iter_mut().map(|client| client.run(&sql)));
    let (answers, printed, (cancelled_id, cancelled)) = tokio::try_join!(answers, check(&mut cli, ""), crash)?;
    assert_eq!((answers, &*printed), (vec!["7".into(); 5], "\"7\"\n"));
    assert_eq!(trino.query(&format!("SELECT * FROM {table}")).await?.rows, [json!([1])]);
    running(&trino, 1).await?;
    trino.cancel(&cancelled_id).await?;
    assert!(cancelled.await?.is_err_and(|error| error.to_string().contains("USER_CANCELED")));

    let huge = format!("SELECT length('{}')", "é".repeat(999_980));
    assert_eq!(value(&trino, &huge).await?, 999_980);
    let stranger = trino.clone().with_header("X-Forwarded-For", "203.0.113.9");
    let session = trino.info(&stranger.query("SELECT 1").await?.id).await?["session"].take();
    assert_eq!([text(&session["user"]), text(&session["remoteUserAddress"])], ["lab", NODE]);
    let token = cluster.namespace.secret_value("analytics-internal", "token-sha256").await?;
    for path in ["v1/task", "v1/memory", "v1/service", "v1/query/../task"] {
        let request =
            reqwest::Client::new().get(format!("{}/{path}", trino.url)).header("X-Trino-Internal-Bearer", &token);
        assert!(request.send().await?.status().is_client_error(), "{path}");
    }
    assert!(reqwest::get(format!("{}/ui/", trino.url)).await?.error_for_status()?.text().await?.contains("Trino"));
    Ok(())
}

#[tokio::test]
async fn short_reads_without_pause_survive_each_kind_of_loss() -> Result<()> {
    let cluster = start("losses", json!({})).await?;
    for fault in [Fault::Killed, Fault::Deleted] {
        let (coordinator, traffic) = (cluster.coordinator().await?, [(); 2].map(|()| Traffic::start(cluster.trino())));
        pause(5.0).await;
        println!("{fault:?}:");
        cluster.inflict(fault, &coordinator).await?;
        cluster.replaced(&coordinator).await?;
        cluster.ready().await?;
        try_join_all(traffic.map(Traffic::expect_no_failure)).await?;
    }
    Ok(())
}
