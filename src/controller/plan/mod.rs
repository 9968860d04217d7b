//! What to do about a cluster: a pure function of its spec, what was observed, and the time.

mod access;
mod action;
mod autoscale;
mod canary;
mod cleaner;
mod deletion;
mod drift;
mod gateway;
mod handover;
mod health;
mod jobs;
mod observed;
mod pools;
mod retire;
mod revisions;
mod rollout;
mod stages;
mod storage;
mod suspend;
#[cfg(test)]
mod tests;
mod workloads;

pub use action::{Action, Group, Guard, Notice, Plan, Target};
pub use deletion::deletion;
use jiff::{SignedDuration, Timestamp};
pub use observed::Observed;

use pools::Pools;

use super::{
    Stored,
    views::{Job, Live},
};
use crate::{
    api::{
        Cluster, Invalid, Role, Spec,
        status::{ConditionType, Reason, Upgrade},
    },
    engine::{self, pod::internal_secret},
    resources::{self, Blueprint, Kind, Manifest, job::Jobs},
};

/// How often a coordinator is asked for its load, while something depends on it.
pub const POLL: SignedDuration = SignedDuration::from_secs(2);
/// How often otherwise, for status alone.
pub const COUNT: SignedDuration = SignedDuration::from_mins(1);
/// How long a Job may have no pod before we look for the reason.
pub const POD_OVERDUE: SignedDuration = SignedDuration::from_secs(15);
/// How often to look again at something that no watch reports.
const RECHECK: SignedDuration = SignedDuration::from_secs(15);
const FIRST_RETRY: SignedDuration = SignedDuration::from_secs(5);
const LAST_RETRY: SignedDuration = SignedDuration::from_hours(1);

pub struct Situation<'a> {
    pub stored: &'a Stored,
    pub cluster: &'a Cluster,
    pub observed: &'a Observed,
    /// The image of the Jobs.
    pub image: &'a str,
    pub now: Timestamp,
}

impl Situation<'_> {
    fn jobs(&self) -> Jobs<'_> {
        Jobs { cluster: self.cluster, inputs: &self.observed.inputs, image: self.image }
    }

    /// Those that this cluster owns.
    fn children(&self) -> impl Iterator<Item = &Live> {
        self.observed.children.iter().filter(|live| live.is_owned_by(&self.cluster.id.uid))
    }

    fn child(&self, wanted: &Manifest) -> Option<&Live> {
        self.children().find(|live| live.kind == wanted.kind && live.name() == wanted.name())
    }

    fn is_deleting(&self) -> bool {
        self.stored.metadata.deletion_timestamp.is_some()
    }

    fn age(&self, job: &Job) -> SignedDuration {
        self.now.duration_since(job.live.created())
    }
}

pub fn plan(situation: &Situation, blueprint: &Blueprint) -> Plan {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    if let Some(refusal) = access::refusal(situation, blueprint) {
        return invalid(stored, &refusal, now);
    }
    let spared = rollout::spare_coordinator(blueprint, observed);
    let blueprint = spared.as_ref().unwrap_or(blueprint);
    let mut plan = Plan::unchanged(stored, now);
    let driver = engine::driver(cluster.spec.engine);
    plan.status.engine = Some(format!("{:?}", cluster.spec.engine));
    plan.status.endpoint = Some(resources::endpoint(cluster));
    plan.status.last_restart_request.clone_from(&observed.inputs.restart);
    let all_recorded = retire::record_roots(situation, &mut plan);

    let name = internal_secret(&cluster.id.name);
    let secret = observed.found(Kind::Secret, &name);
    if secret.is_some_and(|secret| !secret.object.is_owned_by(&cluster.id.uid)) {
        plan.fail(Reason::NameTaken.with(name_taken(Kind::Secret, &name)));
        return plan;
    }
    // Writes of status are the API server's dearest, so a new cluster gets one, which serves for its whole start.
    let is_new = stored.status.conditions.is_empty() && observed.children.is_empty() && observed.jobs.is_empty();
    if secret.is_none() {
        plan.chain(Group::Pods, [Action::Create(resources::secret(cluster, driver.new_secret()))]);
    }
    if secret.is_none() && is_new {
        plan.status = stored.status.clone();
        return plan;
    }
    // No pod may write to a root before it is in status, from where nothing can lose it.
    if secret.is_none() || !all_recorded && !is_new {
        plan.fail(Reason::Starting.with("creating the cluster's objects"));
        return plan;
    }
    plan.records_first = !all_recorded;

    let claims = storage::claims(situation, blueprint, &mut plan);
    let foreign_claim = claims.findings.iter().find(|finding| finding.reason == Reason::NameTaken).cloned();
    // A claim is part of its pods' revision. Pods made along with it would be replaced as they set it up.
    let new_claim = claims.findings.iter().find(|finding| finding.reason == Reason::Provisioning).cloned();
    let storage = claims.findings.into_iter().next().unwrap_or_else(|| storage::provision(situation, &mut plan));
    let storage_ready = matches!(storage.reason, Reason::Provisioned | Reason::NoExchange);
    plan.set(ConditionType::StorageReady, Some(storage_ready), &storage);
    let storage = (!storage_ready).then_some(storage);

    plan.status.warnings = blueprint.warnings();
    let pools = &Pools::new(blueprint, observed, autoscale::workers(situation, &mut plan));
    suspend::plan(situation, &mut plan);
    let front = gateway::plan(situation, blueprint, pools, &mut plan);
    let access = access::plan(situation, blueprint, pools, front.has_gateway, &mut plan);
    // New pods find each other through the gateway.
    let no_gateway = front.unready.clone().filter(|_| !front.has_gateway);
    let to_any_pod = foreign_claim.or(new_claim).or(access.objection).or(no_gateway);
    let objections = rollout::Objections { to_any_pod, storage: storage.clone() };
    let rollout = rollout::decide(situation, blueprint, pools, objections, front.has_moved, &mut plan);
    let to_create = claims.to_create.into_iter().chain(access.to_create).collect();
    let wanted = workloads::converge(situation, blueprint, pools, &rollout, to_create, &mut plan);
    workloads::prune(
        situation,
        pools,
        &Vec::from_iter([wanted, access.wanted, front.wanted].into_iter().flatten()),
        &mut plan,
    );
    cleaner::plan(situation, storage_ready, &mut plan);
    let waits = health::Waits {
        storage,
        access: access.waiting,
        rollout: rollout.waiting,
        gateway: front.unready,
        has_gateway: front.has_moved,
    };
    health::report(situation, blueprint, pools, waits, &mut plan);
    plan
}

