//! When a change may replace running pods: once it is proved, and no query would fail.

use super::{
    Observed, POLL, Plan, RECHECK, Situation,
    canary::{self, Proof},
    handover,
    pools::{PoolState, Pools},
    revisions::Revisions,
    stages,
};
use crate::{
    api::{
        Admission, Cluster, Role, Strategy, request,
        status::{Finding, HeldRollout, Phase, Reason, Upgrade},
    },
    engine,
    resources::{Blueprint, Kind, Manifest, labels},
};

#[derive(Default)]
pub(super) struct Rollout {
    /// The pools that may get their new revision now.
    pub released: Vec<String>,
    pub canaries: Vec<Manifest>,
    /// Whether new pods prove themselves beside the old ones.
    pub side_by_side: bool,
    /// Whether a new coordinator starts beside the old one, behind the gateway.
    pub overlaps: bool,
    /// Whether a person has said not to wait for queries.
    pub is_hurried: bool,
    pub admission: Admission,
    /// Why the running pods stay as they are.
    pub waiting: Option<Finding>,
}

/// What the other parts of the plan hold against a change.
pub(super) struct Objections {
    /// No pod may be made at all.
    pub to_any_pod: Option<Finding>,
    /// Pods that have served may not be replaced.
    pub storage: Option<Finding>,
}

/// The coordinator plans tasks for the workers' size. If that is all that would restart it, it
/// keeps its old figure, so that a change for workers alone fails no query.
pub(super) fn spare_coordinator(blueprint: &Blueprint, observed: &Observed) -> Option<Blueprint> {
    let coordinator = blueprint.workloads.iter().find(|workload| workload.pool.role == Role::Coordinator)?;
    let live = observed.child(Kind::Deployment, &coordinator.name).filter(|live| live.replicas() > 0)?;
    let heap = live.annotation(labels::WORKER_HEAP).parse().ok();
    let heap = heap.filter(|heap| coordinator.assumed_worker_heap.is_some_and(|wanted| wanted != *heap))?;
    let spared = Blueprint::new(Cluster { assumed_worker_heap: Some(heap), ..blueprint.cluster.clone() }).ok()?;
    let is_enough = Pools::new(&spared, observed, None).coordinator().is_applied();
    is_enough.then_some(spared)
}

pub(super) fn decide(
    situation: &Situation,
    blueprint: &Blueprint,
    pools: &Pools,
    objections: Objections,
    has_gateway: bool,
    plan: &mut Plan,
) -> Rollout {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    let mut revisions = Revisions::read(situation, pools, objections.storage.is_none());
    let membership = engine::driver(cluster.spec.engine).membership(cluster);
    let mut rollout = Rollout {
        side_by_side: revisions.has_served
            && cluster.spec.rollout.strategy == Strategy::SideBySide
            && pools.coordinator().live.is_some_and(|live| live.annotation(labels::MEMBERSHIP) == membership),
        is_hurried: is_told_to_go(situation),
        ..Rollout::default()
    };
    let may_overlap = blueprint.gateway.as_ref().is_some_and(|gateway| gateway.allows_overlap);
    rollout.overlaps = rollout.side_by_side && may_overlap && !revisions.is_cramped();
    let is_leaving = observed.coordinators(now).any(|pod| pod.terminating);
    let is_due = |pool: &&PoolState| {
        !(pool.is_applied() || revisions.has_served && stages::waits(situation, pools, pool, rollout.side_by_side))
    };
    let due: Vec<_> = pools.iter().filter(is_due).collect();
    if !pools.iter().any(PoolState::is_changed) {
        plan.status.rollout = None;
        if !has_gateway || !is_leaving && !pools.coordinator().is_draining(now) {
            plan.status.last_roll_request = stored.request(request::ROLL_NOW).cloned();
        }
    }

    let missing = observed.missing(blueprint.references()).map(|missing| Reason::ReferenceMissing.with(missing));
    let unsound = missing.or(objections.storage).filter(|_| revisions.has_served && !due.is_empty());
    rollout.waiting = objections
        .to_any_pod
        .or(unsound.map(|finding| stay(&finding, "Until then the running pods stay as they are")))
        .or_else(|| queue(situation, &mut revisions, plan))
        .or_else(|| prove(situation, blueprint, &due, &mut revisions, &mut rollout, plan))
        .or_else(|| after_handover(situation, pools, &due, &rollout));
    let is_in_place = rollout.waiting.is_none() && !rollout.overlaps;
    // A gateway that is being taken away could not carry statements across the gap.
    let queues = has_gateway && blueprint.gateway.is_some();
    if is_in_place {
        rollout.waiting = hold(situation, pools, queues, plan);
    }
    // With no count of queries, to keep new ones back would bring the end of a hold no nearer.
    let is_emptied = is_in_place && pools.endanger_queries() && observed.load().is_some();
    let is_replaced = !rollout.overlaps && pools.coordinator().is_draining(now);
    rollout.admission = match has_gateway {
        // After a hold, its queries have had their time, and its workers are going.
        true if rollout.is_hurried || is_replaced && is_leaving => Admission::Hurry,
        true if queues && (is_emptied || is_replaced || !may_overlap && is_leaving) => Admission::queue(now),
        true if cluster.is_suspended && observed.coordinators(now).next().is_some() => Admission::queue(now),
        _ => Admission::Open,
    };
    if rollout.admission.queues(now) {
        plan.wake_at(now + RECHECK);
    }
    if rollout.waiting.is_none() {
        rollout.released = due.iter().map(|pool| pool.name().into()).collect();
    }
    revisions.record(situation, pools, rollout.waiting.as_ref(), plan);
    rollout
}

