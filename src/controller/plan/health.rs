//! Ready, and the counts of workers.

use super::{super::views::Live, Action, COUNT, Guard, Plan, Situation};
use crate::{
    api::{
        Role,
        status::{ConditionType, Finding, Reason},
    },
    engine,
    resources::{Blueprint, Kind, Workload, labels},
};

/// `storage` and `held` are what the other parts of the plan are waiting for.
pub(super) fn report(
    situation: &Situation,
    blueprint: &Blueprint,
    replicas: &[i32],
    storage: Option<Finding>,
    held: Option<Finding>,
    plan: &mut Plan,
) {
    let Situation { cluster, observed, .. } = *situation;
    let count = |workload: &Workload, field| {
        observed.child(Kind::Deployment, &workload.name).map_or(0, |live| live.count(field))
    };
    let workers = blueprint.workloads.iter().zip(replicas).filter(|(workload, _)| workload.pool.role == Role::Worker);
    let (ready, wanted) = workers.fold((0, 0), |(ready, wanted), (workload, replicas)| {
        (ready + count(workload, "readyReplicas"), wanted + replicas)
    });
    plan.status.workers = Some(format!("{ready}/{wanted}"));
    plan.status.replicas = count(&blueprint.workloads[1], "replicas");
    let selector = labels::of_pool(cluster, &cluster.pools[1]).into_iter().map(|(key, value)| format!("{key}={value}"));
    plan.status.selector = Some(selector.collect::<Vec<_>>().join(","));

    plan.status.queries = observed.load.map(|load| load.unfinished as i64);
    if observed.coordinator().is_some() {
        plan.wake_at(situation.now + COUNT);
    }

    if cluster.spec.stopped {
        return match Guard::is_engine_gone(observed.deployments(), &observed.pods) {
            true => plan.conclude(ConditionType::Ready, &Reason::Stopped.with("spec.stopped is set, and no pod runs")),
            false => plan.fail(Reason::Stopping.with("waiting for the pods to stop")),
        };
    }
    let (checking, storage) = match storage {
        Some(finding) if finding.reason == Reason::Provisioning => (Some(finding), None),
        fault => (None, fault),
    };
    let missing = || observed.missing(blueprint.references()).map(|missing| Reason::ReferenceMissing.with(missing));
    let workloads = blueprint.workloads.iter().zip(replicas);
    let unready = workloads.filter_map(|(workload, replicas)| unready(situation, workload, *replicas, plan));
    // Faults first, since they are what a person can act on.
    let (starting, failing): (Vec<_>, Vec<_>) = unready.partition(|finding| finding.reason == Reason::Starting);
    match storage.or(held).or_else(missing).into_iter().chain(failing).chain(checking).chain(starting).next() {
        Some(finding) => plan.fail(finding),
        None => plan.conclude(
            ConditionType::Ready,
            &Reason::Running.with(format!("serving queries at {}", crate::resources::endpoint(cluster))),
        ),
    }
}

fn unready(situation: &Situation, workload: &Workload, replicas: i32, plan: &Plan) -> Option<Finding> {
    let Situation { cluster, observed, .. } = *situation;
    let (name, live) = (&workload.name, observed.child(Kind::Deployment, &workload.name));
    // Workers that the autoscaler adds are more capacity. The cluster is ready without them.
    let autoscaling = cluster.spec.workers.autoscaling.as_ref().filter(|_| workload.pool.is_default_workers());
    let needed = autoscaling.map_or(replicas, |autoscaling| autoscaling.min_replicas);
    // Not any apply: what an admission webhook rewrites is applied on every pass.
    let applying = plan.cluster_actions.iter().any(|action| match (action, live) {
        (Action::Apply(manifest, _), Some(live)) if manifest.kind == Kind::Deployment && manifest.name() == name => {
            manifest.body["metadata"]["annotations"][labels::APPLIED] != live.annotation(labels::APPLIED)
        }
        _ => false,
    });
    let is_current = |live: &Live| match autoscaling {
        Some(_) => {
            live.annotation(labels::REVISION) == workload.revision(cluster, &observed.inputs)
                && live.count("updatedReplicas") == live.count("replicas")
        }
        None => !applying && live.is_rolled_out() && live.replicas() == replicas,
    };
    let is_entrance = workload.pool.role == engine::driver(cluster.spec.engine).entrance(cluster).role;
    let counted = if is_entrance { "availableReplicas" } else { "readyReplicas" };
    let has_version = |live: &Live| live.annotation(labels::VERSION) == cluster.spec.version.text();
    let serves = workload.pool.role != Role::Coordinator || observed.coordinator().is_some();
    if serves && live.is_some_and(|live| is_current(live) && has_version(live) && live.count(counted) >= needed) {
        return None;
    }
    let pods = observed.engine_pods().filter(|pod| pod.config == workload.config.name() && !pod.going);
    let broken = pods.filter_map(|pod| {
        let reason = if pod.refused_config { Reason::ConfigRefused } else { Reason::PodFailing };
        Some(reason.with(format!("pod {} {}", pod.name, pod.problem.as_ref()?)))
    });
    let refused =
        live.and_then(|live| live.condition("ReplicaFailure", "True")).and_then(|failure| failure["message"].as_str());
    let refused = refused.map(|why| Reason::PodFailing.with(format!("Deployment {name} cannot make its pods: {why}")));
    Some(match broken.chain(refused).next() {
        Some(finding) => finding,
        None if !Guard::is_free_of_unattended_sweeps(&observed.jobs, &observed.pods)
            && observed.coordinator().is_none() =>
        {
            Reason::Starting.with("waiting for a sweep that began while the cluster was stopped")
        }
        None => Reason::Starting.with(format!("waiting for the pods of {name}")),
    })
}
