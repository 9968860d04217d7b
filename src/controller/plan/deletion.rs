//! Deleting a cluster: stop its pods, empty its roots one by one, and let go whatever happens.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::{
    Action, Plan, Situation,
    cleaner::{self, Collected},
    retire,
};
use crate::{
    api::status::Reason,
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
    let doomed = observed.deployments().chain(other_jobs.iter().map(|job| &job.live)).filter(|live| !live.is_going());
    plan.cluster_actions.extend(doomed.map(|live| Action::Delete(live.into())));

    let waiting_for = if other_jobs.is_empty() { sweep_next(situation, &mut plan) } else { "its Jobs to stop".into() };
    plan.fail(Reason::Deleting.with(format!("waiting for {waiting_for}")));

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
        plan.wake_at(deadline);
    }
    plan
}

/// Returns what deletion is waiting for.
fn sweep_next(situation: &Situation, plan: &mut Plan) -> String {
    let Situation { cluster, observed, now, .. } = *situation;
    match cleaner::collect(situation, plan) {
        Collected::Idle => {}
        Collected::Busy(Some(problem)) => return format!("the last sweep. {}", problem.message),
        Collected::Busy(None) | Collected::Recorded => {
            return "the last sweep, which waits until the files are spec.cleaner.minAge old".into();
        }
    }
    let Some(proof) = cleaner::proof(situation) else { return "the pods to stop".into() };
    for root in plan.status.roots.clone() {
        if retire::is_without_files(situation, &root, plan) {
            continue;
        }
        match (observed.missing(job::references(cluster, &root.store)), root.retry_time) {
            (Some(missing), _) => retire::forget(&root.id(), missing.split(';').next(), plan),
            // A root that was failing before deletion does not get to wait out its backoff.
            (None, Some(retry)) if now < retry && root.attempts < retire::ATTEMPTS && root.error.is_some() => {
                plan.wake_at(retry);
                break;
            }
            (None, _) => {
                cleaner::start(
                    situation,
                    Task::Retire { root: root.id(), last: true },
                    &root.store,
                    vec![root.url.clone()],
                    proof,
                    plan,
                );
                break;
            }
        }
    }
    "the last sweep".into()
}
