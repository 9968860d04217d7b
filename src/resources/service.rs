//! Services.

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Kind, Manifest, labels, labels::Labels};
use crate::{
    api::{Cluster, Pool, Role, ServiceSettings},
    engine::{self, Entrance},
};

pub(super) fn entrance(cluster: &Cluster) -> Entrance {
    engine::driver(cluster.spec.engine).entrance(cluster)
}

/// Where clients inside Kubernetes connect.
pub fn endpoint(cluster: &Cluster) -> String {
    let (entrance, host) = (entrance(cluster), cluster.host(&cluster.id.name));
    entrance.https.map_or(format!("http://{host}:{}", entrance.http), |port| format!("https://{host}:{port}"))
}

pub(super) fn ports(entrance: Entrance) -> impl Iterator<Item = (&'static str, u16)> {
    [("http", entrance.http)].into_iter().chain(entrance.https.map(|port| ("https", port)))
}

fn service<'a>(
    cluster: &Cluster,
    name: &str,
    pods: Labels,
    ports: impl IntoIterator<Item = (&'a str, u16)>,
) -> Service {
    let port = |(name, number): (&str, u16)| ServicePort {
        name: Some(name.into()),
        port: number.into(),
        target_port: Some(IntOrString::String(name.into())),
        ..Default::default()
    };
    let ports = Some(ports.into_iter().map(port).collect());
    let spec = Some(ServiceSpec { selector: Some(pods.clone()), ports, ..Default::default() });
    Service { metadata: labels::metadata(cluster, name, pods), spec, status: None }
}

fn finish(mut service: Service, change: impl FnOnce(&mut ServiceSpec)) -> Manifest {
    change(service.spec.get_or_insert_default());
    Manifest::new(Kind::Service, service).stamped()
}

fn headless(spec: &mut ServiceSpec) {
    (spec.cluster_ip, spec.publish_not_ready_addresses) = (Some("None".into()), Some(true));
}

pub fn client_service(cluster: &Cluster) -> Manifest {
    for_clients(cluster, &cluster.spec.service)
}

/// For pods that may lack the login of the spec.
pub fn unexposed_client_service(cluster: &Cluster) -> Manifest {
    for_clients(cluster, &ServiceSettings::default())
}

fn for_clients(cluster: &Cluster, settings: &ServiceSettings) -> Manifest {
    let entrance = entrance(cluster);
    let pods = labels::of_component(cluster, entrance.role.name());
    let mut service = service(cluster, &cluster.id.name, pods, ports(entrance));
    service.metadata.annotations = Some(labels::of_tags(&settings.annotations));
    finish(service, |spec| {
        spec.type_ = Some(format!("{:?}", settings.r#type));
        spec.ports.iter_mut().flatten().take(1).for_each(|http| http.node_port = settings.node_port);
        let ranges = settings.load_balancer_source_ranges.iter().map(ToString::to_string).collect();
        spec.load_balancer_source_ranges = Some(ranges).filter(|ranges: &Vec<_>| !ranges.is_empty());
    })
}

/// By which the cleaner finds whom to ask, and a canary worker its own coordinator.
pub fn coordinators_service(cluster: &Cluster) -> Manifest {
    let pods = match cluster.pools_of(Role::Coordinator).next().filter(|_| cluster.is_canary) {
        Some(canary) => labels::of_pool(cluster, canary),
        None => labels::of_component(cluster, Role::Coordinator.name()),
    };
    let port = ("http", engine::driver(cluster.spec.engine).coordinator_port());
    finish(service(cluster, &engine::all_coordinators(cluster), pods, [port]), headless)
}

pub(super) fn of_pool(cluster: &Cluster, pool: &Pool, port: u16) -> Manifest {
    finish(
        service(cluster, &cluster.child_name(&pool.name), labels::of_pool(cluster, pool), [("client", port)]),
        |_| {},
    )
}

/// Jobs match its selector, but have no port of its names.
pub(super) fn for_metrics(cluster: &Cluster) -> Manifest {
    let mut service =
        service(cluster, &cluster.child_name("metrics"), labels::of_cluster(cluster), ports(entrance(cluster)));
    service.metadata.labels = Some(labels::complete(cluster, labels::of_component(cluster, "metrics")));
    finish(service, |spec| spec.cluster_ip = Some("None".into()))
}
