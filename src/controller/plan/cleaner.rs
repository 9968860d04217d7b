//! The cleaner's reconciler: take in the last Job's report, then start the next Job that is due.

use std::net::SocketAddr;

use jiff::{SignedDuration, Timestamp};

use super::{
    super::views::Job, Action, Guard, POD_OVERDUE, Plan, RECHECK, Situation, backoff, retire, spread,
    storage::cannot_start,
};
use crate::{
    api::{
        Role, Store, request,
        status::{CleanerStatus, ConditionType, Finding, Reason, Sweep},
    },
    engine,
    resources::job::{self, Order, Proof, Task},
    sweep::Summary,
};

/// As many finished sweeps are kept, for their logs, as a CronJob keeps.
const HISTORY: i64 = 3;
const START_LIMIT: SignedDuration = SignedDuration::from_mins(3);
/// Enough for a Job to start, wait for young files and list a large spool.
const UNATTENDED_LIMIT: SignedDuration = SignedDuration::from_mins(30);
/// Covers a store's clock that tells only whole seconds, and keeps `minAge: 0s` from spinning.
const SLACK: SignedDuration = SignedDuration::from_secs(5);

pub(super) fn plan(situation: &Situation, storage_ready: bool, plan: &mut Plan) {
    let Situation { cluster, now, .. } = *situation;
    note_restart(situation, &mut plan.status.cleaner);
    let waiting = match collect(situation, plan) {
        Collected::Busy(problem) => problem,
        // Its number must be in status before the next Job takes the one after.
        Collected::Recorded => None,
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
    plan.status.set(ConditionType::SpoolClean, holds, &finding, now);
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

pub(super) enum Collected {
    Idle,
    /// With the reason, if the Job has not started.
    Busy(Option<Finding>),
    Recorded,
}

pub(super) fn collect(situation: &Situation, plan: &mut Plan) -> Collected {
    let Situation { stored, observed, now, .. } = *situation;
    let recorded = stored.status.cleaner.sweeps;
    let jobs = || observed.jobs.iter().filter_map(|job| Some((job, job.order.as_ref()?)));
    for (job, order) in jobs().filter(|(job, order)| order.number <= recorded && !job.live.is_going()) {
        // Even a pod that has ended keeps its claim from being deleted.
        let holds_claim =
            !matches!(order.task, Task::Sweep { .. } | Task::DryRun { .. }) || observed.is_a_claim_going();
        let held_by_sidecar =
            job.live.job_ending().is_none() && job.result.as_ref().is_some_and(|(time, _)| now > *time + START_LIMIT);
        if job.result.is_none() || order.number <= recorded - HISTORY || holds_claim || held_by_sidecar {
            plan.cleaner_actions.push(Action::Delete((&job.live).into()));
        }
    }
    let Some((job, order)) = jobs().filter(|(_, order)| order.number > recorded).max_by_key(|(_, order)| order.number)
    else {
        let lingers = observed.pods.iter().any(|pod| {
            pod.role.is_none()
                && !pod.ended
                && !pod.going
                && !observed.jobs.iter().any(|job| job.live.uid() == pod.job_uid)
        });
        return if lingers || jobs().any(|(job, _)| job.result.is_none()) {
            Collected::Busy(None)
        } else {
            Collected::Idle
        };
    };
    let problem = job.problem.as_ref().map(|problem| cannot_start(job, problem));
    // An edit may have mended whatever keeps it from starting, so then a new Job tries.
    let edited = order.generation != plan.status.observed_generation && situation.age(job) >= POD_OVERDUE;
    let (time, summary) = match &job.result {
        Some(result) => result.clone(),
        None if !job.running && (situation.age(job) >= START_LIMIT || edited && problem.is_some()) => {
            let why = problem.unwrap_or_else(|| cannot_start(job, "`kubectl describe` of its pod says why"));
            (now, Summary::default().with_error(Some(why.message)))
        }
        // On a node that has gone silent, its pod never ends.
        None if situation.age(job) >= job::SWEEP_DEADLINE => {
            (now, Summary::default().with_error(Some(format!("Job {} ran out of time", job.live.name()))))
        }
        None => {
            plan.wake_at(if job.running { job.live.created() + job::SWEEP_DEADLINE } else { now + RECHECK });
            return Collected::Busy(problem);
        }
    };
    plan.status.cleaner.sweeps = order.number;
    plan.status.cleaner.total_freed += summary.files.unwrap_or_default().deleted;
    match &order.task {
        Task::Sweep { slot, request } => record_sweep(situation, job, (*slot, request), time, summary, plan),
        Task::DryRun { request } => {
            let Summary { files, error, .. } = summary;
            plan.status.cleaner.last_dry_run = Some(Sweep { job: job.live.name().into(), time, files, error });
            plan.status.cleaner.last_dry_run_request = Some(request.clone());
        }
        Task::Retire { root, last } => retire::record(situation, root, *last, &summary, plan),
        Task::Remove { uid } => retire::record_removal(uid, &summary, plan),
    }
    Collected::Recorded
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
        sweep_again(status, situation.now + backoff(status.failures, 15, 3600));
    } else {
        (status.last_successful_time, status.abandoned_roots) = (Some(time), abandoned_roots);
    }
    let cleaner = &situation.cluster.spec.cleaner;
    if files.is_some_and(|files| files.young.files > 0) && !cleaner.dry_run {
        sweep_again(status, situation.now + cleaner.min_age.0 + SLACK);
    }
    status.last_sweep = Some(Sweep { job: job.live.name().into(), time, files, error: error.clone() });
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
    let (task, store, urls) = match &cluster.store {
        Some(store) if let Some(removal) = retire::removal(situation, store, plan) => removal,
        Some(store) if let Some(request) = dry_run => {
            (Task::DryRun { request: request.clone() }, store, store.roots(&cluster.id.uid))
        }
        Some(store) if due => {
            (Task::Sweep { slot: cluster.schedule.latest(now), request }, store, store.roots(&cluster.id.uid))
        }
        _ => retire::next(situation, plan)?,
    };
    let Some(proof) = proof(situation) else {
        return Some(
            Reason::WaitingForCoordinator
                .with("a sweep is due, and waits until every coordinator pod has started, or all pods have stopped"),
        );
    };
    if observed.may_sweep {
        start(situation, task, store, urls, proof, plan);
    } else {
        plan.wake_at(now + RECHECK.mul_f64(0.2 + spread(&cluster.id.uid)));
    }
    None
}

/// Who can tell a Job that a query is dead, if anyone can now.
pub(super) fn proof(situation: &Situation) -> Option<Proof> {
    let Situation { stored, cluster, observed, now, .. } = *situation;
    if cluster.spec.stopped || stored.metadata.deletion_timestamp.is_some() {
        return Guard::is_engine_gone(observed.deployments(), &observed.pods)
            .then(|| Proof::Stopped(now + UNATTENDED_LIMIT));
    }
    observed.coordinator()?;
    let coordinators = observed.engine_pods().filter(|pod| pod.role == Some(Role::Coordinator));
    let port = engine::driver(cluster.spec.engine).coordinator_port();
    let addresses =
        coordinators.map(|pod| pod.process.as_ref().and(pod.address).map(|address| SocketAddr::new(address, port)));
    addresses.collect::<Option<_>>().map(Proof::Coordinators)
}

pub(super) fn start(
    situation: &Situation,
    task: Task,
    store: &Store,
    urls: Vec<String>,
    proof: Proof,
    plan: &mut Plan,
) {
    let unattended = matches!(proof, Proof::Stopped(_));
    let keep_root =
        matches!(task, Task::Retire { last: false, .. }) && retire::may_be_in_use(situation, store, &urls[0]);
    let order =
        Order { number: plan.status.cleaner.sweeps + 1, generation: plan.status.observed_generation, task, unattended };
    let job = situation.jobs().sweep(&job::Sweep {
        order,
        store,
        urls,
        proof,
        keep_root,
        neighbours: &situation.observed.neighbours,
    });
    plan.cleaner_actions.extend(unattended.then_some(Action::Require(Guard::EngineGone)));
    plan.cleaner_actions.push(Action::Create(job));
}

fn verdict(status: &CleanerStatus) -> (Option<bool>, Finding) {
    let Some(Sweep { job, files, error, .. }) = &status.last_sweep else {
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
