//! The plan against a small model of Kubernetes, in which time and pods are ours to move.

mod access;
mod cleaner;
mod deletion;
mod druid;
mod every_field;
mod gateway;
mod harsh;
mod rollout;

use std::{collections::BTreeMap, sync::Arc};

use json_patch::merge;
use serde_json::{Value, json};

use super::{
    super::views::{Found, Live, Pod},
    *,
};
use crate::{
    api::{Role, Spec, status::Status},
    engine::Load,
    resources::{job, labels},
    sweep::Summary,
};

const UID: &str = "11111111-2222-3333-4444-555555555555";

const IDLE: Load = Load { has_broken_rules: false, unfinished: 0, submitted: 0, held_back: 0, tasks: None };

struct World {
    stored: Stored,
    objects: Vec<Live>,
    pods: Vec<Pod>,
    /// The digest of every key of each Secret.
    secrets: BTreeMap<String, String>,
    load: Option<Load>,
    now: Timestamp,
    notices: Vec<Notice>,
    released: bool,
    image: &'static str,
    may_upgrade: bool,
    has_demand: bool,
    /// Whether the gateway lets every coordinator go.
    is_released: bool,
}

impl World {
    fn new(spec: Value) -> Self {
        let mut base =
            json!({"version": 484, "exchange": {"s3": {"bucket": "one", "region": "r", "credentialsSecret": "keys"}}});
        // The tests of the gateway turn it on.
        if spec["engine"].is_null() {
            base["gateway"] = json!({"enabled": false});
        }
        merge(&mut base, &spec);
        let now = "2027-01-02T10:10:00Z";
        let metadata = json!({"name": "a", "namespace": "n", "uid": UID, "generation": 1, "creationTimestamp": now});
        Self {
            stored: serde_json::from_value(json!({"metadata": metadata, "spec": base})).unwrap(),
            objects: Vec::new(),
            pods: Vec::new(),
            secrets: [("keys".into(), "1".into())].into(),
            load: Some(Load::default()),
            now: now.parse().unwrap(),
            notices: Vec::new(),
            released: false,
            image: "operator",
            may_upgrade: false,
            has_demand: false,
            is_released: false,
        }
    }

    /// A cluster that is ready.
    fn running(spec: Value) -> Self {
        let mut world = Self::new(spec);
        world.settle();
        world.finish_job(Summary::default());
        world.roll_out();
        assert_eq!(world.reason(ConditionType::Ready), "Running");
        world
    }

    fn observe(&self, cluster: &Cluster, blueprint: Option<&Blueprint>) -> Observed {
        let of_kind = |jobs: bool| self.objects.iter().filter(move |live| (live.kind == Kind::Job) == jobs).cloned();
        let coordinators = self.pods.iter().filter(|pod| pod.role == Some(Role::Coordinator) && pod.process.is_some());
        let mut observed = Observed {
            children: of_kind(false).filter(|live| live.kind != Kind::PersistentVolumeClaim).collect(),
            jobs: of_kind(true).map(|live| Job::of(live, &self.pods)).collect(),
            pods: self.pods.clone(),
            loads: coordinators.filter_map(|pod| Some((pod.name.clone(), self.load?))).collect(),
            has_demand: self.has_demand,
            released: self.pods.iter().filter(|_| self.is_released).map(|pod| pod.name.clone()).collect(),
            may_provision: true,
            may_sweep: true,
            may_upgrade: self.may_upgrade,
            ..Observed::default()
        };
        let stores = self.stored.status.roots.iter().map(|root| &root.store).chain(&cluster.store);
        for reference in stores
            .flat_map(|store| job::references(cluster, store))
            .chain(blueprint.into_iter().flat_map(Blueprint::lookups))
        {
            let is_claim = |live: &&Live| live.kind == Kind::PersistentVolumeClaim && live.name() == reference.name;
            if let Some(object) = self.objects.iter().find(is_claim).cloned() {
                let found = Found { object, digests: BTreeMap::new(), default_file_system: None };
                observed.add_found(reference, Arc::new(found));
            } else if let Some(digest) = self.secrets.get(&reference.name) {
                let object = Live {
                    kind: Kind::Secret,
                    body: json!({"metadata": {"ownerReferences": [{"uid": UID, "controller": true}]}}),
                };
                let keys = [
                    "AWS_ACCESS_KEY_ID",
                    "AWS_SECRET_ACCESS_KEY",
                    "shared-secret",
                    "token-hkdf",
                    "metadata-password",
                    "username",
                    "password",
                ];
                let digests = keys.map(|key| (key.into(), digest.clone())).into();
                observed.add_found(reference, Arc::new(Found { object, digests, default_file_system: None }));
            }
        }
        observed.inputs.restart = self.stored.request(crate::api::request::RESTART).cloned();
        observed
    }

