//! The cluster's pods, as its EndpointSlices show them.

use std::{collections::HashMap, net::SocketAddr, sync::Arc};

use futures::StreamExt;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::{
    Api, ResourceExt,
    runtime::{WatchStreamExt, reflector, watcher},
};

use super::Gateway;
use crate::{api::Admission, resources::labels};

pub enum Source {
    /// The cluster with this UID, in the client's namespace.
    Kubernetes { client: kube::Client, uid: String },
    /// Coordinators at fixed addresses.
    Fixed(Vec<SocketAddr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub pod: String,
    pub address: SocketAddr,
    /// Empty for a pod that was made with no gateway.
    pub generation: String,
    pub is_ready: bool,
    pub is_terminating: bool,
}

#[derive(Debug, Default)]
pub struct Topology {
    pub coordinators: Vec<Member>,
    pub workers: Vec<Member>,
    /// The gateway's replicas, this one too.
    pub replicas: Vec<Member>,
    pub admission: Admission,
}

pub async fn follow(gateway: Arc<Gateway>) {
    let (client, uid) = match &gateway.settings.source {
        Source::Kubernetes { client, uid } => (client, uid),
        Source::Fixed(addresses) => {
            let member = |address: &SocketAddr| {
                let (pod, generation) = (format!("port-{}", address.port()), "fixed".into());
                Member { pod, address: *address, generation, is_ready: true, is_terminating: false }
            };
            return gateway
                .update(Topology { coordinators: addresses.iter().map(member).collect(), ..Topology::default() });
        }
    };
    let (slices, writer) = reflector::store();
    let ours = watcher::Config::default().labels(&format!("{}={uid}", labels::CLUSTER_UID));
    let mut events = watcher(Api::default_namespaced(client.clone()), ours).default_backoff().reflect(writer).boxed();
    while let Some(event) = events.next().await {
        match event {
            Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => {}
            Ok(_) => gateway.update(Topology::of(&slices.state())),
            Err(error) => tracing::warn!(%error, "cannot watch the cluster's endpoints, and keeps the last ones"),
        }
    }
}

/// A slice has the labels of its Service.
fn label<'a>(slice: &'a EndpointSlice, key: &str) -> &'a str {
    slice.labels().get(key).map_or("", String::as_str)
}

fn members(slice: &EndpointSlice, port_name: &str) -> Vec<Member> {
    let port = slice.ports.iter().flatten().find(|port| port.name.as_deref() == Some(port_name));
    let members = slice.endpoints.iter().filter_map(|endpoint| {
        let conditions = endpoint.conditions.clone().unwrap_or_default();
        Some(Member {
            pod: endpoint.target_ref.as_ref()?.name.clone()?,
            address: SocketAddr::new(endpoint.addresses.first()?.parse().ok()?, port?.port?.try_into().ok()?),
            generation: label(slice, labels::GENERATION).into(),
            is_ready: conditions.serving == Some(true),
            is_terminating: conditions.terminating == Some(true),
        })
    });
    members.collect()
}

impl Topology {
    fn of(slices: &[Arc<EndpointSlice>]) -> Self {
        let mut topology = Self::default();
        let mut of_generations = HashMap::new();
        for slice in slices {
            let is_headless = slice.labels().contains_key("service.kubernetes.io/headless");
            match label(slice, labels::COMPONENT) {
                "coordinator" if is_headless => {
                    topology.coordinators.extend(members(slice, "http"));
                    topology.admission =
                        Admission::of_label(label(slice, labels::ADMISSION)).unwrap_or(topology.admission);
                }
                labels::GATEWAY => topology.replicas.extend(members(slice, "internal")),
                labels::DISCOVERY => {
                    of_generations.extend(members(slice, "http").into_iter().map(|it| (it.pod.clone(), it)))
                }
                _ => {}
            }
        }
        for coordinator in &mut topology.coordinators {
            coordinator.generation =
                of_generations.remove(&coordinator.pod).map(|it| it.generation).unwrap_or_default();
        }
        Self { workers: of_generations.into_values().collect(), ..topology }
    }
}
