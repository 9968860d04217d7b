//! The cleaner's reconciler: take in the last Job's report, then start the next Job that is due.

use jiff::{SignedDuration, Timestamp};

use super::{
    super::views::Job,
    LAST_RETRY, Plan, RECHECK, Situation, backoff,
    jobs::{self, Collected, Ended, Work},
    retire, spread,
};
use crate::{
    api::{
        request,
        status::{CleanerStatus, ConditionType, Finding, Reason, SweepRecord},
    },
    resources::job::{self, Task},
    sweep::Summary,
};

/// Covers a store's clock that tells only whole seconds, and keeps `minAge: 0s` from spinning.
const SLACK: SignedDuration = SignedDuration::from_secs(5);

pub(super) fn plan(situation: &Situation, storage_ready: bool, plan: &mut Plan) {
    let Situation { cluster, now, .. } = *situation;
    note_restart(situation, &mut plan.status.cleaner);
    let waiting = match jobs::collect(situation, plan) {
        Collected::Busy(problem) => problem,
        // Its number must be in status before the next Job takes the one after.
        Collected::Ended(ended) => {
            record(situation, ended, plan);
            None
        }
        Collected::Idle if storage_ready => start_next(situation, plan),
        Collected::Idle => None,
    };
    plan.status.cleaner.abandoned_roots.retain(|uid| !situation.observed.neighbours.contains(uid));
    let next = next_sweep(situation, &plan.status.cleaner).filter(|_| cluster.store.is_some());
    plan.status.cleaner.next_sweep_time = next;
    next.filter(|next| *next > now).into_iter().for_each(|next| plan.wake_at(next));

    let (holds, finding) = match waiting.or_else(|| retire::stuck(&plan.status)) {
        Some(finding) => ((finding.reason != Reason::WaitingForCoordinator).then_some(false), finding),
        None if cluster.store.is_none() => (Some(true), Reason::NoExchange.with("the cluster has no exchange")),
        None => verdict(&plan.status.cleaner),
    };
    plan.set(ConditionType::SpoolClean, holds, &finding);
}

/// A coordinator that has gone has left the files of all its running queries.
fn note_restart(situation: &Situation, status: &mut CleanerStatus) {
    let process = situation.observed.coordinator().and_then(|pod| pod.process.clone());
    if process == status.coordinator || (process.is_none() && !situation.cluster.spec.stopped) {
        return;
    }
    if std::mem::replace(&mut status.coordinator, process).is_some() {
        sweep_again(status, situation.now + situation.cluster.spec.cleaner.min_age.0 + SLACK);
    }
}

/// The earlier time stands: if that sweep finds young files, it asks for another.
fn sweep_again(status: &mut CleanerStatus, time: Timestamp) {
    status.extra_sweep_time = Some(status.extra_sweep_time.map_or(time, |earlier| earlier.min(time)));
}

pub(super) fn record(situation: &Situation, ended: Ended, plan: &mut Plan) {
    let Ended { job, order, time, summary } = ended;
    match &order.task {
        Task::Sweep { slot, request } => record_sweep(situation, job, (*slot, request), time, summary, plan),
        Task::DryRun { request } => {
            let Summary { files, error, .. } = summary;
            plan.status.cleaner.last_dry_run = Some(SweepRecord { job: job.live.name().into(), time, files, error });
            plan.status.cleaner.last_dry_run_request = Some(request.clone());
        }
        Task::Retire { root, last } => retire::record(situation, root, *last, &summary, plan),
        Task::Remove { uid } => retire::record_removal(uid, &summary, plan),
    }
}

