//! What the plan needs to know of live objects.

use std::{collections::BTreeMap, net::IpAddr};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::api::DynamicObject;
use serde_json::Value;

use super::MANAGER;
use crate::{
    api::{Engine, Role},
    engine,
    resources::{
        Kind,
        job::{self, Order},
        labels,
    },
    sweep::Summary,
};

/// An object as it was last seen.
#[derive(Clone, Debug)]
pub struct Live {
    pub kind: Kind,
    pub body: Value,
}

/// A Secret, ConfigMap or claim that a spec names. `object` has no data.
#[derive(Clone, Debug)]
pub struct Found {
    pub object: Live,
    pub digests: BTreeMap<String, String>,
    pub default_file_system: Option<String>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// How long a pod may outlast its grace period before it counts as stuck.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(1);

/// The manager of this entry of `managedFields`, if it is another and has written to the spec.
fn other_writer(entry: &ManagedFieldsEntry) -> Option<&str> {
    let manager = entry.manager.as_deref().unwrap_or_default();
    // `kubectl rollout restart` stands: to undo it would restart the pods again.
    let is_other = ![MANAGER, "kubectl-rollout"].contains(&manager) && entry.subresource.as_deref() != Some("status");
    (is_other && entry.fields_v1.as_ref()?.0.get("f:spec").is_some()).then_some(manager)
}

/// Whether an entry of `managedFields` is an edit to undo. Controllers may fill in the spec of a Service.
pub fn is_hand_edit(kind: Kind, entry: &ManagedFieldsEntry) -> bool {
    other_writer(entry).is_some_and(|manager| kind == Kind::Deployment || manager.starts_with("kubectl"))
}

impl Live {
    /// Keeps only what the plan reads, which for the bulky parts is one fact each.
    pub fn distil(kind: Kind, DynamicObject { mut metadata, data: mut body, .. }: DynamicObject) -> Self {
        let take = |from: &mut Value, field| from.as_object_mut().and_then(|it| it.remove(field)).unwrap_or_default();
        let managed = metadata.managed_fields.take().unwrap_or_default();
        body["metadata"] = serde_json::json!(metadata);
        match kind {
            Kind::Job | Kind::Pod => body["node"] = take(&mut body, "spec")["nodeName"].clone(),
            Kind::ConfigMap => {
                let files = serde_json::from_value(take(&mut body, "data")).unwrap_or_default();
                let asks = |engine| engine::driver(engine).asks_for_login(&files);
                body["hasLogin"] = [Engine::Trino, Engine::Druid].into_iter().any(asks).into();
            }
            _ => {
                body["hasOtherWriters"] = managed.iter().any(|entry| other_writer(entry).is_some()).into();
                body["isHandEdited"] = managed.iter().any(|entry| is_hand_edit(kind, entry)).into();
            }
        }
        Self { kind, body }
    }

    /// Whether the config in a ConfigMap asks every client to log in.
    pub fn has_login(&self) -> bool {
        self.body["hasLogin"] == true
    }

    pub fn has_other_writers(&self) -> bool {
        self.body["hasOtherWriters"] == true
    }

    pub fn is_hand_edited(&self) -> bool {
        self.body["isHandEdited"] == true
    }

    pub fn is_canary(&self) -> bool {
        self.label(labels::COMPONENT) == labels::CANARY
    }

    pub fn is_of_gateway(&self) -> bool {
        self.label(labels::COMPONENT) == labels::GATEWAY
    }

    /// What a Deployment's pods are made from.
    pub fn template(&self) -> Pod {
        let metadata = &self.body["spec"]["template"]["metadata"];
        Pod::of(&Self { kind: Kind::Pod, body: serde_json::json!({"metadata": metadata}) }, "")
    }

    /// Since when, and why, a Deployment cannot make its pods.
    pub fn replica_failure(&self) -> Option<(Timestamp, &str)> {
        let failure = self.condition("ReplicaFailure", "True")?;
        Some((time(&failure["lastTransitionTime"]).unwrap_or_default(), text(&failure["message"])))
    }

    /// Whether a claim is bound.
    pub fn is_bound(&self) -> bool {
        self.body["status"]["phase"] == "Bound"
    }

    /// Whether the operator made it for a cluster of this name: this one, or an earlier one that retained it.
    pub fn was_made_for(&self, cluster_name: &str) -> bool {
        self.label(labels::MANAGED_BY.0) == labels::MANAGED_BY.1 && self.label(labels::INSTANCE) == cluster_name
    }

    pub fn name(&self) -> &str {
        text(&self.body["metadata"]["name"])
    }

    pub fn uid(&self) -> &str {
        text(&self.body["metadata"]["uid"])
    }

    pub fn label(&self, key: &str) -> &str {
        text(&self.body["metadata"]["labels"][key])
    }

    pub fn annotation(&self, key: &str) -> &str {
        text(&self.body["metadata"]["annotations"][key])
    }

    pub fn created(&self) -> Timestamp {
        time(&self.body["metadata"]["creationTimestamp"]).unwrap_or_default()
    }

