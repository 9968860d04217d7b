//! Whatever answers in a coordinator's place, no live file goes.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::{Router, extract::Request, http::StatusCode};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::sweep_command::{Fixture, GONE, HIDDEN, RUNNING};

const OTHERS: &str = "20270101_000000_00200_other";
const DELETE: &str = "--delete --sole-owner";

/// One coordinator of a release that does not say who it is, with one running query.
fn answer(own: &str, hides: bool, path: &str) -> (StatusCode, String) {
    let query = json!({"queryId": own, "state": "RUNNING"});
    match path.strip_prefix("/v1/query") {
        None => {
            let info = json!({"environment": "lab", "coordinator": true, "starting": false, "nodeVersion": {"version": "434"}, "uptime": "30.00m"});
            (StatusCode::OK, info.to_string())
        }
        Some("") => (StatusCode::OK, if hides { json!([]) } else { json!([query]) }.to_string()),
        Some(id) if id[1..] != *own => (StatusCode::GONE, "<html>Gone</html>".into()),
        Some(_) if hides => (StatusCode::FORBIDDEN, String::new()),
        Some(_) => (StatusCode::OK, query.to_string()),
    }
}

#[test]
fn behind_a_load_balancer() {
    let mut random = StdRng::seed_from_u64(1);
    let mut orders = ["AB", "BA", "ABB", "BAA", "AAB", "AAAB", "AAAAAAAB"].map(String::from).to_vec();
    orders.push(format!("A{}", "B".repeat(200)));
    orders.extend((0..4).map(|_| (0..200).map(|_| if random.random() { 'A' } else { 'B' }).collect()));
    for (order, hides) in orders.iter().flat_map(|order| [(order.clone(), false), (order.clone(), true)]) {
        let (turn, turns) = (Arc::new(AtomicUsize::new(0)), order.clone().into_bytes());
        let is_sticky = order.len() == 201;
        let fixture = Fixture::behind(Router::new().fallback(async move |request: Request| {
            let own = if turns[turn.fetch_add(1, SeqCst) % turns.len()] == b'A' { RUNNING } else { OTHERS };
            answer(own, hides, request.uri().path())
        }));
        // If only the greeting reaches its coordinator, all that shows a query's life is that it has written lately.
        let live = [RUNNING, OTHERS].map(|query| fixture.plant(query, 1, if is_sticky { 10 } else { 90 }));
        let (_, report, error) = fixture.sweep(DELETE);
        assert!(live.iter().all(|file| file.exists()), "{order} {hides}: {report} {error}");
    }
}

#[test]
fn behind_a_proxy_that_answers_410_itself() {
    for refused in ["/v1/query", "/v1/query/"] {
        let fixture =
            Fixture::behind(Router::new().fallback(async move |request: Request| match request.uri().path() {
                path if path.starts_with(refused) => (StatusCode::GONE, String::new()),
                path => answer(RUNNING, false, path),
            }));
        let unlisted = fixture.plant(HIDDEN, 1, 90);
        assert!(fixture.sweep(DELETE).0 == 1 && unlisted.exists(), "{refused}");
    }
}

#[test]
fn a_coordinator_that_has_just_started_cannot_tell_whose_a_quiet_query_is() {
    let fixture = Fixture::new(json!({"uptime": "20.00s"}));
    let quiet = fixture.plant(GONE, 1, 10);
    let (code, report, _) = fixture.sweep(DELETE);
    assert!(code == 3 && quiet.exists() && report.to_string().contains("--former-coordinator older"), "{report}");
    assert!(fixture.sweep(&format!("{DELETE} --former-coordinator older")).0 == 0 && !quiet.exists());
}

#[test]
fn coordinators_that_ran_side_by_side_are_two_clusters() {
    let fixture = Fixture::new(json!({}));
    let ids = [
        "20270101_010000_00410_first",
        "20270101_030000_00410_first",
        "20270101_020000_00410_other",
        "20270101_040000_00410_later",
    ];
    let files = ids.map(|query| fixture.plant(query, 1, 90));
    assert_eq!(fixture.sweep(DELETE).0, 3);
    assert_eq!(files.map(|file| file.exists()), [true, true, true, false]);
}

#[test]
fn a_hidden_query_is_the_coordinators_own() {
    let fixture = Fixture::new(json!({}));
    let (hidden, dead) = (fixture.plant(HIDDEN, 1, 10), fixture.plant(GONE, 1, 90));
    assert!(fixture.sweep(DELETE).0 == 3 && hidden.exists() && !dead.exists());
}

#[test]
fn one_bad_answer_leaves_one_query_unknown() {
    for (status, body) in
        [(200, "<html>"), (200, r#"{"queryId": "another", "state": "FAILED"}"#), (200, "{"), (500, "")]
    {
        let fixture =
            Fixture::behind(Router::new().fallback(async move |request: Request| match request.uri().path() {
                path if path.ends_with(HIDDEN) => (StatusCode::from_u16(status).unwrap(), body.into()),
                path => answer(RUNNING, false, path),
            }));
        let (unknown, dead) = (fixture.plant(HIDDEN, 1, 10), fixture.plant(GONE, 1, 90));
        assert!(fixture.sweep(DELETE).0 == 3 && unknown.exists() && !dead.exists(), "{body}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn large_replies_are_not_held_in_memory() {
    let fixture = Fixture::behind(Router::new().fallback(async |request: Request| {
        match request.uri().path().strip_prefix("/v1/query/") {
            Some(id) => (
                StatusCode::OK,
                format!(r#"{{"query": "{}", "queryId": "{id}", "state": "RUNNING"}}"#, "x".repeat(16 << 20)),
            ),
            None => answer(RUNNING, false, request.uri().path()),
        }
    }));
    let peak = |queries: usize| {
        (0..queries).for_each(|number| drop(fixture.plant(&format!("20270101_000000_{number:05}_today"), 1, 90)));
        let mut sweep = std::process::Command::new(env!("CARGO_BIN_EXE_querycluster"));
        sweep
            .args(["sweep", "--trino", &fixture.trino, "--spool"])
            .arg(fixture.root())
            .stdout(std::process::Stdio::null());
        let (mut sweep, mut peak) = (sweep.spawn().unwrap(), 0);
        while sweep.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", sweep.id())).unwrap_or_default();
            let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
            peak = peak.max(line.map_or(0, |line| line.trim_end_matches("kB").trim().parse().unwrap()));
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert!(sweep.wait().unwrap().success());
        peak >> 10
    };
    let mebibytes: u64 = peak(4);
    assert!((1..32).contains(&mebibytes), "{mebibytes} MiB for replies of 64 MiB");
}