fn record_sweep(
    situation: &Situation,
    job: &Job,
    served: (Option<Timestamp>, &Option<String>),
    time: Timestamp,
    summary: Summary,
    plan: &mut Plan,
) {
    let Summary { files, abandoned_roots, error, store_failed, .. } = summary;
    if store_failed {
        // The bucket has gone, or the key has been revoked. A new check mends it or reports it.
        plan.status.storage = None;
    }
    let status = &mut plan.status.cleaner;
    status.last_schedule_time = served.0.or(status.last_schedule_time);
    status.last_request.clone_from(served.1);
    status.extra_sweep_time = status.extra_sweep_time.filter(|extra| *extra > job.live.created());
    status.failures = if error.is_some() { status.failures + 1 } else { 0 };
    if error.is_some() {
        sweep_again(status, situation.now + backoff(status.failures, RECHECK, LAST_RETRY));
    } else {
        (status.last_successful_time, status.abandoned_roots) = (Some(time), abandoned_roots);
    }
    let cleaner = &situation.cluster.spec.cleaner;
    if files.is_some_and(|files| files.young.files > 0) && !cleaner.dry_run {
        sweep_again(status, situation.now + cleaner.min_age.0 + SLACK);
    }
    status.last_sweep = Some(SweepRecord { job: job.live.name().into(), time, files, error: error.clone() });
    match (error, files.unwrap_or_default().deleted) {
        (Some(error), _) => plan.notify(true, "SweepFailed", error),
        (None, deleted) if deleted.files > 0 => {
            plan.notify(false, "Swept", format!("Job {} deleted {deleted} of dead queries", job.live.name()))
        }
        _ => {}
    }
}

/// Clusters with one schedule start apart: by up to a tenth of its period, and five minutes at most.
fn offset(situation: &Situation, slot: Timestamp) -> SignedDuration {
    let period =
        situation.cluster.schedule.next_after(slot).map_or(SignedDuration::ZERO, |next| next.duration_since(slot));
    SignedDuration::from_secs(((period.as_secs() / 10).min(300) as f64 * spread(&situation.cluster.id.uid)) as i64)
}

/// In the past if one is due. However many times were missed, one sweep makes up for them.
fn next_sweep(situation: &Situation, status: &CleanerStatus) -> Option<Timestamp> {
    let created = situation
        .stored
        .metadata
        .creation_timestamp
        .as_ref()
        .and_then(|time| Timestamp::from_second(time.0.as_second()).ok());
    let slot = situation.cluster.schedule.next_after(status.last_schedule_time.or(created)?);
    let scheduled = slot.map(|slot| slot + offset(situation, slot));
    scheduled.into_iter().chain(status.extra_sweep_time).min().filter(|_| !situation.cluster.spec.cleaner.suspend)
}

/// Says what a due Job is waiting for, if it is.
fn start_next(situation: &Situation, plan: &mut Plan) -> Option<Finding> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    let request = stored.request(request::SWEEP).cloned();
    let requested = request.is_some() && request != plan.status.cleaner.last_request;
    let due = requested || next_sweep(situation, &plan.status.cleaner).is_some_and(|next| next <= now);
    let dry_run =
        stored.request(request::DRY_RUN).filter(|new| Some(*new) != plan.status.cleaner.last_dry_run_request.as_ref());
    let uid = &cluster.id.uid;
    let work = match &cluster.store {
        Some(store) if let Some(removal) = retire::removal(situation, store, plan) => removal,
        Some(store) if let Some(request) = dry_run => Work::on(store, uid, Task::DryRun { request: request.clone() }),
        Some(store) if due => Work::on(store, uid, Task::Sweep { slot: cluster.schedule.latest(now), request }),
        _ if cluster.spec.cleaner.suspend || cluster.spec.cleaner.dry_run => return None,
        _ => retire::next(situation, plan)?,
    };
    let Some(proof) = jobs::proof(situation) else {
        let waits = "a sweep is due, and waits until every coordinator pod has started, or all pods have stopped";
        let message: Vec<_> = [waits.into()].into_iter().chain(observed.stuck_pods(now)).collect();
        return Some(Reason::WaitingForCoordinator.with(message.join(". ")));
    };
    if observed.may_sweep {
        jobs::start(situation, work, proof, plan);
    } else {
        plan.queue_job(job::CLEANER, &cluster.id.uid);
    }
    None
}

fn verdict(status: &CleanerStatus) -> (Option<bool>, Finding) {
    let Some(SweepRecord { job, files, error, .. }) = &status.last_sweep else {
        return (None, Reason::NotSweptYet.with("no sweep has run yet"));
    };
    match (error, files) {
        (Some(error), _) => (Some(false), Reason::SweepFailed.with(format!("{error}. The sweep is retried"))),
        (None, None) => (None, Reason::Swept.with(format!("Job {job} succeeded, but its report is lost"))),
        (None, Some(files)) if files.dead.files > 0 => {
            (Some(false), Reason::DryRun.with(format!("spec.cleaner.dryRun is set: Job {job} {files}")))
        }
        (None, Some(files)) => {
            ((files.unknown.files == 0).then_some(true), Reason::Swept.with(format!("Job {job} {files}")))
        }
    }
}
