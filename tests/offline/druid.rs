//! Druid's config, and `querycluster sweep --druid` against an Overlord that is a fake, so that it can misbehave.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use axum::{Router, extract::Path, http::StatusCode, routing::any};
use json_patch::merge;
use serde_json::{Value, json};

use crate::{
    querycluster,
    render::{files, over},
    serve, text,
};

fn property(spec: Value, pool: &str, key: &str) -> Option<String> {
    let properties = &files(&over("druid", &spec))[pool]["runtime.properties"];
    properties.lines().find_map(|line| line.strip_prefix(&format!("{key}="))).map(String::from)
}

#[test]
fn a_first_druid_takes_twenty_lines() {
    let example = include_str!("../../examples/druid.yaml");
    assert!(example.lines().count() <= 20);
    let files = files(example);
    insta::assert_snapshot!(
        ["coordinator", "broker", "worker"].map(|pool| &*files[pool]["runtime.properties"]).join("\n")
    );
}

#[test]
fn each_store_has_its_type_and_its_extension() {
    let stores = [
        (
            json!({"azure": {"account": "acme", "container": "one", "credentialsSecret": "a"}}),
            "azure",
            "druid-azure-extensions",
        ),
        (json!({"gcs": {"bucket": "one"}}), "google", "druid-google-extensions"),
        (json!({"volume": {"size": "1Gi"}}), "local", "postgresql"),
    ];
    for (mut store, kind, extension) in stores {
        store["s3"] = Value::Null;
        let of = |key| property(json!({"exchange": store, "druid": {"deepStorage": store}}), "worker", key).unwrap();
        assert_eq!([of("druid.msq.intermediate.storage.type"), of("druid.storage.type")], [kind, kind]);
        assert!(of("druid.extensions.loadList").contains(extension));
    }
}

#[test]
fn queries_that_run_at_once_cannot_starve_one_another() {
    for (spec, tasks) in [
        (json!({}), "3"),
        (json!({"workers": {"replicas": 0}}), "2"),
        (json!({"workers": {"replicas": 10}}), "11"),
        (
            json!({"workers": {"replicas": 10}, "druid": {"controller": {"properties": {"druid.worker.capacity": 1}}}}),
            "21",
        ),
        (json!({"workers": {"autoscaling": {"maxReplicas": 10, "workersPerQuery": 3}}}), "7"),
        (json!({"druid": {"context": {"maxNumTasks": 5}}}), "5"),
    ] {
        assert_eq!(
            property(spec.clone(), "broker", "druid.query.default.context.maxNumTasks").unwrap(),
            tasks,
            "{spec}"
        );
    }
}

const PLANTED: [&str; 7] = [
    "controller_query-RUNNING",
    "controller_compact_a_2027-01-01T00:00:00.000Z-FAILED",
    "controller_query-unknown",
    "query-results/controller_query-RUNNING",
    "query-results/controller_query-SUCCESS",
    "query-results/controller_query-late-SUCCESS",
    "query-results/controller_query-unknown",
];

/// A task's state ends its id. Returns the indexes of the folders that stay, and standard error.
fn sweep(settings: Value, leads: bool, flags: &str) -> (Vec<usize>, String) {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
    let paths = PLANTED.map(|owner| folder.path().join(owner).join("stage_0/worker_0/__success"));
    for path in &paths {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::File::create(path).unwrap().set_modified(SystemTime::now() - Duration::from_hours(3)).unwrap();
    }
    let mut properties =
        json!({"druid.indexer.storage.type": "metadata", "druid.msq.intermediate.storage.basePath": folder.path()});
    merge(&mut properties, &settings);
    let statuses = async |ids: String| {
        let known =
            serde_json::from_str::<Vec<String>>(&ids).unwrap().into_iter().filter(|id| !id.ends_with("unknown"));
        known.map(|id| (id.clone(), json!({"status": id.rsplit('-').next()}))).collect::<Value>().to_string()
    };
    let times = async |Path(id): Path<String>| {
        let ended = if id.contains("late") { jiff::Timestamp::now() } else { jiff::Timestamp::UNIX_EPOCH };
        json!({"status": {"createdTime": ended, "duration": 1000}}).to_string()
    };
    let routes = Router::new()
        .route("/status/properties", any(async move || properties.to_string()))
        .route(
            "/druid/indexer/v1/isLeader",
            any(async move || if leads { StatusCode::OK } else { StatusCode::NOT_FOUND }),
        )
        .route("/druid/indexer/v1/taskStatus", any(statuses))
        .route("/druid/indexer/v1/task/{id}/status", any(times));
    let url = runtime.block_on(serve(routes));
    let line = format!("sweep --spool {} --druid {url} --delete --sole-owner {flags}", folder.path().display());
    let output = querycluster(&line.split_whitespace().collect::<Vec<_>>(), "");
    ((0..paths.len()).filter(|index| paths[*index].exists()).collect(), text(&output.stderr).into())
}

#[test]
fn results_outlive_their_task_by_their_time_to_live() {
    assert_eq!(sweep(json!({}), true, "").0, [0, 3, 4, 5]);
    assert_eq!(sweep(json!({}), true, "--results-ttl 1h").0, [0, 3, 5]);
}

#[test]
fn nothing_goes_on_the_word_of_an_overlord_that_cannot_know() {
    for (settings, leads, says) in [
        (json!({}), false, "no Overlord leads"),
        (json!({"druid.indexer.storage.type": null}), true, "forgets its tasks"),
        (json!({"druid.msq.intermediate.storage.basePath": "/staging"}), true, "does not spool to"),
    ] {
        let (left, errors) = sweep(settings, leads, "--results-ttl 0s");
        assert!(left.len() == PLANTED.len() && errors.contains(says), "{left:?} {errors}");
    }
}
