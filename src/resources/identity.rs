//! Who the cluster's pods are: the secret that they share, and their service account.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Secret, ServiceAccount};

use super::{Kind, Manifest, labels};
use crate::api::Cluster;

/// It is made once, and never changed.
pub fn secret(cluster: &Cluster, contents: BTreeMap<String, String>) -> Manifest {
    named_secret(cluster, "internal", contents)
}

pub(super) fn named_secret(cluster: &Cluster, component: &str, contents: BTreeMap<String, String>) -> Manifest {
    let secret = Secret {
        metadata: labels::metadata(cluster, cluster.child_name(component), labels::of_component(cluster, component)),
        immutable: Some(true),
        string_data: Some(contents),
        ..Secret::default()
    };
    Manifest::new(Kind::Secret, secret)
}

/// It has no owner, since foreground deletion would remove it before the last sweep could run as it.
pub(super) fn service_account(cluster: &Cluster) -> Option<Manifest> {
    let settings = cluster.spec.service_account.as_ref().filter(|account| account.name.is_none())?;
    let mut metadata = labels::metadata(cluster, &cluster.id.name, labels::of_component(cluster, "identity"));
    (metadata.annotations, metadata.owner_references) = (Some(labels::of_tags(&settings.annotations)), None);
    Some(Manifest::new(Kind::ServiceAccount, ServiceAccount { metadata, ..Default::default() }).stamped())
}
