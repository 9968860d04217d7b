//! A pool's Deployment.

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment},
        core::v1::PodTemplateSpec,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Inputs, Kind, Manifest, Workload, labels, pod::annotate, store_access::keep_with_claim};
use crate::{
    api::{Cluster, Strategy, fingerprint},
    engine,
};

/// How a pool's pods give way to those of a new revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// The old pod has gone before the new one is made.
    Recreate,
    Gradual,
    /// With a new coordinator: no query is left to protect, and old workers must not join it.
    AtOnce,
    /// No old pod goes before a new one is ready.
    Surge,
    /// Old pods make room for new ones.
    InPlace,
    /// New pods start and take work, and all but this percentage of the old ones stay, for up to `maxWait`.
    Linger(u8),
}

impl Replacement {
    pub fn strategy(self) -> DeploymentStrategy {
        let (unavailable, surge) = match self {
            Self::Recreate => return DeploymentStrategy { type_: Some("Recreate".into()), rolling_update: None },
            Self::Gradual => (25, 25),
            Self::AtOnce => (100, 25),
            Self::Surge => (0, 25),
            Self::InPlace => (25, 0),
            Self::Linger(unavailable) => (unavailable, 25),
        };
        let [max_unavailable, max_surge] =
            [unavailable, surge].map(|share| Some(IntOrString::String(format!("{share}%"))));
        let rolling_update = Some(RollingUpdateDeployment { max_unavailable, max_surge });
        DeploymentStrategy { type_: Some("RollingUpdate".into()), rolling_update }
    }
}

fn label(pod: &mut PodTemplateSpec, key: &str, value: &str) {
    pod.metadata.get_or_insert_default().labels.get_or_insert_default().insert(key.into(), value.into());
}

impl Workload {
    /// Its revision is blank, since that is the fingerprint of this.
    fn template(&self, cluster: &Cluster, inputs: &Inputs) -> PodTemplateSpec {
        let mut pod = self.pod.clone();
        let read_once = self.references.iter().filter(|reference| !reference.reloaded);
        let digests: Vec<_> =
            read_once.filter_map(|reference| inputs.digests.get(reference)).chain(&inputs.restart).collect();
        annotate(&mut pod, labels::INPUTS, &fingerprint(&digests));
        label(&mut pod, labels::REVISION, "");
        if let Some(generation) = self.generation(inputs) {
            label(&mut pod, labels::GENERATION, &generation);
        }
        for store in cluster.stores() {
            keep_with_claim(&mut pod, cluster, store, inputs);
        }
        pod
    }

    /// Behind a gateway: changes when old workers must not serve a new coordinator, nor new ones the old.
    pub fn generation(&self, inputs: &Inputs) -> Option<String> {
        let (settings, references) = self.common.as_ref()?;
        let read_once = references.iter().filter(|reference| !reference.reloaded);
        let digests: Vec<_> = read_once.filter_map(|reference| inputs.digests.get(reference)).collect();
        Some(fingerprint(&(settings, digests)))
    }

    /// Changes exactly when the pods must restart.
    pub fn revision(&self, cluster: &Cluster, inputs: &Inputs) -> String {
        fingerprint(&self.template(cluster, inputs))
    }

    /// Outside a rollout.
    pub fn usual_replacement(&self, cluster: &Cluster) -> Replacement {
        let may_overlap = engine::driver(cluster.spec.engine).gateway(cluster).is_some_and(|it| it.allows_overlap);
        match cluster.spec.rollout.strategy {
            Strategy::SideBySide if self.pool.role.is_single() && may_overlap => Replacement::Surge,
            _ if self.pool.role.is_single() => Replacement::Recreate,
            Strategy::InPlace => Replacement::InPlace,
            Strategy::SideBySide => Replacement::Gradual,
        }
    }

    pub fn deployment(&self, cluster: &Cluster, inputs: &Inputs, replicas: i32, replacement: Replacement) -> Manifest {
        let (labels, mut template) = (labels::of_pool(cluster, &self.pool), self.template(cluster, inputs));
        let revision = fingerprint(&template);
        label(&mut template, labels::REVISION, &revision);
        let mut metadata = labels::metadata(cluster, &self.name, labels.clone());
        let annotations = metadata
            .annotations
            .insert(labels::map([(labels::REVISION, &revision), (labels::VERSION, cluster.spec.version.text())]));
        let membership = engine::driver(cluster.spec.engine).membership(cluster);
        annotations.extend((!membership.is_empty()).then(|| (labels::MEMBERSHIP.into(), membership)));
        annotations.extend(self.assumed_worker_heap.map(|heap| (labels::WORKER_HEAP.into(), heap.to_string())));
        // A Service takes a moment to route to a new pod, and a coordinator longer to notice a new worker.
        let usual = if self.pool.role.is_single() { 3 } else { 10 };
        // A Deployment keeps its old pods until the new ones have been ready for this long.
        let lingers = matches!(replacement, Replacement::Linger(_));
        let min_ready = lingers.then(|| cluster.spec.rollout.max_wait.0.as_secs().min(1 << 30) as i32 + usual);
        let spec = DeploymentSpec {
            replicas: Some(replicas),
            selector: labels::selector(labels).unwrap_or_default(),
            strategy: Some(replacement.strategy()),
            min_ready_seconds: min_ready.or(Some(usual)),
            progress_deadline_seconds: min_ready.map(|seconds| seconds + 600),
            // Old revisions lose their ConfigMaps. The way back is to revert the spec.
            revision_history_limit: Some(0),
            template,
            ..Default::default()
        };
        Manifest::new(Kind::Deployment, Deployment { metadata, spec: Some(spec), status: None }).stamped()
    }
}
