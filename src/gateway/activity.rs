//! What all replicas together know: whether clients still need a coordinator, and whether any waits for one.

use std::time::Duration;

use axum::extract::{Path, State};
use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::{Gateway, Shared};
use crate::api::{Admission, Release};

/// Covers the pause between a client's requests, in which Trino may count no query.
const QUIET: Duration = Duration::from_secs(10);

#[derive(Default, Serialize, Deserialize)]
struct Activity {
    is_in_use: bool,
    open_transactions: Vec<String>,
    ended_transactions: Vec<String>,
    has_waiting: bool,
}

fn local(gateway: &Gateway, pod: &str) -> Activity {
    let is_active = gateway.directory.active().is_some_and(|active| active.pod == pod);
    Activity {
        is_in_use: is_active || gateway.directory.named(pod).is_some_and(|it| it.state().last_used.elapsed() < QUIET),
        open_transactions: gateway.transactions.on(pod, false),
        ended_transactions: gateway.transactions.on(pod, true),
        has_waiting: gateway.metrics.has_waiting(),
    }
}

/// A ready replica that does not answer may be using the coordinator.
async fn of_all_replicas(gateway: &Gateway, pod: &str) -> Vec<Activity> {
    let (topology, target) = (gateway.directory.topology(), format!("/activity/{pod}"));
    let answers =
        join_all(topology.replicas.iter().map(|replica| gateway.upstream.json(replica.address, &target))).await;
    let unknown = |is_in_use| Activity { is_in_use, ..Activity::default() };
    let others = answers.into_iter().zip(&topology.replicas).map(|(answer, it)| answer.unwrap_or(unknown(it.is_ready)));
    others.chain([local(gateway, pod)]).collect()
}

pub async fn of_this_replica(State(gateway): Shared, Path(pod): Path<String>) -> String {
    serde_json::json!(local(&gateway, &pod)).to_string()
}

/// For a coordinator's preStop hook, and for the operator.
pub async fn release(State(gateway): Shared, Path(pod): Path<String>) -> String {
    serde_json::json!(decide(&gateway, &pod).await).to_string()
}

async fn decide(gateway: &Gateway, pod: &str) -> Release {
    if gateway.directory.named(pod).is_none() && gateway.directory.is_ready()
        || gateway.directory.topology().admission == Admission::Hurry
    {
        return Release::Now;
    }
    let all = of_all_replicas(gateway, pod).await;
    let has_ended = |id: &String| all.iter().any(|it| it.ended_transactions.contains(id));
    let is_needed = all.iter().any(|it| it.is_in_use || !it.open_transactions.iter().all(has_ended));
    if is_needed { Release::Stay } else { Release::WhenIdle }
}

/// Tells the operator whether a statement waits for a coordinator.
pub async fn demand(State(gateway): Shared) -> String {
    of_all_replicas(&gateway, "none").await.iter().any(|it| it.has_waiting).to_string()
}
