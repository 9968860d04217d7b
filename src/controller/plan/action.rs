//! The result of planning.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::super::{
    Stored,
    views::{Job, Live, Pod},
};
use crate::{
    api::status::{ConditionType, Finding, Reason, Status},
    resources::{Kind, Manifest},
};

#[derive(Debug)]
pub struct Plan {
    pub status: Status,
    /// Whether status must be stored before any action is taken.
    pub records_first: bool,
    chains: Vec<(Group, Vec<Action>)>,
    /// The last chain. The cleaner's parts add to it in turn.
    pub(super) cleaner_actions: Vec<Action>,
    /// When to plan again, if nothing changes before then.
    pub wake: Option<Timestamp>,
    /// The components of the Jobs that wait for room under the cap.
    pub queued_jobs: Vec<&'static str>,
    /// Whether to remove the finalizer.
    pub release: bool,
    /// Whether deletion has waited as long as it may.
    pub(super) overdue: bool,
    notices: Vec<Notice>,
    before: Status,
    generation: i64,
    now: Timestamp,
}

/// Whose writes a chain of actions are, and so which condition tells of its failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Pods,
    Access,
    Storage,
    Cleaner,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Checks a fact with uncached reads, and stops the actions that follow if it is false.
    Require(Guard),
    /// For objects that are made once and never applied over.
    Create(Manifest),
    /// With the UID of the live object, if one is known.
    Apply(Manifest, Option<String>),
    /// Asks whether the API server would let this be applied.
    DryRun(Manifest, Option<String>),
    /// Merges into the object's spec.
    Patch(Target, Value),
    Delete(Target),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub kind: Kind,
    pub name: String,
    pub uid: String,
}

/// Between them, these keep a sweep that asks nobody apart from every coordinator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    EngineGone,
    NoUnattendedSweep,
}

/// An Event.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

impl Guard {
    pub fn is_engine_gone<'a>(deployments: impl IntoIterator<Item = &'a Live>, pods: &[Pod], now: Timestamp) -> bool {
        let makes_pods = |deployment: &Live| {
            deployment.replicas() > 0 || deployment.count("replicas") > 0 || !deployment.is_rolled_out()
        };
        !deployments.into_iter().any(makes_pods) && pods.iter().all(|pod| pod.is_of_job() || !pod.may_have_queries(now))
    }

    /// A pod whose Job has gone counts as unattended, because nothing says what it was started for.
    pub fn is_free_of_unattended_sweeps(jobs: &[Job], pods: &[Pod]) -> bool {
        let unattended = |job: &Job| job.order.as_ref().is_some_and(|order| order.unattended);
        let harmless = |pod: &Pod| jobs.iter().any(|job| job.live.uid() == pod.job_uid && !unattended(job));
        jobs.iter().all(|job| !unattended(job) || job.result.is_some())
            && pods.iter().all(|pod| !pod.is_of_job() || pod.ended || harmless(pod))
    }
}

impl From<&Live> for Target {
    fn from(live: &Live) -> Self {
        Self { kind: live.kind, name: live.name().into(), uid: live.uid().into() }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Require(guard) => write!(f, "require {guard:?}"),
            Self::Create(manifest) => write!(f, "create {:?} {}", manifest.kind, manifest.name()),
            Self::Apply(manifest, _) => write!(f, "apply {:?} {}", manifest.kind, manifest.name()),
            Self::DryRun(manifest, _) => write!(f, "dry-run {:?} {}", manifest.kind, manifest.name()),
            Self::Patch(target, patch) => write!(f, "patch {:?} {} with {patch}", target.kind, target.name),
            Self::Delete(target) => write!(f, "delete {:?} {}", target.kind, target.name),
        }
    }
}

impl Plan {
    pub fn unchanged(stored: &Stored, now: Timestamp) -> Self {
        let generation = stored.metadata.generation.unwrap_or_default();
        Self {
            status: Status { observed_generation: generation, ..stored.status.clone() },
            generation,
            records_first: false,
            chains: Vec::new(),
            cleaner_actions: Vec::new(),
            wake: None,
            queued_jobs: Vec::new(),
            release: false,
            overdue: false,
            before: stored.status.clone(),
            notices: Vec::new(),
            now,
        }
    }

    /// Adds actions of which each rests on those before it, and none on another chain.
    pub(super) fn chain(&mut self, group: Group, actions: impl IntoIterator<Item = Action>) {
        self.chains.push((group, actions.into_iter().collect()));
    }

    pub fn chains(&self) -> Vec<(Group, &[Action])> {
        let chains = self.chains.iter().map(|(group, actions)| (*group, &**actions));
        chains.chain([(Group::Cleaner, &*self.cleaner_actions)]).collect()
    }

