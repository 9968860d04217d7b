//! The Jobs that touch storage, so that the operator never has to.

use std::{collections::BTreeSet, net::SocketAddr};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    batch::v1::{Job, JobSpec},
    core::v1::{Container, EnvVar, PodSpec, PodTemplateSpec, Volume},
};
use serde::{Deserialize, Serialize};

use super::{Inputs, Kind, Manifest, Reference, labels, pod, references_of, store_access};
use crate::{
    api::{Azure, Cluster, DeletionPolicy, Gcs, S3, Store, fingerprint, lay_over},
    engine::{
        self,
        pod::{deep_storage_volume, internal_secret, literal, mount, scratch_volume, secret_variable, store_volume},
    },
};

pub const PROVISIONER: &str = "provisioner";
pub const CLEANER: &str = "cleaner";
/// The names of a Job's own containers start with this.
pub const CONTAINER: &str = "querycluster";
pub const SWEEP_DEADLINE: SignedDuration = SignedDuration::from_hours(2);

/// What a cleaner Job was started for. It is kept on the Job, and moves to status when that ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// Jobs are named by it, so that two can never run at once.
    pub number: i64,
    pub generation: i64,
    pub task: Task,
    /// Whether it deletes without asking, because no engine pod exists.
    pub unattended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// Sweeps the roots in use, for a time on the schedule or a request.
    Sweep { slot: Option<Timestamp>, request: Option<String> },
    /// Reports what a sweep would delete, for a request.
    DryRun { request: String },
    /// Empties a root that is out of use. `last` is for a cluster that is being deleted.
    Retire { root: String, last: bool },
    /// Removes the roots of the vanished cluster with this UID.
    Remove { uid: String },
}

/// Who tells a sweep that a query is dead.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    Coordinators(Vec<SocketAddr>),
    /// No engine pod exists. The Job must ask by this time.
    Stopped(Timestamp),
}

pub struct SweepJob<'a> {
    pub order: Order,
    pub store: &'a Store,
    pub urls: Vec<String>,
    pub proof: Proof,
    /// Leaves the marker and the bucket, when a root in use may be the same place by another name.
    pub keep_root: bool,
    /// The UIDs of other clusters that spool beside this one.
    pub neighbours: &'a [String],
}

pub struct Jobs<'a> {
    pub cluster: &'a Cluster,
    pub inputs: &'a Inputs,
    pub image: &'a str,
}

/// One container: this program, at work on one store.
struct Step<'a> {
    name: String,
    store: &'a Store,
    volume: Option<(Volume, &'static str)>,
    arguments: Vec<String>,
    login: Option<EnvVar>,
}

impl<'a> Step<'a> {
    fn on_spool(cluster: &Cluster, store: &'a Store, arguments: Vec<String>) -> Self {
        Self { name: CONTAINER.into(), store, volume: store_volume(store, &cluster.id.name), arguments, login: None }
    }
}

/// Everything in the namespace that a sweep of this store needs.
pub fn references(cluster: &Cluster, store: &Store) -> BTreeSet<Reference> {
    let jobs = Jobs { cluster, inputs: &Inputs::default(), image: "" };
    references_of(&jobs.pod(CLEANER, vec![Step::on_spool(cluster, store, Vec::new())]))
}

/// Everything in the namespace that the check of the storage needs.
pub fn provision_references(cluster: &Cluster) -> BTreeSet<Reference> {
    references_of(&Jobs { cluster, inputs: &Inputs::default(), image: "" }.provision_pod())
}

/// Where the check of the storage writes, each with its field in the spec.
pub fn provisioned(cluster: &Cluster) -> Vec<(String, String)> {
    let roots = |store: &Store| {
        let field = format!("spec.exchange.{}", store.name());
        store.roots(&cluster.id.uid).into_iter().map(move |url| (url, field.clone()))
    };
    let deep_store = cluster.deep_store.iter().map(|deep_store| (deep_store.url("segments"), deep_store.field.clone()));
    cluster.store.iter().flat_map(roots).chain(deep_store).collect()
}