    fn plan(&self) -> Plan {
        let (stored, image, now) = (&self.stored, self.image, self.now);
        if stored.metadata.deletion_timestamp.is_some() {
            let cluster = &Cluster::salvage(stored.identity(), &stored.spec);
            super::deletion(&Situation { stored, cluster, observed: &self.observe(cluster, None), image, now })
        } else if stored.spec["reconcilePaused"] == true {
            paused(stored, now)
        } else {
            let blueprint = Blueprint::new(
                Cluster::check(stored.identity(), Spec::parse(&stored.spec).unwrap(), None)
                    .unwrap()
                    .as_of(&stored.status),
            )
            .unwrap();
            let observed = &self.observe(&blueprint.cluster, Some(&blueprint));
            plan(&Situation { stored, cluster: &blueprint.cluster, observed, image, now }, &blueprint)
        }
    }

    fn pass(&mut self) -> Vec<String> {
        let plan = self.plan();
        self.notices.extend(plan.notices());
        (self.stored.status, self.released) = (plan.status.clone(), plan.release);
        let actions = plan.chains().into_iter().flat_map(|(_, actions)| actions);
        actions.inspect(|action| self.execute(action)).map(ToString::to_string).collect()
    }

    fn execute(&mut self, action: &Action) {
        let position = |kind, name: &str| self.objects.iter().position(|live| live.kind == kind && live.name() == name);
        match action {
            Action::Require(_) | Action::DryRun(..) => {}
            Action::Create(manifest) if manifest.kind == Kind::Secret => {
                drop(self.secrets.insert(manifest.name().into(), "1".into()))
            }
            Action::Create(manifest) | Action::Apply(manifest, _) => {
                let old = position(manifest.kind, manifest.name())
                    .map(|index| self.objects.remove(index).body)
                    .unwrap_or_default();
                let mut body = manifest.body.clone();
                let generation = old["metadata"]["generation"].as_i64().unwrap_or(0) + 1;
                merge(
                    &mut body,
                    &json!({"metadata": {"uid": manifest.name(), "creationTimestamp": self.now, "generation": generation}, "status": old["status"]}),
                );
                let is_job = manifest.kind == Kind::Job;
                self.objects.push(if is_job {
                    Live { kind: Kind::Job, body }
                } else {
                    Live::distil(manifest.kind, serde_json::from_value(body).unwrap())
                });
            }
            Action::Patch(target, patch) => {
                let index = position(target.kind, &target.name).unwrap();
                let body = &mut self.objects[index].body;
                let generation = body["metadata"]["generation"].as_i64().map(|generation| generation + 1);
                merge(
                    body,
                    &json!({"spec": patch, "metadata": {"generation": generation, "annotations": {labels::APPLIED: null}}}),
                );
            }
            Action::Delete(target) => {
                self.objects.retain(|live| live.kind != target.kind || live.name() != target.name);
                self.pods.retain(|pod| pod.job_uid != target.uid);
            }
        }
    }