/// Whether the plan will act on the number of queries, even with no rollout.
pub fn follows_load(spec: &Spec) -> bool {
    spec.suspend_when_idle_for.is_some() || !spec.stopped && spec.workers.autoscaling.is_some()
}

/// Or other pods that queries rest on.
pub fn replaces_coordinator(blueprint: &Blueprint, observed: &Observed) -> bool {
    let spared = rollout::spare_coordinator(blueprint, observed);
    let hands_over = observed.engine_pods().filter(|pod| pod.role == Some(Role::Coordinator)).count() > 1;
    !blueprint.cluster.spec.stopped
        && (hands_over || Pools::new(spared.as_ref().unwrap_or(blueprint), observed, None).endanger_queries())
}

pub fn paused(stored: &Stored, now: Timestamp) -> Plan {
    let mut plan = Plan::unchanged(stored, now);
    let finding = Reason::Paused.with("spec.reconcilePaused is set, so nothing is changed, checked or swept");
    for kind in [ConditionType::Ready, ConditionType::Available] {
        plan.set(kind, None, &finding);
    }
    for kind in [ConditionType::Reconciling, ConditionType::Stalled] {
        plan.set(kind, Some(false), &finding);
    }
    rest(&mut plan);
    plan
}

/// The children stay as the last valid spec left them.
pub fn invalid(stored: &Stored, invalid: &Invalid, now: Timestamp) -> Plan {
    let mut plan = Plan::unchanged(stored, now);
    let mut paths =
        stored.spec["exchange"]["hadoop"]["paths"].as_array().into_iter().flatten().filter_map(|path| path.as_str());
    let rests_on_config_map = invalid.field.starts_with("spec.exchange.hadoop")
        && paths.any(|path| path.starts_with('/') || path.contains(":///"));
    if rests_on_config_map {
        let finding = Reason::ReferenceMissing.with(invalid);
        plan.set(ConditionType::StorageReady, Some(false), &finding);
        plan.fail(finding);
    } else {
        plan.fail(Reason::InvalidSpec.with(invalid));
    }
    rest(&mut plan);
    plan
}

/// While nothing is done, no sweep is due, a hold's clock does not run, and an upgrade gives up its turn.
fn rest(plan: &mut Plan) {
    (plan.status.cleaner.next_sweep_time, plan.status.rollout) = (None, None);
    plan.status.revisions.iter_mut().for_each(|it| it.upgrade = it.upgrade.and(Some(Upgrade::Queued)));
}

pub fn name_taken(kind: Kind, name: &str) -> String {
    format!("{kind:?} {name} exists and is not this cluster's; remove it, or give the cluster another name")
}

/// A cluster's own fraction, from 0 to 1, for keeping clusters from acting in step.
pub fn spread(uid: &str) -> f64 {
    let digits = &crate::api::fingerprint(&uid)[..4];
    f64::from(u16::from_str_radix(digits, 16).unwrap_or_default()) / 65_536.0
}

/// Doubles with each failure, from `first` up to `longest`.
pub fn backoff(failures: i32, first: SignedDuration, longest: SignedDuration) -> SignedDuration {
    (first * (1 << (failures - 1).clamp(0, 20))).min(longest)
}
