//! The labels, annotations and owner of every child.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta, OwnerReference};
use kube::Resource;

use crate::api::{Cluster, Pool, QueryCluster, Tags};
pub use crate::engine::pod::GENERATION;

pub const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "querycluster");
pub const INSTANCE: &str = "app.kubernetes.io/instance";
pub const COMPONENT: &str = "app.kubernetes.io/component";
/// The component of pods that prove a change. No Service of the cluster selects them.
pub const CANARY: &str = "canary";
pub const GATEWAY: &str = "gateway";
/// The component of the Services by which the gateway tells each pod's generation.
pub const DISCOVERY: &str = "discovery";
/// On the coordinators' Service: see [`crate::api::Admission`].
pub const ADMISSION: &str = "querycluster.dev/admission";
/// The cluster's UID. In selectors, it keeps out a Helm release or an earlier cluster of that name.
pub const CLUSTER_UID: &str = "querycluster.dev/uid";
pub const POOL: &str = "querycluster.dev/pool";
/// The start of a label for each claim that only one node can mount.
pub const CLAIM: &str = "querycluster.dev/claim";

/// Annotation: the fingerprint of what was last applied.
pub const APPLIED: &str = "querycluster.dev/applied";
/// Annotation on a Deployment, and label on its pods: the fingerprint of its pod template.
pub const REVISION: &str = "querycluster.dev/revision";
/// Annotation on a Deployment: see [`crate::engine::Driver::membership`].
pub const MEMBERSHIP: &str = "querycluster.dev/membership";
/// Annotation on a Deployment: the engine's version.
pub const VERSION: &str = "querycluster.dev/version";
/// Annotation on a pod: a fingerprint of its service account's annotations, which act only on new pods.
pub const ACCOUNT: &str = "querycluster.dev/account";
/// Annotation on the coordinator's Deployment: the workers' heap that its config plans for.
pub const WORKER_HEAP: &str = "querycluster.dev/worker-heap";
/// Annotation on an engine pod: its ConfigMap.
pub const CONFIG: &str = "querycluster.dev/config";
/// Annotation on an engine pod: the ids of its spool roots.
pub const ROOTS: &str = "querycluster.dev/roots";
/// Annotation on an engine pod: a keyed digest of the values that it reads from Secrets and ConfigMaps.
pub const INPUTS: &str = "querycluster.dev/inputs";
/// Annotation on a Job: what it was started for.
pub const ORDER: &str = "querycluster.dev/order";

pub type Labels = BTreeMap<String, String>;

pub(super) fn map<const N: usize>(pairs: [(&str, &str); N]) -> Labels {
    pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

pub(super) fn of_tags(tags: &Tags) -> Labels {
    tags.iter().map(|(key, value)| (key.clone(), value.0.clone())).collect()
}

pub(super) fn of_cluster(cluster: &Cluster) -> Labels {
    map([(INSTANCE, &cluster.id.name), (CLUSTER_UID, &cluster.id.uid)])
}

pub(super) fn of_component(cluster: &Cluster, component: &str) -> Labels {
    of_cluster(cluster).into_iter().chain(map([(COMPONENT, component)])).collect()
}

pub fn of_pool(cluster: &Cluster, pool: &Pool) -> Labels {
    let mut labels = of_component(cluster, if cluster.is_canary { CANARY } else { pool.role.name() });
    labels.insert(POOL.into(), pool.name.clone());
    labels
}

pub(super) fn selector(labels: Labels) -> Option<LabelSelector> {
    Some(LabelSelector { match_labels: Some(labels), match_expressions: None })
}

/// Adds the labels that no selector uses.
pub(super) fn complete(cluster: &Cluster, mut labels: Labels) -> Labels {
    labels.extend(map([("app.kubernetes.io/name", cluster.spec.engine.name()), MANAGED_BY]));
    labels
}

pub(super) fn metadata(cluster: &Cluster, name: impl ToString, labels: Labels) -> ObjectMeta {
    let owner = OwnerReference {
        api_version: QueryCluster::api_version(&()).into(),
        kind: QueryCluster::kind(&()).into(),
        name: cluster.id.name.clone(),
        uid: cluster.id.uid.clone(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    ObjectMeta {
        name: Some(name.to_string()),
        namespace: Some(cluster.id.namespace.clone()),
        labels: Some(complete(cluster, labels)),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}