fn stay(finding: &Finding, consequence: &str) -> Finding {
    // The cause may be long, and a message is cut.
    let cause = &finding.message[..finding.message.floor_char_boundary(800)];
    finding.reason.with(format!("{}. {consequence}", cause.trim_end_matches('.')))
}

fn is_told_to_go(situation: &Situation) -> bool {
    let request = situation.stored.request(request::ROLL_NOW);
    request.is_some() && request != situation.stored.status.last_roll_request.as_ref()
}

/// Keeps an upgrade of the operator from rolling the whole fleet at once.
fn queue(situation: &Situation, revisions: &mut Revisions, plan: &mut Plan) -> Option<Finding> {
    let next = revisions.next.as_mut().filter(|next| next.upgrade == Some(Upgrade::Queued))?;
    if situation.observed.may_upgrade || is_told_to_go(situation) {
        next.upgrade = Some(Upgrade::UnderWay);
        return None;
    }
    plan.wake_at(situation.now + RECHECK);
    Some(Reason::RolloutHeld.with(format!(
        "an upgrade of the operator changes the pods, and waits for other clusters to roll; {}",
        to_go_now()
    )))
}

fn prove(
    situation: &Situation,
    blueprint: &Blueprint,
    due: &[&PoolState],
    revisions: &mut Revisions,
    rollout: &mut Rollout,
    plan: &mut Plan,
) -> Option<Finding> {
    let next = revisions.next.as_mut().filter(|next| rollout.side_by_side && !next.proved)?;
    let (spec, driver) = (&situation.cluster.spec, engine::driver(situation.cluster.spec.engine));
    let may_have_pods = |pool: &PoolState| {
        pool.replicas > 0 || pool.workload.pool.is_default_workers() && spec.workers.autoscaling.is_some()
    };
    let mut changed = due.to_vec();
    changed.retain(|pool| pool.is_changed() && driver.has_canary(pool.role()) && may_have_pods(pool));
    if changed.is_empty() {
        return None;
    }
    let (canaries, proof) = canary::prove(situation, blueprint, &changed);
    let finding = match proof {
        Proof::Passed => None,
        Proof::Starting(finding) => Some(finding),
        Proof::Failed(finding) => {
            (next.phase, plan.status.rollout) = (Phase::Failed, None);
            Some(stay(&finding, "The last good revision goes on serving; correct the spec, or revert it"))
        }
        Proof::NoRoom(finding) => {
            let until = wait(situation, plan);
            // The hold for queries that follows has a clock of its own.
            next.cramped = until.is_none();
            plan.status.rollout.take_if(|_| next.cramped);
            let when = until.map_or("now".into(), |until| format!("at {until}; {}", to_go_now()));
            let plan = format!("With no room to prove the change in, it is made in place {when}");
            Some(stay(&Finding { reason: Reason::NoRoom, ..finding }, &plan))
        }
    };
    next.proved = finding.is_none() || next.cramped;
    rollout.canaries = if next.proved { Vec::new() } else { canaries };
    finding
}

/// A Deployment would take away at once the workers that the last change has brought.
fn after_handover(situation: &Situation, pools: &Pools, due: &[&PoolState], rollout: &Rollout) -> Option<Finding> {
    let waits = rollout.overlaps && !rollout.is_hurried && !due.is_empty() && handover::is_under_way(situation, pools);
    let message =
        || format!("the change waits until the revision before last has finished its queries; {}", to_go_now());
    waits.then(|| Reason::RolloutHeld.with(message()))
}

/// Holds back a change that would fail queries.
fn hold(situation: &Situation, pools: &Pools, has_gateway: bool, plan: &mut Plan) -> Option<Finding> {
    // With its workers' Deployment gone, a coordinator's queries could only wait out the hold.
    pools.default_workers().live.filter(|_| pools.endanger_queries())?;
    let observed = situation.observed;
    let is_released = observed.coordinator().is_some_and(|pod| observed.released.contains(&pod.name));
    let waits_for = match observed.load().map(|load| load.unfinished) {
        Some(0) if has_gateway && !is_released => "the last clients and transactions at the gateway".into(),
        Some(0) => return None,
        Some(1) => "1 query to finish".into(),
        Some(queries) => format!("{queries} queries to finish"),
        None => "the coordinator to say that no query runs".into(),
    };
    let until = wait(situation, plan)?;
    let message = format!("a change that would fail queries waits for {waits_for}, until {until}; {}", to_go_now());
    Some(Reason::RolloutHeld.with(message))
}

/// The time until which a change may wait, unless that has come or nothing serves.
fn wait(situation: &Situation, plan: &mut Plan) -> Option<jiff::Timestamp> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    // A further change does not start the clock again.
    let since = stored.status.rollout.as_ref().map_or(now, |held| held.since);
    let until = since + cluster.spec.rollout.max_wait.0;
    if observed.coordinator().is_none() || cluster.spec.stopped || is_told_to_go(situation) || now >= until {
        return None;
    }
    plan.status.rollout = Some(HeldRollout { since, until });
    plan.wake_at(until.min(now + POLL));
    Some(until)
}

pub(super) fn to_go_now() -> String {
    format!("to go now, give the annotation {} a new value", request::ROLL_NOW)
}