impl Jobs<'_> {
    /// Changes when storage must be checked again, which a new operator does not call for.
    pub fn provision_settings(&self) -> String {
        let pod = Jobs { image: "", ..*self }.provision_pod();
        let references = references_of(&pod).into_iter().chain([Reference::salt(self.cluster)]);
        let digests: Vec<_> = references.map(|reference| self.inputs.digests.get(&reference)).collect();
        fingerprint(&(pod, digests))
    }

    pub fn provision_name(&self, settings: &str) -> String {
        format!("{}-provision-{settings}", self.cluster.id.name)
    }

    pub fn provision(&self, settings: &str) -> Manifest {
        Manifest::new(Kind::Job, self.job(PROVISIONER, self.provision_name(settings), self.provision_pod(), 600))
    }

    fn provision_pod(&self) -> PodTemplateSpec {
        let (cluster, uid) = (self.cluster, &self.cluster.id.uid);
        let spool = cluster.store.iter().map(|store| {
            let arguments = [Self::provision_arguments(store, &store.roots(uid)), vec![format!("--owner={uid}")]];
            Step::on_spool(cluster, store, arguments.concat())
        });
        // With no owner it gets no marker, so no sweep can delete from it.
        let deep_store = cluster.deep_store.iter().map(|deep_store| Step {
            name: format!("{CONTAINER}-deep-storage"),
            store: &deep_store.store,
            volume: deep_storage_volume(deep_store, &cluster.id.name),
            arguments: Self::provision_arguments(&deep_store.store, &[deep_store.url("segments")]),
            login: None,
        });
        self.pod(PROVISIONER, spool.chain(deep_store).collect())
    }

    fn provision_arguments(store: &Store, urls: &[String]) -> Vec<String> {
        let mut arguments = vec!["provision".into()];
        arguments.extend(urls.iter().map(|url| format!("--spool={url}")));
        match store {
            Store::S3(S3 { create: false, .. })
            | Store::Gcs(Gcs { create: false, .. })
            | Store::Azure(Azure { create: false, .. }) => {
                arguments.push("--no-create".into());
            }
            Store::Gcs(gcs) => {
                arguments.extend(gcs.project.as_ref().map(|project| format!("--project={project}")));
                arguments.extend(gcs.location.as_ref().map(|location| format!("--location={location}")));
            }
            Store::Hadoop(hadoop) => {
                arguments.extend(hadoop.permissions.as_ref().map(|mode| format!("--permissions={mode}")))
            }
            _ => {}
        }
        arguments
    }

    pub fn sweep(&self, sweep: &SweepJob) -> Manifest {
        let id = &self.cluster.id;
        let asks = matches!(sweep.proof, Proof::Coordinators(_)) && !matches!(sweep.order.task, Task::Remove { .. });
        let login = engine::driver(self.cluster.spec.engine).login().filter(|_| asks);
        let login = login.map(|(variable, key)| secret_variable(variable, &internal_secret(&id.name), key));
        let step = Step { login, ..Step::on_spool(self.cluster, sweep.store, self.sweep_arguments(sweep)) };
        let pod = self.pod(CLEANER, vec![step]);
        let name = format!("{}-sweep-{:.4}-{}", id.name, id.uid, sweep.order.number);
        let mut job = self.job(CLEANER, name, pod, SWEEP_DEADLINE.as_secs());
        job.metadata.annotations = Some(labels::map([(labels::ORDER, &serde_json::json!(sweep.order).to_string())]));
        if let Task::Retire { last: true, .. } = sweep.order.task {
            // Foreground deletion would remove an owned Job at once.
            job.metadata.owner_references = None;
            job.spec.get_or_insert_default().ttl_seconds_after_finished = Some(3600);
        }
        Manifest::new(Kind::Job, job)
    }

    fn sweep_arguments(&self, sweep: &SweepJob) -> Vec<String> {
        let (cluster, cleaner) = (self.cluster, &self.cluster.spec.cleaner);
        let mut arguments = vec!["sweep".into(), format!("--min-age={}", cleaner.min_age)];
        arguments.extend(sweep.urls.iter().map(|url| format!("--spool={url}")));
        let reports_only = cleaner.dry_run || matches!(sweep.order.task, Task::DryRun { .. });
        arguments.extend((!reports_only).then(|| "--delete".into()));
        let (engine, driver) = (cluster.spec.engine.name(), engine::driver(cluster.spec.engine));
        let neighbours = format!("--neighbours={}", sweep.neighbours.join(","));
        // Whatever the spec says now, since results may once have been on.
        let results = driver.results_folder(cluster, sweep.store).map(|folder| format!("--results={folder}"));
        match &sweep.order.task {
            Task::Remove { uid } => {
                return [arguments, vec![format!("--abandoned={uid}"), "--results-ttl=0s".into()]].concat();
            }
            Task::Sweep { .. } => arguments.extend([neighbours].into_iter().chain(results)),
            Task::DryRun { .. } => arguments.extend(results),
            Task::Retire { .. } if sweep.keep_root => {}
            Task::Retire { last, .. } => {
                arguments.push("--retire".into());
                arguments.extend(
                    results.iter().filter(|_| *last).flat_map(|_| [neighbours.clone(), "--all-results".into()]),
                );
                arguments.extend(results);
                arguments.extend(last.then(|| "--wait-for-young=10m".into()));
                arguments
                    .extend((cluster.deletion_policy() == DeletionPolicy::Delete).then(|| "--release-bucket".into()));
            }
        }
        arguments.push(format!("--owner={}", cluster.id.uid));
        arguments.extend(driver.sweep_arguments(cluster));
        match &sweep.proof {
            Proof::Stopped(until) => {
                arguments.extend([format!("--stopped-until={until}"), format!("--engine={engine}")])
            }
            Proof::Coordinators(addresses) => {
                arguments.extend(addresses.iter().map(|address| format!("--{engine}=http://{address}")));
                let all = cluster.host(&engine::all_coordinators(cluster));
                arguments.push(format!("--lookup={all}:{}", driver.coordinator_port()));
            }
        }
        arguments
    }

    fn job(&self, component: &str, name: String, template: PodTemplateSpec, deadline_seconds: i64) -> Job {
        // The operator retries, with a report of each failure.
        let spec = JobSpec {
            template,
            backoff_limit: Some(0),
            active_deadline_seconds: Some(deadline_seconds),
            ..Default::default()
        };
        Job {
            metadata: labels::metadata(self.cluster, name, labels::of_component(self.cluster, component)),
            spec: Some(spec),
            status: None,
        }
    }

    fn pod(&self, component: &str, steps: Vec<Step>) -> PodTemplateSpec {
        let cluster = self.cluster;
        let container = |step: &Step| {
            let arguments = step.arguments.iter().map(String::as_str).chain(["--summary-file=/dev/termination-log"]);
            let store_mount = step.volume.as_ref().map(|(volume, path)| mount(&volume.name, path));
            Container {
                name: step.name.clone(),
                image: Some(self.image.into()),
                args: Some(arguments.map(literal).collect()),
                resources: Some(cluster.job_resources.clone()),
                volume_mounts: Some([mount("tmp", "/tmp")].into_iter().chain(store_mount).collect()),
                ..Default::default()
            }
        };
        let mut volumes = vec![scratch_volume("tmp")];
        volumes.extend(steps.iter().filter_map(|step| Some(step.volume.clone()?.0)));
        volumes.dedup();
        let spec = PodSpec {
            containers: steps.iter().map(container).collect(),
            volumes: Some(volumes),
            restart_policy: Some("Never".into()),
            ..Default::default()
        };
        let labels = labels::of_component(cluster, component);
        let mut pod = pod::finish(cluster, spec, labels::Labels::new(), labels, &self.users_template(&steps));

        for Step { name, store, login, .. } in steps {
            // The engine takes the store's credentials from the spec alone, so they win here too.
            let env = Some(store_access::environment(cluster, store).into_iter().chain(login).collect());
            // An old root, or a deleted cluster's, is no longer among the cluster's stores.
            if let Store::Azure(Azure { credentials_secret: None, .. }) = store {
                pod.metadata.get_or_insert_default().labels.get_or_insert_default().extend(pod::azure_identity());
            }
            let own = PodSpec { containers: vec![Container { name, env, ..Default::default() }], ..Default::default() };
            lay_over(&mut pod, &PodTemplateSpec { metadata: None, spec: Some(own) });
            store_access::keep_with_claim(&mut pod, cluster, store, self.inputs);
        }
        pod
    }

    /// Of the containers, only the engine's variables, mounts and security context carry over: a sidecar would never finish.
    fn users_template(&self, steps: &[Step]) -> PodTemplateSpec {
        let mut template = self.cluster.pod_template.clone();
        let Some(spec) = &mut template.spec else { return template };
        let engine = spec.containers.drain(..).find(|container| container.name == self.cluster.spec.engine.name());
        let Container { env, env_from, mut volume_mounts, security_context, .. } = engine.unwrap_or_default();
        let mounts = volume_mounts.get_or_insert_default();
        mounts.retain(|mount| spec.volumes.iter().flatten().any(|volume| volume.name == mount.name));
        spec.volumes.get_or_insert_default().retain(|volume| mounts.iter().any(|mount| mount.name == volume.name));
        let carried = Container { env, env_from, volume_mounts, security_context, ..Default::default() };
        spec.containers = steps.iter().map(|step| Container { name: step.name.clone(), ..carried.clone() }).collect();
        (spec.init_containers, spec.restart_policy) = (None, None);
        template
    }
}
