//! Holding back a change that restarts the coordinator, which would fail its queries.

use super::{Observed, POLL, Plan, Situation};
use crate::{
    api::{
        Cluster, request,
        status::{Finding, HeldRollout, Reason},
    },
    resources::{Blueprint, Kind, labels},
};

/// Whether the blueprint restarts the coordinator, or another role that running queries rest on.
pub(super) fn endangers_queries(blueprint: &Blueprint, observed: &Observed) -> bool {
    blueprint.workloads.iter().filter(|workload| workload.pool.role.holds_queries()).any(|workload| {
        let live = observed.child(Kind::Deployment, &workload.name);
        live.is_some_and(|live| {
            live.annotation(labels::REVISION) != workload.revision(&blueprint.cluster, &observed.inputs)
        })
    })
}

/// The coordinator plans tasks for the workers' size. If that is all that would restart it, it
/// keeps its old figure, so that a change for workers alone fails no query.
pub(super) fn spare_coordinator(blueprint: &Blueprint, observed: &Observed) -> Option<Blueprint> {
    observed.coordinator().filter(|_| endangers_queries(blueprint, observed))?;
    let heap =
        observed.child(Kind::Deployment, &blueprint.workloads[0].name)?.annotation(labels::WORKER_HEAP).parse().ok()?;
    let spared = Blueprint::new(Cluster { assumed_worker_heap: Some(heap), ..blueprint.cluster.clone() }).ok()?;
    (!endangers_queries(&spared, observed)).then_some(spared)
}

/// Why the running pods must stay as they are, if they must.
pub(super) fn hold(situation: &Situation, blueprint: &Blueprint, plan: &mut Plan) -> Option<Finding> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    // With its workers' Deployment gone, a coordinator's queries could only wait out the hold.
    let has_workers = observed.child(Kind::Deployment, &blueprint.workloads[1].name).is_some();
    let serving = observed.coordinator().is_some() && has_workers && !cluster.spec.stopped;
    if let Some(missing) = observed.missing(blueprint.references()).filter(|_| serving) {
        return Some(Reason::ReferenceMissing.with(format!("{missing}. Until then the running pods stay as they are")));
    }
    let request = stored.request(request::ROLL_NOW);
    if !endangers_queries(blueprint, observed) {
        plan.status.rollout = None;
        plan.status.last_roll_request = request.cloned();
        return None;
    }
    // A further change does not start the clock again.
    let since = stored.status.rollout.as_ref().map_or(now, |held| held.since);
    let until = since + cluster.spec.rollout.max_wait.0;
    let told_to_go = request.is_some() && request != stored.status.last_roll_request.as_ref();
    let waits_for = match observed.load.map(|load| load.unfinished) {
        _ if !serving || told_to_go || now >= until => return None,
        Some(0) => return None,
        Some(1) => "1 query to finish".into(),
        Some(queries) => format!("{queries} queries to finish"),
        None => "the coordinator to say that no query runs".into(),
    };
    plan.status.rollout = Some(HeldRollout { since, until });
    plan.wake_at(until.min(now + POLL));
    Some(Reason::RolloutHeld.with(format!(
        "a change that would fail queries waits for {waits_for}, until {until}; to go now, give the annotation {} a new value",
        request::ROLL_NOW
    )))
}
