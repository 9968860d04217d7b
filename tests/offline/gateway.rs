//! The real gateway before a coordinator that forgets, changes its mind and stalls on demand.

use std::{
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    extract::Request,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

#[derive(Default)]
struct Coordinator {
    is_starting: bool,
    /// The headers of each POST. Its place in this list is the query's id.
    posts: Vec<HeaderMap>,
    /// Queries before this one were lost in a crash.
    known_from: usize,
    /// The ids of queries that have been polled, and so have started.
    started: Vec<usize>,
    column: &'static str,
    /// Whether the first page has columns and megabytes of rows together.
    is_long: bool,
    /// It crashes when it is asked for this page.
    crashes_at: Option<usize>,
    /// What it reports at every poll of a query that has no task retries, in place of rows.
    pipelined: Option<Value>,
    cancelled: Vec<usize>,
    has_expired_login: bool,
}

impl Coordinator {
    /// The last one that each POST asked for.
    fn policies(&self) -> Vec<&str> {
        let sessions = self.posts.iter().map(|post| post.get_all("x-trino-session").iter().next_back());
        sessions.map(|last| last.and_then(|it| it.to_str().ok()?.rsplit('=').next()).unwrap_or("default")).collect()
    }

    /// A query has columns on page 1, its row on page 2, and its end on page 3.
    fn answer(&mut self, request: &Request) -> Response {
        let (id, page) = match request.uri().path().split('/').collect::<Vec<_>>()[2..] {
            ["info"] => return json!({"starting": self.is_starting}).to_string().into_response(),
            ["statement"] if self.has_expired_login => return StatusCode::UNAUTHORIZED.into_response(),
            ["statement"] => (self.posts.len(), (self.posts.push(request.headers().clone()), 0).1),
            ["statement", "executing", id, page] => (id.parse().unwrap(), page.parse().unwrap()),
            _ => return StatusCode::GONE.into_response(),
        };
        if self.crashes_at.take_if(|at| *at == page).is_some() {
            self.known_from = self.posts.len();
        }
        if id < self.known_from {
            return StatusCode::NOT_FOUND.into_response();
        }
        if request.method() == "DELETE" {
            self.cancelled.push(id);
            return StatusCode::NO_CONTENT.into_response();
        }
        self.started.extend((page == 1).then_some(id));
        let next =
            format!("http://{}/v1/statement/executing/{id}/{}", request.headers()["host"].to_str().unwrap(), page + 1);
        let columns = (page > 0).then(|| json!([{"name": self.column, "type": "bigint"}]));
        if let Some(state) = self.pipelined.as_ref().filter(|_| page > 0 && self.policies()[id] == "NONE") {
            let (next, stats) =
                (state.is_string().then_some(next), json!({"state": state, "elapsedTimeMillis": page * 4000}));
            let reply = json!({"id": id.to_string(), "nextUri": next, "stats": stats, "error": state.as_object()});
            return reply.to_string().into_response();
        }
        let data = if self.is_long && page == 1 {
            Some(json!([["x".repeat(8 << 20)]]))
        } else {
            (page == 2).then(|| json!([[id]]))
        };
        json!({"id": id.to_string(), "nextUri": (page < 3).then_some(next), "columns": columns, "data": data})
            .to_string()
            .into_response()
    }
}

struct Gateway {
    url: String,
    process: Child,
    coordinator: Arc<Mutex<Coordinator>>,
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

async fn poll(reply: &Value, user: &str) -> reqwest::Response {
    client().get(reply["nextUri"].as_str().unwrap()).basic_auth(user, Some("hunter2")).send().await.unwrap()
}

async fn next(reply: &Value) -> Value {
    poll(reply, "ada").await.json().await.unwrap()
}

async fn finish(mut reply: Value) -> Value {
    while reply["nextUri"].is_string() && reply["data"].is_null() {
        reply = next(&reply).await;
    }
    reply
}

impl Gateway {
    async fn start(is_starting: bool, flags: &[&str]) -> Self {
        let coordinator = Arc::new(Mutex::new(Coordinator { is_starting, ..Coordinator::default() }));
        let shared = coordinator.clone();
        let upstream =
            crate::serve(Router::new().fallback(async move |request: Request| shared.lock().unwrap().answer(&request)))
                .await;
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let process = Command::new(env!("CARGO_BIN_EXE_querycluster"))
            .args([
                "gateway",
                "--listen",
                &address,
                "--listen-internal=127.0.0.1:0",
                "--coordinator",
                upstream.authority(),
            ])
            .args(flags)
            .env("QUERYCLUSTER_TICKET_KEY", "k".repeat(32))
            .stderr(Stdio::null())
            .spawn();
        let gateway = Self { url: format!("http://{address}"), process: process.unwrap(), coordinator };
        while tokio::net::TcpStream::connect(&address).await.is_err() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        gateway
    }

    /// A client's first read has task retries, and shows that its polls carry its login.
    async fn with_auto() -> Self {
        let gateway = Self::start(false, &["--auto-retries"]).await;
        finish(gateway.post("VALUES 1", &[]).await).await;
        let first = std::mem::take(&mut *gateway.coordinator());
        assert_eq!(first.policies(), ["default"]);
        gateway
    }

    fn coordinator(&self) -> std::sync::MutexGuard<'_, Coordinator> {
        self.coordinator.lock().unwrap()
    }

    fn crash(&self) {
        let mut coordinator = self.coordinator();
        coordinator.known_from = coordinator.posts.len();
    }

    fn request(&self, sql: &str) -> reqwest::RequestBuilder {
        client().post(format!("{}/v1/statement", self.url)).basic_auth("ada", Some("hunter2")).body(sql.to_owned())
    }

    async fn post(&self, sql: &str, headers: &[(&str, &str)]) -> Value {
        let request = headers.iter().fold(self.request(sql), |request, (name, value)| request.header(*name, *value));
        request.send().await.unwrap().json().await.unwrap()
    }
}

#[tokio::test]
async fn only_a_read_outside_a_transaction_is_run_again() {
    let gateway = Gateway::start(false, &[]).await;
    let prepared = ("X-Trino-Prepared-Statement", "w=DELETE+FROM+t,r=SELECT+%3F");
    for (sql, header, outcome) in [
        ("SELECT 1", ("X-Trino-Catalog", "lake"), None),
        ("EXECUTE r USING 1", prepared, None),
        ("EXECUTE w", prepared, Some("OUTCOME_UNKNOWN")),
        ("INSERT INTO t VALUES 1", ("X-Trino-Catalog", "lake"), Some("OUTCOME_UNKNOWN")),
        ("SELECT 1", ("X-Trino-Transaction-Id", "1234"), Some("OUTCOME_UNKNOWN")),
        ("SELECT 1", ("X-Trino-Extra-Credential", "a=b"), Some("NOT_REPEATABLE")),
    ] {
        let running = next(&gateway.post(sql, &[header]).await).await;
        gateway.crash();
        let before = gateway.coordinator().posts.len();
        let last = finish(running).await;
        assert_eq!(last["error"]["errorName"], json!(outcome.map(|name| format!("GATEWAY_{name}"))), "{sql}");
        let again = &gateway.coordinator().posts[before..];
        assert_eq!(again.len(), usize::from(outcome.is_none()), "{sql}");
        assert!(
            again
                .iter()
                .all(|post| header.1.ends_with(post[header.0].to_str().unwrap()) && post.contains_key("authorization"))
        );
    }
}

#[tokio::test]
async fn a_read_is_run_three_times_at_most_and_only_with_the_same_columns() {
    let gateway = Gateway::start(false, &[]).await;
    let mut reply = gateway.post("SELECT 1", &[]).await;
    for _ in 0..3 {
        gateway.crash();
        reply = next(&reply).await;
    }
    assert_eq!(reply["error"]["errorName"], "GATEWAY_LOST_TOO_OFTEN");

    for (column, is_long, error) in
        [("b", false, Some("GATEWAY_COLUMNS_CHANGED")), ("c", true, Some("GATEWAY_COLUMNS_CHANGED")), ("c", true, None)]
    {
        gateway.coordinator().is_long = false;
        let running = next(&gateway.post("SELECT * FROM t", &[]).await).await;
        gateway.crash();
        gateway.coordinator().column = column;
        gateway.coordinator().is_long = is_long;
        assert_eq!(finish(running).await["error"]["errorName"], json!(error));
    }
}

#[tokio::test]
async fn a_short_result_comes_with_its_end_and_a_cut_one_is_an_error() {
    let gateway = Gateway::start(false, &[]).await;
    let last = finish(gateway.post("SELECT 1", &[]).await).await;
    assert!(last["data"] == json!([[0]]) && last["nextUri"].is_null(), "{last}");
    gateway.coordinator().crashes_at = Some(3);
    let last = finish(gateway.post("SELECT 1", &[]).await).await;
    assert!(last["data"] == json!([[2]]) && last["nextUri"].is_null(), "{last}");

    let cut = json!({"nextUri": format!("{}/v1/statement/executing/01/3", gateway.url)});
    assert_eq!(next(&cut).await["error"]["errorName"], "GATEWAY_LOST_WITH_ROWS");
}

#[tokio::test]
async fn a_waiting_write_runs_once_and_only_for_its_owner() {
    let gateway = Gateway::start(true, &[]).await;
    let waiting = next(&gateway.post("INSERT INTO plum VALUES 1", &[]).await).await;
    assert!(waiting["stats"]["state"] == "QUEUED" && !waiting.to_string().contains("plum"));
    gateway.coordinator().is_starting = false;
    let mut forged = waiting["nextUri"].as_str().unwrap().to_owned();
    forged.insert_str(forged.len() - 40, "AAAA");
    assert_eq!(poll(&json!({"nextUri": forged}), "ada").await.status(), 404);
    assert_eq!(poll(&waiting, "eve").await.status(), 403);
    let anonymous: Value =
        client().get(waiting["nextUri"].as_str().unwrap()).send().await.unwrap().json().await.unwrap();
    assert!(anonymous["error"].is_object() && gateway.coordinator().posts.is_empty());

    // The first reply is lost on its way, so the client asks again.
    next(&waiting).await;
    finish(waiting).await;
    assert_eq!(gateway.coordinator().started.len(), 1);
}

#[tokio::test]
async fn a_wait_and_a_body_have_their_limits() {
    let gateway = Gateway::start(true, &["--max-wait=2s"]).await;
    assert_eq!(finish(gateway.post("SELECT 1", &[]).await).await["error"]["errorName"], "GATEWAY_WAITED_TOO_LONG");
    let refusal = gateway.request("").header("Content-Length", 9 << 20).send().await.unwrap();
    assert!(refusal.status() == 413 && refusal.text().await.unwrap().contains("8 MiB"));
}

#[tokio::test]
async fn only_a_trusted_proxy_says_who_the_client_is() {
    let claims = [("X-Forwarded-For", "203.0.113.9"), ("X-Forwarded-Proto", "https"), ("X-Trino-Internal-Bearer", "t")];
    for (flags, address, count) in [(&[][..], "127.0.0.1", 1), (&["--trust-proxy"], "203.0.113.9", 2)] {
        let gateway = Gateway::start(false, flags).await;
        gateway.post("SELECT 1", &claims).await;
        let seen = gateway.coordinator().posts.remove(0);
        assert!(
            seen["x-forwarded-for"] == address && claims.iter().filter(|it| seen.contains_key(it.0)).count() == count
        );
    }
}

#[tokio::test]
async fn once_told_to_stop_it_answers_and_sends_clients_elsewhere() {
    let mut gateway = Gateway::start(true, &[]).await;
    let held = tokio::spawn(gateway.request("SELECT 1").send());
    tokio::time::sleep(Duration::from_millis(300)).await;
    assert!(Command::new("kill").arg(gateway.process.id().to_string()).status().unwrap().success());
    let late = gateway.request("SELECT 1").send().await.unwrap();
    assert!(
        held.await.unwrap().unwrap().status() == 200 && late.status() == 200 && late.headers()["connection"] == "close"
    );
    assert!(gateway.process.wait().unwrap().success());
}

#[tokio::test]
async fn clients_that_stop_reading_hold_up_only_long_replies() {
    let gateway = Gateway::start(false, &[]).await;
    gateway.coordinator().is_long = true;
    let (first, mut unread) = (gateway.post("SELECT 1", &[]).await, Vec::new());
    loop {
        let reply = poll(&first, "ada").await;
        if reply.status() == 503 {
            assert!(reply.text().await.unwrap().contains("slow to read") && unread.len() >= 8);
            break;
        }
        unread.push(reply);
        assert!(unread.len() < 80, "there is no bound");
    }
    assert!(gateway.post("SELECT 1", &[]).await["nextUri"].is_string());
    drop(unread);
    while poll(&first, "ada").await.status() != 200 {}
}

#[tokio::test]
async fn only_a_read_that_could_move_begins_without_task_retries() {
    let gateway = Gateway::with_auto().await;
    let catalog = ("X-Trino-Catalog", "lake");
    for (sql, header, policy) in [
        ("SELECT session FROM t", catalog, "NONE"),
        ("SELECT 1", ("X-Trino-Session", "a=retry_policy"), "NONE"),
        ("SELECT 1", ("X-Trino-Session", "a=b, retry_policy =QUERY"), "QUERY"),
        ("show /**/ session", catalog, "default"),
        ("INSERT INTO t VALUES 1", catalog, "default"),
        ("SELECT 1", ("X-Trino-Transaction-Id", "1234"), "default"),
        ("SELECT 1", ("X-Trino-Extra-Credential", "a=b"), "default"),
    ] {
        gateway.post(sql, &[header]).await;
        assert_eq!(gateway.coordinator().policies().pop(), Some(policy), "{sql}");
    }
}

#[tokio::test]
async fn a_read_moves_once_and_only_where_task_retries_could_help() {
    for (name, kind, message, policies) in [
        ("REMOTE_HOST_GONE", "INTERNAL_ERROR", "", &["NONE", "default", "NONE", "default"][..]),
        ("EXCEEDED_GLOBAL_MEMORY_LIMIT", "INSUFFICIENT_RESOURCES", "", &["NONE", "default", "default"]),
        (
            "INVALID_SESSION_PROPERTY",
            "USER_ERROR",
            "Retry policy NONE not allowed. Must be one of [TASK]",
            &["NONE", "default", "default"],
        ),
        ("ADMINISTRATIVELY_PREEMPTED", "INSUFFICIENT_RESOURCES", "", &["NONE", "NONE"]),
        ("USER_CANCELED", "USER_ERROR", "", &["NONE", "NONE"]),
    ] {
        let gateway = Gateway::with_auto().await;
        gateway.coordinator().pipelined = Some(json!({"errorName": name, "errorType": kind, "message": message}));
        let first = finish(gateway.post("SELECT 1", &[]).await).await;
        let second = finish(gateway.post("SELECT 22", &[]).await).await;
        assert_eq!(gateway.coordinator().policies(), policies, "{name}");
        assert!([first, second].iter().all(|last| last["data"].is_array() == (policies.len() > 2)), "{name}");
    }
}

#[tokio::test]
async fn a_long_read_is_cancelled_only_once_its_client_has_the_next_run() {
    let gateway = Gateway::with_auto().await;
    gateway.coordinator().pipelined = Some(json!("QUEUED"));
    let mut reply = gateway.post("SELECT 1", &[]).await;
    for state in ["QUEUED", "QUEUED", "QUEUED", "PLANNING", "RUNNING", "RUNNING"] {
        gateway.coordinator().pipelined = Some(json!(state));
        reply = next(&reply).await;
        assert_eq!(reply["id"], "0");
    }
    // A client that polls with no login keeps its run.
    let anonymous: Value = client().get(reply["nextUri"].as_str().unwrap()).send().await.unwrap().json().await.unwrap();
    assert!(anonymous["id"] == "0" && anonymous["error"].is_null());
    // The first reply is lost on its way, so the client asks again.
    next(&reply).await;
    assert!(gateway.coordinator().cancelled.is_empty());
    assert_eq!(finish(reply).await["data"], json!([[2]]));
    let coordinator = gateway.coordinator();
    assert_eq!((&coordinator.started[..], &coordinator.cancelled[..]), (&[0, 2][..], &[0][..]));
}

#[tokio::test]
async fn a_pipelined_result_comes_whole_or_is_worked_out_again() {
    let gateway = Gateway::with_auto().await;
    let small = finish(gateway.post("SELECT 1", &[]).await).await;
    assert!(small["data"] == json!([[0]]) && small["nextUri"].is_null(), "{small}");
    gateway.coordinator().is_long = true;
    assert_eq!(finish(gateway.post("SELECT 1", &[]).await).await["id"], "2");
    gateway.post("SELECT 1", &[]).await;
    assert_eq!(gateway.coordinator().policies(), ["NONE", "NONE", "default", "default"]);

    let posted = gateway.post("SELECT 'other'", &[]).await;
    gateway.coordinator().has_expired_login = true;
    assert!(finish(posted).await["id"] == "4" && gateway.coordinator().cancelled == [1]);
}