    /// Plans until nothing changes, and returns all that was done.
    fn settle(&mut self) -> Vec<String> {
        let mut done = Vec::new();
        for _ in 0..10 {
            let (before, actions) = (self.stored.status.clone(), self.pass());
            let converged = actions.is_empty() && before == self.stored.status;
            done.extend(actions);
            if converged || self.released {
                return done;
            }
        }
        panic!("the plan does not converge: {done:?}");
    }

    fn edit(&mut self, spec: Value) -> Vec<String> {
        merge(&mut self.stored.spec, &spec);
        self.stored.metadata.generation = self.stored.metadata.generation.map(|generation| generation + 1);
        self.settle()
    }

    fn annotate(&mut self, name: &str, value: &str) -> Vec<String> {
        self.stored.metadata.annotations.get_or_insert_default().insert(name.into(), value.into());
        self.settle()
    }

    fn wait(&mut self, length: &str) -> Vec<String> {
        self.now += length.parse::<SignedDuration>().unwrap();
        self.settle()
    }

    /// Gives every Deployment the pods that it asks for.
    fn roll_out(&mut self) -> Vec<String> {
        self.start_pods(false);
        self.settle()
    }

    /// Starts the canaries, and takes them away once they are no longer wanted.
    fn prove(&mut self) -> Vec<String> {
        self.start_pods(true);
        let actions = self.settle();
        self.start_pods(true);
        self.settle();
        actions
    }

    fn start_pods(&mut self, only_canaries: bool) {
        self.pods.retain(|pod| pod.is_of_job() || only_canaries && pod.role.is_some());
        let is_started = |live: &&mut Live| live.kind == Kind::Deployment && (live.is_canary() || !only_canaries);
        for live in self.objects.iter_mut().filter(is_started) {
            let (count, generation) = (live.replicas(), live.body["metadata"]["generation"].clone());
            live.body["status"] = json!({"observedGeneration": generation, "replicas": count, "updatedReplicas": count, "readyReplicas": count, "availableReplicas": count});
            let mut pod = live.template();
            (pod.address, pod.process, pod.unready_since) =
                (Some([10, 0, 0, 1].into()), Some(live.annotation(labels::REVISION).into()), None);
            pod.name = pod.revision.clone();
            self.pods.extend(vec![pod; if live.is_of_gateway() { 0 } else { count as usize }]);
        }
    }

    fn unfinished_job(&self) -> Option<&Live> {
        let mut unfinished = self.objects.iter().filter(|live| live.kind == Kind::Job && live.job_ending().is_none());
        let job = unfinished.next();
        assert!(unfinished.next().is_none(), "two Jobs run at once");
        job
    }

    /// The arguments of the Job that is running, or nothing.
    fn job(&self) -> String {
        self.unfinished_job()
            .map(|job| job.body["spec"]["template"]["spec"]["containers"][0]["args"].to_string())
            .unwrap_or_default()
    }

    fn finish_job(&mut self, summary: Summary) -> Vec<String> {
        let job_uid = self.unfinished_job().expect("no Job runs").uid().to_owned();
        let job = self.objects.iter_mut().find(|live| live.uid() == job_uid).unwrap();
        job.body["status"] =
            json!({"conditions": [{"type": "Complete", "status": "True", "lastTransitionTime": self.now}]});
        self.pods.push(Pod {
            job_uid,
            ended: true,
            exit: Some((self.now, json!(summary).to_string())),
            ..Pod::default()
        });
        self.settle()
    }

    fn coordinator(&mut self) -> &mut Pod {
        self.pods.iter_mut().find(|pod| pod.role == Some(Role::Coordinator)).unwrap()
    }

    fn child(&self, kind: Kind, name: &str) -> &Value {
        &self.objects.iter().find(|live| live.kind == kind && live.name() == name).unwrap().body
    }

    fn status(&self) -> &Status {
        &self.stored.status
    }

    fn reason(&self, kind: ConditionType) -> &str {
        &self.status().condition(kind).unwrap().reason
    }

    fn noticed(&self, reason: &str) -> Option<&str> {
        self.notices.iter().find(|notice| notice.reason == reason).map(|notice| &*notice.message)
    }
}

