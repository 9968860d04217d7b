//! Who may reach the cluster's pods. Nothing limits whom they may reach.

use serde_json::{Value, json};

use super::{Inputs, Kind, Manifest, labels, service};
use crate::{
    api::{Cluster, GATEWAY_INTERNAL_PORT, Role},
    engine,
};

/// A pod takes what any policy that selects it allows, so each of these opens one door.
/// A coordinator believes what it is told of a client's address, so `only_gateway` keeps clients from it.
pub fn network_policies(cluster: &Cluster, inputs: &Inputs, only_gateway: bool) -> Vec<Manifest> {
    let Some(Ok([clients, monitors])) = cluster.spec.network_policy.as_ref().map(|policy| policy.peers()) else {
        return Vec::new();
    };
    let policy = |name: &str, pods: labels::Labels, rules: Value| {
        let metadata = labels::metadata(cluster, cluster.child_name(name), labels::of_component(cluster, "network"));
        let spec = json!({"podSelector": {"matchLabels": pods}, "policyTypes": ["Ingress"], "ingress": rules});
        Manifest::of_spec(Kind::NetworkPolicy, metadata, spec)
    };
    let (entrance, driver) = (service::entrance(cluster), engine::driver(cluster.spec.engine));
    let ports: Vec<_> = service::ports(entrance).map(|(_, port)| json!({"port": port})).collect();

    let mut insiders = vec![json!({"from": [{"podSelector": {"matchLabels": labels::of_cluster(cluster)}}]})];
    insiders.extend((!monitors.is_empty()).then(|| json!({"from": monitors, "ports": ports})));
    let clients = if clients.is_empty() { json!([{"podSelector": {}}]) } else { json!(clients) };
    let operator = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": inputs.operator_namespace}},
        "podSelector": {"matchLabels": {"app.kubernetes.io/name": "querycluster-operator"}},
    });
    let of_role = |role: Role| labels::of_component(cluster, role.name());
    let gateway = driver.gateway(cluster).map(|_| {
        let watchers: Vec<_> = monitors.iter().map(|peer| json!(peer)).chain([operator.clone()]).collect();
        let rules =
            json!([{"from": clients, "ports": ports}, {"from": watchers, "ports": [{"port": GATEWAY_INTERNAL_PORT}]}]);
        policy(labels::GATEWAY, labels::of_component(cluster, labels::GATEWAY), rules)
    });
    let policies = [
        policy("internal", labels::of_cluster(cluster), json!(insiders)),
        policy(
            "operator",
            of_role(Role::Coordinator),
            json!([{"from": [operator], "ports": [{"port": driver.coordinator_port()}]}]),
        ),
    ];
    let direct =
        (!only_gateway).then(|| policy("clients", of_role(entrance.role), json!([{"from": clients, "ports": ports}])));
    policies.into_iter().chain(direct).chain(gateway).collect()
}
