//! Services.

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Kind, Manifest, labels, labels::Labels};
use crate::{
    api::{Admission, Cluster, GATEWAY_INTERNAL_PORT, Pool, Role, ServiceSettings, TRINO_PORT},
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

pub fn client_service(cluster: &Cluster, to_gateway: bool) -> Manifest {
    for_clients(cluster, &cluster.spec.service, to_gateway)
}

/// For pods that may lack the login of the spec.
pub fn unexposed_client_service(cluster: &Cluster, to_gateway: bool) -> Manifest {
    for_clients(cluster, &ServiceSettings::default(), to_gateway)
}

fn for_clients(cluster: &Cluster, settings: &ServiceSettings, to_gateway: bool) -> Manifest {
    let entrance = entrance(cluster);
    let pods = labels::of_component(cluster, if to_gateway { labels::GATEWAY } else { entrance.role.name() });
    let mut service = service(cluster, &cluster.id.name, pods, ports(entrance));
    service.metadata.annotations = Some(labels::of_tags(&settings.annotations));
    finish(service, |spec| {
        spec.type_ = Some(format!("{:?}", settings.r#type));
        spec.ports.iter_mut().flatten().take(1).for_each(|http| http.node_port = settings.node_port);
        let ranges = settings.load_balancer_source_ranges.iter().map(ToString::to_string).collect();
        spec.load_balancer_source_ranges = Some(ranges).filter(|ranges: &Vec<_>| !ranges.is_empty());
    })
}

/// By which the cleaner and the gateway find every coordinator, and a canary worker its own.
pub fn coordinators_service(cluster: &Cluster, admission: Admission) -> Manifest {
    let pods = match cluster.pools_of(Role::Coordinator).next().filter(|_| cluster.is_canary) {
        Some(canary) => labels::of_pool(cluster, canary),
        None => labels::of_component(cluster, Role::Coordinator.name()),
    };
    let port = ("http", engine::driver(cluster.spec.engine).coordinator_port());
    let mut service = service(cluster, &engine::all_coordinators(cluster), pods, [port]);
    let label = admission.label().map(|value| (labels::ADMISSION.into(), value));
    service.metadata.labels.get_or_insert_default().extend(label);
    finish(service, headless)
}

/// Its endpoints, and their labels, tell the gateway which pods belong together.
pub fn discovery_service(cluster: &Cluster, generation: &str) -> Manifest {
    let own = labels::map([(labels::GENERATION, generation)]);
    let pods = labels::of_cluster(cluster).into_iter().chain(own).collect();
    let mut service = service(cluster, &cluster.child_name(generation), pods, [("http", TRINO_PORT)]);
    service.metadata.labels.get_or_insert_default().insert(labels::COMPONENT.into(), labels::DISCOVERY.into());
    finish(service, headless)
}

pub(super) fn of_gateway(cluster: &Cluster) -> Manifest {
    let (name, pods) = (cluster.child_name(labels::GATEWAY), labels::of_component(cluster, labels::GATEWAY));
    finish(service(cluster, &name, pods, [("internal", GATEWAY_INTERNAL_PORT)]), |_| {})
}

pub(super) fn of_pool(cluster: &Cluster, pool: &Pool, port: u16) -> Manifest {
    finish(
        service(cluster, &cluster.child_name(&pool.name), labels::of_pool(cluster, pool), [("client", port)]),
        |_| {},
    )
}

/// Jobs match its selector, but have no port of its names.
pub(super) fn for_metrics(cluster: &Cluster) -> Manifest {
    let ports = ports(entrance(cluster)).chain([("internal", GATEWAY_INTERNAL_PORT)]);
    let mut service = service(cluster, &cluster.child_name("metrics"), labels::of_cluster(cluster), ports);
    service.metadata.labels = Some(labels::complete(cluster, labels::of_component(cluster, "metrics")));
    finish(service, |spec| spec.cluster_ip = Some("None".into()))
}
