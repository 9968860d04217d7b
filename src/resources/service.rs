//! The coordinator's two Services.

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Kind, Manifest, labels};
use crate::{
    api::{Cluster, Role},
    engine::trino::PORT,
};

pub fn endpoint(cluster: &Cluster) -> String {
    crate::engine::trino::coordinator_url(cluster)
}

/// The name that has an address for every coordinator pod, unready and terminating ones too.
pub(super) fn all_coordinators(cluster: &Cluster) -> String {
    format!("{}-coordinators", cluster.id.name)
}

/// One for clients and workers, and one by which the cleaner finds whom to ask.
pub fn services(cluster: &Cluster) -> [Manifest; 2] {
    let labels = labels::of_component(cluster, Role::Coordinator.name());
    let target_port = Some(IntOrString::String("http".into()));
    let port = ServicePort { name: Some("http".into()), port: PORT.into(), target_port, ..Default::default() };
    let ready = ServiceSpec { selector: Some(labels.clone()), ports: Some(vec![port]), ..Default::default() };
    let all = ServiceSpec { cluster_ip: Some("None".into()), publish_not_ready_addresses: Some(true), ..ready.clone() };
    [(cluster.id.name.clone(), ready), (all_coordinators(cluster), all)].map(|(name, spec)| {
        let service =
            Service { metadata: labels::metadata(cluster, name, labels.clone()), spec: Some(spec), status: None };
        Manifest::new(Kind::Service, service).stamped()
    })
}