    pub(super) fn set(&mut self, kind: ConditionType, holds: Option<bool>, finding: &Finding) {
        // What this pass set earlier was never written, so it was no transition.
        self.status.conditions.retain(|condition| condition.r#type != kind.as_ref());
        self.status.conditions.extend(self.before.condition(kind).cloned());
        self.status.set(kind, holds, finding, self.now);
    }

    pub(super) fn wake_at(&mut self, time: Timestamp) {
        self.wake = Some(self.wake.map_or(time, |earlier| earlier.min(time)));
    }

    pub(super) fn queue_job(&mut self, component: &'static str, uid: &str) {
        self.queued_jobs.push(component);
        // No event tells of a Job that stops counting because it cannot start.
        self.wake_at(self.now + SignedDuration::from_mins(1).mul_f64(0.5 + super::spread(uid)));
    }

    /// Sets the three conditions of kstatus, of which exactly one is true.
    pub(super) fn conclude(&mut self, state: ConditionType, finding: &Finding) {
        for kind in [ConditionType::Ready, ConditionType::Reconciling, ConditionType::Stalled] {
            self.set(kind, Some(kind == state), finding);
        }
    }

    /// The cluster is not ready. It has stalled if only an edit of the spec can help.
    pub fn fail(&mut self, finding: Finding) {
        self.status.observed_generation = self.generation;
        let has_stalled = matches!(finding.reason, Reason::InvalidSpec | Reason::ConfigRefused);
        self.conclude(if has_stalled { ConditionType::Stalled } else { ConditionType::Reconciling }, &finding);
    }

    pub(super) fn notify(&mut self, warning: bool, reason: &str, message: String) {
        self.notices.push(Notice {
            warning,
            reason: reason.into(),
            message: message[..message.floor_char_boundary(1000)].into(),
        });
    }

    /// A chain has failed. The cleaner's failure alone leaves the cluster ready.
    pub fn refused(&mut self, group: Group, finding: Finding) {
        match group {
            Group::Pods => {}
            Group::Access => self.set(ConditionType::AccessReady, Some(false), &finding),
            Group::Storage => self.set(ConditionType::StorageReady, Some(false), &finding),
            Group::Cleaner => {
                self.set(ConditionType::SpoolClean, Some(false), &finding);
                // The next pass must find the cleaner's work still undone.
                if !self.overdue {
                    (self.status.roots, self.status.cleaner) = (self.before.roots.clone(), self.before.cleaner.clone());
                    self.notices.clear();
                    self.release = false;
                }
                if !self.status.condition(ConditionType::Ready).is_some_and(|ready| ready.is(Reason::Deleting)) {
                    return;
                }
            }
        }
        self.fail(finding);
    }

    /// Lets a deleted cluster go, and names the roots that were not swept.
    pub fn give_up(&mut self, why: &str) {
        for root in std::mem::take(&mut self.status.roots) {
            self.notify(true, "SpoolLeftBehind", left_behind(&root.url, why));
        }
        self.release = true;
    }

    /// What has happened, and any news in the Ready condition or the warnings.
    pub fn notices(&self) -> Vec<Notice> {
        let reason = |status: &Status| status.condition(ConditionType::Ready).map(|ready| ready.reason.clone());
        let ready =
            self.status.condition(ConditionType::Ready).filter(|_| reason(&self.before) != reason(&self.status));
        let news = ready.and_then(|ready| {
            let is_one_of = |reasons: &[Reason]| reasons.iter().any(|reason| ready.is(*reason));
            let routine = is_one_of(&[
                Reason::Starting,
                Reason::WaitingForRollout,
                Reason::Provisioning,
                Reason::Stopping,
                Reason::Deleting,
            ]);
            let warning = !is_one_of(&[
                Reason::Running,
                Reason::Stopped,
                Reason::Suspended,
                Reason::Paused,
                Reason::Proving,
                Reason::RolloutHeld,
            ]);
            (!routine).then(|| Notice { warning, reason: ready.reason.clone(), message: ready.message.clone() })
        });
        let warnings = self.status.warnings.iter().filter(|warning| !self.before.warnings.contains(warning));
        let warnings =
            warnings.map(|warning| Notice { warning: true, reason: "Limited".into(), message: warning.clone() });
        self.notices.iter().cloned().chain(news).chain(warnings).collect()
    }
}

pub(super) fn left_behind(url: &str, why: &str) -> String {
    let uid = url.rsplit('/').next().unwrap_or_default();
    format!(
        "files may remain in {url}; `querycluster sweep --spool {url} --abandoned {uid} --delete` removes them. The cause: {why}"
    )
}