fn failure(error: &str) -> Summary {
    Summary::default().with_error(Some(error))
}

const NOTHING: [&str; 0] = [];

#[test]
fn the_first_pods_of_a_cluster_with_claims_are_not_replaced() {
    let volume = json!({"s3": null, "volume": {"size": "1Gi"}});
    let druid = json!({"engine": "Druid", "version": "36.0.0", "druid": {"deepStorage": {"volume": {"size": "1Gi"}}}});
    for spec in [json!({"exchange": volume}), json!({"trino": {"catalogManagement": "Dynamic"}}), druid] {
        let mut world = World::new(spec);
        let actions = world.settle();
        let applied = actions.iter().filter(|action| action.starts_with("apply Deployment")).count();
        let deployments = world.objects.iter().filter(|live| live.kind == Kind::Deployment).count();
        assert!(applied > 1 && applied == deployments, "{actions:?}");
        assert_eq!(world.notices, []);
    }
}

#[test]
fn a_root_is_in_status_before_any_pod_can_use_it() {
    let mut world = World::new(json!({}));
    assert_eq!(world.pass(), ["create Secret a-internal"]);
    assert!(world.plan().records_first && world.pass().contains(&"apply Deployment a-worker".into()));
    assert_eq!(world.status().roots[0].url, format!("s3://one/{UID}"));
    let first = world.status().clone();
    assert!(world.settle().is_empty() && *world.status() == first);

    let mut world = World::running(json!({}));
    world.stored.spec["exchange"]["s3"]["bucket"] = json!("two");
    assert_eq!(world.pass(), NOTHING);
    assert_eq!(world.status().roots.len(), 2);
}

#[test]
fn pods_start_beside_provisioning_and_ready_waits_for_it() {
    let mut world = World::new(json!({}));
    world.settle();
    world.roll_out();
    assert_eq!(world.reason(ConditionType::Ready), "Provisioning");
    world.finish_job(Summary::default());
    assert_eq!(world.reason(ConditionType::Ready), "Running");
    assert_eq!(world.wait("1m"), NOTHING);
}

#[test]
fn a_failed_check_is_retried_later_and_at_once_for_new_credentials() {
    let mut world = World::new(json!({}));
    world.settle();
    world.finish_job(failure("denied"));
    assert_eq!((world.reason(ConditionType::StorageReady), &*world.job()), ("ProvisioningFailed", ""));
    assert_eq!(world.status().condition(ConditionType::Stalled).unwrap().status, "False");
    world.wait("5s");
    world.finish_job(failure("denied"));
    world.wait("5s");
    assert_eq!(world.job(), "");
    world.secrets.insert("keys".into(), "2".into());
    world.settle();
    assert!(world.job().contains("provision"));
}

#[test]
fn a_budget_is_lifted_when_evicted_workers_do_not_come_back() {
    let mut world = World::running(json!({}));
    let budget = |world: &World| world.child(Kind::PodDisruptionBudget, "a-worker")["spec"]["maxUnavailable"].clone();
    world.pods.iter_mut().find(|pod| pod.role == Some(Role::Worker)).unwrap().unready_since = Some(world.now);
    world.wait("4m");
    assert_eq!(budget(&world), "25%");
    world.wait("1m");
    assert_eq!(budget(&world), "100%");
    world.roll_out();
    assert_eq!(budget(&world), "25%");
}

#[test]
fn a_connector_that_cannot_write_under_retries_is_named_once() {
    let mut world =
        World::running(json!({"trino": {"catalogs": [{"name": "stream", "properties": {"connector.name": "kafka"}}]}}));
    assert!(world.status().warnings[0].starts_with("catalog stream: the kafka connector cannot write"));
    assert_eq!(world.notices.iter().filter(|notice| notice.reason == "Limited").count(), 1);
    world.edit(json!({"retry": {"policy": "None"}}));
    assert_eq!(world.status().warnings, NOTHING);
}
