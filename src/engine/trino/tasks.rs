//! A worker's tasks.

use std::{collections::BTreeSet, net::SocketAddr};

use reqwest::Method;
use serde::Deserialize;
use url::Url;

use super::layout::coordinator_of;
use crate::engine::{
    EngineError,
    http::{Client, fetch, send},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    task_status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    task_id: String,
    state: String,
}

/// Aborts the unfinished tasks of these coordinator processes, and counts them. `token` is the nodes' own.
pub async fn abort_tasks(
    http: &Client,
    worker: SocketAddr,
    token: &str,
    coordinators: &BTreeSet<String>,
) -> Result<usize, EngineError> {
    let url: Url = format!("http://{worker}").parse().expect("an address is a URL's host");
    let request = |method, path: &str| {
        http.request(method, &url, &format!("{path}?summarize")).header("X-Trino-Internal-Bearer", token)
    };
    let mut tasks: Vec<Task> = fetch(&url, request(Method::GET, "v1/task")).await?;
    tasks.retain(|Task { task_status: Status { task_id, state } }| {
        let query = task_id.split('.').next().unwrap_or_default();
        ["PLANNED", "RUNNING", "FLUSHING"].contains(&&**state) && coordinators.contains(coordinator_of(query))
    });
    for task in &tasks {
        send(&url, request(Method::DELETE, &format!("v1/task/{}", task.task_status.task_id))).await?;
    }
    Ok(tasks.len())
}
