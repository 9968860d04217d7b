//! Ready, which is about the spec; Available, which is about queries; and the counts of workers.

use super::{
    super::views::Pod,
    COUNT, Guard, Plan, Situation, handover,
    pools::{PoolState, Pools},
    rollout::to_go_now,
};
use crate::{
    api::{
        Role,
        status::{ConditionType, Finding, Reason},
    },
    resources::{self, Blueprint, NO_WORKERS, labels},
};

/// What the other parts of the plan are waiting for.
pub(super) struct Waits {
    pub storage: Option<Finding>,
    pub rollout: Option<Finding>,
    pub access: Option<Finding>,
    pub gateway: Option<Finding>,
    /// Whether clients are behind a gateway.
    pub has_gateway: bool,
}

pub(super) fn report(situation: &Situation, blueprint: &Blueprint, pools: &Pools, waits: Waits, plan: &mut Plan) {
    let Situation { cluster, observed, now, .. } = *situation;
    let Waits { storage, rollout, access, gateway, has_gateway } = waits;
    let has_no_door = has_gateway && observed.gateway().is_none_or(|live| live.count("readyReplicas") == 0);
    let no_door = has_no_door.then(|| Reason::Starting.with("no gateway is ready"));
    count(situation, pools, plan);
    plan.status.warnings.extend(observed.stuck_pods(now));
    observed.next_stuck(now).into_iter().for_each(|time| plan.wake_at(time));
    if cluster.is_suspended {
        let suspended =
            Reason::Suspended.with("the cluster was idle, so only its gateway runs; the next query wakes it");
        plan.set(ConditionType::Available, Some(no_door.is_none()), no_door.as_ref().unwrap_or(&suspended));
        return match gateway {
            Some(finding) => plan.fail(finding),
            None => plan.conclude(ConditionType::Ready, &suspended),
        };
    }
    if cluster.spec.stopped {
        let running: Vec<_> = observed.pods.iter().filter(|pod| !pod.is_stuck(now)).cloned().collect();
        let stuck = observed.stuck_pods(now).next().unwrap_or("no pod runs".into());
        let stopped = Reason::Stopped.with(format!("spec.stopped is set, and {stuck}"));
        plan.set(ConditionType::Available, Some(false), &stopped);
        return match Guard::is_engine_gone(observed.deployments(), &running, now) {
            true => plan.conclude(ConditionType::Ready, &stopped),
            false => plan.fail(Reason::Stopping.with("waiting for the pods to stop")),
        };
    }
    let (checking, storage) = match storage {
        Some(finding) if finding.reason == Reason::Provisioning => (Some(finding), None),
        fault => (None, fault),
    };
    let rules = observed.load().filter(|load| load.has_broken_rules).map(|_| {
        Reason::RulesBroken.with("the coordinator cannot read its access rules, and refuses every query; correct them")
    });
    let serving = match blueprint.lacks_workers() {
        true => Reason::NoWorkers.with(NO_WORKERS),
        false => Reason::Running.with(format!("serving queries at {}", resources::endpoint(cluster))),
    };
    // While a change waits, the check is of its settings, and not of those that serve.
    let broken_store = storage.clone().filter(|_| !pools.iter().any(PoolState::is_changed));
    let available =
        rules.clone().or(broken_store).or_else(|| absent(situation, pools)).or(no_door).unwrap_or(serving.clone());
    plan.set(ConditionType::Available, Some(available.reason == Reason::Running), &available);

    let missing = || observed.missing(blueprint.references()).map(|missing| Reason::ReferenceMissing.with(missing));
    let unready = pools.iter().filter_map(|pool| unready(situation, blueprint, pool)).chain(gateway);
    // Faults first, since they are what a person can act on.
    let (starting, failing): (Vec<_>, Vec<_>) = unready.partition(|finding| finding.reason == Reason::Starting);
    let faults = rollout.or(storage).or_else(missing).or(rules).into_iter().chain(failing);
    let draining = handover::is_under_way(situation, pools).then(|| {
        let finishes = "the new revision takes new queries, while the old one finishes its own";
        Reason::RolloutHeld.with(format!("{finishes}, for up to spec.rollout.maxWait; {}", to_go_now()))
    });
    match faults.chain(checking).chain(draining).chain(starting).chain(access).next() {
        Some(finding) => plan.fail(finding),
        None => plan.conclude(ConditionType::Ready, &serving),
    }
}

