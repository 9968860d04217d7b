//! Running the cleaner's Jobs, one at a time.

use std::net::SocketAddr;

use jiff::{SignedDuration, Timestamp};

use super::{
    super::views::{Job, Pod},
    Action, Guard, POD_OVERDUE, Plan, RECHECK, Situation,
    storage::cannot_start,
};
use crate::{
    api::{Role, Store, status::Finding},
    engine,
    resources::job::{self, Order, Proof, Task},
    sweep::Summary,
};

/// As many finished sweeps are kept, for their logs, as a CronJob keeps.
const HISTORY: i64 = 3;
const START_LIMIT: SignedDuration = SignedDuration::from_mins(3);
/// Enough for a Job to start, wait for young files and list a large spool.
const UNATTENDED_LIMIT: SignedDuration = SignedDuration::from_mins(30);

pub(super) enum Collected<'a> {
    Idle,
    /// With the reason, if the Job has not started.
    Busy(Option<Finding>),
    Ended(Ended<'a>),
}

pub(super) struct Ended<'a> {
    pub job: &'a Job,
    pub order: &'a Order,
    pub time: Timestamp,
    pub summary: Summary,
}

/// What a new Job is to do.
pub(super) struct Work<'a> {
    pub task: Task,
    pub store: &'a Store,
    pub urls: Vec<String>,
    /// Whether the root may be in use under another name.
    pub keep_root: bool,
}

impl<'a> Work<'a> {
    /// In the roots that the cluster with this UID has in the store.
    pub fn on(store: &'a Store, uid: &str, task: Task) -> Self {
        Self { task, store, urls: store.roots(uid), keep_root: false }
    }
}

pub(super) fn collect<'a>(situation: &Situation<'a>, plan: &mut Plan) -> Collected<'a> {
    let Situation { stored, observed, now, .. } = *situation;
    let recorded = stored.status.cleaner.sweeps;
    let jobs = || observed.jobs.iter().filter_map(|job| Some((job, job.order.as_ref()?)));
    for (job, order) in jobs().filter(|(job, order)| order.number <= recorded && !job.live.is_terminating()) {
        // Even a pod that has ended keeps its claim from being deleted.
        let holds_claim =
            !matches!(order.task, Task::Sweep { .. } | Task::DryRun { .. }) || observed.is_a_claim_terminating();
        let held_by_sidecar =
            job.live.job_ending().is_none() && job.result.as_ref().is_some_and(|(time, _)| now > *time + START_LIMIT);
        if job.result.is_none() || order.number <= recorded - HISTORY || holds_claim || held_by_sidecar {
            plan.cleaner_actions.push(Action::Delete((&job.live).into()));
        }
    }
    let Some((job, order)) = jobs().filter(|(_, order)| order.number > recorded).max_by_key(|(_, order)| order.number)
    else {
        let lingers = observed.pods.iter().any(|pod| {
            pod.is_of_job()
                && !pod.ended
                && !pod.terminating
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
    Collected::Ended(Ended { job, order, time, summary })
}

/// Who can tell a Job that a query is dead, if anyone can now.
pub(super) fn proof(situation: &Situation) -> Option<Proof> {
    let Situation { cluster, observed, now, .. } = *situation;
    if cluster.spec.stopped || situation.is_deleting() {
        return Guard::is_engine_gone(observed.deployments(), &observed.pods, now)
            .then(|| Proof::Stopped(now + UNATTENDED_LIMIT));
    }
    observed.coordinator()?;
    let coordinators = observed.engine_pods().filter(|pod| pod.role == Some(Role::Coordinator));
    let port = engine::driver(cluster.spec.engine).coordinator_port();
    // One that is stuck would not answer, and may still run queries.
    let answers = |pod: &Pod| pod.process.is_some() && !pod.is_stuck(now);
    let addresses =
        coordinators.map(|pod| pod.address.filter(|_| answers(pod)).map(|address| SocketAddr::new(address, port)));
    addresses.collect::<Option<_>>().map(Proof::Coordinators)
}

pub(super) fn start(situation: &Situation, work: Work, proof: Proof, plan: &mut Plan) {
    let (Work { task, store, urls, keep_root }, neighbours) = (work, &situation.observed.neighbours);
    let unattended = matches!(proof, Proof::Stopped(_));
    let order =
        Order { number: plan.status.cleaner.sweeps + 1, generation: plan.status.observed_generation, task, unattended };
    let job = situation.jobs().sweep(&job::SweepJob { order, store, urls, proof, keep_root, neighbours });
    plan.cleaner_actions.extend(unattended.then_some(Action::Require(Guard::EngineGone)));
    plan.cleaner_actions.push(Action::Create(job));
}
