//! The writes for pods: those of a rollout in one chain, and each pool's upkeep in its own.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde_json::json;

use super::{
    super::views::Live,
    Action, Group, Guard, Plan, Situation, drift, handover,
    pools::{PoolState, Pools},
    rollout::Rollout,
};
use crate::{
    api::Role,
    engine,
    resources::{self, Blueprint, Kind, Manifest, Replacement},
};

/// How long a worker may be unready before the budget stops waiting for it.
const BUDGET_PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// `to_create` must exist before any new pod. Returns the objects that are not to be pruned.
pub(super) fn converge(
    situation: &Situation,
    blueprint: &Blueprint,
    pools: &Pools,
    rollout: &Rollout,
    mut to_create: Vec<Action>,
    plan: &mut Plan,
) -> Vec<Manifest> {
    let Situation { stored, cluster, observed, .. } = *situation;
    let mut wanted = blueprint.internals(rollout.admission);
    let generation = blueprint.entrance().generation(&observed.inputs).filter(|_| rollout.waiting.is_none());
    // The gateway needs the Service of a generation for as long as that has pods.
    let live = pools.iter().filter_map(|pool| pool.live).map(|live| live.template().generation);
    let generations: BTreeSet<_> =
        live.chain(observed.engine_pods().map(|pod| pod.generation.clone())).chain(generation).collect();
    wanted.extend(generations.iter().filter(|it| !it.is_empty()).map(|it| resources::discovery_service(cluster, it)));
    to_create.extend(wanted.iter().filter_map(|manifest| drift::apply(situation, manifest)));
    let is_starting = !cluster.spec.stopped && pools.coordinator().live.is_none_or(|live| live.replicas() == 0);
    let may_start = rollout.waiting.is_none() && Guard::is_free_of_unattended_sweeps(&observed.jobs, &observed.pods);

    let (mut dry_runs, mut replacing, mut upkeep) = (Vec::new(), Vec::new(), Vec::new());
    // The coordinator goes last: a pass that is cut short then still knows that all must roll at once.
    for pool in pools.iter().rev() {
        let replacement = replacement(situation, pools, pool, rollout, plan);
        let deployment = pool.workload.deployment(cluster, &observed.inputs, pool.replicas, replacement);
        let objects = [pool.workload.config.clone(), deployment];
        let writes = objects.iter().filter_map(|manifest| drift::apply(situation, manifest));
        if is_starting {
            replacing.extend(writes.filter(|_| may_start));
        } else if pool.is_applied() {
            upkeep.push(writes.collect());
        } else {
            replacing.extend(writes.filter(|_| rollout.released.iter().any(|name| name == pool.name())));
            upkeep.push(Vec::from_iter(scale_only(situation, pool)));
        }
        if !pool.is_applied() && pools.iter().any(PoolState::is_changed) {
            let [_, deployment] = &objects;
            dry_runs
                .push(Action::DryRun(deployment.clone(), situation.child(deployment).map(|live| live.uid().into())));
        }
        wanted.extend(objects);
    }
    replacing.extend(rollout.canaries.iter().filter_map(|manifest| drift::apply(situation, manifest)));
    // A new cluster has had no sweep, and is spared the reads.
    let may_have_swept = pools.coordinator().live.is_some() || stored.status.roots.iter().any(|root| root.provisioned);
    let guard = (is_starting && may_have_swept).then_some(Action::Require(Guard::NoUnattendedSweep));
    let checks = dry_runs.into_iter().chain(guard).filter(|_| !replacing.is_empty()).collect();
    plan.chain(Group::Pods, [to_create, checks, replacing].into_iter().flatten());
    upkeep.into_iter().for_each(|actions| plan.chain(Group::Pods, actions));

    let budget = resources::budget(cluster, &observed.inputs, is_budget_lifted(situation, pools, plan));
    plan.chain(Group::Pods, drift::apply(situation, &budget));
    wanted.into_iter().chain([budget]).chain(rollout.canaries.clone()).collect()
}

fn scale_only(situation: &Situation, pool: &PoolState) -> Option<Action> {
    let (spec, replicas) = (&situation.cluster.spec, pool.replicas);
    let is_autoscaled = spec.workers.autoscaling.is_some() && pool.workload.pool.is_default_workers();
    // The config that runs would plan queries for workers that are no longer there.
    let must_stay = pool.role() == Role::Worker
        && !is_autoscaled
        && !spec.stopped
        && engine::driver(spec.engine).counts_on_replicas();
    let live = pool.live.filter(|live| live.replicas() < replicas || live.replicas() > replicas && !must_stay)?;
    Some(Action::Patch(live.into(), json!({"replicas": replicas})))
}

