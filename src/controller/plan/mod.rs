//! What to do about a cluster: a pure function of its spec, what was observed, and the time.

mod action;
mod autoscale;
mod cleaner;
mod deletion;
mod drift;
mod health;
mod observed;
mod retire;
mod rollout;
mod storage;
#[cfg(test)]
mod tests;
mod upgrade;
mod workloads;

pub use action::{Action, Guard, Notice, Plan, Target};
pub use deletion::deletion;
use jiff::{SignedDuration, Timestamp};
pub use observed::Observed;

use super::{Stored, views::Job};
use crate::{
    api::{
        Cluster, Invalid,
        status::{ConditionType, Reason},
    },
    engine::{self, pod::internal_secret},
    resources::{self, Blueprint, Kind, job::Jobs},
};

/// How often a coordinator is asked for its load, while something depends on it.
const POLL: SignedDuration = SignedDuration::from_secs(2);
/// How often otherwise, for status alone.
pub const COUNT: SignedDuration = SignedDuration::from_mins(1);
/// How long a Job may have no pod before we look for the reason.
pub const POD_OVERDUE: SignedDuration = SignedDuration::from_secs(15);
/// How often to look again at something that no watch reports.
const RECHECK: SignedDuration = SignedDuration::from_secs(15);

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

    fn age(&self, job: &Job) -> SignedDuration {
        self.now.duration_since(job.live.created())
    }
}

pub fn plan(situation: &Situation, blueprint: &Blueprint) -> Plan {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    let spared = rollout::spare_coordinator(blueprint, observed);
    let blueprint = spared.as_ref().unwrap_or(blueprint);
    let mut plan = Plan::unchanged(stored, now);
    let driver = engine::driver(cluster.spec.engine);
    plan.status.engine = Some(format!("{:?}", cluster.spec.engine));
    plan.status.endpoint = Some(resources::endpoint(cluster));
    plan.status.last_restart_request.clone_from(&observed.inputs.restart);
    let all_recorded = retire::record_roots(situation, &mut plan);
    let storage = storage::claims(situation, blueprint, &mut plan);

    let name = internal_secret(&cluster.id.name);
    let secret = observed.found(Kind::Secret, &name);
    if secret.is_some_and(|secret| !secret.object.is_owned_by(&cluster.id.uid)) {
        plan.fail(Reason::NameTaken.with(name_taken(Kind::Secret, &name)));
        return plan;
    }
    // Writes of status are the API server's dearest, so a new cluster gets one, which serves for its whole start.
    let is_new = stored.status.conditions.is_empty() && observed.children.is_empty() && observed.jobs.is_empty();
    if secret.is_none() {
        plan.cluster_actions.push(Action::Create(resources::secret(cluster, driver.new_secret())));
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

    let storage = storage.unwrap_or_else(|| storage::provision(situation, &mut plan));
    let storage_ready = matches!(storage.reason, Reason::Provisioned | Reason::NoExchange);
    plan.status.set(ConditionType::StorageReady, Some(storage_ready), &storage, now);

    let replicas = autoscale::replicas(situation, blueprint, &mut plan);
    let held = rollout::hold(situation, blueprint, &mut plan);
    plan.status.warnings = driver.warnings(cluster);
    workloads::converge(situation, blueprint, &replicas, held.is_some(), &mut plan);
    cleaner::plan(situation, storage_ready, &mut plan);
    health::report(situation, blueprint, &replicas, (!storage_ready).then_some(storage), held, &mut plan);
    if !all_recorded {
        (plan.cluster_actions, plan.cleaner_actions) = Default::default();
    }
    plan
}

/// Whether the plan will act on the number of queries.
pub fn needs_load(blueprint: &Blueprint, observed: &Observed) -> bool {
    let spec = &blueprint.cluster.spec;
    let restarts =
        || rollout::endangers_queries(blueprint, observed) && rollout::spare_coordinator(blueprint, observed).is_none();
    !spec.stopped && (spec.workers.autoscaling.is_some() || restarts())
}

pub fn paused(stored: &Stored, now: Timestamp) -> Plan {
    let mut plan = Plan::unchanged(stored, now);
    let finding = Reason::Paused.with("spec.reconcilePaused is set, so nothing is changed, checked or swept");
    for (kind, holds) in
        [(ConditionType::Ready, None), (ConditionType::Reconciling, Some(false)), (ConditionType::Stalled, Some(false))]
    {
        plan.status.set(kind, holds, &finding, now);
    }
    plan.status.cleaner.next_sweep_time = None;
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
        plan.status.set(ConditionType::StorageReady, Some(false), &finding, now);
        plan.fail(finding);
    } else {
        plan.fail(Reason::InvalidSpec.with(invalid));
    }
    plan.status.cleaner.next_sweep_time = None;
    plan
}

pub fn name_taken(kind: Kind, name: &str) -> String {
    format!("{kind:?} {name} exists and is not this cluster's; remove it, or give the cluster another name")
}

/// A cluster's own fraction, from 0 to 1, for keeping clusters from acting in step.
pub fn spread(uid: &str) -> f64 {
    let digits = &crate::api::fingerprint(&uid)[..4];
    f64::from(u16::from_str_radix(digits, 16).unwrap_or_default()) / 65_536.0
}

/// Doubles with each failure, from `first` up to `longest`, both in seconds.
fn backoff(failures: i32, first: i64, longest: i64) -> SignedDuration {
    SignedDuration::from_secs((first << (failures - 1).clamp(0, 20)).min(longest))
}
