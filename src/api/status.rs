//! What the operator reports, and all that it remembers. Doc comments are the CRD's descriptions.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FreeForm, Store};

/// What the cluster is. It follows kstatus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// The generation of the spec that this describes; -1 until the operator has seen one.
    pub observed_generation: i64,
    /// Ready, Reconciling, Stalled, Available, AccessReady, StorageReady and SpoolClean.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// Trino or Druid.
    pub engine: Option<String>,
    /// What works less well than the spec suggests, though nothing has failed.
    pub warnings: Vec<String>,
    /// Where clients inside Kubernetes connect.
    pub endpoint: Option<String>,
    /// Ready and wanted workers of all pools, as in 2/3.
    pub workers: Option<String>,
    /// Queries that run or wait, as of the last minute. Absent if the coordinator does not say.
    pub queries: Option<i64>,
    /// The pods of the default pool of workers, for the scale subresource.
    pub replicas: i32,
    /// The labels of those pods.
    pub selector: Option<String>,
    /// The last check of the storage.
    pub storage: Option<StorageCheck>,
    /// Every spool root that may hold this cluster's files.
    pub roots: Vec<Root>,
    /// The revision that runs, the one that it replaced while pods of that are left, and the one that the spec asks for.
    pub revisions: Vec<Revision>,
    /// The image of the operator that last planned the revisions, to tell an upgrade by.
    pub operator_image: Option<String>,
    /// A change that waits for running queries, or for room.
    pub rollout: Option<HeldRollout>,
    /// The last value of the annotation querycluster.dev/roll-now that was served.
    pub last_roll_request: Option<String>,
    /// The last value of the annotation querycluster.dev/restart. Pods carry it, so taking the annotation off restarts nothing.
    pub last_restart_request: Option<String>,
    /// The autoscaler's choice.
    pub autoscaling: Option<Scale>,
    /// Since when no query has run, if spec.suspendWhenIdleFor is set.
    pub idle: Option<Idle>,
    /// The cleaner's record.
    pub cleaner: CleanerStatus,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    pub r#type: String,
    /// True, False or Unknown.
    pub status: String,
    /// Why, in one word.
    pub reason: String,
    /// Why, and what to do if something is wrong.
    pub message: String,
    /// When the status last changed.
    #[schemars(with = "Time")]
    pub last_transition_time: Timestamp,
    /// The generation of the spec that this is about.
    pub observed_generation: i64,
}

impl Condition {
    pub fn holds(&self) -> bool {
        self.status == "True"
    }

    pub fn is(&self, reason: Reason) -> bool {
        self.reason == reason.as_ref()
    }
}

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "date-time"))]
struct Time(#[expect(dead_code, reason = "only its schema is used")] String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr)]
pub enum ConditionType {
    Ready,
    Reconciling,
    Stalled,
    Available,
    AccessReady,
    StorageReady,
    SpoolClean,
}

/// Each has a row in docs/troubleshooting.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr)]
pub enum Reason {
    Running,
    NoWorkers,
    RulesBroken,
    Proving,
    NoRoom,
    Applied,
    WaitingForRollout,
    Stopped,
    Suspended,
    Paused,
    Starting,
    Stopping,
    Deleting,
    RolloutHeld,
    PodFailing,
    InvalidSpec,
    ConfigRefused,
    NameTaken,
    ApiError,
    ReferenceMissing,
    NoExchange,
    Provisioning,
    Provisioned,
    ProvisioningFailed,
    ClaimPending,
    ClaimMismatch,
    JobCannotStart,
    NotSweptYet,
    WaitingForCoordinator,
    Swept,
    DryRun,
    SweepFailed,
}

/// A reason with its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub reason: Reason,
    pub message: String,
}

impl Reason {
    pub fn with(self, message: impl ToString) -> Finding {
        let mut message = message.to_string();
        // An Event's note holds 1 kB.
        message.truncate(message.floor_char_boundary(1000));
        Finding { reason: self, message }
    }
}