fn replacement(
    situation: &Situation,
    pools: &Pools,
    pool: &PoolState,
    rollout: &Rollout,
    plan: &mut Plan,
) -> Replacement {
    let Situation { cluster, now, .. } = *situation;
    let usual = pool.workload.usual_replacement(cluster);
    let Some(live) = pool.live else { return usual };
    if usual == Replacement::Recreate {
        // Recreate would wait for a stuck pod for ever. A database must, since its volume takes one writer.
        let is_blocked = pool.role() == Role::Coordinator && pool.pods.iter().any(|pod| pod.is_stuck(now));
        return if is_blocked { Replacement::InPlace } else { usual };
    }
    let is_under_way = pool.is_applied() && !live.is_rolled_out();
    let has_begun = |way: &Replacement| is_under_way && live.body["spec"]["strategy"] == json!(way.strategy());
    let proves_itself = rollout.side_by_side && !engine::driver(cluster.spec.engine).has_canary(pool.role());
    let restarts_all = pools.iter().any(|other| other.role().holds_queries() && other.is_changed());
    let out_of_patience =
        pool.no_room_since().filter(|_| is_under_way).map(|since| since + cluster.spec.rollout.max_wait.0);
    out_of_patience.filter(|time| *time > now).into_iter().for_each(|time| plan.wake_at(time));
    let linger =
        (rollout.overlaps && !rollout.is_hurried).then(|| handover::linger(situation, pools, pool, plan)).flatten();
    // A pod that never started is worth no room.
    let has_nothing_to_keep = pool.role() == Role::Coordinator && pool.is_changed() && !rollout.overlaps;
    match [Replacement::AtOnce, Replacement::InPlace].into_iter().find(has_begun) {
        Some(begun) => begun,
        None if out_of_patience.is_some_and(|time| now >= time) || has_nothing_to_keep => Replacement::InPlace,
        None if let Some(linger) = linger => linger,
        None if proves_itself && (pool.is_changed() || pool.is_draining(now) && !pool.has_started()) => {
            Replacement::Surge
        }
        None if pool.role() == Role::Worker && pool.is_changed() && restarts_all && !rollout.overlaps => {
            Replacement::AtOnce
        }
        None => usual,
    }
}

fn is_budget_lifted(situation: &Situation, pools: &Pools, plan: &mut Plan) -> bool {
    let workers = || pools.iter().filter(|pool| pool.role() == Role::Worker);
    let pods = workers().flat_map(|pool| &pool.pods).filter(|pod| !pod.terminating);
    let Some(since) = pods.filter_map(|pod| pod.unready_since).min() else {
        // A quota can keep a pod from being made at all.
        return workers().any(|pool| pool.live.is_some_and(|live| live.replica_failure().is_some()));
    };
    if situation.now < since + BUDGET_PATIENCE {
        plan.wake_at(since + BUDGET_PATIENCE);
    }
    situation.now >= since + BUDGET_PATIENCE
}

pub(super) fn prune(situation: &Situation, pools: &Pools, wanted: &[Manifest], plan: &mut Plan) {
    let is_applied = pools.iter().all(PoolState::is_applied);
    // Until every Deployment has moved on, an old ReplicaSet may still make a pod with old config.
    let is_settled = is_applied && pools.iter().all(|pool| pool.live.is_some_and(Live::is_rolled_out));
    let is_needed = |live: &Live| match live.kind {
        _ if wanted.iter().any(|manifest| manifest.kind == live.kind && manifest.name() == live.name()) => true,
        // These are the access plan's to remove.
        Kind::NetworkPolicy | Kind::Ingress | Kind::HTTPRoute => true,
        Kind::ConfigMap if situation.observed.engine_pods().any(|pod| pod.config == live.name()) => true,
        _ if live.is_canary() => false,
        Kind::ConfigMap => !is_settled,
        _ => !is_applied,
    };
    for live in situation.children().filter(|live| !live.is_terminating() && !is_needed(live)) {
        plan.chain(Group::Pods, [Action::Delete(live.into())]);
    }
}
