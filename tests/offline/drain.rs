//! A worker's preStop hook, as it is rendered. Shell functions play a Trino that is too busy to answer.

use std::process::Command;

use serde_json::{Value, json};

use crate::render::{over, render};

/// `put` and `info` are curl's part for those two calls. Returns what the hook did, a word each.
fn drain(spec: Value, put: &str, info: &str) -> String {
    let children: Vec<Value> = serde_saphyr::from_multiple(&render(&over("s3", &spec))).unwrap();
    let is_workers = |child: &&Value| child["kind"] == "Deployment" && child["metadata"]["name"] == "analytics-worker";
    let container = &children.iter().find(is_workers).unwrap()["spec"]["template"]["spec"]["containers"][0];
    let hook: Vec<String> =
        serde_json::from_value(container["lifecycle"]["preStop"]["exec"]["command"].clone()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let stubs = format!(
        r#"curl() {{ case "$*" in *PUT*) echo put >>log; tries=$(grep -c put log); {put} ;; *task*) echo '[]' ;; *localhost*) {info} ;; esac; }}
        kill() {{ echo kill >>log; exit; }}; sleep() {{ :; }}; export -f curl kill sleep; touch log; "$@" >>log; cat log"#
    );
    let mut bash = Command::new("bash");
    bash.args(["-c", &stubs, "test"]).args(hook).env("SHUTDOWN_GRACE_SECONDS", "-1").current_dir(&folder);
    String::from_utf8(bash.output().unwrap().stdout).unwrap().replace('\n', " ")
}

#[test]
fn only_a_worker_that_is_not_serving_is_killed() {
    let started = r#"echo '{"starting":false}'"#;
    for (put, info, done) in [
        ("((tries > 2)) || return 28", "return 28", "put put put "),
        ("((tries > 2)) || return 22", started, "put put put "),
        ("return 7", "return 7", "put kill "),
        ("return 22", r#"echo '{"starting":true}'"#, "put kill "),
    ] {
        assert_eq!(drain(json!({}), put, info), done, "{put}");
    }
}

#[test]
fn a_users_hook_runs_before_the_drain() {
    let container = json!({"name": "trino", "lifecycle": {"preStop": {"exec": {"command": ["echo", "$mine; exit"]}}}});
    assert_eq!(drain(json!({"podTemplate": {"spec": {"containers": [container]}}}), ":", ":"), "$mine; exit put ");
}
