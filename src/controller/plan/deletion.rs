//! Deleting a cluster: stop its pods, empty its roots one by one, and let go whatever happens.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::{
    Action, Group, Plan, Situation, cleaner,
    jobs::{self, Collected},
    retire,
};
use crate::{
    api::status::{ConditionType, Reason},
    resources::{
        Kind,
        job::{self, Task},
    },
};

/// How long deletion may wait for anything but a sweep that is running.
const LIMIT: SignedDuration = SignedDuration::from_mins(15);

pub fn deletion(situation: &Situation) -> Plan {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    let mut plan = Plan::unchanged(stored, now);
    retire::disown_others(situation, &mut plan);
    let orphaned = observed.deployments().any(|live| !live.is_owned_by(&cluster.id.uid));
    if orphaned || stored.finalizers().iter().any(|name| name == "orphan") {
        plan.give_up("the cluster's pods were orphaned, and may still use it");
        return plan;
    }

    let is_last = |order: &job::Order| matches!(order.task, Task::Retire { last: true, .. });
    let (last_jobs, other_jobs): (Vec<_>, Vec<_>) =
        observed.jobs.iter().partition(|job| job.order.as_ref().is_some_and(is_last));
    let doomed = observed
        .deployments()
        .chain(observed.gateway())
        .chain(other_jobs.iter().map(|job| &job.live))
        .filter(|live| !live.is_terminating());
    plan.chain(Group::Pods, doomed.map(|live| Action::Delete(live.into())));

    let waiting_for = if other_jobs.is_empty() { sweep_next(situation, &mut plan) } else { "its Jobs to stop".into() };
    let finding = Reason::Deleting.with(format!("waiting for {waiting_for}"));
    plan.set(ConditionType::Available, Some(false), &finding);
    plan.fail(finding);

    let deleted =
        stored.metadata.deletion_timestamp.as_ref().and_then(|time| Timestamp::from_second(time.0.as_second()).ok());
    let deadline = deleted.unwrap_or(now) + LIMIT;
    plan.overdue = now >= deadline && !last_jobs.iter().any(|job| job.running && job.result.is_none());
    if plan.status.roots.is_empty() || plan.overdue {
        plan.give_up(&format!("deletion was still waiting for {waiting_for} after 15 minutes"));
        // These have no owner to take them along.
        plan.cleaner_actions.retain(|action| matches!(action, Action::Delete(_)));
        let accounts = observed.children.iter().filter(|live| live.kind == Kind::ServiceAccount);
        let ownerless = last_jobs.iter().map(|job| &job.live).chain(accounts);
        plan.cleaner_actions.extend(ownerless.map(|live| Action::Delete(live.into())));
    } else if now < deadline {
        plan.wake_at(observed.next_stuck(now).map_or(deadline, |time| time.min(deadline)));
    }
    plan
}

/// Returns what deletion is waiting for.
fn sweep_next(situation: &Situation, plan: &mut Plan) -> String {
    match jobs::collect(situation, plan) {
        Collected::Busy(Some(problem)) => return format!("the last sweep. {}", problem.message),
        Collected::Busy(None) => {}
        Collected::Ended(ended) => cleaner::record(situation, ended, plan),
        Collected::Idle => {
            let Some(proof) = jobs::proof(situation) else {
                let stuck = situation.observed.stuck_pods(situation.now).next();
                return stuck.map_or("the pods to stop".into(), |stuck| format!("the pods to stop: {stuck}"));
            };
            if let Some(work) = retire::next(situation, plan) {
                jobs::start(situation, work, proof, plan);
            }
        }
    }
    "the last sweep, which waits until the files are spec.cleaner.minAge old".into()
}