impl Status {
    pub fn condition(&self, kind: ConditionType) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind.as_ref())
    }

    /// `holds` is `None` for Unknown. The transition time moves only when it changes.
    pub fn set(&mut self, kind: ConditionType, holds: Option<bool>, finding: &Finding, now: Timestamp) {
        let status = holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
        let unchanged = self.condition(kind).filter(|old| old.status == status);
        let new = Condition {
            r#type: kind.as_ref().into(),
            status: status.into(),
            reason: finding.reason.as_ref().into(),
            message: finding.message.clone(),
            last_transition_time: unchanged.map_or(now, |old| old.last_transition_time),
            observed_generation: self.observed_generation,
        };
        self.conditions.retain(|old| old.r#type != new.r#type);
        self.conditions.push(new);
        self.conditions.sort_by(|a, b| a.r#type.cmp(&b.r#type));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageCheck {
    /// A fingerprint of the settings and credentials that were checked.
    pub settings: String,
    /// Whether they worked.
    pub passed: bool,
    /// How many checks of them have failed.
    pub failures: i32,
    /// Why the last one failed.
    pub error: Option<String>,
    /// When the next one starts.
    #[schemars(with = "Option<Time>")]
    pub retry_time: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Root {
    /// Where it is. The last part is the cluster's UID.
    pub url: String,
    /// How to reach it: the spec's settings from when it was last in use.
    #[schemars(with = "FreeForm")]
    pub store: Store,
    /// Whether it has ever been seen to work.
    #[serde(default)]
    pub provisioned: bool,
    /// Whether it has been out of use since the last Job to empty it was started.
    #[serde(default)]
    pub retiring: bool,
    /// How many sweeps have failed to empty it since it went out of use.
    #[serde(default)]
    pub attempts: i32,
    /// When the next of those starts.
    #[schemars(with = "Option<Time>")]
    pub retry_time: Option<Timestamp>,
    /// Why the last of those failed.
    pub error: Option<String>,
}

impl Root {
    pub fn id(&self) -> String {
        self.store.root_id(&self.url)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    /// A fingerprint of the pod templates of all pools.
    pub name: String,
    /// Pending, Starting, Serving, Draining or Failed.
    pub phase: Phase,
    /// Whether it has been let in: its canaries started, or there was no room for them, or it has served.
    #[serde(default)]
    pub proved: bool,
    /// Whether there was no room for its canaries, so that it replaces the old pods in place.
    #[serde(default)]
    pub cramped: bool,
    /// Queued or UnderWay, if an upgrade of the operator brought it. Only a few of those roll at a time.
    pub upgrade: Option<Upgrade>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum Phase {
    Pending,
    Starting,
    Serving,
    Draining,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Upgrade {
    Queued,
    UnderWay,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeldRollout {
    /// When the wait began.
    #[schemars(with = "Time")]
    pub since: Timestamp,
    /// When the change goes ahead, even if queries still run.
    #[schemars(with = "Time")]
    pub until: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Idle {
    /// When the cluster was first seen with no query.
    #[schemars(with = "Time")]
    pub since: Timestamp,
    /// The coordinator's count of all queries then.
    pub submitted: i64,
    /// Whether only the gateway is to run.
    pub suspended: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Scale {
    /// The workers wanted in the default pool.
    pub replicas: i32,
    /// Since when fewer would have done.
    #[schemars(with = "Option<Time>")]
    pub surplus_since: Option<Timestamp>,
    /// The most workers that were needed since then.
    pub peak: i32,
    /// Since when tasks have waited for room, with every worker ready.
    #[schemars(with = "Option<Time>")]
    pub shortage_since: Option<Timestamp>,
    /// The coordinator's count of all queries while none ran. It shows those that come and go between two looks.
    pub submitted: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CleanerStatus {
    /// How many Jobs the cleaner has finished.
    pub sweeps: i64,
    /// The last sweep of the roots in use.
    pub last_sweep: Option<SweepRecord>,
    /// When the last sweep without errors ended.
    #[schemars(with = "Option<Time>")]
    pub last_successful_time: Option<Timestamp>,
    /// The last time on the schedule that a sweep has covered.
    #[schemars(with = "Option<Time>")]
    pub last_schedule_time: Option<Timestamp>,
    /// When the next sweep starts.
    #[schemars(with = "Option<Time>")]
    pub next_sweep_time: Option<Timestamp>,
    /// When a sweep is due outside the schedule: after a restart, a failure, or files too young to delete.
    #[schemars(with = "Option<Time>")]
    pub extra_sweep_time: Option<Timestamp>,
    /// How many sweeps in a row have failed.
    pub failures: i32,
    /// What all sweeps together have deleted.
    pub total_freed: Tally,
    /// The coordinator process that was last seen, to tell a restart by.
    pub coordinator: Option<String>,
    /// The last value of the annotation querycluster.dev/sweep that was served.
    pub last_request: Option<String>,
    /// The last value of the annotation querycluster.dev/dry-run that was served.
    pub last_dry_run_request: Option<String>,
    /// The sweep that served it.
    pub last_dry_run: Option<SweepRecord>,
    /// The last value of the annotation querycluster.dev/remove-root that was served.
    pub last_removal: Option<String>,
    /// Up to ten UIDs of roots beside ours whose cluster is not in this Kubernetes cluster.
    pub abandoned_roots: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SweepRecord {
    /// The Job, whose log names each query and its proof of death.
    pub job: String,
    /// When it ended.
    #[schemars(with = "Time")]
    pub time: Timestamp,
    /// What became of the files. Absent if the Job left no report.
    pub files: Option<Outcome>,
    /// Why it is incomplete.
    pub error: Option<String>,
}

/// What became of the files that a sweep listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Outcome {
    /// Deleted.
    pub deleted: Tally,
    /// Dead, but kept: the sweep was a dry run, or the store did not delete them.
    pub dead: Tally,
    /// Kept: their query is running.
    pub live: Tally,
    /// Kept: their query is dead, but they are younger than minAge.
    pub young: Tally,
    /// Kept: they are not spool.
    pub foreign: Tally,
    /// Kept: nothing proved their query dead.
    pub unknown: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tally {
    /// Files, old versions and unfinished uploads.
    #[schemars(with = "i64")]
    pub files: u64,
    /// Their size.
    #[schemars(with = "i64")]
    pub bytes: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.bytes += other.bytes;
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plural = if self.files == 1 { "" } else { "s" };
        write!(f, "{} file{plural} ({})", self.files, bytesize::ByteSize(self.bytes))
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { deleted, dead, live, young, foreign, unknown } = self;
        if dead.files > 0 { write!(f, "would have deleted {dead}") } else { write!(f, "deleted {deleted}") }?;
        write!(
            f,
            ", and kept {} live, {} young, {} foreign and {} unknown",
            live.files, young.files, foreign.files, unknown.files
        )
    }
}

impl Outcome {
    /// The spool files that are still there, for whatever reason.
    pub fn spool_left(&self) -> Tally {
        let mut left = self.dead;
        for kept in [self.live, self.young, self.unknown] {
            left += kept;
        }
        left
    }
}