fn count(situation: &Situation, pools: &Pools, plan: &mut Plan) {
    let Situation { cluster, observed, now, .. } = *situation;
    let sum = |of: fn(&PoolState) -> i32| pools.iter().filter(|pool| pool.role() == Role::Worker).map(of).sum::<i32>();
    plan.status.workers = Some(format!("{}/{}", sum(|pool| pool.count("readyReplicas")), sum(|pool| pool.replicas)));
    plan.status.replicas = pools.default_workers().count("replicas");
    let selector =
        labels::of_pool(cluster, cluster.default_workers()).into_iter().map(|(key, value)| format!("{key}={value}"));
    plan.status.selector = Some(selector.collect::<Vec<_>>().join(","));
    plan.status.queries = observed.load().map(|load| load.unfinished as i64);
    if observed.coordinator().is_some() {
        plan.wake_at(now + COUNT);
    }
}

/// Names a role that has no ready pod, of any revision. The autoscaler brings workers when a query comes.
fn absent(situation: &Situation, pools: &Pools) -> Option<Finding> {
    let is_there = |role: Role| match role {
        Role::Worker if situation.cluster.spec.workers.autoscaling.is_some() => true,
        // Behind a gateway, one that is terminating serves until its successor does.
        Role::Coordinator => {
            let serves = |pod: &Pod| pod.process.is_some() && pod.unready_since.is_none();
            let mut pods = situation.observed.coordinators(situation.now);
            pods.any(|pod| serves(pod) && (!pod.terminating || !pod.generation.is_empty()))
        }
        _ => pools.iter().any(|pool| pool.role() == role && pool.count("readyReplicas") > 0),
    };
    let absent = pools.iter().find(|pool| pool.replicas > 0 && !is_there(pool.role()))?;
    Some(Reason::Starting.with(format!("no {} is ready", absent.role().name())))
}

fn unready(situation: &Situation, blueprint: &Blueprint, pool: &PoolState) -> Option<Finding> {
    let Situation { cluster, observed, .. } = *situation;
    // Workers that the autoscaler adds are more capacity. The cluster is ready without them.
    let autoscaling = cluster.spec.workers.autoscaling.as_ref().filter(|_| pool.workload.pool.is_default_workers());
    let needed = autoscaling.map_or(pool.replicas, |autoscaling| autoscaling.min_replicas);
    let is_current = pool.live.filter(|_| pool.is_applied()).is_some_and(|live| {
        live.annotation(labels::VERSION) == cluster.spec.version.text()
            && match autoscaling {
                Some(_) => live.count("updatedReplicas") == live.count("replicas"),
                None => live.is_rolled_out() && live.replicas() == pool.replicas,
            }
    });
    let counted = if pool.workload.name == blueprint.entrance().name { "availableReplicas" } else { "readyReplicas" };
    let serves = pool.role() != Role::Coordinator || observed.coordinator().is_some();
    if serves && is_current && pool.count(counted) >= needed {
        return None;
    }
    let is_swept =
        observed.coordinator().is_none() && !Guard::is_free_of_unattended_sweeps(&observed.jobs, &observed.pods);
    let problem = pool.problem().map(|finding| match observed.inputs.single_node_claims.first() {
        Some(claim) if finding.message.contains("cannot be scheduled") => finding.reason.with(format!(
            "the claim {claim} is ReadWriteOnce, so its pods must share one node, and {}",
            finding.message
        )),
        _ => finding,
    });
    Some(problem.unwrap_or_else(|| match is_swept {
        true => Reason::Starting.with("waiting for a sweep that began while the cluster was stopped"),
        false => Reason::Starting.with(format!("waiting for the pods of {}", pool.workload.name)),
    }))
}