    pub fn is_terminating(&self) -> bool {
        !self.body["metadata"]["deletionTimestamp"].is_null()
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        let mut owners = items(&self.body["metadata"]["ownerReferences"]);
        match self.kind {
            // It must outlast foreground deletion, so it has only a label.
            Kind::ServiceAccount => self.label(labels::CLUSTER_UID) == uid,
            _ => owners.any(|owner| owner["uid"] == uid && owner["controller"] == true),
        }
    }

    pub fn condition(&self, kind: &str, status: &str) -> Option<&Value> {
        items(&self.body["status"]["conditions"])
            .find(|condition| condition["type"] == kind && condition["status"] == status)
    }

    pub fn job_ending(&self) -> Option<&Value> {
        self.condition("Complete", "True").or(self.condition("Failed", "True"))
    }

    pub fn replicas(&self) -> i32 {
        self.body["spec"]["replicas"].as_i64().unwrap_or(0) as i32
    }

    /// One of a Deployment's counts of pods.
    pub fn count(&self, field: &str) -> i32 {
        self.body["status"][field].as_i64().unwrap_or(0) as i32
    }

    /// Whether a Deployment's controller has seen its spec, and no pod of an older revision counts.
    pub fn is_rolled_out(&self) -> bool {
        self.body["status"]["observedGeneration"].as_i64() >= self.body["metadata"]["generation"].as_i64()
            && self.count("updatedReplicas") == self.count("replicas")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pod {
    pub name: String,
    /// `None` for a Job's pod, and for a canary.
    pub role: Option<Role>,
    /// Empty for a Job's pod.
    pub pool: String,
    pub revision: String,
    /// Empty unless it was made for a gateway.
    pub generation: String,
    pub created: Timestamp,
    pub node: String,
    pub job_uid: String,
    pub config: String,
    pub roots: Vec<String>,
    pub address: Option<IpAddr>,
    pub terminating: bool,
    /// When it counts as stuck, if it is still terminating then.
    pub stuck_from: Option<Timestamp>,
    /// Since when no node has had room for it.
    pub no_room_since: Option<Timestamp>,
    /// Whether it has ended for good. For a Job's pod, a sidecar that a mesh added may still run.
    pub ended: bool,
    pub running: bool,
    pub unready_since: Option<Timestamp>,
    /// Names the engine's process, once that has finished starting.
    pub process: Option<String>,
    /// Why it does not run.
    pub problem: Option<String>,
    /// The engine's last exit with an error, if it has not started since.
    pub crash: Option<Crash>,
    /// Whether the engine said that its config is at fault.
    pub refused_config: bool,
    /// When a Job's container ended, and its termination message.
    pub exit: Option<(Timestamp, String)>,
}

#[derive(Clone, Debug)]
pub struct Crash {
    pub container_id: String,
    /// Whether another container has taken its place, so that its log is the previous one.
    pub replaced: bool,
}

impl Pod {
    pub fn is_of_job(&self) -> bool {
        self.pool.is_empty()
    }

    /// Its node has most likely gone silent, so nobody knows whether it still runs.
    pub fn is_stuck(&self, now: Timestamp) -> bool {
        self.stuck_from.is_some_and(|from| now >= from)
    }

    /// A worker on a lost node has none, whether or not it still runs: a query lives in its coordinator.
    pub fn may_have_queries(&self, now: Timestamp) -> bool {
        !self.ended && (!self.is_stuck(now) || self.role.is_some_and(Role::holds_queries))
    }

    pub fn of(live: &Live, engine: &str) -> Self {
        let status = &live.body["status"];
        let containers = || items(&status["initContainerStatuses"]).chain(items(&status["containerStatuses"]));
        let started =
            containers().find(|it| it["name"] == engine && it["started"] == true && !it["state"]["running"].is_null());
        let unschedulable =
            live.condition("PodScheduled", "False").map(|it| format!("cannot be scheduled: {}", text(&it["message"])));
        // A Job has ended when all its own containers have. The first that failed speaks for them.
        let own = containers().filter(|it| text(&it["name"]).starts_with(job::CONTAINER));
        let exits: Option<Vec<_>> =
            own.map(|it| Some(&it["state"]["terminated"]).filter(|it| it.is_object())).collect();
        let exit = exits.unwrap_or_default().into_iter().min_by_key(|exit| exit["exitCode"] == 0);
        let crash = containers().find(|it| it["name"] == engine && it["started"] != true).and_then(|container| {
            let exit = failed_exit(container).filter(|exit| exit["reason"] == "Error")?;
            Some(Crash {
                container_id: text(&exit["containerID"]).into(),
                replaced: container["state"]["running"].is_object(),
            })
        });
        let role = live.label(labels::COMPONENT).parse().ok();
        let pool = if role.is_some() || live.is_canary() { live.label(labels::POOL) } else { "" };
        // A selector that matches no node is a mistake, which more room would not mend.
        let lacks_room = |why: &String| {
            ["Insufficient", "Too many pods", "anti-affinity", "free ports"].iter().any(|words| why.contains(words))
        };
        // Only the controller of nodes calls a pod unready while its kubelet's last word is that it is ready.
        let given_up = live.condition("Ready", "False").filter(|it| it["reason"] != "ReadinessGatesNotReady");
        let given_up = given_up.filter(|_| live.condition("ContainersReady", "True").is_some());
        let given_up = given_up.and_then(|it| time(&it["lastTransitionTime"]));
        Self {
            name: live.name().into(),
            role,
            pool: pool.into(),
            revision: live.label(labels::REVISION).into(),
            node: text(&live.body["node"]).into(),
            generation: live.label(labels::GENERATION).into(),
            created: live.created(),
            stuck_from: time(&live.body["metadata"]["deletionTimestamp"])
                .map(|deadline| given_up.map_or(deadline + STUCK_AFTER, |time| deadline.min(time + STUCK_AFTER))),
            no_room_since: unschedulable.as_ref().is_some_and(lacks_room).then(|| live.created()),
            job_uid: live.label("batch.kubernetes.io/controller-uid").into(),
            config: live.annotation(labels::CONFIG).into(),
            roots: live.annotation(labels::ROOTS).split_terminator(',').map(String::from).collect(),
            address: text(&status["podIP"]).parse().ok(),
            terminating: live.is_terminating(),
            ended: matches!(text(&status["phase"]), "Succeeded" | "Failed") || (pool.is_empty() && exit.is_some()),
            running: status["phase"] == "Running",
            unready_since: match live.condition("Ready", "True") {
                Some(_) => None,
                None => live
                    .condition("Ready", "False")
                    .and_then(|it| time(&it["lastTransitionTime"]))
                    .or(Some(live.created())),
            },
            process: started.map(|container| format!("{}/{}", live.name(), container["restartCount"])),
            problem: unschedulable.or_else(|| containers().find_map(container_problem)),
            crash,
            refused_config: false,
            exit: exit.map(|exit| (time(&exit["finishedAt"]).unwrap_or_default(), text(&exit["message"]).into())),
        }
    }
}

fn failed_exit(container: &Value) -> Option<&Value> {
    let exits = [&container["state"]["terminated"], &container["lastState"]["terminated"]];
    exits.into_iter().find(|exit| exit["exitCode"].as_i64() > Some(0))
}

fn container_problem(container: &Value) -> Option<String> {
    let (name, waiting) = (text(&container["name"]), &container["state"]["waiting"]);
    match (text(&waiting["reason"]), failed_exit(container)) {
        ("ContainerCreating" | "PodInitializing", _) => None,
        ("" | "CrashLoopBackOff", _) if container["started"] == true => None,
        ("" | "CrashLoopBackOff", Some(exit)) if exit["reason"] == "OOMKilled" => {
            Some(format!("ran out of memory in container {name}; raise its resources"))
        }
        ("" | "CrashLoopBackOff", exit) => {
            exit.map(|exit| format!("ended with code {} in container {name}; its log says why", exit["exitCode"]))
        }
        (reason, _) => Some(format!("cannot start: {reason}: {}", text(&waiting["message"]))),
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    pub live: Live,
    /// `None` for a provisioning Job.
    pub order: Option<Order>,
    /// When it ended, and its report.
    pub result: Option<(Timestamp, Summary)>,
    pub has_pod: bool,
    pub running: bool,
    /// Why it has not started.
    pub problem: Option<String>,
}

impl Job {
    pub fn of(live: Live, pods: &[Pod]) -> Self {
        let pod = pods.iter().find(|pod| pod.job_uid == live.uid());
        let problem = pod.and_then(|pod| Some(format!("its pod {} {}", pod.name, pod.problem.as_ref()?)));
        let silence = |why: &str| {
            Summary::default().with_error(Some(format!(
                "Job {} left no report: {}",
                live.name(),
                problem.as_deref().unwrap_or(why)
            )))
        };
        let result = match (pod.and_then(|pod| pod.exit.as_ref()), live.job_ending()) {
            (Some((time, message)), _) => {
                Some((*time, serde_json::from_str(message).unwrap_or_else(|_| silence("see its log"))))
            }
            // Its pod has been collected. That it succeeded is known, and what it counted is not.
            (None, Some(ending)) if pod.is_none() && ending["type"] == "Complete" => {
                Some((time(&ending["lastTransitionTime"]).unwrap_or_default(), Summary::default()))
            }
            // The Job's ending may reach us before its pod's does.
            (None, Some(ending)) if pod.is_none_or(|pod| pod.ended) => {
                Some((time(&ending["lastTransitionTime"]).unwrap_or_default(), silence(text(&ending["reason"]))))
            }
            _ => None,
        };
        Self {
            order: serde_json::from_str(live.annotation(labels::ORDER)).ok(),
            result,
            has_pod: pod.is_some(),
            running: pod.is_some_and(|pod| pod.running || pod.ended),
            problem: problem.filter(|_| pod.is_some_and(|pod| !pod.ended)),
            live,
        }
    }
}
