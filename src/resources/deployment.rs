//! A pool's Deployment.

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment},
        core::v1::PodTemplateSpec,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Inputs, Kind, Manifest, Workload, labels, pod::annotate, store_access::keep_with_claim};
use crate::api::{Cluster, fingerprint};

/// How workers give way to those of a new revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    Gradual,
    /// With a new coordinator: no query is left to protect, and old workers must not join it.
    AtOnce,
}

impl Replacement {
    pub fn max_unavailable(self) -> &'static str {
        match self {
            Self::Gradual => "25%",
            Self::AtOnce => "100%",
        }
    }
}

impl Workload {
    fn template(&self, cluster: &Cluster, inputs: &Inputs) -> PodTemplateSpec {
        let mut pod = self.pod.clone();
        let read_once = self.references.iter().filter(|reference| !reference.reloaded);
        let digests: Vec<_> =
            read_once.filter_map(|reference| inputs.digests.get(reference)).chain(&inputs.restart).collect();
        annotate(&mut pod, labels::INPUTS, &fingerprint(&digests));
        for store in cluster.stores() {
            keep_with_claim(&mut pod, cluster, store, inputs);
        }
        pod
    }

    /// Changes exactly when the pods must restart.
    pub fn revision(&self, cluster: &Cluster, inputs: &Inputs) -> String {
        fingerprint(&self.template(cluster, inputs))
    }

    pub fn deployment(&self, cluster: &Cluster, inputs: &Inputs, replicas: i32, replacement: Replacement) -> Manifest {
        let strategy = if self.pool.role.is_single() {
            DeploymentStrategy { type_: Some("Recreate".into()), rolling_update: None }
        } else {
            let max_unavailable = Some(IntOrString::String(replacement.max_unavailable().into()));
            let rolling_update = Some(RollingUpdateDeployment { max_unavailable, max_surge: None });
            DeploymentStrategy { type_: Some("RollingUpdate".into()), rolling_update }
        };
        let (labels, template) = (labels::of_pool(cluster, &self.pool), self.template(cluster, inputs));
        let mut metadata = labels::metadata(cluster, &self.name, labels.clone());
        let annotations = metadata.annotations.insert(labels::map([
            (labels::REVISION, &fingerprint(&template)),
            (labels::VERSION, cluster.spec.version.text()),
        ]));
        annotations.extend(self.assumed_worker_heap.map(|heap| (labels::WORKER_HEAP.into(), heap.to_string())));
        let spec = DeploymentSpec {
            replicas: Some(replicas),
            selector: labels::selector(labels).unwrap_or_default(),
            strategy: Some(strategy),
            // A Service takes a moment to route to a new pod, and a coordinator longer to notice a new worker.
            min_ready_seconds: Some(if self.pool.role.is_single() { 3 } else { 10 }),
            // Old revisions lose their ConfigMaps. The way back is to revert the spec.
            revision_history_limit: Some(0),
            template,
            ..Default::default()
        };
        Manifest::new(Kind::Deployment, Deployment { metadata, spec: Some(spec), status: None }).stamped()
    }
}
