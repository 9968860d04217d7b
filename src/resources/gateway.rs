//! The gateway's objects.

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, DeploymentSpec},
        core::v1::*,
        rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef, Subject},
    },
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, util::intstr::IntOrString},
};

use super::{
    Kind, Manifest, Replacement, budget, identity,
    labels::{self, GATEWAY},
    pod, service,
};
use crate::{
    api::{Cluster, Duration, GATEWAY_INTERNAL_PORT, Invalid, check_pod, lay_over},
    engine::{
        self, Gateway,
        pod::{answers, mount, port, secret_variable},
    },
};

const KEY: &str = "ticket-key";
const CERTIFICATES: &str = "/etc/gateway/tls";
/// As long as a query waits for workers.
const LEAST_WAIT: Duration = Duration::seconds(900);

pub fn name(cluster: &Cluster) -> String {
    cluster.child_name(GATEWAY)
}

fn metadata(cluster: &Cluster) -> ObjectMeta {
    labels::metadata(cluster, name(cluster), labels::of_component(cluster, GATEWAY))
}

/// A new key each time, for a Secret that is made once.
pub fn secret(cluster: &Cluster) -> Manifest {
    identity::named_secret(cluster, GATEWAY, labels::map([(KEY, &hex::encode(engine::random::<32>()))]))
}

/// All but the Secret and the Deployment.
pub fn supports(cluster: &Cluster) -> Vec<Manifest> {
    let strings = |items: &[&str]| items.iter().map(ToString::to_string).collect();
    // A rule cannot name objects by their labels, so this covers the namespace's endpoints.
    let rule = PolicyRule {
        api_groups: Some(strings(&["discovery.k8s.io"])),
        resources: Some(strings(&["endpointslices"])),
        verbs: strings(&["list", "watch"]),
        ..Default::default()
    };
    let role_ref = RoleRef { api_group: Kind::Role.resource().group, kind: "Role".into(), name: name(cluster) };
    let subjects = Some(vec![Subject { kind: "ServiceAccount".into(), name: name(cluster), ..Default::default() }]);
    vec![
        Manifest::new(Kind::ServiceAccount, ServiceAccount { metadata: metadata(cluster), ..Default::default() })
            .stamped(),
        Manifest::new(Kind::Role, Role { metadata: metadata(cluster), rules: Some(vec![rule]) }).stamped(),
        Manifest::new(Kind::RoleBinding, RoleBinding { metadata: metadata(cluster), role_ref, subjects }).stamped(),
        service::of_gateway(cluster),
        budget::of_component(cluster, GATEWAY, IntOrString::Int(1)),
    ]
}

pub fn replicas(cluster: &Cluster) -> i32 {
    if cluster.spec.stopped && !cluster.is_suspended { 0 } else { cluster.gateway.replicas }
}

pub fn deployment(cluster: &Cluster, gateway: &Gateway, image: &str) -> Manifest {
    let spec = DeploymentSpec {
        replicas: Some(replicas(cluster)),
        selector: labels::selector(labels::of_component(cluster, GATEWAY)).unwrap_or_default(),
        strategy: Some(Replacement::Surge.strategy()),
        // A Service takes a moment to route to a new pod.
        min_ready_seconds: Some(3),
        revision_history_limit: Some(0),
        template: template(cluster, gateway, image),
        ..Default::default()
    };
    Manifest::new(Kind::Deployment, Deployment { metadata: metadata(cluster), spec: Some(spec), status: None })
        .stamped()
}

pub(super) fn check(cluster: &Cluster, gateway: &Gateway) -> Result<(), Invalid> {
    check_pod("spec.gateway.podTemplate", &template(cluster, gateway, "any"))
}

fn template(cluster: &Cluster, gateway: &Gateway, image: &str) -> PodTemplateSpec {
    // New queries may have to wait for as long as old ones may take.
    let max_wait = Duration(cluster.spec.rollout.max_wait.0 + LEAST_WAIT.0);
    let mut args = vec![GATEWAY.into(), format!("--cluster-uid={}", cluster.id.uid), format!("--max-wait={max_wait}")];
    args.extend(gateway.trusts_proxy.then(|| "--trust-proxy".into()));
    args.extend(gateway.has_auto_retries.then(|| "--auto-retries".into()));
    args.extend(gateway.tls_secret.as_ref().map(|_| format!("--certificates={CERTIFICATES}")));
    let ports = service::ports(service::entrance(cluster)).chain([("internal", GATEWAY_INTERNAL_PORT)]);
    let container = Container {
        name: GATEWAY.into(),
        image: Some(image.into()),
        args: Some(args),
        env: Some(vec![secret_variable("QUERYCLUSTER_TICKET_KEY", &name(cluster), KEY)]),
        ports: Some(ports.map(|(name, number)| port(name, number)).collect()),
        resources: Some(cluster.gateway.resources.clone()),
        readiness_probe: Some(Probe { period_seconds: Some(2), ..answers("internal", "/readyz", 5) }),
        liveness_probe: Some(answers("internal", "/healthz", 6)),
        volume_mounts: gateway.tls_secret.as_ref().map(|_| vec![mount("tls", CERTIFICATES)]),
        ..Default::default()
    };
    let tls = gateway.tls_secret.as_ref().map(|name| {
        let secret = Some(SecretVolumeSource { secret_name: Some(name.to_string()), ..Default::default() });
        vec![Volume { name: "tls".into(), secret, ..Default::default() }]
    });
    let spec = PodSpec {
        containers: vec![container],
        volumes: tls,
        termination_grace_period_seconds: Some(60),
        topology_spread_constraints: pod::spread(cluster, GATEWAY),
        ..Default::default()
    };
    // It is placed as the cluster's other pods are, and has none of their containers, volumes or identity.
    let mut users = cluster.pod_template.clone();
    if let Some(spec) = &mut users.spec {
        (spec.containers, spec.init_containers, spec.volumes) = (Vec::new(), None, None);
        (spec.termination_grace_period_seconds, spec.readiness_gates) = (None, None);
    }
    lay_over(&mut users, &cluster.gateway.pod_template);
    let mut pod = pod::finish(cluster, spec, labels::Labels::new(), labels::of_component(cluster, GATEWAY), &users);
    let spec = pod.spec.get_or_insert_default();
    (spec.service_account_name, spec.service_account) = (Some(name(cluster)), Some(name(cluster)));
    spec.automount_service_account_token = Some(true);
    pod
}
