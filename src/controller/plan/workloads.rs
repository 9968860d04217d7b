//! Applying what differs, and pruning what is no longer wanted.

use jiff::SignedDuration;
use serde_json::json;

use super::{super::views::Live, Action, Guard, Plan, RECHECK, Situation, drift, rollout, upgrade};
use crate::{
    api::Role,
    engine,
    resources::{self, Blueprint, Kind, Manifest, Replacement, Workload, labels},
};

/// How long a worker may be unready before the budget stops waiting for it.
const BUDGET_PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// `replicas` has one count for each workload. While `held`, only those counts change.
pub(super) fn converge(situation: &Situation, blueprint: &Blueprint, replicas: &[i32], held: bool, plan: &mut Plan) {
    let Situation { cluster, observed, .. } = *situation;
    let mut wanted = surroundings(situation, blueprint, plan);
    // The old pods may lack the login that comes with a new way in.
    let is_new_way_in = |manifest: &&Manifest| match manifest.kind {
        Kind::Service => observed.child(Kind::Service, manifest.name()).is_some(),
        kind => matches!(kind, Kind::Ingress | Kind::HTTPRoute),
    };
    wanted
        .iter()
        .filter(|manifest| !(held && is_new_way_in(manifest)))
        .for_each(|manifest| apply(situation, manifest, plan));

    let workloads = blueprint.workloads.iter().zip(replicas.iter().copied());
    if held {
        return workloads.for_each(|(workload, replicas)| scale_only(situation, workload, replicas, plan));
    }

    let absent = |workload: &&Workload| observed.child(Kind::ConfigMap, workload.config.name()).is_none();
    plan.cluster_actions
        .extend(blueprint.workloads.iter().filter(absent).map(|workload| Action::Create(workload.config.clone())));
    let coordinator = observed.child(Kind::Deployment, &blueprint.workloads[0].name);
    if !cluster.spec.stopped && coordinator.is_none_or(|live| live.replicas() == 0) {
        if !Guard::is_free_of_unattended_sweeps(&observed.jobs, &observed.pods) {
            return;
        }
        // A new cluster has had no sweep, and is spared the reads.
        let may_have_swept = coordinator.is_some() || situation.stored.status.roots.iter().any(|root| root.provisioned);
        plan.cluster_actions.extend(may_have_swept.then_some(Action::Require(Guard::NoUnattendedSweep)));
    }
    // The coordinator goes last: a pass that is cut short then still knows that all must roll at once.
    let mut is_whole = true;
    for (workload, replicas) in workloads.rev() {
        if upgrade::waits(situation, blueprint, workload) {
            scale_only(situation, workload, replicas, plan);
            is_whole = false;
            continue;
        }
        let deployment =
            workload.deployment(cluster, &observed.inputs, replicas, replacement(situation, blueprint, workload));
        apply(situation, &deployment, plan);
        wanted.extend([deployment, workload.config.clone()]);
    }
    if is_whole {
        prune(situation, &wanted, plan);
    }
}

/// Leaves out what Kubernetes has no CRD for, and says so.
fn surroundings(situation: &Situation, blueprint: &Blueprint, plan: &mut Plan) -> Vec<Manifest> {
    let Situation { cluster, observed, now, .. } = *situation;
    let mut wanted = blueprint.surroundings(&observed.inputs);
    wanted.push(resources::budget(cluster, &observed.inputs, is_budget_lifted(situation, plan)));
    for Manifest { kind, .. } in wanted.extract_if(.., |manifest| observed.unserved.contains(&manifest.kind)) {
        plan.status.warnings.push(format!("no {kind:?} is made until its CRD is installed"));
        plan.wake_at(now + RECHECK);
    }
    wanted
}

fn scale_only(situation: &Situation, workload: &Workload, replicas: i32, plan: &mut Plan) {
    let spec = &situation.cluster.spec;
    let is_autoscaled = spec.workers.autoscaling.is_some() && workload.pool.is_default_workers();
    // The config that runs would plan queries for workers that are no longer there.
    let must_stay =
        workload.pool.role == Role::Worker && !is_autoscaled && engine::driver(spec.engine).counts_on_replicas();
    let differs = |live: &&Live| live.replicas() < replicas || live.replicas() > replicas && !must_stay;
    let live = situation.observed.child(Kind::Deployment, &workload.name).filter(differs);
    plan.cluster_actions.extend(live.map(|live| Action::Patch(live.into(), json!({"replicas": replicas}))));
}

fn apply(situation: &Situation, manifest: &Manifest, plan: &mut Plan) {
    let live = situation
        .observed
        .child(manifest.kind, manifest.name())
        .filter(|live| live.is_owned_by(&situation.cluster.id.uid));
    if live.is_none_or(|live| !live.is_going() && !drift::holds(&live.body, &manifest.body)) {
        plan.cluster_actions.push(Action::Apply(manifest.clone(), live.map(|live| live.uid().into())));
    }
}

fn replacement(situation: &Situation, blueprint: &Blueprint, workload: &Workload) -> Replacement {
    let Situation { cluster, observed, .. } = *situation;
    let live = observed.child(Kind::Deployment, &workload.name).filter(|_| workload.pool.role == Role::Worker);
    let Some(live) = live else { return Replacement::Gradual };
    let at_once = if live.annotation(labels::REVISION) == workload.revision(cluster, &observed.inputs) {
        live.body["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] == Replacement::AtOnce.max_unavailable()
            && !live.is_rolled_out()
    } else {
        rollout::endangers_queries(blueprint, observed)
    };
    if at_once { Replacement::AtOnce } else { Replacement::Gradual }
}

fn is_budget_lifted(situation: &Situation, plan: &mut Plan) -> bool {
    let workers = situation.observed.engine_pods().filter(|pod| pod.role == Some(Role::Worker) && !pod.going);
    let Some(since) = workers.filter_map(|pod| pod.unready_since).min() else {
        // A quota can keep a pod from being made at all.
        return situation.observed.deployments().any(|live| live.condition("ReplicaFailure", "True").is_some());
    };
    if situation.now < since + BUDGET_PATIENCE {
        plan.wake_at(since + BUDGET_PATIENCE);
    }
    situation.now >= since + BUDGET_PATIENCE
}

fn prune(situation: &Situation, wanted: &[Manifest], plan: &mut Plan) {
    let observed = situation.observed;
    // Until every Deployment has moved on, an old ReplicaSet may still make a pod with old config.
    let settled = plan.cluster_actions.is_empty() && observed.deployments().all(Live::is_rolled_out);
    let is_needed = |live: &Live| {
        wanted.iter().any(|manifest| manifest.kind == live.kind && manifest.name() == live.name())
            || live.kind == Kind::ConfigMap && (!settled || observed.engine_pods().any(|pod| pod.config == live.name()))
    };
    let ours = observed.children.iter().filter(|live| live.is_owned_by(&situation.cluster.id.uid) && !live.is_going());
    plan.cluster_actions.extend(ours.filter(|live| !is_needed(live)).map(|live| Action::Delete(live.into())));
}
