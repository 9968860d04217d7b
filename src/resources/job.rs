//! The Jobs that touch storage, so that the operator never has to.

use std::{collections::BTreeSet, net::SocketAddr};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    batch::v1::{Job, JobSpec},
    core::v1::{Container, EnvVar, PodSpec, PodTemplateSpec},
};
use serde::{Deserialize, Serialize};

use super::{Inputs, Kind, Manifest, Reference, labels, pod, references_of, service, store_access};
use crate::{
    api::{Azure, Cluster, DeletionPolicy, Gcs, S3, Store, fingerprint, lay_over},
    engine::{
        pod::{internal_secret, literal, mount, scratch_volume, secret_variable, store_mounts},
        trino::{PORT, SHARED_SECRET},
    },
};

pub const PROVISIONER: &str = "provisioner";
pub const CLEANER: &str = "cleaner";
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

pub struct Sweep<'a> {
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

/// Everything in the namespace that a Job on this store needs.
pub fn references(cluster: &Cluster, store: &Store) -> BTreeSet<Reference> {
    references_of(&Jobs { cluster, inputs: &Inputs::default(), image: "" }.pod(CLEANER, store, Vec::new(), None))
}

impl Jobs<'_> {
    /// Changes when storage must be checked again, which a new operator does not call for.
    pub fn provision_settings(&self, store: &Store) -> String {
        let pod = Jobs { image: "", ..*self }.pod(
            PROVISIONER,
            store,
            self.provision_arguments(store),
            Some(self.shared_secret()),
        );
        let digests: Vec<_> = references_of(&pod).iter().map(|reference| self.inputs.digests.get(reference)).collect();
        fingerprint(&(pod, digests))
    }

    pub fn provision_name(&self, settings: &str) -> String {
        format!("{}-provision-{settings}", self.cluster.id.name)
    }

    pub fn provision(&self, store: &Store, settings: &str) -> Manifest {
        let pod = self.pod(PROVISIONER, store, self.provision_arguments(store), None);
        Manifest::new(Kind::Job, self.job(PROVISIONER, self.provision_name(settings), pod, 600))
    }

    fn provision_arguments(&self, store: &Store) -> Vec<String> {
        let uid = &self.cluster.id.uid;
        let mut arguments = vec!["provision".into(), format!("--owner={uid}")];
        arguments.extend(store.roots(uid).iter().map(|url| format!("--spool={url}")));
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

    pub fn sweep(&self, sweep: &Sweep) -> Manifest {
        let id = &self.cluster.id;
        let asks = matches!(sweep.proof, Proof::Coordinators(_)) && !matches!(sweep.order.task, Task::Remove { .. });
        let pod = self.pod(CLEANER, sweep.store, self.sweep_arguments(sweep), asks.then(|| self.shared_secret()));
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

    fn sweep_arguments(&self, sweep: &Sweep) -> Vec<String> {
        let (cluster, cleaner) = (self.cluster, &self.cluster.spec.cleaner);
        let mut arguments = vec!["sweep".into(), format!("--min-age={}", cleaner.min_age)];
        arguments.extend(sweep.urls.iter().map(|url| format!("--spool={url}")));
        arguments.extend((!cleaner.dry_run).then(|| "--delete".into()));
        match &sweep.order.task {
            Task::Remove { uid } => return [arguments, vec![format!("--abandoned={uid}")]].concat(),
            Task::Sweep { .. } => arguments.push(format!("--neighbours={}", sweep.neighbours.join(","))),
            Task::Retire { .. } if sweep.keep_root => {}
            Task::Retire { last, .. } => {
                arguments.push("--retire".into());
                arguments.extend(last.then(|| "--wait-for-young=10m".into()));
                arguments
                    .extend((cluster.deletion_policy() == DeletionPolicy::Delete).then(|| "--release-bucket".into()));
            }
        }
        arguments.push(format!("--owner={}", cluster.id.uid));
        match &sweep.proof {
            Proof::Stopped(until) => arguments.push(format!("--stopped-until={until}")),
            Proof::Coordinators(addresses) => {
                arguments.extend(addresses.iter().map(|address| format!("--trino=http://{address}")));
                arguments.push(format!(
                    "--trino-lookup={}.{}.svc:{PORT}",
                    service::all_coordinators(cluster),
                    cluster.id.namespace
                ));
            }
        }
        arguments
    }

    fn shared_secret(&self) -> EnvVar {
        secret_variable("TRINO_SHARED_SECRET", &internal_secret(&self.cluster.id.name), SHARED_SECRET)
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

    fn pod(
        &self,
        component: &str,
        store: &Store,
        mut arguments: Vec<String>,
        secret: Option<EnvVar>,
    ) -> PodTemplateSpec {
        let cluster = self.cluster;
        let (volume, store_mount) = store_mounts(store, &cluster.id.name);
        arguments.push("--summary-file=/dev/termination-log".into());
        let container = Container {
            name: CONTAINER.into(),
            image: Some(self.image.into()),
            args: Some(arguments.iter().map(|argument| literal(argument)).collect()),
            resources: Some(cluster.job_resources.clone()),
            volume_mounts: Some([mount("tmp", "/tmp")].into_iter().chain(store_mount).collect()),
            ..Default::default()
        };
        let volumes = Some([scratch_volume("tmp")].into_iter().chain(volume).collect());
        let spec = PodSpec {
            containers: vec![container],
            volumes,
            restart_policy: Some("Never".into()),
            ..Default::default()
        };
        let labels = labels::of_component(cluster, component);
        let mut pod = pod::finish(cluster, spec, labels::Labels::new(), labels, &self.users_template());

        // The engine takes the spool's credentials from the spec alone, so they win here too.
        let env = Some(store_access::environment(store).into_iter().chain(secret).collect());
        let own = PodSpec {
            containers: vec![Container { name: CONTAINER.into(), env, ..Default::default() }],
            ..Default::default()
        };
        lay_over(&mut pod, &PodTemplateSpec { metadata: None, spec: Some(own) });
        store_access::keep_with_claim(&mut pod, cluster, store, self.inputs);
        pod
    }

    /// Of the containers, only the engine's surroundings carry over: a sidecar would never finish.
    fn users_template(&self) -> PodTemplateSpec {
        let mut template = self.cluster.pod_template.clone();
        let Some(spec) = &mut template.spec else { return template };
        let engine = spec.containers.drain(..).find(|container| container.name == self.cluster.spec.engine.name());
        let Container { env, env_from, mut volume_mounts, security_context, .. } = engine.unwrap_or_default();
        let mounts = volume_mounts.get_or_insert_default();
        mounts.retain(|mount| spec.volumes.iter().flatten().any(|volume| volume.name == mount.name));
        spec.volumes.get_or_insert_default().retain(|volume| mounts.iter().any(|mount| mount.name == volume.name));
        spec.containers = vec![Container {
            name: CONTAINER.into(),
            env,
            env_from,
            volume_mounts,
            security_context,
            ..Default::default()
        }];
        (spec.init_containers, spec.restart_policy) = (None, None);
        template
    }
}
