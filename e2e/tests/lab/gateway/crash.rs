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

/// Gives 7 at once if `is_over` holds when it starts, and otherwise never ends.
fn endless_unless(is_over: &str) -> String {
    let rows = "hive.lab.orders, UNNEST(sequence(1, 9999)) a(n), UNNEST(sequence(1, 9999)) b(m)";
    format!("SELECT ? + count(*) FROM {rows}, {is_over} gate(is_over) WHERE NOT is_over AND ln(orderkey + n + m) < 0")
}

async fn running(trino: &Trino, count: usize) -> Result<()> {
    let reached = async || {
        let request = reqwest::Client::new().get(format!("{}/v1/query?state=RUNNING", trino.url));
        let found: Vec<Value> = request.header("X-Trino-User", "lab").send().await?.json().await?;
        holds(found.len() == count, found.len())
    };
    eventually(90, "queries to run", reached).await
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
    let cluster = start("crash", json!({"workers": {"resources": {"limits": {"cpu": 1}}}})).await?;
    let (trino, table) = (cluster.trino(), table(&cluster).await?);
    let mut clients = try_join_all(LIBRARIES.map(|library| Client::start(library, &trino.url))).await?;
    for client in &mut clients {
        assert_eq!(client.run("SELECT ?").await?, "7");
    }
    let mut cli = command(&format!("{} --server {} --user lab --execute", run("lab trino-client").await?, trino.url));
    let set_gate =
        async |is_over| trino.query(&format!("CREATE OR REPLACE VIEW {table}_gate AS SELECT {is_over} is_over")).await;
    set_gate(false).await?;
    let (sql, endless) = (endless_unless(&format!("{table}_gate")), endless_unless("(VALUES false)").replace('?', "7"));
    cli.arg(sql.replace('?', "7"));

    // The CLI goes first, while there is CPU for its start.
    let printed = tokio::spawn(async move { check(&mut cli, "").await });
    running(&trino, 1).await?;
    let crash = async {
        let (write_id, write) = trino.spawn(&format!("INSERT INTO {table} {endless}")).await?;
        let (cancelled_id, cancelled) = trino.spawn(&endless).await?;
        running(&trino, 8).await?;
        set_gate(true).await?;
        eventually(60, "a task", async || holds(live_tasks(&cluster).await? > 0, "none")).await?;
        cluster.inflict(Fault::Killed, &cluster.coordinator().await?).await?;
        let error = write.await?.err().unwrap().to_string();
        assert!(error.contains("outcome is unknown") && error.contains(&write_id), "{error}");
        eventually(5, "the worker to be freed", async || holds(live_tasks(&cluster).await? == 0, "tasks")).await?;
        trino.query(&format!("INSERT INTO {table} VALUES 1")).await?;
        Result::<_>::Ok((cancelled_id, cancelled))
    };
    let answers = try_join_all(clients.iter_mut().map(|client| client.run(&sql)));
    let (answers, (cancelled_id, cancelled)) = tokio::try_join!(answers, crash)?;
    assert_eq!((answers, &*printed.await??), (vec!["7".into(); 5], "\"7\"\n"));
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

/// As a client does whose replica was killed while it answered. The gateway had read past that page by then.
async fn asks_twice_for_the_rows(trino: &Trino) -> Result<()> {
    let send = async |request: reqwest::RequestBuilder| {
        Result::<Value>::Ok(request.header("X-Trino-User", "lab").send().await?.error_for_status()?.json().await?)
    };
    let client = reqwest::Client::new();
    let post = client.post(format!("{}/v1/statement", trino.url)).body("SELECT count(*) FROM tpch.tiny.nation");
    let mut uri = text(&send(post).await?["nextUri"]);
    for _ in 0..2 {
        let mut page = send(client.get(&uri)).await?;
        while page["data"].is_null() {
            holds(page["error"].is_null(), &page)?;
            uri = text(&page["nextUri"]);
            page = send(client.get(&uri)).await?;
        }
        assert_eq!(page["data"], json!([[25]]));
    }
    Ok(())
}

#[tokio::test]
async fn short_reads_without_pause_survive_each_kind_of_loss() -> Result<()> {
    let cluster = start("losses", json!({})).await?;
    asks_twice_for_the_rows(&cluster.trino()).await?;
    for fault in [Fault::Killed, Fault::Killed, Fault::Deleted] {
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
