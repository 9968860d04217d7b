//! A checked spec in, Kubernetes objects out. Pure.

mod budget;
mod claim;
mod config_map;
mod deployment;
pub mod job;
pub mod labels;
mod manifest;
mod pod;
mod reference;
mod secret;
mod service;
mod store_access;

use std::collections::{BTreeMap, BTreeSet};

pub use budget::budget;
pub use claim::claim;
pub use deployment::Replacement;
use k8s_openapi::api::core::v1::PodTemplateSpec;
pub use manifest::{Kind, Manifest};
pub use reference::{Reference, references_of};
pub use secret::secret;
pub use service::{endpoint, services};

use crate::{
    api::{Cluster, Invalid, Pool},
    engine,
};

/// What shapes the children besides the spec. `render` has none of it.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// A digest of each value that pods read from Secrets and ConfigMaps.
    pub digests: BTreeMap<Reference, String>,
    /// Claims that only one node can mount.
    pub single_node_claims: BTreeSet<String>,
}

/// A cluster that its engine has accepted too.
pub struct Blueprint {
    pub cluster: Cluster,
    /// The coordinator's, then the default pool's, then the groups'.
    pub workloads: Vec<Workload>,
}

/// One Deployment and its config.
pub struct Workload {
    pub name: String,
    pub pool: Pool,
    pub config: Manifest,
    assumed_worker_heap: Option<u64>,
    pod: PodTemplateSpec,
}

impl Blueprint {
    pub fn new(cluster: Cluster) -> Result<Self, Invalid> {
        let workload = |pool: &Pool| {
            let process = engine::process(&cluster, pool)?;
            let config = config_map::config_map(&cluster, pool, &process)?;
            let assumed_worker_heap = process.assumed_worker_heap;
            let pod = pod::engine_pod(&cluster, pool, process, config.name());
            Ok(Workload {
                name: format!("{}-{}", cluster.id.name, pool.name),
                pool: pool.clone(),
                config,
                assumed_worker_heap,
                pod,
            })
        };
        Ok(Self { workloads: cluster.pools().map(workload).collect::<Result<_, _>>()?, cluster })
    }

    /// Everything in the namespace that the engine's pods need.
    pub fn references(&self) -> BTreeSet<Reference> {
        self.workloads.iter().flat_map(Workload::references).collect()
    }

    /// The children of a new cluster, but for its Jobs. The Secret has no data.
    pub fn children(&self) -> Vec<Manifest> {
        let (cluster, inputs) = (&self.cluster, Inputs::default());
        let mut children = vec![secret(cluster, BTreeMap::new())];
        children.extend(claim(cluster));
        children.extend(services(cluster));
        for workload in &self.workloads {
            let replicas = match &cluster.spec.workers.autoscaling {
                _ if cluster.spec.stopped => 0,
                Some(autoscaling) if workload.pool.is_default_workers() => autoscaling.min_replicas,
                _ => workload.pool.replicas,
            };
            children.push(workload.config.clone());
            children.push(workload.deployment(cluster, &inputs, replicas, Replacement::Gradual));
        }
        children.push(budget(cluster, &inputs, false));
        children
    }
}

impl Workload {
    fn references(&self) -> BTreeSet<Reference> {
        let mut references = references_of(&self.pod);
        references.retain(|reference| (reference.kind, &*reference.name) != (Kind::ConfigMap, self.config.name()));
        references
    }
}
